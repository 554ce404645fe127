// Resampling along one axis, by tables that the caller works out. `x` is `[outer, extent, inner]`, and `y` has `count`
// in place of `extent`. No extent is zero, and `indices` are 32-bit places along the axis.
import { TypeCode } from "../abi/core";
import { axpy } from "../blas/vector";
import { copyBytes } from "../copy/run";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { widthOfType } from "../simd/types";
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
  for (let at = job.indices, end = at + job.count * 4; at < end; at += 4, to += step) {
    const source = from + load<u32>(at) * step;
    if (step === 4) store<u32>(to, load<u32>(source));
    else copyBytes(to, source, step);
  }
}

function blendLine<T>(job: Resampling, to: usize, from: usize): void {
  const step = job.step;
  const taps = job.taps;
  let index = job.indices;
  let weight = job.weights;
  for (let left = job.count; left > 0; left--, to += step) {
    let sum: T = 0;
    if (step > sizeof<T>()) memory.fill(to, 0, step);
    for (let tap: u32 = 0; tap < taps; tap++, index += 4, weight += sizeof<T>()) {
      const share = load<T>(weight);
      // An infinite neighbour that has no share must not make a NaN.
      if (share === 0) continue;
      const source = from + load<u32>(index) * step;
      if (step > sizeof<T>()) axpy<T>(step / sizeof<T>(), share, source, to);
      else sum += share * load<T>(source);
    }
    if (step === sizeof<T>()) store<T>(to, sum);
  }
}

function resampleRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Resampling>(context);
  for (let line = first; line < end; line++) {
    const to = job.y + line * job.count * job.step;
    const from = job.x + line * job.extent * job.step;
    if (!job.weights) pickLine(job, to, from);
    else if (job.type === TypeCode.Float32) blendLine<f32>(job, to, from);
    else blendLine<f64>(job, to, from);
  }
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
