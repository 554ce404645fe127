// Pooling regions of interest, each into a fixed grid of bins. A bin's taps are the pairs of those along its two axes.
import { TypeCode } from "../abi/core";
import { RegionPooling } from "../abi/vision";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../jobs/work";
import { addPairs, addTap, blend, samplesFor, tapBytes, weightOf } from "./taps";

/** The arguments of `poolRegions`. */
@unmanaged
class Regions {
  type: i32;
  pooling: RegionPooling;
  isHalfPixel: bool;
  ratio: u32;
  scale: f64;
  channels: u32;
  hasChannelsLast: bool;
  height: u32;
  width: u32;
  rows: u32;
  columns: u32;
  y: usize;
  x: usize;
  boxes: usize;
  images: usize;
}

/** Adds a tap to the list that begins at `list`. Neighbouring samples share pixels, so it may only add to a weight. */
function mergeTap<T>(list: usize, to: usize, offset: usize, weight: T): usize {
  for (let tap = to, tries = 0; tap > list && tries < 2; tries++) {
    tap -= tapBytes<T>();
    if (load<u32>(tap) !== offset) continue;
    addTap<T>(tap, offset, weightOf<T>(tap) + weight);
    return to;
  }
  return addTap<T>(to, offset, weight);
}

/** How many samples of a bin can be near enough to an axis to matter. Without a ratio they are over half a pixel apart. */
// @inline
function mostSamples(job: Regions, extent: u32): u64 {
  return job.ratio ? u64(job.ratio) : 2 * u64(extent) + 8;
}

/** Adds the taps of evenly spaced samples of a bin. One up to a pixel outside has the edge's value, and others zero. */
function addSampledTaps<T>(job: Regions, list: usize, start: T, length: T, extent: u32, step: usize): usize {
  const count = job.ratio ? <T>job.ratio : ceil<T>(length);
  const skipped = job.ratio ? <T>0 : max<T>(floor<T>(((-3 - start) * count) / length), 0);
  const left = min<T>(count - skipped, <T>mostSamples(job, extent));
  let isAnyOutside = count > 0 && (skipped > 0 || left < count);
  let to = list;
  for (let taken: u32 = 0; <T>taken < left; taken++) {
    const coordinate = start + ((skipped + <T>taken + <T>0.5) * length) / count;
    if (!(coordinate >= -1 && coordinate <= <T>extent)) {
      isAnyOutside = true;
      continue;
    }
    const below = min(u32(max<T>(coordinate, 0)), extent - 1);
    const above = min(below + 1, extent - 1);
    const share = above > below ? max<T>(coordinate, 0) - <T>below : <T>0;
    if (job.pooling === RegionPooling.Mean) {
      to = mergeTap<T>(list, mergeTap<T>(list, to, below * step, (1 - share) / count), above * step, share / count);
    } else {
      to = addTap<T>(addTap<T>(to, below * step, 1 - share), above * step, share);
    }
  }
  return isAnyOutside && job.pooling !== RegionPooling.Mean ? addTap<T>(to, 0, 0) : to;
}

/** Adds a tap for each pixel from `start` up to `end`, which are whole. */
function addWholeTaps<T>(to: usize, start: T, end: T, extent: u32, step: usize): usize {
  if (!(start < <T>extent)) return to;
  for (let index = u32(max<T>(start, 0)); index < extent && <T>index < end; index++) {
    to = addTap<T>(to, index * step, 1);
  }
  return to;
}

/** To the nearest whole number, and from a half away from zero. */
// @inline
function rounded<T>(value: T): T {
  return trunc<T>(value + copysign<T>(<T>0.5, value));
}

/** Room in scratch for the lists of an axis. It starts with their bounds: where the first begins, and where each ends. */
function listsFor<T>(job: Regions, bins: u32, extent: u32): usize {
  const bounds = scratch((u64(bins) + 1) * 4);
  store<usize>(bounds, scratch(u64(bins) * (2 * mostSamples(job, extent) + 8) * tapBytes<T>()));
  return bounds;
}

/** Lists the taps of each bin along an axis, of a box from `low` to `high`. Gives how many there are. */
function listAxis<T>(job: Regions, bounds: usize, bins: u32, low: T, high: T, extent: u32, step: usize): u64 {
  const isWhole = job.pooling === RegionPooling.GreatestElement;
  const shift = <T>(job.isHalfPixel ? 0.5 : 0);
  const start = isWhole ? rounded<T>(low * <T>job.scale) : low * <T>job.scale - shift;
  const end = isWhole ? rounded<T>(high * <T>job.scale) + 1 : high * <T>job.scale - shift;
  const length = (job.isHalfPixel ? end - start : max<T>(end - start, 1)) / <T>bins;
  let to = load<usize>(bounds);
  for (let bin: u32 = 0; bin < bins; bin++) {
    const edge = <T>bin * length;
    if (isWhole) to = addWholeTaps<T>(to, start + floor<T>(edge), start + ceil<T>(<T>(bin + 1) * length), extent, step);
    else to = addSampledTaps<T>(job, to, start + edge, length, extent, step);
    store<usize>(bounds + bin * 4, to, 4);
  }
  return (to - load<usize>(bounds)) / tapBytes<T>();
}

function poolEach<T>(job: Regions, first: u32, end: u32): void {
  const size = sizeof<T>();
  const planeBytes = job.height * job.width * size;
  const step = job.hasChannelsLast ? job.channels * size : size;
  const bins = job.rows * job.columns;
  const down = listsFor<T>(job, job.rows, job.height);
  const across = listsFor<T>(job, job.columns, job.width);
  const mark = scratchMark();
  for (let region = first; region < end; region++) {
    const box = job.boxes + region * 4 * size;
    const count =
      listAxis<T>(job, down, job.rows, load<T>(box + size), load<T>(box + 3 * size), job.height, job.width * step) *
      listAxis<T>(job, across, job.columns, load<T>(box), load<T>(box + 2 * size), job.width, step);
    const samples = samplesFor<T>(bins, count, job.hasChannelsLast ? size : planeBytes, bins * size, size);
    let taps = samples.restart();
    for (let row = down; row < down + job.rows * 4; row += 4) {
      for (let column = across; column < across + job.columns * 4; column += 4) {
        taps = addPairs<T>(taps, load<usize>(row), load<usize>(row, 4), load<usize>(column), load<usize>(column, 4));
        samples.endSample(taps);
      }
    }
    const from = job.x + load<u32>(job.images + region * 4) * job.channels * planeBytes;
    blend<T>(
      samples,
      job.pooling !== RegionPooling.Mean,
      job.channels,
      job.y + region * job.channels * bins * size,
      from,
    );
    releaseScratch(mark);
  }
}

function poolRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Regions>(context);
  if (job.type === TypeCode.Float32) poolEach<f32>(job, first, end);
  else poolEach<f64>(job, first, end);
}

/**
 * `x` is `[any, channels, height, width]`, or has its channels last, and `y` is `[regions, channels, rows, columns]`.
 * Each region has four `boxes` (left, top, right and bottom, which `scale` turns into pixels) and an int32 in `images`,
 * which is in range. A bin has `ratio` samples along each axis, or one for each pixel if that is zero.
 */
export function poolRegions(
  type: i32,
  pooling: i32,
  isHalfPixel: i32,
  ratio: u32,
  scale: f64,
  regions: u32,
  channels: u32,
  hasChannelsLast: i32,
  height: u32,
  width: u32,
  rows: u32,
  columns: u32,
  y: usize,
  x: usize,
  boxes: usize,
  images: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Regions>();
  job.type = type;
  job.pooling = pooling;
  job.isHalfPixel = isHalfPixel !== 0;
  job.ratio = ratio;
  job.scale = scale;
  job.channels = channels;
  job.hasChannelsLast = hasChannelsLast !== 0;
  job.height = height;
  job.width = width;
  job.rows = rows;
  job.columns = columns;
  job.y = y;
  job.x = x;
  job.boxes = boxes;
  job.images = images;
  forEachRange(poolRange, changetype<usize>(job), regions, u64(rows * columns) * (u64(channels) + 16) * 32);
  releaseScratch(mark);
}
