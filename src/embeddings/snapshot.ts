// What lets a save hold the values at its call, mostly without a copy of the table.
import { TYPES } from "../dtype.js";
import { npyPieces } from "../io/npy.js";
import { ELEMENTS_PER_STEP } from "../io/steps.js";
import { checkArray, type NDArray } from "../ndarray/ndarray.js";
import { bytesOf } from "../ndarray/proxy.js";
import { unscoped } from "../ndarray/scope.js";
import { engine } from "../runtime/runtime.js";

/** The values of a packed float32 table at one moment. The table's owner may dispose it meanwhile. */
export class Snapshot {
  /** A hold on the table. Its elements may have changed since. */
  readonly table: NDArray;
  private copy: Float32Array | undefined;

  constructor(
    table: NDArray,
    private readonly onDispose?: () => void,
  ) {
    this.table = unscoped(() => table.view(table.layout));
  }

  /** Call before the table can change. The copy lies outside linear memory, of which the table may fill most. */
  detach(): void {
    this.copy ??= this.table.toTypedArray() as Float32Array;
  }

  /** A range of the elements, which lasts until the next allocation or pause. */
  elements(from: number, to: number): Float32Array {
    if (this.copy) return this.copy.subarray(from, to);
    const { address } = checkArray("the table", this.table);
    return engine().elements(TYPES.float32, address + from * 4, to - from) as Float32Array;
  }

  /** The table as an .npy file. */
  npyPieces(): Iterable<Uint8Array> {
    return npyPieces({ type: TYPES.float32, shape: this.table.layout.shape, order: "c", pieces: this.pieces() });
  }

  private *pieces(): Iterable<Uint8Array> {
    const { size } = this.table;
    for (let from = 0; from < size; from += ELEMENTS_PER_STEP) {
      yield bytesOf(this.elements(from, Math.min(from + ELEMENTS_PER_STEP, size)).slice());
    }
  }

  [Symbol.dispose](): void {
    this.onDispose?.();
    this.table.dispose();
  }
}

/** A table that nothing can change until it is lent to a caller, so that only then need a snapshot copy it. */
export class GuardedTable {
  private isLent = false;
  private readonly snapshots = new Set<Snapshot>();

  /** `array` is for reading. Snapshots are taken of `whole`, which is the same table and may outlive it. */
  constructor(
    readonly array: NDArray,
    private readonly whole: NDArray = array,
  ) {}

  lend(): NDArray {
    for (const snapshot of this.snapshots) snapshot.detach();
    this.isLent = true;
    return this.array;
  }

  snapshot(): Snapshot {
    const snapshot: Snapshot = new Snapshot(this.whole, () => this.snapshots.delete(snapshot));
    try {
      if (this.isLent) snapshot.detach();
    } catch (error) {
      snapshot[Symbol.dispose]();
      throw error;
    }
    this.snapshots.add(snapshot);
    return snapshot;
  }
}
