// Triangular systems, halved recursively so that nearly all the work is in products.
import { axpy } from "../blas/vector";
import { divideRun, LEAF, splitOf, subtractProduct } from "./dense";

/**
 * Replaces `b`, which is `size` by `columns`, with the solution of `l x = b`. Only the lower triangle of `l` is read,
 * with any strides; with `unit` its diagonal is taken for ones.
 */
export function solveLower(
  size: u32,
  columns: u32,
  l: usize,
  lRow: isize,
  lColumn: isize,
  unit: bool,
  b: usize,
  pitch: isize,
): void {
  if (size > LEAF) {
    const upper = splitOf(size);
    const below = b + upper * pitch;
    solveLower(upper, columns, l, lRow, lColumn, unit, b, pitch);
    subtractProduct(size - upper, columns, upper, l + upper * lRow, lRow, lColumn, b, pitch, below, pitch);
    solveLower(size - upper, columns, l + upper * (lRow + lColumn), lRow, lColumn, unit, below, pitch);
    return;
  }
  for (let row: u32 = 0; row < size; row++, l += lRow) {
    const x = b + row * pitch;
    for (let known: u32 = 0; known < row; known++)
      axpy<f64>(columns, -load<f64>(l + known * lColumn), b + known * pitch, x);
    if (!unit) divideRun(columns, x, load<f64>(l + row * lColumn));
  }
}

/** As `solveLower`, for the upper triangle of `u`. */
export function solveUpper(size: u32, columns: u32, u: usize, uPitch: isize, b: usize, pitch: isize): void {
  if (size > LEAF) {
    const upper = splitOf(size);
    const below = b + upper * pitch;
    solveUpper(size - upper, columns, u + upper * (uPitch + 8), uPitch, below, pitch);
    subtractProduct(upper, columns, size - upper, u + upper * 8, uPitch, 8, below, pitch, b, pitch);
    solveUpper(upper, columns, u, uPitch, b, pitch);
  } else if (size > 0) {
    // Read from its far corner, an upper triangle is a lower one.
    solveLower(size, columns, u + (size - 1) * (uPitch + 8), -uPitch, -8, false, b + (size - 1) * pitch, -pitch);
  }
}
