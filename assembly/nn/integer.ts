// Dense layers on quantized bytes. Sums are exact in int32, and may be scaled to float32 while still in cache.
import { TILE_ROWS } from "../blas/kernel";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { loadUpTo, storeUpTo } from "./access";
import { activationOf, finishRun } from "./activation";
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

/** Takes the weights' zero points out of a row of sums, and scales it if `scales` is not zero. */
function correctRow(bytes: usize, to: usize, sums: usize, total: i32, zeros: usize, scale: f32, scales: usize): void {
  const totals = i32x4.splat(total);
  const common = f32x4.splat(scale);
  for (let at: usize = 0; at < bytes; at += 16) {
    let lanes = i32x4.sub(v128.load(sums + at), i32x4.mul(totals, v128.load(zeros + at)));
    if (scales) {
      lanes = f32x4.mul(f32x4.convert_i32x4_s(lanes), f32x4.mul(common, loadUpTo<f32>(scales + at, bytes - at)));
    }
    storeUpTo<f32>(to + at, bytes - at, lanes);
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
  const scales = job.scales ? job.scales + left : 0;
  const biases = grid.biases ? grid.biases + left : 0;
  for (let row = block.top; row < block.bottom; row++) {
    const line = row % TILE_ROWS;
    if (line === 0) {
      const b = grid.weights + block.left * depth;
      multiplyBytes(block.bottom - row > 2, panels, depth, job.strips + row * depth * 2, b, sums, pitch);
    }
    const y = grid.y + row * grid.columns * 4 + left;
    correctRow(block.columns * 4, y, sums + line * pitch, load<i32>(job.totals + row * 4), zeros, job.scale, scales);
    if (scales) finishRun<f32>(grid.activation, block.columns, y, y, -0.0, biases, 0);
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
