// The integral of sampled values.

import { checkFinite, checkNoMore, checkOptions } from "../../checks.js";
import { NdError } from "../../errors.js";
import { checkAxis, type Integer, showShape } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf, QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { checkVector, splitOptional } from "../arguments.js";
import { arrayOf, asType, composite, layAlong, sliceAlong } from "../composite.js";
import { add, multiply } from "../elementwise/index.js";
import { promoteTypes, quotientTypeFor } from "../promote.js";
import { workingFloat } from "../reduce/fold.js";
import { sum } from "../reduce/sums.js";
import { stepsBetween } from "./diff.js";

/** Options of `trapezoid`. */
export interface TrapezoidOptions {
  /** The axis to integrate along; the last by default. */
  axis?: Integer;
  /** The distance between samples, if their coordinates are not given; 1 by default. */
  dx?: number;
}

/** The coordinates, with the axes of `y`. */
function coordinatesFor(y: NDArray, axis: number, x: NDArray): NDArray {
  if (x.ndim === 1) {
    checkVector("trapezoid: x", x.layout, y.shape[axis]);
    return layAlong(x, axis, y.ndim);
  }
  const fits = (extent: number, place: number): boolean =>
    extent === y.shape[place] || (extent === 1 && place !== axis);
  if (x.ndim === y.ndim && x.shape.every(fits)) return x;
  throw new NdError(
    "shape",
    `trapezoid: x must be a vector or have the shape of y, ${showShape(y.shape)}, got ${showShape(x.shape)}`,
  );
}

/**
 * The integral of the samples `y` along an axis, by the trapezoidal rule. `x` has their coordinates. Integers give
 * float64.
 */
export function trapezoid<Y extends ArrayData, X extends ArrayData>(
  y: Y,
  x: X,
  options?: TrapezoidOptions,
): NDArray<QuotientOf<CommonOf<Y, X>>>;
export function trapezoid<Y extends ArrayData>(y: Y, options?: TrapezoidOptions): NDArray<QuotientOf<Y>>;
export function trapezoid(y: ArrayData, second?: unknown, third?: unknown, ...extra: []): NDArray {
  checkNoMore("trapezoid", extra);
  const [given, options] = splitOptional<TrapezoidOptions>("trapezoid", second, third);
  const { axis = -1, dx = 1 } = checkOptions("trapezoid", options, ["axis", "dx"]);
  checkFinite("trapezoid: dx", dx);
  if (given !== undefined && options.dx !== undefined) {
    throw new NdError("argument", "trapezoid: dx has no meaning when x gives the coordinates");
  }
  return composite("trapezoid", { y }, (y) => {
    const along = checkAxis("trapezoid", axis, y.ndim);
    const x = given === undefined ? undefined : coordinatesFor(y, along, arrayOf("trapezoid: x", given));
    const type = quotientTypeFor(promoteTypes(y.type, (x ?? y).type));
    const working = workingFloat(type);
    const heights = asType(y, working);
    const pairs = add(sliceAlong(heights, along, "1:"), sliceAlong(heights, along, ":-1"));
    const steps = x && stepsBetween(x.type.kind === "float" ? asType(x, working) : x, along);
    const areas = steps ? multiply(pairs, asType(steps, working)) : pairs;
    return asType(multiply(sum(areas, { axis: along }), dx / 2), type);
  });
}
