// Medians and other quantiles, by a sort that finishes only the places that they need.

import { ordering } from "../../../build/modules/ordering.js";
import { checkChoice, checkNoMore } from "../../checks.js";
import { checkReal, type DType, isScalar, type Scalar, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { packedLayout, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { restride } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import { type ArrayData, array } from "../../ndarray/create.js";
import type { DTypeOf, Promote, QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { fill, withTemporary } from "../../ndarray/transfer.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { isnan, multiply, where } from "../elementwise/index.js";
import { promoteTypes, quotientTypeFor } from "../promote.js";
import { type AxisSet, axesOf, countOf, hasAxis, reducedShape } from "../reduce/fold.js";
import { checkReduction, REDUCE_OPTIONS, type ReduceOptions, type ReductionRequest } from "../reduce/reduction.js";
import { withShape } from "../shape/flatten.js";
import { gather, sumAt } from "../shape/gather.js";
import { ELEMENTS, SLICES } from "../shape/selection.js";
import { argsort, linesOf } from "./sort.js";

/** Where each method moves a rank that falls between two elements. */
const METHODS: Record<QuantileMethod, (rank: number) => number> = {
  linear: (rank) => rank,
  lower: Math.floor,
  higher: Math.ceil,
  nearest: (rank) => (rank % 2 === 0.5 ? rank - 0.5 : Math.round(rank)),
  midpoint: (rank) => (Math.floor(rank) + Math.ceil(rank)) / 2,
};

/**
 * What a quantile is when it falls between two elements: interpolated between them (`"linear"`), the `"lower"`, the
 * `"higher"` or the `"nearest"` of them, or their `"midpoint"`.
 */
export type QuantileMethod = "linear" | "lower" | "higher" | "nearest" | "midpoint";

/** The dtype of a quantile: a float for the methods `"linear"` and `"midpoint"`, and otherwise that of the elements. */
export type QuantileOf<A, Q, Method> = Method extends "linear" | "midpoint"
  ? QuotientOf<Promote<A, Q extends Scalar ? number : Q>>
  : DTypeOf<A>;

/** Options of `quantile` and `percentile`. */
export interface QuantileOptions<D extends DType = DType, Method extends QuantileMethod = QuantileMethod>
  extends ReduceOptions<D> {
  /** What to give between two elements; `"linear"` by default. */
  method?: Method;
}

const QUANTILE_OPTIONS = /* @__PURE__ */ (() => [...REDUCE_OPTIONS, "method"])();

interface Ranking {
  readonly reduced: AxisSet;
  readonly keepDims: boolean;
  /** Of the result. */
  readonly type: TypeInfo;
  /** Places in the sorted elements, which may fall between two. */
  readonly ranks: readonly number[];
  readonly ranksShape: readonly number[];
}

/** Fills `destination`, which is packed and has the ranks' axes first. */
function writeRanks(caller: string, destination: Region, source: Region, { reduced, ranks }: Ranking): void {
  const count = countOf(source.layout.shape, reduced);
  if (count === 0) {
    fill(caller, destination, NaN);
    return;
  }
  const { shape, strides } = source.layout;
  const kept = [...shape.keys()].filter((axis) => !hasAxis(reduced, axis));
  // The order within a line is free, so it is the memory's: then a transposed array needs no copy.
  const joined = [...shape.keys()].filter((axis) => hasAxis(reduced, axis));
  const axes = [...kept, ...joined.sort((x, y) => Math.abs(strides[y]) - Math.abs(strides[x]))];
  const moved = restride(
    source,
    axes.map((axis) => shape[axis]),
    axes.map((axis) => strides[axis]),
  );
  const keptShape = kept.map((axis) => shape[axis]);
  const results = {
    address: destination.address,
    type: destination.type,
    layout: packedLayout([ranks.length, ...keptShape]),
  };
  withShape(moved, [...keptShape, count], (lines) =>
    withTemporary(TYPES.float64, packedLayout([ranks.length]), ({ address, type }) => {
      (engine().elements(type, address, ranks.length) as Float64Array).set(ranks);
      kernelsOf(ordering).quantileLines(...linesOf(lines, kept.length, results, 0), address, ranks.length);
    }),
  );
}

/** Each cotangent goes to the two elements around its rank, as they were blended. A result of NaN gives them NaN. */
function pullBackRanks(caller: string, a: NDArray, y: NDArray, g: NDArray, { reduced, ranks }: Ranking): NDArray {
  const { shape } = a.layout;
  const order = [...axesOf(shape, reduced), ...axesOf(shape, ~reduced)];
  const moved = a.transpose(order);
  const lines = moved.reshape(countOf(shape, reduced), -1);
  const places = array([ranks.map(Math.floor), ranks.map(Math.ceil)], { dtype: "int64" });
  const indices = gather(caller, argsort(lines, { axis: 0 }), places, { selector: SLICES, axis: 0 });
  const weights = array([ranks.map((rank) => 1 - (rank % 1)), ranks.map((rank) => rank % 1)], { dtype: g.dtype });
  const parts = multiply(weights.slice("...", null), where(isnan(y), NaN, g).reshape(ranks.length, -1));
  const [at, values] = [indices, parts].map((each) => each.reshape(2 * ranks.length, -1));
  const slopes = sumAt(caller, lines.layout.shape, at, values, { selector: ELEMENTS, axis: 0 });
  return slopes.reshape(moved.shape).transpose(order.map((_, axis) => order.indexOf(axis)));
}

const quantileOp: Op<Ranking> = {
  name: "quantile",
  // Workspace is taken as the lines are, so it can run out midway.
  writer: "fresh",
  rule: ({ inputs: [a], params: { type, ranksShape, reduced, keepDims } }) =>
    packed(type, [...ranksShape, ...reducedShape(a.layout.shape, reduced, keepDims)]),
  kernel: ({ caller, inputs: [a], outputs: [result], params }) => writeRanks(caller, result, a, params),
  gradient: ({ caller, inputs: [a], outputs: [y], params }, [g]) => [
    a.size > 0 && y.size > 0 ? () => pullBackRanks(caller, a, y, g, params) : undefined,
  ],
};

function atRanks(
  caller: string,
  a: NDArray,
  { reduced, keepDims, out }: ReductionRequest,
  type: TypeInfo,
  ranks: number[],
  ranksShape: readonly number[],
): NDArray {
  return apply(caller, quantileOp, [a], { reduced, keepDims, type, ranks, ranksShape }, out);
}

/** @internal The elements of `q`, which run from 0 to `scale`, as fractions. */
export function fractionsOf(caller: string, q: NDArray, scale: number): number[] {
  checkReal(`${caller}: q`, q.type);
  return Array.from<number | bigint, number>(q.toTypedArray(), (given) => {
    if (given >= 0 && given <= scale) return Number(given) / scale;
    throw new NdError("argument", `${caller}: q must be from 0 to ${scale}, got ${show(given)}`);
  });
}

function quantileOutOf(scale: number, caller: string, a: NDArray, q: ArrayData, options: QuantileOptions): NDArray {
  const request = checkReduction(caller, a, options, QUANTILE_OPTIONS);
  const count = countOf(a.layout.shape, request.reduced);
  const { method = "linear" } = options;
  checkChoice(`${caller}: method`, method, Object.keys(METHODS) as QuantileMethod[]);
  if (count === 0) {
    throw new NdError("shape", `${caller}: an empty axis of shape ${showShape(a.shape)} has no quantiles`);
  }
  return withArray(`${caller}: q`, q, (fractions) => {
    const ranks = fractionsOf(caller, fractions, scale).map((q) => METHODS[method](q * (count - 1)));
    const blended = isScalar(q) ? quotientTypeFor(a.type) : quotientTypeFor(promoteTypes(a.type, fractions.type));
    const type = method === "linear" || method === "midpoint" ? blended : a.type;
    return atRanks(caller, a, request, type, ranks, fractions.layout.shape);
  });
}

/**
 * The value below which the fraction `q` of the elements lies, where `q` is from 0 to 1. It is NaN if any element is
 * NaN. If `q` is an array, its axes come first in the result.
 */
export function quantile<
  A extends ArrayData,
  Q extends ArrayData,
  Method extends QuantileMethod = "linear",
  D extends DType = QuantileOf<A, Q, Method>,
>(a: A, q: Q, options: QuantileOptions<D, Method> = {}, ...extra: []): NDArray<NoInfer<D>> {
  checkNoMore("quantile", extra);
  return withArray("quantile: the array", a, (a) => quantileOutOf(1, "quantile", a, q, options));
}

/** As `quantile`, with `q` from 0 to 100. */
export function percentile<
  A extends ArrayData,
  Q extends ArrayData,
  Method extends QuantileMethod = "linear",
  D extends DType = QuantileOf<A, Q, Method>,
>(a: A, q: Q, options: QuantileOptions<D, Method> = {}, ...extra: []): NDArray<NoInfer<D>> {
  checkNoMore("percentile", extra);
  return withArray("percentile: the array", a, (a) => quantileOutOf(100, "percentile", a, q, options));
}

/** The middle element, or the mean of the middle two. It is NaN if any element is NaN, or if there are no elements. */
export function median<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("median", extra);
  return withArray("median: the array", a, (a) => {
    const request = checkReduction("median", a, options);
    const middle = (countOf(a.layout.shape, request.reduced) - 1) / 2;
    return atRanks("median", a, request, quotientTypeFor(a.type), [middle], []);
  });
}
