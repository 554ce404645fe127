// The elementwise functions that one row defines: a name, a formula for each dtype, and the derivatives.
// At ties and kinks the derivatives are those of JAX.

import { Ordering } from "../../../assembly/abi/elementwise.js";
import * as formulas from "../../../build/formulas.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { comparison } from "./compare.js";
import { type BinaryFunction, binary, type UnaryFunction, unary } from "./define.js";
import { FLAT, type Operand } from "./map.js";
import { floating, fractional, integral, logical, numeric, rounding } from "./step.js";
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
export const add: BinaryFunction = binary("add", numeric(formulas.Add, formulas.LogicalOr), [
  ({ g }) => g,
  ({ g }) => g,
]);
/** `a - b`. Integers wrap. */
export const subtract: BinaryFunction = binary("subtract", numeric(formulas.Subtract), [
  ({ g }) => g,
  ({ g }) => negative(g),
]);
/** `a * b`. Integers wrap. */
export const multiply: BinaryFunction = binary("multiply", numeric(formulas.Multiply, formulas.LogicalAnd), [
  ({ g, b }) => multiply(g, b),
  ({ g, a }) => multiply(g, a),
]);
/** `a / b`. Integers give float64. */
export const divide: BinaryFunction = binary("divide", fractional(formulas.Divide), [
  ({ g, b }) => divide(g, b),
  ({ g, b, y }) => negative(divide(multiply(g, y), b)),
]);
/** `a / b` rounded down. An integer divided by zero gives 0. */
export const floorDivide: BinaryFunction = binary("floorDivide", numeric(formulas.FloorDivide, "int8"), [FLAT, FLAT]);
/** The remainder of `floorDivide`, which has the sign of `b`, unlike JavaScript's `%`. */
export const mod: BinaryFunction = binary("mod", numeric(formulas.Mod, "int8"), [
  ({ g }) => g,
  ({ g, a, b }) => negative(multiply(g, floorDivide(a, b))),
]);
/** `-a`. Integers wrap. */
export const negative: UnaryFunction = unary("negative", numeric(formulas.Negative), [({ g }) => negative(g)]);
/** The absolute value. That of a signed dtype's lowest integer wraps to itself. */
export const abs: UnaryFunction = unary("abs", numeric(formulas.Abs, formulas.Copy), [({ g, a }) => withSignOf(a, g)]);
/** -1, 0 or 1, or NaN for NaN. */
export const sign: UnaryFunction = unary("sign", numeric(formulas.Sign), [FLAT]);
/** `a * a`. */
export const square: UnaryFunction = unary("square", numeric(formulas.Square, "int8"), [
  ({ g, a }) => multiply(g, add(a, a)),
]);
/** `1 / a` in the dtype of `a`, so 0 for most integers. */
export const reciprocal: UnaryFunction = unary("reciprocal", numeric(formulas.Reciprocal, "int8"), [
  ({ g, y }) => negative(multiply(g, square(y))),
]);
/** Rounds down. */
export const floor: UnaryFunction = unary("floor", rounding(formulas.Floor), [FLAT]);
/** Rounds up. */
export const ceil: UnaryFunction = unary("ceil", rounding(formulas.Ceil), [FLAT]);
/** Rounds toward zero. */
export const trunc: UnaryFunction = unary("trunc", rounding(formulas.Trunc), [FLAT]);

/** The square root. */
export const sqrt: UnaryFunction = unary("sqrt", floating(formulas.Sqrt), [({ g, y }) => divide(g, add(y, y))]);
/** e to the power `a`. */
export const exp: UnaryFunction = unary("exp", floating(formulas.Exp), [({ g, y }) => multiply(g, y)]);
/** `exp(a) - 1`, accurate near zero. */
export const expm1: UnaryFunction = unary("expm1", floating(formulas.Expm1), [({ g, a }) => multiply(g, exp(a))]);
/** The natural logarithm. */
export const log: UnaryFunction = unary("log", floating(formulas.Log), [({ g, a }) => divide(g, a)]);
/** `log(1 + a)`, accurate near zero. */
export const log1p: UnaryFunction = unary("log1p", floating(formulas.Log1p), [({ g, a }) => divide(g, add(a, 1))]);
/** The logarithm to base 2. */
export const log2: UnaryFunction = unary("log2", floating(formulas.Log2), [
  ({ g, a }) => divide(g, multiply(a, Math.LN2)),
]);
/** The logarithm to base 10. */
export const log10: UnaryFunction = unary("log10", floating(formulas.Log10), [
  ({ g, a }) => divide(g, multiply(a, Math.LN10)),
]);
/** The sine of an angle in radians. */
export const sin: UnaryFunction = unary("sin", floating(formulas.Sin), [({ g, a }) => multiply(g, cos(a))]);
/** The cosine of an angle in radians. */
export const cos: UnaryFunction = unary("cos", floating(formulas.Cos), [({ g, a }) => negative(multiply(g, sin(a)))]);
/** The tangent of an angle in radians. */
export const tan: UnaryFunction = unary("tan", floating(formulas.Tan), [({ g, y }) => multiply(g, add(square(y), 1))]);
/** The inverse sine, from -π/2 to π/2. */
export const arcsin: UnaryFunction = unary("arcsin", floating(formulas.Arcsin), [
  ({ g, a }) => divide(g, sqrt(oneMinusSquare(a))),
]);
/** The inverse cosine, from 0 to π. */
export const arccos: UnaryFunction = unary("arccos", floating(formulas.Arccos), [
  ({ g, a }) => negative(divide(g, sqrt(oneMinusSquare(a)))),
]);
/** The inverse tangent, from -π/2 to π/2. */
export const arctan: UnaryFunction = unary("arctan", floating(formulas.Arctan), [
  ({ g, a }) => divide(g, add(square(a), 1)),
]);
/** The angle of the point with y = `a` and x = `b`, from -π to π. */
export const arctan2: BinaryFunction = binary("arctan2", floating(formulas.Arctan2), [
  ({ g, a, b }) => multiply(g, overSquaredLength(b, a)),
  ({ g, a, b }) => negative(multiply(g, overSquaredLength(a, b))),
]);
/** `sqrt(a² + b²)`, without overflow on the way. */
export const hypot: BinaryFunction = binary("hypot", floating(formulas.Hypot), [
  ({ g, a, y }) => multiply(g, cosineOf(a, y)),
  ({ g, b, y }) => multiply(g, cosineOf(b, y)),
]);
/** The magnitude of `a` with the sign of `b`, which a zero has too. */
export const copysign: BinaryFunction = binary("copysign", floating(formulas.Copysign), [
  ({ g, a, b }) => multiply(withSignOf(a, g), copysign(1, b)),
  FLAT,
]);
/** The hyperbolic sine. */
export const sinh: UnaryFunction = unary("sinh", floating(formulas.Sinh), [({ g, a }) => multiply(g, cosh(a))]);
/** The hyperbolic cosine. */
export const cosh: UnaryFunction = unary("cosh", floating(formulas.Cosh), [({ g, a }) => multiply(g, sinh(a))]);
/** The hyperbolic tangent. */
export const tanh: UnaryFunction = unary("tanh", floating(formulas.Tanh), [
  ({ g, y }) => multiply(g, oneMinusSquare(y)),
]);
/** The inverse hyperbolic sine. */
export const arcsinh: UnaryFunction = unary("arcsinh", floating(formulas.Arcsinh), [
  ({ g, a }) => divide(g, hypot(a, 1)),
]);
/** The inverse hyperbolic cosine. */
export const arccosh: UnaryFunction = unary("arccosh", floating(formulas.Arccosh), [
  ({ g, a }) => divide(g, multiply(sqrt(subtract(a, 1)), sqrt(add(a, 1)))),
]);
/** The inverse hyperbolic tangent. */
export const arctanh: UnaryFunction = unary("arctanh", floating(formulas.Arctanh), [
  ({ g, a }) => divide(g, oneMinusSquare(a)),
]);
/** The error function. */
export const erf: UnaryFunction = unary("erf", floating(formulas.Erf), [
  ({ g, a }) => multiply(g, multiply(exp(negative(square(a))), 2 / Math.sqrt(Math.PI))),
]);
/** The logistic function, `1 / (1 + exp(-a))`. */
export const sigmoid: UnaryFunction = unary("sigmoid", floating(formulas.Sigmoid), [
  ({ g, y }) => multiply(g, multiply(y, subtract(1, y))),
]);

/** Where `a` is NaN. */
export const isnan = unary("isnan", floating(formulas.IsNan));
/** Where `a` is an infinity of either sign. */
export const isinf = unary("isinf", floating(formulas.IsInf));
/** Where `a` is neither infinite nor NaN. */
export const isfinite = unary("isfinite", floating(formulas.IsFinite));
/** Where `a` equals `b`. NaN equals nothing. */
export const equal = comparison("equal", formulas.Equal, Ordering.Same);
/** Where `a` does not equal `b`. */
export const notEqual = comparison("notEqual", formulas.NotEqual, Ordering.Below + Ordering.Above);
/** Where `a < b`. */
export const less = comparison("less", formulas.Less, Ordering.Below);
/** Where `a <= b`. */
export const lessEqual = comparison("lessEqual", formulas.LessEqual, Ordering.Below + Ordering.Same);
/** Where `a > b`. */
export const greater = comparison("greater", formulas.Greater, Ordering.Above);
/** Where `a >= b`. */
export const greaterEqual = comparison("greaterEqual", formulas.GreaterEqual, Ordering.Above + Ordering.Same);
/** Where `a` is false, or zero. */
export const logicalNot = unary("logicalNot", logical(formulas.LogicalNot));
/** Where both are true. Anything but zero is true. */
export const logicalAnd = binary("logicalAnd", logical(formulas.LogicalAnd));
/** Where either is true. Anything but zero is true. */
export const logicalOr = binary("logicalOr", logical(formulas.LogicalOr));
/** Where exactly one is true. Anything but zero is true. */
export const logicalXor = binary("logicalXor", logical(formulas.LogicalXor));

/** `~a`, of integers or `bool`. */
export const invert = unary("invert", integral(formulas.Invert, formulas.LogicalNot));
/** Another name for `invert`. */
export const bitwiseNot = unary("bitwiseNot", integral(formulas.Invert, formulas.LogicalNot));
/** `a & b`, of integers or `bool`. */
export const bitwiseAnd = binary("bitwiseAnd", integral(formulas.BitwiseAnd, formulas.LogicalAnd));
/** `a | b`, of integers or `bool`. */
export const bitwiseOr = binary("bitwiseOr", integral(formulas.BitwiseOr, formulas.LogicalOr));
/** `a ^ b`, of integers or `bool`. */
export const bitwiseXor = binary("bitwiseXor", integral(formulas.BitwiseXor, formulas.LogicalXor));
/** `a << b`. A count outside the dtype's width shifts every bit out. */
export const leftShift = binary("leftShift", integral(formulas.LeftShift, "int8"));
/** `a >> b`, keeping the sign. A count outside the dtype's width shifts every bit out. */
export const rightShift = binary("rightShift", integral(formulas.RightShift, "int8"));
