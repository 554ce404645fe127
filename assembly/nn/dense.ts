// Dense layers: products with weights that were packed once, finished while each strip is still in cache.
import { TypeCode } from "../abi/core";
import { multiplyStrip, TILE_ROW_BYTES, TILE_ROWS } from "../blas/kernel";
import { matrixAt } from "../blas/matrix";
import { packedBytes, packPanels } from "../blas/pack";
import { multiplyAdd } from "../blas/vector";
import { releaseScratch, scratchMark } from "../heap/scratch";
import { widthOfType } from "../simd/types";
import { activationOf, finishRun } from "./activation";
import { Block, Grid, gridOf } from "./grid";

/** Panels that a single row is multiplied by at a time, so that its sums do not wait for each other. */
const ROW_PANELS: u32 = 4;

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

/** One row times `ROW_PANELS` panels, with the same bits as the micro-kernel gives. */
function multiplyRow<T>(depth: u32, a: usize, b: usize, c: usize): void {
  const step = depth * TILE_ROW_BYTES;
  let low0 = i32x4.splat(0);
  let high0 = low0;
  let low1 = low0;
  let high1 = low0;
  let low2 = low0;
  let high2 = low0;
  let low3 = low0;
  let high3 = low0;
  for (const end = b + step; ; a += sizeof<T>()) {
    const factor = v128.load_splat<T>(a);
    const third = b + 2 * step;
    low0 = multiplyAdd<T>(low0, factor, v128.load(b));
    high0 = multiplyAdd<T>(high0, factor, v128.load(b, 16));
    low1 = multiplyAdd<T>(low1, factor, v128.load(b + step));
    high1 = multiplyAdd<T>(high1, factor, v128.load(b + step, 16));
    low2 = multiplyAdd<T>(low2, factor, v128.load(third));
    high2 = multiplyAdd<T>(high2, factor, v128.load(third, 16));
    low3 = multiplyAdd<T>(low3, factor, v128.load(third + step));
    high3 = multiplyAdd<T>(high3, factor, v128.load(third + step, 16));
    b += TILE_ROW_BYTES;
    if (b === end) break;
  }
  v128.store(c, low0);
  v128.store(c, high0, 16);
  v128.store(c, low1, 32);
  v128.store(c, high1, 48);
  v128.store(c, low2, 64);
  v128.store(c, high2, 80);
  v128.store(c, low3, 96);
  v128.store(c, high3, 112);
}

function multiplyBlock<T>(grid: Grid, block: Block): void {
  const width: usize = sizeof<T>();
  const depth = grid.depth;
  const pitch = grid.columns * width;
  const bytes = block.columns * width;
  const biases = grid.biases ? grid.biases + block.left * width : 0;
  for (let row = block.top; row < block.bottom; row += TILE_ROWS) {
    const height = min(TILE_ROWS, block.bottom - row);
    const a = grid.x + row * depth * width;
    const b = grid.weights + block.left * width * depth;
    let offset = row * pitch + block.left * width;
    const c = grid.y + offset;
    let done: usize = 0;
    for (; height === 1 && done + ROW_PANELS * TILE_ROW_BYTES <= bytes; done += ROW_PANELS * TILE_ROW_BYTES) {
      multiplyRow<T>(depth, a, b + done * depth, c + done);
    }
    if (done < bytes) {
      const rest = (bytes - done) / width;
      const step = depth * TILE_ROW_BYTES;
      multiplyStrip<T>(
        height,
        rest,
        depth,
        1,
        a,
        depth * width,
        b + done * depth,
        TILE_ROW_BYTES,
        step,
        0,
        c + done,
        pitch,
      );
    }
    for (let line: u32 = 0; line < height; line++, offset += pitch) {
      const addends = grid.addends ? grid.addends + offset : 0;
      finishRun<T>(grid.activation, block.columns, grid.y + offset, grid.y + offset, <T>-0.0, biases, addends);
    }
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
  grid.run(type === TypeCode.Float32 ? multiplySingles : multiplyDoubles, changetype<usize>(grid), widthOfType(type));
  releaseScratch(mark);
}
