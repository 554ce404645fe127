// Random bits as a function of a key and a position, so that any thread can make any part of a stream. The stream
// of a key is that of Steele, Lea and Flood's SplitMix64.
import { multiplyHigh } from "../simd/turns";

// @inline
export function bitsAt(key: u64, position: u64): u64 {
  let bits = key + (position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/** The key of a generator's `draw`-th call. */
export function randomKey(seed: u64, draw: f64): u64 {
  return bitsAt(bitsAt(seed, 0), u64(draw));
}

/** A multiple of 2^-53 in [0, 1). */
// @inline
export function fractionAt(key: u64, position: u64): f64 {
  return f64(i64(bitsAt(key, position) >> 11)) * (1.0 / 9007199254740992.0);
}

/** An integer below `range`, where zero stands for 2^64. Lemire's rejection removes the bias. */
// @inline
export function integerAt(key: u64, position: u64, range: u64): u64 {
  let bits = bitsAt(key, position);
  if (range === 0) return bits;
  while (bits * range < range && bits * range < (0 - range) % range) bits = bitsAt(bits, position);
  return multiplyHigh(bits, range);
}
