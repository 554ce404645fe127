// Trigonometry for lanes of `f32` or `f64`. The contract is that of exponential.ts.
import {
  hasSignBit,
  inLowBits,
  maximum,
  minimum,
  multiplyAdd,
  narrowPairs,
  shiftLeft,
  signBits,
  splat,
  splatEither,
  widenHigh,
  widenLow,
} from "./lanes";
import { arcsinSeries, arctanSeries, sinSeries, tanSeries } from "./series";
import { quarterTurns } from "./turns";

const enum Circular {
  Sin,
  Cos,
  Tan,
}

/** -π/2 is taken as a sum. Each part but the last has 33 bits, so its product with a count below 2^20 is exact. */
const FIRST_PART: f64 = -1.5707963267341256;

// @inline
function lessShortQuarters(x: v128, quarters: v128): v128 {
  const rough = multiplyAdd<f64>(quarters, f64x2.splat(FIRST_PART), x);
  return multiplyAdd<f64>(quarters, f64x2.splat(-6.077100506506192e-11), rough);
}

/** `x - quarters * π/2`, to half a unit in the last place however much cancels. */
// @inline
function lessQuarters<T>(x: v128, quarters: v128): v128 {
  if (sizeof<T>() === 4) {
    const low = lessShortQuarters(widenLow(x), widenLow(quarters));
    return narrowPairs(low, lessShortQuarters(widenHigh(x), widenHigh(quarters)));
  }
  const rough = multiplyAdd<f64>(quarters, f64x2.splat(FIRST_PART), x);
  const step = f64x2.mul(quarters, f64x2.splat(-6.077100506303966e-11));
  const sum = f64x2.add(rough, step);
  const rest = multiplyAdd<f64>(quarters, f64x2.splat(-2.0222662487111665e-21), f64x2.add(f64x2.sub(rough, sum), step));
  return multiplyAdd<f64>(quarters, f64x2.splat(-8.4784276603689e-32), f64x2.add(sum, rest));
}

/** The sign bit where `whole` is odd. */
// @inline
function signIfOdd<T>(whole: v128): v128 {
  return shiftLeft<T>(inLowBits<T>(whole, 0), sizeof<T>() * 8 - 1);
}

// @inline
function nearSin<T>(r: v128): v128 {
  const z = v128.mul<T>(r, r);
  const sine = multiplyAdd<T>(v128.mul<T>(r, z), sinSeries<T>(z), r);
  // Rounding could carry a peak past one, and a later arcsine would then be NaN.
  return v128.pmax<T>(v128.pmin<T>(sine, splat<T>(1)), splat<T>(-1));
}

// @inline
function nearTan<T>(r: v128, isOdd: v128): v128 {
  const z = v128.mul<T>(r, r);
  const even = multiplyAdd<T>(v128.mul<T>(r, z), tanSeries<T>(z), r);
  return v128.bitselect(v128.div<T>(splat<T>(-1), even), even, isOdd);
}

function farAngle(kind: Circular, x: f64): f64 {
  if (!(abs(x) >= 1 && abs(x) < Infinity)) return NaN;
  const turns = quarterTurns(abs(x));
  const r = f64x2.extract_lane(turns, 0);
  const quarters = i64x2.extract_lane(turns, 1) + i64(kind === Circular.Cos);
  const sign = kind === Circular.Cos ? 1.0 : copysign<f64>(1, x);
  if (kind === Circular.Tan)
    return sign * f64x2.extract_lane(nearTan<f64>(f64x2.splat(r), i64x2.splat(-(quarters & 1))), 0);
  const sine = f64x2.extract_lane(nearSin<f64>(f64x2.splat(quarters & 1 ? Math.PI / 2 - abs(r) : r)), 0);
  return sign * (quarters & 2 ? -sine : sine);
}

function farPair(kind: Circular, x: v128): v128 {
  return f64x2(farAngle(kind, f64x2.extract_lane(x, 0)), farAngle(kind, f64x2.extract_lane(x, 1)));
}

function mergeFarAngles<T>(kind: Circular, x: v128, near: v128, isFar: v128): v128 {
  const far =
    sizeof<T>() === 8 ? farPair(kind, x) : narrowPairs(farPair(kind, widenLow(x)), farPair(kind, widenHigh(x)));
  return v128.bitselect(far, near, isFar);
}

/** `near`, except in lanes where `x` has too many quarter turns for `lessQuarters`. */
// @inline
function withFarAngles<T>(kind: Circular, x: v128, near: v128): v128 {
  const isFar = v128.gt<T>(v128.abs<T>(x), splatEither<T>(65536, 1048576));
  return v128.any_true(isFar) ? mergeFarAngles<T>(kind, x, near, isFar) : near;
}

// @inline
export function sin<T>(x: v128): v128 {
  const size = v128.abs<T>(x);
  const halves = v128.nearest<T>(v128.mul<T>(size, splat<T>(1 / Math.PI)));
  const sine = nearSin<T>(lessQuarters<T>(size, v128.add<T>(halves, halves)));
  return withFarAngles<T>(Circular.Sin, x, v128.xor(sine, v128.xor(signIfOdd<T>(halves), signBits<T>(x))));
}

// @inline
export function cos<T>(x: v128): v128 {
  const size = v128.abs<T>(x);
  const halves = v128.ceil<T>(v128.mul<T>(size, splat<T>(1 / Math.PI)));
  const sine = nearSin<T>(lessQuarters<T>(size, v128.sub<T>(v128.add<T>(halves, halves), splat<T>(1))));
  // The series is good to an ULP at its peak, but the cosine of a tiny angle should be exactly one.
  const tiny = v128.lt<T>(size, splatEither<T>(2e-4, 1e-8));
  return withFarAngles<T>(Circular.Cos, x, v128.bitselect(splat<T>(1), v128.xor(sine, signIfOdd<T>(halves)), tiny));
}

// @inline
export function tan<T>(x: v128): v128 {
  const size = v128.abs<T>(x);
  const quarters = v128.nearest<T>(v128.mul<T>(size, splat<T>(2 / Math.PI)));
  const tangent = nearTan<T>(lessQuarters<T>(size, quarters), hasSignBit<T>(signIfOdd<T>(quarters)));
  return withFarAngles<T>(Circular.Tan, x, v128.xor(tangent, signBits<T>(x)));
}

/** The arcsine of |x| up to a half. Where `isSteep`, past a half, it is half the arccosine of |x|. */
// @inline
function foldedArcsin<T>(size: v128, isSteep: v128): v128 {
  const z = v128.bitselect(multiplyAdd<T>(size, splat<T>(-0.5), splat<T>(0.5)), v128.mul<T>(size, size), isSteep);
  const r = v128.bitselect(v128.sqrt<T>(z), size, isSteep);
  return multiplyAdd<T>(v128.mul<T>(r, z), arcsinSeries<T>(z), r);
}

// @inline
export function arcsin<T>(x: v128): v128 {
  const isSteep = v128.gt<T>(v128.abs<T>(x), splat<T>(0.5));
  const angle = foldedArcsin<T>(v128.abs<T>(x), isSteep);
  const steep = v128.sub<T>(splat<T>(Math.PI / 2), v128.add<T>(angle, angle));
  return v128.or(v128.bitselect(steep, angle, isSteep), signBits<T>(x));
}

// @inline
export function arccos<T>(x: v128): v128 {
  const isSteep = v128.gt<T>(v128.abs<T>(x), splat<T>(0.5));
  const angle = v128.or(foldedArcsin<T>(v128.abs<T>(x), isSteep), signBits<T>(x));
  const steep = v128.add<T>(v128.and(hasSignBit<T>(x), splat<T>(Math.PI)), v128.add<T>(angle, angle));
  return v128.bitselect(steep, v128.sub<T>(splat<T>(Math.PI / 2), angle), isSteep);
}

/** The angle of a slope from 0 to 1, measured from the vertical where `isSteep`. */
// @inline
function angleOf<T>(slope: v128, isSteep: v128): v128 {
  const z = v128.mul<T>(slope, slope);
  const angle = multiplyAdd<T>(v128.mul<T>(slope, z), arctanSeries<T>(z), slope);
  return v128.bitselect(v128.sub<T>(splat<T>(Math.PI / 2), angle), angle, isSteep);
}

// @inline
export function arctan<T>(x: v128): v128 {
  const size = v128.abs<T>(x);
  const slope = v128.pmin<T>(size, v128.div<T>(splat<T>(1), size));
  return v128.or(angleOf<T>(slope, v128.gt<T>(size, splat<T>(1))), signBits<T>(x));
}

// @inline
export function arctan2<T>(y: v128, x: v128): v128 {
  const rise = v128.abs<T>(y);
  const run = v128.abs<T>(x);
  const ratio = v128.div<T>(minimum<T>(rise, run), maximum<T>(rise, run));
  // Two zeros make a slope of 0, and two infinities a slope of 1.
  const slope = v128.bitselect(v128.andnot(splat<T>(1), v128.eq<T>(run, splat<T>(0))), ratio, v128.eq<T>(rise, run));
  const angle = angleOf<T>(slope, v128.gt<T>(rise, run));
  return v128.or(v128.bitselect(v128.sub<T>(splat<T>(Math.PI), angle), angle, hasSignBit<T>(x)), signBits<T>(y));
}

/** `sqrt(x² + y²)` without overflow or underflow on the way. */
// @inline
export function hypot<T>(x: v128, y: v128): v128 {
  const infinity = splat<T>(Infinity);
  const across = v128.abs<T>(x);
  const up = v128.abs<T>(y);
  // Infinity's bits are the exponent field, so this is a power of two, and dividing by it rounds nothing.
  const leading = v128.and(v128.pmax<T>(across, up), infinity);
  const scale = v128.pmax<T>(leading, splatEither<T>(f32.MIN_NORMAL_VALUE, f64.MIN_NORMAL_VALUE));
  const a = v128.div<T>(across, scale);
  const b = v128.div<T>(up, scale);
  const length = v128.mul<T>(v128.sqrt<T>(multiplyAdd<T>(a, a, v128.mul<T>(b, b))), scale);
  return v128.bitselect(infinity, length, v128.or(v128.eq<T>(across, infinity), v128.eq<T>(up, infinity)));
}

/** `sin(πx) / (πx)`. Whole turns are taken off before π comes in, so that it is exactly zero at the integers. */
// @inline
export function sinc<T>(x: v128): v128 {
  const pi = splat<T>(Math.PI);
  const whole = v128.nearest<T>(x);
  const half = v128.mul<T>(whole, splat<T>(0.5));
  const signIfOddWhole = v128.and(v128.ne<T>(half, v128.nearest<T>(half)), splat<T>(-0.0));
  const sine = v128.xor(nearSin<T>(v128.mul<T>(v128.sub<T>(x, whole), pi)), signIfOddWhole);
  const quotient = v128.add<T>(v128.div<T>(sine, v128.mul<T>(x, pi)), splat<T>(0));
  return v128.bitselect(splat<T>(1), quotient, v128.eq<T>(x, splat<T>(0)));
}
