// Copies of matrices and of whole arrays.
import { Tile, walk } from "../jobs/walk";
import { widthOfType } from "../simd/types";
import { copyBytes, copyRun } from "./run";
import { transposeBlocks } from "./transpose";

const SPREAD_FROM_ELEMENTS: u32 = 131072;
/** Below this a row costs more to start than to copy. */
const SHORT_ROW: u32 = 8;

/** `copyRun` in two dimensions, on the calling thread. Strides are in bytes. The matrices are apart. */
export function copyMatrix(
  rows: u32,
  columns: u32,
  toType: i32,
  to: usize,
  toRow: isize,
  toColumn: isize,
  fromType: i32,
  from: usize,
  fromRow: isize,
  fromColumn: isize,
): void {
  const width = isize(widthOfType(toType));
  const crossed = toColumn === width && fromRow === width && fromColumn !== width && fromColumn !== 0;
  if (crossed && toType === fromType && width <= 8 && rows >= 4 && columns >= 4) {
    const height = rows & ~3;
    const across = columns & ~3;
    transposeBlocks(width, height, across, to, toRow, from, fromColumn);
    for (let column = across; column < columns; column++) {
      copyRun(height, toType, to + column * width, toRow, fromType, from + column * fromColumn, width);
    }
    to += height * toRow;
    from += height * width;
    rows -= height;
  }
  if (columns < SHORT_ROW && rows > columns) {
    for (let column: u32 = 0; column < columns; column++) {
      copyRun(rows, toType, to + column * toColumn, toRow, fromType, from + column * fromColumn, fromRow);
    }
  } else {
    for (let row: u32 = 0; row < rows; row++) {
      copyRun(columns, toType, to + row * toRow, toColumn, fromType, from + row * fromRow, fromColumn);
    }
  }
}

function copyTile(tile: Tile, _context: usize): void {
  copyMatrix(
    tile.rows,
    tile.columns,
    tile.type(0),
    tile.address(0),
    tile.rowStride(0),
    tile.columnStride(0),
    tile.type(1),
    tile.address(1),
    tile.rowStride(1),
    tile.columnStride(1),
  );
}

/** Copies operand 1 of a plan into operand 0, casting as it goes. The two are apart. */
export function copyArray(plan: usize): void {
  walk(plan, copyTile, 0, SPREAD_FROM_ELEMENTS);
}

/** Copies bytes between ranges that may overlap. */
export function moveBytes(to: usize, from: usize, bytes: usize): void {
  if (to - from >= bytes && from - to >= bytes) copyBytes(to, from, bytes);
  else memory.copy(to, from, bytes);
}
