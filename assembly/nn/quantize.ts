// Quantization of float32 to uint8, over a range that is found from the data.
import { loadUpTo } from "./access";

/** Adding this leaves a small number rounded to the nearest even integer, in the low bits of the sum. */
const ROUNDER: f32 = 12582912;
const PIECE_BYTES: usize = 16384;

/** Widens `range`, whose first two lanes are the least value and the negated greatest. NaN is passed over. */
function widenRange(range: v128, from: usize, bytes: usize): v128 {
  let low = f32x4.splat(0);
  let high = low;
  let at: usize = 0;
  for (; at + 32 <= bytes; at += 32) {
    const first = v128.load(from + at);
    const second = v128.load(from + at, 16);
    low = f32x4.pmin(f32x4.pmin(low, first), second);
    high = f32x4.pmax(f32x4.pmax(high, first), second);
  }
  for (; at < bytes; at += 4) {
    low = f32x4.pmin(low, v128.load32_splat(from + at));
    high = f32x4.pmax(high, v128.load32_splat(from + at));
  }
  high = f32x4.neg(high);
  const halves = f32x4.pmin(v128.shuffle<u32>(low, high, 0, 4, 1, 5), v128.shuffle<u32>(low, high, 2, 6, 3, 7));
  return f32x4.pmin(range, f32x4.pmin(halves, v128.shuffle<u64>(halves, halves, 1, 1)));
}

function quantizePiece(to: usize, from: usize, bytes: usize, scale: f32, zero: f32): void {
  const scales = f32x4.splat(scale);
  const low = f32x4.splat(-zero);
  const high = f32x4.splat(255 - zero);
  const rounder = f32x4.splat(ROUNDER);
  const shift = i32x4.splat(i32(zero) - reinterpret<i32>(ROUNDER));
  for (let at: usize = 0; at < bytes; at += 16, to += 4) {
    const left = bytes - at;
    const steps = f32x4.pmin(high, f32x4.pmax(low, f32x4.div(loadUpTo<f32>(from + at, left), scales)));
    const whole = i32x4.add(f32x4.add(steps, rounder), shift);
    const halves = i16x8.narrow_i32x4_s(whole, whole);
    const four = i32x4.extract_lane(i8x16.narrow_i16x8_u(halves, halves), 0);
    if (left >= 16) store<u32>(to, four);
    else for (let lane: usize = 0; lane < left / 4; lane++) store<u8>(to + lane, four >> (lane * 8));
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
  for (let at: usize = 0; at < bytes; at += PIECE_BYTES) {
    quantizePiece(y + at / 4, x + at, min(PIECE_BYTES, bytes - at), scale, f32(zero));
  }
}
