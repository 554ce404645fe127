// A convolution of each channel on its own. The vectors lie along the channels, and taps are taken two at a time.
import { scratch, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { forEachRange, roundUp } from "../jobs/work";
import { Window } from "../nn/window";
import { zipHigh, zipLow } from "./bytes";
import { SPARE_ROWS } from "./finish";
import { Job } from "./job";
import { addPairs } from "./tile";
import { PANEL_COLUMNS, pairedZeros, Weights } from "./weights";

const CHANNELS: u32 = 16;
/** Of the sums that are finished together. */
const BAND_BYTES: u32 = 8192;

@unmanaged
class Depthwise {
  job: Job;
  /** For each `CHANNELS` channels and each pair of taps: each channel's two 16-bit weights, less its zero point. */
  weights: usize;
}

function widenWeights(weights: Weights): usize {
  const pairs = piecesOf(weights.depth, 2);
  const wide = scratch(u64(roundUp(weights.columns, CHANNELS)) * pairs * 4);
  const lastTaps = i32x4.splat(weights.depth & 1 ? 0xffff : -1);
  for (let column: u32 = 0; column < weights.paddedColumns; column += 4) {
    const zeros = pairedZeros(weights, column);
    let from = weights.panelAt(column & -PANEL_COLUMNS) + (column % PANEL_COLUMNS) * 2;
    let to = wide + ((column & -CHANNELS) * pairs + (column % CHANNELS)) * 4;
    for (let left = pairs; left > 0; left--, from += 16, to += CHANNELS * 4) {
      const centred = i16x8.sub(v128.load8x8_s(from), zeros);
      v128.store(to, left > 1 ? centred : v128.and(centred, lastTaps));
    }
  }
  return wide;
}

/** `T` is that of the bytes. */
// @inline
function loadUnsigned<T>(from: usize, flips: v128): v128 {
  return isSigned<T>() ? v128.xor(v128.load(from), flips) : v128.load(from);
}

function sumPixel<T>(
  channels: u32,
  pairs: u32,
  base: usize,
  offsets: usize,
  weights: usize,
  starts: usize,
  sums: usize,
): void {
  const none = i32x4.splat(0);
  const flips = i8x16.splat(-128);
  const end = offsets + pairs * 8;
  for (const stop = sums + channels * 4; sums < stop; base += CHANNELS, starts += CHANNELS * 4, sums += CHANNELS * 4) {
    let a = v128.load(starts);
    let b = v128.load(starts, 16);
    let c = v128.load(starts, 32);
    let d = v128.load(starts, 48);
    let tap = offsets;
    do {
      const first = loadUnsigned<T>(base + load<usize>(tap), flips);
      const second = loadUnsigned<T>(base + load<usize>(tap, 4), flips);
      const low = zipLow(first, second);
      const high = zipHigh(first, second);
      a = addPairs(a, zipLow(low, none), v128.load(weights));
      b = addPairs(b, zipHigh(low, none), v128.load(weights, 16));
      c = addPairs(c, zipLow(high, none), v128.load(weights, 32));
      d = addPairs(d, zipHigh(high, none), v128.load(weights, 48));
      weights += CHANNELS * 4;
      tap += 8;
    } while (tap !== end);
    v128.store(sums, a);
    v128.store(sums, b, 16);
    v128.store(sums, c, 32);
    v128.store(sums, d, 48);
  }
}

function convolvePixels(context: usize, first: u32, end: u32): void {
  const job = changetype<Depthwise>(context).job;
  const weights = changetype<Depthwise>(context).weights;
  const channels = job.channels;
  const pairs = piecesOf(job.weights.depth, 2);
  const pitch = roundUp(channels, CHANNELS) * 4;
  const band = roundUp(BAND_BYTES / pitch + 1, 4);
  const sums = scratch((band + SPARE_ROWS) * pitch);
  const taps = job.tapsFrom(first, changetype<Window>(job.window));
  for (; first < end; first += band) {
    const count = min(band, end - first);
    for (let to = sums, stop = sums + count * pitch; to < stop; to += pitch) {
      taps.advance();
      if (job.flip) sumPixel<i8>(channels, pairs, taps.base, taps.offsets, weights, job.starts, to);
      else sumPixel<u8>(channels, pairs, taps.base, taps.offsets, weights, job.starts, to);
    }
    job.finish.apply(first * channels, count, channels, 0, sums, pitch);
  }
}

export function convolveDepthwise(job: Job): void {
  const depthwise = scratchRecord<Depthwise>();
  depthwise.job = job;
  depthwise.weights = widenWeights(job.weights);
  job.recentre(0);
  const pixels = job.images * changetype<Window>(job.window).outputs;
  const work = u64(roundUp(job.channels, CHANNELS)) * (2 * job.weights.depth + 4);
  forEachRange(convolvePixels, changetype<usize>(depthwise), pixels, work);
}
