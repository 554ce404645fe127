// Vectors of quantized bytes. Kernels work on unsigned ones: a signed byte with its top bit flipped is the unsigned one
// that is 128 more, and its zero point moves with it.
import { TypeCode } from "../abi/core";

/** Adding this leaves a small number rounded to the nearest even integer, in the low bits of the sum. */
export const ROUNDER: f32 = 12582912;

/** What makes bytes of `type` unsigned, by exclusive or; it is also what that adds to them. */
// @inline
export function flipOf(type: TypeCode): i32 {
  return type === TypeCode.Int8 ? 128 : 0;
}

/** Up to eight bytes, followed by those of `fill`. */
// @inline
export function loadHalf(from: usize, count: u32, fill: u64): u64 {
  if (count >= 8) return load<u64>(from);
  for (; count > 0; count--) fill = (fill << 8) | load<u8>(from + count - 1);
  return fill;
}

/** Reads no more than `count` bytes. The lanes past them hold `fill`. */
// @inline
export function loadBytes(from: usize, count: u32, fill: u8): v128 {
  if (count >= 16) return v128.load(from);
  const fills = u64(fill) * 0x0101010101010101;
  const high = count > 8 ? loadHalf(from + 8, count - 8, fills) : fills;
  return i64x2.replace_lane(i64x2.splat(loadHalf(from, count, fills)), 1, high);
}

/** Writes no more than `count` bytes. */
// @inline
export function storeBytes(to: usize, count: u32, bytes: v128): void {
  if (count >= 16) {
    v128.store(to, bytes);
    return;
  }
  let rest = i64x2.extract_lane(bytes, 0);
  if (count >= 8) {
    store<u64>(to, rest);
    rest = i64x2.extract_lane(bytes, 1);
  }
  for (let at = count & 8; at < count; at++, rest >>= 8) store<u8>(to + at, u8(rest));
}

/** The first eight bytes of each, in turn. With zeros for `b`, that is `a` widened. */
// @inline
export function zipLow(a: v128, b: v128): v128 {
  return v128.shuffle<u8>(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

// @inline
export function zipHigh(a: v128, b: v128): v128 {
  return v128.shuffle<u8>(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

/** The same for 16-bit lanes. */
// @inline
export function zipLowWords(a: v128, b: v128): v128 {
  return v128.shuffle<u16>(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
}

// @inline
export function zipHighWords(a: v128, b: v128): v128 {
  return v128.shuffle<u16>(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
}

/** What `toBytes` needs to add the unsigned zero point `zero`. */
// @inline
export function shiftFor(zero: i32): v128 {
  return i32x4.splat(zero - reinterpret<i32>(ROUNDER));
}

// @inline
function nearestStep(steps: v128, least: v128, rounder: v128, shift: v128): v128 {
  return i32x4.add(f32x4.add(f32x4.pmax(least, steps), rounder), shift);
}

/**
 * Sixteen floats as unsigned bytes: rounded to even, moved by a zero point, and saturated. What is below `least`, or is
 * NaN, counts as that. `rounder` holds `ROUNDER`.
 */
// @inline
export function toBytes(a: v128, b: v128, c: v128, d: v128, least: v128, rounder: v128, shift: v128): v128 {
  return i8x16.narrow_i16x8_u(
    i16x8.narrow_i32x4_s(nearestStep(a, least, rounder, shift), nearestStep(b, least, rounder, shift)),
    i16x8.narrow_i32x4_s(nearestStep(c, least, rounder, shift), nearestStep(d, least, rounder, shift)),
  );
}
