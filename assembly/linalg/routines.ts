// Each `Routine` for one matrix: it is cast into scratch, factored there in float64, and cast out to the results.
// A vector is a matrix of one row. A result that is not wanted has the address zero.
import { TypeCode } from "../abi/core";
import { Outcome } from "../abi/linalg";
import { Matrix } from "../blas/matrix";
import { copyMatrix } from "../copy/copy";
import { adjugate } from "./adjugate";
import { factorCholesky } from "./cholesky";
import { equilibrateRow, isNearlySingular } from "./condition";
import { get, keepUpperTriangle, multiplyRun, normalize, scratchIdentity, scratchMatrix, set, twoToThe } from "./dense";
import { decomposeSymmetric } from "./eigh";
import { applyQ, factorQr } from "./householder";
import { factorLu } from "./lu";
import { decomposeSquare } from "./svd";
import { solveLower, solveUpper } from "./triangular";

/** A determinant's significand is kept within two to this power of one, either way. */
const EXPONENT_STEP: i32 = 256;

function readInto(rows: u32, columns: u32, to: usize, pitch: isize, from: Matrix): void {
  copyMatrix(rows, columns, TypeCode.Float64, to, pitch, 8, from.type, from.address, from.row, from.column);
}

function read(rows: u32, columns: u32, from: Matrix): usize {
  const copy = scratchMatrix(rows, columns);
  readInto(rows, columns, copy, columns * 8, from);
  return copy;
}

/** Reflections want a matrix's columns contiguous. */
function readColumns(rows: u32, columns: u32, from: Matrix): usize {
  from.transpose();
  return read(columns, rows, from);
}

function write(rows: u32, columns: u32, to: Matrix, from: usize, row: isize, column: isize): void {
  copyMatrix(rows, columns, to.type, to.address, to.row, to.column, TypeCode.Float64, from, row, column);
}

function writeNumber(to: Matrix, value: f64): void {
  if (to.type === TypeCode.Float64) store<f64>(to.address, value);
  else store<f32>(to.address, f32(value));
}

/** `b` is the identity if its address is zero. */
export function solve(size: u32, columns: u32, x: Matrix, a: Matrix, b: Matrix): Outcome {
  const pitch = (size + columns) * 8;
  const system = scratchMatrix(size, size + columns);
  const sides = system + size * 8;
  if (b.address) {
    readInto(size, columns, sides, pitch, b);
  } else {
    memory.fill(system, 0, size * pitch);
    for (let row: u32 = 0; row < size; row++) set(sides + row * pitch, row, 1);
  }
  readInto(size, size, system, pitch, a);
  for (let row: u32 = 0; row < size; row++) equilibrateRow(size, size + columns, system + row * pitch);
  if (factorLu(size, size + columns, system).singular || isNearlySingular(size, system, pitch)) return Outcome.Singular;
  solveLower(size, columns, system, pitch, 8, true, sides, pitch);
  solveUpper(size, columns, system, pitch, sides, pitch);
  write(size, columns, x, sides, pitch, 8);
  return Outcome.Done;
}

/** How many times `EXPONENT_STEP` goes into the exponent of a finite number. */
function stepsIn(value: f64): i32 {
  const exponent = i32((reinterpret<u64>(value) << 1) >> 53) - 1023;
  return exponent > 1023 ? 0 : exponent / EXPONENT_STEP;
}

/** The exponent is kept apart, so that no partial product overflows. It is put back unless `exponent` is wanted. */
export function determinant(size: u32, result: Matrix, a: Matrix, exponent: Matrix): Outcome {
  const factors = factorLu(size, size, read(size, size, a));
  let significand: f64 = factors.singular ? 0 : factors.odd ? -1 : 1;
  let steps = 0;
  for (let index: u32 = 0; index < size && !factors.singular; index++) {
    const pivot = get(factors.matrix, index * size + index);
    significand *= pivot * twoToThe(-EXPONENT_STEP * stepsIn(pivot));
    steps += stepsIn(pivot) + stepsIn(significand);
    significand *= twoToThe(-EXPONENT_STEP * stepsIn(significand));
  }
  if (exponent.address) writeNumber(exponent, steps * EXPONENT_STEP);
  else
    for (let left = abs(steps); left > 0; left--) significand *= twoToThe(steps > 0 ? EXPONENT_STEP : -EXPONENT_STEP);
  writeNumber(result, significand);
  return Outcome.Done;
}

export function cofactors(size: u32, result: Matrix, a: Matrix): Outcome {
  write(size, size, result, adjugate(size, read(size, size, a)), 8, size * 8);
  return Outcome.Done;
}

export function cholesky(size: u32, u: Matrix, a: Matrix): Outcome {
  const factor = read(size, size, a);
  if (!factorCholesky(size, factor, size * 8)) return Outcome.NotPositiveDefinite;
  keepUpperTriangle(size, size, factor);
  write(size, size, u, factor, size * 8, 8);
  return Outcome.Done;
}

/** Rᵀ, as `kept` columns of the `n` rows that `factorQr` left. */
function transposedR(m: u32, n: u32, kept: u32, factors: usize): usize {
  const copy = scratchMatrix(n, kept);
  memory.fill(copy, 0, n * kept * 8);
  for (let row: u32 = 0; row < n; row++)
    memory.copy(copy + row * kept * 8, factors + row * m * 8, min(row + 1, kept) * 8);
  return copy;
}

export function qr(m: u32, n: u32, kept: u32, r: Matrix, a: Matrix, q: Matrix): Outcome {
  const factors = readColumns(m, n, a);
  const taus = factorQr(n, m, factors);
  write(kept, n, r, transposedR(m, n, kept, factors), 8, kept * 8);
  if (q.address) {
    const columns = scratchIdentity(kept, m);
    applyQ(min(m, n), m, factors, taus, kept, columns, m * 8, true);
    write(m, kept, q, columns, 8, m * 8);
  }
  return Outcome.Done;
}

export function eigh(size: u32, eigenvalues: Matrix, a: Matrix, eigenvectors: Matrix): Outcome {
  const triangle = read(size, size, a);
  keepUpperTriangle(size, size, triangle);
  const scale = normalize(size * size, triangle);
  if (scale === 0) return Outcome.NotFinite;
  const values = scratchMatrix(1, size);
  const vectors = eigenvectors.address ? scratchIdentity(size, size) : 0;
  if (!decomposeSymmetric(size, triangle, values, vectors)) return Outcome.NotConverged;
  multiplyRun(size, values, scale);
  write(1, size, eigenvalues, values, 0, 8);
  if (vectors) write(size, size, eigenvectors, vectors, 8, size * 8);
  return Outcome.Done;
}

/** A tall matrix is first reduced to its square R, and its Q is applied to the left singular vectors afterwards. */
export function svd(m: u32, n: u32, kept: u32, s: Matrix, a: Matrix, u: Matrix, vh: Matrix): Outcome {
  const columns = readColumns(m, n, a);
  const scale = normalize(m * n, columns);
  if (scale === 0) return Outcome.NotFinite;
  const taus = m > n ? factorQr(n, m, columns) : 0;
  const square = m > n ? transposedR(m, n, n, columns) : columns;
  const values = scratchMatrix(1, n);
  let left = u.address ? scratchIdentity(n, n) : 0;
  const right = u.address ? scratchIdentity(n, n) : 0;
  if (!decomposeSquare(n, square, values, left, right)) return Outcome.NotConverged;
  multiplyRun(n, values, scale);
  write(1, n, s, values, 0, 8);
  if (!u.address) return Outcome.Done;

  if (m > n) {
    const short = left;
    left = scratchIdentity(kept, m);
    copyMatrix(n, n, TypeCode.Float64, left, m * 8, 8, TypeCode.Float64, short, n * 8, 8);
    applyQ(n, m, columns, taus, kept, left, m * 8, false);
  }
  write(m, kept, u, left, 8, m * 8);
  write(n, n, vh, right, n * 8, 8);
  return Outcome.Done;
}
