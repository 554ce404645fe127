// Sampling an image of one to three axes at a grid of coordinates.
import { TypeCode } from "../abi/core";
import { Interpolation, Outside } from "../abi/vision";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { forEachRange } from "../jobs/work";
import { addLinearTaps, addPairs, addTap, blend, samplesFor, tapBytes } from "./taps";

/** The taps of this many places stay in the nearest cache while the channels go by. */
const BLOCK: u32 = 256;
/** The slope of Keys's cubic at a distance of 1. */
const CUBIC_SLOPE: f64 = -0.75;

/** The arguments of `sampleGrid`. */
@unmanaged
class Grid {
  type: i32;
  interpolation: Interpolation;
  outside: Outside;
  alignsCorners: bool;
  rank: u32;
  depth: u32;
  height: u32;
  width: u32;
  channels: u32;
  hasChannelsLast: bool;
  places: u32;
  y: usize;
  x: usize;
  grid: usize;

  /** The most taps that a sample has. */
  @inline get taps(): u32 {
    if (this.interpolation === Interpolation.Nearest) return 1;
    return 1 << (this.interpolation === Interpolation.Cubic ? 2 * this.rank : this.rank);
  }
}

/** Brings a coordinate onto an axis: by mirroring it about the ends, if that is asked for, and then by clipping it. */
function confine<T>(job: Grid, coordinate: T, extent: u32): T {
  if (job.outside === Outside.Reflection) {
    const start = <T>(job.alignsCorners ? 0 : -0.5);
    const span = <T>(job.alignsCorners ? extent - 1 : extent);
    const distance = abs<T>(coordinate - start);
    const folded = distance - 2 * span * floor<T>(distance / (2 * span));
    coordinate = start + (folded > span ? 2 * span - folded : folded);
  }
  return coordinate > 0 ? min<T>(coordinate, <T>(extent - 1)) : 0;
}

/** Adds the tap at a whole coordinate, unless it is outside. */
// @inline
function addInside<T>(to: usize, index: T, weight: T, extent: u32, step: usize): usize {
  return index >= 0 && index < <T>extent ? addTap<T>(to, min(u32(index), extent - 1) * step, weight) : to;
}

/** Unlike the other interpolations, it confines each tap and not the coordinate. */
function addCubicTaps<T>(job: Grid, to: usize, coordinate: T, extent: u32, step: usize): usize {
  const a = <T>CUBIC_SLOPE;
  const below = floor<T>(coordinate);
  for (let tap = -1; tap <= 2; tap++) {
    const d = abs<T>(coordinate - below - <T>tap);
    const weight = d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (d - 1) * (d - 2) * (d - 2);
    const index = below + <T>tap;
    to = addInside<T>(to, job.outside === Outside.Zeros ? index : confine<T>(job, index, extent), weight, extent, step);
  }
  return to;
}

/** Adds the taps along one axis, whose ends are at a `share` of -1 and 1. */
// @inline
function addAxisTaps<T>(job: Grid, to: usize, share: T, extent: u32, step: usize): usize {
  if (Number.isNaN(share)) return addTap<T>(to, 0, share);
  const half = <T>0.5;
  let coordinate = job.alignsCorners ? (share + 1) * half * <T>(extent - 1) : ((share + 1) * <T>extent - 1) * half;
  if (job.interpolation === Interpolation.Cubic) return addCubicTaps<T>(job, to, coordinate, extent, step);
  if (job.outside !== Outside.Zeros) coordinate = confine<T>(job, coordinate, extent);
  if (job.interpolation === Interpolation.Linear) return addLinearTaps<T>(to, coordinate, extent, step);
  return addInside<T>(to, nearest<T>(coordinate), 1, extent, step);
}

function sampleBlocks<T>(job: Grid, first: u32, end: u32): void {
  const size = sizeof<T>();
  const rank = job.rank;
  const planeBytes = job.depth * job.height * job.width * size;
  const step = job.hasChannelsLast ? job.channels * size : size;
  const rowStep = job.width * step;
  const samples = samplesFor<T>(
    BLOCK,
    BLOCK * job.taps,
    job.hasChannelsLast ? size : planeBytes,
    job.places * size,
    size,
  );
  // The taps along each axis, and those over the outer two of three.
  const across = scratch(28 * tapBytes<T>());
  const down = across + 4 * tapBytes<T>();
  const deep = down + 4 * tapBytes<T>();
  const outer = deep + 4 * tapBytes<T>();
  const blocks = piecesOf(job.places, BLOCK);

  for (let block = first; block < end; block++) {
    const image = block / blocks;
    const place = (block % blocks) * BLOCK;
    let point = job.grid + (image * job.places + place) * rank * size;
    let taps = samples.restart();
    for (let left = min(BLOCK, job.places - place); left > 0; left--, point += rank * size) {
      const acrossEnd = addAxisTaps<T>(job, across, load<T>(point), job.width, step);
      const downEnd =
        rank > 1 ? addAxisTaps<T>(job, down, load<T>(point + size), job.height, rowStep) : addTap<T>(down, 0, 1);
      if (rank < 3) {
        taps = addPairs<T>(taps, down, downEnd, across, acrossEnd);
      } else {
        const deepEnd = addAxisTaps<T>(job, deep, load<T>(point + 2 * size), job.depth, job.height * rowStep);
        taps = addPairs<T>(taps, outer, addPairs<T>(outer, deep, deepEnd, down, downEnd), across, acrossEnd);
      }
      samples.endSample(taps);
    }
    const to = job.y + (image * job.channels * job.places + place) * size;
    blend<T>(samples, false, job.channels, to, job.x + image * job.channels * planeBytes);
  }
}

function sampleRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Grid>(context);
  if (job.type === TypeCode.Float32) sampleBlocks<f32>(job, first, end);
  else sampleBlocks<f64>(job, first, end);
}

/**
 * `x` is `[images, channels, depth, height, width]`, or has its channels last. The outer of those axes that its `rank`
 * lacks have one element. `grid` is `[images, places, rank]`, with the innermost coordinate first, and `y` is
 * `[images, channels, places]`.
 */
export function sampleGrid(
  type: i32,
  interpolation: i32,
  outside: i32,
  alignsCorners: i32,
  rank: u32,
  depth: u32,
  height: u32,
  width: u32,
  images: u32,
  channels: u32,
  hasChannelsLast: i32,
  places: u32,
  y: usize,
  x: usize,
  grid: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Grid>();
  job.type = type;
  job.interpolation = interpolation;
  job.outside = outside;
  job.alignsCorners = alignsCorners !== 0;
  job.rank = rank;
  job.depth = depth;
  job.height = height;
  job.width = width;
  job.channels = channels;
  job.hasChannelsLast = hasChannelsLast !== 0;
  job.places = places;
  job.y = y;
  job.x = x;
  job.grid = grid;
  const work = u64(min(BLOCK, places)) * job.taps * (64 + 8 * u64(channels));
  forEachRange(sampleRange, changetype<usize>(job), images * piecesOf(places, BLOCK), work);
  releaseScratch(mark);
}
