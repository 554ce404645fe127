// Packed runs of independent random values. Each depends only on the key, its index and its parameters.
// The parameters are `sets` pairs of 64-bit values. The elements take them in turn, and then begin again.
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
  pairs: usize;
  sets: usize;
  sample: Sampler;
  type: i32;
  count: usize;
  to: usize;

  @inline pairAt(index: usize): usize {
    return this.pairs + (index % this.sets) * 16;
  }

  @inline pairAfter(pair: usize): usize {
    return pair + 16 === this.pairs + this.sets * 16 ? this.pairs : pair + 16;
  }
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

/** With one pair of parameters, all the elements are one run, for which the set-up is done once. */
// @inline
function runLength(job: Fill, count: usize): usize {
  return job.sets === 1 ? count : 1;
}

function sampleUniform(context: usize, to: usize, first: usize, end: usize): void {
  const job = changetype<Fill>(context);
  const key = job.key;
  const run = runLength(job, end - first);
  for (let index = first, pair = job.pairAt(first); index < end; pair = job.pairAfter(pair)) {
    const low = load<f64>(pair);
    const high = load<f64>(pair, 8);
    // Rounding must not reach the open end.
    const most = max(low, justBelow(high, job.type));
    for (const stop = index + run; index < stop; index++, to += 8) {
      store<f64>(to, min(low + (high - low) * fractionAt(key, index), most));
    }
  }
}

/** `mean + (radius deviation) wave` for two elements, whose means and deviations are the pairs at `one` and `other`. */
// @inline
function scaledNormals(radii: v128, waves: v128, one: usize, other: usize): v128 {
  const means = f64x2(load<f64>(one), load<f64>(other));
  const deviations = f64x2(load<f64>(one, 8), load<f64>(other, 8));
  return multiplyAdd<f64>(f64x2.mul(radii, deviations), waves, means);
}

/** Box and Muller's transform, which needs no rejection and so runs on vectors. */
function sampleNormal(context: usize, to: usize, first: usize, end: usize): void {
  const job = changetype<Fill>(context);
  const key = job.key;
  for (let index = first, pair = job.pairAt(first); index < end; index += 4, to += 32) {
    const uniforms = f64x2(1 - fractionAt(key, index), 1 - fractionAt(key, index + 1));
    const radii = f64x2.sqrt(f64x2.mul(log<f64>(uniforms), f64x2.splat(-2)));
    const angles = f64x2.mul(f64x2(fractionAt(key, index + 2), fractionAt(key, index + 3)), f64x2.splat(2 * Math.PI));
    const second = job.pairAfter(pair);
    const third = job.pairAfter(second);
    const fourth = job.pairAfter(third);
    v128.store(to, scaledNormals(radii, cos<f64>(angles), pair, second));
    v128.store(to, scaledNormals(radii, sin<f64>(angles), third, fourth), 16);
    pair = job.pairAfter(fourth);
  }
}

function sampleIntegers(context: usize, to: usize, first: usize, end: usize): void {
  const job = changetype<Fill>(context);
  const key = job.key;
  const run = runLength(job, end - first);
  for (let index = first, pair = job.pairAt(first); index < end; pair = job.pairAfter(pair)) {
    const low = load<u64>(pair);
    const range = load<u64>(pair, 8);
    for (const stop = index + run; index < stop; index++, to += 8) store<u64>(to, low + integerAt(key, index, range));
  }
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

function fill(sample: Sampler, key: u64, type: i32, count: usize, to: usize, pairs: usize, sets: usize): void {
  const mark = scratchMark();
  const job = scratchRecord<Fill>();
  job.key = key;
  job.pairs = pairs;
  job.sets = sets;
  job.sample = sample;
  job.type = type;
  job.count = count;
  job.to = to;
  forEachChunk(fillChunk, changetype<usize>(job), (count + CHUNK_LENGTH - 1) / CHUNK_LENGTH, count >= SPREAD_FROM);
  releaseScratch(mark);
}

/** `type` is float32 or float64, and each pair is the `f64` low and high. */
export function randomUniform(key: u64, type: i32, count: usize, to: usize, pairs: usize, sets: usize): void {
  fill(sampleUniform, key, type, count, to, pairs, sets);
}

/** `type` is float32 or float64, and each pair is the `f64` mean and standard deviation. */
export function randomNormal(key: u64, type: i32, count: usize, to: usize, pairs: usize, sets: usize): void {
  fill(sampleNormal, key, type, count, to, pairs, sets);
}

/** Each pair is the least integer and how many there are, where zero stands for 2^64. They all fit `type`. */
export function randomIntegers(key: u64, type: i32, count: usize, to: usize, pairs: usize, sets: usize): void {
  fill(sampleIntegers, key, type, count, to, pairs, sets);
}
