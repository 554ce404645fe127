// The less common elementwise functions that one row defines, as in elementwise/table.ts.
import * as formulas from "../../../build/formulas.js";
import type { Formula } from "../../loops/formula.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { type Binary, binary, type Unary, unary } from "../elementwise/define.js";
import { EXTREME_DERIVATIVES } from "../elementwise/extremes.js";
import {
  abs,
  cos,
  divide,
  equal,
  isnan,
  less,
  logicalAnd,
  multiply,
  negative,
  round,
  sigmoid,
  square,
  subtract,
  where,
} from "../elementwise/index.js";
import { type Derivatives, FLAT, type GradientContext, type Operand } from "../elementwise/map.js";
import { floating, fractional, numeric, type TypeResolver } from "../elementwise/resolution.js";
import { multiplyAdd } from "./multiply-add.js";

/** The share of `own` in a sum of two exponentials, each of `rate` times its operand. Equal infinities have half each. */
function shareInSum(g: NDArray, own: GradientContext["a"], other: GradientContext["a"], rate: number): NDArray {
  const lead = subtract(own, other);
  return multiply(g, sigmoid(multiply(where(logicalAnd(isnan(lead), equal(own, other)), 0, lead), rate)));
}

function sharesInSum(rate: number): Derivatives {
  return [({ g, a, b }) => shareInSum(g, a, b, rate), ({ g, a, b }) => shareInSum(g, b, a, rate)];
}

/** (cos πa − sinc a) / a. Near zero that cancels, and its series in u = (πa)² stands in. */
function slopeOfSinc({ g, a, y }: GradientContext): NDArray {
  const isNear = less(abs(a), 0.1);
  const angle = multiply(a, Math.PI);
  const near = where(isNear, angle, 0);
  const u = square(near);
  const terms = [-1 / 3991680, 1 / 45360, -1 / 840, 1 / 30, -1 / 3];
  const series = terms.reduce<Operand>((total, term) => multiplyAdd(total, u, term), 1 / 518918400);
  const far = divide(subtract(cos(angle), y), where(isNear, 1, a));
  return multiply(g, where(isNear, multiply(multiply(series, near), Math.PI), far));
}

/** 2 to the power `a`. */
export const exp2: Unary<"float"> = unary("exp2", floating(formulas.Exp2), [
  ({ g, y }) => multiply(g, multiply(y, Math.LN2)),
]);
/** The cube root, of negative numbers too. */
export const cbrt: Unary<"float"> = unary("cbrt", floating(formulas.Cbrt), [
  ({ g, y }) => divide(g, multiply(square(y), 3)),
]);
/** `sin(πa) / (πa)`, which is 1 at zero and exactly 0 at the other integers. Integers give float64. */
export const sinc: Unary<"quotient"> = unary("sinc", fractional(formulas.Sinc), [slopeOfSinc]);
/** Converts degrees to radians. */
export const deg2rad: Unary<"float"> = unary("deg2rad", floating(formulas.Radians), [
  ({ g }) => multiply(g, Math.PI / 180),
]);
/** Converts radians to degrees. */
export const rad2deg: Unary<"float"> = unary("rad2deg", floating(formulas.Degrees), [
  ({ g }) => multiply(g, 180 / Math.PI),
]);
/** `log(exp(a) + exp(b))`, without overflow on the way. */
export const logaddexp: Binary<"float"> = binary("logaddexp", floating(formulas.LogAddExp), sharesInSum(1));
/** `log2(exp2(a) + exp2(b))`, without overflow on the way. */
export const logaddexp2: Binary<"float"> = binary("logaddexp2", floating(formulas.LogAddExp2), sharesInSum(Math.LN2));
/** 0 where `a` is negative, 1 where it is positive, and `b` where it is zero. */
export const heaviside: Binary<"float"> = binary("heaviside", floating(formulas.Heaviside), [
  FLAT,
  ({ g, a }) => where(equal(a, 0), g, 0),
]);
/** The remainder with the sign of `a`, as JavaScript's `%` gives it. An integer divided by zero leaves 0. */
export const fmod: Binary<"number"> = binary("fmod", byKind(formulas.Fmod, formulas.IntegerFmod, "int8"), [
  ({ g }) => g,
  // a / b may round up to a whole number that b does not go into a.
  ({ g, a, b, y }) => negative(multiply(g, round(divide(subtract(a, y), b)))),
]);

/** As `numeric`, with a formula of their own for floats. */
function byKind(ofFloats: Formula, ofIntegers: Formula, ofBools: Formula | "int8"): TypeResolver {
  return (type) => numeric(type.kind === "float" ? ofFloats : ofIntegers, ofBools)(type);
}

/** The greater of each pair. Unlike `maximum`, it ignores a NaN unless both are NaN. */
export const fmax: Binary<"same"> = binary(
  "fmax",
  byKind(formulas.Fmax, formulas.Maximum, formulas.LogicalOr),
  EXTREME_DERIVATIVES,
);
/** The lesser of each pair. Unlike `minimum`, it ignores a NaN unless both are NaN. */
export const fmin: Binary<"same"> = binary(
  "fmin",
  byKind(formulas.Fmin, formulas.Minimum, formulas.LogicalAnd),
  EXTREME_DERIVATIVES,
);
/** Where the sign bit is set, as it is in -0. */
export const signbit: Unary<"bool"> = unary("signbit", floating(formulas.SignBit));

function ofIntegers(op: Formula): TypeResolver {
  return (type) => (type.kind === "int" || type.kind === "uint" ? { op, type } : undefined);
}

/** The greatest common divisor of two integers' magnitudes. */
export const gcd: Binary<"same"> = binary("gcd", ofIntegers(formulas.Gcd));
/** The least common multiple of two integers' magnitudes. It wraps. */
export const lcm: Binary<"same"> = binary("lcm", ofIntegers(formulas.Lcm));
