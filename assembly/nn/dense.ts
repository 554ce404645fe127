// Dense layers: products with weights that were packed once, finished while each strip is still in cache.
import { TypeCode } from "../abi/core";
import { multiplyStrip, TILE_ROW_BYTES, TILE_ROWS } from "../blas/kernel";
import { matrixAt } from "../blas/matrix";
import { packedBytes, packPanels } from "../blas/pack";
import { releaseScratch, scratchMark } from "../heap/scratch";
import { relaxedMultiplyAdd } from "../simd/lanes";
import { widthOfType } from "../simd/types";
import { activationOf, finishRun } from "./activation";
import { Block, Grid, gridOf } from "./grid";

/** Panels that a single row is multiplied by at a time, so that its sums do not wait for each other. */
const ROW_PANELS: u32 = 4;
/** Terms summed apart from the rest, so that rounding does not pile up and a strip of `x` stays in the nearest cache. */
const BLOCK_DEPTH: u32 = 512;

/** The bytes that `packDense` writes. */
export function denseBytes(type: i32, depth: u32, columns: u32): f64 {
  return f64(packedBytes(depth, columns, widthOfType(type)));
}

/** Packs weights of any type and strides, in bytes, as `type`. Neither extent is zero. */
export function packDense(
  type: i32,
  depth: u32,
  columns: u32,
  to: usize,
  fromType: i32,
  from: usize,
  row: isize,
  column: isize,
): void {
  const mark = scratchMark();
  packPanels(depth, columns, type, to, matrixAt(fromType, from, row, column), from);
  releaseScratch(mark);
}

// @inline
function storeTile<T>(c: usize, adds: bool, low: v128, high: v128): void {
  v128.store(c, adds ? v128.add<T>(low, v128.load(c)) : low);
  v128.store(c, adds ? v128.add<T>(high, v128.load(c, 16)) : high, 16);
}

/** One row times `ROW_PANELS` panels that are `step` bytes apart, with the same bits as the micro-kernel gives. */
function multiplyRow<T>(depth: u32, a: usize, b: usize, step: usize, adds: bool, c: usize): void {
  let low0 = i32x4.splat(0);
  let high0 = low0;
  let low1 = low0;
  let high1 = low0;
  let low2 = low0;
  let high2 = low0;
  let low3 = low0;
  let high3 = low0;
  for (const end = b + depth * TILE_ROW_BYTES; ; a += sizeof<T>()) {
    const factor = v128.load_splat<T>(a);
    const third = b + 2 * step;
    low0 = relaxedMultiplyAdd<T>(factor, v128.load(b), low0);
    high0 = relaxedMultiplyAdd<T>(factor, v128.load(b, 16), high0);
    low1 = relaxedMultiplyAdd<T>(factor, v128.load(b + step), low1);
    high1 = relaxedMultiplyAdd<T>(factor, v128.load(b + step, 16), high1);
    low2 = relaxedMultiplyAdd<T>(factor, v128.load(third), low2);
    high2 = relaxedMultiplyAdd<T>(factor, v128.load(third, 16), high2);
    low3 = relaxedMultiplyAdd<T>(factor, v128.load(third + step), low3);
    high3 = relaxedMultiplyAdd<T>(factor, v128.load(third + step, 16), high3);
    b += TILE_ROW_BYTES;
    if (b === end) break;
  }
  storeTile<T>(c, adds, low0, high0);
  storeTile<T>(c + TILE_ROW_BYTES, adds, low1, high1);
  storeTile<T>(c + 2 * TILE_ROW_BYTES, adds, low2, high2);
  storeTile<T>(c + 3 * TILE_ROW_BYTES, adds, low3, high3);
}

/** A strip of `height` rows of `x` times `columns` columns of the weights. */
function sumStrip<T>(grid: Grid, height: u32, columns: u32, a: usize, b: usize, c: usize): void {
  const aPitch = grid.depth * sizeof<T>();
  const cPitch = grid.columns * sizeof<T>();
  const step = grid.depth * TILE_ROW_BYTES;
  const span = ROW_PANELS * TILE_ROW_BYTES;
  const single = height === 1 ? (columns * sizeof<T>()) & ~(span - 1) : 0;
  // One row uses each weight once, so it reads panels from end to end, as the processor fetches them ahead.
  for (let at: usize = 0; at < single; at += span, b += ROW_PANELS * step) {
    for (let start: u32 = 0; start < grid.depth; start += BLOCK_DEPTH) {
      const depth = min(BLOCK_DEPTH, grid.depth - start);
      multiplyRow<T>(depth, a + start * sizeof<T>(), b + start * TILE_ROW_BYTES, step, start > 0, c + at);
    }
  }
  const rest = columns - single / sizeof<T>();
  for (let start: u32 = 0; rest > 0 && start < grid.depth; start += BLOCK_DEPTH) {
    const depth = min(BLOCK_DEPTH, grid.depth - start);
    const terms = a + start * sizeof<T>();
    const beta = <T>(start > 0 ? 1 : 0);
    multiplyStrip<T>(height, rest, depth, 1, terms, aPitch, b + start * TILE_ROW_BYTES, step, beta, c + single, cPitch);
  }
}

function multiplyBlock<T>(grid: Grid, block: Block): void {
  const left = block.left * sizeof<T>();
  const b = grid.weights + left * grid.depth;
  const biases = grid.biases ? grid.biases + left : 0;
  for (let row = block.top; row < block.bottom; row++) {
    const offset = row * grid.columns * sizeof<T>() + left;
    const y = grid.y + offset;
    if (row % TILE_ROWS === 0) {
      sumStrip<T>(
        grid,
        min(TILE_ROWS, block.bottom - row),
        block.columns,
        grid.x + row * grid.depth * sizeof<T>(),
        b,
        y,
      );
    }
    finishRun<T>(grid.activation, block.columns, y, y, <T>-0.0, biases, grid.addends ? grid.addends + offset : 0);
  }
}

function multiplySingles(context: usize, chunk: u32): void {
  multiplyBlock<f32>(changetype<Grid>(context), changetype<Grid>(context).block(chunk));
}

function multiplyDoubles(context: usize, chunk: u32): void {
  multiplyBlock<f64>(changetype<Grid>(context), changetype<Grid>(context).block(chunk));
}

/** The arguments are the fields of a `Grid`, and `weights` are from `packDense`. */
export function applyDense(
  type: i32,
  rows: u32,
  columns: u32,
  depth: u32,
  y: usize,
  x: usize,
  weights: usize,
  biases: usize,
  addends: usize,
  curve: i32,
  alpha: f64,
  beta: f64,
): void {
  const mark = scratchMark();
  const grid = gridOf(rows, columns, depth, y, x, weights, biases, addends, activationOf(curve, alpha, beta));
  grid.run(type === TypeCode.Float32 ? multiplySingles : multiplyDoubles, widthOfType(type));
  releaseScratch(mark);
}
