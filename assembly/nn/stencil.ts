// Windows moved over a padded box of one plane, with a lane for each of several neighbouring places. Rows of results
// are packed; a row's last vector runs on into the next row, which is written later, or into 16 bytes of slack.

import { evens, loadAlternate, loadSpaced, odds } from "../simd/access";
import { relaxedMultiplyAdd, splat } from "../simd/lanes";

/** Vectors that `slideWindows` does at a time, so that their sums do not wait for each other. */
export const UNROLL: u32 = 4;

/** A maximum in which NaN wins and then stays. Leaving the sign of a zero open makes it a third of the work. */
// @inline
export function maxWithNan<T>(peak: v128, x: v128): v128 {
  return v128.or(v128.pmax<T>(peak, x), v128.ne<T>(x, x));
}

/**
 * Takes the weighted sum of the taps or, where `weights` is zero, their maximum. `vectorOffsets` has two words for each of
 * `vectors` vectors, filled up to a multiple of `UNROLL`: its offsets in the box and in `to`. `step` is the bytes
 * between neighbouring places in the box, past whose end up to three steps are read.
 */
export function slideWindows<T>(
  vectors: u32,
  vectorOffsets: usize,
  to: usize,
  box: usize,
  step: usize,
  taps: u32,
  offsets: usize,
  weights: usize,
): void {
  const start = splat<T>(weights ? 0 : -Infinity);
  for (const end = vectorOffsets + vectors * 8; vectorOffsets < end; vectorOffsets += UNROLL * 8) {
    const from0 = box + load<u32>(vectorOffsets);
    const from1 = box + load<u32>(vectorOffsets, 8);
    const from2 = box + load<u32>(vectorOffsets, 16);
    const from3 = box + load<u32>(vectorOffsets, 24);
    let y0 = start;
    let y1 = start;
    let y2 = start;
    let y3 = start;
    for (let tap: u32 = 0; tap < taps; tap++) {
      const offset = load<u32>(offsets + tap * 4);
      let x0: v128;
      let x1: v128;
      let x2: v128;
      let x3: v128;
      if (sizeof<T>() === 4 && step === 4) {
        x0 = v128.load(from0 + offset);
        x1 = v128.load(from1 + offset);
        x2 = v128.load(from2 + offset);
        x3 = v128.load(from3 + offset);
      } else if (sizeof<T>() === 4 && step === 8) {
        x0 = loadAlternate(from0 + offset);
        x1 = loadAlternate(from1 + offset);
        x2 = loadAlternate(from2 + offset);
        x3 = loadAlternate(from3 + offset);
      } else {
        x0 = loadSpaced<T>(from0 + offset, step);
        x1 = loadSpaced<T>(from1 + offset, step);
        x2 = loadSpaced<T>(from2 + offset, step);
        x3 = loadSpaced<T>(from3 + offset, step);
      }
      if (weights) {
        const weight = v128.load_splat<T>(weights + tap * sizeof<T>());
        y0 = relaxedMultiplyAdd<T>(x0, weight, y0);
        y1 = relaxedMultiplyAdd<T>(x1, weight, y1);
        y2 = relaxedMultiplyAdd<T>(x2, weight, y2);
        y3 = relaxedMultiplyAdd<T>(x3, weight, y3);
      } else {
        y0 = maxWithNan<T>(y0, x0);
        y1 = maxWithNan<T>(y1, x1);
        y2 = maxWithNan<T>(y2, x2);
        y3 = maxWithNan<T>(y3, x3);
      }
    }
    v128.store(to + load<u32>(vectorOffsets, 4), y0);
    v128.store(to + load<u32>(vectorOffsets, 12), y1);
    v128.store(to + load<u32>(vectorOffsets, 20), y2);
    v128.store(to + load<u32>(vectorOffsets, 28), y3);
  }
}

// @inline
function weigh(x0: v128, x1: v128, x2: v128, w0: v128, w1: v128, w2: v128): v128 {
  return relaxedMultiplyAdd<f32>(x2, w2, relaxedMultiplyAdd<f32>(x1, w1, f32x4.mul(x0, w0)));
}

/**
 * The weighted sums of a 3 by 3 float32 kernel whose strides are both `stride`, 1 or 2. It goes down each column of
 * vectors, so that a row of the box is loaded once for all the results that it takes part in. Reads up to 32 bytes past
 * the box.
 */
export function slideThreeByThree(
  stride: u32,
  rows: u32,
  columns: u32,
  to: usize,
  box: usize,
  boxPitch: usize,
  weights: usize,
): void {
  const w0 = v128.load32_splat(weights);
  const w1 = v128.load32_splat(weights, 4);
  const w2 = v128.load32_splat(weights, 8);
  const w3 = v128.load32_splat(weights, 12);
  const w4 = v128.load32_splat(weights, 16);
  const w5 = v128.load32_splat(weights, 20);
  const w6 = v128.load32_splat(weights, 24);
  const w7 = v128.load32_splat(weights, 28);
  const w8 = v128.load32_splat(weights, 32);
  const pitch = columns * 4;
  // From right to left, so that what runs on into the next row is written over.
  for (let column = isize((pitch - 1) & ~15); column >= 0; column -= 16) {
    let from = box + column * stride;
    let at = to + column;
    const end = at + rows * pitch;
    if (stride === 1) {
      let upper = weigh(v128.load(from), v128.load(from, 4), v128.load(from, 8), w0, w1, w2);
      from += boxPitch;
      upper = f32x4.add(upper, weigh(v128.load(from), v128.load(from, 4), v128.load(from, 8), w3, w4, w5));
      let lower = weigh(v128.load(from), v128.load(from, 4), v128.load(from, 8), w0, w1, w2);
      do {
        from += boxPitch;
        const x0 = v128.load(from);
        const x1 = v128.load(from, 4);
        const x2 = v128.load(from, 8);
        v128.store(at, f32x4.add(upper, weigh(x0, x1, x2, w6, w7, w8)));
        upper = f32x4.add(lower, weigh(x0, x1, x2, w3, w4, w5));
        lower = weigh(x0, x1, x2, w0, w1, w2);
        at += pitch;
      } while (at !== end);
    } else {
      let upper = weigh(loadAlternate(from), loadAlternate(from + 4), loadAlternate(from + 8), w0, w1, w2);
      do {
        from += boxPitch;
        upper = f32x4.add(upper, weigh(evensAt(from), oddsAt(from), evensAt(from + 8), w3, w4, w5));
        from += boxPitch;
        const x0 = evensAt(from);
        const x1 = oddsAt(from);
        const x2 = evensAt(from + 8);
        v128.store(at, f32x4.add(upper, weigh(x0, x1, x2, w6, w7, w8)));
        upper = weigh(x0, x1, x2, w0, w1, w2);
        at += pitch;
      } while (at !== end);
    }
  }
}

// @inline
function evensAt(from: usize): v128 {
  return evens(v128.load(from), v128.load(from, 16));
}

// @inline
function oddsAt(from: usize): v128 {
  return odds(v128.load(from), v128.load(from, 16));
}
