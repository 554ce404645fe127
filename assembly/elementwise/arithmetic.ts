// The arithmetic that takes more than an instruction or two, with NumPy's answers at the edges.
import { Ordering } from "../abi/elementwise";
import { areFinite, lessThan, narrowPairs, signBits, splat, widenHigh, widenLow } from "../simd/lanes";

/** WebAssembly cannot multiply bytes, so the even and the odd ones are multiplied as 16-bit lanes. */
// @inline
export function multiply<T>(x: v128, y: v128): v128 {
  if (sizeof<T>() > 1) return v128.mul<T>(x, y);
  const odd = i16x8.splat(-256);
  return v128.or(v128.andnot(i16x8.mul(x, y), odd), i16x8.mul(i16x8.shr_u(x, 8), v128.and(y, odd)));
}

// @inline
export function magnitude<T>(x: v128): v128 {
  return isFloat<T>() || isSigned<T>() ? v128.abs<T>(x) : x;
}

// @inline
export function sign<T>(x: v128): v128 {
  const zero = splat<T>(0);
  if (!isFloat<T>()) return v128.sub<T>(lessThan<T>(x, zero), lessThan<T>(zero, x));
  const unit = v128.and(v128.or(splat<T>(1), signBits<T>(x)), v128.ne<T>(x, zero));
  return v128.or(unit, v128.ne<T>(x, x));
}

/** Among integers only 1 and -1 have one; the rest give 0. */
// @inline
export function reciprocal<T>(x: v128): v128 {
  if (isFloat<T>()) return v128.div<T>(splat<T>(1), x);
  return v128.and(x, v128.eq<T>(magnitude<T>(x), splat<T>(1)));
}

/** A number that the scaling overflows has no digits to round, and is kept. */
// @inline
export function round<T>(x: v128, up: v128, down: v128): v128 {
  const scaled = v128.div<T>(v128.mul<T>(x, up), down);
  return v128.bitselect(v128.div<T>(v128.mul<T>(v128.nearest<T>(scaled), down), up), x, areFinite<T>(scaled));
}

// @inline
export function isClose<T>(x: v128, y: v128, tolerance: v128): v128 {
  const near = v128.le<T>(v128.abs<T>(v128.sub<T>(x, y)), tolerance);
  return v128.or(v128.and(near, areFinite<T>(y)), v128.eq<T>(x, y));
}

/** The exact remainder with the sign of `x`. The standard library finds it a bit at a time, so it gets the rare cases. */
function truncatedRemainder(x: f64, y: f64): f64 {
  const dividend = abs(x);
  const divisor = abs(y);
  const quotient = trunc(dividend / divisor);
  if (!(quotient < 16777216 && dividend + divisor < 1e300)) return x % y;
  // With half of the divisor's bits at a time, nothing is rounded. Only the quotient may have been, upward.
  const high = reinterpret<f64>(reinterpret<u64>(divisor) & 0xfffffffffc000000);
  const rest = dividend - quotient * high - quotient * (divisor - high);
  return copysign(rest < 0 ? rest + divisor : rest, x);
}

/** `truncatedRemainder` for a pair of `f64`, or NaN in a lane that is one of its rare cases. */
// @inline
function usualRemainders(x: v128, y: v128): v128 {
  const dividend = f64x2.abs(x);
  const divisor = f64x2.abs(y);
  const quotient = f64x2.trunc(f64x2.div(dividend, divisor));
  const isUsual = v128.and(
    f64x2.lt(quotient, f64x2.splat(16777216)),
    f64x2.lt(f64x2.add(dividend, divisor), f64x2.splat(1e300)),
  );
  const high = v128.and(divisor, i64x2.splat(0xfffffffffc000000));
  const rest = f64x2.sub(f64x2.sub(dividend, f64x2.mul(quotient, high)), f64x2.mul(quotient, f64x2.sub(divisor, high)));
  const raised = f64x2.add(rest, v128.and(divisor, f64x2.lt(rest, f64x2.splat(0))));
  return v128.or(raised, v128.or(signBits<f64>(x), v128.not(isUsual)));
}

function anyRemainders(x: v128, y: v128): v128 {
  const low = truncatedRemainder(f64x2.extract_lane(x, 0), f64x2.extract_lane(y, 0));
  return f64x2(low, truncatedRemainder(f64x2.extract_lane(x, 1), f64x2.extract_lane(y, 1)));
}

function rareFmod<T>(x: v128, y: v128): v128 {
  if (sizeof<T>() === 8) return anyRemainders(x, y);
  return narrowPairs(anyRemainders(widenLow(x), widenLow(y)), anyRemainders(widenHigh(x), widenHigh(y)));
}

/** The remainders of floats, with the sign of `x`. */
// @inline
export function fmod<T>(x: v128, y: v128): v128 {
  const usual =
    sizeof<T>() === 8
      ? usualRemainders(x, y)
      : narrowPairs(usualRemainders(widenLow(x), widenLow(y)), usualRemainders(widenHigh(x), widenHigh(y)));
  return v128.any_true(v128.ne<T>(usual, usual)) ? rareFmod<T>(x, y) : usual;
}

/** The remainder with the sign of `y`. An integer divisor of 0 gives 0. */
// @inline
export function mod<T>(x: T, y: T): T {
  if (isFloat<T>()) {
    const rest = <T>truncatedRemainder(x, y);
    if (rest === 0) return copysign<T>(0, y);
    return rest < 0 !== y < 0 ? rest + y : rest;
  } else {
    const rest = y === 0 ? <T>0 : <T>(x % y);
    return isSigned<T>() && rest !== 0 && rest < 0 !== y < 0 ? <T>(rest + y) : rest;
  }
}

/** The quotient that goes with `mod`. An integer divisor of 0 gives 0, and the lowest integer over -1 wraps. */
// @inline
export function floorDivide<T>(x: T, y: T): T {
  if (isFloat<T>()) {
    if (y === 0) return x / y;
    const rest = <T>truncatedRemainder(x, y);
    const quotient = (x - rest) / y - <T>(rest !== 0 && rest < 0 !== y < 0);
    if (quotient === 0) return copysign<T>(0, x / y);
    const whole = floor<T>(quotient);
    return quotient - whole > 0.5 ? whole + 1 : whole;
  } else {
    if (y === 0) return 0;
    if (isSigned<T>() && y === <T>-1) return <T>(0 - x);
    const quotient = <T>(x / y);
    return isSigned<T>() && x < 0 !== y < 0 && <T>(quotient * y) !== x ? <T>(quotient - 1) : quotient;
  }
}

/** Wraps, so it serves every integer type. */
export function integerPower(base: u64, exponent: u64): u64 {
  let result: u64 = 1;
  for (; exponent !== 0; exponent >>= 1, base *= base) if (exponent & 1) result *= base;
  return result;
}

// @inline
function unsignedMagnitude<T>(x: T): u64 {
  return isSigned<T>() ? u64(abs(i64(x))) : u64(x);
}

/** Stein's algorithm, which needs no division. */
function commonDivisor(x: u64, y: u64): u64 {
  if (x === 0 || y === 0) return x | y;
  const twos = ctz(x | y);
  x >>= ctz(x);
  do {
    y >>= ctz(y);
    const lesser = min(x, y);
    y = max(x, y) - lesser;
    x = lesser;
  } while (y !== 0);
  return x << twos;
}

// @inline
export function gcd<T>(x: T, y: T): T {
  return <T>commonDivisor(unsignedMagnitude<T>(x), unsignedMagnitude<T>(y));
}

// @inline
export function lcm<T>(x: T, y: T): T {
  const first = unsignedMagnitude<T>(x);
  const second = unsignedMagnitude<T>(y);
  return first === 0 ? <T>0 : <T>((first / commonDivisor(first, second)) * second);
}

// @inline
export function heaviside<T>(x: v128, atZero: v128): v128 {
  const zero = splat<T>(0);
  const step = v128.or(v128.and(splat<T>(1), v128.gt<T>(x, zero)), v128.ne<T>(x, x));
  return v128.bitselect(atZero, step, v128.eq<T>(x, zero));
}

// @inline
export function replaceInfinities<T>(x: v128, positive: v128, negative: v128): v128 {
  const below = v128.bitselect(negative, x, v128.eq<T>(x, splat<T>(-Infinity)));
  return v128.bitselect(positive, below, v128.eq<T>(x, splat<T>(Infinity)));
}

/** A count that is negative, or the width or more, shifts every bit out. */
// @inline
export function leftShift<T>(x: T, count: T): T {
  return u64(count) < sizeof<T>() * 8 ? <T>(x << count) : <T>0;
}

// @inline
export function rightShift<T>(x: T, count: T): T {
  return u64(count) < sizeof<T>() * 8 ? <T>(x >> count) : <T>(x < 0 ? -1 : 0);
}

// @inline
export function areTrue(bools: v128): v128 {
  return i8x16.ne(bools, i8x16.splat(0));
}

// @inline
export function compareMixed(signed: v128, unsigned: v128, accepted: v128): v128 {
  const zero = i64x2.splat(0);
  const below = v128.or(i64x2.lt_s(signed, zero), lessThan<u64>(signed, unsigned));
  const otherwise = v128.bitselect(i64x2.splat(Ordering.Same), i64x2.splat(Ordering.Above), i64x2.eq(signed, unsigned));
  return i64x2.ne(v128.and(v128.bitselect(i64x2.splat(Ordering.Below), otherwise, below), accepted), zero);
}
