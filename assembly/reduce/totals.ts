// The first and last steps in the life of a packed run of totals. Runs have room for a whole number of vectors.
import { TypeCode } from "../abi/core";
import { Finish, Fold } from "../abi/reduce";
import { areFinite } from "../simd/lanes";
import { log } from "../simd/logarithm";
import { widthOfType } from "../simd/types";
import { identity } from "./folds";

function identityOf(joiner: Fold, type: i32): v128 {
  if (type === TypeCode.Float64) return identity<f64>(joiner);
  if (type === TypeCode.Float32) return identity<f32>(joiner);
  if (type === TypeCode.Int64) return identity<i64>(joiner);
  if (type === TypeCode.Int32) return identity<i32>(joiner);
  if (type === TypeCode.Int16) return identity<i16>(joiner);
  if (type === TypeCode.Int8) return identity<i8>(joiner);
  return widthOfType(type) === 8 ? identity<u64>(joiner) : identity<u8>(joiner);
}

export function startTotals(joiner: Fold, type: i32, totals: usize, bytes: usize): void {
  const neutral = identityOf(joiner, type);
  for (let at: usize = 0; at < bytes; at += 16) v128.store(totals + at, neutral);
}

/** Makes centers that are not finite zero: subtracting an infinite maximum from itself would give NaN. */
export function keepFinite<T>(centers: usize, bytes: usize): void {
  for (let at = centers; at < centers + bytes; at += 16) {
    const center = v128.load(at);
    v128.store(at, v128.and(center, areFinite<T>(center)));
  }
}

export function takeLogarithms<T>(totals: usize, bytes: usize): void {
  for (let at = totals; at < totals + bytes; at += 16) v128.store(at, log<T>(v128.load(at)));
}

export function finishTotals<T>(finish: Finish, divisor: f64, totals: usize, centers: usize, bytes: usize): void {
  if (finish === Finish.Log) takeLogarithms<T>(totals, bytes);
  const divisors = v128.splat<T>(<T>divisor);
  for (let at: usize = 0; at < bytes; at += 16) {
    let total = v128.load(totals + at);
    if (finish === Finish.Log) total = v128.add<T>(total, v128.load(centers + at));
    else total = v128.div<T>(total, finish === Finish.DivideByCenter ? v128.load(centers + at) : divisors);
    v128.store(totals + at, finish === Finish.DivideAndRoot ? v128.sqrt<T>(total) : total);
  }
}
