// Dense layers on quantized bytes. Sums are exact in int32, and may be scaled to float32 while still in cache.
import { TILE_ROWS } from "../blas/kernel";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { multiplyAdd } from "../simd/lanes";
import { loadUpTo, storeUpTo } from "./access";
import { activateRun, activationOf } from "./activation";
import { Grid, gridOf } from "./grid";
import { DEPTH_UNIT, multiplyBytes, packPanel, TILE_COLUMNS, widenRow } from "./integer-tile";
import { forEachRange, roundUp } from "./work";

/** The bytes that `packIntegerDense` writes. */
export function integerDenseBytes(depth: u32, columns: u32): f64 {
  return f64(roundUp(columns, TILE_COLUMNS)) * (f64(roundUp(depth, DEPTH_UNIT)) + 4);
}

/**
 * Packs `depth` by `columns` bytes as panels, followed by their zero points. `zeros` is an int32 for each column.
 * Neither extent is zero.
 */
export function packIntegerDense(depth: u32, columns: u32, signed: i32, to: usize, from: usize, zeros: usize): void {
  for (let left: u32 = 0; left < columns; left += TILE_COLUMNS, to += roundUp(depth, DEPTH_UNIT) * TILE_COLUMNS) {
    packPanel(depth, min(TILE_COLUMNS, columns - left), signed !== 0, to, from + left, columns);
  }
  for (let at: usize = 0; at < columns * 4; at += 4) store<i32>(to + at, load<i32>(zeros + at) - (signed ? 0 : 128));
}

@unmanaged
class Quantized {
  grid: Grid;
  signed: bool;
  zero: i32;
  /** The rows of `x` as `widenRow` writes them, and the sum of each. */
  strips: usize;
  totals: usize;
  scale: f32;
  scales: usize;
}

function widenRows(context: usize, first: u32, end: u32): void {
  const job = changetype<Quantized>(context);
  const depth = job.grid.depth;
  for (let row = first * TILE_ROWS; row < min(end * TILE_ROWS, job.grid.rows); row++) {
    const line = row % TILE_ROWS;
    const to = job.strips + ((row - line) * roundUp(depth, DEPTH_UNIT) + line * DEPTH_UNIT) * 2;
    store<i32>(job.totals + row * 4, widenRow(depth, job.signed, job.zero, to, job.grid.x + row * depth));
  }
}

// @inline
function corrected(sums: usize, totals: v128, zeros: usize): v128 {
  return i32x4.sub(v128.load(sums), i32x4.mul(totals, v128.load(zeros)));
}

/** Takes the weights' zero points out of a row of sums. */
function correctRow(bytes: usize, to: usize, sums: usize, totals: v128, zeros: usize): void {
  for (let at: usize = 0; at < bytes; at += 16)
    storeUpTo<f32>(to + at, bytes - at, corrected(sums + at, totals, zeros + at));
}

/** Also makes them floats. `factors` and `biases` are filled up to whole vectors. */
function scaleRow(
  bytes: usize,
  to: usize,
  sums: usize,
  totals: v128,
  zeros: usize,
  factors: usize,
  biases: usize,
): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    const exact = f32x4.convert_i32x4_s(corrected(sums + at, totals, zeros + at));
    storeUpTo<f32>(to + at, bytes - at, multiplyAdd<f32>(exact, v128.load(factors + at), v128.load(biases + at)));
  }
}

function multiplyBlock(context: usize, chunk: u32): void {
  const job = changetype<Quantized>(context);
  const grid = job.grid;
  const block = grid.block(chunk);
  const depth = roundUp(grid.depth, DEPTH_UNIT);
  const panels = piecesOf(block.columns, TILE_COLUMNS);
  const pitch = panels * TILE_COLUMNS * 4;
  const sums = scratch(TILE_ROWS * pitch);
  const left = block.left * 4;
  const zeros = grid.weights + roundUp(grid.columns, TILE_COLUMNS) * depth + left;
  const bytes = block.columns * 4;
  const factors = scratch(2 * pitch);
  const biases = factors + pitch;
  for (let at: usize = 0; job.scales && at < bytes; at += 16) {
    v128.store(factors + at, f32x4.mul(f32x4.splat(job.scale), loadUpTo<f32>(job.scales + left + at, bytes - at)));
    v128.store(biases + at, grid.biases ? loadUpTo<f32>(grid.biases + left + at, bytes - at) : f32x4.splat(-0.0));
  }
  for (let row = block.top; row < block.bottom; row++) {
    const line = row % TILE_ROWS;
    if (line === 0) {
      const b = grid.weights + block.left * depth;
      multiplyBytes(block.bottom - row > 2, panels, depth, job.strips + row * depth * 2, b, sums, pitch);
    }
    const y = grid.y + row * grid.columns * 4 + left;
    const totals = v128.load32_splat(job.totals + row * 4);
    if (job.scales) {
      scaleRow(bytes, y, sums + line * pitch, totals, zeros, factors, biases);
      activateRun<f32>(grid.activation, block.columns, y, y);
    } else {
      correctRow(bytes, y, sums + line * pitch, totals, zeros);
    }
  }
}

/**
 * Multiplies the bytes `x`, less `zero`, by `weights` from `packIntegerDense`. Where `scales` is zero, `y` is the int32
 * sums. Otherwise they are multiplied by `scale` times each column's own, and finished in float32 as a `Grid` says.
 */
export function applyIntegerDense(
  rows: u32,
  columns: u32,
  depth: u32,
  y: usize,
  x: usize,
  signed: i32,
  zero: i32,
  weights: usize,
  scale: f32,
  scales: usize,
  biases: usize,
  curve: i32,
  alpha: f64,
  beta: f64,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Quantized>();
  job.grid = gridOf(rows, columns, depth, y, x, weights, biases, 0, activationOf(curve, alpha, beta));
  job.signed = signed !== 0;
  job.zero = zero;
  job.scale = scale;
  job.scales = scales;
  job.totals = scratch(u64(rows) * 4);
  job.strips = scratch(u64(roundUp(rows, TILE_ROWS)) * roundUp(depth, DEPTH_UNIT) * 2);
  forEachRange(widenRows, changetype<usize>(job), piecesOf(rows, TILE_ROWS), u64(depth) * TILE_ROWS * 4);
  job.grid.run(multiplyBlock, changetype<usize>(job), 1);
  releaseScratch(mark);
}
