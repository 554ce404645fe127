// Small operations on vectors, generic over the lane type `T`. A mask has all or none of each lane's bits set.

// @inline
export function splat<T>(value: f64): v128 {
  return v128.splat<T>(<T>value);
}

/** `single` in `f32` lanes and `double` in `f64` lanes. */
// @inline
export function splatEither<T>(single: f32, double: f64): v128 {
  return sizeof<T>() === 4 ? f32x4.splat(single) : f64x2.splat(double);
}

/** `a * b + c`, rounded twice. */
// @inline
export function multiplyAdd<T>(a: v128, b: v128, c: v128): v128 {
  return v128.add<T>(v128.mul<T>(a, b), c);
}

/**
 * `a * b + c`, which a module's relaxed build may round only once. The bits then differ between hosts, but not between
 * threads. Every path that an element can take, depending on how its job is cut, must use the same one of the two.
 */
// @inline
export function relaxedMultiplyAdd<T>(a: v128, b: v128, c: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD && isFloat<T>()) return v128.relaxed_madd<T>(a, b, c);
  return multiplyAdd<T>(a, b, c);
}

/** Only the sign bit of each float. */
// @inline
export function signBits<T>(x: v128): v128 {
  return v128.xor(x, v128.abs<T>(x));
}

/** A mask of the floats whose sign bit is set, -0 included. */
// @inline
export function hasSignBit<T>(x: v128): v128 {
  return sizeof<T>() === 4 ? i32x4.shr_s(x, 31) : i64x2.lt_s(x, i64x2.splat(0));
}

/** A mask of the floats that are neither infinite nor NaN. */
// @inline
export function areFinite<T>(x: v128): v128 {
  return v128.lt<T>(v128.abs<T>(x), splat<T>(Infinity));
}

/** Shifts the bits of each lane of `T`'s width. */
// @inline
export function shiftLeft<T>(x: v128, bits: i32): v128 {
  return sizeof<T>() === 4 ? i32x4.shl(x, bits) : i64x2.shl(x, bits);
}

// @inline
export function shiftRight<T>(x: v128, bits: i32): v128 {
  return sizeof<T>() === 4 ? i32x4.shr_u(x, bits) : i64x2.shr_u(x, bits);
}

/** Subtracts floats' bit patterns as integers. */
// @inline
export function subtractBits<T>(a: v128, b: v128): v128 {
  return sizeof<T>() === 4 ? i32x4.sub(a, b) : i64x2.sub(a, b);
}

/** The bits in a float's fraction field. */
// @inline
export function fractionBits<T>(): i32 {
  return sizeof<T>() === 4 ? 23 : 52;
}

/** Floats whose low bits are `whole + offset` in two's complement. `whole` holds integers below 2^21. */
// @inline
export function inLowBits<T>(whole: v128, offset: i32): v128 {
  return v128.add<T>(whole, splatEither<T>(12582912.0 + f32(offset), 6755399441055744.0 + f64(offset)));
}

/** A mask of `a < b` for any lane type: WebAssembly has no unsigned comparison of 64 bits. */
// @inline
export function lessThan<T>(a: v128, b: v128): v128 {
  if (isFloat<T>() || isSigned<T>() || sizeof<T>() < 8) return v128.lt<T>(a, b);
  const top = i64x2.splat(i64.MIN_VALUE);
  return i64x2.lt_s(v128.xor(a, top), v128.xor(b, top));
}

// @inline
export function atMost<T>(a: v128, b: v128): v128 {
  return isFloat<T>() ? v128.le<T>(a, b) : v128.not(lessThan<T>(b, a));
}

/** The lesser of any lane type. NaN wins, and -0 is below 0: as `v128.min`, in a third of the instructions on x64. */
// @inline
export function minimum<T>(a: v128, b: v128): v128 {
  if (isFloat<T>()) return v128.or(v128.pmin<T>(a, b), v128.pmin<T>(b, a));
  if (sizeof<T>() < 8) return v128.min<T>(a, b);
  return v128.bitselect(a, b, lessThan<T>(a, b));
}

/** The greater of any lane type. NaN wins, and 0 is above -0. */
// @inline
export function maximum<T>(a: v128, b: v128): v128 {
  if (isFloat<T>()) return v128.neg<T>(minimum<T>(v128.neg<T>(a), v128.neg<T>(b)));
  if (sizeof<T>() < 8) return v128.max<T>(a, b);
  return v128.bitselect(b, a, lessThan<T>(a, b));
}

/** The low or high two of four `f32`, as `f64`. */
// @inline
export function widenLow(x: v128): v128 {
  return f64x2.promote_low_f32x4(x);
}

// @inline
export function widenHigh(x: v128): v128 {
  return f64x2.promote_low_f32x4(v128.shuffle<u64>(x, x, 1, 1));
}

/** Two pairs of `f64`, rounded to four `f32`. */
// @inline
export function narrowPairs(low: v128, high: v128): v128 {
  return v128.shuffle<u64>(f32x4.demote_f64x2_zero(low), f32x4.demote_f64x2_zero(high), 0, 2);
}
