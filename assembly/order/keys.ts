// Keys: unsigned integers of 32 or 64 bits that are ordered as the elements they stand for, with NaN last.
import { TypeCode } from "../abi/core";
import { hasSignBit } from "../simd/lanes";

/** The type to which elements are cast before they become keys of the same width. */
export function keyTypeOf(type: i32): i32 {
  if (type === TypeCode.Float64 || type === TypeCode.Int64 || type === TypeCode.Uint64) return type;
  if (type === TypeCode.Float32 || type === TypeCode.Float16) return TypeCode.Float32;
  return type === TypeCode.Uint32 ? type : TypeCode.Int32;
}

// @inline
function topBits<T>(): v128 {
  return sizeof<T>() === 8 ? i64x2.splat(i64.MIN_VALUE) : i32x4.splat(i32.MIN_VALUE);
}

function encodeFloats<T>(keys: usize, bytes: usize, flip: v128, mergesZeros: bool): void {
  const sign = topBits<T>();
  const zero = mergesZeros ? i32x4.splat(0) : sign;
  for (let at: usize = 0; at < bytes; at += 16) {
    const x = v128.add<T>(v128.load(keys + at), zero);
    const key = v128.xor(v128.xor(x, flip), v128.or(hasSignBit<T>(x), sign));
    v128.store(keys + at, v128.or(key, v128.ne<T>(x, x)));
  }
}

function decodeFloats<T>(keys: usize, bytes: usize, flip: v128): void {
  const sign = topBits<T>();
  const unflip = v128.not(flip);
  for (let at: usize = 0; at < bytes; at += 16) {
    const inverse = v128.xor(v128.load(keys + at), unflip);
    v128.store(keys + at, v128.xor(inverse, v128.andnot(v128.not(hasSignBit<T>(inverse)), sign)));
  }
}

/** Its own inverse. */
function recodeIntegers(type: i32, keys: usize, bytes: usize, flip: v128): void {
  let mask = flip;
  if (type === TypeCode.Int64) mask = v128.xor(flip, topBits<i64>());
  if (type === TypeCode.Int32) mask = v128.xor(flip, topBits<i32>());
  for (let at: usize = 0; at < bytes; at += 16) v128.store(keys + at, v128.xor(v128.load(keys + at), mask));
}

/**
 * Turns packed elements of a key type into keys, in place, up to the end of the last vector. -0 comes before 0 unless
 * `mergesZeros`, and every NaN becomes the greatest key, in either direction.
 */
export function encodeKeys(type: i32, keys: usize, bytes: usize, descending: bool, mergesZeros: bool): void {
  const flip = i32x4.splat(-i32(descending));
  if (type === TypeCode.Float64) encodeFloats<f64>(keys, bytes, flip, mergesZeros);
  else if (type === TypeCode.Float32) encodeFloats<f32>(keys, bytes, flip, mergesZeros);
  else recodeIntegers(type, keys, bytes, flip);
}

export function decodeKeys(type: i32, keys: usize, bytes: usize, descending: bool): void {
  const flip = i32x4.splat(-i32(descending));
  if (type === TypeCode.Float64) decodeFloats<f64>(keys, bytes, flip);
  else if (type === TypeCode.Float32) decodeFloats<f32>(keys, bytes, flip);
  else recodeIntegers(type, keys, bytes, flip);
}

/** The bits in which some key differs from the first. */
export function varyingBits<K>(keys: usize, count: u32): K {
  const first = v128.load_splat<K>(keys);
  const end = keys + count * sizeof<K>();
  let lanes = i32x4.splat(0);
  let at = keys;
  for (; at + 32 <= end; at += 32) {
    lanes = v128.or(lanes, v128.or(v128.xor(v128.load(at), first), v128.xor(v128.load(at, 16), first)));
  }
  const halves = u64(i64x2.extract_lane(lanes, 0) | i64x2.extract_lane(lanes, 1));
  let bits = <K>(sizeof<K>() === 8 ? halves : halves | (halves >> 32));
  for (; at < end; at += sizeof<K>()) bits |= load<K>(at) ^ load<K>(keys);
  return bits;
}
