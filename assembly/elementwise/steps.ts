// The formulas that the generator of loops uses itself, for casts and folds. They are listed as in formulas.ts.
// biome-ignore-all format: a table
// biome-ignore-all lint/correctness/noUnusedVariables: every formula is given `T`
import { floatsToHalves, halvesToFloats } from "../simd/half";
import { maximum, minimum, splat } from "../simd/lanes";
import { toDouble, toLong, toOddSingle, toSingle } from "./conversions";
import { Binary, Unary } from "./kinds";

// @formulas numbers predicate
export class IsNonzero extends Unary { @inline of<T>(x: v128): v128 { return v128.ne<T>(x, splat<T>(0)); } }
/** Whether `x` is not the extreme `y`, which is NaN if any `x` is. */
export class Misses extends Binary { @inline of<T>(x: v128, y: v128): v128 { return isFloat<T>() ? v128.and(v128.ne<T>(x, y), v128.eq<T>(x, x)) : v128.ne<T>(x, y); } }

// @formulas f64,i64,i32,u64,u32
export class ToSingle extends Unary { @inline of<T>(x: v128): v128 { return toSingle<T>(x); } }

// @formulas f32,i64,i32,u64,u32
export class ToDouble extends Unary { @inline of<T>(x: v128): v128 { return toDouble<T>(x); } }

// @formulas floats
export class ToInt32 extends Unary { @inline of<T>(x: v128): v128 { return sizeof<T>() === 4 ? i32x4.trunc_sat_f32x4_s(x) : i32x4.trunc_sat_f64x2_s_zero(x); } }

// @formulas f64
export class ToInt64 extends Unary { @inline of<T>(x: v128): v128 { return toLong<i64>(x); } }
export class ToUint64 extends Unary { @inline of<T>(x: v128): v128 { return toLong<u64>(x); } }
export class ToOddSingle extends Unary { @inline of<T>(x: v128): v128 { return toOddSingle(x); } }

// @formulas f32
/** Each half is in the low bits of a 32-bit lane. */
export class ToHalf extends Unary { @inline of<T>(x: v128): v128 { return floatsToHalves(x); } }

// @formulas u16
export class FromHalf extends Unary { @inline of<T>(x: v128): v128 { return halvesToFloats(i32x4.extend_low_i16x8_u(x)); } }

// @formulas i8,i16,i32
/** To twice the width. */
export class ExtendSign extends Unary { @inline of<T>(x: v128): v128 { return v128.extend_low<T>(x); } }

// @formulas numbers
/** As `Minimum` and `Maximum`, but leaving open the sign of a zero, as the reductions do. */
export class Least extends Binary { @inline of<T>(x: v128, y: v128): v128 { return isFloat<T>() ? v128.or(v128.pmin<T>(x, y), v128.ne<T>(y, y)) : minimum<T>(x, y); } }
export class Greatest extends Binary { @inline of<T>(x: v128, y: v128): v128 { return isFloat<T>() ? v128.or(v128.pmax<T>(x, y), v128.ne<T>(y, y)) : maximum<T>(x, y); } }

// @formulas u32 conditional
/** `x`, or all ones where `y` is true. */
export class Saturate extends Binary { @inline of<T>(x: v128, y: v128): v128 { return v128.or(x, y); } }
