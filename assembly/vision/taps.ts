// A sample of an image is a weighted sum of a few of its pixels, its taps, which are the same for every channel. So
// the taps of many samples are listed once, and then blended for a vector of channels at a time.
import { TypeCode } from "../abi/core";
import { copyMatrix } from "../copy/copy";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { relaxedMultiplyAdd, splat } from "../simd/lanes";

const LINE_BYTES: u32 = 64;

/** A tap is the pixel's offset in bytes, and then its weight. */
// @inline
export function tapBytes<T>(): usize {
  return 2 * sizeof<T>();
}

// @inline
export function weightOf<T>(tap: usize): T {
  return load<T>(tap, sizeof<T>());
}

/** Gives the end of the list, as do all the functions that add to one. */
// @inline
export function addTap<T>(to: usize, offset: usize, weight: T): usize {
  store<u32>(to, offset);
  store<T>(to, weight, sizeof<T>());
  return to + tapBytes<T>();
}

/** Adds the taps of linear interpolation along an axis outside which all is zero. */
// @inline
export function addLinearTaps<T>(to: usize, coordinate: T, extent: u32, step: usize): usize {
  if (!(coordinate > -1 && coordinate < <T>extent)) return to;
  const below = floor<T>(coordinate);
  const index = i32(below);
  if (u32(index) < extent) to = addTap<T>(to, index * step, 1 - (coordinate - below));
  if (u32(index + 1) < extent) to = addTap<T>(to, (index + 1) * step, coordinate - below);
  return to;
}

/** Adds the taps over two sets of axes together: every pair of one from each list. */
// @inline
export function addPairs<T>(to: usize, outer: usize, outerEnd: usize, inner: usize, innerEnd: usize): usize {
  for (; outer < outerEnd; outer += tapBytes<T>()) {
    const offset = load<u32>(outer);
    const weight = weightOf<T>(outer);
    for (let tap = inner; tap < innerEnd; tap += tapBytes<T>()) {
      to = addTap<T>(to, offset + load<u32>(tap), weight * weightOf<T>(tap));
    }
  }
  return to;
}

/** The lists of taps of consecutive samples, and where their values go. Steps are in bytes. */
@unmanaged
export class Samples {
  count: u32;
  /** Where the first list starts, and then where each ends. */
  bounds: usize;
  /** Between the channels of a pixel. */
  channelStep: usize;
  /** Between the values of one sample's channels, and between those of one channel's samples. */
  toChannelStep: usize;
  toSampleStep: usize;

  /** Empties it, and gives where the first list starts. */
  @inline restart(): usize {
    this.count = 0;
    return load<usize>(this.bounds);
  }

  @inline endSample(end: usize): void {
    store<usize>(this.bounds + ++this.count * 4, end);
  }
}

/** A record in this thread's scratch, with room for `count` samples that have `taps` taps among them. */
export function samplesFor<T>(
  count: u32,
  taps: u64,
  channelStep: usize,
  toChannelStep: usize,
  toSampleStep: usize,
): Samples {
  const samples = scratchRecord<Samples>();
  samples.bounds = scratch((u64(count) + 1) * 4);
  store<usize>(samples.bounds, scratch(taps * tapBytes<T>()));
  samples.channelStep = channelStep;
  samples.toChannelStep = toChannelStep;
  samples.toSampleStep = toSampleStep;
  return samples;
}

/** `second` to `fourth` are how far the other lanes lie from the first. */
// @inline
function loadLanes<T>(from: usize, second: usize, third: usize, fourth: usize): v128 {
  const pair = v128.load_lane<T>(from + second, v128.load_zero<T>(from), 1);
  if (sizeof<T>() === 8) return pair;
  return v128.load32_lane(from + fourth, v128.load32_lane(from + third, pair, 2), 3);
}

/** Writes the first `lanes` lanes. */
// @inline
function storeLanes<T>(to: usize, step: usize, lanes: u32, values: v128): void {
  v128.store_lane<T>(to, values, 0);
  if (lanes > 1) v128.store_lane<T>(to + step, values, 1);
  if (sizeof<T>() === 4 && lanes > 2) v128.store32_lane(to + 2 * step, values, 2);
  if (sizeof<T>() === 4 && lanes > 3) v128.store32_lane(to + 3 * step, values, 3);
}

/** For up to a vector of channels, with any step between them. */
function blendLanes<T>(samples: Samples, takesGreatest: bool, lanes: u32, to: usize, from: usize): void {
  // Lanes past the last channel repeat it.
  const second = min<u32>(1, lanes - 1) * samples.channelStep;
  const third = min<u32>(2, lanes - 1) * samples.channelStep;
  const fourth = (lanes - 1) * samples.channelStep;
  const toChannelStep = samples.toChannelStep;
  const toSampleStep = samples.toSampleStep;
  let bound = samples.bounds;
  let tap = load<usize>(bound);
  for (const last = bound + samples.count * 4; bound < last; bound += 4, to += toSampleStep) {
    const end = load<usize>(bound, 4);
    let values = i32x4.splat(0);
    if (takesGreatest && tap < end) values = splat<T>(-Infinity);
    for (; tap < end; tap += tapBytes<T>()) {
      const weight = v128.load_splat<T>(tap, sizeof<T>());
      const pixel = loadLanes<T>(from + load<u32>(tap), second, third, fourth);
      if (takesGreatest) values = v128.max<T>(values, v128.mul<T>(weight, pixel));
      else values = relaxedMultiplyAdd<T>(weight, pixel, values);
    }
    storeLanes<T>(to, toChannelStep, lanes, values);
  }
}

/** The sums for four vectors of channels that lie side by side, and stay so. They have the bits of `blendLanes`. */
function blendLine<T>(samples: Samples, to: usize, toSampleStep: usize, from: usize): void {
  let bound = samples.bounds;
  let tap = load<usize>(bound);
  for (const last = bound + samples.count * 4; bound < last; bound += 4, to += toSampleStep) {
    let sums0 = i32x4.splat(0);
    let sums1 = sums0;
    let sums2 = sums0;
    let sums3 = sums0;
    for (const end = load<usize>(bound, 4); tap < end; tap += tapBytes<T>()) {
      const weight = v128.load_splat<T>(tap, sizeof<T>());
      const pixel = from + load<u32>(tap);
      sums0 = relaxedMultiplyAdd<T>(weight, v128.load(pixel), sums0);
      sums1 = relaxedMultiplyAdd<T>(weight, v128.load(pixel, 16), sums1);
      sums2 = relaxedMultiplyAdd<T>(weight, v128.load(pixel, 32), sums2);
      sums3 = relaxedMultiplyAdd<T>(weight, v128.load(pixel, 48), sums3);
    }
    v128.store(to, sums0);
    v128.store(to, sums1, 16);
    v128.store(to, sums2, 32);
    v128.store(to, sums3, 48);
  }
}

/** `blendLine` for a result in planes. Writing to all of them for each sample would overfill a set of the cache. */
function blendLineToPlanes<T>(samples: Samples, to: usize, from: usize): void {
  const mark = scratchMark();
  const type = sizeof<T>() === 4 ? TypeCode.Float32 : TypeCode.Float64;
  const lines = scratch(u64(samples.count) * LINE_BYTES);
  blendLine<T>(samples, lines, LINE_BYTES, from);
  // biome-ignore format: the extents, then one line for each matrix
  copyMatrix(
    LINE_BYTES / sizeof<T>(), samples.count,
    type, to, samples.toChannelStep, samples.toSampleStep,
    type, lines, sizeof<T>(), LINE_BYTES,
  );
  releaseScratch(mark);
}

/** Writes the sum of each sample's terms, or their greatest, for `channels` channels. Without taps it is zero. */
export function blend<T>(samples: Samples, takesGreatest: bool, channels: u32, to: usize, from: usize): void {
  const lanes = u32(16 / sizeof<T>());
  const hasLines = !takesGreatest && samples.channelStep === sizeof<T>();
  while (channels > 0) {
    const done: u32 = hasLines && channels >= 4 * lanes ? 4 * lanes : min(channels, lanes);
    if (done <= lanes) blendLanes<T>(samples, takesGreatest, done, to, from);
    else if (samples.toChannelStep === sizeof<T>()) blendLine<T>(samples, to, samples.toSampleStep, from);
    else blendLineToPlanes<T>(samples, to, from);
    channels -= done;
    to += done * samples.toChannelStep;
    from += done * samples.channelStep;
  }
}
