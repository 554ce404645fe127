// Every elementwise formula, one on a line. The build (scripts/build-formulas.js) makes of each class an export of
// build/formulas.ts with the same name. A `@formulas` line says, for the classes under it:
// - their lane types: `numbers`, `floats`, `integers`, or a list;
// - `scalar`, if they take single elements, and not vectors;
// - `predicate`, `conditional` or `logical`, which are explained in src/loops/formula.ts.
// biome-ignore-all format: a table
// biome-ignore-all lint/correctness/noUnusedVariables: every formula is given `T`
import { cosh, erf, exp, exp2, expm1, sigmoid, sinh, tanh } from "../simd/exponential";
import { areFinite, atMost, hasSignBit, lessThan, maximum, minimum, multiplyAdd, signBits, splat } from "../simd/lanes";
import { arccosh, arcsinh, arctanh, log, log1p, log2, log10 } from "../simd/logarithm";
import { power } from "../simd/power";
import { besselI, cbrt, i0, logAddExp, logAddExp2 } from "../simd/special";
import { arccos, arcsin, arctan, arctan2, cos, hypot, sin, sinc, tan } from "../simd/trigonometry";
import {
  areTrue, compareMixed, floorDivide, fmod, gcd, heaviside, integerPower, isClose, lcm, leftShift,
  magnitude, mod, multiply, reciprocal, replaceInfinities, rightShift, round, sign,
} from "./arithmetic";
import { Binary, Ternary, Unary } from "./kinds";

// @formulas numbers
export class Add extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.add<T>(x, y); } }
export class Subtract extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.sub<T>(x, y); } }
export class Multiply extends Binary { @inline of<T>(x: v128, y: v128): v128 { return multiply<T>(x, y); } }
export class Maximum extends Binary { @inline of<T>(x: v128, y: v128): v128 { return maximum<T>(x, y); } }
export class Minimum extends Binary { @inline of<T>(x: v128, y: v128): v128 { return minimum<T>(x, y); } }
export class Clip extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return minimum<T>(maximum<T>(x, y), z); } }
export class Copy extends Unary { @inline of<T>(x: v128): v128 { return x; } }
export class Negative extends Unary { @inline of<T>(x: v128): v128 { return v128.neg<T>(x); } }
export class Abs extends Unary { @inline of<T>(x: v128): v128 { return magnitude<T>(x); } }
export class Sign extends Unary { @inline of<T>(x: v128): v128 { return sign<T>(x); } }
export class Square extends Unary { @inline of<T>(x: v128): v128 { return multiply<T>(x, x); } }
export class Reciprocal extends Unary { @inline of<T>(x: v128): v128 { return reciprocal<T>(x); } }
export class MultiplyAdd extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return v128.add<T>(multiply<T>(x, y), z); } }

// @formulas numbers conditional
/** `z ? x : y`. */
export class Where extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return v128.bitselect(x, y, z); } }

// @formulas numbers predicate
export class Equal extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.eq<T>(x, y); } }
export class NotEqual extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.ne<T>(x, y); } }
export class Less extends Binary { @inline of<T>(x: v128, y: v128): v128 { return lessThan<T>(x, y); } }
export class LessEqual extends Binary { @inline of<T>(x: v128, y: v128): v128 { return atMost<T>(x, y); } }
export class Greater extends Binary { @inline of<T>(x: v128, y: v128): v128 { return lessThan<T>(y, x); } }
export class GreaterEqual extends Binary { @inline of<T>(x: v128, y: v128): v128 { return atMost<T>(y, x); } }

// @formulas numbers scalar
export class FloorDivide extends Binary { @inline of<T>(x: T, y: T): T { return floorDivide<T>(x, y); } }
export class Mod extends Binary { @inline of<T>(x: T, y: T): T { return mod<T>(x, y); } }

// @formulas floats
// For activations, whose bounds are never NaN and which leave the sign of a zero open: one instruction for each bound.
export class AtLeast extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.pmax<T>(x, y); } }
export class Between extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return v128.pmin<T>(v128.pmax<T>(x, y), z); } }
export class Divide extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.div<T>(x, y); } }
export class Copysign extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.or(v128.abs<T>(x), signBits<T>(y)); } }
export class Cube extends Unary { @inline of<T>(x: v128): v128 { return v128.mul<T>(v128.mul<T>(x, x), x); } }
export class Sqrt extends Unary { @inline of<T>(x: v128): v128 { return v128.sqrt<T>(x); } }
export class Floor extends Unary { @inline of<T>(x: v128): v128 { return v128.floor<T>(x); } }
export class Ceil extends Unary { @inline of<T>(x: v128): v128 { return v128.ceil<T>(x); } }
export class Trunc extends Unary { @inline of<T>(x: v128): v128 { return v128.trunc<T>(x); } }
/** `x` to the nearest multiple of `z / y`, one of which is 1. */
export class Round extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return round<T>(x, y, z); } }
export class Tolerance extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return multiplyAdd<T>(v128.abs<T>(x), y, z); } }
export class Exp extends Unary { @inline of<T>(x: v128): v128 { return exp<T>(x); } }
export class Tanh extends Unary { @inline of<T>(x: v128): v128 { return tanh<T>(x); } }
export class Sigmoid extends Unary { @inline of<T>(x: v128): v128 { return sigmoid<T>(x); } }
export class Expm1 extends Unary { @inline of<T>(x: v128): v128 { return expm1<T>(x); } }
export class Log extends Unary { @inline of<T>(x: v128): v128 { return log<T>(x); } }
export class Log1p extends Unary { @inline of<T>(x: v128): v128 { return log1p<T>(x); } }
export class Log2 extends Unary { @inline of<T>(x: v128): v128 { return log2<T>(x); } }
export class Log10 extends Unary { @inline of<T>(x: v128): v128 { return log10<T>(x); } }
export class Sin extends Unary { @inline of<T>(x: v128): v128 { return sin<T>(x); } }
export class Cos extends Unary { @inline of<T>(x: v128): v128 { return cos<T>(x); } }
export class Tan extends Unary { @inline of<T>(x: v128): v128 { return tan<T>(x); } }
export class Arcsin extends Unary { @inline of<T>(x: v128): v128 { return arcsin<T>(x); } }
export class Arccos extends Unary { @inline of<T>(x: v128): v128 { return arccos<T>(x); } }
export class Arctan extends Unary { @inline of<T>(x: v128): v128 { return arctan<T>(x); } }
export class Sinh extends Unary { @inline of<T>(x: v128): v128 { return sinh<T>(x); } }
export class Cosh extends Unary { @inline of<T>(x: v128): v128 { return cosh<T>(x); } }
export class Arcsinh extends Unary { @inline of<T>(x: v128): v128 { return arcsinh<T>(x); } }
export class Arccosh extends Unary { @inline of<T>(x: v128): v128 { return arccosh<T>(x); } }
export class Arctanh extends Unary { @inline of<T>(x: v128): v128 { return arctanh<T>(x); } }
export class Erf extends Unary { @inline of<T>(x: v128): v128 { return erf<T>(x); } }
export class Arctan2 extends Binary { @inline of<T>(x: v128, y: v128): v128 { return arctan2<T>(x, y); } }
export class Hypot extends Binary { @inline of<T>(x: v128, y: v128): v128 { return hypot<T>(x, y); } }
export class Power extends Binary { @inline of<T>(x: v128, y: v128): v128 { return power<T>(x, y); } }
export class Exp2 extends Unary { @inline of<T>(x: v128): v128 { return exp2<T>(x); } }
export class Cbrt extends Unary { @inline of<T>(x: v128): v128 { return cbrt<T>(x); } }
export class Sinc extends Unary { @inline of<T>(x: v128): v128 { return sinc<T>(x); } }
export class Radians extends Unary { @inline of<T>(x: v128): v128 { return v128.mul<T>(x, splat<T>(Math.PI / 180)); } }
export class Degrees extends Unary { @inline of<T>(x: v128): v128 { return v128.mul<T>(x, splat<T>(180 / Math.PI)); } }
export class LogAddExp extends Binary { @inline of<T>(x: v128, y: v128): v128 { return logAddExp<T>(x, y); } }
export class LogAddExp2 extends Binary { @inline of<T>(x: v128, y: v128): v128 { return logAddExp2<T>(x, y); } }
export class I0 extends Unary { @inline of<T>(x: v128): v128 { return i0<T>(x); } }
export class Fmod extends Binary { @inline of<T>(x: v128, y: v128): v128 { return fmod<T>(x, y); } }
export class Fmax extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.bitselect(v128.pmax<T>(x, y), y, v128.eq<T>(x, x)); } }
export class Fmin extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.bitselect(v128.pmin<T>(x, y), y, v128.eq<T>(x, x)); } }
export class Heaviside extends Binary { @inline of<T>(x: v128, y: v128): v128 { return heaviside<T>(x, y); } }
export class ReplaceNan extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.bitselect(x, y, v128.eq<T>(x, x)); } }
export class ReplaceInfinities extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return replaceInfinities<T>(x, y, z); } }
export class ScaledDifference extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return v128.mul<T>(v128.sub<T>(x, y), z); } }
export class Slope extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return v128.div<T>(v128.sub<T>(x, y), z); } }

// @formulas floats scalar
export class BesselI extends Binary { @inline of<T>(x: T, y: T): T { return <T>besselI(x, y); } }

// @formulas floats predicate
export class IsNan extends Unary { @inline of<T>(x: v128): v128 { return v128.ne<T>(x, x); } }
export class IsInf extends Unary { @inline of<T>(x: v128): v128 { return v128.eq<T>(v128.abs<T>(x), splat<T>(Infinity)); } }
export class IsFinite extends Unary { @inline of<T>(x: v128): v128 { return areFinite<T>(x); } }
export class SignBit extends Unary { @inline of<T>(x: v128): v128 { return hasSignBit<T>(x); } }
/** Whether `x` equals `y`, or is within `z` of a finite `y`. */
export class IsClose extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return isClose<T>(x, y, z); } }
export class IsCloseOrNan extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return v128.or(isClose<T>(x, y, z), v128.and(v128.ne<T>(x, x), v128.ne<T>(y, y))); } }

// @formulas integers scalar
export class IntegerPower extends Binary { @inline of<T>(x: T, y: T): T { return <T>integerPower(u64(x), u64(y)); } }
export class LeftShift extends Binary { @inline of<T>(x: T, y: T): T { return leftShift<T>(x, y); } }
export class RightShift extends Binary { @inline of<T>(x: T, y: T): T { return rightShift<T>(x, y); } }
export class IntegerFmod extends Binary { @inline of<T>(x: T, y: T): T { return y === 0 ? <T>0 : <T>(x % y); } }
export class Gcd extends Binary { @inline of<T>(x: T, y: T): T { return gcd<T>(x, y); } }
export class Lcm extends Binary { @inline of<T>(x: T, y: T): T { return lcm<T>(x, y); } }

// @formulas integers
export class Invert extends Unary { @inline of<T>(x: v128): v128 { return v128.not(x); } }
export class BitwiseAnd extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.and(x, y); } }
export class BitwiseOr extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.or(x, y); } }
export class BitwiseXor extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.xor(x, y); } }

// @formulas u8 predicate logical
export class LogicalNot extends Unary { @inline of<T>(x: v128): v128 { return v128.not(areTrue(x)); } }
export class LogicalAnd extends Binary { @inline of<T>(x: v128, y: v128): v128 { return areTrue(i8x16.min_u(x, y)); } }
export class LogicalOr extends Binary { @inline of<T>(x: v128, y: v128): v128 { return areTrue(v128.or(x, y)); } }
export class LogicalXor extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.xor(areTrue(x), areTrue(y)); } }

// @formulas u64 predicate
/** Whether an `int64` stands to a `uint64` in one of the `Ordering`s in `z`. */
export class CompareMixed extends Ternary { @inline of<T>(x: v128, y: v128, z: v128): v128 { return compareMixed(x, y, z); } }
