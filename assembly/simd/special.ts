// Functions that are built on both exponentials and logarithms. The contract is that of exponential.ts.
import { exp, exp2 } from "./exponential";
import { areFinite, maximum, multiplyAdd, narrowPairs, signBits, splat, widenHigh, widenLow } from "./lanes";
import { log1p, log2 } from "./logarithm";
import { polynomial } from "./series";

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

function pairOfI0(x: v128): v128 {
  return f64x2(besselI(f64x2.extract_lane(x, 0), 0), besselI(f64x2.extract_lane(x, 1), 0));
}

// @inline
function squared<T>(x: v128): v128 {
  return v128.mul<T>(x, x);
}

/** Σ (x/2)²ᵏ / k!² for |x| up to 10, in powers of u = (x/8)², whose coefficients float32 can hold. */
// @inline
function nearI0<T>(x: v128): v128 {
  const eighth = v128.mul<T>(x, splat<T>(0.125));
  const u = v128.mul<T>(eighth, eighth);
  // biome-ignore format: a list of coefficients
  const low = polynomial<T>(u,
    1, 16, 64, 113.77777777777777, 113.77777777777777, 72.81777777777778,
    32.36345679012346, 10.567659360040313, 2.6419148400100783, 0.5218597214834723, 0.08349755543735556,
    0.011040999066096603, 0.0012267776740107336, 0.00011614463185900436, 9.481194437469744e-6, 6.742182711089596e-7,
  );
  if (sizeof<T>() === 4) return low;
  // biome-ignore format: a list of coefficients
  const high = polynomial<T>(u,
    4.2138641944309975e-8, 2.332935194148649e-9, 1.1520667625425427e-10, 5.106113074980799e-12,
    2.0424452299923196e-13, 7.410232126956262e-15, 2.4496635130433923e-16, 7.40919020958304e-18,
  );
  return multiplyAdd<T>(high, squared<T>(squared<T>(squared<T>(squared<T>(u)))), low);
}

function withFarI0<T>(x: v128, near: v128, isFar: v128): v128 {
  const far = sizeof<T>() === 4 ? narrowPairs(pairOfI0(widenLow(x)), pairOfI0(widenHigh(x))) : pairOfI0(x);
  return v128.bitselect(far, near, isFar);
}

// @inline
export function i0<T>(x: v128): v128 {
  const isFar = v128.gt<T>(v128.abs<T>(x), splat<T>(10));
  const near = nearI0<T>(x);
  return v128.any_true(isFar) ? withFarI0<T>(x, near, isFar) : near;
}
