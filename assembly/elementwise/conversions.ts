// The steps of casts that change a number's bits, with the results of copy/convert.ts. Where the two types differ in
// width, the narrower fills the low half of its vector.
import { widenLow } from "../simd/lanes";

// @inline
export function toSingle<T>(x: v128): v128 {
  if (isFloat<T>()) return f32x4.demote_f64x2_zero(x);
  if (sizeof<T>() === 4) return isSigned<T>() ? f32x4.convert_i32x4_s(x) : f32x4.convert_i32x4_u(x);
  return f32x4.replace_lane(f32x4.splat(f32(v128.extract_lane<T>(x, 0))), 1, f32(v128.extract_lane<T>(x, 1)));
}

// @inline
export function toDouble<T>(x: v128): v128 {
  if (isFloat<T>()) return widenLow(x);
  if (sizeof<T>() === 4) return isSigned<T>() ? f64x2.convert_low_i32x4_s(x) : f64x2.convert_low_i32x4_u(x);
  return f64x2(f64(v128.extract_lane<T>(x, 0)), f64(v128.extract_lane<T>(x, 1)));
}

/** Rounds to the neighbour whose last bit is set, which keeps a second rounding from making a false tie. */
// @inline
export function toOddSingle(x: v128): v128 {
  const nearest = f32x4.demote_f64x2_zero(x);
  const size = f64x2.abs(widenLow(nearest));
  const masks = v128.shuffle<u32>(f64x2.gt(size, f64x2.abs(x)), f64x2.lt(size, f64x2.abs(x)), 0, 2, 4, 6);
  const isInexact = v128.or(masks, v128.shuffle<u64>(masks, masks, 1, 0));
  return v128.or(i32x4.add(nearest, masks), i32x4.shr_u(isInexact, 31));
}

// @inline
function truncate<D>(x: f64): i64 {
  return isSigned<D>() ? i64(x) : select<i64>(i64(x), i64(u64(x)), x < 0);
}

/** From `f64` to `i64` or `u64`. A negative number wraps. */
// @inline
export function toLong<D>(x: v128): v128 {
  return i64x2(truncate<D>(f64x2.extract_lane(x, 0)), truncate<D>(f64x2.extract_lane(x, 1)));
}
