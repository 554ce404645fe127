import { averaging } from "../../build/modules/averaging.js";
import { checkChoice, checkInteger, checkNoMore, checkOptions, unwrapBigInt } from "../checks.js";
import { TYPES } from "../dtype.js";
import { DESCRIBE, NdError, show } from "../errors.js";
import { type Integer, type Layout, packedLayout, showShape } from "../layout/layout.js";
import { sliceLayout } from "../layout/views.js";
import { announceAccess, flushRecorded } from "../ndarray/dispatch.js";
import { checkArray, checkWritable, NDArray } from "../ndarray/ndarray.js";
import { Resource } from "../ndarray/scope.js";
import { Allocation } from "../runtime/allocation.js";
import { engine, kernelsOf } from "../runtime/runtime.js";
import { COLLAPSED, Lease } from "./lease.js";
import { KeyLocks } from "./locks.js";
import { type PendingWrites, readWrites, writeWrites } from "./pending.js";

/** Options of `collapseWrites`. */
export interface CollapseOptions {
  /**
   * `"mean"`, the default, sets a row to the mean of its copies. `"orthogonal"` adds up the keys' changes to it in key
   * order, each less its projection on the sum so far: changes that agree count once, and unrelated ones in full.
   */
  rule?: "mean" | "orthogonal";
}

/** What the library's own proxies are made with. It is a class so that no user's argument can pass for it. */
class Setup {
  constructor(
    readonly keys: number,
    /** The record and the locks of a proxy that exists already, on this thread or another. */
    readonly existing?: { record: Allocation; locks: KeyLocks },
  ) {}
}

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
 * `collapseWrites` averages the copies back, with the same result whatever the order of the writes. Through `share`,
 * the writers may be threads.
 */
export class AveragingProxy extends Resource {
  /** Rows are its first axis. The proxy does not own it, unless both came from `attach`. */
  readonly table: NDArray;
  /** @internal */ readonly record: Allocation;
  /** @internal */ readonly keys: number;
  /** @internal */ readonly locks: KeyLocks;
  private readonly ownsTable: boolean;
  private readonly copyLayout: Layout;
  private lease: Lease | undefined;

  constructor(table: NDArray);
  /** @internal */
  constructor(table: NDArray, setup: Setup);
  constructor(table: NDArray, setup: Setup = new Setup(MAX_KEYS), ...extra: []) {
    checkNoMore("AveragingProxy", setup instanceof Setup ? extra : [setup, ...extra]);
    const { keys, existing } = setup;
    const record = existing?.record ?? createRecord(checkTable(table), keys);
    super();
    this.table = table;
    this.record = record;
    this.keys = keys;
    this.locks = existing?.locks ?? new KeyLocks();
    this.ownsTable = existing !== undefined;
    this.copyLayout = packedLayout(table.layout.shape.slice(1));
  }

  /** @internal With room for fewer keys, which makes a short-lived proxy cheaper. */
  static withKeys(table: NDArray, keys: number): AveragingProxy {
    return new AveragingProxy(table, new Setup(checkInteger("AveragingProxy: keys", keys, 1, MAX_KEYS)));
  }

  /** @internal A second handle on a shared proxy. It takes over `table`, and one hold on `record`. */
  static over(table: NDArray, record: Allocation, keys: number, locks: Int32Array): AveragingProxy {
    return new AveragingProxy(table, new Setup(keys, { record, locks: new KeyLocks(locks) }));
  }

  /** @internal The record that kernels use. If the proxy may be shared, use it only while holding a lock. */
  get address(): number {
    this.checkLive();
    this.table.materialize();
    // Recorded calls may have this round's copies as operands.
    flushRecorded();
    return this.record.address;
  }

  /** @internal */
  checkLive(): void {
    if (this.released || !this.record.isLive) throw this.record.goneError("the averaging proxy");
    checkArray("the averaging proxy's table", this.table);
  }

  /** A read-only view of the key's copy of a row if it has one, and otherwise of the row itself. */
  readable(row: Integer, key: Integer, ...extra: []): NDArray {
    checkNoMore("readable", extra);
    return this.withCopy("readable", "findCopy", row, key, (copy) => {
      if (copy !== 0) return this.handle(copy, "read-only");
      const { layout, offset } = sliceLayout(this.table.layout, [row]);
      return this.table.view(layout, offset, true);
    });
  }

  /** A view of the key's copy of a row, which the first call makes. It lasts until the next collapse. */
  writeable(row: Integer, key: Integer, ...extra: []): NDArray {
    checkNoMore("writeable", extra);
    return this.withCopy("writeable", "writeableCopy", row, key, (copy) => this.handle(copy, "view"));
  }

  /** Whether the key has a copy of the row. */
  writeableExists(row: Integer, key: Integer, ...extra: []): boolean {
    checkNoMore("writeableExists", extra);
    return this.withCopy("writeableExists", "findCopy", row, key, Boolean);
  }

  /** Whether the table has no elements. */
  isEmpty(...extra: []): boolean {
    checkNoMore("isEmpty", extra);
    return this.table.size === 0;
  }

  /** Merges the copies of each written row into it, in key order, and drops them. False if there were none. */
  collapseWrites(options: CollapseOptions = {}, ...extra: []): boolean {
    checkNoMore("collapseWrites", extra);
    const { rule = "mean" } = checkOptions("collapseWrites", options, ["rule"]);
    const isMean = checkChoice("collapseWrites: rule", rule, ["mean", "orthogonal"]) === "mean";
    this.announceCopies();
    const { address, locks } = this;
    const collapsed = locks.withAllKeys(() => {
      const hadCopies = Boolean(kernelsOf(averaging)[isMean ? "collapseProxy" : "collapseOrthogonally"](address));
      locks.endRound();
      return hadCopies;
    });
    this.endLease(COLLAPSED);
    return collapsed;
  }

  /** The copies as plain data, which survives `structuredClone` and JSON. They stay in this proxy too. */
  exportWrites(...extra: []): PendingWrites {
    checkNoMore("exportWrites", extra);
    const { address } = this;
    return this.locks.withAllKeys(() => readWrites(address, this.table, this.keys));
  }

  /** Adds copies that a proxy over an equal table exported. Nothing is added unless all of them fit and are new. */
  importWrites(writes: PendingWrites, ...extra: []): void {
    checkNoMore("importWrites", extra);
    const { address } = this;
    const isTaken = (row: number, key: number): boolean =>
      kernelsOf(averaging).findCopy(address, this.checkRow("importWrites", row), this.checkKey("importWrites", key)) !==
      0;
    this.locks.withAllKeys(() => writeWrites(address, this.table, writes, isTaken));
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
      if (this.ownsTable) this.table.dispose();
    }
  }

  private checkRow(caller: string, given: Integer): number {
    const { shape } = this.table.layout;
    const row = unwrapBigInt(given);
    if (Number.isInteger(row) && row >= 0 && row < shape[0]) return row;
    throw new NdError("index", `${caller}: row ${show(given)} is not in a table of shape ${showShape(shape)}`);
  }

  /** @internal */
  checkKey(caller: string, key: Integer): number {
    return checkInteger(`${caller}: the key`, key, 0, this.keys - 1);
  }

  /** Gives `use` the address that a kernel has for a row and a key, before any other thread can collapse. */
  private withCopy<T>(
    caller: string,
    kernel: "findCopy" | "writeableCopy",
    givenRow: Integer,
    givenKey: Integer,
    use: (copy: number) => T,
  ): T {
    const { address } = this;
    const row = this.checkRow(caller, givenRow);
    const key = this.checkKey(caller, givenKey);
    return this.locks.withKey(key, () => use(kernelsOf(averaging)[kernel](address, row, key) >>> 0));
  }

  private handle(copy: number, access: "view" | "read-only"): NDArray {
    if (!this.lease?.isLive) this.endLease(COLLAPSED);
    this.lease ??= new Lease(this.record.address, this.locks);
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
