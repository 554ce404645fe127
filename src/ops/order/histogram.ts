// Counts of values in bins.

import { Binning } from "../../../assembly/abi/order.js";
import { ordering } from "../../../build/modules/ordering.js";
import { checkBoolean, checkFinite, checkInteger, checkNoMore, checkOptions, unwrapBigInt } from "../../checks.js";
import { checkReal, type DType, TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { conflictError, type Integer, sameNumbers, showShape } from "../../layout/layout.js";
import { runOf } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import { type ArrayData, array, zeros } from "../../ndarray/create.js";
import type { DTypeOf, QuotientOf } from "../../ndarray/dtype-of.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { exportRegion } from "../../ndarray/transfer.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { checkVector } from "../arguments.js";
import { assertionOp } from "../assertion.js";
import { divide, equal, subtract, where } from "../elementwise/index.js";
import { rangeOf } from "../reduce/fold.js";
import { sum } from "../reduce/sums.js";
import { withFlat } from "../shape/flatten.js";
import { gather } from "../shape/gather.js";
import { type Indices, withIntegers } from "../shape/indices.js";
import { concatenate } from "../shape/join.js";
import { SLICES } from "../shape/selection.js";
import { comparedType, searchsorted } from "./sort.js";

/** Options of `bincount`. */
export interface BincountOptions {
  /** A weight for each value. Each bin then gives the sum of its weights, as float64, in place of a count. */
  weights?: ArrayData;
  /** The least number of bins. */
  minLength?: Integer;
}

/** Options of `histogram`. */
export interface HistogramOptions<Bins extends ArrayData = ArrayData> extends Pick<BincountOptions, "weights"> {
  /** A number of equal bins (10 by default), or their ascending edges. */
  bins?: Bins;
  /** The range that equal bins cover; by default from the least element to the greatest. */
  range?: readonly [number, number];
  /** Scales the counts so that they integrate to one. */
  density?: boolean;
}

/** What `histogram` gives. */
export interface HistogramResult<Counts extends DType = DType, Edges extends DType = DType> {
  /** A count for each bin: int64, or float64 with `weights` or `density`. */
  counts: NDArray<Counts>;
  /** The edges of the bins, of which there is one more than there are bins. */
  edges: NDArray<Edges>;
}

/** The dtype of a histogram's edges: a float if `Bins` is a number of bins, and otherwise that of the given edges. */
export type BinEdgesOf<A, Bins> = Bins extends Integer ? QuotientOf<A> : DTypeOf<Bins>;

/** Edges are worked out in a typed array of the host's, so a mistaken count must not reach it. */
const MAX_EVEN_BINS = 2 ** 26;

interface Tally {
  readonly bins: number;
  readonly binning: Binning;
  readonly isWeighted: boolean;
}

/** The inputs of a tally: the values, the edges unless the values are indices, and any weights. */
function operandsOf<T>(inputs: readonly T[], { binning, isWeighted }: Tally): { values: T; edges?: T; weights?: T } {
  const edges = binning === Binning.Index ? undefined : inputs[1];
  return { values: inputs[0], edges, weights: isWeighted ? inputs[inputs.length - 1] : undefined };
}

/** For each value, the element of `byBin` for its bin, or zero if it is in none. */
function lookUp(caller: string, byBin: NDArray, values: NDArray, edges: NDArray | undefined): NDArray {
  const selection = { selector: SLICES, axis: 0 };
  if (edges === undefined) return gather(caller, byBin, values.astype("int64"), selection);
  const edgesBelow = where(equal(values, edges.slice(-1)), byBin.size, searchsorted(edges, values, { side: "right" }));
  const outside = zeros(1, { dtype: byBin.dtype });
  return gather(caller, concatenate([outside, byBin, outside]), edgesBelow, selection);
}

/** The edges are packed, in a dtype of 64 bits. */
const tallyOp: Op<Tally> = {
  name: "tally",
  rule({ caller, inputs, params }) {
    const { values, weights = values } = operandsOf(inputs, params);
    const [own, given] = [values.layout.shape, weights.layout.shape];
    if (sameNumbers(own, given)) return packed(params.isWeighted ? TYPES.float64 : TYPES.int64, [params.bins]);
    const message = `${caller}: the weights have shape ${showShape(given)}, but the values have ${showShape(own)}`;
    const odd = own.findIndex((extent, axis) => extent !== given[axis]);
    throw own.length === given.length ? conflictError(message, own[odd], given[odd]) : new NdError("shape", message);
  },
  kernel({ inputs, outputs: [{ address }], params }) {
    const { values, edges, weights } = operandsOf(inputs, params);
    const bins = [params.bins, params.binning, edges?.type.code ?? 0, edges?.address ?? 0] as const;
    const run = (weightRun: [number, number, number]): void =>
      withFlat(values, (flat) =>
        kernelsOf(ordering).tally(address, ...bins, flat.layout.size, ...runOf(flat), ...weightRun),
      );
    if (weights) withFlat(weights, (flat) => run(runOf(flat)));
    else run([0, 0, 0]);
  },
  // A weight has its bin's cotangent. The totals are flat in the values and the edges.
  gradient({ caller, inputs, params }, [g]) {
    const { values, edges } = operandsOf(inputs, params);
    return [...inputs.slice(1).map(() => undefined), () => lookUp(caller, g, values, edges)];
  },
};

function tally(
  caller: string,
  operands: readonly NDArray[],
  weights: unknown,
  bins: number,
  binning: Binning,
): NDArray {
  const params = { bins, binning, isWeighted: weights !== undefined };
  if (weights === undefined) return apply(caller, tallyOp, operands, params);
  return withArray(`${caller}: weights`, weights, (given) => apply(caller, tallyOp, [...operands, given], params));
}

/** How often each integer from zero up occurs in a vector, as int64. */
export function bincount(x: Indices, options?: BincountOptions & { weights?: undefined }): NDArray<"int64">;
export function bincount(x: Indices, options: BincountOptions & { weights: ArrayData }): NDArray<"float64">;
export function bincount(x: Indices, options?: BincountOptions): NDArray<"int64" | "float64">;
export function bincount(x: Indices, options: BincountOptions = {}, ...extra: []): NDArray {
  checkNoMore("bincount", extra);
  const { weights, minLength = 0 } = checkOptions("bincount", options, ["weights", "minLength"]);
  const fewest = checkInteger("bincount: minLength", minLength, 0);
  const count = (values: NDArray): NDArray => {
    checkVector("bincount: the values", values.layout);
    const [least, greatest] = values.size > 0 ? rangeOf(values) : [0, -1];
    if (Number(least) < 0) throw new NdError("index", `bincount: the values must not be negative, got ${least}`);
    return tally("bincount", [values], weights, Math.max(Number(greatest) + 1, fewest), Binning.Index);
  };
  const isMask = x instanceof NDArray && x.type === TYPES.bool;
  return (isMask ? withArray : withIntegers)("bincount: the values", x, count);
}

function checkRange(a: NDArray, range: unknown): number[] {
  checkReal("histogram", a.type);
  const ends = range === undefined ? (a.size > 0 ? rangeOf(a).map(Number) : [0, 1]) : range;
  if (!Array.isArray(ends) || ends.length !== 2 || ends[0] > ends[1]) {
    throw new NdError("argument", `histogram: range must be [low, high], got ${show(range)}`);
  }
  const what = range === undefined ? "without a range, every element" : "an end of the range";
  const [low, high] = Array.from(ends, (end) => checkFinite(`histogram: ${what}`, unwrapBigInt(end)));
  return low === high ? [low - 0.5, high + 0.5] : [low, high];
}

function evenEdges(a: NDArray, bins: number, range: unknown): NDArray {
  checkInteger("histogram: bins", bins, 1, MAX_EVEN_BINS);
  // An element beside an edge must fall as it does in NumPy, which steps in float32 between ends of float32.
  const round = a.type === TYPES.float32 && range === undefined && a.size > 0 ? Math.fround : Number;
  const [low, high] = checkRange(a, range).map((end) => round(end));
  const step = round(round(high - low) / bins);
  const points = Float64Array.from({ length: bins + 1 }, (_, edge) => (edge < bins ? low + round(edge * step) : high));
  const edges = array(points, { dtype: a.type.kind === "float" ? a.dtype : "float64" });
  if (!(edges.toTypedArray() as Float64Array).every((edge, index, all) => index === 0 || edge > all[index - 1])) {
    throw new NdError(
      "argument",
      `histogram: ${edges.dtype} cannot hold distinct edges for ${bins} bins from ${low} to ${high}`,
    );
  }
  return edges;
}

/** Throws unless the edges ascend. */
const ascentCheck = assertionOp("ascentCheck", ({ caller, inputs: [edges] }) => {
  const points = exportRegion(edges);
  for (let index = 1; index < points.length; index++) {
    if (points[index - 1] <= points[index]) continue;
    throw new NdError("argument", `${caller}: the edges must ascend, got ${points[index - 1]} before ${points[index]}`);
  }
});

function givenEdges(bins: unknown): NDArray {
  if (typeof bins === "string") {
    throw new NdError("argument", `histogram: bins must be a number of bins or a list of edges, got ${show(bins)}`);
  }
  const edges = withArray("histogram: bins", bins, (given) => given.copy());
  if (edges.ndim !== 1 || edges.size < 2) {
    throw new NdError(
      "shape",
      `histogram: bins must be a number or two or more edges, got shape ${showShape(edges.shape)}`,
    );
  }
  apply("histogram", ascentCheck, [edges], undefined).dispose();
  return edges;
}

/**
 * How many elements fall in each bin, as int64, and the bins' edges. A bin holds its lower edge, and the last its upper
 * edge too. Elements outside them all are ignored.
 */
export function histogram<A extends ArrayData, Bins extends ArrayData = number>(
  a: A,
  options?: HistogramOptions<Bins> & { weights?: undefined; density?: false },
): HistogramResult<"int64", BinEdgesOf<A, Bins>>;
export function histogram<A extends ArrayData, Bins extends ArrayData = number>(
  a: A,
  options: HistogramOptions<Bins> & ({ weights: ArrayData } | { density: true }),
): HistogramResult<"float64", BinEdgesOf<A, Bins>>;
export function histogram<A extends ArrayData, Bins extends ArrayData = number>(
  a: A,
  options?: HistogramOptions<Bins>,
): HistogramResult<"int64" | "float64", BinEdgesOf<A, Bins>>;
export function histogram(a: ArrayData, options: HistogramOptions = {}, ...extra: []): HistogramResult {
  checkNoMore("histogram", extra);
  const known = ["bins", "range", "weights", "density"] as const;
  const { bins: given = 10, range, weights, density = false } = checkOptions("histogram", options, known);
  const bins = unwrapBigInt(given);
  checkBoolean("histogram: density", density);
  if (typeof bins !== "number" && range !== undefined) {
    throw new NdError("argument", "histogram: range has no meaning when bins gives the edges");
  }
  const count = (a: NDArray): HistogramResult => {
    const edges = typeof bins === "number" ? evenEdges(a, bins, range) : givenEdges(bins);
    const { kind } = comparedType(a.type, edges);
    const points = edges.astype(kind === "int" || kind === "uint" ? `${kind}64` : "float64");
    const binning = typeof bins === "number" ? Binning.Even : Binning.Uneven;
    const counts = tally("histogram", [a, points], weights, edges.size - 1, binning);
    if (!density) return { counts, edges };
    const widths = subtract(points.slice("1:"), points.slice(":-1"));
    // The difference of ascending integers may wrap, but not as an unsigned one.
    const spans = kind === "int" ? widths.astype("uint64") : widths;
    return { counts: divide(divide(counts, spans), sum(counts)), edges };
  };
  return scope(() => withArray("histogram: the array", a, count));
}
