// Points: rotated vectors as 16-bit integers. Their products are exact, and take half the instructions of floats'.
import { sumLanes } from "../../blas/vector";
import { scratch } from "../../heap/scratch";
import { multiplyAdd, widenHigh, widenLow } from "../../simd/lanes";
import { Batch, runBatch, VECTORS_PER_CHUNK } from "./batch";
import { Index, Point } from "./records";
import { rotate } from "./rotation";

/** A point's length in steps. No product of two can then overflow an int32. */
const STEPS_IN_LENGTH: f64 = 32000;
/** A smaller step would have no float32 for its inverse, so it counts as zero. */
const LEAST_STEP: f32 = 1e-37;

// @inline
export function inverseOfStep(step: f32): v128 {
  return f32x4.splat(step < LEAST_STEP ? 0 : 1 / step);
}

/** Eight float32, times `scale` and rounded to int16. */
// @inline
export function roundEight(floats: usize, scale: v128): v128 {
  const low = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(v128.load(floats), scale)));
  const high = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(v128.load(floats, 16), scale)));
  return i16x8.narrow_i32x4_s(low, high);
}

/** Four of a point's numbers from the `at`-th, as floats. */
// @inline
export function fourOf(numbers: usize, at: u32): v128 {
  return f32x4.convert_i32x4_s(v128.load16x4_s(numbers + at * 2));
}

/** Sets a point's square from its step and its numbers. */
export function measurePoint(address: usize, width: u32): void {
  const point = changetype<Point>(address);
  let sum = i32x4.splat(0);
  for (let at: u32 = 0; at < width * 2; at += 16) {
    const numbers = v128.load(point.numbers + at);
    sum = i32x4.add(sum, i32x4.dot_i16x8_s(numbers, numbers));
  }
  point.square = f64(point.step) * f64(point.step) * f64(sumLanes<i32>(sum));
}

/** `vector` is `width` float32. */
export function writePoint(point: Point, vector: usize, width: u32): void {
  let square = f64x2.splat(0);
  for (let at: u32 = 0; at < width * 4; at += 16) {
    const low = widenLow(v128.load(vector + at));
    const high = widenHigh(v128.load(vector + at));
    square = f64x2.add(square, multiplyAdd<f64>(low, low, f64x2.mul(high, high)));
  }
  point.step = f32(sqrt(sumLanes<f64>(square)) / STEPS_IN_LENGTH);
  const scale = inverseOfStep(point.step);
  for (let at: u32 = 0; at < width; at += 8) v128.store(point.numbers + at * 2, roundEight(vector + at * 4, scale));
  measurePoint(changetype<usize>(point), width);
}

function makeChunk(context: usize, chunk: u32): void {
  const batch = changetype<Batch>(context);
  const index: Index = batch.index;
  const vector = scratch(index.width * 4);
  for (let place = chunk * VECTORS_PER_CHUNK; place < batch.endOf(chunk); place++) {
    rotate(index, batch.input + place * index.dim * 4, vector, true);
    writePoint(index.pointIn(batch.output, place), vector, index.width);
  }
}

/** Writes a point for each of `count` packed float32 vectors. */
export function makePoints(index: usize, vectors: usize, count: u32, points: usize): void {
  runBatch(makeChunk, index, count, vectors, points, 0);
}
