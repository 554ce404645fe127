// Transposed convolution: a product gives what each input adds under each tap, and that is scattered over the result.
// The window is that of the convolution being transposed, so its input is `y` and its output is `x`.
import { TypeCode } from "../abi/core";
import { gemm } from "../blas/gemm";
import { scratch, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { Layer } from "./layer";
import { Window } from "./window";
import { forEachRange } from "./work";

/** Rows and columns of the product taken at a time. The rows are those of whole filters. */
const BLOCK_ROWS: u32 = 32;
const BLOCK_COLUMNS: u32 = 256;

// @inline
function filtersInBlock(layer: Layer): u32 {
  return piecesOf(BLOCK_ROWS, layer.window.taps);
}

/** Adds a term to the element `x` of a row, if it has one. */
// @inline
function addTerm<T>(row: usize, extent: u32, x: u32, from: usize): void {
  if (x < extent) store<T>(row + x * sizeof<T>(), load<T>(row + x * sizeof<T>()) + load<T>(from));
}

function addTap<T>(row: usize, extent: u32, x: u32, stride: u32, from: usize, count: u32): void {
  for (; count > 0; count--, x += stride, from += sizeof<T>()) addTerm<T>(row, extent, x, from);
}

/** With a stride of 2, the float32 terms of two neighbouring taps take turns along the row. */
function addPairOfTaps(row: usize, extent: u32, x: u32, first: usize, second: usize, count: u32): void {
  for (let at: usize = 0, end = count * 4; at < end; ) {
    if (at + 16 <= end && x < extent && x + 8 <= extent) {
      const a = v128.load(first + at);
      const b = v128.load(second + at);
      const to = row + x * 4;
      v128.store(to, f32x4.add(v128.load(to), v128.shuffle<u32>(a, b, 0, 4, 1, 5)));
      v128.store(to, f32x4.add(v128.load(to, 16), v128.shuffle<u32>(a, b, 2, 6, 3, 7)), 16);
      at += 16;
      x += 8;
    } else {
      addTerm<f32>(row, extent, x, first + at);
      addTerm<f32>(row, extent, x + 1, second + at);
      at += 4;
      x += 2;
    }
  }
}

/** Adds one filter's terms to its plane. They are a row of `count` places for each tap, from the `first` place. */
function scatter<T>(window: Window, plane: usize, terms: usize, first: u32, count: u32): void {
  const width: usize = sizeof<T>();
  const across = window.x;
  const stride = across.stride;
  const extent = across.input;
  const interleaves = width === 4 && stride === 2 && across.dilation === 1;
  for (let done: u32 = 0, run: u32 = 0; done < count; done += run) {
    const row = (first + done) / across.output;
    const column = (first + done) % across.output;
    run = min(count - done, across.output - column);
    for (let line: u32 = 0; line < window.z.kernel * window.y.kernel; line++) {
      const z = window.z.locate(row / window.y.output, line / window.y.kernel);
      const y = window.y.locate(row % window.y.output, line % window.y.kernel);
      if (z >= window.z.input || y >= window.y.input) continue;
      const to = plane + (z * window.y.input + y) * extent * width;
      for (let tap: u32 = 0; tap < across.kernel; tap++) {
        const from = terms + ((line * across.kernel + tap) * count + done) * width;
        const x = across.locate(column, tap);
        if (interleaves && tap + 1 < across.kernel) {
          addPairOfTaps(to, extent, x, from, from + count * width, run);
          tap++;
        } else {
          addTap<T>(to, extent, x, stride, from, run);
        }
      }
    }
  }
}

function spreadBlocks<T>(layer: Layer, first: u32, end: u32): void {
  const width: usize = sizeof<T>();
  const window = layer.window;
  const taps = window.taps;
  const places = window.outputs;
  const planeBytes = window.inputs * width;
  const most = filtersInBlock(layer);
  const blocks = piecesOf(layer.filters, most);
  const terms = scratch(u64(most * taps) * min(BLOCK_COLUMNS, places) * width);
  for (let item = first; item < end; item++) {
    const set = item / blocks;
    const group = set % layer.groups;
    const top = (item % blocks) * most;
    const filters = min(most, layer.filters - top);
    const offset = (set * layer.filters + top) * planeBytes;
    const weights = layer.weights + (group * layer.channels * layer.filters + top) * taps * width;
    const x = layer.x + set * layer.channels * places * width;
    memory.fill(layer.y + offset, 0, filters * planeBytes);
    for (let place: u32 = 0; place < places; place += BLOCK_COLUMNS) {
      const count = min(BLOCK_COLUMNS, places - place);
      // biome-ignore format: one line for each matrix
      gemm(
        layer.type, filters * taps, count, layer.channels,
        1, weights, width, layer.filters * taps * width,
        x + place * width, places * width, width,
        0, terms, count * width, width,
      );
      for (let filter: u32 = 0; filter < filters; filter++) {
        scatter<T>(window, layer.y + offset + filter * planeBytes, terms + filter * taps * count * width, place, count);
      }
    }
    for (let filter: u32 = 0, at = offset; filter < filters; filter++, at += planeBytes) {
      layer.finish<T>(group * layer.filters + top + filter, window.inputs, at, layer.y + at);
    }
  }
}

@unmanaged
class Share {
  layer: Layer;
  /** Its first block. */
  first: u32;
}

function spreadRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Share>(context);
  if (job.layer.type === TypeCode.Float32) spreadBlocks<f32>(job.layer, job.first + first, job.first + end);
  else spreadBlocks<f64>(job.layer, job.first + first, job.first + end);
}

/** Does one of some even `shares` of the result's planes. Weights are `[groups * channels, filters, ...kernel]`. */
export function convolveTransposed(layer: Layer, share: u32, shares: u32): void {
  const filters = filtersInBlock(layer);
  const work = u64(min(filters, layer.filters) * layer.window.taps) * layer.window.outputs * (layer.channels + 16);
  const blocks = u64(layer.images * layer.groups * piecesOf(layer.filters, filters));
  const job = scratchRecord<Share>();
  job.layer = layer;
  job.first = u32((blocks * share) / shares);
  const count = u32((blocks * (share + 1)) / shares) - job.first;
  if (count > 0) forEachRange(spreadRange, changetype<usize>(job), count, work);
}
