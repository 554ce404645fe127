// Resampling along one axis, by tables that the caller works out. `x` is `[outer, extent, inner]`, and `y` has `count`
// in place of `extent`. No extent is zero, and `indices` are 32-bit places along the axis.
import { TypeCode } from "../abi/core";
import { axpy } from "../blas/vector";
import { copyBytes } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../jobs/work";
import { loadSpaced, loadUpTo, storeSpaced, storeUpTo } from "../simd/access";
import { multiplyAdd } from "../simd/lanes";
import { widthOfType } from "../simd/types";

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
  shuffles: usize;
  height: u32;
  rows: u32;
  rowIndices: usize;
  y: usize;
  x: usize;
}

/**
 * Where a line is stretched, each vector of the result is a shuffle of one vector of it. Gives a table in scratch with
 * 32 bytes for each, the shuffle and then where to load from; or zero if some vector's elements lie too far apart.
 */
function shufflesOf(job: Resampling): usize {
  const step = job.step;
  const lineBytes = job.extent * step;
  if (job.weights || step > 8 || 16 % step !== 0 || lineBytes < 16) return 0;
  const vectors = (job.count * step) / 16;
  const table = scratch(u64(vectors) * 32);
  for (let entry = table, index = job.indices; entry < table + vectors * 32; entry += 32) {
    const start = min(load<u32>(index) * step, lineBytes - 16);
    store<u32>(entry, start, 16);
    for (let lane: usize = 0; lane < 16; lane += step, index += 4) {
      const offset = load<u32>(index) * step - start;
      if (offset >= 16) return 0;
      for (let byte: usize = 0; byte < step; byte++) store<u8>(entry + lane + byte, u8(offset + byte));
    }
  }
  return table;
}

function pickLine(job: Resampling, to: usize, from: usize): void {
  const step = job.step;
  const end = job.indices + job.count * 4;
  let at = job.indices;
  if (job.shuffles) {
    const whole = (job.count * step) & ~15;
    const stop = to + whole;
    at += (whole >> ctz(step)) * 4;
    for (let entry = job.shuffles; to < stop; entry += 32, to += 16) {
      v128.store(to, i8x16.swizzle(v128.load(from + load<u32>(entry, 16)), v128.load(entry)));
    }
  }
  for (; step === 4 && at + 16 <= end; at += 16, to += 16) {
    const pair = v128.load32_lane(from + load<u32>(at, 4) * 4, v128.load32_zero(from + load<u32>(at) * 4), 1);
    const three = v128.load32_lane(from + load<u32>(at, 8) * 4, pair, 2);
    v128.store(to, v128.load32_lane(from + load<u32>(at, 12) * 4, three, 3));
  }
  for (; step === 4 && at < end; at += 4, to += 4) store<u32>(to, load<u32>(from + load<u32>(at) * 4));
  for (; at < end; at += 4, to += step) copyBytes(to, from + load<u32>(at) * step, step);
}

/** Picks the lines of each plane, and the elements of each line. */
function pickPlanes(context: usize, first: u32, end: u32): void {
  const job = changetype<Resampling>(context);
  const lineBytes = job.extent * job.step;
  const toBytes = job.count * job.step;
  let plane = job.x + (first / job.rows) * job.height * lineBytes;
  let row = first % job.rows;
  let previous: usize = 0;
  for (let line = first, to = job.y + first * toBytes; line < end; line++, to += toBytes) {
    const from = plane + (job.rowIndices ? load<u32>(job.rowIndices + row * 4) : 0) * lineBytes;
    if (from === previous) copyBytes(to, to - toBytes, toBytes);
    else pickLine(job, to, from);
    previous = from;
    if (++row < job.rows) continue;
    row = 0;
    plane += job.height * lineBytes;
  }
}

// In all of these, a tap without a share is passed over, so that an infinite neighbour does not make a NaN.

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

/** The first two taps in one pass, which is all that linear interpolation needs. */
// @inline
function blendTwo<T>(bytes: usize, to: usize, weights: usize, upper: usize, lower: usize): void {
  const first = v128.load_splat<T>(weights);
  const second = v128.load_splat<T>(weights, sizeof<T>());
  for (let at: usize = 0; at < bytes; at += 16) {
    const left = bytes - at;
    const share = v128.mul<T>(first, loadUpTo<T>(upper + at, left));
    storeUpTo<T>(to + at, left, multiplyAdd<T>(second, loadUpTo<T>(lower + at, left), share));
  }
}

/** For one line, whose elements are themselves rows. */
function blendRows<T>(job: Resampling, to: usize, from: usize): void {
  const step = job.step;
  let index = job.indices;
  let weight = job.weights;
  for (let left = job.count; left > 0; left--, to += step) {
    let isStarted = false;
    for (const end = index + job.taps * 4; index < end; index += 4, weight += sizeof<T>()) {
      if (load<T>(weight) === 0) continue;
      const row = from + load<u32>(index) * step;
      if (!isStarted && index + 4 < end && load<T>(weight, sizeof<T>()) !== 0) {
        blendTwo<T>(step, to, weight, row, from + load<u32>(index, 4) * step);
        index += 4;
        weight += sizeof<T>();
      } else {
        if (!isStarted) memory.fill(to, 0, step);
        axpy<T>(step / sizeof<T>(), load<T>(weight), row, to);
      }
      isStarted = true;
    }
    if (!isStarted) memory.fill(to, 0, step);
  }
}

function blendLines<T>(job: Resampling, first: u32, end: u32): void {
  for (let line = first, done: u32 = 1; line < end; line += done) {
    const to = job.y + line * job.count * job.step;
    const from = job.x + line * job.extent * job.step;
    if (job.step > sizeof<T>()) blendRows<T>(job, to, from);
    else done = blendElements<T>(job, end - line, to, from);
  }
}

function blendRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Resampling>(context);
  if (job.type === TypeCode.Float64) blendLines<f64>(job, first, end);
  else blendLines<f32>(job, first, end);
}

/**
 * Each place of `y` has `taps` indices and as many `weights`, and is their weighted sum. Where `weights` is zero it is
 * a copy of its one tap, and `type` may be any. The axis before can then be done in the same pass: of every `height`
 * lines of `x`, `y` has the `rows` that `rowIndices` name. Otherwise those are 1, 1 and zero. `outer` counts the lines of `y`.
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
  height: u32,
  rows: u32,
  rowIndices: usize,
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
  job.height = height;
  job.rows = rows;
  job.rowIndices = rowIndices;
  job.shuffles = shufflesOf(job);
  forEachRange(
    weights ? blendRange : pickPlanes,
    changetype<usize>(job),
    outer,
    u64(count) * taps * (u64(job.step) + 16),
  );
  releaseScratch(mark);
}
