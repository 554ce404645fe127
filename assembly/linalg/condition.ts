// Tells a matrix that is singular to within rounding from one whose rows or columns merely differ in scale.
import { axpy, dot } from "../blas/vector";
import { EPSILON, get, multiplyRun, scratchMatrix, set, twoToThe } from "./dense";

/** From here on, a change of a unit or two in the last place of each element can make the matrix singular. */
const SINGULAR_CONDITION: f64 = 0.25 / EPSILON;
/** With more, not even the identity passes `hasSafePivots`. */
const MOST_SAFE_ROWS: u32 = 20;

/**
 * Scales an equation of `columns` numbers by a power of two, which brings the largest of its first `size` near one, so
 * that pivots are not chosen for their row's scale. It stops short of making the least of them subnormal.
 */
export function equilibrateRow(size: u32, columns: u32, row: usize): void {
  let greatest: i32 = 1;
  let least: i32 = 2047;
  for (let index: u32 = 0; index < size; index++) {
    const value = get(row, index);
    const exponent = i32((reinterpret<u64>(value) << 1) >> 53);
    greatest = max(greatest, exponent);
    least = min(least, value === 0 ? least : exponent);
  }
  if (greatest < 2047) multiplyRun(columns, row, twoToThe(-min(min(greatest - 1023, 1022), max(least - 1, 0))));
}

/** `x = U⁻¹ L⁻¹ x`. */
function solveVector(size: u32, lu: usize, pitch: usize, x: usize): void {
  for (let i: u32 = 1; i < size; i++) set(x, i, get(x, i) - dot<f64>(i, lu + i * pitch, x));
  for (let next = size; next > 0; next--) {
    const row = lu + (next - 1) * pitch;
    set(x, next - 1, (get(x, next - 1) - dot<f64>(size - next, row + next * 8, x + next * 8)) / get(row, next - 1));
  }
}

/** `y = L⁻ᵀ U⁻ᵀ y`. */
function solveTransposed(size: u32, lu: usize, pitch: usize, y: usize): void {
  for (let i: u32 = 0; i < size; i++) {
    const row = lu + i * pitch;
    set(y, i, get(y, i) / get(row, i));
    axpy<f64>(size - i - 1, -get(y, i), row + (i + 1) * 8, y + (i + 1) * 8);
  }
  for (let next = size; next > 1; next--) axpy<f64>(next - 1, -get(y, next - 1), lu + (next - 1) * pitch, y);
}

/** Replaces `x` with the size of the terms that cancel in `L U x`: for each row, the largest term of `|L| (|U| |x|)`. */
function measureTerms(size: u32, lu: usize, pitch: usize, x: usize): void {
  for (let i: u32 = 0; i < size; i++) {
    let total: f64 = 0;
    for (let j = i; j < size; j++) total += abs(get(lu + i * pitch, j) * get(x, j));
    set(x, i, total);
  }
  for (let next = size; next > 1; next--) {
    const row = lu + (next - 1) * pitch;
    let largest = get(x, next - 1);
    for (let j: u32 = 0; j < next - 1; j++) {
      const term = abs(get(row, j)) * get(x, j);
      if (term > largest) largest = term;
    }
    set(x, next - 1, largest);
  }
}

/**
 * Whether the pivots alone rule singularity out, as they do for nearly any small matrix. No multiplier exceeds one, so
 * with `M` the largest magnitude in `U`, the condition number is at most `size² Π (4 M / |pivot|)`.
 */
function hasSafePivots(size: u32, lu: usize, pitch: usize): bool {
  let largest: u64 = 0;
  for (let i: u32 = 0; i < size; i++) {
    for (let j = i; j < size; j++) largest = max(largest, load<u64>(lu + i * pitch + j * 8) << 1);
  }
  const growth = 4 * reinterpret<f64>(largest >> 1);
  let bound = f64(size) * f64(size);
  for (let i: u32 = 0; i < size; i++) bound *= growth / abs(get(lu + i * pitch, i));
  return bound < SINGULAR_CONDITION;
}

/**
 * `lu` holds what `factorLu` left, with no pivot of zero. This estimates the spectral radius of `|A⁻¹| |A|`, which is the
 * least condition number that any scaling of the rows and columns gives (Bauer, 1963), by a step of the power method.
 * If the matrix is nearly singular, `x` and `y` come out along its null vectors, and with the signs of `y` nothing
 * cancels in the step. A matrix that holds a NaN is not singular.
 */
export function isNearlySingular(size: u32, lu: usize, pitch: usize): bool {
  if (size <= MOST_SAFE_ROWS && hasSafePivots(size, lu, pitch)) return false;
  const x = scratchMatrix(3, size);
  const y = x + size * 8;
  const step = y + size * 8;
  // A start with a pattern could be orthogonal to a null vector, as all ones is to (1, -2, 1).
  for (let i: u32 = 0, noise: u32 = 1; i < size; i++) {
    noise = noise * 1664525 + 1013904223;
    set(x, i, 1 + f64(noise) * twoToThe(-32));
    set(y, i, get(x, i));
  }
  solveVector(size, lu, pitch, x);
  solveTransposed(size, lu, pitch, y);
  measureTerms(size, lu, pitch, x);
  for (let i: u32 = 0; i < size; i++) set(step, i, copysign(get(x, i), get(y, i)));
  solveVector(size, lu, pitch, step);
  measureTerms(size, lu, pitch, step);
  for (let i: u32 = 0; i < size; i++) if (get(step, i) > SINGULAR_CONDITION * get(x, i)) return true;
  return false;
}
