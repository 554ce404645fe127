// One query's scan of a list: an estimate for sixteen vectors at a time, and a true score for those that may be near.
import { BLOCK_LANES, BlockByte, RowByte } from "../../abi/search";
import { sumLanes } from "../../blas/vector";
import { scratch } from "../../heap/scratch";
import { multiplyAdd } from "../../simd/lanes";
import { keyOf, offer, scoreOf } from "../best";
import { inverseOfStep } from "./points";
import { Index, List } from "./records";
import { scoreRow } from "./rows";

/** The variance of an estimate of u·r, over `(factor × |u|)²`: that is 1 − 2/π, for coordinates that are normal. */
const SIGN_VARIANCE: f32 = 0.36;
/** Four lookups are summed in a byte. */
const TOP_LEVEL: u32 = 63;
/** Rows that are fetched together, so that their cache misses overlap. */
const LEAST_CANDIDATES: u32 = 8;
const CACHE_LINE: u32 = 64;

@unmanaged
export class Scan {
  index: Index;
  /** The rotated query. */
  query: usize;
  /** The best `k` so far. */
  heap: usize;
  k: u32;
  /** Zero, or a byte for each row. */
  allowed: usize;
  /** By how many standard errors an estimate may fall short, for its row to be scored all the same. */
  tolerance: f32;
  /** For each four coordinates, a byte for each of their sixteen signs. q·s is `floor + step × the sum of those`. */
  tables: usize;
  step: f32;
  floor: f32;
  /** Of the error that rounding the tables leaves in q·s. */
  variance: f32;
  candidates: usize;
  candidateCount: u32;
  /** Keeps the loads of `fetch` from being optimized away. */
  fetched: u32;

  @inline get worst(): f32 {
    return scoreOf(load<u64>(this.heap));
  }

  /** Reads from each cache line, since WebAssembly has no instruction to prefetch. */
  @inline fetch(address: usize, bytes: u32): void {
    let sum: u32 = 0;
    for (let at: u32 = 0; at < bytes; at += CACHE_LINE) sum += load<u8>(address + at);
    this.fetched = sum;
  }
}

/** Makes the tables for `scan.query`, in the caller's scratch. */
export function prepareScan(scan: Scan): void {
  const width = scan.index.width;
  const query = scan.query;
  let widest: f32 = 0;
  let total: f32 = 0;
  for (let at: u32 = 0; at < width * 4; at += 16) {
    const magnitude = sumLanes<f32>(f32x4.abs(v128.load(query + at)));
    widest = max(widest, magnitude);
    total += magnitude;
  }
  scan.step = (2 * widest) / f32(min(TOP_LEVEL, u32(u16.MAX_VALUE) / (width / 4)));
  scan.floor = -total;
  scan.variance = scan.step * scan.step * (f32(width / 4) / 12);
  scan.tables = scratch(width * 4);
  scan.candidates = scratch((LEAST_CANDIDATES + BLOCK_LANES) * 4);
  scan.candidateCount = 0;

  const scale = inverseOfStep(scan.step);
  for (let at: u32 = 0; at < width * 4; at += 16) {
    const x = f32x4.mul(v128.load(query + at), scale);
    // A bit that is set stands for a minus.
    const first = f32x4.mul(v128.shuffle<f32>(x, x, 0, 0, 0, 0), f32x4(1, -1, 1, -1));
    const two = multiplyAdd<f32>(v128.shuffle<f32>(x, x, 1, 1, 1, 1), f32x4(1, 1, -1, -1), first);
    const raised = f32x4.add(two, f32x4.splat(sumLanes<f32>(f32x4.abs(x)) + 0.5));
    const third = v128.shuffle<f32>(x, x, 2, 2, 2, 2);
    const fourth = v128.shuffle<f32>(x, x, 3, 3, 3, 3);
    const plus = f32x4.add(raised, third);
    const minus = f32x4.sub(raised, third);
    const low = levelsOf(f32x4.add(plus, fourth), f32x4.add(minus, fourth));
    const high = levelsOf(f32x4.sub(plus, fourth), f32x4.sub(minus, fourth));
    v128.store(scan.tables + at, i8x16.narrow_i16x8_u(low, high));
  }
}

// @inline
function levelsOf(low: v128, high: v128): v128 {
  return i16x8.narrow_i32x4_s(i32x4.trunc_sat_f32x4_s(low), i32x4.trunc_sat_f32x4_s(high));
}

/** Every index is below 16, for which the relaxed instruction has one result everywhere. */
// @inline
function lookUp(table: v128, indices: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return i8x16.relaxed_swizzle(table, indices);
  return i8x16.swizzle(table, indices);
}

/** The levels of eight coordinates, for each lane. */
// @inline
function lookUpEight(signs: v128, lowTable: v128, highTable: v128): v128 {
  const nibble = i8x16.splat(15);
  const low = lookUp(lowTable, v128.and(signs, nibble));
  return i8x16.add(low, lookUp(highTable, v128.and(i16x8.shr_u(signs, 4), nibble)));
}

/** A bit for each of four lanes whose estimate exceeds `least`. */
// @inline
function promising(sums: v128, words: usize, step: v128, floor: v128, least: v128): i32 {
  const products = multiplyAdd<f32>(f32x4.convert_i32x4_s(sums), step, floor);
  const estimates = multiplyAdd<f32>(products, v128.load(words, BlockByte.Factors), v128.load(words, BlockByte.Biases));
  return i32x4.bitmask(f32x4.gt(estimates, least));
}

/** A scan may leave a few waiting, so call this after the last. */
export function rankCandidates(scan: Scan): void {
  const index = scan.index;
  const bytes = index.width + RowByte.Numbers;
  const end = scan.candidates + scan.candidateCount * 4;
  for (let candidate = scan.candidates; candidate < end; candidate += 4)
    scan.fetch(changetype<usize>(index.row(load<u32>(candidate))), bytes);
  for (let candidate = scan.candidates; candidate < end; candidate += 4) {
    const row = load<u32>(candidate);
    offer(scan.heap, scan.k, keyOf(scoreRow(index, index.row(row), scan.query), row));
  }
  scan.candidateCount = 0;
}

/** Offers the heap a list's vectors. `base` is the centre's score, and `square` is |u|² for the u of entries.ts. */
export function scanList(scan: Scan, list: List, base: f32, square: f32): void {
  const margin = scan.tolerance * sqrt(SIGN_VARIANCE * square + scan.variance);
  const step = f32x4.splat(scan.step);
  const floor = f32x4.splat(scan.floor + margin);
  const tablesEnd = scan.tables + scan.index.width * 4;
  let least = f32x4.splat(scan.worst - base);
  let filled = (2 << ((list.size - 1) % BLOCK_LANES)) - 1;
  for (let block = list.head; block; block = load<usize>(block, BlockByte.Next), filled = -1) {
    // Each 16 bits of `pairs` gather an even lane plus 256 times an odd one, modulo 2^16.
    let pairs = i16x8.splat(0);
    let odds = pairs;
    for (let table = scan.tables, signs = block + BlockByte.Signs; table < tablesEnd; table += 128, signs += 64) {
      const first = i8x16.add(
        lookUpEight(v128.load(signs), v128.load(table), v128.load(table, 16)),
        lookUpEight(v128.load(signs, 16), v128.load(table, 32), v128.load(table, 48)),
      );
      const second = i8x16.add(
        lookUpEight(v128.load(signs, 32), v128.load(table, 64), v128.load(table, 80)),
        lookUpEight(v128.load(signs, 48), v128.load(table, 96), v128.load(table, 112)),
      );
      pairs = i16x8.add(pairs, i16x8.add(first, second));
      odds = i16x8.add(odds, i16x8.add(i16x8.shr_u(first, 8), i16x8.shr_u(second, 8)));
    }
    const evens = i16x8.sub(pairs, i16x8.shl(odds, 8));
    let lanes =
      promising(i32x4.extend_low_i16x8_u(evens), block, step, floor, least) |
      (promising(i32x4.extend_high_i16x8_u(evens), block + 16, step, floor, least) << 4) |
      (promising(i32x4.extend_low_i16x8_u(odds), block + 32, step, floor, least) << 8) |
      (promising(i32x4.extend_high_i16x8_u(odds), block + 48, step, floor, least) << 12);
    for (lanes &= filled; lanes; lanes &= lanes - 1) {
      const row = load<u32>(block + ctz(lanes) * 4, BlockByte.Rows);
      if (!scan.allowed || load<u8>(scan.allowed + row)) store<u32>(scan.candidates + scan.candidateCount++ * 4, row);
    }
    if (scan.candidateCount >= LEAST_CANDIDATES) {
      rankCandidates(scan);
      least = f32x4.splat(scan.worst - base);
    }
  }
}
