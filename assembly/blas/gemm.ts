// The general matrix product: blocks of the result are spread over threads, and each packs what it needs.
import { TypeCode } from "../abi/core";
import { copyMatrix } from "../copy/copy";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, threadCount } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { floatTypeOf } from "../simd/types";
import { multiplyStrip, TILE_ROWS } from "./kernel";
import { Matrix, matrixAt } from "./matrix";
import { packedBytes, packPanels } from "./pack";

const BLOCK_DEPTH: u32 = 256;
const BLOCK_ROWS: u32 = 512;
const BLOCK_COLUMNS: u32 = 128;
const BAND_ROWS: u32 = 16;
const SPREAD_FROM_TERMS: u64 = 500_000;

@unmanaged
class Product {
  m: u32;
  n: u32;
  k: u32;
  a: Matrix;
  b: Matrix;
  c: Matrix;
  alpha: f64;
  beta: f64;
  blockRows: u32;
}

function multiplyBlock<T>(job: Product, top: u32, left: u32): void {
  const a = job.a;
  const c = job.c;
  const type = floatTypeOf<T>();
  const width: isize = sizeof<T>();
  const rows = min(job.blockRows, job.m - top);
  const columns = min(BLOCK_COLUMNS, job.n - left);
  const deepest = min(BLOCK_DEPTH, job.k);
  const staged = c.type !== type || c.column !== width;
  const gathered = a.type !== type || a.column !== width;
  const pitch = staged ? columns * width : c.row;
  const sums = staged ? scratch(rows * pitch) : c.at(top, left);
  const band = scratch(gathered ? BAND_ROWS * deepest * width : 0);
  const panels = scratch(packedBytes(deepest, columns, width));
  const alpha = <T>job.alpha;
  let beta = <T>job.beta;

  if (staged && beta !== 0)
    copyMatrix(rows, columns, type, sums, pitch, width, c.type, c.at(top, left), c.row, c.column);
  for (let start: u32 = 0; start < job.k; start += deepest, beta = 1) {
    const depth = min(deepest, job.k - start);
    packPanels(depth, columns, type, panels, job.b, job.b.at(start, left));
    for (let row: u32 = 0; row < rows; row += TILE_ROWS) {
      let strip = a.at(top + row, start);
      const stripPitch = gathered ? depth * width : a.row;
      if (gathered) {
        if (row % BAND_ROWS === 0) {
          copyMatrix(min(BAND_ROWS, rows - row), depth, type, band, stripPitch, width, a.type, strip, a.row, a.column);
        }
        strip = band + (row % BAND_ROWS) * stripPitch;
      }
      const height = min(TILE_ROWS, rows - row);
      multiplyStrip<T>(height, columns, depth, alpha, strip, stripPitch, panels, beta, sums + row * pitch, pitch);
    }
  }
  if (staged) copyMatrix(rows, columns, c.type, c.at(top, left), c.row, c.column, type, sums, pitch, width);
}

function blockTask(context: usize, chunk: u32): void {
  const job = changetype<Product>(context);
  const across = piecesOf(job.n, BLOCK_COLUMNS);
  const top = (chunk / across) * job.blockRows;
  const left = (chunk % across) * BLOCK_COLUMNS;
  if (job.c.type === TypeCode.Float64) multiplyBlock<f64>(job, top, left);
  else multiplyBlock<f32>(job, top, left);
}

/**
 * `c = alpha a b + beta c`, where `a` is `m` by `k` and `b` is `k` by `n`; any extent may be zero. `type` is a float's
 * `TypeCode`; float16 accumulates in float32 and is rounded once. Strides are in bytes, of any sign. `c` is apart from
 * `a` and `b`, and is not read when `beta` is zero. The bits do not depend on the thread count. A task may call it.
 */
export function gemm(
  type: i32,
  m: u32,
  n: u32,
  k: u32,
  alpha: f64,
  a: usize,
  aRow: isize,
  aColumn: isize,
  b: usize,
  bRow: isize,
  bColumn: isize,
  beta: f64,
  c: usize,
  cRow: isize,
  cColumn: isize,
): void {
  if (m === 0 || n === 0) return;
  const mark = scratchMark();
  const job = scratchRecord<Product>();
  job.m = m;
  job.n = n;
  job.k = max<u32>(k, 1);
  job.alpha = k ? alpha : 0;
  job.beta = beta;
  job.a = matrixAt(type, a, aRow, aColumn);
  job.b = matrixAt(type, b, bRow, bColumn);
  job.c = matrixAt(type, c, cRow, cColumn);
  if (k === 0) {
    const zero = scratch(8);
    store<u64>(zero, 0);
    job.a = matrixAt(type, zero, 0, 0);
    job.b = job.a;
  }
  const spread = u64(m) * n * k >= SPREAD_FROM_TERMS;
  job.blockRows = min(BLOCK_ROWS, (piecesOf(m, spread ? threadCount() : 1) + TILE_ROWS - 1) & ~(TILE_ROWS - 1));
  forEachChunk(blockTask, changetype<usize>(job), piecesOf(m, job.blockRows) * piecesOf(n, BLOCK_COLUMNS), spread);
  releaseScratch(mark);
}
