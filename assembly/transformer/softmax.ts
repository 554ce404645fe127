// The softmax of a row of scores that is met a tile at a time. A run of scores has room for a whole last vector.
import { sumLanes } from "../blas/vector";
import { loadUpTo } from "../nn/access";
import { exp, tanh } from "../simd/exponential";

/** Weights below e to this are dropped: they change no sum, and their products would be subnormal, which is slow. */
const LEAST_EXPONENT: f32 = -64;

/** `scores = cap tanh(scores / cap)` */
export function capScores(count: u32, scores: usize, cap: f32): void {
  const caps = f32x4.splat(cap);
  for (const end = scores + 4 * count; scores < end; scores += 16) {
    v128.store(scores, f32x4.mul(tanh<f32>(f32x4.div(v128.load(scores), caps)), caps));
  }
}

export function addBiases(count: u32, scores: usize, biases: usize): void {
  for (let at: usize = 0, bytes: usize = 4 * count; at < bytes; at += 16) {
    v128.store(scores + at, f32x4.add(v128.load(scores + at), loadUpTo<f32>(biases + at, bytes - at)));
  }
}

export function hideScores(scores: usize, first: u32, end: u32): void {
  for (let index = first; index < end; index++) store<f32>(scores + 4 * index, -Infinity);
}

/** The greatest of `floor` and whole vectors of scores. It passes over NaN, which `weighScores` spreads. */
export function greatestScore(count: u32, scores: usize, floor: f32): f32 {
  let lanes = f32x4.splat(floor);
  for (const end = scores + 4 * count; scores < end; scores += 16) lanes = f32x4.pmax(lanes, v128.load(scores));
  lanes = f32x4.pmax(lanes, v128.shuffle<u32>(lanes, lanes, 2, 3, 0, 1));
  return f32x4.extract_lane(f32x4.pmax(lanes, v128.shuffle<u32>(lanes, lanes, 1, 0, 3, 2)), 0);
}

// @inline
function weightsOf(exponents: v128): v128 {
  return v128.andnot(exp<f32>(exponents), f32x4.lt(exponents, f32x4.splat(LEAST_EXPONENT)));
}

export function weightOf(exponent: f32): f32 {
  return f32x4.extract_lane(weightsOf(f32x4.splat(exponent)), 0);
}

/** `weighScores` takes this many at a time, so that their polynomials do not wait for each other. */
export const SCORE_UNIT: u32 = 16;

/** `scores = exp(scores - greatest)`, for a multiple of `SCORE_UNIT`. Returns their sum. */
export function weighScores(count: u32, scores: usize, greatest: f32): f32 {
  const shift = f32x4.splat(greatest);
  let sums = f32x4.splat(0);
  for (const end = scores + 4 * count; scores < end; scores += 4 * SCORE_UNIT) {
    const a = weightsOf(f32x4.sub(v128.load(scores), shift));
    const b = weightsOf(f32x4.sub(v128.load(scores, 16), shift));
    const c = weightsOf(f32x4.sub(v128.load(scores, 32), shift));
    const d = weightsOf(f32x4.sub(v128.load(scores, 48), shift));
    v128.store(scores, a);
    v128.store(scores, b, 16);
    v128.store(scores, c, 32);
    v128.store(scores, d, 48);
    sums = f32x4.add(sums, f32x4.add(f32x4.add(a, b), f32x4.add(c, d)));
  }
  return sumLanes<f32>(sums);
}
