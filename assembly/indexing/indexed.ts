// Walks that find each element of an array by an index along one axis: gathers and scatters.
import { TypeCode } from "../abi/core";
import { Access, Indexed } from "../abi/indexing";
import { copyBytes, copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { Tile, walk } from "../jobs/walk";
import { evens } from "../simd/access";
import { widthOfType } from "../simd/types";
import { addToHalves, foldRows, foldRun, gatherRun, scatterRun } from "./runs";

const BLOCK: u32 = 512;
/** Below this a row costs more to start than to do, so a tile is taken column by column. */
const SHORT_ROW: u32 = 8;
const SPREAD_FROM_ELEMENTS: u32 = 32768;

@unmanaged
class Indexing {
  access: Access;
  /** The extent of the indexed axis, and its stride in bytes. */
  extent: u32;
  step: isize;
}

// @inline
function fromStart(indices: v128, extent: v128): v128 {
  return i32x4.add(indices, v128.and(i32x4.shr_s(indices, 31), extent));
}

/** Packs indices as 32-bit counts from the start of the axis. `to` has room for a whole number of vectors. */
function loadIndices(job: Indexing, type: i32, to: usize, from: usize, stride: isize, count: u32): void {
  const extent = i32x4.splat(job.extent);
  if (type === TypeCode.Int64 && stride === 8) {
    for (; count >= 8; count -= 8, to += 32, from += 64) {
      v128.store(to, fromStart(evens(v128.load(from), v128.load(from, 16)), extent));
      v128.store(to, fromStart(evens(v128.load(from, 32), v128.load(from, 48)), extent), 16);
    }
    if (count === 0) return;
  }
  copyRun(count, TypeCode.Int32, to, 4, type, from, stride);
  for (let at = to; at < to + count * 4; at += 16) v128.store(at, fromStart(v128.load(at), extent));
}

/** Does `count` elements from a row and column of the tile, down or across. `shift` moves the array's address. */
function accessRun(
  job: Indexing,
  tile: Tile,
  row: u32,
  column: u32,
  down: bool,
  count: u32,
  shift: isize,
  indices: usize,
  step: isize,
  buffer: usize,
): void {
  const type = tile.type(Indexed.Array);
  const width = widthOfType(type);
  const array = tile.addressAt(Indexed.Array, row, column) + shift;
  const arrayStride = strideOf(tile, Indexed.Array, down);
  const other = job.access === Access.Take ? Indexed.Result : Indexed.Values;
  let address = tile.addressAt(other, row, column);
  const stride = strideOf(tile, other, down);
  if (job.access === Access.Take) {
    if (step !== 0) gatherRun(width, count, address, stride, array, arrayStride, indices, step);
    else copyRun(count, type, address, stride, type, array, arrayStride);
    return;
  }
  if (job.access === Access.Add && type === TypeCode.Float16) {
    copyRun(count, TypeCode.Float32, buffer, 4, tile.type(other), address, stride);
    addToHalves(count, array, arrayStride, indices, step, buffer);
    return;
  }
  if (tile.type(other) !== type || stride !== isize(width)) {
    copyRun(count, type, buffer, width, tile.type(other), address, stride);
    address = buffer;
  }
  if (job.access > Access.Add) foldRun(job.access, type, count, array, arrayStride, indices, step, address);
  else scatterRun(job.access === Access.Add, type, count, array, arrayStride, indices, step, address);
}

// @inline
function strideOf(tile: Tile, operand: Indexed, down: bool): isize {
  return down ? tile.rowStride(operand) : tile.columnStride(operand);
}

/** Each row has one index. */
function accessRows(job: Indexing, tile: Tile, indices: usize, buffer: usize): void {
  const type = tile.type(Indexed.Array);
  const width = isize(widthOfType(type));
  const packed = tile.columnStride(Indexed.Result) === width && tile.columnStride(Indexed.Array) === width;
  const foldsVectors =
    job.access >= Access.Add &&
    type === TypeCode.Float32 &&
    tile.type(Indexed.Values) === type &&
    tile.columns % 8 === 0 &&
    tile.columnStride(Indexed.Values) === width &&
    tile.columnStride(Indexed.Array) === width;
  // Going down would change the order of a scatter whose columns all reach one element.
  const down = tile.columns < SHORT_ROW && (job.access === Access.Take || tile.columnStride(Indexed.Array) !== 0);
  for (let top: u32 = 0; top < tile.rows; top += BLOCK) {
    const rows = min(BLOCK, tile.rows - top);
    const from = tile.addressAt(Indexed.Indices, top, 0);
    loadIndices(job, tile.type(Indexed.Indices), indices, from, tile.rowStride(Indexed.Indices), rows);
    if (foldsVectors) {
      // biome-ignore format: the counts, the array, the values
      foldRows(
        job.access, rows, tile.columns,
        tile.addressAt(Indexed.Array, top, 0), tile.rowStride(Indexed.Array), indices, job.step,
        tile.addressAt(Indexed.Values, top, 0), tile.rowStride(Indexed.Values),
      );
      continue;
    }
    if (down) {
      for (let column: u32 = 0; column < tile.columns; column++) {
        accessRun(job, tile, top, column, true, rows, 0, indices, job.step, buffer);
      }
      continue;
    }
    for (let row = top; row < top + rows; row++) {
      const shift = load<u32>(indices + (row - top) * 4) * job.step;
      if (packed && job.access === Access.Take) {
        const array = tile.addressAt(Indexed.Array, row, 0) + shift;
        copyBytes(tile.addressAt(Indexed.Result, row, 0), array, tile.columns * width);
        continue;
      }
      for (let column: u32 = 0; column < tile.columns; column += BLOCK) {
        accessRun(job, tile, row, column, false, min(BLOCK, tile.columns - column), shift, indices, 0, buffer);
      }
    }
  }
}

/** Each element has its own index. */
function accessElements(job: Indexing, tile: Tile, indices: usize, buffer: usize): void {
  // Going down is safe for a scatter only if no two rows can reach one element, or no two columns.
  const separate = tile.rowStride(Indexed.Array) !== 0 || tile.columnStride(Indexed.Array) !== 0;
  const down = tile.columns < SHORT_ROW && tile.rows > tile.columns && (separate || job.access === Access.Take);
  const length = down ? tile.rows : tile.columns;
  const runs = down ? tile.columns : tile.rows;
  const repeats = strideOf(tile, Indexed.Indices, !down) === 0 && length <= BLOCK;
  for (let run: u32 = 0; run < runs; run++) {
    for (let first: u32 = 0; first < length; first += BLOCK) {
      const count = min(BLOCK, length - first);
      const row = down ? first : run;
      const column = down ? run : first;
      if (run === 0 || !repeats) {
        const from = tile.addressAt(Indexed.Indices, row, column);
        loadIndices(job, tile.type(Indexed.Indices), indices, from, strideOf(tile, Indexed.Indices, down), count);
      }
      accessRun(job, tile, row, column, down, count, 0, indices, job.step, buffer);
    }
  }
}

function accessTile(tile: Tile, context: usize): void {
  const job = changetype<Indexing>(context);
  const mark = scratchMark();
  const indices = scratch(BLOCK * 4);
  const buffer = scratch(BLOCK * 16);
  if (tile.columnStride(Indexed.Indices) === 0) accessRows(job, tile, indices, buffer);
  else accessElements(job, tile, indices, buffer);
  releaseScratch(mark);
}

/**
 * Takes, puts or folds over a plan (see `Indexed`). Indices are from `-extent` to below `extent`, which is below 2^31.
 * What is written is apart from what is read. A scatter stays on one thread, and reaches an element in the plan's order.
 */
export function accessIndexed(plan: usize, access: i32, extent: u32, step: isize): void {
  const mark = scratchMark();
  const job = scratchRecord<Indexing>();
  job.access = access;
  job.extent = extent;
  job.step = step;
  walk(plan, accessTile, changetype<usize>(job), access === Access.Take ? SPREAD_FROM_ELEMENTS : u32.MAX_VALUE);
  releaseScratch(mark);
}
