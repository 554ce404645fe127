// Logarithms, and what is built on them, for lanes of `f32` or `f64`. The contract is that of exponential.ts.
import { fractionBits, multiplyAdd, shiftLeft, shiftRight, signBits, splat, splatEither, subtractBits } from "./lanes";
import { logSeries } from "./series";

const enum Base {
  E,
  Two,
  Ten,
}

/** The logarithm of `2^k e^natural`. That of 2 comes in two parts, so that any exponent times the first is exact. */
// @inline
function inBase<T>(base: Base, k: v128, natural: v128): v128 {
  if (base === Base.Two) return multiplyAdd<T>(natural, splat<T>(Math.LOG2E), k);
  if (base === Base.E) {
    const low = multiplyAdd<T>(k, splatEither<T>(1.4286068e-6, -1.7239444525614835e-13), natural);
    return multiplyAdd<T>(k, splatEither<T>(0.693145751953125, 0.6931471805601177), low);
  }
  const decimal = v128.mul<T>(natural, splat<T>(Math.LOG10E));
  const low = multiplyAdd<T>(k, splatEither<T>(4.605039e-6, -8.532344317057107e-14), decimal);
  return multiplyAdd<T>(k, splatEither<T>(0.301025390625, 0.3010299956640665), low);
}

/** The logarithm of `x / 2^surplus`, for a positive, normal and finite `x`. */
// @inline
function ordinaryLog<T>(x: v128, surplus: v128, base: Base): v128 {
  // x = 2^k (1 + f), with 1 + f between √½ and √2.
  const offset = subtractBits<T>(x, splat<T>(0.7071067811865476));
  const fields = shiftLeft<T>(shiftRight<T>(offset, fractionBits<T>()), fractionBits<T>());
  const f = v128.sub<T>(subtractBits<T>(x, fields), splat<T>(1));
  const exponents = i32x4.shr_s(offset, sizeof<T>() === 4 ? 23 : 20);
  const whole =
    sizeof<T>() === 4
      ? f32x4.convert_i32x4_s(exponents)
      : f64x2.convert_low_i32x4_s(v128.shuffle<u32>(exponents, exponents, 1, 3, 1, 3));
  const k = v128.sub<T>(whole, surplus);

  // log(1 + f) = 2 artanh(s), and 2s = f - sf keeps the rounding of s out of the leading term.
  const s = v128.div<T>(f, v128.add<T>(f, splat<T>(2)));
  const z = v128.mul<T>(s, s);
  return inBase<T>(base, k, multiplyAdd<T>(s, v128.sub<T>(v128.mul<T>(z, logSeries<T>(z)), f), f));
}

// @inline
function smallestNormal<T>(): v128 {
  return splatEither<T>(f32.MIN_NORMAL_VALUE, f64.MIN_NORMAL_VALUE);
}

// @inline
function areOrdinary<T>(x: v128): v128 {
  return v128.and(v128.ge<T>(x, smallestNormal<T>()), v128.lt<T>(x, splat<T>(Infinity)));
}

function unusualLog<T>(x: v128, base: Base): v128 {
  const zero = splat<T>(0);
  const subnormal = v128.lt<T>(x, smallestNormal<T>());
  const lifted = v128.bitselect(v128.mul<T>(x, splat<T>(18446744073709551616.0)), x, subnormal);
  const ordinary = ordinaryLog<T>(lifted, v128.and(subnormal, splat<T>(64)), base);
  // The square root is the answer for infinity, NaN and whatever is negative.
  const special = v128.bitselect(splat<T>(-Infinity), v128.sqrt<T>(x), v128.eq<T>(x, zero));
  return v128.bitselect(ordinary, special, areOrdinary<T>(lifted));
}

// @inline
function anyLog<T>(x: v128, base: Base): v128 {
  return i32x4.all_true(areOrdinary<T>(x)) ? ordinaryLog<T>(x, splat<T>(0), base) : unusualLog<T>(x, base);
}

// @inline
export function log<T>(x: v128): v128 {
  return anyLog<T>(x, Base.E);
}

// @inline
export function log2<T>(x: v128): v128 {
  return anyLog<T>(x, Base.Two);
}

// @inline
export function log10<T>(x: v128): v128 {
  return anyLog<T>(x, Base.Ten);
}

// @inline
export function log1p<T>(x: v128): v128 {
  const sum = v128.add<T>(x, splat<T>(1));
  // What the addition rounded away, times the slope. It is NaN where the sum is zero or infinite.
  const lost = v128.div<T>(v128.sub<T>(x, v128.sub<T>(sum, splat<T>(1))), sum);
  return v128.or(v128.add<T>(log<T>(sum), v128.and(lost, v128.eq<T>(lost, lost))), signBits<T>(x));
}

/** `log1p(excess)`, or `log(2x)` where `x` is so large that the two agree and the excess may have overflowed. */
// @inline
function logOfDouble<T>(x: v128, excess: v128): v128 {
  const huge = v128.gt<T>(x, splat<T>(1e18));
  return v128.add<T>(log1p<T>(v128.bitselect(x, excess, huge)), v128.and(huge, splat<T>(Math.LN2)));
}

// @inline
export function arcsinh<T>(x: v128): v128 {
  const one = splat<T>(1);
  const size = v128.abs<T>(x);
  const square = v128.mul<T>(x, x);
  const rootLessOne = v128.div<T>(square, v128.add<T>(one, v128.sqrt<T>(v128.add<T>(square, one))));
  return v128.or(logOfDouble<T>(size, v128.add<T>(size, rootLessOne)), signBits<T>(x));
}

// @inline
export function arccosh<T>(x: v128): v128 {
  const above = v128.sub<T>(x, splat<T>(1));
  const root = v128.sqrt<T>(multiplyAdd<T>(above, above, v128.add<T>(above, above)));
  return v128.or(logOfDouble<T>(x, v128.add<T>(above, root)), v128.lt<T>(above, splat<T>(0)));
}

// @inline
export function arctanh<T>(x: v128): v128 {
  const size = v128.abs<T>(x);
  const doubled = log1p<T>(v128.div<T>(v128.add<T>(size, size), v128.sub<T>(splat<T>(1), size)));
  return v128.or(v128.mul<T>(doubled, splat<T>(0.5)), signBits<T>(x));
}
