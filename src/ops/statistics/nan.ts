// Reductions and scans that pass over NaN.

import { checkFinite, checkNoMore, checkOptions, unwrapBigInt } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { checkAxis, sizeOf } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { QuotientOf, SumOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { checkFloatDType } from "../arguments.js";
import { asType, composite, refuseAny } from "../composite.js";
import { divide, equal, greater, isnan, multiply, sqrt, subtract, where } from "../elementwise/index.js";
import { replaceNan } from "../maths/nan-to-num.js";
import { deliverTo } from "../output.js";
import { promoteTypes, quotientTypeFor } from "../promote.js";
import { workingFloat } from "../reduce/fold.js";
import {
  argmax,
  countNonzero,
  cumprod,
  cumsum,
  nanmax,
  nanmean,
  nanmin,
  prod,
  type ReduceOptions,
  type ScanOptions,
  type SumOptions,
  std,
  type VarianceOptions,
  var as variance,
} from "../reduce/index.js";
import { sumTypeOf } from "../reduce/sums.js";
import { reducing } from "./reducing.js";

/** With the mean in place of each NaN, the squares have the right sum, and only their divisor is to be mended. */
function dispersion(caller: "nanvar" | "nanstd", a: ArrayData, options: VarianceOptions): NDArray {
  return reducing(caller, a, options, ["dtype", "ddof"], (a, along) => {
    const { dtype = quotientTypeFor(a.type).name, ddof = 0 } = options;
    const type = checkFloatDType(caller, dtype);
    const taken = checkFinite(`${caller}: ddof`, unwrapBigInt(ddof));
    const values = asType(a, promoteTypes(a.type, workingFloat(type)));
    const freedom = subtract(countNonzero(equal(values, values), along).astype("float64"), taken);
    const filled = replaceNan(values, nanmean(values, { ...along, keepDims: true }));
    const factor = where(greater(freedom, 0), divide(sizeOf(along.axis.map((axis) => a.shape[axis])), freedom), NaN);
    return asType(
      caller === "nanvar" ? multiply(variance(filled, along), factor) : multiply(std(filled, along), sqrt(factor)),
      type,
    );
  });
}

/** The variance of the elements that are not NaN, or NaN if there are no more of them than `ddof`. */
export function nanvar<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: VarianceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanvar", extra);
  return dispersion("nanvar", a, options);
}

/** The square root of `nanvar`. */
export function nanstd<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options: VarianceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanstd", extra);
  return dispersion("nanstd", a, options);
}

/** As `prod`, with NaN counted as one. */
export function nanprod<A extends ArrayData, D extends DType = SumOf<A>>(
  a: A,
  options: SumOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanprod", extra);
  return reducing("nanprod", a, options, ["dtype"], (a, along) =>
    prod(replaceNan(a, 1), { ...along, dtype: sumTypeOf("nanprod", a.type, options.dtype).name }),
  );
}

function placeOf(
  caller: string,
  extreme: (a: NDArray, options: ReduceOptions) => NDArray,
  a: ArrayData,
  options: ReduceOptions,
): NDArray {
  return reducing(caller, a, options, [], (a, along) => {
    const extremes = extreme(a, { ...along, keepDims: true });
    refuseAny(caller, isnan(extremes), "a slice has nothing but NaN, so there is no element to choose");
    return argmax(equal(a, extremes), along);
  });
}

/** As `argmin`, among the elements that are not NaN. It throws if there are none. */
export function nanargmin<D extends DType = "int64">(
  a: ArrayData,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanargmin", extra);
  return placeOf("nanargmin", nanmin, a, options);
}

/** As `argmax`, among the elements that are not NaN. It throws if there are none. */
export function nanargmax<D extends DType = "int64">(
  a: ArrayData,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanargmax", extra);
  return placeOf("nanargmax", nanmax, a, options);
}

function scanPast(
  caller: string,
  scan: (a: NDArray, options: ScanOptions) => NDArray,
  identity: number,
  a: ArrayData,
  options: ScanOptions,
): NDArray {
  const { axis = null, dtype, out } = checkOptions(caller, options, ["axis", "dtype", "out"]);
  const totals = composite(caller, { "the array": a }, (a) =>
    scan(replaceNan(a, identity), {
      axis: axis === null ? null : checkAxis(caller, axis, a.ndim),
      dtype: sumTypeOf(caller, a.type, dtype).name,
    }),
  );
  return deliverTo(caller, out, totals);
}

/** As `cumsum`, with NaN counted as zero. */
export function nancumsum<A extends ArrayData, D extends DType = SumOf<A>>(
  a: A,
  options: ScanOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nancumsum", extra);
  return scanPast("nancumsum", cumsum, 0, a, options);
}

/** As `cumprod`, with NaN counted as one. */
export function nancumprod<A extends ArrayData, D extends DType = SumOf<A>>(
  a: A,
  options: ScanOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nancumprod", extra);
  return scanPast("nancumprod", cumprod, 1, a, options);
}
