// Resampling along one axis, by tables that the caller works out. `x` is `[outer, extent, inner]`, and `y` has `count`
// in place of `extent`. No extent is zero, and `indices` are 32-bit places along the axis.
import { TypeCode } from "../abi/core";
import { axpy } from "../blas/vector";
import { copyBytes } from "../copy/run";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { multiplyAdd } from "../simd/lanes";
import { widthOfType } from "../simd/types";
import { loadSpaced, storeSpaced } from "./access";
import { forEachRange } from "./work";

@unmanaged
class Resampling {
  type: i32;
  extent: u32;
  count: u32;
  /** Bytes between neighbours along the axis. */
  step: usize;
  taps: u32;
  indices: usize;
  weights: usize;
  y: usize;
  x: usize;
}

function pickLine(job: Resampling, to: usize, from: usize): void {
  const step = job.step;
  const end = job.indices + job.count * 4;
  let at = job.indices;
  for (; step === 4 && at + 16 <= end; at += 16, to += 16) {
    const pair = v128.load32_lane(from + load<u32>(at, 4) * 4, v128.load32_zero(from + load<u32>(at) * 4), 1);
    const three = v128.load32_lane(from + load<u32>(at, 8) * 4, pair, 2);
    v128.store(to, v128.load32_lane(from + load<u32>(at, 12) * 4, three, 3));
  }
  for (; at < end; at += 4, to += step) copyBytes(to, from + load<u32>(at) * step, step);
}

// In both of these, a tap without a share is passed over, so that an infinite neighbour does not make a NaN.

/** For a vector of lines, a lane for each, whose elements are neighbours. Returns how many lines that is. */
function blendElements<T>(job: Resampling, lines: u32, to: usize, from: usize): u32 {
  const lanes = lines >= 16 / sizeof<T>() ? u32(16 / sizeof<T>()) : 1;
  const fromPitch = lanes > 1 ? job.extent * sizeof<T>() : 0;
  const toPitch = lanes > 1 ? job.count * sizeof<T>() : 0;
  const taps = job.taps;
  let index = job.indices;
  let weight = job.weights;
  for (let left = job.count; left > 0; left--, to += sizeof<T>()) {
    let sums = i32x4.splat(0);
    for (const end = index + taps * 4; index < end; index += 4, weight += sizeof<T>()) {
      if (load<T>(weight) === 0) continue;
      const values = loadSpaced<T>(from + load<u32>(index) * sizeof<T>(), fromPitch);
      sums = multiplyAdd<T>(v128.load_splat<T>(weight), values, sums);
    }
    storeSpaced<T>(to, toPitch, sums);
  }
  return lanes;
}

/** For one line, whose elements are themselves rows. */
function blendRows<T>(job: Resampling, to: usize, from: usize): void {
  const step = job.step;
  let index = job.indices;
  let weight = job.weights;
  for (let left = job.count; left > 0; left--, to += step) {
    memory.fill(to, 0, step);
    for (const end = index + job.taps * 4; index < end; index += 4, weight += sizeof<T>()) {
      if (load<T>(weight) !== 0) axpy<T>(step / sizeof<T>(), load<T>(weight), from + load<u32>(index) * step, to);
    }
  }
}

function resampleLines<T>(job: Resampling, first: u32, end: u32): void {
  for (let line = first, done: u32 = 1; line < end; line += done) {
    const to = job.y + line * job.count * job.step;
    const from = job.x + line * job.extent * job.step;
    if (!job.weights) pickLine(job, to, from);
    else if (job.step > sizeof<T>()) blendRows<T>(job, to, from);
    else done = blendElements<T>(job, end - line, to, from);
  }
}

function resampleRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Resampling>(context);
  if (job.type === TypeCode.Float64) resampleLines<f64>(job, first, end);
  else resampleLines<f32>(job, first, end);
}

/**
 * Each place of `y` has `taps` indices and as many `weights`, and is their weighted sum. Where `weights` is zero it is
 * a copy of its one tap, and `type` may be any.
 */
export function resampleAxis(
  type: i32,
  outer: u32,
  extent: u32,
  count: u32,
  inner: u32,
  taps: u32,
  indices: usize,
  weights: usize,
  y: usize,
  x: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Resampling>();
  job.type = type;
  job.extent = extent;
  job.count = count;
  job.step = inner * widthOfType(type);
  job.taps = taps;
  job.indices = indices;
  job.weights = weights;
  job.y = y;
  job.x = x;
  forEachRange(resampleRange, changetype<usize>(job), outer, u64(count) * taps * (u64(job.step) + 16));
  releaseScratch(mark);
}
