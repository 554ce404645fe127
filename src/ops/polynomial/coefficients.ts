// Polynomials as vectors of coefficients, with the highest power first.

import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { type Integer, Layout } from "../../layout/layout.js";
import { broadcastShapes, type ViewRule } from "../../layout/views.js";
import { apply } from "../../ndarray/apply.js";
import { type ArrayData, zeros } from "../../ndarray/create.js";
import type { CommonOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { checkVector } from "../arguments.js";
import { asType, composite } from "../composite.js";
import { ramp } from "../create/ranges.js";
import { add, divide, multiply, subtract } from "../elementwise/index.js";
import { multiplyAdd } from "../maths/multiply-add.js";
import { promoteTypes } from "../promote.js";
import { embedOp } from "../shape/embed.js";
import { concatenate } from "../shape/join.js";
import { broadcastTo } from "../shape/views.js";

/** Options of `polyder`. */
export interface PolyderOptions {
  /** How many times to differentiate or integrate; 1 by default. */
  m?: Integer;
}

/** Options of `polyint`. */
export interface PolyintOptions extends PolyderOptions {
  /** The constant of each integration in turn, or one for all; 0 by default. */
  k?: ArrayData;
}

/**
 * The value of the polynomial `p` at each `x`, by Horner's rule. `p` lists the coefficients from the highest power
 * down. Any further axes of `p` broadcast against `x`.
 */
export function polyval<P extends ArrayData, X extends ArrayData>(p: P, x: X, ...extra: []): NDArray<CommonOf<P, X>> {
  checkNoMore("polyval", extra);
  return composite("polyval", { p, x }, (p, x) => {
    if (p.ndim === 0) throw new NdError("shape", "polyval: p must be a list of coefficients, got a single number");
    const type = promoteTypes(p.type, x.type);
    if (type === TYPES.bool) throw new NdError("dtype", "polyval: bool is not supported; convert with astype()");
    const [count] = p.shape;
    const shape = broadcastShapes("polyval", [p.shape.slice(1), x.shape]);
    if (count === 0 || shape.includes(0)) return zeros(shape, { dtype: type.name });
    if (count === 1) return broadcastTo(p.slice(0), shape).astype(type.name);
    let values: NDArray = p.slice(0);
    for (let index = 1; index < count; index++) {
      using before = values;
      using coefficient = p.slice(index);
      values = multiplyAdd(before, x, coefficient);
    }
    return values;
  });
}

/** The coefficients of the derivative of the polynomial `p`. */
export function polyder<P extends ArrayData>(
  p: P,
  options: PolyderOptions = {},
  ...extra: []
): NDArray<CommonOf<P, "int64">> {
  checkNoMore("polyder", extra);
  const { m = 1 } = checkOptions("polyder", options, ["m"]);
  const times = checkInteger("polyder: m", m, 0);
  return composite("polyder", { p }, (p) => {
    checkVector("polyder: p", p.layout);
    const type = promoteTypes(p.type, TYPES.int64);
    if (times === 0 || p.size === 0) return p.astype(type.name);
    let derivative = p;
    for (let left = Math.min(times, p.size); left > 0; left--) {
      using _earlier = derivative === p ? undefined : derivative;
      using kept = derivative.slice(":-1");
      using powers = ramp("polyder", type, kept.size, kept.size, -1);
      derivative = multiply(kept, powers);
    }
    return derivative;
  });
}

/** Past this many, every coefficient of `p` would be divided by more than a float holds. */
const MOST_INTEGRATIONS = 170;

/** The coefficients of an antiderivative of the polynomial `p`, as float64. */
export function polyint(p: ArrayData, options: PolyintOptions = {}, ...extra: []): NDArray<"float64"> {
  checkNoMore("polyint", extra);
  const { m = 1, k = 0 } = checkOptions("polyint", options, ["m", "k"]);
  const times = checkInteger("polyint: m", m, 0, MOST_INTEGRATIONS);
  return composite("polyint", { p, k }, (p, k) => {
    checkVector("polyint: p", p.layout);
    if (k.size !== 1) checkVector("polyint: k", k.layout, times);
    if (times === 0) return p.astype("float64");
    let integral = asType(p, TYPES.float64);
    for (let step = 0; step < times; step++) {
      const raised = divide(integral, ramp("polyint", TYPES.float64, integral.size, integral.size, -1));
      integral = concatenate([raised, k.size === 1 ? k : k.slice(step)], { axis: null });
    }
    return integral;
  });
}

/** Combines the coefficients of like powers. */
function combine(caller: string, operation: (a: NDArray, b: NDArray) => NDArray, a: ArrayData, b: ArrayData): NDArray {
  return composite(caller, { a, b }, (a, b) => {
    const count = Math.max(a.size, b.size);
    const padded = (name: string, given: NDArray): NDArray => {
      const p = given.ndim === 0 ? given.reshape(1) : given;
      checkVector(`${caller}: ${name}`, p.layout);
      if (p.size === count) return p;
      const rule: ViewRule = ({ strides }) => ({
        layout: new Layout([p.size], strides, "c"),
        offset: (count - p.size) * strides[0],
      });
      return apply(caller, embedOp, [p], { whole: packed(p.type, [count]), rule });
    };
    return operation(padded("a", a), padded("b", b));
  });
}

/** The sum of two polynomials of any degrees. For their product, use `convolve`. */
export function polyadd<A extends ArrayData, B extends ArrayData>(a: A, b: B, ...extra: []): NDArray<CommonOf<A, B>> {
  checkNoMore("polyadd", extra);
  return combine("polyadd", add, a, b);
}

/** The difference of two polynomials of any degrees. */
export function polysub<A extends ArrayData, B extends ArrayData>(a: A, b: B, ...extra: []): NDArray<CommonOf<A, B>> {
  checkNoMore("polysub", extra);
  return combine("polysub", subtract, a, b);
}
