import { BATCH_CAPACITY, Aggregate as Kind, Mode } from "../../assembly/abi/batch.js";
import { aggregates } from "../../build/modules/aggregates.js";
import { Lease } from "../averaging/lease.js";
import { checkNoMore } from "../checks.js";
import { TYPES } from "../dtype.js";
import { DESCRIBE, NdError, show } from "../errors.js";
import { currentMode, EAGER } from "../ndarray/dispatch.js";
import { checkArray, type NDArray } from "../ndarray/ndarray.js";
import { Resource } from "../ndarray/scope.js";
import { Allocation, releaseCount } from "../runtime/allocation.js";
import { kernelsOf } from "../runtime/runtime.js";
import { Aggregate } from "./aggregate.js";
import { pack, readResults, setProxies } from "./packing.js";

/** Float32 multiplications from which a batch is worth waking threads for. One in float64 counts twice. */
const SPREAD_FROM_WORK = 100_000;

/** @internal */
export function canShareBatch(a: Aggregate, b: Aggregate): boolean {
  return a.call.kind === b.call.kind && a.call.type === b.call.type;
}

/** @internal */
export function checkAggregate(what: string, value: unknown): Aggregate {
  if (value instanceof Aggregate) return value;
  throw new NdError("argument", `${what} must be an aggregate such as Dot or SkipGram, got ${show(value)}`);
}

function checkOps(ops: unknown): Aggregate[] {
  if (!Array.isArray(ops)) throw new NdError("argument", `Batch: expected a list of aggregates, got ${show(ops)}`);
  if (ops.length > BATCH_CAPACITY) {
    throw new NdError(
      "limit",
      `Batch: a batch holds at most ${BATCH_CAPACITY} ops, got ${ops.length}; execute() splits a list`,
    );
  }
  const checked = Array.from(ops, (op, index) => checkAggregate(`Batch: op ${index}`, op));
  const odd = checked.findIndex((op) => !canShareBatch(op, checked[0]));
  if (odd >= 0) {
    const [first, other] = [checked[0], checked[odd]].map(({ call }) => `${call.type.name} ${KIND_NAMES[call.kind]}`);
    const code = checked[0].call.kind === checked[odd].call.kind ? "dtype" : "argument";
    throw new NdError(code, `Batch: op 0 is a ${first} but op ${odd} is a ${other}; execute() takes a mixed list`);
  }
  return checked;
}

/** @internal */
export const KIND_NAMES: Readonly<Record<Kind, string>> = {
  [Kind.Axpy]: "Axpy",
  [Kind.Dot]: "Dot",
  [Kind.Gemm]: "Gemm",
  [Kind.HierarchicSoftmax]: "HierarchicSoftmax",
  [Kind.SkipGram]: "SkipGram",
  [Kind.Cbow]: "Cbow",
};

/** How a batch is run this once. */
interface RunSettings {
  mode: Mode;
  /** In place of that of each step. */
  learningRate: number | undefined;
  /** The address of the proxy through which an array is read and written, or 0 for none. */
  proxyOf?: (array: NDArray) => number;
  /** With proxies, ops take turns at so many keys in averaged mode, and otherwise all use the first. */
  keys?: number;
  firstKey?: number;
}

/** Up to 512 ops of one kind and dtype, validated and packed once so that `execute` can run them many times. */
export class Batch extends Resource {
  /** @internal */
  readonly members: readonly Aggregate[];
  private readonly arrays: readonly NDArray[];
  /** Whether a collapse on another thread could end one of the arrays, which `releaseCount` would not show. */
  private readonly hasCopies: boolean;
  private readonly block: Allocation;
  private readonly work: number;
  private checkedAt = -1;
  /** Whether the block may hold proxies' addresses, which are stale once their run has ended. */
  private hasProxies = false;

  constructor(ops: readonly Aggregate[], ...extra: []) {
    checkNoMore("Batch", extra);
    const members = checkOps(ops);
    const calls = members.map((op) => op.call);
    const arrays = new Set<NDArray>();
    for (const call of calls)
      for (const array of call.arrays) if (array) arrays.add(checkArray("Batch: an op's array", array));
    const block = Allocation.of(members[0]?.requiredBatchMemorySize ?? 0);
    super();
    this.members = members;
    this.arrays = [...arrays];
    this.hasCopies = this.arrays.some(({ allocation }) => allocation instanceof Lease);
    this.block = block;
    this.work = calls.reduce((sum, call) => sum + call.work, 0);
    if (members.length > 0) pack(block, members);
  }

  /** The ops, in order. */
  get ops(): Aggregate[] {
    return [...this.members];
  }

  /** The number of ops. */
  get size(): number {
    return this.members.length;
  }

  /** @internal The block holds bare addresses, so this must pass before each run. */
  checkLive(): void {
    if (!this.block.isLive) throw this.block.goneError("execute: the batch");
    // Visiting a thousand arrays costs half as much as 512 small dots do.
    if (this.checkedAt === releaseCount() && !this.hasCopies) return;
    const { arrays } = this;
    for (let index = 0; index < arrays.length; index++) {
      if (arrays[index].isDisposed) checkArray("execute: an array of the batch", arrays[index]);
    }
    this.checkedAt = releaseCount();
  }

  /** @internal */
  run({ mode, learningRate = Number.NaN, proxyOf, keys = 1, firstKey = 0 }: RunSettings): void {
    if (currentMode() !== EAGER) for (const array of this.arrays) array.materialize();
    const { members, block } = this;
    if (members.length === 0) return;
    if (proxyOf || this.hasProxies) {
      // It must be true if `proxyOf` throws halfway.
      this.hasProxies = true;
      setProxies(block, members, proxyOf);
      this.hasProxies = proxyOf !== undefined;
    }
    const { kind, type } = members[0].call;
    const spreads = this.work * (type === TYPES.float64 ? 2 : 1) >= SPREAD_FROM_WORK;
    // Dots write to no array, so their order cannot matter.
    const order = kind === Kind.Dot ? Mode.Parallel : mode;
    const kernels = kernelsOf(aggregates);
    kernels.runBatch(block.address, kind, type.code, members.length, order, spreads, keys, firstKey, learningRate);
    if (kind === Kind.Dot) readResults(block, members);
  }

  /** @internal */
  [DESCRIBE](): string {
    return `a batch of ${this.size} ops`;
  }

  /** @internal */
  override dependencies(): Iterable<unknown> {
    return this.arrays;
  }

  /** @internal */
  protected override release(): void {
    this.block.letGo();
  }
}
