// Factors of each matrix in a stack. All are worked out in float64, as NumPy's are.
import { Routine } from "../../../assembly/abi/linalg.js";
import { checkBoolean, checkChoice, checkNoMore, checkOptions } from "../../checks.js";
import type { TypeInfo } from "../../dtype.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import {
  asMatrices,
  asVectors,
  checkMatrices,
  checkSquare,
  factor,
  factorTypeOf,
  type Matrices,
  resultFor,
} from "./factor.js";

/** What `qr` gives. */
export interface QrResult {
  /** Has orthonormal columns. */
  q: NDArray;
  /** Is upper triangular. */
  r: NDArray;
}

/** Options of `eigh` and `eigvalsh`. */
export interface EighOptions {
  /** Which triangle is read: the lower, by default, or the upper. */
  uplo?: "L" | "U";
}

/** What `eigh` gives. */
export interface EighResult {
  /** In ascending order. */
  eigenvalues: NDArray;
  /** Column `i` belongs to eigenvalue `i`. */
  eigenvectors: NDArray;
}

/** What `svd` gives. */
export interface SvdResult {
  /** The left singular vectors, as columns. */
  u: NDArray;
  /** In descending order. */
  s: NDArray;
  /** The right singular vectors, as rows. */
  vh: NDArray;
}

/**
 * The lower triangular `l` for which `a` is `l lᵀ`, from the lower triangle of `a`; or with `upper` its transpose, from
 * the upper triangle. Throws the code `"singular"` unless `a` is positive definite.
 */
export function cholesky(a: NDArray, options: { upper?: boolean } = {}, ...extra: []): NDArray {
  checkNoMore("cholesky", extra);
  const { upper = false } = checkOptions("cholesky", options, ["upper"]);
  const lower = !checkBoolean("cholesky: upper", upper);
  const matrices = checkSquare("cholesky", a);
  return scope(() => {
    const root = resultFor(factorTypeOf("cholesky", a), matrices.stack, matrices.n, matrices.n);
    factor("cholesky", Routine.Cholesky, matrices, [asMatrices(root, lower), asMatrices(a, lower)]);
    return root;
  });
}

/**
 * `q`, with orthonormal columns, and the upper triangular `r`, whose product is `a`. For `m` by `n` matrices `q` has
 * `min(m, n)` columns, or `m` in the mode `"complete"`. The mode `"r"` gives `r` alone.
 */
export function qr(a: NDArray, options?: { mode?: "reduced" | "complete" }): QrResult;
export function qr(a: NDArray, options: { mode: "r" }): NDArray;
export function qr(a: NDArray, options: { mode?: string } = {}, ...extra: []): QrResult | NDArray {
  checkNoMore("qr", extra);
  const { mode = "reduced" } = checkOptions("qr", options, ["mode"]);
  checkChoice("qr: mode", mode, ["reduced", "complete", "r"]);
  const matrices = checkMatrices("qr", a);
  const { stack, m, n } = matrices;
  const type = factorTypeOf("qr", a);
  const kept = mode === "complete" ? m : Math.min(m, n);
  return scope(() => {
    const r = resultFor(type, stack, kept, n);
    const q = mode === "r" ? undefined : resultFor(type, stack, m, kept);
    factor("qr", Routine.Qr, matrices, [asMatrices(r), asMatrices(a), ...(q ? [asMatrices(q)] : [])], kept);
    return q ? { q, r } : r;
  });
}

/** The eigenvalues, and if wanted the eigenvectors. */
function decomposeSymmetric(caller: string, a: NDArray, options: EighOptions, withVectors: boolean): NDArray[] {
  const { uplo = "L" } = checkOptions(caller, options, ["uplo"]);
  const lower = checkChoice(`${caller}: uplo`, uplo, ["L", "U"]) === "L";
  const matrices = checkSquare(caller, a);
  const { stack, n } = matrices;
  const type = factorTypeOf(caller, a);
  return scope(() => {
    const values = resultFor(type, stack, n);
    const vectors = withVectors ? [resultFor(type, stack, n, n)] : [];
    const operands = [asVectors(values), asMatrices(a, lower), ...vectors.map((array) => asMatrices(array))];
    factor(caller, Routine.Eigh, matrices, operands);
    return [values, ...vectors];
  });
}

/** The eigenvalues and orthonormal eigenvectors of symmetric matrices, of which one triangle is read. */
export function eigh(a: NDArray, options: EighOptions = {}, ...extra: []): EighResult {
  checkNoMore("eigh", extra);
  const [eigenvalues, eigenvectors] = decomposeSymmetric("eigh", a, options, true);
  return { eigenvalues, eigenvectors };
}

/** The eigenvalues that `eigh` gives, in a fraction of the time. */
export function eigvalsh(a: NDArray, options: EighOptions = {}, ...extra: []): NDArray {
  checkNoMore("eigvalsh", extra);
  return decomposeSymmetric("eigvalsh", a, options, false)[0];
}

/** The kernel takes no wide matrix, but the factors of its transpose are its own, transposed and exchanged. */
function tallOf({ stack, m, n }: Matrices): Matrices {
  return { stack, m: Math.max(m, n), n: Math.min(m, n) };
}

/** @internal `svd`, with results of `type`. */
export function svdAs(caller: string, type: TypeInfo, a: NDArray, full: boolean): SvdResult {
  const matrices = checkMatrices(caller, a);
  const { stack, m, n } = matrices;
  const tall = tallOf(matrices);
  return scope(() => {
    const u = resultFor(type, stack, m, full ? m : tall.n);
    const s = resultFor(type, stack, tall.n);
    const vh = resultFor(type, stack, full ? n : tall.n, n);
    const operands = (m < n ? [a, vh, u] : [a, u, vh]).map((array) => asMatrices(array, m < n));
    factor(caller, Routine.Svd, tall, [asVectors(s), ...operands], full ? tall.m : tall.n);
    return { u, s, vh };
  });
}

/**
 * The singular value decomposition `a = u diag(s) vh`. As in NumPy `u` and `vh` are square, unless `fullMatrices` is
 * false; then they have only the `min(m, n)` vectors that matter, which is far less for a tall or wide matrix.
 */
export function svd(a: NDArray, options: { fullMatrices?: boolean } = {}, ...extra: []): SvdResult {
  checkNoMore("svd", extra);
  const { fullMatrices = true } = checkOptions("svd", options, ["fullMatrices"]);
  const type = factorTypeOf("svd", checkArray("svd: a", a));
  return svdAs("svd", type, a, checkBoolean("svd: fullMatrices", fullMatrices));
}

/** The singular values that `svd` gives, in a fraction of the time. */
export function svdvals(a: NDArray, ...extra: []): NDArray {
  checkNoMore("svdvals", extra);
  const matrices = checkMatrices("svdvals", a);
  const tall = tallOf(matrices);
  return scope(() => {
    const s = resultFor(factorTypeOf("svdvals", a), tall.stack, tall.n);
    factor("svdvals", Routine.Svd, tall, [asVectors(s), asMatrices(a, matrices.m < matrices.n)]);
    return s;
  });
}
