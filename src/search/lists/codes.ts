// The vectors of a large index, a byte for each number, and the centres that they are measured from.
import { NO_DIRECTION, PointByte, RowByte, WIDTH_UNIT } from "../../../assembly/abi/search.js";
import { bytesAt, wordAt } from "../../runtime/access.js";
import { Allocation } from "../../runtime/allocation.js";
import type { Space } from "../space.js";
import { Pages } from "./pages.js";

export function widthOf({ dim }: Space): number {
  return Math.ceil(dim / WIDTH_UNIT) * WIDTH_UNIT;
}

export class Codes implements Disposable {
  readonly width: number;
  readonly rows: Pages;
  /** Those of the lists, and others for as long as a row is anchored to them. */
  readonly centres: Pages;
  readonly origin: Allocation;

  /** `origin` is near the mean of the vectors, so that what they all share costs no precision. */
  constructor(
    readonly space: Space,
    origin: Float32Array,
  ) {
    this.width = widthOf(space);
    this.rows = new Pages(RowByte.Numbers + this.width);
    this.centres = new Pages(PointByte.Numbers + this.width * 2);
    this.origin = Allocation.of(origin.byteLength);
    bytesAt(this.origin.address, origin.byteLength).set(new Uint8Array(origin.buffer));
  }

  anchorOf(row: number): number {
    return wordAt(this.rows.addressOf(row) + RowByte.Anchor) | 0;
  }

  hasDirection(row: number): boolean {
    return this.anchorOf(row) !== NO_DIRECTION;
  }

  copyRow(from: number, to: number): void {
    const { rows } = this;
    bytesAt(rows.addressOf(to), rows.itemBytes).set(bytesAt(rows.addressOf(from), rows.itemBytes));
  }

  [Symbol.dispose](): void {
    this.rows[Symbol.dispose]();
    this.centres[Symbol.dispose]();
    this.origin.letGo();
  }
}
