// Winograd's F(4×4, 3×3) in integers, which takes a quarter of the multiplications and is still exact.
//
// A tile of 4 by 4 outputs is Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A, for the 6 by 6 inputs d and the weights g. The fractions in G
// are moved to A, and that is multiplied by 24, so that all three are integers. Transformed inputs are then at most
// 100 × 128 and weights 49 × 255, which 16 bits hold. What comes out is 576 times the sum, modulo 2³². Multiplying by
// the inverse of 9 leaves 64 times the sum, so a sum below 2²⁵ is recovered; channels are taken in parts that ensure it.
import { WINDOW_AXES, WindowAxis } from "../abi/nn";
import { scratch } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { blockSize, roundUp, threadsFor } from "../jobs/work";
import { Axis, Window } from "../nn/window";
import { FINISHED_COLUMNS } from "./finish";
import { Job } from "./job";
import { Taps } from "./taps";
import { multiplyStrip, STRIP_ROWS, STRIP_STEP } from "./tile";
import { PANEL_COLUMNS, pairedZeros, Weights } from "./weights";

const SIDE: u32 = 4;
/** Of a transformed tile. */
const POINTS: u32 = 36;
/** 112 × 9 × 128 × 255 is below 2²⁵. */
const PART_CHANNELS: u32 = 112;
const INVERSE_OF_NINE: i32 = 0x38e38e39;
/** A block's transformed inputs stay in the second cache. */
const INPUT_BYTES: u32 = 196608;
/** A block transforms all its weights, and needs this many tiles to repay that. */
const FEWEST_TILES: u32 = 16;
/** Filters are taken `FINISHED_COLUMNS` at a time. This is a pixel's or a point's sums for them. */
const SUMS_BYTES: u32 = FINISHED_COLUMNS * 4;
/** Added to the step between points, whose rows would otherwise compete for a few sets of the cache. */
const STAGGER: u32 = 64;

/** In a group. */
// @inline
function channelsOf(job: Job): u32 {
  return job.channels / job.weights.groups;
}

function tilesOf(job: Job): u32 {
  const window = changetype<Window>(job.window);
  return job.images * window.z.output * piecesOf(window.y.output, SIDE) * piecesOf(window.x.output, SIDE);
}

export function suitsWinograd(job: Job): bool {
  const window = changetype<Window>(job.window);
  if (!window.isThreeByThree || window.x.stride !== 1 || channelsOf(job) & 1) return false;
  // The transforms of the weights take as long as 3 tiles, those of the sums as 12 channels, and of the inputs 8 filters.
  const transforms = 1 + 12 / f64(channelsOf(job)) + 8 / f64(job.weights.columns);
  const work = f64(roundUp(tilesOf(job), STRIP_ROWS) + 3) * POINTS * transforms;
  return work < f64(job.images * window.outputs) * 9;
}

function coverWithTiles(axis: Axis): void {
  store<u32>(changetype<usize>(axis) + WindowAxis.Output * 4, piecesOf(axis.output, SIDE));
  store<u32>(changetype<usize>(axis) + WindowAxis.Kernel * 4, SIDE + 2);
  store<u32>(changetype<usize>(axis) + WindowAxis.Stride * 4, SIDE);
}

/** The window, in scratch, whose taps are the inputs of a tile. */
function tileWindowOf(window: Window): Window {
  const bytes = WINDOW_AXES * WindowAxis.Words * 4;
  const tiles = changetype<Window>(scratch(bytes));
  memory.copy(changetype<usize>(tiles), changetype<usize>(window), bytes);
  coverWithTiles(tiles.y);
  coverWithTiles(tiles.x);
  return tiles;
}

/** Bᵀ d, written `step` bytes apart. */
// @inline
function storeInputs(to: usize, step: usize, d0: v128, d1: v128, d2: v128, d3: v128, d4: v128, d5: v128): void {
  const even = i16x8.sub(d4, d2);
  const odd = i16x8.shl(i16x8.sub(d3, d1), 1);
  const steepEven = i16x8.sub(d4, i16x8.shl(d2, 2));
  const steepOdd = i16x8.sub(d3, i16x8.shl(d1, 2));
  v128.store(to, i16x8.add(i16x8.shl(i16x8.sub(d0, d2), 2), even));
  v128.store(to + step, i16x8.add(steepEven, steepOdd));
  v128.store(to + 2 * step, i16x8.sub(steepEven, steepOdd));
  v128.store(to + 3 * step, i16x8.add(even, odd));
  v128.store(to + 4 * step, i16x8.sub(even, odd));
  v128.store(to + 5 * step, i16x8.sub(i16x8.sub(d5, d3), i16x8.add(odd, odd)));
}

// @inline
function loadSigned(from: usize, flips: v128): v128 {
  return i16x8.extend_low_i8x16_s(v128.xor(v128.load(from), flips));
}

/** Writes a tile's row of the strips of all points, which are `step` bytes apart. `spare` has a vector for each. */
function transformInputs(job: Job, taps: Taps, group: u32, to: usize, step: usize, spare: usize): void {
  const flips = i8x16.splat(i8(job.flip ^ 128));
  const channels = channelsOf(job);
  for (
    let base = taps.base + group * channels, left = i32(channels);
    left > 0;
    left -= 8, base += 8, to += STRIP_STEP
  ) {
    for (let row: u32 = 0, tap = taps.offsets; row < 6; row++, tap += 24) {
      // biome-ignore format: a row of the tile
      storeInputs(spare + row * 16, 96,
        loadSigned(base + load<usize>(tap), flips), loadSigned(base + load<usize>(tap, 4), flips),
        loadSigned(base + load<usize>(tap, 8), flips), loadSigned(base + load<usize>(tap, 12), flips),
        loadSigned(base + load<usize>(tap, 16), flips), loadSigned(base + load<usize>(tap, 20), flips));
    }
    for (let column: u32 = 0, at = spare; column < 6; column++, at += 96) {
      // biome-ignore format: a column of the tile
      storeInputs(to + column * step, 6 * step,
        v128.load(at), v128.load(at, 16), v128.load(at, 32), v128.load(at, 48), v128.load(at, 64), v128.load(at, 80));
    }
  }
}

/** G g, written `step` bytes apart. */
// @inline
function storeWeights(to: usize, step: usize, g0: v128, g1: v128, g2: v128): void {
  const ends = i16x8.add(g0, g2);
  const steepEnds = i16x8.add(g0, i16x8.shl(g2, 2));
  const twice = i16x8.add(g1, g1);
  v128.store(to, g0);
  v128.store(to + step, i16x8.add(ends, g1));
  v128.store(to + 2 * step, i16x8.sub(ends, g1));
  v128.store(to + 3 * step, i16x8.add(steepEnds, twice));
  v128.store(to + 4 * step, i16x8.sub(steepEnds, twice));
  v128.store(to + 5 * step, g2);
}

/** Writes a 16-bit panel for each point, `step` bytes apart, of `pairs` pairs from the channel `first` on. */
function transformWeights(
  weights: Weights,
  column: u32,
  first: u32,
  pairs: u32,
  to: usize,
  step: usize,
  spare: usize,
): void {
  const tapStep = (weights.depth / 9) * PANEL_COLUMNS;
  let from = weights.panelAt(column) + first * PANEL_COLUMNS;
  for (let half: u32 = 0; half < 2 * pairs; half++, from += 8, to += 16) {
    const zeros = pairedZeros(weights, column + (half & 1) * 4);
    for (let row: u32 = 0, at = from; row < 3; row++, at += 3 * tapStep) {
      const g0 = i16x8.sub(v128.load8x8_s(at), zeros);
      const g1 = i16x8.sub(v128.load8x8_s(at + tapStep), zeros);
      storeWeights(spare + row * 16, 48, g0, g1, i16x8.sub(v128.load8x8_s(at + 2 * tapStep), zeros));
    }
    for (let target = to, at = spare; at < spare + 6 * 48; target += step, at += 48) {
      storeWeights(target, 6 * step, v128.load(at), v128.load(at, 16), v128.load(at, 32));
    }
  }
}

/** 24 Aᵀ m, of six vectors that are `fromStep` bytes apart, written `step` apart. */
// @inline
function storeSums(to: usize, step: usize, from: usize, fromStep: usize, sixes: v128): void {
  const m1 = v128.load(from + fromStep);
  const m2 = v128.load(from + 2 * fromStep);
  const m3 = v128.load(from + 3 * fromStep);
  const m4 = v128.load(from + 4 * fromStep);
  const innerSum = i32x4.shl(i32x4.add(m1, m2), 2);
  const innerGap = i32x4.shl(i32x4.sub(m1, m2), 2);
  const outerSum = i32x4.add(m3, m4);
  const outerGap = i32x4.shl(i32x4.sub(m3, m4), 1);
  const last = i32x4.add(i32x4.mul(v128.load(from + 5 * fromStep), sixes), outerGap);
  v128.store(to, i32x4.sub(i32x4.add(i32x4.mul(v128.load(from), sixes), outerSum), innerSum));
  v128.store(to + step, i32x4.sub(outerGap, innerGap));
  v128.store(to + 2 * step, i32x4.sub(i32x4.shl(outerSum, 2), innerSum));
  v128.store(to + 3 * step, i32x4.sub(i32x4.shl(last, 2), innerGap));
}

// @inline
function addRecovered(earlier: v128, multiples: v128, inverse: v128): v128 {
  return i32x4.add(earlier, i32x4.shr_s(i32x4.mul(multiples, inverse), 6));
}

/**
 * Writes the sums of a tile's pixels from those of its `points`, which it spoils. They are added to `earlier`, whose
 * pixels are `earlierStep` bytes apart.
 */
function transformSums(to: usize, points: usize, earlier: usize, earlierStep: usize, spare: usize): void {
  const sixes = i32x4.splat(6);
  const inverse = i32x4.splat(INVERSE_OF_NINE);
  const line: usize = 6 * SUMS_BYTES;
  for (let at: usize = 0; at < line; at += 16) storeSums(spare + at, line, points + at, line, sixes);
  for (let row: u32 = 0; row < SIDE; row++) {
    for (let at: usize = 0; at < SUMS_BYTES; at += 16) {
      storeSums(points + row * SIDE * SUMS_BYTES + at, SUMS_BYTES, spare + row * line + at, SUMS_BYTES, sixes);
    }
  }
  for (
    const end = to + SIDE * SIDE * SUMS_BYTES;
    to < end;
    to += SUMS_BYTES, points += SUMS_BYTES, earlier += earlierStep
  ) {
    v128.store(to, addRecovered(v128.load(earlier), v128.load(points), inverse));
    v128.store(to, addRecovered(v128.load(earlier, 16), v128.load(points, 16), inverse), 16);
    v128.store(to, addRecovered(v128.load(earlier, 32), v128.load(points, 32), inverse), 32);
    v128.store(to, addRecovered(v128.load(earlier, 48), v128.load(points, 48), inverse), 48);
  }
}

function finishTile(job: Job, tile: u32, group: u32, column: u32, sums: usize): void {
  const window = changetype<Window>(job.window);
  const height = window.y.output;
  const width = window.x.output;
  const along = piecesOf(width, SIDE);
  const down = piecesOf(height, SIDE);
  const left = (tile % along) * SIDE;
  const top = ((tile / along) % down) * SIDE;
  const weights = job.weights;
  const filters = job.finish.pitch;
  const columns = min(FINISHED_COLUMNS, weights.columns - column);
  let first = (((tile / along / down) * height + top) * width + left) * filters + group * weights.columns + column;
  for (let rows = min(SIDE, height - top); rows > 0; rows--, first += width * filters, sums += SIDE * SUMS_BYTES) {
    job.finish.apply(first, min(SIDE, width - left), columns, group * weights.paddedColumns + column, sums, SUMS_BYTES);
  }
}

function convolveBlock(context: usize, chunk: u32): void {
  const job = changetype<Job>(context);
  const weights = job.weights;
  const channels = channelsOf(job);
  const along = piecesOf(weights.columns, job.blockColumns);
  const down = piecesOf(tilesOf(job), job.blockRows);
  const top = (chunk % down) * job.blockRows;
  const tiles = min(job.blockRows, tilesOf(job) - top);
  const group = chunk / down / along;
  const firstColumn = group * weights.paddedColumns;
  const left = ((chunk / down) % along) * job.blockColumns;
  const right = min(left + job.blockColumns, weights.columns);
  const part = blockSize(channels, PART_CHANNELS, 8, 1);

  const spare = scratch(POINTS * SUMS_BYTES);
  const nothing = scratch(SUMS_BYTES);
  memory.fill(nothing, 0, SUMS_BYTES);
  const points = scratch(STRIP_ROWS * POINTS * SUMS_BYTES);
  const tileBytes = SIDE * SIDE * SUMS_BYTES;
  // Only a tile that waits for another part needs a place of its own.
  const tileStep = part < channels ? tileBytes : 0;
  const sums = scratch(tileBytes + (tiles - 1) * tileStep);
  const inputStep = piecesOf(channels, 8) * STRIP_STEP + STAGGER;
  const inputs = scratch(u64(piecesOf(tiles, STRIP_ROWS)) * POINTS * inputStep);
  const panelStep = part * PANEL_COLUMNS * 2;
  const weightStep = 2 * panelStep + STAGGER;
  const transformed = scratch(POINTS * weightStep);

  const taps = job.tapsFrom(top, tileWindowOf(changetype<Window>(job.window)));
  for (let tile: u32 = 0; tile < tiles; tile++) {
    taps.advance();
    const row = inputs + (tile / STRIP_ROWS) * POINTS * inputStep + (tile % STRIP_ROWS) * 16;
    transformInputs(job, taps, group, row, inputStep, spare);
  }
  for (let column = left; column < right; column += FINISHED_COLUMNS) {
    const panels = right - column > PANEL_COLUMNS ? 2 : 1;
    for (let first: u32 = 0; first < channels; first += part) {
      const pairs = min(part, channels - first) / 2;
      for (let panel = 0; panel < panels; panel++) {
        const to = transformed + panel * panelStep;
        transformWeights(weights, firstColumn + column + panel * PANEL_COLUMNS, first, pairs, to, weightStep, spare);
      }
      for (let tile: u32 = 0; tile < tiles; tile++) {
        const line = tile % STRIP_ROWS;
        const strips = inputs + (tile / STRIP_ROWS) * POINTS * inputStep + (first / 8) * STRIP_STEP;
        for (let point: u32 = 0; line === 0 && point < POINTS; point++) {
          // biome-ignore format: the counts, the operands, the sums
          multiplyStrip<i16>(panels, pairs,
            strips + point * inputStep, transformed + point * weightStep, panelStep,
            nothing, points + point * SUMS_BYTES, POINTS * SUMS_BYTES);
        }
        const own = sums + tile * tileStep;
        const earlier = first ? own : job.starts + (firstColumn + column) * 4;
        transformSums(own, points + line * POINTS * SUMS_BYTES, earlier, first ? SUMS_BYTES : 0, spare);
        if (first + part >= channels) finishTile(job, top + tile, group, column, own);
      }
    }
  }
}

export function convolveByWinograd(job: Job): void {
  const tiles = tilesOf(job);
  const filters = job.weights.columns;
  const threads = threadsFor((u64(tiles) * POINTS * job.channels * filters) / 2);
  const most = max(INPUT_BYTES / (POINTS * 2) / channelsOf(job), FEWEST_TILES);
  // Threads that share out the filters each transform all the inputs, and otherwise all the weights.
  const sharesFilters = tiles < threads * FEWEST_TILES;
  job.blockRows = blockSize(tiles, most, STRIP_ROWS, sharesFilters ? 1 : threads);
  job.blockColumns = blockSize(filters, filters, FINISHED_COLUMNS, sharesFilters ? threads : 1);
  job.recentre(128);
  const chunks = job.weights.groups * piecesOf(tiles, job.blockRows) * piecesOf(filters, job.blockColumns);
  forEachChunk(convolveBlock, changetype<usize>(job), chunks, threads > 1);
}
