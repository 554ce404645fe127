// Gaussian elimination with partial pivoting, halved recursively so that nearly all the work is in products.
import { scratchRecord } from "../heap/scratch";
import { get, LEAF, set, splitOf, subtractProduct, swapRuns } from "./dense";
import { solveLower } from "./triangular";

/** A square matrix with right-hand sides beside it. Whole rows are swapped, so no list of pivots is needed. */
@unmanaged
export class Elimination {
  size: u32;
  /** Of the matrix and the right-hand sides together. */
  columns: u32;
  matrix: usize;
  /** Whether rows were swapped an odd number of times. */
  odd: bool;
  /** Whether a pivot was exactly zero. The factors are then unfinished. */
  singular: bool;
}

/** The row, from `column` down, of the largest magnitude in that column. A NaN wins, so that it spreads. */
function findPivot(job: Elimination, column: u32): u32 {
  let pivot = column;
  let largest: u64 = 0;
  for (let row = column; row < job.size; row++) {
    const magnitude = load<u64>(job.matrix + (row * job.columns + column) * 8) << 1;
    pivot = magnitude > largest ? row : pivot;
    largest = max(largest, magnitude);
  }
  return pivot;
}

/** Clears a column below the diagonal, leaving the multipliers there, and updates the columns up to `end`. */
function eliminateColumn(job: Elimination, column: u32, end: u32): void {
  const pitch = job.columns * 8;
  const top = job.matrix + column * pitch;
  const chosen = findPivot(job, column);
  if (chosen !== column) {
    swapRuns(job.columns, top, job.matrix + chosen * pitch);
    job.odd = !job.odd;
  }
  const pivot = get(top, column);
  if (pivot === 0) job.singular = true;
  for (let row = top + pitch, left = job.size - column - 1; left > 0; left--, row += pitch) {
    const multiplier = get(row, column) / pivot;
    set(row, column, multiplier);
    for (let next = column + 1; next < end; next++) set(row, next, get(row, next) - multiplier * get(top, next));
  }
}

function eliminateColumns(job: Elimination, first: u32, count: u32): void {
  if (count <= LEAF) {
    for (let column = first; column < first + count && !job.singular; column++)
      eliminateColumn(job, column, first + count);
    return;
  }
  const pitch = job.columns * 8;
  const left = splitOf(count);
  const corner = job.matrix + first * (pitch + 8);
  const beside = corner + left * 8;
  const below = corner + left * pitch;
  eliminateColumns(job, first, left);
  if (job.singular) return;
  solveLower(left, count - left, corner, pitch, 8, true, beside, pitch);
  subtractProduct(job.size - first - left, count - left, left, below, pitch, 8, beside, pitch, below + left * 8, pitch);
  eliminateColumns(job, first + left, count - left);
}

/** Replaces the first `size` columns with L, whose diagonal of ones is left out, and U. The rest only swap rows. */
export function factorLu(size: u32, columns: u32, matrix: usize): Elimination {
  const job = scratchRecord<Elimination>();
  job.size = size;
  job.columns = columns;
  job.matrix = matrix;
  job.odd = false;
  job.singular = false;
  eliminateColumns(job, 0, size);
  return job;
}
