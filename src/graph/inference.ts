// What a graph can tell of a node's results as it is built.
//
// The ops' own rules do the work, on arrays without elements. Where an input leaves something open, the node is tried
// with stand-ins, three times: whatever all the trials agree on does not depend on the stand-ins.
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { conflictOf } from "../layout/layout.js";
import { zeros } from "../ndarray/create.js";
import { EAGER, inMode } from "../ndarray/dispatch.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { packed, type Typed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import type { Extent, OpenExtent, Value } from "./node.js";
import { NEEDS_ELEMENTS, placeholder, SymbolicTracer } from "./symbolic.js";

type Known = Pick<Value, "type" | "shape">;

/** A node's function. It gives its results by whatever tells them apart. */
type Evaluate<Part> = (inputs: readonly NDArray[]) => ReadonlyMap<Part, NDArray>;

export interface Inferred<Part> {
  readonly results: ReadonlyMap<Part, Known>;
  /** Whether a run is sure to give these parts and no others. */
  readonly isComplete: boolean;
}

/** What a trial puts in place of an open dtype, an open rank and the nth open extent. */
interface StandIns {
  readonly type: TypeInfo;
  readonly rank: number;
  extent(nth: number): number;
}

// Multiples of 24 survive most splits and reshapes. Extents of one are tried too, since they alone broadcast and squeeze.
// The second counts down through its first eight, so that the trials disagree on which of two open extents is the greater.
const FIRST: StandIns = { type: TYPES.float32, rank: 2, extent: (nth) => 24 * (5 + 2 * nth) };
const SECOND: StandIns = { type: TYPES.int32, rank: 3, extent: (nth) => 24 * (7 + 4 * (nth < 8 ? 7 - nth : nth)) };
const ONES: StandIns = { type: TYPES.float64, rank: 1, extent: () => 1 };
/** For a dtype, when an index or a count is too large for all of those. */
const HUGE: StandIns = { ...FIRST, extent: () => 2 ** 24 };

/** How often a trial adjusts its stand-ins to what an op demands of them. */
const MAX_ADJUSTMENTS = 8;

function typedCopies<Part>(arrays: ReadonlyMap<Part, NDArray>): Map<Part, Typed> {
  return new Map(Array.from(arrays, ([part, { type, layout }]) => [part, { type, layout }]));
}

class Trial<Part> {
  results: Map<Part, Typed> | undefined;
  error: NdError | undefined;
  needsElements = false;
  private readonly extents = new Map<OpenExtent, number>();
  /** The open extents whose stand-ins no longer identify them, since an op forced them to equal something else. */
  private readonly adjusted = new Set<OpenExtent>();

  constructor(
    private readonly standIns: StandIns,
    inputs: readonly Value[],
    evaluate: Evaluate<Part>,
  ) {
    const shapes = inputs.map(({ shape }) => shape ?? Array.from({ length: standIns.rank }, (): OpenExtent => ({})));
    for (let round = 0; round <= MAX_ADJUSTMENTS; round++) {
      this.attempt(() => evaluate(inputs.map((value, index) => this.arrayFor(value, shapes[index]))));
      const conflict = this.error && conflictOf(this.error);
      if (!conflict || !(this.adjust(conflict[0], conflict[1]) || this.adjust(conflict[1], conflict[0]))) break;
    }
  }

  /** The open extents that `extent` stands in for. */
  openExtentsAt(extent: number): OpenExtent[] {
    return [...this.extents].flatMap(([open, standIn]) => (standIn === extent && !this.adjusted.has(open) ? open : []));
  }

  private arrayFor({ constant, type = this.standIns.type }: Value, shape: readonly Extent[]): NDArray {
    const standInFor = (extent: Extent): number => {
      if (typeof extent === "number") return extent;
      if (!this.extents.has(extent)) this.extents.set(extent, this.standIns.extent(this.extents.size));
      return this.extents.get(extent) as number;
    };
    return constant ?? placeholder(packed(type, shape.map(standInFor)));
  }

  private attempt(evaluate: () => ReadonlyMap<Part, NDArray>): void {
    const tracer = new SymbolicTracer();
    this.error = undefined;
    try {
      this.results = scope(() => inMode({ tracer, tapes: [] }, () => typedCopies(evaluate())));
    } catch (error) {
      if (error === NEEDS_ELEMENTS) this.needsElements = true;
      else if (!(error instanceof NdError)) throw error;
      else if (error.code !== "out_of_memory") this.error = error;
    } finally {
      tracer.trace.release();
    }
  }

  /** Changes one stand-in so that `found`, which is a multiple of it, becomes `wanted`. */
  private adjust(found: number, wanted: number): boolean {
    for (const [open, standIn] of this.extents) {
      const factor = found / standIn;
      if (this.adjusted.has(open) || !Number.isInteger(factor) || !Number.isInteger(wanted / factor)) continue;
      if (standIn !== 1) for (const other of this.openExtentsAt(wanted)) this.adjusted.add(other);
      this.adjusted.add(open);
      this.extents.set(open, wanted / factor);
      return true;
    }
    return false;
  }
}

function isSameMistake(a: NdError, b: NdError): boolean {
  const conflict = conflictOf(a);
  return a.message === b.message || (conflict !== undefined && conflict.join() === conflictOf(b)?.join());
}

function agreedShape<Part>(part: Part, [first, second, ones]: readonly Trial<Part>[]): Extent[] | undefined {
  const [a, b, least] = [first, second, ones].map(({ results }) => results?.get(part)?.layout.shape);
  if (!a || b?.length !== a.length || (least && least.length !== a.length)) return undefined;
  // A slice such as ":5" has five elements only on an axis that is long enough, which the last trial would have shown.
  const isUnsure = ones.error?.code === "index";
  return a.map((extent, axis) => {
    if (extent === b[axis] && extent === (least?.[axis] ?? extent) && !isUnsure) return extent;
    const candidates = second.openExtentsAt(b[axis]);
    return first.openExtentsAt(extent).find((open) => candidates.includes(open)) ?? {};
  });
}

/** For a node whose extents depend on its elements: its dtypes and ranks, from a run on arrays of one element. */
function inferFromSample<Part>(inputs: readonly Value[], evaluate: Evaluate<Part>): Inferred<Part> {
  const results = new Map<Part, Known>();
  if (inputs.some(({ type }) => !type)) return { results, isComplete: false };
  const hasRanks = inputs.every(({ shape }) => shape);
  const sampleOf = ({ type, shape = [1] }: Value): NDArray =>
    zeros(
      shape.map(() => 1),
      { dtype: type?.name },
    );
  try {
    for (const [part, { type, layout }] of scope(() =>
      inMode(EAGER, () => typedCopies(evaluate(inputs.map(sampleOf)))),
    )) {
      results.set(part, { type, shape: hasRanks ? layout.shape.map(() => ({})) : undefined });
    }
  } catch (error) {
    if (!(error instanceof NdError)) throw error;
  }
  return { results, isComplete: false };
}

/** Throws the node's error if it would fail whatever the graph is fed. */
export function infer<Part>(inputs: readonly Value[], evaluate: Evaluate<Part>): Inferred<Part> {
  const hasTypes = inputs.every(({ type }) => type);
  const hasRanks = inputs.every(({ shape }) => shape);
  const isExact = hasTypes && inputs.every(({ shape }) => shape?.every((extent) => typeof extent === "number"));
  const first = new Trial(FIRST, inputs, evaluate);
  const trials = isExact
    ? [first, first, first]
    : [first, ...[SECOND, ONES].map((each) => new Trial(each, inputs, evaluate))];
  const [a, b, least] = trials.map(({ error }) => error);
  if (a && b && least && isSameMistake(a, b)) throw isExact ? a : withOpenExtents(a, first);
  if (first.needsElements) return inferFromSample(inputs, evaluate);

  const results = new Map<Part, Known>();
  const succeeded = trials.find(({ results }) => results) ?? new Trial(HUGE, inputs, evaluate);
  for (const [part, { type }] of succeeded.results ?? []) {
    const isTypeSure = hasTypes || trials.every((trial) => trial.results?.get(part)?.type === type);
    results.set(part, { type: isTypeSure ? type : undefined, shape: hasRanks ? agreedShape(part, trials) : undefined });
  }
  return { results, isComplete: hasRanks && first.results !== undefined };
}

/** The error with the names of open extents, or `?`, where its shapes have stand-ins. */
function withOpenExtents<Part>(error: NdError, trial: Trial<Part>): NdError {
  const nameOf = (digits: string): string => {
    const [open] = trial.openExtentsAt(Number(digits));
    return open ? (open.name ?? "?") : digits;
  };
  return new NdError(
    error.code,
    error.message.replace(/\[[\d, ]+\]/g, (shape) => shape.replace(/\d+/g, nameOf)),
  );
}
