// Chooses a method for a product and spreads blocks of its result over threads. Each block prepares its own operands,
// so threads never wait for each other. The method follows from shapes, strides and types alone, and no method's order
// of additions depends on where the blocks are cut: that is why any number of threads gives the same bits.
import { TypeCode } from "../abi/core";
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { axisOf, countOf, locate } from "../jobs/plan";
import { forEachChunk, threadCount } from "../jobs/pool";
import { partOf, piecesOf } from "../jobs/walk";
import { widthOfType } from "../simd/types";
import { multiplyBlock, tileDepthOf } from "./block";
import { multiplyDirectly } from "./direct";
import { TILE_ROW_BYTES, TILE_ROWS } from "./kernel";
import { matrixAt } from "./matrix";
import { CHUNK_WORK, Method, Product, sumTypeFor, transposeProduct, workOf } from "./product";

// Limits of the methods.
const DIRECT_TERMS: u64 = 512;
const DOT_COLUMNS: u32 = 3;
const THIN_DEPTH: u32 = 16;
const FEW_ROWS: u32 = 8;
/** Shorter rows of `b` do not repay the loop over them. */
const LONG_ROW_BYTES: u32 = 512;

const BLOCK_ROWS: u32 = 512;
const PANELS_BYTES: u32 = 131072;
const SUMS_BYTES: u32 = 32768;
/** A block of a large product is about this much work at most, so that a thread that starts late still gets a share. */
const BALANCED_WORK: u64 = 40_000_000;

/** A stack that shares one `b`, and whose rows follow on evenly, is one tall product. */
function joinStack(job: Product): void {
  const count = countOf(job.stack, 0);
  const step = axisOf(job.stack, 0).strides;
  const cStep = i32x4.extract_lane(step, 0);
  const aStep = i32x4.extract_lane(step, 1);
  if (count !== axisOf(job.stack, 0).extent || i32x4.extract_lane(step, 2) !== 0) return;
  if (job.m === 1) {
    job.c.row = cStep;
    job.a.row = aStep;
  }
  if (cStep !== job.m * job.c.row || aStep !== job.m * job.a.row) return;
  job.m *= count;
  job.stack = 0;
}

/** Leaves the product the way round that the method wants. */
function chooseMethod(job: Product, width: isize): Method {
  const type = job.type;
  // The stride of an axis of one element is free, so it may as well be the one that the kernels want.
  if (job.m === 1) job.c.row = widthOfType(job.c.type);
  if (job.n === 1) job.c.column = widthOfType(job.c.type);
  if (abs(job.c.row) < abs(job.c.column)) transposeProduct(job);
  const uncast = job.a.type === type && job.b.type === type && job.c.type === type;
  // Integers are seldom multiplied, and do without the two methods that only save some copying.
  const isOfFloats = type === TypeCode.Float32 || type === TypeCode.Float64;
  if (isOfFloats && uncast && u64(job.m) * job.n * job.k <= DIRECT_TERMS) return Method.Direct;

  const isTall = job.m > job.n;
  if (isTall) transposeProduct(job);
  const long = job.n * u64(width) >= (job.m === 1 ? TILE_ROW_BYTES : LONG_ROW_BYTES);
  const few = job.m <= (job.k >= THIN_DEPTH ? FEW_ROWS : DOT_COLUMNS);
  if (isOfFloats && few && long && job.b.hasRowsOf(type, width)) return Method.Rows;
  const dots = job.m <= DOT_COLUMNS && job.k >= THIN_DEPTH;
  if (dots || isTall) transposeProduct(job);
  return dots ? Method.Dots : Method.Tiles;
}

/** Cuts one result into blocks that fit the caches, and into `wanted` blocks if it can. */
function cutBlocks(job: Product, width: u32, wanted: u32): void {
  const across = TILE_ROW_BYTES / width;
  const packs = job.method === Method.Tiles;
  const widest = packs ? PANELS_BYTES / max<u32>(tileDepthOf(job, width), 32) : SUMS_BYTES / min(job.m, FEW_ROWS);
  let down = piecesOf(job.m, BLOCK_ROWS);
  let along = piecesOf(job.n, widest / width);
  while (down * along < wanted) {
    // Blocks side by side share no packing, unless `a` needs copying too; but they should stay several tiles wide.
    const columns = job.n / along;
    if (columns >= 4 * across && columns * 4 >= job.m / down) along *= 2;
    else if (job.m / down >= 2 * TILE_ROWS) down *= 2;
    else break;
  }
  job.blockRows = partOf(job.m, down, TILE_ROWS);
  job.blockColumns = partOf(job.n, along, across);
}

// @inline
function addressesOf(job: Product, matrix: u32): v128 {
  if (job.stack) return oriented(job, locate(job.stack, 0, matrix));
  return i32x4(job.c.address, job.a.address, job.b.address, 0);
}

// @inline
function oriented(job: Product, lanes: v128): v128 {
  return job.isTransposed ? v128.shuffle<u32>(lanes, lanes, 0, 2, 1, 3) : lanes;
}

function multiplyBlocks<T>(job: Product, first: u32, end: u32): void {
  if (isFloat<T>() && job.method === Method.Direct) {
    const run = job.stack ? axisOf(job.stack, 0).extent : 1;
    const step = job.stack ? oriented(job, axisOf(job.stack, 0).strides) : i32x4.splat(0);
    for (let count: u32 = 0; first < end; first += count) {
      count = min(end - first, run - (first % run));
      multiplyDirectly<T>(job, count, addressesOf(job, first), step);
    }
    return;
  }
  const down = piecesOf(job.m, job.blockRows);
  const along = piecesOf(job.n, job.blockColumns);
  const mark = scratchMark();
  for (let block = first; block < end; block++) {
    const addresses = addressesOf(job, block / along / down);
    const top = ((block / along) % down) * job.blockRows;
    const left = (block % along) * job.blockColumns;
    const c = i32x4.extract_lane(addresses, 0) + top * job.c.row + left * job.c.column;
    const a = i32x4.extract_lane(addresses, 1) + top * job.a.row;
    const b = i32x4.extract_lane(addresses, 2) + left * job.b.column;
    multiplyBlock<T>(job, min(job.blockRows, job.m - top), min(job.blockColumns, job.n - left), a, b, c);
    releaseScratch(mark);
  }
}

function multiplyChunk(context: usize, chunk: u32): void {
  const job = changetype<Product>(context);
  const first = chunk * job.blocksPerChunk;
  const end = first + min(job.blocksPerChunk, job.blocks - first);
  if (job.type === TypeCode.Float32) multiplyBlocks<f32>(job, first, end);
  else if (job.type === TypeCode.Float64) multiplyBlocks<f64>(job, first, end);
  else if (widthOfType(job.type) === 4) multiplyBlocks<i32>(job, first, end);
  else multiplyBlocks<i64>(job, first, end);
}

/** An empty sum is the product of two zeros. */
function replaceEmptySum(job: Product): void {
  const zero = scratch(8);
  store<u64>(zero, 0);
  job.k = 1;
  job.alpha = 0;
  job.a = matrixAt(job.type, zero, 0, 0);
  job.b = matrixAt(job.type, zero, 0, 0);
}

/** Does the product, and uses the record up. `k` may be zero only without a stack. The caller releases its scratch. */
export function multiply(job: Product): void {
  if (job.m === 0 || job.n === 0) return;
  job.type = sumTypeFor(job.c.type);
  if (job.k === 0) replaceEmptySum(job);
  if (job.stack) joinStack(job);
  const width = u32(widthOfType(job.type));
  job.method = chooseMethod(job, width);

  const work = workOf(job, width);
  const count = job.stack ? countOf(job.stack, 0) : 1;
  const threads = work * count >= 2 * CHUNK_WORK ? threadCount() : 1;
  let blocks: u32 = 1;
  if (job.method !== Method.Direct) {
    const shares = threads > 1 ? threads * u32(min<u64>(work / BALANCED_WORK + 1, 4)) : 1;
    cutBlocks(job, width, count >= 4 * threads ? 1 : shares);
    blocks = piecesOf(job.m, job.blockRows) * piecesOf(job.n, job.blockColumns);
  }
  job.blocks = blocks * count;
  job.blocksPerChunk = u32(max<u64>(CHUNK_WORK / work, 1));
  forEachChunk(multiplyChunk, changetype<usize>(job), piecesOf(job.blocks, job.blocksPerChunk), threads > 1);
}
