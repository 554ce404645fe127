// Sums, products, counts, and the statistics made of them.

import { Finish, Fold } from "../../../assembly/abi/reduce.js";
import { checkFinite, checkNoMore, unwrapBigInt } from "../../checks.js";
import { checkDType, type DType, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import type { Integer } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { quotientTypeFor } from "../promote.js";
import { REDUCE_OPTIONS, type ReduceOptions, Reduction, workingFloat } from "./fold.js";
import { runInRange } from "./rescale.js";

/** Options of the reductions that accumulate, such as `sum`, `prod` and `mean`. */
export interface SumOptions extends ReduceOptions {
  /** The dtype of the result, and the least precision of the work. */
  dtype?: DType;
}

/** Options of `variance` and `std`. */
export interface VarianceOptions extends SumOptions {
  /** The sum of squares is divided by the count less this: 0 by default, and 1 for a sample's variance. */
  ddof?: Integer;
}

const SUM_OPTIONS = [...REDUCE_OPTIONS, "dtype"];
const VARIANCE_OPTIONS = [...SUM_OPTIONS, "ddof"];

/** @internal The dtype of a sum or product of `source`: integers widen to 64 bits unless the caller names a dtype. */
export function sumTypeOf(caller: string, source: TypeInfo, dtype: unknown): TypeInfo {
  if (dtype === undefined)
    return source.kind === "float" ? source : source.kind === "uint" ? TYPES.uint64 : TYPES.int64;
  const type = checkDType(caller, dtype);
  if (type.kind === "bool" || (source.kind === "float" && type.kind !== "float")) {
    throw new NdError("dtype", `${caller}: a total of ${source.name} cannot be ${type.name}; use astype first`);
  }
  return type;
}

function meanTypeOf({ caller, source }: Reduction, dtype: unknown): TypeInfo {
  if (dtype === undefined) return quotientTypeFor(source.type);
  const type = checkDType(caller, dtype);
  if (type.kind !== "float") throw new NdError("dtype", `${caller}: dtype must be a float, got ${type.name}`);
  return type;
}

function total(caller: string, fold: Fold, a: NDArray, options: SumOptions): NDArray {
  const reduction = new Reduction(caller, a, options, SUM_OPTIONS);
  const result = sumTypeOf(caller, a.type, options.dtype);
  // Wrapping arithmetic is the same signed or unsigned.
  const wide = a.type === TYPES.uint64 ? a.type : TYPES.int64;
  const type = result.kind === "float" ? workingFloat(result) : wide;
  const pass = { fold: fold === Fold.NanSum && a.type.kind !== "float" ? Fold.Sum : fold, type };
  return reduction.produce(result, fold === Fold.Product ? 1 : 0, (destination) => reduction.run(destination, pass));
}

/** The sum, taken pairwise along every axis. Integers and bools give 64-bit integers, which wrap. */
export function sum(a: NDArray, options: SumOptions = {}, ...extra: []): NDArray {
  checkNoMore("sum", extra);
  return total("sum", Fold.Sum, a, options);
}

/** As `sum`, with NaN counted as zero. */
export function nansum(a: NDArray, options: SumOptions = {}, ...extra: []): NDArray {
  checkNoMore("nansum", extra);
  return total("nansum", Fold.NanSum, a, options);
}

/** The product. Integers and bools give 64-bit integers, which wrap. */
export function prod(a: NDArray, options: SumOptions = {}, ...extra: []): NDArray {
  checkNoMore("prod", extra);
  return total("prod", Fold.Product, a, options);
}

/** How many elements are not zero, as int64. NaN is not zero. */
export function countNonzero(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("countNonzero", extra);
  const reduction = new Reduction("countNonzero", a, options);
  const pass = { fold: Fold.CountNonzero, type: a.type.kind === "float" ? TYPES.float64 : TYPES.int64 };
  return reduction.produce(TYPES.int64, 0, (destination) => reduction.run(destination, pass));
}

/** The mean, NaN for no elements. Integers and bools give float64. */
export function mean(a: NDArray, options: SumOptions = {}, ...extra: []): NDArray {
  checkNoMore("mean", extra);
  const reduction = new Reduction("mean", a, options, SUM_OPTIONS);
  const result = meanTypeOf(reduction, options.dtype);
  const pass = { fold: Fold.Sum, type: workingFloat(result), finish: Finish.Divide, divisor: reduction.count };
  return reduction.produce(result, NaN, (destination) => runInRange(reduction, destination, pass));
}

/** The mean of the elements that are not NaN, or NaN if there are none. */
export function nanmean(a: NDArray, options: SumOptions = {}, ...extra: []): NDArray {
  checkNoMore("nanmean", extra);
  const reduction = new Reduction("nanmean", a, options, SUM_OPTIONS);
  const result = meanTypeOf(reduction, options.dtype);
  const pass = {
    fold: Fold.NanSum,
    about: Fold.CountNumbers,
    type: workingFloat(result),
    finish: Finish.DivideByCenter,
  };
  return reduction.produce(result, NaN, (destination) => runInRange(reduction, destination, pass));
}

function dispersion(caller: string, finish: Finish, a: NDArray, options: VarianceOptions): NDArray {
  const reduction = new Reduction(caller, a, options, VARIANCE_OPTIONS);
  const result = meanTypeOf(reduction, options.dtype);
  const { ddof = 0 } = options;
  const divisor = Math.max(reduction.count - checkFinite(`${caller}: ddof`, unwrapBigInt(ddof)), 0);
  const pass = { fold: Fold.SumSquares, about: Fold.Sum, type: workingFloat(result), finish, divisor };
  return reduction.produce(result, NaN, (destination) => runInRange(reduction, destination, pass));
}

/** The variance, in two passes, so that a large mean costs no precision. */
export function variance(a: NDArray, options: VarianceOptions = {}, ...extra: []): NDArray {
  checkNoMore("var", extra);
  return dispersion("var", Finish.Divide, a, options);
}

/** The standard deviation: the square root of `var`. */
export function std(a: NDArray, options: VarianceOptions = {}, ...extra: []): NDArray {
  checkNoMore("std", extra);
  return dispersion("std", Finish.DivideAndRoot, a, options);
}
