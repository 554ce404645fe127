// The real Schur form, with blocks of one or two rows on its diagonal: reflections to a Hessenberg matrix, and then
// Francis's double-shift QR sweeps. Staying real keeps real eigenvalues real, and the others in exact conjugate pairs.
import { axpy } from "../blas/vector";
import { releaseScratch, scratchMark } from "../heap/scratch";
import { showProgress } from "../jobs/pool";
import { get, scratchMatrix, set } from "../linalg/dense";
import { applyQ, makeReflection, reflectRows } from "../linalg/householder";
import { mostSweeps, startOfBlock } from "./deflation";
import { im, re } from "./numbers";
import { shiftOf } from "./shifts";
import { Square, scratchSquare } from "./square";

function reduceToHessenberg(a: Square<f64>, basis: Square<f64> | null): void {
  const mark = scratchMark();
  const size = a.size;
  const reflections = scratchSquare<f64>(size);
  const taus = scratchMatrix(1, size);
  const projections = scratchMatrix(1, size);
  for (let column: u32 = 0; column + 1 < size; column++) {
    const top = column + 1;
    const length = size - top;
    const v = reflections.at(column, top);
    for (let index: u32 = 0; index < length; index++) {
      set(v, index, a.get(top + index, column));
      a.set(top + index, column, 0);
    }
    const tau = makeReflection(length, v);
    set(taus, column, tau);
    a.set(top, column, get(v, 0));
    if (tau === 0) continue;
    set(v, 0, 1);
    memory.fill(projections, 0, length * 8);
    for (let index: u32 = 0; index < length; index++)
      axpy<f64>(length, get(v, index), a.at(top + index, top), projections);
    for (let index: u32 = 0; index < length; index++)
      axpy<f64>(length, -tau * get(v, index), projections, a.at(top + index, top));
    reflectRows(length, v, tau, size, a.at(0, top), a.pitch);
    showProgress();
  }
  if (basis) applyQ(size - 1, size - 1, reflections.at(0, 1), taus, size - 1, basis.at(1, 1), a.pitch, true);
  releaseScratch(mark);
}

/** Applies a reflection of two or three elements, `gap` bytes apart, at `count` places that are `step` bytes apart. */
function reflectEach(length: u32, v: usize, tau: f64, count: u32, x: usize, gap: usize, step: usize): void {
  const v1 = get(v, 1);
  if (length === 2) {
    for (; count > 0; count--, x += step) {
      const projection = tau * (load<f64>(x) + v1 * load<f64>(x + gap));
      store<f64>(x, load<f64>(x) - projection);
      store<f64>(x + gap, load<f64>(x + gap) - projection * v1);
    }
    return;
  }
  const v2 = get(v, 2);
  const taus = f64x2.splat(tau);
  const v1s = f64x2.splat(v1);
  const v2s = f64x2.splat(v2);
  for (; step === 8 && count >= 2; count -= 2, x += 16) {
    const x0 = v128.load(x);
    const x1 = v128.load(x + gap);
    const x2 = v128.load(x + 2 * gap);
    const projections = f64x2.mul(taus, f64x2.add(f64x2.add(x0, f64x2.mul(v1s, x1)), f64x2.mul(v2s, x2)));
    v128.store(x, f64x2.sub(x0, projections));
    v128.store(x + gap, f64x2.sub(x1, f64x2.mul(projections, v1s)));
    v128.store(x + 2 * gap, f64x2.sub(x2, f64x2.mul(projections, v2s)));
  }
  for (; count > 0; count--, x += step) {
    const x0 = load<f64>(x);
    const x1 = load<f64>(x + gap);
    const x2 = load<f64>(x + 2 * gap);
    const projection = tau * (x0 + v1 * x1 + v2 * x2);
    store<f64>(x, x0 - projection);
    store<f64>(x + gap, x1 - projection * v1);
    store<f64>(x + 2 * gap, x2 - projection * v2);
  }
}

/** Writes to `v` a multiple of the first column of `(H - σ)(H - conj σ)`, for the block that starts at `first`. */
function startBulge(h: Square<f64>, first: u32, shift: v128, v: usize): void {
  const imaginary = abs(im(shift));
  const corner = h.get(first, first) - re(shift);
  const scale = abs(corner) + imaginary + abs(h.get(first + 1, first));
  const below = h.get(first + 1, first) / scale;
  set(v, 0, corner * (corner / scale) + imaginary * (imaginary / scale) + below * h.get(first, first + 1));
  set(v, 1, below * (corner + (h.get(first + 1, first + 1) - re(shift))));
  set(v, 2, below * h.get(first + 2, first + 1));
}

/** Chases the bulge that `v` starts down the block. Without a basis only eigenvalues matter, and so only the block. */
function sweep(h: Square<f64>, basis: Square<f64> | null, first: u32, last: u32, v: usize): void {
  const pitch = h.pitch;
  const top = basis ? 0 : first;
  const right = basis ? h.size : last + 1;
  for (let row = first; row < last; row++) {
    const length = min<u32>(3, last - row + 1);
    for (let index: u32 = 0; row > first && index < length; index++) {
      set(v, index, h.get(row + index, row - 1));
      h.set(row + index, row - 1, 0);
    }
    const tau = makeReflection(length, v);
    if (row > first) h.set(row, row - 1, get(v, 0));
    if (tau === 0) continue;
    reflectEach(length, v, tau, right - row, h.at(row, row), pitch, 8);
    reflectEach(length, v, tau, min(row + 3, last) + 1 - top, h.at(top, row), 8, pitch);
    if (basis) reflectEach(length, v, tau, h.size, basis.at(row, 0), pitch, 8);
  }
}

/**
 * Brings the normalized `h` to real Schur form, and returns whether that converged. `basis` is the identity, whose rows
 * become the Schur vectors; if it is null, only the blocks on the diagonal are right.
 */
export function findRealSchur(h: Square<f64>, basis: Square<f64> | null): bool {
  reduceToHessenberg(h, basis);
  const v = scratchMatrix(1, 3);
  for (let end = h.size, sweeps: u32 = 0; end > 0; showProgress()) {
    const last = end - 1;
    const first = startOfBlock(h, last, sweeps);
    if (end - first <= 2) {
      end = first;
      sweeps = 0;
      continue;
    }
    if (++sweeps > mostSweeps(h.size)) return false;
    startBulge(h, first, shiftOf(h, first, last, sweeps), v);
    sweep(h, basis, first, last, v);
  }
  return true;
}
