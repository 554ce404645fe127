// Layers in which each plane of the result comes from one plane of the input: depthwise convolution and pooling. A
// plane is done in bands of rows, each padded into a box that stays in the nearest cache.

import { TypeCode } from "../abi/core";
import { Pooling } from "../abi/nn";
import { scratch, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { blockSize, forEachRange } from "../jobs/work";
import { loadUpTo } from "../simd/access";
import { Layer } from "./layer";
import { fillLowest, maxDownColumns } from "./maxima";
import { slideThreeByThree, slideWindows, UNROLL } from "./stencil";
import { BOX_SLACK, padBox, tapOffsets, Window } from "./window";

const BOX_BYTES: u32 = 12288;

@unmanaged
class Bands {
  layer: Layer;
  /** Rows of the result in a band. */
  rows: u32;
  /** Bytes between the rows of a box. */
  pitch: usize;
  /** Bytes between the weights of one filter and the next. */
  weightStep: usize;
  offsets: usize;
  /** As `slideWindows` takes them, or zero if `slideThreeByThree` does the work. */
  vectorOffsets: usize;
  /** What to divide each place of a plane by, or zero. */
  divisors: usize;
}

/** `sums` has room for a whole number of vectors. */
function divideSums<T>(bytes: usize, sums: usize, divisors: usize): void {
  for (let at: usize = 0; at < bytes; at += 16) {
    v128.store(sums + at, v128.div<T>(v128.load(sums + at), loadUpTo<T>(divisors + at, bytes - at)));
  }
}

function slideBands<T>(job: Bands, first: u32, end: u32): void {
  const layer = job.layer;
  const window = layer.window;
  const width: usize = sizeof<T>();
  const columns = window.x.output;
  const step = window.x.stride * width;
  const slices = layer.weights ? window.z.reach(1) : 1;
  const boxRows = layer.weights ? window.y.reach(job.rows) : job.rows;
  const taps = layer.weights ? window.taps : window.x.kernel;
  const box = scratch(u64(slices * boxRows) * job.pitch + 4 * u64(step) + BOX_SLACK);
  const sums = scratch(u64(job.rows * columns) * width + 16);
  if (!layer.weights) fillLowest<T>(box, boxRows * job.pitch);
  const filters = layer.groups * layer.filters;
  const planes = layer.images * filters;
  const bandsInSlice = piecesOf(window.y.output, job.rows);
  const inputBytes = window.inputs * width;
  const outputBytes = window.outputs * width;

  // Planes change fastest, so that a thread keeps to the part of the image that it had in the layer before.
  for (let item = first; item < end; ) {
    const z = item / planes / bandsInSlice;
    const top = ((item / planes) % bandsInSlice) * job.rows;
    const rows = min(job.rows, window.y.output - top);
    const place = (z * window.y.output + top) * columns * width;
    for (let plane = item % planes; plane < planes && item < end; plane++, item++) {
      const filter = plane % filters;
      const weights = layer.weights + filter * job.weightStep;
      const from = layer.x + (plane / layer.filters) * inputBytes;
      if (layer.weights) padBox(window, width, box, from, z * window.z.stride, slices, top * window.y.stride, boxRows);
      else maxDownColumns<T>(window, box, from, z, top, rows);
      if (job.vectorOffsets) {
        const vectors = rows * piecesOf(columns * width, 16);
        slideWindows<T>(vectors, job.vectorOffsets, sums, box, step, taps, job.offsets, weights);
      } else {
        slideThreeByThree(window.x.stride, rows, columns, sums, box, job.pitch, weights);
      }
      if (job.divisors) divideSums<T>(rows * columns * width, sums, job.divisors + place);
      layer.finish<T>(filter, rows * columns, plane * outputBytes + place, sums);
    }
  }
}

function slideRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Bands>(context);
  if (job.layer.type === TypeCode.Float32) slideBands<f32>(job, first, end);
  else slideBands<f64>(job, first, end);
}

/** `rowStep` is the bytes of the box between one row of results and the next. */
function vectorOffsetsOf(window: Window, rows: u32, rowStep: usize, width: usize): usize {
  const rowBytes = window.x.output * width;
  const table = scratch((u64(rows) * piecesOf(rowBytes, 16) + UNROLL) * 8);
  let at = table;
  for (let row: u32 = 0; row < rows; row++) {
    for (let column: usize = 0; column < rowBytes; column += 16, at += 8) {
      store<u32>(at, row * rowStep + column * window.x.stride);
      store<u32>(at, row * rowBytes + column, 4);
    }
  }
  for (let extra: u32 = 0; extra < UNROLL; extra++, at += 8) store<u64>(at, load<u64>(at - 8));
  return table;
}

function slide(layer: Layer, width: usize, weightStep: usize, divisors: usize): void {
  const window = layer.window;
  const job = scratchRecord<Bands>();
  job.layer = layer;
  job.weightStep = weightStep;
  job.divisors = divisors;
  job.pitch = window.x.reach(window.x.output) * width;
  // A band is at least as tall as a window, or else most of each box would be copied again for the next.
  const boxRows = max<u32>(BOX_BYTES / job.pitch / window.z.reach(1), window.y.reach(1));
  job.rows = blockSize(window.y.output, piecesOf(boxRows, window.y.stride), 1, 1);
  job.offsets = tapOffsets(window, 1, 0, window.y.reach(job.rows) * job.pitch, job.pitch, width);
  const special = width === 4 && layer.weights !== 0 && window.isThreeByThree && window.x.stride <= 2;
  job.vectorOffsets = special
    ? 0
    : vectorOffsetsOf(window, job.rows, (layer.weights ? window.y.stride : 1) * job.pitch, width);
  const bands = layer.images * layer.groups * layer.filters * window.z.output * piecesOf(window.y.output, job.rows);
  forEachRange(slideRange, changetype<usize>(job), bands, u64(job.rows * window.x.output) * (window.taps + 3) * 2);
}

/** For one channel in each group. The caller releases its scratch. */
export function convolveDepthwise(layer: Layer, width: usize): void {
  slide(layer, width, layer.window.taps * width, 0);
}

// @inline
function storeFloat(to: usize, width: usize, value: f64): void {
  if (width === 4) store<f32>(to, f32(value));
  else store<f64>(to, value);
}

/** For one channel and one filter in each group, without weights. The caller releases its scratch. */
export function poolPlanes(layer: Layer, width: usize, pooling: Pooling): void {
  const window = layer.window;
  let divisors: usize = 0;
  if (pooling !== Pooling.Maximum) {
    const padded = pooling === Pooling.PaddedMean;
    layer.weights = scratch(u64(window.taps) * width);
    for (let tap: u32 = 0; tap < window.taps; tap++) storeFloat(layer.weights + tap * width, width, 1);
    divisors = scratch(u64(window.outputs) * width);
    for (let row: u32 = 0, at = divisors; row < window.z.output * window.y.output; row++) {
      const rows =
        window.z.countTaps(row / window.y.output, padded) * window.y.countTaps(row % window.y.output, padded);
      for (let x: u32 = 0; x < window.x.output; x++, at += width) {
        storeFloat(at, width, f64(rows) * window.x.countTaps(x, padded));
      }
    }
  }
  slide(layer, width, 0, divisors);
}
