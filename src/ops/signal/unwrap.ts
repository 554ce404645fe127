// Angles without their jumps.
import { checkFinite, checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, type Integer } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { asType, composite, sliceAlong } from "../composite.js";
import { abs, ceil, copysign, divide, less, subtract, where } from "../elementwise/index.js";
import { multiplyAdd } from "../maths/multiply-add.js";
import { quotientTypeFor } from "../promote.js";
import { cumsum } from "../reduce/scan.js";
import { concatenate } from "../shape/join.js";

/** Options of `unwrap`. */
export interface UnwrapOptions {
  /** The axis to unwrap along; the last by default. */
  axis?: Integer;
  /** The length of a whole turn; 2π by default. */
  period?: number;
  /** Steps smaller than this are left alone. It is half a period by default, and a smaller value has no effect. */
  discont?: number;
}

/** Angles with whole periods added, so that no step between neighbours is over half a period. Integers give float64. */
export function unwrap<A extends ArrayData>(a: A, options: UnwrapOptions = {}, ...extra: []): NDArray<QuotientOf<A>> {
  checkNoMore("unwrap", extra);
  const {
    axis = -1,
    period = 2 * Math.PI,
    discont = 0,
  } = checkOptions("unwrap", options, ["axis", "period", "discont"]);
  if (checkFinite("unwrap: period", period) <= 0)
    throw new NdError("argument", `unwrap: period must be positive, got ${period}`);
  checkFinite("unwrap: discont", discont);
  return composite("unwrap", { a }, (a) => {
    const along = checkAxis("unwrap", axis, a.ndim);
    const angles = asType(a, TYPES.float64);
    const later = sliceAlong(angles, along, "1:");
    const steps = subtract(later, sliceAlong(angles, along, ":-1"));
    const sizes = abs(steps);
    // Whole turns are counted, and their sum is exact, so no error builds up. A step of half a period stays.
    const turns = copysign(ceil(subtract(divide(sizes, period), 0.5)), steps);
    const taken = discont > period / 2 ? where(less(sizes, discont), 0, turns) : turns;
    const unwrapped = multiplyAdd(cumsum(taken, { axis: along }), -period, later);
    return asType(concatenate([sliceAlong(angles, along, ":1"), unwrapped], { axis: along }), quotientTypeFor(a.type));
  });
}
