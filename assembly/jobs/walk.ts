// The one traversal of strided arrays: it cuts a plan's index space into two-dimensional tiles and spreads them.
import { MAX_OPERANDS, Plan, PlanAxis } from "../abi/core";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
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

  @inline type(operand: u32): i32 {
    return load<i32>(this.plan + operand * 4, Plan.Types * 4);
  }

  @inline columnStride(operand: u32): isize {
    return strideOf(this.plan, 0, operand);
  }

  @inline rowStride(operand: u32): isize {
    return strideOf(this.plan, 1, operand);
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

// @inline
function extentOf(plan: usize, axis: u32): u32 {
  return load<u32>(plan + axis * PlanAxis.Words * 4, (Plan.Axes + PlanAxis.Extent) * 4);
}

// @inline
function strideOf(plan: usize, axis: u32, operand: u32): isize {
  return load<isize>(plan + (axis * PlanAxis.Words + operand) * 4, (Plan.Axes + PlanAxis.Strides) * 4);
}

/** How many pieces of `piece` cover `total`, which is at least one. */
// @inline
export function piecesOf(total: u32, piece: u32): u32 {
  return (total - 1) / piece + 1;
}

/** Moves every operand's address `steps` along an axis. The plan's four lanes are the operands. */
// @inline
function advance(addresses: v128, plan: usize, axis: u32, steps: u32): v128 {
  const strides = v128.load(plan + axis * PlanAxis.Words * 4, (Plan.Axes + PlanAxis.Strides) * 4);
  return i32x4.add(addresses, i32x4.mul(strides, i32x4.splat(steps)));
}

function visitChunk(context: usize, chunk: u32): void {
  const job = changetype<Walk>(context);
  const plan = job.plan;
  const rank = load<u32>(plan, Plan.Rank * 4);
  const across = piecesOf(extentOf(plan, 0), job.tileColumns);
  const down = piecesOf(extentOf(plan, 1), job.tileRows);
  const tile = changetype<Tile>(scratch(offsetof<Tile>() + MAX_OPERANDS * 4));
  tile.plan = plan;

  const first = chunk * job.tilesPerChunk;
  const end = first + min(job.tilesPerChunk, job.tiles - first);
  for (let index = first; index < end; index++) {
    const column = (index % across) * job.tileColumns;
    const row = ((index / across) % down) * job.tileRows;
    let addresses = advance(advance(v128.load(plan, Plan.Addresses * 4), plan, 0, column), plan, 1, row);
    let outer = index / across / down;
    for (let axis: u32 = 2; axis < rank; axis++) {
      addresses = advance(addresses, plan, axis, outer % extentOf(plan, axis));
      outer /= extentOf(plan, axis);
    }
    v128.store(changetype<usize>(tile), addresses, offsetof<Tile>());
    tile.columns = min(job.tileColumns, extentOf(plan, 0) - column);
    tile.rows = min(job.tileRows, extentOf(plan, 1) - row);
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
  const columns = extentOf(plan, 0);
  const rows = extentOf(plan, 1);
  let planes: u32 = 1;
  for (let axis: u32 = 2; axis < load<u32>(plan, Plan.Rank * 4); axis++) planes *= extentOf(plan, axis);

  job.plan = plan;
  job.visit = visit;
  job.context = context;
  const widest = load<u32>(plan, Plan.Crossed * 4) ? max(CROSSED_TILE_COLUMNS, TILE_ELEMENTS / rows) : TILE_ELEMENTS;
  job.tileColumns = min(columns, widest);
  job.tileRows = min(rows, TILE_ELEMENTS / job.tileColumns);
  job.tiles = planes * piecesOf(rows, job.tileRows) * piecesOf(columns, job.tileColumns);
  job.tilesPerChunk = TILE_ELEMENTS / (job.tileRows * job.tileColumns);
  const spread = planes * rows * columns >= spreadFrom;
  forEachChunk(visitChunk, changetype<usize>(job), piecesOf(job.tiles, job.tilesPerChunk), spread);
  releaseScratch(mark);
}
