// The lists' centres: how near a point is to each, and the two steps of k-means.
import { sumLanes } from "../../blas/vector";
import { releaseScratch, scratch, scratchMark } from "../../heap/scratch";
import { multiplyAdd } from "../../simd/lanes";
import { Batch, runBatch, VECTORS_PER_CHUNK } from "./batch";
import { fourOf, writePoint } from "./points";
import { Index, Point } from "./records";

/** Centres that a chunk's points go through together, while they are in the first-level cache. */
const CENTRES_PER_RUN: u32 = 16;

// @inline
function scoreOf(point: Point, centre: Point, products: v128, byDistance: bool): f32 {
  const product = f64(point.step) * f64(centre.step) * f64(sumLanes<i32>(products));
  return f32(byDistance ? 2 * product - point.square - centre.square : product);
}

// @inline
function addProducts(sum: v128, low: v128, high: v128, numbers: usize): v128 {
  const products = i32x4.dot_i16x8_s(low, v128.load(numbers));
  return i32x4.add(sum, i32x4.add(products, i32x4.dot_i16x8_s(high, v128.load(numbers, 16))));
}

/**
 * Writes a float32 for the centre of each list from `first` to `end`: minus its squared distance from the point, or its
 * product with it. `scores` has room for a multiple of four.
 */
export function scoreCentres(index: Index, point: Point, first: u32, end: u32, byDistance: bool, scores: usize): void {
  const bytes = index.width * 2;
  for (let list = first; list < end; list += 4, scores += 16) {
    const a = index.list(list).centre;
    const b = index.list(min(list + 1, end - 1)).centre;
    const c = index.list(min(list + 2, end - 1)).centre;
    const d = index.list(min(list + 3, end - 1)).centre;
    let sumA = i32x4.splat(0);
    let sumB = sumA;
    let sumC = sumA;
    let sumD = sumA;
    for (let at: u32 = 0; at < bytes; at += 32) {
      const low = v128.load(point.numbers + at);
      const high = v128.load(point.numbers + at, 16);
      sumA = addProducts(sumA, low, high, a.numbers + at);
      sumB = addProducts(sumB, low, high, b.numbers + at);
      sumC = addProducts(sumC, low, high, c.numbers + at);
      sumD = addProducts(sumD, low, high, d.numbers + at);
    }
    store<f32>(scores, scoreOf(point, a, sumA, byDistance));
    store<f32>(scores, scoreOf(point, b, sumB, byDistance), 4);
    store<f32>(scores, scoreOf(point, c, sumC, byDistance), 8);
    store<f32>(scores, scoreOf(point, d, sumD, byDistance), 12);
  }
}

function assignChunk(context: usize, chunk: u32): void {
  const batch = changetype<Batch>(context);
  const index = batch.index;
  const scores = scratch(CENTRES_PER_RUN * 4);
  const bests = scratch(VECTORS_PER_CHUNK * 4);
  for (let first: u32 = 0; first < index.listCount; first += CENTRES_PER_RUN) {
    const end = min(first + CENTRES_PER_RUN, index.listCount);
    for (let place = chunk * VECTORS_PER_CHUNK; place < batch.endOf(chunk); place++) {
      scoreCentres(index, index.pointIn(batch.input, place), first, end, true, scores);
      const best = bests + (place % VECTORS_PER_CHUNK) * 4;
      for (let list = first; list < end; list++) {
        const score = load<f32>(scores + (list - first) * 4);
        if (list === 0 || score > load<f32>(best)) {
          store<f32>(best, score);
          store<u32>(batch.output + place * 4, list);
        }
      }
    }
  }
}

/** Writes for each of `count` points, as an int32, the list whose centre is nearest. */
export function assignPoints(index: usize, points: usize, count: u32, lists: usize): void {
  runBatch(assignChunk, index, count, points, lists, 0);
}

/** Moves a list's centre to the mean of some `points`: those at the `count` int32 places in `members`. */
export function averagePoints(address: usize, list: u32, points: usize, members: usize, count: u32): void {
  const index = changetype<Index>(address);
  const width = index.width;
  const mark = scratchMark();
  const mean = scratch(width * 4);
  memory.fill(mean, 0, width * 4);
  for (let member: u32 = 0; member < count; member++) {
    const point = index.pointIn(points, load<u32>(members + member * 4));
    const weight = f32x4.splat(point.step / f32(count));
    for (let at: u32 = 0; at < width; at += 4)
      v128.store(mean + at * 4, multiplyAdd<f32>(fourOf(point.numbers, at), weight, v128.load(mean + at * 4)));
  }
  writePoint(index.list(list).centre, mean, width);
  releaseScratch(mark);
}
