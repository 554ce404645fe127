// Anchors for vectors that lie close together and far from every centre, as those of a new topic do. Measured from
// their list's centre, they would be rounded by about as much as they differ.
import { PointByte } from "../../../assembly/abi/search.js";
import { TYPES } from "../../dtype.js";
import { bytesAt } from "../../runtime/access.js";
import { engine } from "../../runtime/runtime.js";
import type { Lists } from "./lists.js";

/** A vector becomes an anchor if its square distance from the one before it is under this share of that from any. */
const NEARER = 1 / 4;
const MOST_IN_A_LIST = 8;

interface Anchor {
  /** Its place in `codes.centres`. */
  readonly centre: number;
  readonly vector: Float32Array;
}

function vectorOf(point: number, width: number): Float32Array {
  const [step] = engine().elements(TYPES.float32, point + PointByte.Step, 1) as Float32Array;
  const vector = new Float32Array(engine().elements(TYPES.int16, point + PointByte.Numbers, width) as Int16Array);
  for (let at = 0; at < width; at++) vector[at] *= step;
  return vector;
}

function squareDistance(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] - b[at]) * (a[at] - b[at]);
  return sum;
}

export class ExtraAnchors {
  /** By list, the vector that came last, and the newest anchors. */
  private readonly latest = new Map<number, Float32Array>();
  private readonly anchors = new Map<number, Anchor[]>();
  private made = 0;

  /** It may write to the places in `codes.centres` that are `unused`, and makes no more anchors than that. */
  constructor(
    private readonly lists: Lists,
    private readonly unused: Int32Array,
  ) {}

  /** The centre to measure a vector from, given the address of its point, and its list. */
  anchorFor(point: number, list: number): number {
    const { centres, width } = this.lists.codes;
    const [vector, before] = [vectorOf(point, width), this.latest.get(list)];
    this.latest.set(list, vector);
    const anchors = this.anchors.get(list) ?? [];
    let nearest = this.lists.centres[list];
    let least = squareDistance(vector, vectorOf(centres.addressOf(nearest), width));
    for (const anchor of anchors) {
      const square = squareDistance(vector, anchor.vector);
      if (square < least) [nearest, least] = [anchor.centre, square];
    }
    if (!before || this.made === this.unused.length || squareDistance(vector, before) >= NEARER * least) return nearest;

    const centre = this.unused[this.made++];
    centres.reserve(centre + 1);
    bytesAt(centres.addressOf(centre), centres.itemBytes).set(bytesAt(point, centres.itemBytes));
    this.anchors.set(list, [...anchors, { centre, vector }].slice(-MOST_IN_A_LIST));
    return centre;
  }
}
