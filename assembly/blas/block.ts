// One block of a product's result, summed over the whole depth on the calling thread. What has the wrong type or
// strides for a kernel is copied a cache-sized piece at a time, so no cast or view needs a full-size temporary.
import { copyMatrix } from "../copy/copy";
import { scratch } from "../heap/scratch";
import { multiplyStrip, TILE_ROW_BYTES, TILE_ROWS } from "./kernel";
import { Matrix } from "./matrix";
import { packedBytes, packPanels } from "./pack";
import { Method, Product } from "./product";
import { addRows, dotRows, storeRow } from "./thin";

/** Terms taken at a time. A strip of `a` stays in the first cache, and a block's panels in the second. */
const PACKED_DEPTH: u32 = 256;
const VECTOR_DEPTH: u32 = 2048;
/** Rows of `a` copied at a time: enough to use whole cache lines of a transposed one. */
const BAND_ROWS: u32 = 16;

// @inline
function gather(rows: u32, columns: u32, type: i32, to: usize, width: isize, matrix: Matrix, from: usize): void {
  copyMatrix(rows, columns, type, to, columns * width, width, matrix.type, from, matrix.row, matrix.column);
}

/** A longer run of terms makes the start and end of a tile rarer, but leaves fewer columns to repay a copy of `a`. */
export function tileDepthOf(job: Product, width: isize): u32 {
  return min(job.k, width === 4 && job.a.hasRowsOf(job.type, width) ? 2 * PACKED_DEPTH : PACKED_DEPTH);
}

function sumRows<T>(job: Product, rows: u32, columns: u32, a: usize, b: usize, c: usize, cPitch: isize): void {
  const width: isize = sizeof<T>();
  // The padding keeps rows whose length is a power of two from sharing cache sets.
  const pitch = columns * width + 128;
  const sums = scratch(rows * pitch);
  const weights = scratch(rows * min(PACKED_DEPTH, job.k) * width);
  memory.fill(sums, 0, rows * pitch);
  for (let start: u32 = 0; start < job.k; start += PACKED_DEPTH) {
    const depth = min(PACKED_DEPTH, job.k - start);
    gather(rows, depth, job.type, weights, width, job.a, a + start * job.a.column);
    addRows<T>(rows, columns, depth, weights, depth * width, b + start * job.b.row, job.b.row, sums, pitch);
  }
  for (let row: u32 = 0; row < rows; row++)
    storeRow<T>(columns, <T>job.alpha, sums + row * pitch, <T>job.beta, c + row * cPitch);
}

function sumStrips<T>(job: Product, rows: u32, columns: u32, a: usize, b: usize, c: usize, cPitch: isize): void {
  const type = job.type;
  const width: isize = sizeof<T>();
  const dots = job.method === Method.Dots;
  const deepest = dots ? min(job.k, VECTOR_DEPTH) : tileDepthOf(job, width);
  const gathers = !job.a.hasRowsOf(type, width);
  const band = scratch(gathers ? min(rows, BAND_ROWS) * deepest * width : 0);
  const panels = scratch(dots ? deepest * columns * width : packedBytes(deepest, columns, width));
  const alpha = <T>job.alpha;
  let beta = <T>job.beta;

  for (let terms = job.k; terms > 0; beta = 1) {
    const depth = min(deepest, terms);
    const aPitch = gathers ? depth * width : job.a.row;
    if (dots) copyMatrix(columns, depth, type, panels, depth * width, width, job.b.type, b, job.b.column, job.b.row);
    else packPanels(depth, columns, type, panels, job.b, b);

    for (let row: u32 = 0; row < rows; row += TILE_ROWS) {
      const height = min(TILE_ROWS, rows - row);
      const sums = c + row * cPitch;
      let strip = a + row * job.a.row;
      if (gathers) {
        if (row % BAND_ROWS === 0) gather(min(BAND_ROWS, rows - row), depth, type, band, width, job.a, strip);
        strip = band + (row % BAND_ROWS) * aPitch;
      }
      if (dots) {
        for (let column: u32 = 0; column < columns; column++) {
          const x = panels + column * depth * width;
          dotRows<T>(height, depth, alpha, strip, aPitch, x, beta, sums + column * width, cPitch);
        }
      } else {
        const step = depth * TILE_ROW_BYTES;
        multiplyStrip<T>(height, columns, depth, alpha, strip, aPitch, panels, step, beta, sums, cPitch);
      }
    }
    terms -= depth;
    a += depth * job.a.column;
    b += depth * job.b.row;
  }
}

/** `a`, `b` and `c` are the first elements that the block involves. The caller releases its scratch. */
export function multiplyBlock<T>(job: Product, rows: u32, columns: u32, a: usize, b: usize, c: usize): void {
  const result = job.c;
  const width: isize = sizeof<T>();
  const staged = !result.hasRowsOf(job.type, width);
  const pitch = staged ? columns * width : result.row;
  const sums = staged ? scratch(rows * pitch) : c;
  if (staged && job.beta !== 0) gather(rows, columns, job.type, sums, width, result, c);
  if (isFloat<T>() && job.method === Method.Rows) sumRows<T>(job, rows, columns, a, b, sums, pitch);
  else sumStrips<T>(job, rows, columns, a, b, sums, pitch);
  if (staged) copyMatrix(rows, columns, result.type, c, result.row, result.column, job.type, sums, pitch, width);
}
