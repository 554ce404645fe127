// Exponentials, and what is built on them, for lanes of `f32` or `f64`. Like all the vector maths, they take any
// input, give IEEE's answers for NaN, infinities and zeros, and give a lane the same bits whatever its neighbours are.
// Their error bounds are in docs/elementwise.md. A loop runs fastest if it computes several vectors, then stores them.
import {
  fractionBits,
  inLowBits,
  multiplyAdd,
  shiftLeft,
  shiftRight,
  signBits,
  splat,
  splatEither,
  subtractBits,
} from "./lanes";
import { erfSeries, expSeries, logErfcSeries, sinhSeries } from "./series";

// @inline
function exponentBias<T>(): i32 {
  return sizeof<T>() === 4 ? 127 : 1023;
}

/** The `n` for which `exp(x) / 2^n` is nearest to one. */
// @inline
function doublings<T>(x: v128): v128 {
  return v128.nearest<T>(v128.mul<T>(x, splat<T>(Math.LOG2E)));
}

/** `exp(r) - 1` for |r| up to ln(2) / 2. */
// @inline
function nearExpm1<T>(r: v128): v128 {
  return multiplyAdd<T>(v128.mul<T>(r, r), expSeries<T>(r), r);
}

/** `(1 + rest) * 2^(n + shift)`. That power may be out of range where the result is not, so it is applied as two factors. */
// @inline
function doubled<T>(rest: v128, n: v128, shift: i32): v128 {
  const exponents = inLowBits<T>(n, 2 * exponentBias<T>() + shift);
  const first = shiftLeft<T>(shiftRight<T>(exponents, 1), fractionBits<T>());
  const second = subtractBits<T>(shiftLeft<T>(exponents, fractionBits<T>()), first);
  return v128.mul<T>(v128.mul<T>(v128.add<T>(rest, splat<T>(1)), first), second);
}

/** `exp(x) / 2^n - 1`. */
// @inline
function excess<T>(x: v128, n: v128): v128 {
  // ln 2 comes in two parts. The first has few enough bits that its product with any exponent is exact.
  const rough = multiplyAdd<T>(n, splatEither<T>(-0.693145751953125, -0.6931471805601177), x);
  return nearExpm1<T>(multiplyAdd<T>(n, splatEither<T>(-1.4286068e-6, 1.7239444525614835e-13), rough));
}

/** `exp(x) * 2^shift`, for a shift of 0 or -1. */
// @inline
function shiftedExp<T>(x: v128, shift: i32): v128 {
  // Past these bounds every result is zero or infinite. At the lower, the factors of 2^n are zero themselves: a product
  // that underflows is slow, and masked scores are common.
  const bounded = v128.pmin<T>(v128.pmax<T>(x, splatEither<T>(-176, -1418)), splatEither<T>(90, 711));
  const n = doublings<T>(bounded);
  return doubled<T>(excess<T>(bounded, n), n, shift);
}

// @inline
export function exp<T>(x: v128): v128 {
  return shiftedExp<T>(x, 0);
}

// @inline
export function exp2<T>(x: v128): v128 {
  const bounded = v128.pmin<T>(v128.pmax<T>(x, splatEither<T>(-254, -2046)), splatEither<T>(129, 1025));
  const n = v128.nearest<T>(bounded);
  return doubled<T>(nearExpm1<T>(v128.mul<T>(v128.sub<T>(bounded, n), splat<T>(Math.LN2))), n, 0);
}

/** `exp(x) - 1` for |x| up to 80, where 2^n is a normal float. */
// @inline
export function moderateExpm1<T>(x: v128): v128 {
  const n = doublings<T>(x);
  const scale = shiftLeft<T>(inLowBits<T>(n, exponentBias<T>()), fractionBits<T>());
  return multiplyAdd<T>(excess<T>(x, n), scale, v128.sub<T>(scale, splat<T>(1)));
}

function withLargeExp<T>(x: v128, moderate: v128, large: v128): v128 {
  return v128.bitselect(exp<T>(x), moderate, large);
}

// @inline
export function expm1<T>(x: v128): v128 {
  const large = v128.gt<T>(x, splat<T>(80));
  const moderate = v128.or(moderateExpm1<T>(v128.pmax<T>(x, splat<T>(-80))), signBits<T>(x));
  return v128.any_true(large) ? withLargeExp<T>(x, moderate, large) : moderate;
}

// @inline
export function tanh<T>(x: v128): v128 {
  const bounded = v128.pmin<T>(v128.abs<T>(x), splat<T>(20));
  const grown = moderateExpm1<T>(v128.add<T>(bounded, bounded));
  return v128.or(v128.div<T>(grown, v128.add<T>(grown, splat<T>(2))), signBits<T>(x));
}

/**
 * `1 / (1 + exp(-x))`, accurate down to the subnormal results of very negative `x`. Both parts of the fraction are
 * multiplied by a large power of two, the `unit`, so that one factor scales the exponential.
 */
// @inline
export function sigmoid<T>(x: v128): v128 {
  const unit = splatEither<T>(8.507059173023462e37, 4.49423283715579e307); // 2^126 or 2^1022
  // At this bound the factor is zero.
  const bounded = v128.pmax<T>(v128.neg<T>(v128.abs<T>(x)), splatEither<T>(-175.4, -1417.5));
  const n = doublings<T>(bounded);
  const factor = shiftLeft<T>(inLowBits<T>(n, 2 * exponentBias<T>() - 1), fractionBits<T>());
  const decay = multiplyAdd<T>(excess<T>(bounded, n), factor, factor);
  const numerator = v128.pmax<T>(decay, v128.and(unit, v128.ge<T>(x, splat<T>(0))));
  return v128.div<T>(numerator, v128.add<T>(decay, unit));
}

// @inline
export function cosh<T>(x: v128): v128 {
  const half = shiftedExp<T>(v128.abs<T>(x), -1);
  return v128.add<T>(half, v128.div<T>(splat<T>(0.25), half));
}

// @inline
export function sinh<T>(x: v128): v128 {
  const size = v128.abs<T>(x);
  const square = v128.mul<T>(x, x);
  const near = multiplyAdd<T>(v128.mul<T>(size, square), sinhSeries<T>(square), size);
  const half = shiftedExp<T>(size, -1);
  const far = v128.sub<T>(half, v128.div<T>(splat<T>(0.25), half));
  return v128.or(v128.bitselect(near, far, v128.lt<T>(size, splat<T>(1))), signBits<T>(x));
}

// @inline
export function erf<T>(x: v128): v128 {
  const one = splat<T>(1);
  const size = v128.pmin<T>(v128.abs<T>(x), splatEither<T>(4, 6));
  const near = multiplyAdd<T>(size, erfSeries<T>(v128.mul<T>(size, size)), size);
  const far = v128.neg<T>(moderateExpm1<T>(logErfcSeries<T>(v128.sub<T>(size, one))));
  return v128.or(v128.bitselect(near, far, v128.lt<T>(size, one)), signBits<T>(x));
}
