// Eigenvectors from a complex Schur form.
import { scratch } from "../heap/scratch";
import { showProgress } from "../jobs/pool";
import { divideRun, EPSILON, get } from "../linalg/dense";
import { Balance } from "./balance";
import { TINY } from "./deflation";
import { conjugate, im, magnitude, over, product, quotient, re, squaredModulus, times } from "./numbers";
import { Square, scratchSquare } from "./square";

/** A solution is scaled down when it passes this, so that dividing by `TINY` cannot overflow. */
const LARGE: f64 = 1e10;

/**
 * Solves the first `rows` equations of `(value - t) x = b` for the triangular `t`, up to a factor. `x` has `length`
 * elements: those of `b`, and from `rows` on those of the solution that are known.
 */
export function substituteBack(t: Square<v128>, value: v128, rows: u32, length: u32, x: usize): void {
  // A repeated eigenvalue is moved by a rounding error, which gives nearly parallel vectors if the matrix is defective.
  const leastGap = max(EPSILON * magnitude(value), TINY);
  for (let row = rows; row-- > 0; ) {
    let sum = v128.load(x + row * 16);
    for (let column = row + 1; column < length; column++)
      sum = f64x2.add(sum, product(t.get(row, column), v128.load(x + column * 16)));
    const gap = f64x2.sub(value, t.get(row, row));
    const element = magnitude(gap) < leastGap ? over(sum, leastGap) : quotient(sum, gap);
    v128.store(x + row * 16, element);
    if (magnitude(element) > LARGE) divideRun(length * 2, x, magnitude(element));
  }
}

/** Writes to `sum` the first `count` rows of `basis`, weighted by `x`. */
export function combineRows(basis: Square<v128>, count: u32, x: usize, sum: usize): void {
  const end = sum + basis.pitch;
  memory.fill(sum, 0, basis.pitch);
  for (let row: u32 = 0, from = basis.address; row < count; row++) {
    const weight = v128.load(x + row * 16);
    for (let at = sum; at < end; at += 16, from += 16)
      v128.store(at, f64x2.add(v128.load(at), product(weight, v128.load(from))));
  }
}

/** Gives a vector length one, with its largest element real and positive. With `isReal`, all the others are real too. */
export function normalizeEigenvector(size: u32, vector: usize, isReal: bool): void {
  const end = vector + size * 16;
  let peak: f64 = 0;
  for (let at = vector; at < end; at += 16) peak = max(peak, magnitude(v128.load(at)));
  divideRun(size * 2, vector, peak);
  let largest = vector;
  for (let at = vector; at < end; at += 16)
    if (squaredModulus(v128.load(at)) > squaredModulus(v128.load(largest))) largest = at;

  const turn = conjugate(v128.load(largest));
  let squares: f64 = 0;
  for (let at = vector; at < end; at += 16) {
    const turned = product(turn, v128.load(at));
    const element = isReal ? f64x2(re(turned), 0) : turned;
    squares += squaredModulus(element);
    v128.store(at, element);
  }
  divideRun(size * 2, vector, sqrt(squares));
}

export function conjugateIntoNext(vectors: Square<v128>, row: u32): void {
  for (let place: u32 = 0; place < vectors.size; place++)
    vectors.set(row + 1, place, conjugate(vectors.get(row, place)));
}

/** The original matrix's eigenvectors, as rows. If that is real they are real, or in conjugate pairs, as the values are. */
export function findEigenvectors(t: Square<v128>, basis: Square<v128>, balance: Balance, isReal: bool): Square<v128> {
  const size = t.size;
  const vectors = scratchSquare<v128>(size);
  const weights = scratch(size * 16);
  const balanced = scratch(size * 16);
  for (let index: u32 = 0; index < size; index++) {
    const imaginary = im(t.get(index, index));
    if (isReal && imaginary < 0) continue;
    memory.fill(weights, 0, index * 16);
    v128.store(weights + index * 16, f64x2(1, 0));
    substituteBack(t, t.get(index, index), index, index + 1, weights);
    combineRows(basis, index + 1, weights, balanced);
    for (let place: u32 = 0; place < size; place++)
      vectors.set(index, balance.originOf(place), times(v128.load(balanced + place * 16), get(balance.scales, place)));
    normalizeEigenvector(size, vectors.at(index, 0), isReal && imaginary === 0);
    if (isReal && imaginary > 0) conjugateIntoNext(vectors, index);
    showProgress();
  }
  return vectors;
}
