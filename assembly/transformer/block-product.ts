// Products with weights that stay quantized, cut up for the caches and the threads.
import { PANEL_COLUMNS, ZeroPoints } from "../abi/transformer";
import { multiplyStrip, TILE_ROW_BYTES, TILE_ROWS } from "../blas/kernel";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { blockSize, forEachRange, roundUp, threadsFor } from "../jobs/work";
import { Blocks, blocksAt, LINE_BYTES, WORD_TERMS } from "./blocks";
import { byteRowBytes, recordBytes, roundRow, sumByteRows } from "./byte-terms";
import { dequantizePanel, floatRowBytes, recordRow, sumFloatRow } from "./float-terms";

const enum Method {
  /** Rows are rounded to bytes, and multiplied in integers. */
  Bytes,
  /** Each row converts the weights as it meets them. */
  FloatRows,
  /** A cache-sized part of the weights is converted once for many rows. */
  FloatTiles,
}

/** From this many rows on, converting the weights once repays storing them. */
const MANY_ROWS: u32 = 6;
/** The rows of a chunk, for those two methods that read records, and for the other. */
const BAND_ROWS: u32 = 64;
const TILED_BAND_ROWS: u32 = 256;
/** The part of the weights that is converted at a time. */
const TILE_DEPTH: u32 = 256;
const TILE_COLUMNS: u32 = 48;
/** The weights of a chunk that reads records: few enough for the threads to end together. */
const CHUNK_WEIGHTS: u32 = 131072;

@unmanaged
class Product {
  method: Method;
  blocks: Blocks;
  rows: u32;
  columns: u32;
  y: usize;
  yPitch: usize;
  x: usize;
  biases: usize;
  records: usize;
  /** Of one row's records. */
  rowBytes: u32;
  bandRows: u32;
  chunkColumns: u32;
}

function prepareRows(context: usize, first: u32, end: u32): void {
  const job = changetype<Product>(context);
  const blocks = job.blocks;
  const bytes: usize = 4 * blocks.depth;
  const padding = 4 * blocks.count * blocks.size - bytes;
  const padded = padding ? scratch(bytes + padding) : 0;
  for (let row = first; row < end; row++) {
    let x = job.x + row * bytes;
    if (padded) {
      memory.copy(padded, x, bytes);
      memory.fill(padded + bytes, 0, padding);
      x = padded;
    }
    if (job.method === Method.FloatRows) {
      recordRow(blocks, job.records + row * job.rowBytes, x);
    } else {
      const top = row - (row % job.bandRows);
      const record = recordBytes(blocks);
      const to = job.records + top * job.rowBytes + (row - top) * record;
      roundRow(blocks, to, min(job.bandRows, job.rows - top) * record, x);
    }
  }
}

/** Copies the first `bytes` of a line. A call of `memory.copy` would take longer than a whole line does. */
// @inline
function copyLine(to: usize, from: usize, bytes: usize): void {
  if (bytes < LINE_BYTES) memory.copy(to, from, bytes);
  else for (let at: usize = 0; at < LINE_BYTES; at += 16) v128.store(to + at, v128.load(from + at));
}

function multiplyRecords(job: Product, top: u32, rows: u32, left: u32, right: u32): void {
  const blocks = job.blocks;
  const records = job.records + top * job.rowBytes;
  const sums = scratch((rows + 1) * LINE_BYTES);
  const initial = sums + rows * LINE_BYTES;
  memory.fill(initial, 0, LINE_BYTES);
  for (let column = left; column < right; column += PANEL_COLUMNS) {
    const panel = blocks.panelOf(column);
    const bytes: usize = 4 * (right - column);
    if (job.biases) copyLine(initial, job.biases + 4 * column, bytes);
    for (let row: u32 = 0; row < rows; row++) copyLine(sums + row * LINE_BYTES, initial, LINE_BYTES);
    if (job.method === Method.Bytes) sumByteRows(blocks, panel, rows, records, sums);
    for (let row: u32 = 0; row < rows; row++) {
      const line = sums + row * LINE_BYTES;
      if (job.method === Method.FloatRows) sumFloatRow(blocks, panel, records + row * job.rowBytes, line);
      copyLine(job.y + (top + row) * job.yPitch + 4 * column, line, bytes);
    }
  }
}

function multiplyTiles(job: Product, top: u32, rows: u32, left: u32, right: u32): void {
  const blocks = job.blocks;
  const tile = scratch(4 * TILE_DEPTH * TILE_COLUMNS);
  const xPitch = 4 * blocks.depth;
  const yPitch = job.yPitch;
  const y = job.y + top * yPitch + 4 * left;
  const columns = right - left;
  for (let row: u32 = 0; job.biases && row < rows; row++) {
    memory.copy(y + row * yPitch, job.biases + 4 * left, 4 * columns);
  }
  for (let start: u32 = 0; start < blocks.depth; start += TILE_DEPTH) {
    const depth = min(TILE_DEPTH, blocks.depth - start);
    const stored = roundUp(depth, WORD_TERMS);
    for (let column: u32 = 0; column < columns; column += PANEL_COLUMNS) {
      dequantizePanel(blocks, blocks.panelOf(left + column), start, stored, tile + 4 * column * stored);
    }
    const beta: f32 = start > 0 || job.biases ? 1 : 0;
    const step = stored * TILE_ROW_BYTES;
    for (let row: u32 = 0; row < rows; row += TILE_ROWS) {
      const x = job.x + (top + row) * xPitch + 4 * start;
      const height = min(TILE_ROWS, rows - row);
      multiplyStrip<f32>(height, columns, depth, 1, x, xPitch, tile, step, beta, y + row * yPitch, yPitch);
    }
  }
}

function multiplyChunk(context: usize, chunk: u32): void {
  const job = changetype<Product>(context);
  const across = piecesOf(job.columns, job.chunkColumns);
  const top = (chunk / across) * job.bandRows;
  const left = (chunk % across) * job.chunkColumns;
  const rows = min(job.bandRows, job.rows - top);
  const right = min(left + job.chunkColumns, job.columns);
  if (job.method === Method.FloatTiles) multiplyTiles(job, top, rows, left, right);
  else multiplyRecords(job, top, rows, left, right);
}

/**
 * `y = x weights + biases`, where `x` is `rows` by `depth`, and no extent is zero. `weights` are from `packBlocks`, and
 * may begin at any panel. `biases` may be zero for none. The rows of `y` are `yPitch` bytes apart. With `roundsToBytes`,
 * each run of 32 terms of `x` is first rounded to 255 levels.
 */
export function multiplyBlocks(
  rows: u32,
  columns: u32,
  depth: u32,
  size: u32,
  bits: u32,
  zeroPoints: ZeroPoints,
  roundsToBytes: bool,
  y: usize,
  yPitch: usize,
  x: usize,
  weights: usize,
  biases: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Product>();
  const context = changetype<usize>(job);
  const blocks = blocksAt(weights, depth, size, bits, zeroPoints);
  const threads = threadsFor(u64(max(rows, TILE_ROWS)) * columns * depth);
  job.method = roundsToBytes ? Method.Bytes : rows < MANY_ROWS ? Method.FloatRows : Method.FloatTiles;
  job.blocks = blocks;
  job.rows = rows;
  job.columns = columns;
  job.y = y;
  job.yPitch = yPitch;
  job.x = x;
  job.biases = biases;
  if (job.method === Method.FloatTiles) {
    job.bandRows = blockSize(rows, TILED_BAND_ROWS, TILE_ROWS, 1);
    job.chunkColumns = TILE_COLUMNS;
  } else {
    job.bandRows = blockSize(rows, BAND_ROWS, 1, 1);
    job.chunkColumns = blockSize(columns, CHUNK_WEIGHTS / depth + 1, PANEL_COLUMNS, threads);
    job.rowBytes = roundsToBytes ? byteRowBytes(blocks) : floatRowBytes(blocks);
    job.records = scratch(u64(rows) * job.rowBytes);
    forEachRange(prepareRows, context, rows, u64(depth) * 16);
  }
  const chunks = piecesOf(rows, job.bandRows) * piecesOf(columns, job.chunkColumns);
  forEachChunk(multiplyChunk, context, chunks, threads > 1);
  releaseScratch(mark);
}
