// The softmax of a row of scores that is met a tile at a time. A run of scores has room for a whole last unit.
import { sumLanes } from "../blas/vector";
import { loadUpTo } from "../simd/access";
import { tanh } from "../simd/exponential";
import { relaxedMultiplyAdd } from "../simd/lanes";

/** Weights below e to this are dropped: they change no sum, and their products would be subnormal, which is slow. */
const LEAST_EXPONENT: f32 = -64;
/** `weighScores` takes this many at a time, so that their polynomials do not wait for each other. */
export const SCORE_UNIT: u32 = 16;

/** `scores = cap tanh(scores / cap)` */
export function capScores(count: u32, scores: usize, cap: f32): void {
  const caps = f32x4.splat(cap);
  for (const end = scores + 4 * count; scores < end; scores += 16) {
    v128.store(scores, f32x4.mul(tanh<f32>(f32x4.div(v128.load(scores), caps)), caps));
  }
}

export function addBiases(count: u32, scores: usize, biases: usize): void {
  for (; count >= 4; count -= 4, scores += 16, biases += 16) {
    v128.store(scores, f32x4.add(v128.load(scores), v128.load(biases)));
  }
  if (count > 0) v128.store(scores, f32x4.add(v128.load(scores), loadUpTo<f32>(biases, 4 * count)));
}

export function hideScores(scores: usize, first: u32, end: u32): void {
  for (let index = first; index < end; index++) store<f32>(scores + 4 * index, -Infinity);
}

/** The greatest of `floor` and a multiple of `SCORE_UNIT` scores. Beside a NaN, which spoils the row anyway, it may be less. */
export function greatestScore(count: u32, scores: usize, floor: f32): f32 {
  let lanes = f32x4.splat(floor);
  for (const end = scores + 4 * count; scores < end; scores += 4 * SCORE_UNIT) {
    const first = f32x4.pmax(v128.load(scores), v128.load(scores, 16));
    lanes = f32x4.pmax(lanes, f32x4.pmax(first, f32x4.pmax(v128.load(scores, 32), v128.load(scores, 48))));
  }
  lanes = f32x4.pmax(lanes, v128.shuffle<u32>(lanes, lanes, 2, 3, 0, 1));
  return f32x4.extract_lane(f32x4.pmax(lanes, v128.shuffle<u32>(lanes, lanes, 1, 0, 3, 2)), 0);
}

/**
 * `exp(x)` for x up to zero, within 3e-7 of the greatest weight. It takes half the instructions of the general function,
 * since nothing can overflow or be subnormal.
 */
// @inline
function weightsOf(x: v128): v128 {
  // Adding this rounds to a whole number, and leaves that, with a float's bias, in the low bits.
  const rounder = f32x4.splat(12582912 + 127);
  const doublings = f32x4.mul(x, f32x4.splat(Mathf.LOG2E));
  const whole = f32x4.add(doublings, rounder);
  const rest = f32x4.sub(doublings, f32x4.sub(whole, rounder));
  // The minimax polynomial of 2^rest from -1/2 to 1/2.
  let series = relaxedMultiplyAdd<f32>(rest, f32x4.splat(0.0013264727), f32x4.splat(0.009671513));
  series = relaxedMultiplyAdd<f32>(rest, series, f32x4.splat(0.055507336));
  series = relaxedMultiplyAdd<f32>(rest, series, f32x4.splat(0.24022242));
  series = relaxedMultiplyAdd<f32>(rest, series, f32x4.splat(0.693147));
  series = relaxedMultiplyAdd<f32>(rest, series, f32x4.splat(1));
  return v128.andnot(f32x4.mul(series, i32x4.shl(whole, 23)), f32x4.lt(x, f32x4.splat(LEAST_EXPONENT)));
}

export function weightOf(exponent: f32): f32 {
  return f32x4.extract_lane(weightsOf(f32x4.splat(exponent)), 0);
}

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
