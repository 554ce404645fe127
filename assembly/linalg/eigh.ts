// Symmetric eigenproblems: reflections to a tridiagonal matrix, and then implicitly shifted QR sweeps.
import { axpy, dot, sumLanes } from "../blas/vector";
import { multiplyAdd } from "../simd/lanes";
import { negligibleIn, SWEEPS_PER_VALUE, shiftOf, startOfBlock } from "./band";
import { get, multiplyRun, scratchMatrix, set } from "./dense";
import { applyQ, makeReflection } from "./householder";
import { Basis, basisOf, flush, hypotenuse, rotate, sortWithRows } from "./rotations";

/** A row right of the diagonal is also the column below it: this adds `weight` of it to `w`, and returns its dot with `v`. */
function multiplyBothWays(count: u32, row: usize, v: usize, weight: f64, w: usize): f64 {
  const weights = f64x2.splat(weight);
  let sums = f64x2.splat(0);
  for (; count >= 2; count -= 2, row += 16, v += 16, w += 16) {
    const pair = v128.load(row);
    sums = multiplyAdd<f64>(pair, v128.load(v), sums);
    v128.store(w, multiplyAdd<f64>(weights, pair, v128.load(w)));
  }
  if (count === 0) return sumLanes<f64>(sums);
  store<f64>(w, load<f64>(w) + weight * load<f64>(row));
  return sumLanes<f64>(sums) + load<f64>(row) * load<f64>(v);
}

/** `row -= v[0] w + w[0] v`. */
function subtractBothWays(count: u32, row: usize, v: usize, w: usize): void {
  const vHead = v128.load64_splat(v);
  const wHead = v128.load64_splat(w);
  for (; count >= 2; count -= 2, row += 16, v += 16, w += 16) {
    v128.store(row, f64x2.sub(v128.load(row), multiplyAdd<f64>(wHead, v128.load(v), f64x2.mul(vHead, v128.load(w)))));
  }
  if (count === 0) return;
  const last = multiplyAdd<f64>(wHead, v128.load64_zero(v), f64x2.mul(vHead, v128.load64_zero(w)));
  store<f64>(row, load<f64>(row) - f64x2.extract_lane(last, 0));
}

/** Applies the reflection on both sides of the symmetric `a`, of which the upper triangle is kept. `v` is whole. */
function reflectSymmetric(size: u32, v: usize, tau: f64, a: usize, pitch: isize, w: usize): void {
  memory.fill(w, 0, size * 8);
  for (let row: u32 = 0, at = a; row < size; row++, at += pitch + 8) {
    const beyond = multiplyBothWays(size - row - 1, at + 8, v + row * 8 + 8, get(v, row), w + row * 8 + 8);
    set(w, row, get(w, row) + load<f64>(at) * get(v, row) + beyond);
  }
  multiplyRun(size, w, tau);
  axpy<f64>(size, (-tau / 2) * dot<f64>(size, w, v), v, w);
  for (let row: u32 = 0; row < size; row++, a += pitch + 8) subtractBothWays(size - row, a, v + row * 8, w + row * 8);
}

/** Leaves the reflections in `a`, one column right of the usual place. */
function tridiagonalize(size: u32, a: usize, d: usize, e: usize, taus: usize): void {
  const pitch = size * 8;
  const workspace = scratchMatrix(1, size);
  for (let row: u32 = 0; row < size; row++, a += pitch + 8) {
    set(d, row, load<f64>(a));
    const rest = size - row - 1;
    if (rest === 0) break;
    const tau = makeReflection(rest, a + 8);
    set(taus, row, tau);
    set(e, row, get(a, 1));
    set(a, 1, 1);
    if (tau !== 0) reflectSymmetric(rest, a + 8, tau, a + pitch + 8, pitch, workspace);
  }
}

/** Chases a bulge down the block from `first` to `last`. */
function sweep(first: u32, last: u32, d: usize, e: usize, vectors: Basis): void {
  let kept = get(d, first) - shiftOf(get(d, last - 1), get(e, last - 1), get(d, last));
  let bulge = get(e, first);
  for (let row = first; row < last; row++) {
    const length = hypotenuse(kept, bulge);
    const cosine = length > 0 ? kept / length : 1;
    const sine = length > 0 ? bulge / length : 0;
    if (row > first) set(e, row - 1, length);
    const corner = get(e, row);
    const mixed = sine * (get(d, row + 1) - get(d, row)) + 2 * cosine * corner;
    set(d, row, get(d, row) + sine * mixed);
    set(d, row + 1, get(d, row + 1) - sine * mixed);
    kept = cosine * mixed - corner;
    set(e, row, kept);
    if (row + 1 < last) {
      bulge = sine * get(e, row + 1);
      set(e, row + 1, cosine * get(e, row + 1));
    }
    rotate(vectors, row, row + 1, cosine, sine);
  }
}

/**
 * Finds the eigenvalues, ascending, of the packed and normalized `a`, whose upper triangle it reads and spoils.
 * `vectors` is zero, or the identity, whose rows become the eigenvectors. Returns whether it converged.
 */
export function decomposeSymmetric(size: u32, a: usize, values: usize, vectors: usize): bool {
  if (size === 0) return true;
  const e = scratchMatrix(1, size);
  const taus = scratchMatrix(1, size);
  tridiagonalize(size, a, values, e, taus);
  if (vectors) applyQ(size - 1, size - 1, a + 8, taus, size - 1, vectors + size * 8 + 8, size * 8, true);

  const basis = basisOf(size, vectors);
  const negligible = negligibleIn(size, values, e);
  for (let last = size - 1, sweeps = SWEEPS_PER_VALUE * size; last > 0; ) {
    const first = startOfBlock(last, e, negligible);
    if (first === last) last--;
    else if (sweeps-- === 0) return false;
    else sweep(first, last, values, e, basis);
  }
  flush(basis);
  sortWithRows(size, values, false, vectors, 0);
  return true;
}
