// Conversions between element types: of one element, and of four at a time.
//
// Integers wrap. Floats truncate toward zero, NaN becomes 0, and a float beyond the 32-bit range (64-bit for uint32,
// int64 and uint64) saturates there before it wraps. Anything but zero is true.
import { doubleToHalf, floatsToHalves, halfToFloat, halvesToFloats } from "../simd/half";
import { narrowPairs, widenHigh, widenLow } from "../simd/lanes";
import { isHalf, widthOf } from "../simd/types";

// @inline
export function storeConverted<D, V>(to: usize, value: V): void {
  if (isHalf<D>()) store<u16>(to, doubleToHalf(f64(value)));
  else if (isBoolean<D>()) store<u8>(to, u8(value !== 0));
  else if (isFloat<D>() || !isFloat<V>()) store<D>(to, <D>value);
  else if (sizeof<D>() === 8) store<u64>(to, isSigned<D>() || value < 0 ? u64(i64(value)) : u64(value));
  else if (sizeof<D>() === 4 && !isSigned<D>()) store<u32>(to, u32(i64(value)));
  else store<D>(to, <D>i32(value));
}

// @inline
export function convertOne<D, S>(to: usize, from: usize): void {
  if (isHalf<S>()) storeConverted<D, f32>(to, halfToFloat(load<u16>(from)));
  else if (isBoolean<S>()) storeConverted<D, i32>(to, i32(load<u8>(from) !== 0));
  else storeConverted<D, S>(to, load<S>(from));
}

/** Whether `convertFour` covers the pair. SIMD has nothing between floats and integers beyond 32 signed bits. */
// @inline
export function convertsFour<D, S>(): bool {
  if (isFloat<S>() || isHalf<S>()) {
    if (isHalf<D>()) return widthOf<S>() < 8;
    return isFloat<D>() || sizeof<D>() < 4 || (sizeof<D>() === 4 && isSigned<D>());
  }
  return sizeof<S>() < 8 || !(isFloat<D>() || isHalf<D>() || sizeof<D>() === 8);
}

/** Stores the low `width` bytes of each 32-bit lane, packed. */
// @inline
function storeNarrowed(to: usize, lanes: v128, width: usize): void {
  if (width === 4) v128.store(to, lanes);
  else if (width === 2) v128.store64_lane(to, v128.shuffle<u16>(lanes, lanes, 0, 2, 4, 6, 0, 2, 4, 6), 0);
  else v128.store32_lane(to, i8x16.shuffle(lanes, lanes, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), 0);
}

// @inline
function storeTruth(to: usize, mask: v128): void {
  storeNarrowed(to, i32x4.neg(mask), 1);
}

// @inline
function storePair(to: usize, low: v128, high: v128): void {
  v128.store(to, low);
  v128.store(to, high, 16);
}

// @inline
function upperHalf(lanes: v128): v128 {
  return v128.shuffle<u64>(lanes, lanes, 1, 1);
}

// @inline
function storeFloats<D>(to: usize, lanes: v128): void {
  if (isHalf<D>()) storeNarrowed(to, floatsToHalves(lanes), 2);
  else if (isBoolean<D>()) storeTruth(to, f32x4.ne(lanes, f32x4.splat(0)));
  else if (!isFloat<D>()) storeNarrowed(to, i32x4.trunc_sat_f32x4_s(lanes), sizeof<D>());
  else if (sizeof<D>() === 4) v128.store(to, lanes);
  else storePair(to, widenLow(lanes), widenHigh(lanes));
}

// @inline
export function storeIntegers<D>(to: usize, lanes: v128, unsigned: bool): void {
  if (isBoolean<D>()) {
    storeTruth(to, i32x4.ne(lanes, i32x4.splat(0)));
  } else if (widthOf<D>() < 8) {
    if (!isFloat<D>() && !isHalf<D>()) storeNarrowed(to, lanes, sizeof<D>());
    else storeFloats<D>(to, unsigned ? f32x4.convert_i32x4_u(lanes) : f32x4.convert_i32x4_s(lanes));
  } else if (isFloat<D>()) {
    if (unsigned) storePair(to, f64x2.convert_low_i32x4_u(lanes), f64x2.convert_low_i32x4_u(upperHalf(lanes)));
    else storePair(to, f64x2.convert_low_i32x4_s(lanes), f64x2.convert_low_i32x4_s(upperHalf(lanes)));
  } else if (unsigned) {
    storePair(to, i64x2.extend_low_i32x4_u(lanes), i64x2.extend_high_i32x4_u(lanes));
  } else {
    storePair(to, i64x2.extend_low_i32x4_s(lanes), i64x2.extend_high_i32x4_s(lanes));
  }
}

/** Four elements of 64 bits, in two vectors, into a narrower type. */
// @inline
function storeWide<D, S>(to: usize, low: v128, high: v128): void {
  if (isBoolean<D>()) {
    const zero = i64x2.splat(0);
    const lowMask = isFloat<S>() ? f64x2.ne(low, zero) : i64x2.ne(low, zero);
    const highMask = isFloat<S>() ? f64x2.ne(high, zero) : i64x2.ne(high, zero);
    storeTruth(to, v128.shuffle<u32>(lowMask, highMask, 0, 2, 4, 6));
  } else if (!isFloat<S>()) {
    storeNarrowed(to, v128.shuffle<u32>(low, high, 0, 2, 4, 6), widthOf<D>());
  } else if (isFloat<D>()) {
    v128.store(to, narrowPairs(low, high));
  } else {
    const lanes = v128.shuffle<u64>(i32x4.trunc_sat_f64x2_s_zero(low), i32x4.trunc_sat_f64x2_s_zero(high), 0, 2);
    storeNarrowed(to, lanes, widthOf<D>());
  }
}

// @inline
export function loadIntegers<S>(from: usize): v128 {
  if (sizeof<S>() === 4) return v128.load(from);
  if (sizeof<S>() === 2) return isSigned<S>() ? v128.load16x4_s(from) : v128.load16x4_u(from);
  const bytes = v128.load32_zero(from);
  if (isSigned<S>()) return i32x4.extend_low_i16x8_s(i16x8.extend_low_i8x16_s(bytes));
  return i32x4.extend_low_i16x8_u(
    i16x8.extend_low_i8x16_u(isBoolean<S>() ? i8x16.min_u(bytes, i8x16.splat(1)) : bytes),
  );
}

/** Reads and writes exactly four packed elements, with the results of `convertOne`. `D` and `S` differ. */
// @inline
export function convertFour<D, S>(to: usize, from: usize): void {
  if (isHalf<S>()) storeFloats<D>(to, halvesToFloats(v128.load16x4_u(from)));
  else if (sizeof<S>() === 8) storeWide<D, S>(to, v128.load(from), v128.load(from, 16));
  else if (isFloat<S>()) storeFloats<D>(to, v128.load(from));
  else storeIntegers<D>(to, loadIntegers<S>(from), sizeof<S>() === 4 && !isSigned<S>());
}
