// Packed runs of independent random values. Each depends only on the key and its index.
import { TypeCode } from "../abi/core";
import { copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { multiplyAdd } from "../simd/lanes";
import { log } from "../simd/logarithm";
import { cos, sin } from "../simd/trigonometry";
import { widthOfType } from "../simd/types";
import { fractionAt, integerAt } from "./bits";

const CHUNK_LENGTH: usize = 2048;
const SPREAD_FROM: usize = 16384;

/** Writes 64-bit values for the indices from `first` to `end`, both multiples of four. */
type Sampler = (job: usize, to: usize, first: usize, end: usize) => void;

@unmanaged
class Fill {
  key: u64;
  /** The distribution's two parameters, as bits. */
  first: u64;
  second: u64;
  sample: Sampler;
  type: i32;
  count: usize;
  to: usize;
}

/** The greatest value of a float type that is below `limit`. */
function justBelow(limit: f64, type: i32): f64 {
  if (type === TypeCode.Float64) {
    return limit === 0 ? -f64.MIN_VALUE : reinterpret<f64>(reinterpret<i64>(limit) + (limit > 0 ? -1 : 1));
  }
  const nearest = f32(limit);
  if (nearest < limit) return nearest;
  return nearest === 0 ? -f32.MIN_VALUE : reinterpret<f32>(reinterpret<i32>(nearest) + (nearest > 0 ? -1 : 1));
}

function sampleUniform(context: usize, to: usize, first: usize, end: usize): void {
  const job = changetype<Fill>(context);
  const key = job.key;
  const low = reinterpret<f64>(job.first);
  const high = reinterpret<f64>(job.second);
  // Rounding must not reach the open end.
  const most = max(low, justBelow(high, job.type));
  for (let index = first; index < end; index++, to += 8) {
    const value = low + (high - low) * fractionAt(key, index);
    store<f64>(to, min(value, most));
  }
}

/** Box and Muller's transform, which needs no rejection and so runs on vectors. */
function sampleNormal(context: usize, to: usize, first: usize, end: usize): void {
  const job = changetype<Fill>(context);
  const key = job.key;
  const mean = i64x2.splat(job.first);
  const deviation = i64x2.splat(job.second);
  for (let index = first; index < end; index += 4, to += 32) {
    const shares = f64x2(1 - fractionAt(key, index), 1 - fractionAt(key, index + 1));
    const radii = f64x2.mul(f64x2.sqrt(f64x2.mul(log<f64>(shares), f64x2.splat(-2))), deviation);
    const angles = f64x2.mul(f64x2(fractionAt(key, index + 2), fractionAt(key, index + 3)), f64x2.splat(2 * Math.PI));
    v128.store(to, multiplyAdd<f64>(radii, cos<f64>(angles), mean));
    v128.store(to, multiplyAdd<f64>(radii, sin<f64>(angles), mean), 16);
  }
}

function sampleIntegers(context: usize, to: usize, first: usize, end: usize): void {
  const job = changetype<Fill>(context);
  for (let index = first; index < end; index++, to += 8)
    store<u64>(to, job.first + integerAt(job.key, index, job.second));
}

function fillChunk(context: usize, chunk: u32): void {
  const job = changetype<Fill>(context);
  const first = chunk * CHUNK_LENGTH;
  const length = min(CHUNK_LENGTH, job.count - first);
  const values = scratch(CHUNK_LENGTH * 8);
  job.sample(context, values, first, first + ((length + 3) & ~3));
  const width = widthOfType(job.type);
  const isFloat = job.type === TypeCode.Float64 || job.type === TypeCode.Float32;
  copyRun(length, job.type, job.to + first * width, width, isFloat ? TypeCode.Float64 : TypeCode.Int64, values, 8);
}

function fill(sample: Sampler, key: u64, type: i32, count: usize, to: usize, first: u64, second: u64): void {
  const mark = scratchMark();
  const job = scratchRecord<Fill>();
  job.key = key;
  job.first = first;
  job.second = second;
  job.sample = sample;
  job.type = type;
  job.count = count;
  job.to = to;
  forEachChunk(fillChunk, changetype<usize>(job), (count + CHUNK_LENGTH - 1) / CHUNK_LENGTH, count >= SPREAD_FROM);
  releaseScratch(mark);
}

/** `type` is float32 or float64. */
export function randomUniform(key: u64, type: i32, count: usize, to: usize, low: f64, high: f64): void {
  fill(sampleUniform, key, type, count, to, reinterpret<u64>(low), reinterpret<u64>(high));
}

/** `type` is float32 or float64. */
export function randomNormal(key: u64, type: i32, count: usize, to: usize, mean: f64, deviation: f64): void {
  fill(sampleNormal, key, type, count, to, reinterpret<u64>(mean), reinterpret<u64>(deviation));
}

/** The `range` integers from `low`, all of which fit `type`. A range of zero stands for 2^64. */
export function randomIntegers(key: u64, type: i32, count: usize, to: usize, low: u64, range: u64): void {
  fill(sampleIntegers, key, type, count, to, low, range);
}
