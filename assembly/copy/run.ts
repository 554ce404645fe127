// Copies of one run of elements: contiguous, strided, filling and casting.
import { TypeCode } from "../abi/core";
import { f16, isComplexType, partOfType, widthOf, widthOfType } from "../simd/types";
import { convertFour, convertOne, convertsFour, loadIntegers, storeConverted, storeIntegers } from "./convert";

/** From here the engine's own fill, which has wider stores, repays the call. */
const LONG_FILL_BYTES: usize = 2048;

/**
 * The ranges are apart or identical. Any alignment; touches nothing outside them. It is not `memory.copy`, which on
 * AMD's processors is 15 times slower when the ranges lie just over a whole number of pages apart, as neighbours do.
 */
export function copyBytes(to: usize, from: usize, bytes: usize): void {
  if (bytes >= 16) {
    const last = bytes - 16;
    let at: usize = 0;
    for (; at + 64 <= bytes; at += 64) {
      const source = from + at;
      const target = to + at;
      v128.store(target, v128.load(source));
      v128.store(target, v128.load(source, 16), 16);
      v128.store(target, v128.load(source, 32), 32);
      v128.store(target, v128.load(source, 48), 48);
    }
    for (; at < last; at += 16) v128.store(to + at, v128.load(from + at));
    v128.store(to + last, v128.load(from + last));
  } else if (bytes >= 8) {
    store<u64>(to, load<u64>(from));
    store<u64>(to + bytes - 8, load<u64>(from + bytes - 8));
  } else {
    for (let at: usize = 0; at < bytes; at++) store<u8>(to + at, load<u8>(from + at));
  }
}

function moveRun<T>(count: usize, to: usize, toStride: isize, from: usize, fromStride: isize): void {
  const width: isize = sizeof<T>();
  if (toStride === width && fromStride === width) {
    copyBytes(to, from, count * width);
    return;
  }
  if (toStride === width && fromStride === 0 && count * width >= LONG_FILL_BYTES && load<T>(from) === 0) {
    memory.fill(to, 0, count * width);
    return;
  }
  const lanes: usize = 16 / width;
  if (toStride === width && fromStride === 0 && count >= lanes) {
    const value = v128.load_splat<T>(from);
    for (; count >= lanes; count -= lanes, to += 16) v128.store(to, value);
  }
  if (sizeof<T>() >= 4 && toStride === width && fromStride === -width) {
    for (; count >= lanes; count -= lanes, to += 16, from -= 16) {
      const x = v128.load(from + width - 16);
      v128.store(to, sizeof<T>() === 8 ? v128.shuffle<u64>(x, x, 1, 0) : v128.shuffle<u32>(x, x, 3, 2, 1, 0));
    }
  }
  for (; count >= 4; count -= 4, to += 4 * toStride, from += 4 * fromStride) {
    store<T>(to, load<T>(from));
    store<T>(to + toStride, load<T>(from + fromStride));
    store<T>(to + 2 * toStride, load<T>(from + 2 * fromStride));
    store<T>(to + 3 * toStride, load<T>(from + 3 * fromStride));
  }
  for (; count > 0; count--, to += toStride, from += fromStride) store<T>(to, load<T>(from));
}

function moveVectors(count: usize, to: usize, toStride: isize, from: usize, fromStride: isize): void {
  for (; count > 0; count--, to += toStride, from += fromStride) v128.store(to, v128.load(from));
}

function convertRun<D, S>(count: usize, to: usize, toStride: isize, from: usize, fromStride: isize): void {
  if (convertsFour<D, S>() && toStride === isize(widthOf<D>()) && fromStride === isize(widthOf<S>())) {
    for (; count >= 4; count -= 4, to += 4 * widthOf<D>(), from += 4 * widthOf<S>()) convertFour<D, S>(to, from);
  }
  for (; count > 0; count--, to += toStride, from += fromStride) convertOne<D, S>(to, from);
}

/** One loop for all five dtypes of 8 and 16 bits, which would otherwise take half of this module. */
function convertNarrowRun<D>(
  type: i32,
  count: usize,
  to: usize,
  toStride: isize,
  from: usize,
  fromStride: isize,
): void {
  const width: isize = widthOfType(type);
  const mask: i32 = type === TypeCode.Int16 || type === TypeCode.Int8 ? -1 : (1 << (8 * i32(width))) - 1;
  const most: u32 = type === TypeCode.Bool ? 1 : u32.MAX_VALUE;
  if (toStride === isize(widthOf<D>()) && fromStride === width) {
    for (; count >= 4; count -= 4, to += 4 * widthOf<D>(), from += 4 * width) {
      const signed = width === 2 ? v128.load16x4_s(from) : loadIntegers<i8>(from);
      storeIntegers<D>(to, i32x4.min_u(v128.and(signed, i32x4.splat(mask)), i32x4.splat(most)), false);
    }
  }
  for (; count > 0; count--, to += toStride, from += fromStride) {
    const signed: i32 = width === 2 ? load<i16>(from) : load<i8>(from);
    storeConverted<D, i32>(to, min<u32>(signed & mask, most));
  }
}

function convertRunFrom<D>(type: i32, count: usize, to: usize, toStride: isize, from: usize, fromStride: isize): void {
  if (type === TypeCode.Float64) convertRun<D, f64>(count, to, toStride, from, fromStride);
  else if (type === TypeCode.Float32) convertRun<D, f32>(count, to, toStride, from, fromStride);
  else if (type === TypeCode.Float16) convertRun<D, f16>(count, to, toStride, from, fromStride);
  else if (type === TypeCode.Int64) convertRun<D, i64>(count, to, toStride, from, fromStride);
  else if (type === TypeCode.Int32) convertRun<D, i32>(count, to, toStride, from, fromStride);
  else if (type === TypeCode.Uint64) convertRun<D, u64>(count, to, toStride, from, fromStride);
  else if (type === TypeCode.Uint32) convertRun<D, u32>(count, to, toStride, from, fromStride);
  else if (isFloat<D>() && sizeof<D>() === 4 && type === TypeCode.Uint8) {
    convertRun<D, u8>(count, to, toStride, from, fromStride);
  } else convertNarrowRun<D>(type, count, to, toStride, from, fromStride);
}

/** Casts anything to a complex type, a part at a time. */
function convertToComplex(
  count: usize,
  toType: i32,
  to: usize,
  toStride: isize,
  fromType: i32,
  from: usize,
  fromStride: isize,
): void {
  const part = partOfType(toType);
  const half = widthOfType(part);
  if (!isComplexType(fromType)) {
    copyRun(count, part, to, toStride, fromType, from, fromStride);
    for (to += half; count > 0; count--, to += toStride) {
      if (half === 8) store<f64>(to, 0);
      else store<f32>(to, 0);
    }
    return;
  }
  const fromPart = partOfType(fromType);
  const fromHalf = widthOfType(fromPart);
  if (toStride === isize(2 * half) && fromStride === isize(2 * fromHalf)) {
    copyRun(2 * count, part, to, half, fromPart, from, fromHalf);
  } else {
    copyRun(count, part, to, toStride, fromPart, from, fromStride);
    copyRun(count, part, to + half, toStride, fromPart, from + fromHalf, fromStride);
  }
}

/** True where either part, a `T`, is not zero. */
function complexToBool<T>(count: usize, to: usize, toStride: isize, from: usize, fromStride: isize): void {
  for (; count > 0; count--, to += toStride, from += fromStride) {
    store<bool>(to, load<T>(from) !== 0 || load<T>(from, sizeof<T>()) !== 0);
  }
}

/**
 * Copies `count` elements from one `TypeCode` to another. Strides are in bytes, of any sign; a source stride of zero
 * fills. A complex source goes only to a complex type or to `bool`. The runs are apart. Any alignment;
 * touches nothing outside them.
 */
export function copyRun(
  count: usize,
  toType: i32,
  to: usize,
  toStride: isize,
  fromType: i32,
  from: usize,
  fromStride: isize,
): void {
  const width = widthOfType(toType);
  if (toType === fromType) {
    if (width === 8) moveRun<u64>(count, to, toStride, from, fromStride);
    else if (width === 4) moveRun<u32>(count, to, toStride, from, fromStride);
    else if (width === 2) moveRun<u16>(count, to, toStride, from, fromStride);
    else if (width === 1) moveRun<u8>(count, to, toStride, from, fromStride);
    else moveVectors(count, to, toStride, from, fromStride);
  } else if (fromStride === 0 && count > 1) {
    copyRun(1, toType, to, 0, fromType, from, 0);
    copyRun(count - 1, toType, to + toStride, toStride, toType, to, 0);
  } else if (isComplexType(toType)) {
    convertToComplex(count, toType, to, toStride, fromType, from, fromStride);
  } else if (isComplexType(fromType)) {
    if (fromType === TypeCode.Complex128) complexToBool<f64>(count, to, toStride, from, fromStride);
    else complexToBool<f32>(count, to, toStride, from, fromStride);
  } else {
    if (toType === TypeCode.Float64) convertRunFrom<f64>(fromType, count, to, toStride, from, fromStride);
    else if (toType === TypeCode.Float32) convertRunFrom<f32>(fromType, count, to, toStride, from, fromStride);
    else if (toType === TypeCode.Float16) convertRunFrom<f16>(fromType, count, to, toStride, from, fromStride);
    else if (toType === TypeCode.Int64) convertRunFrom<i64>(fromType, count, to, toStride, from, fromStride);
    else if (toType === TypeCode.Int32) convertRunFrom<i32>(fromType, count, to, toStride, from, fromStride);
    else if (toType === TypeCode.Uint64) convertRunFrom<u64>(fromType, count, to, toStride, from, fromStride);
    else if (toType === TypeCode.Uint32) convertRunFrom<u32>(fromType, count, to, toStride, from, fromStride);
    else if (toType === TypeCode.Bool) convertRunFrom<bool>(fromType, count, to, toStride, from, fromStride);
    else if (width === 2) convertRunFrom<u16>(fromType, count, to, toStride, from, fromStride);
    else convertRunFrom<u8>(fromType, count, to, toStride, from, fromStride);
  }
}
