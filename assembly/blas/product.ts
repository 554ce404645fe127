// A product of matrices, and how it is to be done.
import { Matrix } from "./matrix";

export const enum Method {
  /** Straight from the operands, with nothing to set up. */
  Direct,
  /** Tiles of the micro-kernel on packed panels of `b`. */
  PackedTiles,
  /** Tiles on `b` where it lies, when `a` has too few rows to repay the packing. */
  StreamedTiles,
  /** Dot products of the rows of `a` with the few columns of `b`. */
  Dots,
  /** A weighted sum of the rows of `b`, for the one row of `a`. */
  Rows,
}

/** `c = alpha a b + beta c`, where `a` is `m` by `k` and `b` is `k` by `n`. */
@unmanaged
export class Product {
  m: u32;
  n: u32;
  k: u32;
  alpha: f64;
  beta: f64;
  a: Matrix;
  b: Matrix;
  c: Matrix;
  /** A plan whose operands are the first elements of each `c`, `a` and `b` in a stack of products; or zero. */
  stack: usize;

  // The rest is worked out by `multiply`.

  /** The `TypeCode` in which sums are taken. */
  type: i32;
  method: Method;
  /** Whether `a` and `b` have changed places, to make the transpose of `c` from their transposes. */
  flipped: bool;
  blockRows: u32;
  blockColumns: u32;
  /** Blocks of `c`, over the whole stack. */
  blocks: u32;
  blocksPerChunk: u32;
}
