// Notices shapes that grow from run to run, as a decoder's do. A plan for one of them would be used only once.
import { sameNumbers } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import type { Datum } from "./datum.js";
import type { Environment } from "./environment.js";
import type { Node, Value } from "./node.js";

/** The sum of what each extent has gained, or -Infinity if the shape is new or any extent is shorter. */
function gainOf(before: readonly number[] | undefined, shape: readonly number[]): number {
  if (before?.length !== shape.length) return -Infinity;
  return shape.reduce((sum, extent, axis) => (extent < before[axis] ? -Infinity : sum + extent - before[axis]), 0);
}

/**
 * While a program's inputs grow, a node that reads a value whose shape is not that of the last run is run eagerly.
 * Its results are compared in turn, so the nodes whose shapes hold still keep their plans.
 */
export class Growth {
  private readonly lastShapes = new Map<Value, readonly number[]>();
  private readonly changed = new Set<Value | undefined>();
  /** How much the extents of the inputs grew in the last run, in all; zero if any shrank. */
  private lastGain = 0;
  private isGrowing = false;

  beginRun(inputs: Environment): void {
    let gain = 0;
    this.changed.clear();
    for (const [value, datum] of inputs.data) {
      if (datum instanceof NDArray) gain += gainOf(this.lastShapes.get(value), datum.layout.shape);
      this.note(value, datum);
    }
    // One longer input may be chance, so it takes the same gain twice.
    this.isGrowing = gain > 0 && (this.isGrowing || gain === this.lastGain);
    this.lastGain = Math.max(gain, 0);
  }

  /** For an input, or the result of a node that ran eagerly. */
  note(value: Value, datum: Datum): void {
    if (!(datum instanceof NDArray)) return;
    const [before, { shape }] = [this.lastShapes.get(value), datum.layout];
    if (before !== undefined && sameNumbers(before, shape)) return;
    this.changed.add(value);
    this.lastShapes.set(value, shape);
  }

  affects({ inputs }: Node): boolean {
    return this.isGrowing && inputs.some((value) => this.changed.has(value));
  }
}
