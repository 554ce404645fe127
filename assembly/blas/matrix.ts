// Strided matrices, as the products see them.
import { scratchRecord } from "../heap/scratch";

/** Elements of a `TypeCode`, with strides in bytes, of any sign. The extents are the product's. */
@unmanaged
export class Matrix {
  type: i32;
  address: usize;
  row: isize;
  column: isize;

  /** Whether its rows are contiguous elements of `type`, which are `width` bytes each. */
  @inline hasRowsOf(type: i32, width: isize): bool {
    return this.type === type && this.column === width;
  }

  @inline transpose(): void {
    const row = this.row;
    this.row = this.column;
    this.column = row;
  }
}

/** A record in this thread's scratch. */
// @inline
export function matrixAt(type: i32, address: usize, row: isize, column: isize): Matrix {
  const matrix = scratchRecord<Matrix>();
  matrix.type = type;
  matrix.address = address;
  matrix.row = row;
  matrix.column = column;
  return matrix;
}
