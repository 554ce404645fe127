// Pools of bytes. The vectors lie along the channels, except in the means of whole runs.
import { TypeCode } from "../abi/core";
import { Pooling } from "../abi/nn";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange, roundUp } from "../jobs/work";
import { Window } from "../nn/window";
import { flipOf, ROUNDER, shiftFor, storeBytes, toBytes, zipHigh, zipHighWords, zipLow, zipLowWords } from "./bytes";
import { tapsFrom } from "./taps";

/** How many bytes a 16-bit sum holds. */
const RUN_TAPS: u32 = 256;

@unmanaged
class Pool {
  pooling: Pooling;
  window: Window;
  images: u32;
  channels: u32;
  flip: i32;
  y: usize;
  x: usize;
  yScale: f32;
  xScale: f32;
  /** Unsigned. */
  yZero: i32;
  xZero: i32;
}

function findMaxima(context: usize, first: u32, end: u32): void {
  const job = changetype<Pool>(context);
  const channels = job.channels;
  const tableBytes = job.window.taps * 4;
  const flips = i8x16.splat(i8(job.flip));
  const taps = tapsFrom(first, job.window, job.images, channels, job.x, u8(job.flip));
  for (let to = job.y + first * channels; first < end; first++, to += channels) {
    taps.advance();
    const offsets = taps.offsets;
    for (let at: u32 = 0, base = taps.base; at < channels; at += 16, base += 16) {
      let most = i8x16.splat(0);
      for (let tap = offsets; tap < offsets + tableBytes; tap += 8) {
        most = i8x16.max_u(most, v128.xor(v128.load(base + load<usize>(tap)), flips));
        most = i8x16.max_u(most, v128.xor(v128.load(base + load<usize>(tap, 4)), flips));
      }
      storeBytes(to + at, channels - at, v128.xor(most, flips));
    }
  }
}

function findMeans(context: usize, first: u32, end: u32): void {
  const job = changetype<Pool>(context);
  const window = job.window;
  const channels = job.channels;
  const tableBytes = window.taps * 4;
  const flips = i8x16.splat(i8(job.flip));
  const countsPadding = job.pooling === Pooling.PaddedMean;
  const starts = i32x4.splat(-job.xZero * window.taps);
  const least = f32x4.splat(-f32(job.yZero));
  const rounder = f32x4.splat(ROUNDER);
  const shift = shiftFor(job.yZero);
  const none = i32x4.splat(0);
  const taps = tapsFrom(first, window, job.images, channels, job.x, u8(job.xZero ^ job.flip));
  for (let to = job.y + first * channels; first < end; first++, to += channels) {
    taps.advance();
    let count = window.taps;
    if (!taps.isInside) {
      count = window.z.countTaps(taps.z, countsPadding) * window.y.countTaps(taps.y, countsPadding);
      count *= window.x.countTaps(taps.x, countsPadding);
    }
    const factors = f32x4.splat(job.xScale / (job.yScale * f32(count)));
    for (let at: u32 = 0, base = taps.base; at < channels; at += 16, base += 16) {
      let a = starts;
      let b = starts;
      let c = starts;
      let d = starts;
      for (let tap = taps.offsets, last = tap + tableBytes; tap < last; ) {
        let low = none;
        let high = none;
        for (const stop = tap + min(last - tap, RUN_TAPS * 4); tap < stop; tap += 4) {
          const bytes = v128.xor(v128.load(base + load<usize>(tap)), flips);
          low = i16x8.add(low, zipLow(bytes, none));
          high = i16x8.add(high, zipHigh(bytes, none));
        }
        a = i32x4.add(a, zipLowWords(low, none));
        b = i32x4.add(b, zipHighWords(low, none));
        c = i32x4.add(c, zipLowWords(high, none));
        d = i32x4.add(d, zipHighWords(high, none));
      }
      a = f32x4.mul(f32x4.convert_i32x4_s(a), factors);
      b = f32x4.mul(f32x4.convert_i32x4_s(b), factors);
      c = f32x4.mul(f32x4.convert_i32x4_s(c), factors);
      d = f32x4.mul(f32x4.convert_i32x4_s(d), factors);
      storeBytes(to + at, channels - at, v128.xor(toBytes(a, b, c, d, least, rounder, shift), flips));
    }
  }
}

/**
 * `y` and `x` have one `type`, and `y` has elements. The window has at most 2²³ taps. A maximum needs no scales or zero
 * points, and of nothing but padding is the least byte.
 */
export function poolBytes(
  pooling: Pooling,
  window: usize,
  images: u32,
  channels: u32,
  type: TypeCode,
  y: usize,
  yScale: f32,
  yZero: i32,
  x: usize,
  xScale: f32,
  xZero: i32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Pool>();
  job.pooling = pooling;
  job.window = changetype<Window>(window);
  job.images = images;
  job.channels = channels;
  job.flip = flipOf(type);
  job.y = y;
  job.x = x;
  job.yScale = yScale;
  job.xScale = xScale;
  job.yZero = yZero + job.flip;
  job.xZero = xZero + job.flip;
  const task = pooling === Pooling.Maximum ? findMaxima : findMeans;
  const work = u64(roundUp(channels, 16)) * (job.window.taps + 4);
  forEachRange(task, changetype<usize>(job), images * job.window.outputs, work);
  releaseScratch(mark);
}

@unmanaged
class Runs {
  length: u32;
  flip: i32;
  y: usize;
  x: usize;
  /** Steps of `y` in a step of a run's total. */
  factor: f32;
  /** Unsigned. */
  yZero: i32;
  xZero: i32;
}

// @inline
function sumsOfFours(bytes: v128): v128 {
  return i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(bytes));
}

function findRunMeans(context: usize, first: u32, end: u32): void {
  const job = changetype<Runs>(context);
  const length = job.length;
  const flips = i8x16.splat(i8(job.flip));
  const starts = i32x4.splat(-job.xZero * length);
  const factors = f32x4.splat(job.factor);
  const least = f32x4.splat(-f32(job.yZero));
  const rounder = f32x4.splat(ROUNDER);
  const shift = shiftFor(job.yZero);
  // A run's last vector overlaps the one before it. These are the lanes that only it has.
  const fresh = i8x16.le_u(
    i8x16(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),
    i8x16.splat(i8((length - 1) & 15)),
  );
  for (let run = first; run < end; run++) {
    let from = job.x + run * length;
    const last = from + length - 16;
    let sums = sumsOfFours(v128.and(v128.xor(v128.load(last), flips), fresh));
    for (; from < last; from += 16) sums = i32x4.add(sums, sumsOfFours(v128.xor(v128.load(from), flips)));
    sums = i32x4.add(sums, v128.shuffle<u32>(sums, sums, 2, 3, 0, 1));
    sums = i32x4.add(sums, v128.shuffle<u32>(sums, sums, 1, 0, 3, 2));
    const mean = f32x4.mul(f32x4.convert_i32x4_s(i32x4.add(sums, starts)), factors);
    v128.store8_lane(job.y + run, v128.xor(toBytes(mean, mean, mean, mean, least, rounder, shift), flips), 0);
  }
}

/** The means of `runs` runs, at least one, of `length` bytes from 16 to 2²³. They are those that `poolBytes` gives. */
export function averageRuns(
  runs: u32,
  length: u32,
  type: TypeCode,
  y: usize,
  yScale: f32,
  yZero: i32,
  x: usize,
  xScale: f32,
  xZero: i32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Runs>();
  job.length = length;
  job.flip = flipOf(type);
  job.y = y;
  job.x = x;
  job.factor = xScale / (yScale * f32(length));
  job.yZero = yZero + job.flip;
  job.xZero = xZero + job.flip;
  forEachRange(findRunMeans, changetype<usize>(job), runs, length + 64);
  releaseScratch(mark);
}
