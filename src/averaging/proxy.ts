import { averaging } from "../../build/modules/averaging.js";
import { checkInteger, checkNoMore, unwrapBigInt } from "../checks.js";
import { TYPES } from "../dtype.js";
import { DESCRIBE, NdError, show } from "../errors.js";
import { type Integer, type Layout, packedLayout, showShape } from "../layout/layout.js";
import { sliceLayout } from "../layout/views.js";
import { announceAccess, settle } from "../ndarray/dispatch.js";
import { checkArray, checkWritable, NDArray } from "../ndarray/ndarray.js";
import { Resource } from "../ndarray/scope.js";
import { Allocation } from "../runtime/allocation.js";
import { engine, kernelsOf } from "../runtime/runtime.js";
import { type PendingWrites, readWrites, writeWrites } from "./pending.js";

/** @internal */
export const MAX_KEYS = 4096;

function checkTable(value: unknown): NDArray {
  const table = checkWritable("AveragingProxy: the table", value);
  if (table.type.kind !== "float") {
    throw new NdError("dtype", `AveragingProxy: the table must be float32, float64 or float16, got ${table.dtype}`);
  }
  if (table.ndim === 0) throw new NdError("shape", "AveragingProxy: the table must have an axis of rows, got shape []");
  return table;
}

/** Describes the table to the kernels: each row as runs along its innermost axes, in row-major order. */
function createRecord(table: NDArray, keys: number): Allocation {
  const { bytes, code } = table.type;
  const shape = table.layout.shape.slice(1);
  const strides = table.layout.strides.slice(1).map((stride) => stride * bytes);
  const runStride = strides.findLast((_, axis) => shape[axis] > 1) ?? bytes;
  let runLength = 1;
  while (shape.length > 0 && (shape.at(-1) === 1 || strides[shape.length - 1] === runStride * runLength)) {
    runLength *= shape.pop() as number;
  }
  const runs = table.size === 0 ? 0 : shape.reduce((count, extent) => count * extent, 1);

  const rowStride = table.layout.strides[0] * bytes;
  const kernels = kernelsOf(averaging);
  const record = kernels.createProxy(keys, code, table.address, rowStride, runs, runLength, runStride) >>> 0;
  const offsets = engine().elements(TYPES.int32, kernels.proxyRunOffsets(record) >>> 0, runs) as Int32Array;
  for (let run = 0; run < runs; run++) {
    let offset = 0;
    for (let axis = shape.length - 1, rest = run; axis >= 0; rest = Math.floor(rest / shape[axis--])) {
      offset += (rest % shape[axis]) * strides[axis];
    }
    offsets[run] = offset;
  }
  return new Allocation(record);
}

/**
 * Lets many writers update the rows of one table without races. Each writer has a key and works on copies of its own;
 * `collapseWrites` averages the copies back, with the same result whatever the order of the writes.
 */
export class AveragingProxy extends Resource {
  /** Rows are its first axis. The proxy does not own it. */
  readonly table: NDArray;
  private readonly record: Allocation;
  private readonly keys: number;
  private readonly copyLayout: Layout;
  /** What the handles to this round's copies hold, so that a collapse can revoke them all at once. */
  private lease: Allocation | undefined;

  constructor(table: NDArray);
  /** @internal With room for fewer keys, which makes a short-lived proxy cheaper. */
  constructor(table: NDArray, keys: number);
  constructor(table: NDArray, keys: number = MAX_KEYS, ...extra: []) {
    checkNoMore("AveragingProxy", extra);
    const keyCount = checkInteger("AveragingProxy: keys", keys, 1, MAX_KEYS);
    const record = createRecord(checkTable(table), keyCount);
    super();
    this.table = table;
    this.record = record;
    this.keys = keyCount;
    this.copyLayout = packedLayout(table.layout.shape.slice(1));
  }

  /** @internal The record that kernels use. */
  get address(): number {
    if (!this.record.isLive) throw this.record.goneError("the averaging proxy");
    checkArray("the averaging proxy's table", this.table).materialize();
    // Recorded calls may have this round's copies as operands.
    settle();
    return this.record.address;
  }

  /** A read-only view of the key's copy of a row if it has one, and otherwise of the row itself. */
  readable(row: Integer, key: Integer, ...extra: []): NDArray {
    checkNoMore("readable", extra);
    const copy = this.find("readable", row, key);
    if (copy !== 0) return this.handle(copy, "read-only");
    const { layout, offset } = sliceLayout(this.table.layout, [row]);
    return this.table.view(layout, offset, true);
  }

  /** A view of the key's copy of a row, which the first call makes. It lasts until the next collapse. */
  writeable(row: Integer, key: Integer, ...extra: []): NDArray {
    checkNoMore("writeable", extra);
    const copy = kernelsOf(averaging).writeableCopy(
      this.address,
      this.checkRow("writeable", row),
      this.checkKey("writeable", key),
    );
    return this.handle(copy >>> 0, "view");
  }

  /** Whether the key has a copy of the row. */
  writeableExists(row: Integer, key: Integer, ...extra: []): boolean {
    checkNoMore("writeableExists", extra);
    return this.find("writeableExists", row, key) !== 0;
  }

  /** Whether the table has no elements. */
  isEmpty(...extra: []): boolean {
    checkNoMore("isEmpty", extra);
    return this.table.size === 0;
  }

  /** Sets each written row to the mean of its copies, summed in key order, and drops them. False if there were none. */
  collapseWrites(...extra: []): boolean {
    checkNoMore("collapseWrites", extra);
    this.announceCopies();
    const collapsed = Boolean(kernelsOf(averaging).collapseProxy(this.address));
    this.endLease("collapseWrites() has averaged this copy into the table; ask the proxy again");
    return collapsed;
  }

  /** The copies as plain data, which survives `structuredClone` and JSON. They stay in this proxy too. */
  exportWrites(...extra: []): PendingWrites {
    checkNoMore("exportWrites", extra);
    return readWrites(this.address, this.table, this.keys);
  }

  /** Adds copies that a proxy over an equal table exported. Nothing is added unless all of them fit and are new. */
  importWrites(writes: PendingWrites, ...extra: []): void {
    checkNoMore("importWrites", extra);
    writeWrites(this.address, this.table, writes, (row, key) => this.find("importWrites", row, key) !== 0);
  }

  /** @internal */
  [DESCRIBE](): string {
    return `an averaging proxy over a table of shape ${showShape(this.table.shape)}`;
  }

  /** @internal */
  override dependencies(): Iterable<unknown> {
    return [this.table];
  }

  /** @internal */
  protected override release(): void {
    try {
      this.announceCopies();
    } finally {
      this.endLease("its averaging proxy was disposed");
      this.record.letGo();
    }
  }

  private checkRow(caller: string, given: Integer): number {
    const { shape } = this.table.layout;
    const row = unwrapBigInt(given);
    if (Number.isInteger(row) && row >= 0 && row < shape[0]) return row;
    throw new NdError("index", `${caller}: row ${show(given)} is not in a table of shape ${showShape(shape)}`);
  }

  private checkKey(caller: string, key: Integer): number {
    return checkInteger(`${caller}: the key`, key, 0, this.keys - 1);
  }

  private find(caller: string, row: Integer, key: Integer): number {
    return kernelsOf(averaging).findCopy(this.address, this.checkRow(caller, row), this.checkKey(caller, key)) >>> 0;
  }

  private handle(copy: number, access: "view" | "read-only"): NDArray {
    if (this.lease === undefined) {
      engine().kernels.retain(this.record.address);
      this.lease = new Allocation(this.record.address);
    }
    return new NDArray(this.lease.hold(), copy, this.table.type, this.copyLayout, access);
  }

  /** A lease ends whoever holds it, so recorded calls and gradients must first take what they need of the copies. */
  private announceCopies(): void {
    const { lease, table, copyLayout } = this;
    if (!lease?.isLive) return;
    announceAccess({ allocation: lease, address: lease.address, offset: 0, type: table.type, layout: copyLayout });
  }

  private endLease(reason: string): void {
    this.lease?.revoke(reason);
    this.lease = undefined;
  }
}
