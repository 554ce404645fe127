// An integer layer as a product of matrices, whose rows are those of `x` or the patches under a window.
import { TypeCode } from "../abi/core";
import { scratch } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { blockSize, roundUp, threadsFor } from "../jobs/work";
import { Window } from "../nn/window";
import { blockOf } from "./block";
import { FINISHED_COLUMNS, SPARE_ROWS } from "./finish";
import { Job } from "./job";
import { Taps } from "./taps";
import { STRIP_ROWS } from "./tile";

/** A block's weights stay in the second cache while its rows go by. */
const WEIGHT_BYTES: u32 = 196608;
/** Each block prepares its own rows, and needs this many columns to repay that. */
const FEWEST_COLUMNS: u32 = 128;
/** And this many rows, to repay fetching its weights. */
const FEWEST_ROWS: u32 = 64;
/** Multiply-adds in a block of a small layer. */
const BLOCK_WORK: u32 = 1 << 21;
/** A band is the rows whose patches and sums are in the nearest cache together. */
const BAND_BYTES: u32 = 12288;

function rowsOf(job: Job): u32 {
  return job.window ? job.images * changetype<Window>(job.window).outputs : job.images;
}

/** Whether the patches are the pixels themselves. */
function isPointwise(window: Window): bool {
  const hasStrides = window.x.stride * window.y.stride * window.z.stride > 1;
  return window.taps === 1 && !hasStrides && !window.touchesPadding && window.outputs === window.inputs;
}

/** Copies the next `rows` patches, of `channels` from the channel `first` on. It may write 16 bytes past the last. */
function gatherPatches(taps: Taps, rows: u32, first: u32, channels: u32, to: usize, pitch: usize, fill: u8): void {
  const window = taps.window;
  const joined = channels === taps.channels && window.x.dilation === 1 ? window.x.kernel : 1;
  const tableBytes = window.taps * 4;
  const fills = i8x16.splat(fill);
  for (; rows > 0; rows--, to += pitch) {
    taps.advance();
    const together = taps.isInside ? joined : 1;
    const bytes = together * channels;
    const base = taps.base + first;
    let target = to;
    for (let tap = taps.offsets, end = tap + tableBytes; tap < end; tap += together * 4, target += bytes) {
      const from = base + load<usize>(tap);
      for (let at: usize = 0; at < bytes; at += 16) v128.store(target + at, v128.load(from + at));
    }
    v128.store(target, fills);
  }
}

function multiplyBlock(context: usize, chunk: u32): void {
  const job = changetype<Job>(context);
  const weights = job.weights;
  const window = changetype<Window>(job.window);
  const rows = rowsOf(job);
  const down = piecesOf(rows, job.blockRows);
  const along = piecesOf(weights.columns, job.blockColumns);
  const group = chunk / down / along;
  const left = ((chunk / down) % along) * job.blockColumns;
  const top = (chunk % down) * job.blockRows;
  const bottom = min(top + job.blockRows, rows);
  const columns = min(job.blockColumns, weights.columns - left);
  const column = group * weights.paddedColumns + left;

  const gathers = job.window !== null && !isPointwise(window);
  // Gathered patches are filled up with the zero point.
  const depth = gathers ? roundUp(weights.depth, 16) : weights.depth;
  const rowPitch = gathers ? depth : job.channels;
  const pitch = roundUp(columns, FINISHED_COLUMNS) * 4;
  const band = roundUp(BAND_BYTES / (depth + pitch) + 1, STRIP_ROWS);
  const bandSums = scratch((band + SPARE_ROWS) * pitch);
  const patches = gathers ? scratch(u64(band) * depth + 16) : 0;
  const taps = gathers ? job.tapsFrom(top, window) : null;
  const groupChannels = job.channels / weights.groups;
  const x = job.x + group * (job.window ? groupChannels : rows * depth);
  const y = group * weights.columns * (job.window ? 1 : rows) + left;
  const block = blockOf(job, column, columns, bottom - top, depth);
  const finish = job.finish;
  const keepsSums = finish.type === TypeCode.Int32 && !finish.pixels && columns % FINISHED_COLUMNS === 0;

  for (let first = top; first < bottom; first += band) {
    const count = min(band, bottom - first);
    if (taps) gatherPatches(taps, count, group * groupChannels, groupChannels, patches, depth, u8(job.zero ^ job.flip));
    const source = gathers ? patches : x + first * rowPitch;
    const element = y + first * finish.pitch;
    if (keepsSums && count % STRIP_ROWS === 0) {
      block.multiply(count, source, rowPitch, finish.y + element * 4, finish.pitch * 4);
    } else {
      block.multiply(count, source, rowPitch, bandSums, pitch);
      finish.apply(element, count, columns, column, bandSums, pitch);
    }
  }
}

export function multiply(job: Job): void {
  const weights = job.weights;
  const rows = rowsOf(job);
  const groups = weights.groups;
  const columns = weights.columns;
  const threads = threadsFor((u64(max(rows, STRIP_ROWS)) * groups * columns * (weights.depth + 16)) / 2);
  // Each thread reads all of the operand that they do not share out, so that had better be the smaller one.
  const sharesColumns = groups === 1 && columns > rows && columns >= threads * FINISHED_COLUMNS;
  const widest = max(WEIGHT_BYTES / (weights.depth + 64), FEWEST_COLUMNS);
  job.blockColumns = blockSize(columns, widest, FINISHED_COLUMNS, sharesColumns ? threads : 1);
  const across = groups * piecesOf(columns, job.blockColumns);
  const tallest = max(BLOCK_WORK / weights.depth / job.blockColumns, FEWEST_ROWS);
  job.blockRows = blockSize(rows, tallest, STRIP_ROWS, across % threads ? threads : 1);
  forEachChunk(multiplyBlock, changetype<usize>(job), across * piecesOf(rows, job.blockRows), threads > 1);
}
