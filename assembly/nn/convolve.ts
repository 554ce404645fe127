// Convolution as a product of matrices: filters by patches. The weights are the left-hand matrix as they lie, and the
// patches are packed straight from the input, a cache-sized block at a time.
import { TypeCode } from "../abi/core";
import { multiplyStrip, TILE_ROW_BYTES, TILE_ROWS } from "../blas/kernel";
import { matrixAt } from "../blas/matrix";
import { packPanels } from "../blas/pack";
import { dotRows } from "../blas/thin";
import { scratch, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { blockSize, roundUp, threadsFor } from "../jobs/work";
import { widthOfType } from "../simd/types";
import { Layer } from "./layer";
import { gatherPatch, packPatches } from "./patches";
import { Planes, paddedPlanes, plainPlanes } from "./planes";
import { tapOffsets } from "./window";

/** Up to this many patches, dot products beat a tile that is partly empty. */
const DOT_COLUMNS: u32 = 5;
const BLOCK_DEPTH: u32 = 320;
/** A block's panels stay in the nearest cache if that leaves them wide enough to repay each strip's setting up. */
const PANELS_BYTES: u32 = 16384;
const FEWEST_COLUMNS: u32 = 48;

@unmanaged
class Patches {
  layer: Layer;
  planes: Planes;
  offsets: usize;
  /** Whether each patch is the input at one place, so that the input already is the matrix. */
  pointwise: bool;
  /** Elements in a patch. */
  depth: u32;
  /** Patches, over all the images. */
  columns: u32;
  blockRows: u32;
  blockColumns: u32;
}

/** A table in scratch of where `count` patches start, from the `first`. The last is repeated to fill a panel. */
function originsOf(job: Patches, width: usize, group: u32, first: u32, count: u32): usize {
  const planes = job.planes;
  const window = job.layer.window;
  const across = window.x.output;
  const step = window.x.stride * width;
  const steps = i32x4.mul(i32x4.splat(step), i32x4(0, 1, 2, 3));
  const table = scratch((count + TILE_ROW_BYTES / 4) * 4);
  const end = table + count * 4;
  let x = first % across;
  let y = (first / across) % window.y.output;
  let z = (first / across / window.y.output) % window.z.output;
  let image = first / window.outputs;
  for (let at = table; at < end; x = 0) {
    let origin =
      planes.of(image, group) + z * window.z.stride * planes.slice + y * window.y.stride * planes.row + x * step;
    const stop = at + min((across - x) * 4, end - at);
    for (; at < stop; at += 16, origin += 4 * step) v128.store(at, i32x4.add(i32x4.splat(origin), steps));
    at = stop;
    if (++y < window.y.output) continue;
    y = 0;
    if (++z < window.z.output) continue;
    z = 0;
    image++;
  }
  const last = v128.load32_splat(end - 4);
  v128.store(end, last);
  v128.store(end, last, 16);
  return table;
}

/** Finishes one filter's sums for `count` patches, which start at `place` in `image` and may run on into others. */
// @inline
function finishRow<T>(layer: Layer, places: u32, filter: u32, image: u32, place: u32, count: u32, sums: usize): void {
  for (; count > 0; image++, place = 0) {
    const run = min(count, places - place);
    layer.finish<T>(
      filter,
      run,
      ((image * layer.groups * layer.filters + filter) * places + place) * sizeof<T>(),
      sums,
    );
    sums += run * sizeof<T>();
    count -= run;
  }
}

function convolveBlock<T>(job: Patches, group: u32, top: u32, rows: u32, first: u32, columns: u32): void {
  const layer = job.layer;
  const width: usize = sizeof<T>();
  const places = layer.window.outputs;
  const image = first / places;
  const place = first % places;
  const inOneImage = place + columns <= places;
  const pitch = (inOneImage ? places : columns) * width;
  const sums = inOneImage
    ? layer.y + ((image * layer.groups * layer.filters + top) * places + place) * width
    : scratch(u64(rows) * pitch);
  const dots = job.columns <= DOT_COLUMNS;
  const asItLies = job.pointwise && inOneImage && !dots;
  const origins = originsOf(job, width, group, first, asItLies ? 1 : columns);
  const deepest = blockSize(job.depth, BLOCK_DEPTH, 4, 1);
  const panels = scratch(deepest * roundUp(columns * width, TILE_ROW_BYTES));
  const weightPitch = job.depth * width;

  for (let start: u32 = 0; start < job.depth; start += deepest) {
    const depth = min(deepest, job.depth - start);
    const offsets = job.offsets + start * 4;
    const beta = <T>(start > 0 ? 1 : 0);
    if (dots) {
      for (let column: u32 = 0; column < columns; column++) {
        gatherPatch<T>(depth, panels + column * depth * width, width, load<u32>(origins + column * 4), offsets);
      }
    } else if (asItLies) {
      const corner = load<u32>(origins) + start * job.planes.plane;
      packPanels(depth, columns, layer.type, panels, matrixAt(layer.type, corner, job.planes.plane, width), corner);
    } else {
      packPatches<T>(depth, columns, panels, origins, offsets);
    }

    for (let row: u32 = 0; row < rows; row += TILE_ROWS) {
      const height = min(TILE_ROWS, rows - row);
      const a = layer.weights + (top + row) * weightPitch + start * width;
      const c = sums + row * pitch;
      if (dots) {
        for (let at: usize = 0; at < columns * width; at += width) {
          dotRows<T>(height, depth, 1, a, weightPitch, panels + at * depth, beta, c + at, pitch);
        }
      } else {
        const step = depth * TILE_ROW_BYTES;
        multiplyStrip<T>(height, columns, depth, 1, a, weightPitch, panels, step, beta, c, pitch);
      }
      if (start + depth < job.depth) continue;
      for (let line: u32 = 0; line < height; line++) {
        finishRow<T>(layer, places, top + row + line, image, place, columns, c + line * pitch);
      }
    }
  }
}

function convolveChunk(context: usize, chunk: u32): void {
  const job = changetype<Patches>(context);
  const layer = job.layer;
  const down = piecesOf(layer.filters, job.blockRows);
  const along = piecesOf(job.columns, job.blockColumns);
  const row = ((chunk / along) % down) * job.blockRows;
  const first = (chunk % along) * job.blockColumns;
  const group = chunk / along / down;
  const top = group * layer.filters + row;
  const rows = min(job.blockRows, layer.filters - row);
  const columns = min(job.blockColumns, job.columns - first);
  if (layer.type === TypeCode.Float32) convolveBlock<f32>(job, group, top, rows, first, columns);
  else convolveBlock<f64>(job, group, top, rows, first, columns);
}

/** Weights are `[groups * filters, channels, ...kernel]`. The caller releases its scratch. */
export function convolveByProduct(layer: Layer): void {
  const width = u32(widthOfType(layer.type));
  const window = layer.window;
  const job = scratchRecord<Patches>();
  job.layer = layer;
  const pads = window.touchesPadding;
  const planes = pads ? paddedPlanes(layer) : plainPlanes(layer);
  job.planes = planes;
  job.pointwise = !pads && window.taps === 1 && window.inputs === window.outputs;
  job.offsets = tapOffsets(window, layer.channels, planes.plane, planes.slice, planes.row, width);
  job.depth = layer.channels * window.taps;
  job.columns = layer.images * window.outputs;

  const across = TILE_ROW_BYTES / width;
  const threads = threadsFor(u64(layer.groups * layer.filters) * job.depth * max(job.columns, across / 2));
  const widest = max(PANELS_BYTES / width / min(job.depth, BLOCK_DEPTH), FEWEST_COLUMNS);
  // Blocks one above the other pack the same patches, so the filters are shared out only when the patches are few.
  const sharesFilters = layer.groups < threads && job.columns < min(threads * FEWEST_COLUMNS, layer.filters * 2);
  const sharesPatches = layer.groups < threads && !sharesFilters;
  job.blockRows = blockSize(layer.filters, layer.filters, TILE_ROWS, sharesFilters ? threads : 1);
  job.blockColumns = blockSize(job.columns, widest, across, sharesPatches ? threads : 1);
  const blocks = piecesOf(layer.filters, job.blockRows) * piecesOf(job.columns, job.blockColumns);
  forEachChunk(convolveChunk, changetype<usize>(job), layer.groups * blocks, threads > 1);
}
