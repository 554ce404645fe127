// The eigenproblem of one matrix: it is cast into scratch, solved there in float64, and cast out to the results.
import { TypeCode } from "../abi/core";
import { Outcome } from "../abi/linalg";
import { Matrix } from "../blas/matrix";
import { copyMatrix } from "../copy/copy";
import { divideRun, normalize } from "../linalg/dense";
import { isComplexType } from "../simd/types";
import { Balance, balanceMatrix } from "./balance";
import { findComplexSchur, splitRealPairs } from "./complex-schur";
import { times } from "./numbers";
import { findRealSchur } from "./real-schur";
import { repairEigenvectors } from "./repair";
import { Square, scratchIdentitySquare, scratchSquare } from "./square";
import { findEigenvectors } from "./vectors";

function read<Element>(size: u32, from: Matrix): Square<Element> {
  const a = scratchSquare<Element>(size);
  const type = sizeof<Element>() === 8 ? TypeCode.Float64 : TypeCode.Complex128;
  copyMatrix(size, size, type, a.address, a.pitch, sizeof<Element>(), from.type, from.address, from.row, from.column);
  return a;
}

function toComplex(real: Square<f64>): Square<v128> {
  const complex = scratchSquare<v128>(real.size);
  for (let index: u32 = 0; index < real.size * real.size; index++) complex.set(0, index, real.complexAt(0, index));
  return complex;
}

/** Writes the transpose of `rows` rows of a matrix. Adding zero turns -0 into 0. */
function writeColumns(rows: u32, to: Matrix, from: Square<v128>): void {
  for (let index: u32 = 0; index < rows * from.size; index++)
    from.set(0, index, f64x2.add(from.get(0, index), f64x2.splat(0)));
  copyMatrix(
    from.size,
    rows,
    to.type,
    to.address,
    to.row,
    to.column,
    TypeCode.Complex128,
    from.address,
    16,
    from.pitch,
  );
}

/** `t` and `basis` are the Schur form of `a`, as it was balanced and then divided by `scale`. */
function writeResults(
  t: Square<v128>,
  basis: Square<v128> | null,
  balance: Balance,
  scale: f64,
  values: Matrix,
  a: Matrix,
  vectors: Matrix,
): void {
  const size = t.size;
  const isReal = !isComplexType(a.type);
  const rows: Square<v128> | null = basis ? findEigenvectors(t, basis, balance, isReal) : null;
  for (let index: u32 = 0; index < size; index++) t.set(0, index, times(t.get(index, index), scale));
  writeColumns(1, values, t);
  if (!rows) return;
  if (balance.isScaled) {
    const original = read<v128>(size, a);
    divideRun(size * 2, t.address, normalize(size * size * 2, original.address));
    repairEigenvectors(original, t.address, rows, isReal);
  }
  writeColumns(size, vectors, rows);
}

function decomposeReal(size: u32, values: Matrix, a: Matrix, vectors: Matrix): Outcome {
  const h = read<f64>(size, a);
  const balance = balanceMatrix(h);
  const scale = normalize(size * size, h.address);
  if (scale === 0) return Outcome.NotFinite;
  const realBasis: Square<f64> | null = vectors.address ? scratchIdentitySquare<f64>(size) : null;
  if (!findRealSchur(h, realBasis)) return Outcome.NotConverged;
  const t = toComplex(h);
  const basis: Square<v128> | null = realBasis ? toComplex(realBasis) : null;
  splitRealPairs(t, basis);
  writeResults(t, basis, balance, scale, values, a, vectors);
  return Outcome.Done;
}

function decomposeComplex(size: u32, values: Matrix, a: Matrix, vectors: Matrix): Outcome {
  const t = read<v128>(size, a);
  const balance = balanceMatrix(t);
  const scale = normalize(size * size * 2, t.address);
  if (scale === 0) return Outcome.NotFinite;
  const basis: Square<v128> | null = vectors.address ? scratchIdentitySquare<v128>(size) : null;
  if (!findComplexSchur(t, basis)) return Outcome.NotConverged;
  writeResults(t, basis, balance, scale, values, a, vectors);
  return Outcome.Done;
}

/** `values` is a column, and `vectors` has the address zero if they are not wanted. Both are complex. */
export function decompose(size: u32, values: Matrix, a: Matrix, vectors: Matrix): Outcome {
  return isComplexType(a.type) ? decomposeComplex(size, values, a, vectors) : decomposeReal(size, values, a, vectors);
}
