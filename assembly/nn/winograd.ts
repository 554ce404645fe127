// Convolution of float32 by a 3 by 3 kernel with strides of 1, by Winograd's F(2×2, 3×3): 16 products make a tile of
// 2 by 2 results, where the plain way takes 36. Its transforms only add and halve, so it rounds about as the plain way
// does, and a result depends on nothing outside its own window. Larger tiles would save more, and lose both.
//
// A quad is four tiles side by side, a lane for each. For each of a tile's 16 terms, the transformed filters times the
// transformed tiles is one product of matrices.
import { multiplyStrip, TILE_ROW_BYTES, TILE_ROWS } from "../blas/kernel";
import { scratch, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { blockSize, forEachRange, roundUp, threadsFor } from "../jobs/work";
import { evens, loadSpaced, odds, storeUpTo } from "../simd/access";
import { finishRun } from "./activation";
import { Layer } from "./layer";
import { Planes, paddedPlanes } from "./planes";
import { Window } from "./window";

const TERMS: u32 = 16;
const QUAD_COLUMNS: u32 = 8;
/** One term's panels stay in the nearest cache if that leaves enough quads to repay fetching the filters. */
const PANELS_BYTES: u32 = 8192;
const FEWEST_QUADS: u32 = 8;
const MOST_QUADS: u32 = 16;
const BLOCK_FILTERS: u32 = 16;
/** Between the matrices of one term and the next, so that the 16 do not compete for one set of the cache. */
const STAGGER: u32 = 64;
/** The most scratch for the transformed filters. */
const FILTERS_BYTES: u64 = 1 << 25;

@unmanaged
class Tiling {
  planes: Planes;
  /** For each term, a row of channels for each filter. */
  filters: usize;
  filterPitch: usize;
  filterStep: usize;
  /** Over all the images. */
  quads: u32;
  blockQuads: u32;
}

@unmanaged
class Quad {
  /** Its corner in the first channel, and in the first filter's plane of the result. */
  source: usize;
  target: usize;
  /** Of each of its rows that lie within the result. */
  bytes: usize;
  /** From its upper row of results to its lower, or zero if that is outside. */
  pitch: usize;
}

// @inline
function quadAt(table: usize, index: u32): Quad {
  return changetype<Quad>(table + index * offsetof<Quad>());
}

function quadsInPlane(window: Window): u32 {
  return piecesOf(window.y.output, 2) * piecesOf(window.x.output, QUAD_COLUMNS);
}

/** Whether it applies, and saves more than its transforms cost. One image decides, so that its bits are its own. */
export function suitsWinograd(layer: Layer, window: Window, width: usize): bool {
  if (width !== 4 || !window.isThreeByThree || window.x.stride !== 1 || window.z.reach(window.z.output) > 1)
    return false;
  const pairs = u64(layer.filters) * layer.channels;
  if (pairs * layer.groups * TERMS * 4 > FILTERS_BYTES) return false;
  // In vectors of multiply-adds, or in what takes as long.
  const tiled = quadsInPlane(window) * (TERMS * pairs + 48 * u64(layer.filters)) + 32 * pairs;
  return 4 * tiled < 9 * pairs * window.outputs;
}

// @inline
function storeFilterTerms(to: usize, step: usize, left: v128, middle: v128, right: v128): void {
  const half = f32x4.splat(0.5);
  const ends = f32x4.add(left, right);
  v128.store(to, left);
  v128.store(to + step, f32x4.mul(f32x4.add(ends, middle), half));
  v128.store(to + 2 * step, f32x4.mul(f32x4.sub(ends, middle), half));
  v128.store(to + 3 * step, right);
}

/** Row `sign` of the two in the middle: half of the top plus the bottom, plus or minus the middle. */
// @inline
function blend(top: v128, middle: v128, bottom: v128, sign: f32): v128 {
  const ends = f32x4.add(top, bottom);
  return f32x4.mul(sign > 0 ? f32x4.add(ends, middle) : f32x4.sub(ends, middle), f32x4.splat(0.5));
}

/** `lanes` kernels that follow each other, 4 or 1. Writes whole vectors. */
function transformKernels(lanes: u32, to: usize, step: usize, from: usize): void {
  const apart: usize = lanes > 1 ? 36 : 0;
  const w0 = loadSpaced<f32>(from, apart);
  const w1 = loadSpaced<f32>(from + 4, apart);
  const w2 = loadSpaced<f32>(from + 8, apart);
  const w3 = loadSpaced<f32>(from + 12, apart);
  const w4 = loadSpaced<f32>(from + 16, apart);
  const w5 = loadSpaced<f32>(from + 20, apart);
  const w6 = loadSpaced<f32>(from + 24, apart);
  const w7 = loadSpaced<f32>(from + 28, apart);
  const w8 = loadSpaced<f32>(from + 32, apart);
  storeFilterTerms(to, step, w0, w1, w2);
  storeFilterTerms(to + 4 * step, step, blend(w0, w3, w6, 1), blend(w1, w4, w7, 1), blend(w2, w5, w8, 1));
  storeFilterTerms(to + 8 * step, step, blend(w0, w3, w6, -1), blend(w1, w4, w7, -1), blend(w2, w5, w8, -1));
  storeFilterTerms(to + 12 * step, step, w6, w7, w8);
}

function transformFilters(context: usize, first: u32, end: u32): void {
  const job = changetype<Tiling>(context);
  const layer = job.planes.layer;
  for (let filter = first; filter < end; filter++) {
    for (let channel: u32 = 0, lanes: u32 = 0; channel < layer.channels; channel += lanes) {
      lanes = channel + 4 <= layer.channels ? 4 : 1;
      const from = layer.weights + (filter * layer.channels + channel) * 36;
      transformKernels(lanes, job.filters + filter * job.filterPitch + channel * 4, job.filterStep, from);
    }
  }
}

/** A table in scratch of `count` quads, from the `first`. */
function locateQuads(job: Tiling, group: u32, first: u32, count: u32): usize {
  const planes = job.planes;
  const layer = planes.layer;
  const rows = layer.window.y.output;
  const columns = layer.window.x.output;
  const across = piecesOf(columns, QUAD_COLUMNS);
  const inPlane = quadsInPlane(layer.window);
  const table = scratch(count * offsetof<Quad>());
  for (let index: u32 = 0; index < count; index++) {
    const image = (first + index) / inPlane;
    const top = (((first + index) % inPlane) / across) * 2;
    const left = ((first + index) % across) * QUAD_COLUMNS;
    const quad = quadAt(table, index);
    quad.source = planes.of(image, group) + top * planes.row + left * 4;
    quad.target = layer.y + (((image * layer.groups + group) * layer.filters * rows + top) * columns + left) * 4;
    quad.bytes = min(QUAD_COLUMNS, columns - left) * 4;
    quad.pitch = top + 1 < rows ? columns * 4 : 0;
  }
  return table;
}

/** Takes the ten elements of one row of a quad: four, four more, and the four that end two further on. */
// @inline
function storeTileTerms(to: usize, step: usize, low: v128, high: v128, last: v128): void {
  const first = evens(low, high);
  const second = odds(low, high);
  const third = v128.shuffle<u32>(first, last, 1, 2, 3, 6);
  const fourth = v128.shuffle<u32>(second, last, 1, 2, 3, 7);
  v128.store(to, f32x4.sub(first, third));
  v128.store(to + step, f32x4.add(second, third));
  v128.store(to + 2 * step, f32x4.sub(third, second));
  v128.store(to + 3 * step, f32x4.sub(second, fourth));
}

// @inline
function combineRows(adds: bool, a: usize, b: usize, offset: usize): v128 {
  const x = v128.load(a + offset);
  const y = v128.load(b + offset);
  return adds ? f32x4.add(x, y) : f32x4.sub(x, y);
}

// @inline
function transformRows(adds: bool, to: usize, step: usize, a: usize, b: usize): void {
  storeTileTerms(to, step, combineRows(adds, a, b, 0), combineRows(adds, a, b, 16), combineRows(adds, a, b, 24));
}

/** Writes the terms of `count` quads as panels. Each term's are `step` bytes from the last's. */
function transformTiles(planes: Planes, table: usize, count: u32, panels: usize, step: usize): void {
  const channels = planes.layer.channels;
  const row = planes.row;
  for (let channel: u32 = 0; channel < channels; channel++) {
    for (let index: u32 = 0; index < count; index++) {
      const from = quadAt(table, index).source + channel * planes.plane;
      const to = panels + ((index >> 1) * channels + channel) * TILE_ROW_BYTES + (index & 1) * 16;
      transformRows(false, to, step, from, from + 2 * row);
      transformRows(true, to + 4 * step, step, from + row, from + 2 * row);
      transformRows(false, to + 8 * step, step, from + 2 * row, from + row);
      transformRows(false, to + 12 * step, step, from + row, from + 3 * row);
    }
  }
}

/** The upper of a column of results, and the lower, from four terms that are `step` bytes apart. */
// @inline
function upperOf(from: usize, step: usize): v128 {
  return f32x4.add(f32x4.add(v128.load(from + step), v128.load(from + 2 * step)), v128.load(from));
}

// @inline
function lowerOf(from: usize, step: usize): v128 {
  return f32x4.sub(f32x4.sub(v128.load(from + step), v128.load(from + 2 * step)), v128.load(from + 3 * step));
}

// @inline
function storeResults(to: usize, a: v128, b: v128, c: v128, d: v128): void {
  const left = f32x4.add(f32x4.add(b, c), a);
  const right = f32x4.sub(f32x4.sub(b, c), d);
  v128.store(to, v128.shuffle<u32>(left, right, 0, 4, 1, 5));
  v128.store(to, v128.shuffle<u32>(left, right, 2, 6, 3, 7), 16);
}

/** Makes one filter's sums for `count` quads into 64 bytes for each: its upper row of results and then its lower. */
function transformSums(count: u32, to: usize, from: usize, step: usize): void {
  const down = 4 * step;
  for (const end = from + count * 16; from < end; from += 16, to += 64) {
    const b = from + step;
    const c = b + step;
    const d = c + step;
    storeResults(to, upperOf(from, down), upperOf(b, down), upperOf(c, down), upperOf(d, down));
    storeResults(to + 32, lowerOf(from, down), lowerOf(b, down), lowerOf(c, down), lowerOf(d, down));
  }
}

// @inline
function placeRow(to: usize, bytes: usize, from: usize): void {
  storeUpTo<f32>(to, bytes, v128.load(from));
  if (bytes > 16) storeUpTo<f32>(to + 16, bytes - 16, v128.load(from, 16));
}

function placeResults(table: usize, count: u32, offset: usize, from: usize): void {
  for (let index: u32 = 0; index < count; index++, from += 64) {
    const quad = quadAt(table, index);
    const to = quad.target + offset;
    placeRow(to, quad.bytes, from);
    if (quad.pitch) placeRow(to + quad.pitch, quad.bytes, from + 32);
  }
}

function convolveQuads(context: usize, chunk: u32): void {
  const job = changetype<Tiling>(context);
  const layer = job.planes.layer;
  const along = piecesOf(job.quads, job.blockQuads);
  const group = chunk / along;
  const first = (chunk % along) * job.blockQuads;
  const count = min(job.blockQuads, job.quads - first);
  const table = locateQuads(job, group, first, count);
  const pitch = roundUp(count, 2) * 16;
  const depth = layer.channels;
  const panelStep = depth * pitch + STAGGER;
  const sumStep = BLOCK_FILTERS * pitch + STAGGER;
  const panels = scratch(u64(TERMS) * panelStep);
  const sums = scratch(TERMS * sumStep);
  const results = scratch(count * 64);
  const planeBytes = layer.window.outputs * 4;
  // Half of the last panel would otherwise be stale bytes, which as subnormal numbers are slow to multiply.
  if (count & 1) memory.fill(panels, 0, TERMS * panelStep);
  transformTiles(job.planes, table, count, panels, panelStep);

  for (let top: u32 = 0; top < layer.filters; top += BLOCK_FILTERS) {
    const rows = min(BLOCK_FILTERS, layer.filters - top);
    const filter = group * layer.filters + top;
    for (let term: u32 = 0; term < TERMS; term++) {
      for (let row: u32 = 0; row < rows; row += TILE_ROWS) {
        // biome-ignore format: one line for each matrix
        multiplyStrip<f32>(
          min(TILE_ROWS, rows - row), pitch / 4, depth,
          1, job.filters + term * job.filterStep + (filter + row) * job.filterPitch, job.filterPitch,
          panels + term * panelStep, depth * TILE_ROW_BYTES,
          0, sums + term * sumStep + row * pitch, pitch,
        );
      }
    }
    for (let row: u32 = 0; row < rows; row++) {
      transformSums(count, results, sums + row * pitch, sumStep);
      finishRun<f32>(layer.activation, count * 16, results, results, layer.bias<f32>(filter + row), 0, 0);
      placeResults(table, count, (top + row) * planeBytes, results);
    }
  }
}

/** For a layer that `suitsWinograd`. The caller releases its scratch. */
export function convolveByWinograd(layer: Layer): void {
  const job = scratchRecord<Tiling>();
  const filters = layer.groups * layer.filters;
  job.planes = paddedPlanes(layer);
  // A row's last vector may run on by three elements.
  job.filterPitch = roundUp(layer.channels, 4) * 4 + (layer.channels % 4 ? 16 : 0);
  job.filterStep = filters * job.filterPitch + STAGGER;
  job.filters = scratch(u64(TERMS) * job.filterStep);
  forEachRange(transformFilters, changetype<usize>(job), filters, u64(layer.channels) * 64);

  job.quads = layer.images * quadsInPlane(layer.window);
  const threads = threadsFor(u64(filters) * layer.channels * job.quads * TERMS * 4);
  const most = min(max(PANELS_BYTES / 16 / layer.channels, FEWEST_QUADS), MOST_QUADS);
  job.blockQuads = blockSize(job.quads, most, 2, layer.groups < threads ? threads : 1);
  forEachChunk(convolveQuads, changetype<usize>(job), layer.groups * piecesOf(job.quads, job.blockQuads), threads > 1);
}
