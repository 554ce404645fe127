// The elementwise functions that one row defines: a name, a kernel, and a rule for dtypes.

import { Ordering } from "../../../assembly/abi/elementwise.js";
import { Op } from "../../../build/operations.js";
import { comparison } from "./compare.js";
import { binary, floating, fractional, integral, logical, numeric, rounding, unary } from "./define.js";

/** `a + b`. Integers wrap. */
export const add = binary("add", numeric(Op.Add, Op.LogicalOr));
/** `a - b`. Integers wrap. */
export const subtract = binary("subtract", numeric(Op.Subtract));
/** `a * b`. Integers wrap. */
export const multiply = binary("multiply", numeric(Op.Multiply, Op.LogicalAnd));
/** `a / b`. Integers give float64. */
export const divide = binary("divide", fractional(Op.Divide));
/** `a / b` rounded down. An integer divided by zero gives 0. */
export const floorDivide = binary("floorDivide", numeric(Op.FloorDivide, "int8"));
/** The remainder of `floorDivide`, which has the sign of `b`, unlike JavaScript's `%`. */
export const mod = binary("mod", numeric(Op.Mod, "int8"));
/** The lesser of each pair, or NaN if either is. */
export const minimum = binary("minimum", numeric(Op.Minimum, Op.LogicalAnd));
/** The greater of each pair, or NaN if either is. */
export const maximum = binary("maximum", numeric(Op.Maximum, Op.LogicalOr));
/** `-a`. Integers wrap. */
export const negative = unary("negative", numeric(Op.Negative));
/** The absolute value. That of a signed dtype's lowest integer wraps to itself. */
export const abs = unary("abs", numeric(Op.Abs, Op.Copy));
/** -1, 0 or 1, or NaN for NaN. */
export const sign = unary("sign", numeric(Op.Sign));
/** `a * a`. */
export const square = unary("square", numeric(Op.Square, "int8"));
/** `1 / a` in the dtype of `a`, so 0 for most integers. */
export const reciprocal = unary("reciprocal", numeric(Op.Reciprocal, "int8"));
/** Rounds down. */
export const floor = unary("floor", rounding(Op.Floor));
/** Rounds up. */
export const ceil = unary("ceil", rounding(Op.Ceil));
/** Rounds toward zero. */
export const trunc = unary("trunc", rounding(Op.Trunc));

/** The square root. */
export const sqrt = unary("sqrt", floating(Op.Sqrt));
/** e to the power `a`. */
export const exp = unary("exp", floating(Op.Exp));
/** `exp(a) - 1`, accurate near zero. */
export const expm1 = unary("expm1", floating(Op.Expm1));
/** The natural logarithm. */
export const log = unary("log", floating(Op.Log));
/** `log(1 + a)`, accurate near zero. */
export const log1p = unary("log1p", floating(Op.Log1p));
/** The logarithm to base 2. */
export const log2 = unary("log2", floating(Op.Log2));
/** The logarithm to base 10. */
export const log10 = unary("log10", floating(Op.Log10));
/** The sine of an angle in radians. */
export const sin = unary("sin", floating(Op.Sin));
/** The cosine of an angle in radians. */
export const cos = unary("cos", floating(Op.Cos));
/** The tangent of an angle in radians. */
export const tan = unary("tan", floating(Op.Tan));
/** The inverse sine, from -π/2 to π/2. */
export const arcsin = unary("arcsin", floating(Op.Arcsin));
/** The inverse cosine, from 0 to π. */
export const arccos = unary("arccos", floating(Op.Arccos));
/** The inverse tangent, from -π/2 to π/2. */
export const arctan = unary("arctan", floating(Op.Arctan));
/** The angle of the point with y = `a` and x = `b`, from -π to π. */
export const arctan2 = binary("arctan2", floating(Op.Arctan2));
/** `sqrt(a² + b²)`, without overflow on the way. */
export const hypot = binary("hypot", floating(Op.Hypot));
/** The magnitude of `a` with the sign of `b`, which a zero has too. */
export const copysign = binary("copysign", floating(Op.Copysign));
/** The hyperbolic sine. */
export const sinh = unary("sinh", floating(Op.Sinh));
/** The hyperbolic cosine. */
export const cosh = unary("cosh", floating(Op.Cosh));
/** The hyperbolic tangent. */
export const tanh = unary("tanh", floating(Op.Tanh));
/** The inverse hyperbolic sine. */
export const arcsinh = unary("arcsinh", floating(Op.Arcsinh));
/** The inverse hyperbolic cosine. */
export const arccosh = unary("arccosh", floating(Op.Arccosh));
/** The inverse hyperbolic tangent. */
export const arctanh = unary("arctanh", floating(Op.Arctanh));
/** The error function. */
export const erf = unary("erf", floating(Op.Erf));
/** The logistic function, `1 / (1 + exp(-a))`. */
export const sigmoid = unary("sigmoid", floating(Op.Sigmoid));

/** Where `a` is NaN. */
export const isnan = unary("isnan", floating(Op.IsNan));
/** Where `a` is an infinity of either sign. */
export const isinf = unary("isinf", floating(Op.IsInf));
/** Where `a` is neither infinite nor NaN. */
export const isfinite = unary("isfinite", floating(Op.IsFinite));
/** Where `a` equals `b`. NaN equals nothing. */
export const equal = comparison("equal", Op.Equal, Ordering.Same);
/** Where `a` does not equal `b`. */
export const notEqual = comparison("notEqual", Op.NotEqual, Ordering.Below + Ordering.Above);
/** Where `a < b`. */
export const less = comparison("less", Op.Less, Ordering.Below);
/** Where `a <= b`. */
export const lessEqual = comparison("lessEqual", Op.LessEqual, Ordering.Below + Ordering.Same);
/** Where `a > b`. */
export const greater = comparison("greater", Op.Greater, Ordering.Above);
/** Where `a >= b`. */
export const greaterEqual = comparison("greaterEqual", Op.GreaterEqual, Ordering.Above + Ordering.Same);
/** Where `a` is false, or zero. */
export const logicalNot = unary("logicalNot", logical(Op.LogicalNot));
/** Where both are true. Anything but zero is true. */
export const logicalAnd = binary("logicalAnd", logical(Op.LogicalAnd));
/** Where either is true. Anything but zero is true. */
export const logicalOr = binary("logicalOr", logical(Op.LogicalOr));
/** Where exactly one is true. Anything but zero is true. */
export const logicalXor = binary("logicalXor", logical(Op.LogicalXor));

/** `~a`, of integers or `bool`. */
export const invert = unary("invert", integral(Op.Invert, Op.LogicalNot));
/** Another name for `invert`. */
export const bitwiseNot = unary("bitwiseNot", integral(Op.Invert, Op.LogicalNot));
/** `a & b`, of integers or `bool`. */
export const bitwiseAnd = binary("bitwiseAnd", integral(Op.BitwiseAnd, Op.LogicalAnd));
/** `a | b`, of integers or `bool`. */
export const bitwiseOr = binary("bitwiseOr", integral(Op.BitwiseOr, Op.LogicalOr));
/** `a ^ b`, of integers or `bool`. */
export const bitwiseXor = binary("bitwiseXor", integral(Op.BitwiseXor, Op.LogicalXor));
/** `a << b`. A count outside the dtype's width shifts every bit out. */
export const leftShift = binary("leftShift", integral(Op.LeftShift, "int8"));
/** `a >> b`, keeping the sign. A count outside the dtype's width shifts every bit out. */
export const rightShift = binary("rightShift", integral(Op.RightShift, "int8"));
