// The complex Schur form, which is triangular, by plane rotations: of a complex matrix, or from the real Schur form.
// As there, the rows of `basis` are the Schur vectors, and if it is null only the diagonal comes out right.
import { scratchRecord } from "../heap/scratch";
import { showProgress } from "../jobs/pool";
import { mostSweeps, startOfBlock } from "./deflation";
import { conjugate, im, magnitude, over, product, squaredModulus, times } from "./numbers";
import { fartherOffset, nearerEigenvalue, shiftOf } from "./shifts";
import { Square } from "./square";

/** `[[cosine, sine], [-conj sine, cosine]]`. */
@unmanaged
class Rotation {
  sine: v128;
  cosine: f64;
}

/** Makes it the rotation that takes `(f, g)` to `(r, 0)`. */
function makeGivens(rotation: Rotation, f: v128, g: v128): void {
  if (magnitude(g) === 0) {
    rotation.cosine = 1;
    rotation.sine = g;
    return;
  }
  const scale = max(magnitude(f), magnitude(g));
  const direction = magnitude(f) > 0 ? over(f, magnitude(f)) : f64x2(1, 0);
  const modulus = sqrt(squaredModulus(direction));
  const along = (magnitude(f) / scale) * modulus;
  const across = over(g, scale);
  const length = sqrt(along * along + squaredModulus(across));
  rotation.cosine = along / length;
  rotation.sine = over(product(direction, conjugate(across)), modulus * length);
}

function rotateRuns(count: u32, x: usize, y: usize, step: usize, cosine: f64, sine: v128): void {
  for (; count > 0; count--, x += step, y += step) {
    const upper = v128.load(x);
    const lower = v128.load(y);
    v128.store(x, f64x2.add(times(upper, cosine), product(sine, lower)));
    v128.store(y, f64x2.sub(times(lower, cosine), product(conjugate(sine), upper)));
  }
}

/** The similarity in the plane of `index` and the next, on columns from `left` up to `right` and rows from `top` up to `bottom`. */
function rotate(
  h: Square<v128>,
  basis: Square<v128> | null,
  by: Rotation,
  index: u32,
  left: u32,
  right: u32,
  top: u32,
  bottom: u32,
): void {
  const back = conjugate(by.sine);
  rotateRuns(right - left, h.at(index, left), h.at(index + 1, left), 16, by.cosine, by.sine);
  rotateRuns(bottom - top, h.at(top, index), h.at(top, index + 1), h.pitch, by.cosine, back);
  if (basis) rotateRuns(h.size, basis.at(index, 0), basis.at(index + 1, 0), 16, by.cosine, back);
}

function reduceToHessenberg(a: Square<v128>, basis: Square<v128> | null, rotation: Rotation): void {
  const size = a.size;
  for (let column: u32 = 0; column + 2 < size; column++) {
    for (let row = size - 1; row > column + 1; row--) {
      if (a.magnitudeAt(row, column) === 0) continue;
      makeGivens(rotation, a.get(row - 1, column), a.get(row, column));
      rotate(a, basis, rotation, row - 1, column, size, 0, size);
      a.clearAt(row, column);
    }
    showProgress();
  }
}

/** Chases a bulge down the block from `first` to `last`. */
function sweep(
  h: Square<v128>,
  basis: Square<v128> | null,
  rotation: Rotation,
  first: u32,
  last: u32,
  shift: v128,
): void {
  const top = basis ? 0 : first;
  const right = basis ? h.size : last + 1;
  makeGivens(rotation, f64x2.sub(h.get(first, first), shift), h.get(first + 1, first));
  rotate(h, basis, rotation, first, first, right, top, min(first + 2, last) + 1);
  for (let row = first + 1; row < last; row++) {
    makeGivens(rotation, h.get(row, row - 1), h.get(row + 1, row - 1));
    rotate(h, basis, rotation, row, row - 1, right, top, min(row + 2, last) + 1);
    h.clearAt(row + 1, row - 1);
  }
}

/** Makes the block of two rows that ends at `last` triangular, by turning one of its eigenvectors to the first axis. */
function splitPair(h: Square<v128>, basis: Square<v128> | null, rotation: Rotation, last: u32, isReal: bool): void {
  const first = last - 1;
  const offset = fartherOffset(h, last);
  const farther = f64x2.add(h.get(last, last), offset);
  const nearer = isReal && im(offset) !== 0 ? conjugate(farther) : nearerEigenvalue(h, last, offset);
  if (basis) {
    makeGivens(rotation, offset, h.get(last, first));
    rotate(h, basis, rotation, first, first, h.size, 0, last + 1);
  }
  h.set(first, first, farther);
  h.set(last, last, nearer);
  h.clearAt(last, first);
}

/** Makes a real Schur form triangular. Of a conjugate pair, the eigenvalue above the real axis comes first. */
export function splitRealPairs(h: Square<v128>, basis: Square<v128> | null): void {
  const rotation = scratchRecord<Rotation>();
  for (let last: u32 = 1; last < h.size; last++) {
    if (h.magnitudeAt(last, last - 1) > 0) splitPair(h, basis, rotation, last, true);
  }
}

/** Brings the normalized `h` to Schur form, and returns whether that converged. `basis` starts as the identity. */
export function findComplexSchur(h: Square<v128>, basis: Square<v128> | null): bool {
  const rotation = scratchRecord<Rotation>();
  reduceToHessenberg(h, basis, rotation);
  for (let end = h.size, sweeps: u32 = 0; end > 0; showProgress()) {
    const last = end - 1;
    const first = startOfBlock(h, last, sweeps);
    if (end - first <= 2) {
      if (first < last) splitPair(h, basis, rotation, last, false);
      end = first;
      sweeps = 0;
      continue;
    }
    if (++sweeps > mostSweeps(h.size)) return false;
    sweep(h, basis, rotation, first, last, shiftOf(h, first, last, sweeps));
  }
  return true;
}
