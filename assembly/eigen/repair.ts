// Scaling helps eigenvalues, but undoing it can magnify an eigenvector's rounding errors until it is none (Watkins,
// "A case where balancing is harmful"). Such a vector is found again, by inverse iteration on the matrix as it was.
import { scratch } from "../heap/scratch";
import { showProgress } from "../jobs/pool";
import { EPSILON, get, set } from "../linalg/dense";
import { findComplexSchur } from "./complex-schur";
import { im, product, squaredModulus } from "./numbers";
import { Square, scratchIdentitySquare, scratchSquare } from "./square";
import { combineRows, conjugateIntoNext, normalizeEigenvector, substituteBack } from "./vectors";

/** `‖a v - value v‖²`. */
function squaredResidual(a: Square<v128>, value: v128, v: usize): f64 {
  let squares: f64 = 0;
  for (let row: u32 = 0; row < a.size; row++) {
    let sum = f64x2.neg(product(value, v128.load(v + row * 16)));
    for (let column: u32 = 0; column < a.size; column++)
      sum = f64x2.add(sum, product(a.get(row, column), v128.load(v + column * 16)));
    squares += squaredModulus(sum);
  }
  showProgress();
  return squares;
}

/** The square of the residual that rounding accounts for. */
function toleranceFor(a: Square<v128>): f64 {
  let squares: f64 = 0;
  for (let index: u32 = 0; index < a.size * a.size; index++) squares += squaredModulus(a.get(0, index));
  const share = 4 * EPSILON * a.size;
  return share * share * squares;
}

/** An arbitrary start, which is another for each `seed`, so that a repeated eigenvalue gets different vectors. */
function fillStart(size: u32, seed: u32, x: usize): void {
  for (let part: u32 = 0; part < size * 2; part++) {
    const hash = (part + 1) * (seed * 2 + 1) * 0x9e3779b1;
    store<f64>(x + part * 8, 1 + f64(hash) / 4294967296.0);
  }
}

/** `a` is normalized, and `values` are its eigenvalues. The rows of `vectors` are as `findEigenvectors` gives them. */
export function repairEigenvectors(a: Square<v128>, values: usize, vectors: Square<v128>, isReal: bool): void {
  const size = a.size;
  const tolerance = toleranceFor(a);
  const residuals = scratch(size * 8);
  let worst: f64 = 0;
  for (let index: u32 = 0; index < size; index++) {
    set(residuals, index, squaredResidual(a, v128.load(values + index * 16), vectors.at(index, 0)));
    worst = max(worst, get(residuals, index));
  }
  if (worst <= tolerance) return;

  const t = scratchSquare<v128>(size);
  const basis = scratchIdentitySquare<v128>(size);
  memory.copy(t.address, a.address, size * a.pitch);
  if (!findComplexSchur(t, basis)) return;
  const weights = scratch(size * 16);
  const found = scratch(size * 16);
  for (let index: u32 = 0; index < size; index++) {
    const value = v128.load(values + index * 16);
    if (get(residuals, index) <= tolerance || (isReal && im(value) < 0)) continue;
    fillStart(size, index, weights);
    substituteBack(t, value, size, size, weights);
    combineRows(basis, size, weights, found);
    normalizeEigenvector(size, found, isReal && im(value) === 0);
    if (!(squaredResidual(a, value, found) < get(residuals, index))) continue;
    memory.copy(vectors.at(index, 0), found, size * 16);
    if (isReal && im(value) > 0) conjugateIntoNext(vectors, index);
  }
}
