// The one traversal of strided arrays: it cuts a plan's index space into two-dimensional tiles and spreads them.
import { MAX_OPERANDS, WalkPlan } from "../abi/core";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { axisOf, countOf, locate, typeOf } from "./plan";
import { forEachChunk } from "./pool";

const TILE_ELEMENTS: u32 = 16384;
/** With an operand that runs across the tile, both it and the destination use whole cache lines of a square. */
const CROSSED_TILE_COLUMNS: u32 = 128;

/** A rectangle of a walk: `rows` runs of `columns` elements, in every operand. Strides are in bytes. */
@unmanaged
export class Tile {
  plan: usize;
  rows: u32;
  columns: u32;

  @inline address(operand: u32): usize {
    return load<usize>(changetype<usize>(this) + operand * 4, offsetof<Tile>());
  }

  @inline addressAt(operand: u32, row: u32, column: u32): usize {
    return this.address(operand) + row * this.rowStride(operand) + column * this.columnStride(operand);
  }

  @inline type(operand: u32): i32 {
    return typeOf(this.plan, operand);
  }

  @inline columnStride(operand: u32): isize {
    return axisOf(this.plan, 0).stride(operand);
  }

  @inline rowStride(operand: u32): isize {
    return axisOf(this.plan, 1).stride(operand);
  }
}

export type TileVisitor = (tile: Tile, context: usize) => void;

@unmanaged
class Walk {
  plan: usize;
  visit: TileVisitor;
  context: usize;
  tileRows: u32;
  tileColumns: u32;
  tiles: u32;
  tilesPerChunk: u32;
}

/** How many pieces of `piece` cover `total`, which is at least one. */
// @inline
export function piecesOf(total: u32, piece: u32): u32 {
  return (total - 1) / piece + 1;
}

/** The size of `pieces` nearly equal parts of `total`, as a multiple of `unit`, which is a power of two. */
// @inline
export function partOf(total: u32, pieces: u32, unit: u32): u32 {
  return (piecesOf(total, pieces) + unit - 1) & ~(unit - 1);
}

function visitChunk(context: usize, chunk: u32): void {
  const job = changetype<Walk>(context);
  const plan = job.plan;
  const across = piecesOf(axisOf(plan, 0).extent, job.tileColumns);
  const down = piecesOf(axisOf(plan, 1).extent, job.tileRows);
  const tile = changetype<Tile>(scratch(offsetof<Tile>() + MAX_OPERANDS * 4));
  tile.plan = plan;

  const first = chunk * job.tilesPerChunk;
  const end = first + min(job.tilesPerChunk, job.tiles - first);
  for (let index = first; index < end; index++) {
    const column = (index % across) * job.tileColumns;
    const row = ((index / across) % down) * job.tileRows;
    const plane = locate(plan, 2, index / across / down);
    const addresses = axisOf(plan, 1).advance(axisOf(plan, 0).advance(plane, column), row);
    v128.store(changetype<usize>(tile), addresses, offsetof<Tile>());
    tile.columns = min(job.tileColumns, axisOf(plan, 0).extent - column);
    tile.rows = min(job.tileRows, axisOf(plan, 1).extent - row);
    job.visit(tile, job.context);
  }
}

/**
 * Calls `visit` on tiles that cover the plan exactly once, in any order, on all threads from `spreadFrom` elements
 * up. The plan has at least two axes, none of them empty.
 */
export function walk(plan: usize, visit: TileVisitor, context: usize, spreadFrom: u32): void {
  const mark = scratchMark();
  const job = scratchRecord<Walk>();
  const columns = axisOf(plan, 0).extent;
  const rows = axisOf(plan, 1).extent;
  const planes = countOf(plan, 2);

  job.plan = plan;
  job.visit = visit;
  job.context = context;
  const widest = load<u32>(plan, WalkPlan.Crossed * 4)
    ? max(CROSSED_TILE_COLUMNS, TILE_ELEMENTS / rows)
    : TILE_ELEMENTS;
  job.tileColumns = min(columns, widest);
  job.tileRows = min(rows, TILE_ELEMENTS / job.tileColumns);
  job.tiles = planes * piecesOf(rows, job.tileRows) * piecesOf(columns, job.tileColumns);
  job.tilesPerChunk = TILE_ELEMENTS / (job.tileRows * job.tileColumns);
  const spread = planes * rows * columns >= spreadFrom;
  forEachChunk(visitChunk, changetype<usize>(job), piecesOf(job.tiles, job.tilesPerChunk), spread);
  releaseScratch(mark);
}
