// Rows: each vector as a byte for each coordinate of its difference from a centre, its anchor.
//
// A row keeps its anchor when the lists get new centres, so a vector is rounded once, however long it stays.
import { Metric, NO_DIRECTION } from "../../abi/search";
import { sumLanes } from "../../blas/vector";
import { scratch } from "../../heap/scratch";
import { multiplyAdd } from "../../simd/lanes";
import { Batch, runBatch, VECTORS_PER_CHUNK } from "./batch";
import { fourOf, inverseOfStep, roundEight } from "./points";
import { Index, Point, Row } from "./records";
import { rotate, rotateBack } from "./rotation";

/** The first and last four of eight coordinates of a row: `anchor × anchorStep + eight × step`. */
// @inline
export function lowFourOf(eight: v128, step: v128, anchor: usize, anchorStep: v128): v128 {
  const numbers = f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(eight));
  return multiplyAdd<f32>(numbers, step, f32x4.mul(fourOf(anchor, 0), anchorStep));
}

// @inline
export function highFourOf(eight: v128, step: v128, anchor: usize, anchorStep: v128): v128 {
  const numbers = f32x4.convert_i32x4_s(i32x4.extend_high_i16x8_s(eight));
  return multiplyAdd<f32>(numbers, step, f32x4.mul(fourOf(anchor, 4), anchorStep));
}

/** A row's score for a rotated query: minus the squared distance, or under the dot metric the product. */
export function scoreRow(index: Index, row: Row, query: usize): f32 {
  // That of two unit vectors at a right angle.
  if (row.anchor === NO_DIRECTION) return -2;
  const anchor = index.centre(row.anchor);
  const step = f32x4.splat(row.step);
  const anchorStep = f32x4.splat(anchor.step);
  const byDistance = index.metric !== Metric.Dot;
  let lowSum = f32x4.splat(0);
  let highSum = lowSum;
  for (let at: u32 = 0, width = index.width; at < width; at += 8, query += 32) {
    const eight = v128.load8x8_s(row.numbers + at);
    const low = lowFourOf(eight, step, anchor.numbers + at * 2, anchorStep);
    const high = highFourOf(eight, step, anchor.numbers + at * 2, anchorStep);
    if (byDistance) {
      const lowGap = f32x4.sub(low, v128.load(query));
      const highGap = f32x4.sub(high, v128.load(query, 16));
      lowSum = f32x4.sub(lowSum, f32x4.mul(lowGap, lowGap));
      highSum = f32x4.sub(highSum, f32x4.mul(highGap, highGap));
    } else {
      lowSum = multiplyAdd<f32>(low, v128.load(query), lowSum);
      highSum = multiplyAdd<f32>(high, v128.load(query, 16), highSum);
    }
  }
  return sumLanes<f32>(f32x4.add(lowSum, highSum));
}

function isZero(vector: usize, dim: u32): bool {
  for (let at: u32 = 0; at < dim * 4; at += 4) if (load<f32>(vector + at) !== 0) return false;
  return true;
}

/** Uses `vector` up. */
function writeRow(row: Row, vector: usize, anchor: Point, width: u32): void {
  const anchorStep = f32x4.splat(-anchor.step);
  let largest = f32x4.splat(0);
  for (let at: u32 = 0; at < width; at += 4) {
    const difference = multiplyAdd<f32>(fourOf(anchor.numbers, at), anchorStep, v128.load(vector + at * 4));
    v128.store(vector + at * 4, difference);
    largest = f32x4.pmax(largest, f32x4.abs(difference));
  }
  largest = f32x4.pmax(largest, v128.shuffle<f32>(largest, largest, 2, 3, 0, 1));
  row.step = max(f32x4.extract_lane(largest, 0), f32x4.extract_lane(largest, 1)) / 127;
  const scale = inverseOfStep(row.step);
  for (let at: u32 = 0; at < width; at += 16) {
    const bytes = i8x16.narrow_i16x8_s(roundEight(vector + at * 4, scale), roundEight(vector + at * 4 + 32, scale));
    v128.store(row.numbers + at, bytes);
  }
}

function encodeChunk(context: usize, chunk: u32): void {
  const batch = changetype<Batch>(context);
  const index = batch.index;
  const vector = scratch(index.width * 4);
  for (let place = chunk * VECTORS_PER_CHUNK; place < batch.endOf(chunk); place++) {
    const given = batch.input + place * index.dim * 4;
    const row = index.row(load<u32>(batch.output + place * 4));
    const anchor = load<i32>(batch.numbers + place * 4);
    rotate(index, given, vector, true);
    writeRow(row, vector, index.centre(anchor), index.width);
    row.anchor = index.metric === Metric.Cosine && isZero(given, index.dim) ? NO_DIRECTION : anchor;
  }
}

/** Stores `count` packed float32 vectors. `rows`, which are distinct, and `anchors` have an int32 for each. */
export function encodeRows(index: usize, vectors: usize, count: u32, rows: usize, anchors: usize): void {
  runBatch(encodeChunk, index, count, vectors, rows, anchors);
}

function decodeChunk(context: usize, chunk: u32): void {
  const batch = changetype<Batch>(context);
  const index = batch.index;
  const vector = scratch(index.width * 4);
  for (let place = chunk * VECTORS_PER_CHUNK; place < batch.endOf(chunk); place++) {
    const row = index.row(load<u32>(batch.input + place * 4));
    if (row.anchor === NO_DIRECTION) {
      memory.fill(vector, 0, index.dim * 4);
    } else {
      const anchor = index.centre(row.anchor);
      const step = f32x4.splat(row.step);
      const anchorStep = f32x4.splat(anchor.step);
      for (let at: u32 = 0; at < index.width; at += 8) {
        const eight = v128.load8x8_s(row.numbers + at);
        v128.store(vector + at * 4, lowFourOf(eight, step, anchor.numbers + at * 2, anchorStep));
        v128.store(vector + at * 4, highFourOf(eight, step, anchor.numbers + at * 2, anchorStep), 16);
      }
      rotateBack(index, vector);
    }
    memory.copy(batch.output + place * index.dim * 4, vector, index.dim * 4);
  }
}

/** Writes the vectors of `count` int32 `rows` as packed float32. */
export function decodeRows(index: usize, rows: usize, count: u32, vectors: usize): void {
  runBatch(decodeChunk, index, count, rows, vectors, 0);
}
