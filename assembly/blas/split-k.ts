// Split-K, for long sums with a small result, which threads could not share out by rows or columns. The depth is cut into
// parts instead. The cut follows from the shapes alone and is made on one thread too, so the bits are always the same.
import { TypeCode } from "../abi/core";
import { scratch, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { widthOfType } from "../simd/types";
import { matrixAt } from "./matrix";
import { multiply } from "./multiply";
import { CHUNK_WORK, Product, productOf, sumTypeFor, transposeProduct, workOf } from "./product";

const MOST_PARTS: u32 = 8;
const SHORTEST_PART: u32 = 256;
const SMALL_SIDE: u32 = 32;
/** A few rows times a row-major matrix count up to this many sums: cutting across its rows would halve every stream. */
const FEW_ROWS: u32 = 8;
const FEW_SUMS: u64 = 16384;

@unmanaged
class SplitK {
  whole: Product;
  depth: u32;
  /** A packed result for each part, in the type of the sums. */
  results: usize;
}

function multiplyPart(context: usize, part: u32): void {
  const parts = changetype<SplitK>(context);
  const whole = parts.whole;
  const a = whole.a;
  const b = whole.b;
  const start = part * parts.depth;
  const type = sumTypeFor(whole.c.type);
  const width = widthOfType(type);
  const job = productOf(whole.m, whole.n, min(parts.depth, whole.k - start), 1, 0);
  job.a = matrixAt(a.type, a.address + start * a.column, a.row, a.column);
  job.b = matrixAt(b.type, b.address + start * b.row, b.row, b.column);
  job.c = matrixAt(type, parts.results + part * job.m * job.n * width, job.n * width, width);
  multiply(job);
}

/** Each row of `c` is a row of ones times that row of every part. */
function addParts(whole: Product, count: u32, results: usize): void {
  const c = whole.c;
  const type = sumTypeFor(c.type);
  const width = widthOfType(type);
  const one = scratch(1);
  store<u8>(one, 1);
  for (let row: u32 = 0; row < whole.m; row++) {
    const job = productOf(1, whole.n, count, whole.alpha, whole.beta);
    job.a = matrixAt(TypeCode.Uint8, one, 0, 0);
    job.b = matrixAt(type, results + row * whole.n * width, whole.m * whole.n * width, width);
    job.c = matrixAt(c.type, c.address + row * c.row, c.row, c.column);
    multiply(job);
  }
}

/** As `multiply`, if the product is of this kind; otherwise it does nothing and returns false. */
export function multiplySplitK(whole: Product): bool {
  if (whole.stack || whole.k < 2 * SHORTEST_PART || whole.m === 0 || whole.n === 0) return false;
  const runsAcross =
    whole.m > whole.n ? abs(whole.a.row) < abs(whole.a.column) : abs(whole.b.column) < abs(whole.b.row);
  const isThin = min(whole.m, whole.n) <= FEW_ROWS && u64(whole.m) * whole.n <= FEW_SUMS && runsAcross;
  if (!isThin && max(whole.m, whole.n) > SMALL_SIDE) return false;
  const width = widthOfType(sumTypeFor(whole.c.type));
  const wanted = u32(min<u64>(workOf(whole, width) / (4 * CHUNK_WORK), min(whole.k / SHORTEST_PART, MOST_PARTS)));
  if (wanted < 2) return false;

  if (whole.m > whole.n) transposeProduct(whole);
  const parts = scratchRecord<SplitK>();
  parts.whole = whole;
  // A power of two shares out evenly among most numbers of threads.
  const count: u32 = 1 << (31 - clz(wanted));
  parts.depth = piecesOf(whole.k, count);
  parts.results = scratch(count * whole.m * whole.n * width);
  forEachChunk(multiplyPart, changetype<usize>(parts), count, true);
  addParts(whole, count, parts.results);
  return true;
}
