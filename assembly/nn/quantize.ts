// Quantization of float32 to bytes.

/** Adding this leaves a small number rounded to the nearest even integer, in the low bits of the sum. */
const ROUNDER: f32 = 12582912;
const PIECE_BYTES: usize = 16384;

/** Widens `range`, whose first two lanes are the least value and the negated greatest. NaN is passed over. */
function widenRange(range: v128, from: usize, bytes: usize): v128 {
  let low = f32x4.splat(0);
  let high = low;
  let at: usize = 0;
  // Four chains that do not wait for each other.
  let otherLow = low;
  let otherHigh = low;
  for (; at + 32 <= bytes; at += 32) {
    const first = v128.load(from + at);
    const second = v128.load(from + at, 16);
    low = f32x4.pmin(low, first);
    high = f32x4.pmax(high, first);
    otherLow = f32x4.pmin(otherLow, second);
    otherHigh = f32x4.pmax(otherHigh, second);
  }
  low = f32x4.pmin(low, otherLow);
  high = f32x4.pmax(high, otherHigh);
  for (; at < bytes; at += 4) {
    low = f32x4.pmin(low, v128.load32_splat(from + at));
    high = f32x4.pmax(high, v128.load32_splat(from + at));
  }
  high = f32x4.neg(high);
  const halves = f32x4.pmin(v128.shuffle<u32>(low, high, 0, 4, 1, 5), v128.shuffle<u32>(low, high, 2, 6, 3, 7));
  return f32x4.pmin(range, f32x4.pmin(halves, v128.shuffle<u64>(halves, halves, 1, 1)));
}

/** The nearest step plus the zero point, as int32. NaN gives 0, and narrowing saturates what is past the top. */
// @inline
function stepsOf(x: v128, scales: v128, low: v128, rounder: v128, shift: v128): v128 {
  return i32x4.add(f32x4.add(f32x4.pmax(low, f32x4.div(x, scales)), rounder), shift);
}

function quantizePiece(to: usize, from: usize, bytes: usize, scale: f32, zero: f32, flip: u8): void {
  const flips = i8x16.splat(flip);
  const scales = f32x4.splat(scale);
  const low = f32x4.splat(-zero);
  const rounder = f32x4.splat(ROUNDER);
  const shift = i32x4.splat(i32(zero) - reinterpret<i32>(ROUNDER));
  for (; bytes >= 64; bytes -= 64, from += 64, to += 16) {
    const first = stepsOf(v128.load(from), scales, low, rounder, shift);
    const second = stepsOf(v128.load(from, 16), scales, low, rounder, shift);
    const third = stepsOf(v128.load(from, 32), scales, low, rounder, shift);
    const fourth = stepsOf(v128.load(from, 48), scales, low, rounder, shift);
    const steps = i8x16.narrow_i16x8_u(i16x8.narrow_i32x4_s(first, second), i16x8.narrow_i32x4_s(third, fourth));
    v128.store(to, v128.xor(steps, flips));
  }
  for (; bytes > 0; bytes -= 4, from += 4, to++) {
    const step = i32x4.extract_lane(stepsOf(v128.load32_splat(from), scales, low, rounder, shift), 0);
    store<u8>(to, min(step, 255) ^ flip);
  }
}

/** Writes `count` bytes to `y`: the nearest step of `scale` to each of `x`, plus `zero`. NaN becomes the least. */
export function quantizeBy(count: u32, y: usize, x: usize, signed: i32, scale: f32, zero: i32): void {
  // A signed byte is the unsigned one that is 128 more, with its top bit flipped.
  const flip: u8 = signed ? 128 : 0;
  for (let at: usize = 0, bytes = count * 4; at < bytes; at += PIECE_BYTES) {
    quantizePiece(y + at / 4, x + at, min(PIECE_BYTES, bytes - at), scale, f32(zero + flip), flip);
  }
}

/**
 * Writes `count` bytes to `y`, and the float32 scale and the uint8 zero point that map them back to `x`. The range
 * always holds zero; if that is all, the scale is 1. NaN becomes 0.
 */
export function quantize(count: u32, y: usize, x: usize, scaleAt: usize, zeroAt: usize): void {
  const bytes = count * 4;
  let range = f32x4.splat(0);
  for (let at: usize = 0; at < bytes; at += PIECE_BYTES)
    range = widenRange(range, x + at, min(PIECE_BYTES, bytes - at));
  const least = f32x4.extract_lane(range, 0);
  const span = -f32x4.extract_lane(range, 1) - least;
  const scale: f32 = span === 0 ? 1 : span / 255;
  const zero = u32(nearest(min<f32>(-least / scale, 255)));
  store<f32>(scaleAt, scale);
  store<u8>(zeroAt, zero);
  quantizeBy(count, y, x, 0, scale, zero);
}
