// Weighted means and ranges.

import { checkNoMore, checkOptions } from "../../checks.js";
import { type DType, TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxes, conflictError, sameNumbers, showShape } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf, DTypeOf, QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { arrayOf, asType, composite, refuseAny } from "../composite.js";
import { divide, equal, multiply, subtract } from "../elementwise/index.js";
import { deliverTo } from "../output.js";
import { promoteTypes, quotientTypeFor } from "../promote.js";
import { type Axes, max, mean, min, type ReduceOptions, sum } from "../reduce/index.js";
import { REDUCE_OPTIONS } from "../reduce/reduction.js";
import { reducing } from "./reducing.js";

/** Options of `average`. */
export interface AverageOptions<D extends DType = DType, Weights extends ArrayData = ArrayData>
  extends ReduceOptions<D> {
  /** A weight for each element, or an array with the shape of the axes in `axis`. By default they are equal. */
  weights?: Weights;
}

/** The weights, with the axes of `a`. */
function alignWeights(a: NDArray, weights: NDArray, axis: Axes = null): NDArray {
  if (sameNumbers(weights.shape, a.shape)) return weights;
  const axes = axis === null ? [...a.shape.keys()] : checkAxes("average", axis, a.ndim);
  const wanted = axes.map((each) => a.shape[each]);
  if (!sameNumbers(weights.shape, wanted)) {
    const other = axis === null ? "or that of an axis that the option axis names" : `or ${showShape(wanted)}`;
    const message = `average: the weights must have shape ${showShape(a.shape)}, ${other}, got ${showShape(weights.shape)}`;
    const odd = wanted.findIndex((extent, each) => extent !== weights.shape[each]);
    throw wanted.length === weights.ndim
      ? conflictError(message, wanted[odd], weights.shape[odd])
      : new NdError("shape", message);
  }
  const order = [...axes.keys()].sort((x, y) => axes[x] - axes[y]);
  return weights.transpose(order).reshape(a.shape.map((extent, each) => (axes.includes(each) ? extent : 1)));
}

/** The weighted mean. It throws if the weights sum to zero. Integers and bools give float64. */
export function average<
  A extends ArrayData,
  Weights extends ArrayData = A,
  D extends DType = QuotientOf<CommonOf<QuotientOf<A>, Weights>>,
>(a: A, options: AverageOptions<D, Weights> = {}, ...extra: []): NDArray<NoInfer<D>> {
  checkNoMore("average", extra);
  return reducing("average", a, options, ["weights"], (a, along) => {
    if (options.weights === undefined) return mean(a, along);
    const given = alignWeights(a, arrayOf("average: weights", options.weights), options.axis);
    const type = promoteTypes(quotientTypeFor(a.type), given.type);
    const weights = asType(given, promoteTypes(type, TYPES.float32));
    const total = sum(weights, along);
    refuseAny("average", equal(total, 0), "the weights sum to zero");
    return asType(divide(sum(multiply(a, weights), along), total), type);
  });
}

/** The greatest element minus the least: "peak to peak". Signed integers wrap. */
export function ptp<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("ptp", extra);
  const { out, ...along } = checkOptions("ptp", options, REDUCE_OPTIONS);
  return composite("ptp", { "the array": a }, (a): NDArray => {
    const range = subtract(max(a, along), min(a, along));
    return deliverTo("ptp", out, range);
  });
}
