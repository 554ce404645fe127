// Functions that are built on both exponentials and logarithms. The contract is that of exponential.ts.
import { exp, exp2 } from "./exponential";
import { areFinite, maximum, multiplyAdd, signBits, splat } from "./lanes";
import { log1p, log2 } from "./logarithm";

/** One step of Newton's method mends what the logarithm rounds away, so the root of a cube is exact. */
// @inline
export function cbrt<T>(x: v128): v128 {
  const third = splat<T>(1.0 / 3.0);
  const size = v128.abs<T>(x);
  const guess = exp2<T>(v128.mul<T>(log2<T>(size), third));
  const root = multiplyAdd<T>(v128.sub<T>(v128.div<T>(size, v128.mul<T>(guess, guess)), guess), third, guess);
  return v128.bitselect(v128.or(root, signBits<T>(x)), x, v128.and(areFinite<T>(x), v128.ne<T>(x, splat<T>(0))));
}

/** `-|x - y|`, which is zero for equal infinities too. */
// @inline
function shortfall<T>(x: v128, y: v128): v128 {
  return v128.and(v128.neg<T>(v128.abs<T>(v128.sub<T>(x, y))), v128.ne<T>(x, y));
}

// @inline
export function logAddExp<T>(x: v128, y: v128): v128 {
  return v128.add<T>(maximum<T>(x, y), log1p<T>(exp<T>(shortfall<T>(x, y))));
}

// @inline
export function logAddExp2<T>(x: v128, y: v128): v128 {
  return multiplyAdd<T>(log1p<T>(exp2<T>(shortfall<T>(x, y))), splat<T>(Math.LOG2E), maximum<T>(x, y));
}

/** From here up, the terms of the asymptotic series fall below `NEGLIGIBLE` before they begin to grow. */
const ASYMPTOTIC_FROM: f64 = 22;
const NEGLIGIBLE: f64 = 1e-17;

/** Σ (x/2)^(2k + n) / (k! (k + n)!) */
function besselByPowers(x: f64, order: f64): f64 {
  const half = x / 2;
  let term: f64 = 1;
  for (let k: f64 = 1; k <= order; k++) term *= half / k;
  let sum = term;
  for (let k: f64 = 1; term > sum * NEGLIGIBLE; k++) {
    term *= (half * half) / (k * (k + order));
    sum += term;
  }
  return sum;
}

/** eˣ / √(2πx) Σ tₖ, where t₀ = 1 and tₖ = tₖ₋₁ ((2k − 1)² − 4n²) / (8kx) */
function besselAsymptotically(x: f64, order: f64): f64 {
  let term: f64 = 1;
  let sum = term;
  for (let k: f64 = 1; abs(term) > NEGLIGIBLE && k < 2 * x; k++) {
    term *= ((2 * k - 1) * (2 * k - 1) - 4 * order * order) / (8 * k * x);
    sum += term;
  }
  // eˣ overflows a little before the result does.
  const root = f64x2.extract_lane(exp<f64>(f64x2.splat(x / 2)), 0);
  return root === Infinity ? root : root * (sum / sqrt(2 * Math.PI * x)) * root;
}

/** The modified Bessel function of the first kind, of a small whole order, for one element. */
export function besselI(x: f64, order: f64): f64 {
  if (Number.isNaN(x)) return x;
  const size = abs(x);
  const value = size < ASYMPTOTIC_FROM ? besselByPowers(size, order) : besselAsymptotically(size, order);
  return x < 0 && i32(order) & 1 ? -value : value;
}
