// Where an index keeps its vectors. A small one has them as they were given; a large one, in lists/.
import { TYPES } from "../dtype.js";
import { packedLayout } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import { bytesAt } from "../runtime/access.js";
import { engine } from "../runtime/runtime.js";
import { scanRows } from "./exact.js";
import type { Found } from "./found.js";
import type { KeyRows } from "./key-rows.js";
import type { Space } from "./space.js";

/** The most vectors that are kept as float32. A query of these takes about half a millisecond at 384 numbers. */
export const EXACT_LIMIT = 10_000;

/** Vectors by their rows. */
export interface Store extends Disposable {
  /** `queries` is packed float32. `allowed` has a byte for each row, which is zero for all that are not in the index. */
  search(queries: NDArray, k: number, effort: number, allowed?: NDArray): Found[][];
  /** A packed float32 matrix of these rows, of which there is at least one. A removed row stays until the next add. */
  read(rows: Int32Array): NDArray;
  remove(row: number): void;
}

/** All that an index holds. An add may put another store in the place of this one. */
export interface IndexState {
  readonly space: Space;
  readonly keys: KeyRows;
  store: Store;
}

/** The bytes of a packed array, until the next allocation. Unlike `data`, they leave it to the finalizer. */
export function elementBytes(array: NDArray): Uint8Array {
  return bytesAt(array.address, array.size * array.type.bytes);
}

const GROWTH = 1.5;

export class ExactStore implements Store {
  /** Both have room for more rows than the first `end`, which alone have ever been used. */
  private arrays: { table: NDArray; present: NDArray } | undefined;
  private end = 0;

  constructor(private readonly space: Space) {}

  /** Makes room for the rows below `count`. Call outside any scope. */
  reserve(count: number): void {
    const had = this.arrays?.present.size ?? 0;
    if (count <= had) return;
    const room = Math.max(count, Math.min(Math.ceil(had * GROWTH), EXACT_LIMIT));
    using table = NDArray.allocate(TYPES.float32, packedLayout([room, this.space.dim]));
    const present = NDArray.allocate(TYPES.uint8, packedLayout([room]));
    elementBytes(present).fill(0);
    if (this.arrays) {
      elementBytes(table).set(elementBytes(this.arrays.table));
      elementBytes(present).set(elementBytes(this.arrays.present));
    }
    this[Symbol.dispose]();
    this.arrays = { table: table.view(table.layout), present };
  }

  /** The row must have been reserved. */
  write(row: number, vector: Float32Array): void {
    const { table, present } = this.arrays as NonNullable<typeof this.arrays>;
    const { dim } = this.space;
    (engine().elements(TYPES.float32, table.address + row * dim * 4, dim) as Float32Array).set(vector);
    elementBytes(present)[row] = 1;
    this.end = Math.max(this.end, row + 1);
  }

  search(queries: NDArray, k: number, _effort: number, allowed?: NDArray): Found[][] {
    const { table, present } = this.arrays as NonNullable<typeof this.arrays>;
    using used = table.view(packedLayout([Math.min(this.end, allowed?.size ?? this.end), this.space.dim]));
    return scanRows(this.space.metric, used, queries, k, allowed ?? present);
  }

  read(rows: Int32Array): NDArray {
    const { table } = this.arrays as NonNullable<typeof this.arrays>;
    const matrix = NDArray.allocate(TYPES.float32, packedLayout([rows.length, this.space.dim]));
    const [from, to, bytes] = [elementBytes(table), elementBytes(matrix), this.space.dim * 4];
    for (const [place, row] of rows.entries()) to.set(from.subarray(row * bytes, (row + 1) * bytes), place * bytes);
    return matrix;
  }

  remove(row: number): void {
    if (this.arrays) elementBytes(this.arrays.present)[row] = 0;
  }

  [Symbol.dispose](): void {
    this.arrays?.table.dispose();
    this.arrays?.present.dispose();
  }
}
