// Transposed convolution: a product gives what each input adds under each tap, and that is scattered over the result.
// The window is that of the convolution being transposed, so its input is `y` and its output is `x`.
import { TypeCode } from "../abi/core";
import { gemm } from "../blas/gemm";
import { scratch, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { forEachRange } from "../jobs/work";
import { widthOfType } from "../simd/types";
import { Layer } from "./layer";
import { Axis, Window } from "./window";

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

/** `x` may start before the row, where it has wrapped round. */
// @inline
function addTap<T>(row: usize, extent: u32, x: u32, stride: u32, from: usize, count: u32): void {
  for (; count > 0 && x >= extent; count--, x += stride) from += sizeof<T>();
  if (count === 0) return;
  let to = row + x * sizeof<T>();
  if (stride === 1) {
    const end = to + min(count, extent - x) * sizeof<T>();
    for (; to + 16 <= end; to += 16, from += 16) v128.store(to, v128.add<T>(v128.load(to), v128.load(from)));
    for (; to < end; to += sizeof<T>(), from += sizeof<T>()) store<T>(to, load<T>(to) + load<T>(from));
    return;
  }
  for (; count > 0 && x < extent; count--, x += stride, to += stride * sizeof<T>(), from += sizeof<T>()) {
    store<T>(to, load<T>(to) + load<T>(from));
  }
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

/** Adds the terms of each tap along a row, for `run` places from `column`. Those of the taps are `pitch` bytes apart. */
// @inline
function scatterRow<T>(across: Axis, to: usize, column: u32, run: u32, from: usize, pitch: usize): void {
  const stride = across.stride;
  const extent = across.input;
  const dilation = across.dilation;
  const interleaves = sizeof<T>() === 4 && stride === 2 && dilation === 1;
  for (let left = across.kernel, x = across.locate(column, 0); left > 0; ) {
    const taps: u32 = interleaves && left > 1 ? 2 : 1;
    if (taps === 2) addPairOfTaps(to, extent, x, from, from + pitch, run);
    else addTap<T>(to, extent, x, stride, from, run);
    left -= taps;
    x += taps * dilation;
    from += taps * pitch;
  }
}

/** Adds one filter's terms to its plane. They are a row of `count` places for each tap, from the `first` place. */
function scatter<T>(window: Window, plane: usize, terms: usize, first: u32, count: u32): void {
  const across = window.x;
  const pitch = count * sizeof<T>();
  let column = first % across.output;
  let row = (first / across.output) % window.y.output;
  let slice = first / across.output / window.y.output;
  for (let done: u32 = 0, run: u32 = 0; done < count; done += run, column = 0) {
    run = min(count - done, across.output - column);
    let from = terms + done * sizeof<T>();
    for (let deep: u32 = 0; deep < window.z.kernel; deep++) {
      const z = window.z.locate(slice, deep);
      for (let down: u32 = 0; down < window.y.kernel; down++, from += across.kernel * pitch) {
        const y = window.y.locate(row, down);
        if (z >= window.z.input || y >= window.y.input) continue;
        scatterRow<T>(across, plane + (z * window.y.input + y) * across.input * sizeof<T>(), column, run, from, pitch);
      }
    }
    if (++row < window.y.output) continue;
    row = 0;
    slice++;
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

function scatterRange(context: usize, first: u32, end: u32): void {
  const layer = changetype<Layer>(context);
  const window = layer.window;
  const width = widthOfType(layer.type);
  for (let plane = first; plane < end; plane++) {
    const to = layer.y + plane * window.inputs * width;
    const terms = layer.x + plane * window.taps * window.outputs * width;
    memory.fill(to, 0, window.inputs * width);
    if (layer.type === TypeCode.Float32) scatter<f32>(window, to, terms, 0, window.outputs);
    else scatter<f64>(window, to, terms, 0, window.outputs);
  }
}

/** The scattering alone: `x` already has the terms, as `[images, taps, places]`. */
export function scatterTerms(layer: Layer): void {
  const work = u64(layer.window.taps) * layer.window.outputs * 16;
  forEachRange(scatterRange, changetype<usize>(layer), layer.images, work);
}
