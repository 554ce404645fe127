// Products and convolutions of bytes.
import { TypeCode } from "../abi/core";
import { Curve } from "../abi/nn";
import { Terms } from "../abi/quantized";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { activationOf } from "../nn/activation";
import { Window } from "../nn/window";
import { flipOf } from "./bytes";
import { convolveDepthwise } from "./depthwise";
import { Finish } from "./finish";
import { Job, padColumns } from "./job";
import { multiply } from "./product";
import { quantize } from "./quantize";
import { weightsAt } from "./weights";
import { convolveByWinograd, suitsWinograd } from "./winograd";

/** A bound of the result, in steps from its unsigned zero point and within a byte. */
function stepsTo(bound: f64, scale: f32, zero: i32): f64 {
  return max<f32>(min<f32>(nearest(f32(bound) / abs(scale)), 255 - f32(zero)), -f32(zero));
}

/**
 * Sums `x`, less `xZero`, times `weights` from `packIntegerWeights`, starting from the int32 `offsets`. `count` is that
 * of the images, or without a `window` of each group's rows. No extent is zero. By `yType`, the result is:
 *
 * - int32: the sums, and alone among images have their channels first;
 * - float32: `activation(sums * (xScale * scales) + biases)`;
 * - bytes: `sums * (xScale * scales / yScale)`, rounded, plus `yZero`. The activation must be a `Clip`.
 *
 * `offsets`, `scales` and `biases` have an element for each column of each group, or are zero for none.
 */
export function applyIntegerLayer(
  terms: Terms,
  window: usize,
  count: u32,
  groups: u32,
  depth: u32,
  columns: u32,
  isBounded: i32,
  weights: usize,
  offsets: usize,
  scales: usize,
  biases: usize,
  xType: TypeCode,
  x: usize,
  xScale: f32,
  xZero: i32,
  yType: TypeCode,
  y: usize,
  yScale: f32,
  yZero: i32,
  curve: i32,
  alpha: f64,
  beta: f64,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Job>();
  const finish = scratchRecord<Finish>();
  job.window = changetype<Window | null>(window);
  job.images = count;
  if (terms === Terms.Patches) job.channels = groups * (depth / changetype<Window>(window).taps);
  else job.channels = terms === Terms.Taps ? columns : depth;
  job.x = x;
  job.flip = flipOf(xType);
  job.zero = xZero + job.flip;
  job.weights = weightsAt(weights, groups, depth, columns, isBounded !== 0);
  job.starts = padColumns(job.weights, offsets);
  job.finish = finish;

  finish.type = yType;
  finish.y = y;
  finish.pitch = terms === Terms.Rows ? columns : groups * columns;
  finish.pixels = window && yType === TypeCode.Int32 ? changetype<Window>(window).outputs : 0;
  finish.zero = yZero + flipOf(yType);
  if (yType !== TypeCode.Int32) {
    finish.factors = padColumns(job.weights, scales);
    for (let at = finish.factors, end = at + groups * job.weights.paddedColumns * 4; at < end; at += 16) {
      v128.store(at, f32x4.div(f32x4.mul(v128.load(at), f32x4.splat(xScale)), f32x4.splat(yScale)));
    }
  }
  if (yType === TypeCode.Float32) {
    finish.biases = padColumns(job.weights, biases);
    finish.activation = activationOf(curve, alpha, beta);
  } else {
    finish.activation = activationOf(curve, stepsTo(alpha, yScale, finish.zero), stepsTo(beta, yScale, finish.zero));
  }

  if (terms === Terms.Taps) convolveDepthwise(job);
  else if (terms === Terms.Patches && suitsWinograd(job)) convolveByWinograd(job);
  else multiply(job);
  releaseScratch(mark);
}

/**
 * `y = x weights + biases` in float32, by way of bytes that fit the range of `x`. `weights` is a float32 scale for each
 * column, and then panels without bounds. No extent is zero.
 */
export function multiplyDynamically(
  rows: u32,
  depth: u32,
  columns: u32,
  y: usize,
  x: usize,
  weights: usize,
  biases: usize,
): void {
  const mark = scratchMark();
  const bytes = scratch(rows * depth);
  const scaling = scratch(8);
  quantize(rows * depth, bytes, x, scaling, scaling + 4);
  // biome-ignore format: the counts, the weights, the input, the result, no activation
  applyIntegerLayer(
    Terms.Rows, 0, rows,
    1, depth, columns, 0, weights + columns * 4, 0, weights, biases,
    TypeCode.Uint8, bytes, load<f32>(scaling), load<u8>(scaling, 4),
    TypeCode.Float32, y, 1, 0,
    Curve.Clip, -Infinity, Infinity,
  );
  releaseScratch(mark);
}
