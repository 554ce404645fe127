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
/** Each of these rows of `b` is a stream that the processor has to follow. */
const STREAMED_DEPTH: u32 = 16;
const VECTOR_DEPTH: u32 = 2048;
/** Rows of `a` copied at a time: enough to use whole cache lines of a transposed one. */
const BAND_ROWS: u32 = 16;

// @inline
function gather(rows: u32, columns: u32, type: i32, to: usize, width: isize, matrix: Matrix, from: usize): void {
  copyMatrix(rows, columns, type, to, columns * width, width, matrix.type, from, matrix.row, matrix.column);
}

function sumRows<T>(job: Product, columns: u32, a: usize, b: usize, c: usize): void {
  const width: isize = sizeof<T>();
  const sums = scratch(columns * width);
  const weights = scratch(min(VECTOR_DEPTH, job.k) * width);
  memory.fill(sums, 0, columns * width);
  for (let start: u32 = 0; start < job.k; start += VECTOR_DEPTH) {
    const depth = min(VECTOR_DEPTH, job.k - start);
    gather(1, depth, job.type, weights, width, job.a, a + start * job.a.column);
    addRows<T>(columns, depth, weights, b + start * job.b.row, job.b.row, sums);
  }
  storeRow<T>(columns, <T>job.alpha, sums, <T>job.beta, c);
}

function sumStrips<T>(job: Product, rows: u32, columns: u32, a: usize, b: usize, c: usize, cPitch: isize): void {
  const type = job.type;
  const width: isize = sizeof<T>();
  const dots = job.method === Method.Dots;
  const streams = job.method === Method.StreamedTiles;
  const deepest = min(job.k, dots ? VECTOR_DEPTH : streams ? STREAMED_DEPTH : PACKED_DEPTH);
  const streamed = streams ? columns & ~u32(TILE_ROW_BYTES / width - 1) : 0;
  const packed = columns - streamed;
  const gathers = !job.a.hasRowsOf(type, width);
  const band = scratch(gathers ? min(rows, BAND_ROWS) * deepest * width : 0);
  const panels = scratch(dots ? deepest * columns * width : packedBytes(deepest, packed, width));
  const alpha = <T>job.alpha;
  let beta = <T>job.beta;

  for (let terms = job.k; terms > 0; beta = 1) {
    const depth = min(deepest, terms);
    const aPitch = gathers ? depth * width : job.a.row;
    if (dots) copyMatrix(columns, depth, type, panels, depth * width, width, job.b.type, b, job.b.column, job.b.row);
    else if (packed) packPanels(depth, packed, type, panels, job.b, b + streamed * width);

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
        continue;
      }
      if (streamed) {
        multiplyStrip<T>(
          height,
          streamed,
          depth,
          alpha,
          strip,
          aPitch,
          b,
          job.b.row,
          TILE_ROW_BYTES,
          beta,
          sums,
          cPitch,
        );
      }
      if (packed) {
        const step = depth * TILE_ROW_BYTES;
        const rest = sums + streamed * width;
        multiplyStrip<T>(height, packed, depth, alpha, strip, aPitch, panels, TILE_ROW_BYTES, step, beta, rest, cPitch);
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
  if (job.method === Method.Rows) sumRows<T>(job, columns, a, b, sums);
  else sumStrips<T>(job, rows, columns, a, b, sums, pitch);
  if (staged) copyMatrix(rows, columns, result.type, c, result.row, result.column, job.type, sums, pitch, width);
}
