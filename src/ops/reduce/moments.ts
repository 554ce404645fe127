// Means and variances.

import { Finish, Fold } from "../../../assembly/abi/reduce.js";
import { checkFinite, checkNoMore, unwrapBigInt } from "../../checks.js";
import { checkCast, checkDType, type DType, isInexact, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import type { Integer } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { divide, equal, multiply, subtract } from "../elementwise/index.js";
import { quotientTypeFor } from "../promote.js";
import { type Pass, workingFloat } from "./fold.js";
import { checkReduction, type Job, type Point, type ReductionOp, reduce, reductionOp, widened } from "./reduction.js";
import { dispersionInRange, meanInRange, runInRange } from "./rescale.js";
import { shareAmong } from "./shares.js";
import { SUM_OPTIONS, type SumOptions } from "./sums.js";

/** Options of `variance` and `std`. */
export interface VarianceOptions<D extends DType = DType> extends SumOptions<D> {
  /** The sum of squares is divided by the count less this: 0 by default, and 1 for a sample's variance. */
  ddof?: Integer;
}

const VARIANCE_OPTIONS = /* @__PURE__ */ SUM_OPTIONS.concat("ddof");

function meanTypeOf(caller: string, source: TypeInfo, dtype: unknown): TypeInfo {
  if (dtype === undefined) return quotientTypeFor(source);
  const type = checkDType(caller, dtype);
  if (!isInexact(type)) throw new NdError("dtype", `${caller}: dtype must be a float, got ${type.name}`);
  return checkCast(caller, source, type);
}

/** Whether the cast of an element can itself overflow, which only the kernel recovers from. */
function narrows({ source, result }: Job): boolean {
  return source.kind === "float" && source.bytes > workingFloat(result).bytes;
}

function average(op: ReductionOp, a: ArrayData, options: SumOptions): NDArray {
  return withArray(`${op.name}: the array`, a, (a) =>
    reduce(op, a, checkReduction(op.name, a, options, SUM_OPTIONS), meanTypeOf(op.name, a.type, options.dtype)),
  );
}

const meanOp = /* @__PURE__ */ reductionOp("mean", {
  empty: NaN,
  isLinear: true,
  pass: ({ result, count }) => ({ fold: Fold.Sum, type: workingFloat(result), finish: Finish.Divide, divisor: count }),
  run: runInRange,
  fuse(job) {
    const type = workingFloat(job.result);
    if (narrows(job)) return undefined;
    return (loop) => loop.cast(meanInRange(loop, type, loop.input(0, type), job.count), job.result);
  },
  derivative: ({ g, count }) => divide(g, count),
});

/** The mean, NaN for no elements. Integers and bools give float64. */
export function mean<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: SumOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("mean", extra);
  return average(meanOp, a, options);
}

const nanmeanOp = /* @__PURE__ */ reductionOp("nanmean", {
  empty: NaN,
  pass: ({ result }) => ({
    fold: Fold.NanSum,
    about: Fold.CountNumbers,
    type: workingFloat(result),
    finish: Finish.DivideByCenter,
  }),
  run: runInRange,
  derivative: ({ g, a, along }) => shareAmong(equal(a, a), g, along),
});

/** The mean of the elements that are not NaN, or NaN if there are none. */
export function nanmean<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: SumOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanmean", extra);
  return average(nanmeanOp, a, options);
}

function dispersionOp(name: string, finish: Finish, derivative: (point: Point) => NDArray): ReductionOp {
  const pass = ({ result, divisor }: Job): Pass => ({
    fold: Fold.SumSquares,
    about: Fold.Sum,
    type: workingFloat(result),
    finish,
    divisor,
  });
  return reductionOp(name, {
    empty: NaN,
    pass,
    run: runInRange,
    fuse: (job) =>
      narrows(job) ? undefined : (loop) => loop.cast(dispersionInRange(loop, pass(job), job.count), job.result),
    derivative,
  });
}

function dispersion(op: ReductionOp, a: ArrayData, options: VarianceOptions): NDArray {
  return withArray(`${op.name}: the array`, a, (a) => {
    const request = checkReduction(op.name, a, options, VARIANCE_OPTIONS);
    const type = meanTypeOf(op.name, a.type, options.dtype);
    const { ddof = 0 } = options;
    return reduce(op, a, request, type, checkFinite(`${op.name}: ddof`, unwrapBigInt(ddof)));
  });
}

function deviationsOf({ a, along }: Point): NDArray {
  const values = widened(a);
  return subtract(values, mean(values, along));
}

// 2 (a - mean) / divisor
const varianceOp = /* @__PURE__ */ dispersionOp("var", Finish.Divide, (point) =>
  multiply(deviationsOf(point), divide(point.g, point.divisor / 2)),
);

/** The variance, in two passes, so that a large mean costs no precision. */
export function variance<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: VarianceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("var", extra);
  return dispersion(varianceOp, a, options);
}

// (a - mean) / (y divisor)
const stdOp = /* @__PURE__ */ dispersionOp("std", Finish.DivideAndRoot, (point) =>
  multiply(divide(deviationsOf(point), point.y), divide(point.g, point.divisor)),
);

/** The standard deviation: the square root of `var`. */
export function std<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: VarianceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("std", extra);
  return dispersion(stdOp, a, options);
}
