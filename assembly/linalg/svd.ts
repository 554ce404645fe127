// Singular values of a square matrix: reflections to a bidiagonal one, and then Golub and Kahan's shifted sweeps.
import { addRows } from "../blas/thin";
import { axpy } from "../blas/vector";
import { negligibleIn, SWEEPS_PER_VALUE, shiftOf, startOfBlock } from "./band";
import { get, multiplyRun, scratchMatrix, set } from "./dense";
import { applyQ, makeReflection, reflectRows } from "./householder";
import { Basis, basisOf, flush, hypotenuse, rotate, sortWithRows } from "./rotations";

/** Reflects the columns of the square `a`, where `v` is whole. */
function reflectColumns(size: u32, v: usize, tau: f64, a: usize, pitch: isize, w: usize): void {
  memory.fill(w, 0, size * 8);
  addRows<f64>(1, size, size, v, 0, a, pitch, w, 0);
  for (let row: u32 = 0; row < size; row++) axpy<f64>(size, -tau * get(v, row), w, a + row * pitch);
}

/** Leaves the left reflections in `a`, and the right ones in `right`, one column right of the usual place. */
function bidiagonalize(size: u32, a: usize, d: usize, e: usize, leftTaus: usize, right: usize, rightTaus: usize): void {
  const pitch = size * 8;
  const workspace = scratchMatrix(1, size);
  for (let step: u32 = 0; step < size; step++, a += pitch + 8, right += pitch + 8) {
    const rest = size - step - 1;
    set(leftTaus, step, makeReflection(rest + 1, a));
    set(d, step, load<f64>(a));
    if (rest === 0) break;
    reflectRows(rest + 1, a, get(leftTaus, step), rest, a + pitch, pitch);
    for (let row: u32 = 1; row <= rest; row++) set(right, row, load<f64>(a + row * pitch));
    const tau = makeReflection(rest, right + 8);
    set(rightTaus, step, tau);
    set(e, step, get(right, 1));
    set(right, 1, 1);
    if (tau !== 0) reflectColumns(rest, right + 8, tau, a + pitch + 8, pitch, workspace);
  }
}

/** Chases a bulge down the block from `first` to `last`, with a rotation of columns and then one of rows at each step. */
function sweep(first: u32, last: u32, d: usize, e: usize, u: Basis, v: Basis): void {
  const above = last - first > 1 ? get(e, last - 2) : 0;
  const upper = get(d, last - 1);
  const corner = get(e, last - 1);
  const lower = get(d, last);
  const shift = shiftOf(upper * upper + above * above, upper * corner, lower * lower + corner * corner);
  let kept = get(d, first) * get(d, first) - shift;
  let bulge = get(d, first) * get(e, first);
  for (let row = first; row < last; row++) {
    let length = hypotenuse(kept, bulge);
    let cosine = length > 0 ? kept / length : 1;
    let sine = length > 0 ? bulge / length : 0;
    if (row > first) set(e, row - 1, length);
    kept = cosine * get(d, row) + sine * get(e, row);
    bulge = sine * get(d, row + 1);
    const beside = cosine * get(e, row) - sine * get(d, row);
    const next = cosine * get(d, row + 1);
    rotate(v, row, row + 1, cosine, sine);

    length = hypotenuse(kept, bulge);
    cosine = length > 0 ? kept / length : 1;
    sine = length > 0 ? bulge / length : 0;
    set(d, row, length);
    set(d, row + 1, cosine * next - sine * beside);
    kept = cosine * beside + sine * next;
    set(e, row, kept);
    if (row + 1 < last) {
      bulge = sine * get(e, row + 1);
      set(e, row + 1, cosine * get(e, row + 1));
    }
    rotate(u, row, row + 1, cosine, sine);
  }
}

/** Splits the block at a zero on its diagonal, which a sweep cannot pass, by rotating the rest of that row away. */
function clearRow(zero: u32, last: u32, d: usize, e: usize, u: Basis): void {
  let bulge = get(e, zero);
  set(d, zero, 0);
  set(e, zero, 0);
  for (let row = zero + 1; row <= last && bulge !== 0; row++) {
    const length = hypotenuse(get(d, row), bulge);
    const cosine = get(d, row) / length;
    const sine = bulge / length;
    set(d, row, length);
    if (row < last) {
      bulge = -sine * get(e, row);
      set(e, row, cosine * get(e, row));
    }
    rotate(u, row, zero, cosine, sine);
  }
}

function diagonalize(size: u32, d: usize, e: usize, u: Basis, v: Basis): bool {
  const negligible = negligibleIn(size, d, e);
  for (let last = size - 1, sweeps = SWEEPS_PER_VALUE * size; last > 0; ) {
    const first = startOfBlock(last, e, negligible);
    let zero = first;
    while (zero < last && abs(get(d, zero)) > negligible) zero++;
    if (first === last) last--;
    else if (sweeps-- === 0) return false;
    else if (zero < last) clearRow(zero, last, d, e, u);
    else sweep(first, last, d, e, u, v);
  }
  flush(u);
  flush(v);
  return true;
}

/**
 * Finds the singular values, descending, of the normalized matrix whose columns are the packed rows of `a`, which it
 * spoils. `u` and `v` are both zero, or identities whose rows become the singular vectors. Returns whether it converged.
 */
export function decomposeSquare(size: u32, a: usize, values: usize, u: usize, v: usize): bool {
  if (size === 0) return true;
  const pitch = size * 8;
  const e = scratchMatrix(1, size);
  const leftTaus = scratchMatrix(1, size);
  const rightTaus = scratchMatrix(1, size);
  const right = scratchMatrix(size, size);
  bidiagonalize(size, a, values, e, leftTaus, right, rightTaus);
  if (u) {
    applyQ(size, size, a, leftTaus, size, u, pitch, true);
    applyQ(size - 1, size - 1, right + 8, rightTaus, size - 1, v + pitch + 8, pitch, true);
  }
  if (!diagonalize(size, values, e, basisOf(size, u), basisOf(size, v))) return false;
  for (let index: u32 = 0; index < size; index++) {
    if (v && get(values, index) < 0) multiplyRun(size, v + index * pitch, -1);
    set(values, index, abs(get(values, index)));
  }
  sortWithRows(size, values, true, u, v);
  return true;
}
