// The adjugate, `det(A) A⁻¹`, of a matrix of any rank. Elimination with complete pivoting gives `P A Q = L D U`, with
// all that is singular in `D`, so the adjugate is `± Q U⁻¹ adj(D) L⁻¹ P`, and no pivot need be inverted.
import { axpy } from "../blas/vector";
import { scratch } from "../heap/scratch";
import { divideRun, get, multiplyRun, scratchIdentity, set, swapRuns } from "./dense";
import { solveUpper } from "./triangular";

/** The index of the largest magnitude in the rows and columns from `first` on. A NaN wins, so that it spreads. */
function findPivot(size: u32, matrix: usize, first: u32): u32 {
  let pivot = first * (size + 1);
  let largest: u64 = 0;
  for (let row = first; row < size; row++) {
    for (let index = row * size + first; index < (row + 1) * size; index++) {
      const magnitude = load<u64>(matrix + index * 8) << 1;
      if (magnitude <= largest) continue;
      pivot = index;
      largest = magnitude;
    }
  }
  return pivot;
}

function swapColumns(size: u32, matrix: usize, one: u32, other: u32): void {
  for (let left = size; left > 0; left--, matrix += size * 8) swapRuns(1, matrix + one * 8, matrix + other * 8);
}

/** Of the first `count` pivots. They roughly descend, so taking them from either end keeps the product in range. */
function productOfPivots(size: u32, matrix: usize, count: u32): f64 {
  let product: f64 = 1;
  for (let low: u32 = 0, high = count; low < high; )
    product *= get(matrix, (abs(product) < 1 ? low++ : --high) * (size + 1));
  return product;
}

/** `matrix` is packed, has at least one row, and is overwritten. The result is packed, in scratch. */
export function adjugate(size: u32, matrix: usize): usize {
  const pitch = size * 8;
  const result = scratchIdentity(size, size);
  const columns = scratch(size * 4);
  let sign: f64 = 1;
  for (let step: u32 = 0; step < size; step++) {
    const index = findPivot(size, matrix, step);
    const row = index / size;
    const column = index % size;
    const top = matrix + step * pitch;
    swapRuns(size, top, matrix + row * pitch);
    swapRuns(size, result + step * pitch, result + row * pitch);
    swapColumns(size, matrix, step, column);
    store<u32>(columns + step * 4, column);
    if ((row === step) !== (column === step)) sign = -sign;
    const pivot = get(top, step);
    // All that is left is zero.
    if (pivot === 0) continue;
    const next = step + 1;
    for (let below = next; below < size; below++) {
      const multiplier = -get(matrix + below * pitch, step) / pivot;
      axpy<f64>(size - next, multiplier, top + next * 8, matrix + below * pitch + next * 8);
      axpy<f64>(size, multiplier, result + step * pitch, result + below * pitch);
    }
    divideRun(size - next, top + next * 8, pivot);
  }

  const last = get(matrix, size * size - 1);
  const allButLast = sign * productOfPivots(size, matrix, size - 1);
  for (let step: u32 = 0; step < size; step++) {
    const pivot = get(matrix, step * (size + 1));
    multiplyRun(size, result + step * pitch, pivot === last ? allButLast : allButLast * (last / pivot));
    set(matrix, step * (size + 1), 1);
  }
  solveUpper(size, size, matrix, pitch, result, pitch);
  for (let next = size; next > 0; next--) {
    swapRuns(size, result + (next - 1) * pitch, result + load<u32>(columns + (next - 1) * 4) * pitch);
  }
  return result;
}
