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
import {
  checkReduction,
  type ReductionContext,
  type ReductionOp,
  type ReductionSpec,
  reduce,
  reductionOp,
  widened,
} from "./reduction.js";
import { dispersionInRange, meanInRange, runInRange } from "./rescale.js";
import { shareAmong } from "./shares.js";
import { SUM_OPTIONS, type SumOptions } from "./sums.js";

/** Options of `var` and `std`. */
export interface VarianceOptions<D extends DType = DType> extends SumOptions<D> {
  /**
   * The sum of squares is divided by the number of elements minus this. It is 0 by default; pass 1 for the variance of
   * a sample.
   */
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
function narrows({ source, result }: ReductionSpec): boolean {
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
  fuse(spec) {
    const type = workingFloat(spec.result);
    if (narrows(spec)) return undefined;
    return (loop) => loop.cast(meanInRange(loop, type, loop.input(0, type), spec.count), spec.result);
  },
  derivative: ({ g, count }) => divide(g, count),
});

/** The mean, which is NaN if there are no elements. Integers and bools give float64. */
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

function dispersionOp(name: string, finish: Finish, derivative: (context: ReductionContext) => NDArray): ReductionOp {
  const pass = ({ result, divisor }: ReductionSpec): Pass => ({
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
    fuse: (spec) =>
      narrows(spec) ? undefined : (loop) => loop.cast(dispersionInRange(loop, pass(spec), spec.count), spec.result),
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

function deviationsOf({ a, along }: ReductionContext): NDArray {
  const values = widened(a);
  return subtract(values, mean(values, along));
}

// 2 (a - mean) / divisor
const varianceOp = /* @__PURE__ */ dispersionOp("var", Finish.Divide, (context) =>
  multiply(deviationsOf(context), divide(context.g, context.divisor / 2)),
);

/** The variance. It stays accurate when the mean is large beside the spread. */
export function variance<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: VarianceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("var", extra);
  return dispersion(varianceOp, a, options);
}

// (a - mean) / (y divisor)
const stdOp = /* @__PURE__ */ dispersionOp("std", Finish.DivideAndRoot, (context) =>
  multiply(divide(deviationsOf(context), context.y), divide(context.g, context.divisor)),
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
