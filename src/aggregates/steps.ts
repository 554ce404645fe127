// HierarchicSoftmax, SkipGram and Cbow: one training step each.
import { Aggregate as Kind, StepArgument, StepIndex } from "../../assembly/abi/batch.js";
import { checkFinite, checkInteger, checkNoMore, checkOptions, unwrapBigInt } from "../checks.js";
import { typeOfTypedArray } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { type Integer, showShape } from "../layout/layout.js";
import { isSameRegion, mayOverlap } from "../layout/overlap.js";
import { checkArray, type Index, NDArray, unwrapIndex } from "../ndarray/ndarray.js";
import { Aggregate, type AggregateLimits, type Call, Operands } from "./aggregate.js";
import { findClash, rowsOf } from "./rows.js";

/** A list, a typed array, or an integer array of one axis. An op reads it once, when it is made. */
export type IntegerList = ArrayLike<Integer> | NDArray;

/** What a `HierarchicSoftmax` step works on. */
export interface HierarchicSoftmaxOptions {
  /** The vector that predicts, which is only read. */
  input: NDArray;
  /** The tree point's vector, which is updated. */
  node: NDArray;
  /** The change for `input` is added to this vector. */
  error: NDArray;
  /** The branch taken at the point, 0 or 1. */
  code: Index;
  /** What each gradient is multiplied by. */
  learningRate: number;
}

/** What `SkipGram` and `Cbow` have in common. */
export interface StepOptions {
  /** The input rows. */
  table: NDArray;
  /** What each gradient is multiplied by. */
  learningRate: number;
  /** A path through a tree: rows of `table`, and the branch taken at each, 0 or 1. */
  hierarchical?: { table: NDArray; points: IntegerList; codes: IntegerList };
  /** A row of `table` with label 1, and rows with label 0. */
  negative?: { table: NDArray; positive: Index; negatives: IntegerList };
  /** If given, only this vector is updated, and no table changes. */
  inferenceVector?: NDArray;
}

/** What a `SkipGram` step works on. */
export interface SkipGramOptions extends StepOptions {
  /** The input row. An `inferenceVector` takes its place, and then it may be left out. */
  row?: Index;
}

/** What a `Cbow` step works on. */
export interface CbowOptions extends StepOptions {
  /** The rows whose mean is the input. An `inferenceVector` is one more term in that mean. */
  context: IntegerList;
}

const STEP_OPTIONS = ["table", "learningRate", "hierarchical", "negative", "inferenceVector"] as const;

const LIMITS: AggregateLimits = {
  maxArguments: StepArgument.Count,
  maxShapes: 2 * StepArgument.Count,
  maxIntArrays: 4,
  maxIntArraySize: 64,
  maxIndexArguments: StepIndex.Count,
  maxRealArguments: 1,
};

function lengthOfList(what: string, value: unknown): number {
  if (Array.isArray(value) || typeOfTypedArray(value)) return (value as ArrayLike<unknown>).length;
  if (!(value instanceof NDArray))
    throw new NdError("argument", `${what} must be a list of integers, got ${show(value)}`);
  const { type, shape } = checkArray(what, value);
  if (!type.kind.endsWith("int")) throw new NdError("dtype", `${what} must hold integers, got ${type.name}`);
  if (shape.length !== 1) throw new NdError("shape", `${what} must have one axis, got shape ${showShape(shape)}`);
  return shape[0];
}

/** Gathers and checks the parts of one step. */
class StepBuilder {
  inputs: number[] = [];
  points: number[] = [];
  codes: number[] = [];
  negatives: number[] = [];
  positive = -1;
  private readonly operands: Operands;
  private readonly names: string[] = [];
  private readonly arrays = new Array<NDArray | undefined>(StepArgument.Count).fill(undefined);
  private readonly axes = new Array<number>(4 * StepArgument.Count).fill(0);
  private length = 0;

  constructor(private readonly caller: string) {
    this.operands = new Operands(caller);
  }

  /** The input is added first, and sets the length of every row. */
  add(slot: StepArgument, name: string, value: unknown, form: "table" | "vector", access: "read" | "write"): void {
    const array = this.operands.take(name, value, access);
    const { shape, strides, size } = array.layout;
    const along = form === "table" ? 1 : shape.indexOf(size);
    if (form === "table" ? shape.length !== 2 : along < 0) {
      const wanted = form === "table" ? "a table of two axes" : "a vector";
      throw new NdError("shape", `${this.caller}: ${name} must be ${wanted}, got shape ${showShape(shape)}`);
    }
    if (slot === StepArgument.Input) this.length = shape[along];
    if (shape[along] !== this.length) {
      const expected = `${this.names[StepArgument.Input]} has rows of ${this.length}`;
      throw new NdError("shape", `${this.caller}: ${name} has shape ${showShape(shape)}, but ${expected}`);
    }
    const { bytes } = array.type;
    const down = form === "table" ? [shape[0], strides[0] * bytes] : [1, 0];
    this.axes.splice(4 * slot, 4, ...down, this.length, strides[along] * bytes);
    this.arrays[slot] = array;
    this.names[slot] = name;
  }

  row(slot: StepArgument, name: string, value: unknown): number {
    const rows = this.axes[4 * slot];
    const row = unwrapBigInt(unwrapIndex(value));
    if (typeof row === "number" && Number.isInteger(row) && row >= 0 && row < rows) return row;
    throw new NdError(
      "index",
      `${this.caller}: ${name} ${show(value)} is not among the ${rows} rows of ${this.names[slot]}`,
    );
  }

  list(name: string, value: unknown, check: (item: unknown) => number): number[] {
    const what = `${this.caller}: ${name}`;
    const length = lengthOfList(what, value);
    if (length > LIMITS.maxIntArraySize) {
      throw new NdError("limit", `${what} holds at most ${LIMITS.maxIntArraySize}, got ${length}`);
    }
    const items = value instanceof NDArray ? value.toTypedArray() : (value as ArrayLike<unknown>);
    const checked: number[] = [];
    for (let index = 0; index < items.length; index++) checked.push(check(items[index]));
    return checked;
  }

  build(kind: Kind, learningRate: unknown): Call {
    const { inputs, points, codes, negatives } = this;
    const indexes: number[] = [];
    indexes[StepIndex.Inputs] = inputs.length;
    indexes[StepIndex.Points] = points.length;
    indexes[StepIndex.Negatives] = negatives.length;
    indexes[StepIndex.Positive] = this.positive;
    const call: Call = {
      kind,
      type: this.operands.type,
      limits: LIMITS,
      arrays: this.arrays,
      axes: this.axes,
      intArrays: [inputs, points, codes, negatives],
      indexes,
      reals: [checkFinite(`${this.caller}: learningRate`, learningRate)],
      work: 3 * this.length * (inputs.length + points.length + negatives.length + 1),
    };
    this.checkRowsApart(call);
    return call;
  }

  /** One row may play several parts, but two that overlap partly have no meaningful update. */
  private checkRowsApart(call: Call): void {
    const given = this.arrays.filter((array) => array !== undefined);
    if (!given.some((a, index) => given.slice(0, index).some((b) => mayOverlap(a, b) && !isSameRegion(a, b)))) return;
    const clash = findClash(
      rowsOf(call),
      (a, b) => a.start === b.start && (a.stride === b.stride || this.length === 1),
    );
    if (!clash) return;
    const [first, second] = clash.map((row) => `row ${row.number} of ${this.names[row.argument]}`);
    throw new NdError("argument", `${this.caller}: ${first} and ${second} overlap without being the same row`);
  }
}

/** Everything of a skip-gram or CBOW step but its input rows. */
function beginStep(caller: string, { table, hierarchical, negative, inferenceVector }: StepOptions): StepBuilder {
  const step = new StepBuilder(caller);
  const access = inferenceVector === undefined ? "write" : "read";
  step.add(StepArgument.Input, "table", table, "table", access);
  if (hierarchical !== undefined) {
    const { points, codes } = checkOptions(`${caller}: hierarchical`, hierarchical, ["table", "points", "codes"]);
    step.add(StepArgument.Tree, "hierarchical.table", hierarchical.table, "table", access);
    step.points = step.list("points", points, (point) => step.row(StepArgument.Tree, "point", point));
    step.codes = step.list("codes", codes, (code) => checkInteger(`${caller}: a code`, code, 0, 1));
    if (step.points.length !== step.codes.length) {
      throw new NdError("shape", `${caller}: there are ${step.points.length} points but ${step.codes.length} codes`);
    }
  }
  if (negative !== undefined) {
    const { positive, negatives } = checkOptions(`${caller}: negative`, negative, ["table", "positive", "negatives"]);
    step.add(StepArgument.Negative, "negative.table", negative.table, "table", access);
    step.positive = step.row(StepArgument.Negative, "positive", positive);
    step.negatives = step.list("negatives", negatives, (row) => step.row(StepArgument.Negative, "negative", row));
  }
  if (inferenceVector !== undefined)
    step.add(StepArgument.Vector, "inferenceVector", inferenceVector, "vector", "write");
  return step;
}

/** One step of hierarchical softmax at one point of the tree: updates `node`, and adds the change for `input` to `error`. */
export class HierarchicSoftmax extends Aggregate {
  constructor(options: HierarchicSoftmaxOptions, ...extra: []) {
    checkNoMore("HierarchicSoftmax", extra);
    checkOptions("HierarchicSoftmax", options, ["input", "node", "error", "code", "learningRate"]);
    const step = new StepBuilder("HierarchicSoftmax");
    step.add(StepArgument.Input, "input", options.input, "vector", "read");
    step.add(StepArgument.Tree, "node", options.node, "vector", "write");
    step.add(StepArgument.Vector, "error", options.error, "vector", "write");
    step.inputs = [0];
    step.points = [0];
    step.codes = [checkInteger("HierarchicSoftmax: code", unwrapIndex(options.code), 0, 1)];
    super(step.build(Kind.HierarchicSoftmax, options.learningRate));
  }
}

/** One skip-gram step: a row of `table` against a tree path, sampled rows, or both. */
export class SkipGram extends Aggregate {
  constructor(options: SkipGramOptions, ...extra: []) {
    checkNoMore("SkipGram", extra);
    const { row, inferenceVector } = checkOptions("SkipGram", options, ["row", ...STEP_OPTIONS]);
    const step = beginStep("SkipGram", options);
    if (row !== undefined || inferenceVector === undefined) step.inputs = [step.row(StepArgument.Input, "row", row)];
    super(step.build(Kind.SkipGram, options.learningRate));
  }
}

/** One CBOW step: the mean of some rows of `table` against a tree path, sampled rows, or both. */
export class Cbow extends Aggregate {
  constructor(options: CbowOptions, ...extra: []) {
    checkNoMore("Cbow", extra);
    const { context } = checkOptions("Cbow", options, ["context", ...STEP_OPTIONS]);
    const step = beginStep("Cbow", options);
    step.inputs = step.list("context", context, (row) => step.row(StepArgument.Input, "context row", row));
    super(step.build(Kind.Cbow, options.learningRate));
  }
}
