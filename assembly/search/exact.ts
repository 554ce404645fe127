// Exact nearest rows. Norms are taken on the way, while a row is in cache, so the table may change freely.
import { TypeCode } from "../abi/core";
import { Metric } from "../abi/search";
import { gemm } from "../blas/gemm";
import { dot, sumLanes } from "../blas/vector";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, threadCount } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { multiplyAdd } from "../simd/lanes";
import { keyOf, offer, rowOf, scoreOf, sortBest } from "./best";

/** Rows scored at a time: their scores for a few hundred queries stay in the second-level cache. */
const BLOCK_ROWS: u32 = 256;
const CHUNKS_PER_THREAD: u32 = 4;
/** Below this, a float32 sum of squares may have lost terms to underflow. */
const LEAST_SQUARE: f32 = 1e-30;
const SPREAD_FROM_WORK: u64 = 200_000;

@unmanaged
class Search {
  metric: Metric;
  table: usize;
  rows: u32;
  dim: u32;
  queries: usize;
  queryCount: u32;
  k: u32;
  allowed: usize;
  rowsPerChunk: u32;
  /** A heap for each chunk and query. */
  heaps: usize;
}

/** Each row's product with the query and with itself. Rows go in order, which is what AMD's prefetcher follows best. */
function scoreForOne(query: usize, block: usize, count: u32, dim: u32, products: usize, squares: usize): void {
  const bytes = dim * 4;
  for (let index: u32 = 0; index < count; index++) {
    const row = block + index * bytes;
    let product = f32x4.splat(0);
    let square = product;
    let otherProduct = product;
    let otherSquare = product;
    let at: usize = 0;
    for (; at + 32 <= bytes; at += 32) {
      const x = v128.load(row + at);
      const y = v128.load(row + at, 16);
      product = multiplyAdd<f32>(x, v128.load(query + at), product);
      square = multiplyAdd<f32>(x, x, square);
      otherProduct = multiplyAdd<f32>(y, v128.load(query + at, 16), otherProduct);
      otherSquare = multiplyAdd<f32>(y, y, otherSquare);
    }
    if (at + 16 <= bytes) {
      const x = v128.load(row + at);
      product = multiplyAdd<f32>(x, v128.load(query + at), product);
      square = multiplyAdd<f32>(x, x, square);
      at += 16;
    }
    for (; at < bytes; at += 4) {
      const x = v128.load32_zero(row + at);
      product = multiplyAdd<f32>(x, v128.load32_zero(query + at), product);
      square = multiplyAdd<f32>(x, x, square);
    }
    store<f32>(products + index * 4, sumLanes<f32>(f32x4.add(product, otherProduct)));
    store<f32>(squares + index * 4, sumLanes<f32>(f32x4.add(square, otherSquare)));
  }
}

function scoreForMany(job: Search, block: usize, count: u32, products: usize, squares: usize): void {
  const bytes = job.dim * 4;
  for (let row: u32 = 0; row < count; row++) {
    store<f32>(squares + row * 4, dot<f32>(job.dim, block + row * bytes, block + row * bytes));
  }
  gemm(
    TypeCode.Float32,
    job.queryCount,
    count,
    job.dim,
    1,
    job.queries,
    bytes,
    4,
    block,
    4,
    bytes,
    0,
    products,
    BLOCK_ROWS * 4,
    4,
  );
}

/** Minus the square of each row's distance. It is summed directly, since products would cancel for rows that are near. */
function scoreByDistance(query: usize, block: usize, count: u32, dim: u32, scores: usize): void {
  const bytes = dim * 4;
  for (let index: u32 = 0; index < count; index++) {
    const row = block + index * bytes;
    let sum = f32x4.splat(0);
    let otherSum = sum;
    let at: usize = 0;
    for (; at + 32 <= bytes; at += 32) {
      const x = f32x4.sub(v128.load(row + at), v128.load(query + at));
      const y = f32x4.sub(v128.load(row + at, 16), v128.load(query + at, 16));
      sum = multiplyAdd<f32>(x, x, sum);
      otherSum = multiplyAdd<f32>(y, y, otherSum);
    }
    for (; at < bytes; at += 4) {
      const x = f32x4.sub(v128.load32_zero(row + at), v128.load32_zero(query + at));
      sum = multiplyAdd<f32>(x, x, sum);
    }
    store<f32>(scores + index * 4, -sumLanes<f32>(f32x4.add(sum, otherSum)));
  }
}

function scoreBlock(job: Search, block: usize, count: u32, products: usize, squares: usize): void {
  if (job.metric === Metric.Euclidean) {
    for (let query: u32 = 0; query < job.queryCount; query++)
      scoreByDistance(job.queries + query * job.dim * 4, block, count, job.dim, products + query * BLOCK_ROWS * 4);
  } else if (job.queryCount === 1) scoreForOne(job.queries, block, count, job.dim, products, squares);
  else scoreForMany(job, block, count, products, squares);
}

/** In float64, in which no square of a float32 overflows or underflows. */
function lengthOf(row: usize, dim: u32): f64 {
  let square: f64 = 0;
  for (let at: usize = 0; at < dim * 4; at += 4) square += f64(load<f32>(row + at)) * load<f32>(row + at);
  return sqrt(square);
}

/** Turns squared norms into the inverses of the norms, or 0 for a zero row. */
function invertNorms(job: Search, scales: usize, first: u32, count: u32): void {
  for (let row: u32 = 0; row < count; row += 4) {
    const square = v128.load(scales + row * 4);
    v128.store(scales + row * 4, f32x4.div(f32x4.splat(1), f32x4.sqrt(square)));
    const isOutOfRange = v128.or(f32x4.lt(square, f32x4.splat(LEAST_SQUARE)), f32x4.eq(square, f32x4.splat(Infinity)));
    for (let lanes = i32x4.bitmask(isOutOfRange); lanes; lanes &= lanes - 1) {
      const odd = row + ctz(lanes);
      if (odd >= count) break;
      const length = lengthOf(job.table + (first + odd) * job.dim * 4, job.dim);
      store<f32>(scales + odd * 4, length === 0 ? 0 : f32(min<f64>(1 / length, f32.MAX_VALUE)));
    }
  }
}

/** Turns squared norms into what a product is multiplied by, which is NaN for a row that may not be found. */
function makeScales(job: Search, scales: usize, first: u32, count: u32): void {
  const allowed = job.allowed;
  if (job.metric === Metric.Cosine) invertNorms(job, scales, first, count);
  else for (let row: u32 = 0; row < count; row++) store<f32>(scales + row * 4, 1);
  for (let row = count; row & 3; row++) store<f32>(scales + row * 4, NaN);
  if (!allowed) return;
  for (let row: u32 = 0; row < count; row++) if (!load<u8>(allowed + first + row)) store<f32>(scales + row * 4, NaN);
}

function offerBlock(heap: usize, k: u32, products: usize, scales: usize, first: u32, count: u32): void {
  let worst = f32x4.splat(scoreOf(load<u64>(heap)));
  for (let row: u32 = 0; row < count; row += 4) {
    const scores = f32x4.mul(v128.load(products + row * 4), v128.load(scales + row * 4));
    let lanes = i32x4.bitmask(f32x4.gt(scores, worst));
    if (!lanes) continue;
    for (; lanes; lanes &= lanes - 1) {
      const better = row + ctz(lanes);
      offer(heap, k, keyOf(load<f32>(products + better * 4) * load<f32>(scales + better * 4), first + better));
    }
    worst = f32x4.splat(scoreOf(load<u64>(heap)));
  }
}

function searchChunk(context: usize, chunk: u32): void {
  const job = changetype<Search>(context);
  const heaps = job.heaps + chunk * job.queryCount * job.k * 8;
  const products = scratch(u64(job.queryCount) * BLOCK_ROWS * 4);
  const scales = scratch(BLOCK_ROWS * 4);
  const end = min((chunk + 1) * job.rowsPerChunk, job.rows);
  memory.fill(heaps, 0, job.queryCount * job.k * 8);
  for (let first = chunk * job.rowsPerChunk; first < end; first += BLOCK_ROWS) {
    const count = min(BLOCK_ROWS, end - first);
    const block = job.table + first * job.dim * 4;
    scoreBlock(job, block, count, products, scales);
    makeScales(job, scales, first, count);
    for (let query: u32 = 0; query < job.queryCount; query++) {
      offerBlock(heaps + query * job.k * 8, job.k, products + query * BLOCK_ROWS * 4, scales, first, count);
    }
  }
}

/**
 * For each query, writes its `k` best rows as int32, padded with -1, and their scores. Table and queries are packed
 * float32, and under the cosine each query has length 1 or 0. `allowed` is zero, or a byte for each row. No count is
 * zero. A row that holds NaN is never found.
 */
export function findNearest(
  metric: Metric,
  table: usize,
  rows: u32,
  dim: u32,
  queries: usize,
  queryCount: u32,
  k: u32,
  allowed: usize,
  foundRows: usize,
  foundScores: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Search>();
  const spread = u64(rows) * dim * queryCount >= SPREAD_FROM_WORK;
  job.metric = metric;
  job.table = table;
  job.rows = rows;
  job.dim = dim;
  job.queries = queries;
  job.queryCount = queryCount;
  job.k = k;
  job.allowed = allowed;
  // A chunk has at least `k` rows, or a large `k` would need heaps of many times the table's rows.
  const blocks = piecesOf(rows, BLOCK_ROWS * (spread ? threadCount() * CHUNKS_PER_THREAD : 1));
  job.rowsPerChunk = max(blocks, piecesOf(k, BLOCK_ROWS)) * BLOCK_ROWS;
  const chunks = piecesOf(rows, job.rowsPerChunk);
  job.heaps = scratch(u64(chunks) * queryCount * k * 8);
  forEachChunk(searchChunk, changetype<usize>(job), chunks, spread);

  for (let query: u32 = 0; query < queryCount; query++) {
    const heap = job.heaps + query * k * 8;
    for (let chunk: u32 = 1; chunk < chunks; chunk++) {
      const other = heap + chunk * queryCount * k * 8;
      for (let place: u32 = 0; place < k; place++) offer(heap, k, load<u64>(other + place * 8));
    }
    sortBest(heap, k);
    for (let place: u32 = 0; place < k; place++) {
      const key = load<u64>(heap + place * 8);
      store<i32>(foundRows + (query * k + place) * 4, rowOf(key));
      store<f32>(foundScores + (query * k + place) * 4, scoreOf(key));
    }
  }
  releaseScratch(mark);
}

/** Adds `weight` times the unit vector along `row` to `sum`. Both are `dim` float32. A zero row adds nothing. */
export function addDirection(sum: usize, row: usize, dim: u32, weight: f64): void {
  const length = lengthOf(row, dim);
  if (length === 0) return;
  const scale = weight / length;
  for (let at: usize = 0; at < dim * 4; at += 4)
    store<f32>(sum + at, f32(load<f32>(sum + at) + scale * load<f32>(row + at)));
}
