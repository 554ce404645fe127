// The result of a dense layer, cut into blocks for the caches and the threads.
import { TILE_ROWS } from "../blas/kernel";
import { scratchRecord } from "../heap/scratch";
import { forEachChunk, Task } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { blockSize, threadsFor } from "../jobs/work";
import { Activation } from "./activation";

/** A block's weights stay in the second cache while its rows go by. */
const WEIGHT_BYTES: u32 = 131072;
const BLOCK_ROWS: u32 = 256;
/** Blocks are a whole number of panels wide, for every kind of weight. */
const COLUMN_UNIT: u32 = 32;

@unmanaged
export class Block {
  top: u32;
  bottom: u32;
  left: u32;
  columns: u32;
}

/** `y = activation(x weights + biases + addends)`, where `x` is `rows` by `depth`. No extent is zero. */
@unmanaged
export class Grid {
  rows: u32;
  columns: u32;
  depth: u32;
  y: usize;
  x: usize;
  weights: usize;
  /** One for each column, or zero for none. */
  biases: usize;
  /** Shaped like `y`, or zero for none. */
  addends: usize;
  activation: Activation;
  private blockRows: u32;
  private blockColumns: u32;

  /** A record in this thread's scratch. */
  block(chunk: u32): Block {
    const down = piecesOf(this.rows, this.blockRows);
    const block = scratchRecord<Block>();
    block.top = (chunk % down) * this.blockRows;
    block.bottom = min(block.top + this.blockRows, this.rows);
    block.left = (chunk / down) * this.blockColumns;
    block.columns = min(this.blockColumns, this.columns - block.left);
    return block;
  }

  /** Calls `task` with this grid for each block. A weight takes `width` bytes. */
  run(task: Task, width: usize): void {
    const threads = threadsFor(u64(max(this.rows, TILE_ROWS)) * this.columns * this.depth);
    if (threads === 1 && this.rows <= TILE_ROWS) {
      // One strip reads each weight once, so blocks gain nothing. The steps of a recurrent layer are many and small.
      this.blockRows = this.rows;
      this.blockColumns = this.columns;
      task(changetype<usize>(this), 0);
      return;
    }
    const wide = this.columns >= threads * COLUMN_UNIT;
    const widest = max<u32>(WEIGHT_BYTES / width / this.depth, COLUMN_UNIT);
    this.blockColumns = blockSize(this.columns, widest, COLUMN_UNIT, wide ? threads : 1);
    const along = piecesOf(this.columns, this.blockColumns);
    this.blockRows = blockSize(this.rows, BLOCK_ROWS, TILE_ROWS, along % threads ? threads : 1);
    forEachChunk(task, changetype<usize>(this), along * piecesOf(this.rows, this.blockRows), threads > 1);
  }
}

/** A record in this thread's scratch. */
export function gridOf(
  rows: u32,
  columns: u32,
  depth: u32,
  y: usize,
  x: usize,
  weights: usize,
  biases: usize,
  addends: usize,
  activation: Activation,
): Grid {
  const grid = scratchRecord<Grid>();
  grid.rows = rows;
  grid.columns = columns;
  grid.depth = depth;
  grid.y = y;
  grid.x = x;
  grid.weights = weights;
  grid.biases = biases;
  grid.addends = addends;
  grid.activation = activation;
  return grid;
}
