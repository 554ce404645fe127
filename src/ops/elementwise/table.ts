// The elementwise functions that one row defines: a name, a formula for each dtype, and the derivatives.
// At ties and kinks the derivatives are those of JAX.

import { Ordering } from "../../../assembly/abi/elementwise.js";
import * as formulas from "../../../build/formulas.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import * as complex from "../complex/formulas.js";
import { conj } from "../complex/parts.js";
import { comparison } from "./compare.js";
import { type Binary, binary, type Unary, unary } from "./define.js";
import { FLAT, type Operand } from "./map.js";
import { floating, fractional, integral, logical, numeric, rounding } from "./resolution.js";
import { where } from "./where.js";

/** `g` times the slope of |a|, which is 1 at zero. */
function withSignOf(a: Operand, g: NDArray): NDArray {
  return where(greaterEqual(a, 0), g, negative(g));
}

/** 1 − a², as (1 − a)(1 + a), which keeps its digits near ±1. */
function oneMinusSquare(a: Operand): NDArray {
  return multiply(subtract(1, a), add(a, 1));
}

/** a / (a² + b²), without overflow on the way. */
function overSquaredLength(a: Operand, b: Operand): NDArray {
  const length = hypot(a, b);
  return divide(divide(a, length), length);
}

/** side / length, and 0 at the origin. */
function cosineOf(side: Operand, length: NDArray): NDArray {
  return divide(side, where(equal(length, 0), 1, length));
}

/** `a + b`. Integers wrap. */
export const add: Binary<"same"> = binary(
  "add",
  numeric(formulas.Add, formulas.LogicalOr),
  [({ g }) => g, ({ g }) => g],
  { complex: complex.Add },
);
/** `a - b`. Integers wrap. */
export const subtract: Binary<"same"> = binary(
  "subtract",
  numeric(formulas.Subtract),
  [({ g }) => g, ({ g }) => negative(g)],
  { complex: complex.Subtract },
);
/** `a * b`. Integers wrap. */
export const multiply: Binary<"same"> = binary(
  "multiply",
  numeric(formulas.Multiply, formulas.LogicalAnd),
  [({ g, b }) => multiply(g, b), ({ g, a }) => multiply(g, a)],
  { complex: complex.Multiply },
);
/** `a / b`. Integers give float64. */
export const divide: Binary<"quotient"> = binary(
  "divide",
  fractional(formulas.Divide),
  [({ g, b }) => divide(g, b), ({ g, b, y }) => negative(divide(multiply(g, y), b))],
  { complex: complex.Divide },
);
/** `a / b` rounded down. An integer divided by zero gives 0. */
export const floorDivide: Binary<"number"> = binary("floorDivide", numeric(formulas.FloorDivide, "int8"), [FLAT, FLAT]);
/** The remainder of `floorDivide`, which has the sign of `b`, unlike JavaScript's `%`. */
export const mod: Binary<"number"> = binary("mod", numeric(formulas.Mod, "int8"), [
  ({ g }) => g,
  ({ g, a, b }) => negative(multiply(g, floorDivide(a, b))),
]);
/** `-a`. Integers wrap. */
export const negative: Unary<"same"> = unary("negative", numeric(formulas.Negative), [({ g }) => negative(g)], {
  complex: complex.Negative,
});
/** The absolute value, which is real. The lowest value of a signed integer dtype wraps, and stays negative. */
export const abs: Unary<"real"> = unary("abs", numeric(formulas.Abs, formulas.Copy), [({ g, a }) => withSignOf(a, g)], {
  complex: complex.Abs,
  // |z| grows along z, and a cotangent is the conjugate of a direction.
  complexDerivatives: [({ g, a, y }) => multiply(g, cosineOf(conj(a), y))],
});
/** -1, 0 or 1, or NaN for NaN. */
export const sign: Unary<"same"> = unary("sign", numeric(formulas.Sign), [FLAT]);
/** `a * a`. */
export const square: Unary<"number"> = unary(
  "square",
  numeric(formulas.Square, "int8"),
  [({ g, a }) => multiply(g, add(a, a))],
  { complex: complex.Square },
);
/** `1 / a` in the dtype of `a`, so 0 for most integers. */
export const reciprocal: Unary<"number"> = unary(
  "reciprocal",
  numeric(formulas.Reciprocal, "int8"),
  [({ g, y }) => negative(multiply(g, square(y)))],
  { complex: complex.Reciprocal },
);
/** Rounds down. */
export const floor: Unary<"same"> = unary("floor", rounding(formulas.Floor), [FLAT]);
/** Rounds up. */
export const ceil: Unary<"same"> = unary("ceil", rounding(formulas.Ceil), [FLAT]);
/** Rounds toward zero. */
export const trunc: Unary<"same"> = unary("trunc", rounding(formulas.Trunc), [FLAT]);

/** The square root. */
export const sqrt: Unary<"float"> = unary("sqrt", floating(formulas.Sqrt), [({ g, y }) => divide(g, add(y, y))], {
  complex: complex.Sqrt,
});
/** e to the power `a`. */
export const exp: Unary<"float"> = unary("exp", floating(formulas.Exp), [({ g, y }) => multiply(g, y)], {
  complex: complex.Exp,
});
/** `exp(a) - 1`, accurate near zero. */
export const expm1: Unary<"float"> = unary("expm1", floating(formulas.Expm1), [({ g, a }) => multiply(g, exp(a))]);
/** The natural logarithm. */
export const log: Unary<"float"> = unary("log", floating(formulas.Log), [({ g, a }) => divide(g, a)], {
  complex: complex.Log,
});
/** `log(1 + a)`, accurate near zero. */
export const log1p: Unary<"float"> = unary("log1p", floating(formulas.Log1p), [({ g, a }) => divide(g, add(a, 1))]);
/** The logarithm to base 2. */
export const log2: Unary<"float"> = unary("log2", floating(formulas.Log2), [
  ({ g, a }) => divide(g, multiply(a, Math.LN2)),
]);
/** The logarithm to base 10. */
export const log10: Unary<"float"> = unary("log10", floating(formulas.Log10), [
  ({ g, a }) => divide(g, multiply(a, Math.LN10)),
]);
/** The sine of an angle in radians. */
export const sin: Unary<"float"> = unary("sin", floating(formulas.Sin), [({ g, a }) => multiply(g, cos(a))]);
/** The cosine of an angle in radians. */
export const cos: Unary<"float"> = unary("cos", floating(formulas.Cos), [({ g, a }) => negative(multiply(g, sin(a)))]);
/** The tangent of an angle in radians. */
export const tan: Unary<"float"> = unary("tan", floating(formulas.Tan), [({ g, y }) => multiply(g, add(square(y), 1))]);
/** The inverse sine, from -π/2 to π/2. */
export const arcsin: Unary<"float"> = unary("arcsin", floating(formulas.Arcsin), [
  ({ g, a }) => divide(g, sqrt(oneMinusSquare(a))),
]);
/** The inverse cosine, from 0 to π. */
export const arccos: Unary<"float"> = unary("arccos", floating(formulas.Arccos), [
  ({ g, a }) => negative(divide(g, sqrt(oneMinusSquare(a)))),
]);
/** The inverse tangent, from -π/2 to π/2. */
export const arctan: Unary<"float"> = unary("arctan", floating(formulas.Arctan), [
  ({ g, a }) => divide(g, add(square(a), 1)),
]);
/** The angle of the point with y = `a` and x = `b`, from -π to π. */
export const arctan2: Binary<"float"> = binary("arctan2", floating(formulas.Arctan2), [
  ({ g, a, b }) => multiply(g, overSquaredLength(b, a)),
  ({ g, a, b }) => negative(multiply(g, overSquaredLength(a, b))),
]);
/** `sqrt(a² + b²)`, without overflow on the way. */
export const hypot: Binary<"float"> = binary("hypot", floating(formulas.Hypot), [
  ({ g, a, y }) => multiply(g, cosineOf(a, y)),
  ({ g, b, y }) => multiply(g, cosineOf(b, y)),
]);
/** The magnitude of `a` with the sign of `b`. A `b` of -0 counts as negative. */
export const copysign: Binary<"float"> = binary("copysign", floating(formulas.Copysign), [
  ({ g, a, b }) => multiply(withSignOf(a, g), copysign(1, b)),
  FLAT,
]);
/** The hyperbolic sine. */
export const sinh: Unary<"float"> = unary("sinh", floating(formulas.Sinh), [({ g, a }) => multiply(g, cosh(a))]);
/** The hyperbolic cosine. */
export const cosh: Unary<"float"> = unary("cosh", floating(formulas.Cosh), [({ g, a }) => multiply(g, sinh(a))]);
/** The hyperbolic tangent. */
export const tanh: Unary<"float"> = unary("tanh", floating(formulas.Tanh), [
  ({ g, y }) => multiply(g, oneMinusSquare(y)),
]);
/** The inverse hyperbolic sine. */
export const arcsinh: Unary<"float"> = unary("arcsinh", floating(formulas.Arcsinh), [
  ({ g, a }) => divide(g, hypot(a, 1)),
]);
/** The inverse hyperbolic cosine. */
export const arccosh: Unary<"float"> = unary("arccosh", floating(formulas.Arccosh), [
  ({ g, a }) => divide(g, multiply(sqrt(subtract(a, 1)), sqrt(add(a, 1)))),
]);
/** The inverse hyperbolic tangent. */
export const arctanh: Unary<"float"> = unary("arctanh", floating(formulas.Arctanh), [
  ({ g, a }) => divide(g, oneMinusSquare(a)),
]);
/** The error function. */
export const erf: Unary<"float"> = unary("erf", floating(formulas.Erf), [
  ({ g, a }) => multiply(g, multiply(exp(negative(square(a))), 2 / Math.sqrt(Math.PI))),
]);
/** The logistic function, `1 / (1 + exp(-a))`. */
export const sigmoid: Unary<"float"> = unary("sigmoid", floating(formulas.Sigmoid), [
  ({ g, y }) => multiply(g, multiply(y, subtract(1, y))),
]);

/** Where `a` is NaN. */
export const isnan: Unary<"bool"> = unary("isnan", floating(formulas.IsNan), undefined, { complex: complex.IsNan });
/** Where `a` is an infinity of either sign. */
export const isinf: Unary<"bool"> = unary("isinf", floating(formulas.IsInf), undefined, { complex: complex.IsInf });
/** Where `a` is neither infinite nor NaN. */
export const isfinite: Unary<"bool"> = unary("isfinite", floating(formulas.IsFinite), undefined, {
  complex: complex.IsFinite,
});
/** Where `a` equals `b`. NaN equals nothing. */
export const equal: Binary<"bool"> = comparison("equal", formulas.Equal, Ordering.Same, complex.Equal);
/** Where `a` does not equal `b`. */
export const notEqual: Binary<"bool"> = comparison(
  "notEqual",
  formulas.NotEqual,
  Ordering.Below + Ordering.Above,
  complex.NotEqual,
);
/** Where `a < b`. */
export const less: Binary<"bool"> = comparison("less", formulas.Less, Ordering.Below);
/** Where `a <= b`. */
export const lessEqual: Binary<"bool"> = comparison("lessEqual", formulas.LessEqual, Ordering.Below + Ordering.Same);
/** Where `a > b`. */
export const greater: Binary<"bool"> = comparison("greater", formulas.Greater, Ordering.Above);
/** Where `a >= b`. */
export const greaterEqual: Binary<"bool"> = comparison(
  "greaterEqual",
  formulas.GreaterEqual,
  Ordering.Above + Ordering.Same,
);
/** Where `a` is false, or zero. */
export const logicalNot: Unary<"bool"> = unary("logicalNot", logical(formulas.LogicalNot));
/** Where both are true. Anything but zero is true. */
export const logicalAnd: Binary<"bool"> = binary("logicalAnd", logical(formulas.LogicalAnd));
/** Where either is true. Anything but zero is true. */
export const logicalOr: Binary<"bool"> = binary("logicalOr", logical(formulas.LogicalOr));
/** Where exactly one is true. Anything but zero is true. */
export const logicalXor: Binary<"bool"> = binary("logicalXor", logical(formulas.LogicalXor));

/** `~a`, of integers or `bool`. */
export const invert: Unary<"same"> = unary("invert", integral(formulas.Invert, formulas.LogicalNot));
/** Another name for `invert`. */
export const bitwiseNot: Unary<"same"> = unary("bitwiseNot", integral(formulas.Invert, formulas.LogicalNot));
/** `a & b`, of integers or `bool`. */
export const bitwiseAnd: Binary<"same"> = binary("bitwiseAnd", integral(formulas.BitwiseAnd, formulas.LogicalAnd));
/** `a | b`, of integers or `bool`. */
export const bitwiseOr: Binary<"same"> = binary("bitwiseOr", integral(formulas.BitwiseOr, formulas.LogicalOr));
/** `a ^ b`, of integers or `bool`. */
export const bitwiseXor: Binary<"same"> = binary("bitwiseXor", integral(formulas.BitwiseXor, formulas.LogicalXor));
/** `a << b`. A count outside the dtype's width shifts every bit out. */
export const leftShift: Binary<"number"> = binary("leftShift", integral(formulas.LeftShift, "int8"));
/** `a >> b`, keeping the sign. A count outside the dtype's width shifts every bit out. */
export const rightShift: Binary<"number"> = binary("rightShift", integral(formulas.RightShift, "int8"));
