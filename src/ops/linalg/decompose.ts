// Factors of each matrix in a stack. All are worked out in float64, as NumPy's are.
import { Routine } from "../../../assembly/abi/linalg.js";
import { checkBoolean, checkChoice, checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Typed } from "../../ndarray/op.js";
import {
  asMatrices,
  asVectors,
  checkMatrices,
  checkSquare,
  type FactorOf,
  factor,
  factorTypeOf,
  type Matrices,
  resultFor,
} from "./factor.js";
import { pullBackCholesky, pullBackEigh, pullBackQr, pullBackSvd } from "./factor-gradients.js";
import { transposeEach } from "./stack.js";

/** What `qr` gives. */
export interface QrResult<D extends DType = DType> {
  /** The factor with orthonormal columns. */
  q: NDArray<D>;
  /** The upper triangular factor. */
  r: NDArray<D>;
}

/** Options of `eigh` and `eigvalsh`. */
export interface EighOptions {
  /** Which triangle is read: the lower, by default, or the upper. */
  uplo?: "L" | "U";
}

/** What `eigh` gives. */
export interface EighResult<D extends DType = DType> {
  /** The eigenvalues, in ascending order. */
  eigenvalues: NDArray<D>;
  /** Column `i` belongs to eigenvalue `i`. */
  eigenvectors: NDArray<D>;
}

/** What `svd` gives. */
export interface SvdResult<D extends DType = DType> {
  /** The left singular vectors, as columns. */
  u: NDArray<D>;
  /** The singular values, in descending order. */
  s: NDArray<D>;
  /** The right singular vectors, as rows. */
  vh: NDArray<D>;
}

/** Any vectors that complete a basis would do, so they have no derivative. */
function refuseCompletion(caller: string, factorName: string, remedy: string): never {
  throw new NdError(
    "unsupported",
    `${caller}: the extra vectors of a square ${factorName} have no gradient; use ${remedy}`,
  );
}

const choleskyOp: Op<{ readonly lower: boolean }> = {
  name: "cholesky",
  writer: "fresh",
  checksElements: true,
  rule({ caller, inputs: [a] }) {
    const { stack, n } = checkSquare(caller, a);
    return resultFor(factorTypeOf(caller, a), stack, n, n);
  },
  kernel: ({ caller, inputs: [a], outputs: [root], params: { lower } }) =>
    factor(caller, Routine.Cholesky, checkSquare(caller, a), [asMatrices(root, lower), asMatrices(a, lower)]),
  gradient: ({ outputs: [root], params: { lower } }, [g]) => [
    () => (lower ? pullBackCholesky(root, g) : pullBackCholesky(transposeEach(root), transposeEach(g))),
  ],
};

/**
 * The Cholesky factor: the lower triangular `l` for which `a` is `l lᵀ`. Only the lower triangle of `a` is read. With
 * `upper`, it reads the upper triangle and gives `lᵀ`. It throws the code `"singular"` unless `a` is positive definite.
 */
export function cholesky<A extends ArrayData>(
  a: A,
  options: { upper?: boolean } = {},
  ...extra: []
): NDArray<FactorOf<A>> {
  checkNoMore("cholesky", extra);
  return withArray("cholesky: a", a, (a) => {
    const { upper = false } = checkOptions("cholesky", options, ["upper"]);
    const lower = !checkBoolean("cholesky: upper", upper);
    return apply("cholesky", choleskyOp, [a], { lower });
  });
}

/** Gives `r`, and then `q` unless the mode is `"r"`. */
const qrOp: Op<{ readonly mode: string }, readonly Typed[]> = {
  name: "qr",
  rule({ caller, inputs: [a], params: { mode } }) {
    const { stack, m, n } = checkMatrices(caller, a);
    const type = factorTypeOf(caller, a);
    const kept = mode === "complete" ? m : Math.min(m, n);
    const r = resultFor(type, stack, kept, n);
    return mode === "r" ? [r] : [r, resultFor(type, stack, m, kept)];
  },
  kernel({ caller, inputs: [a], outputs: [r, ...q] }) {
    const operands = [r, a, ...q].map((each) => asMatrices(each));
    factor(caller, Routine.Qr, checkMatrices(caller, a), operands, checkMatrices(caller, r).m);
  },
  gradient({ caller, inputs: [a], outputs, params: { mode } }, [gr, gq]) {
    const { m, n } = checkMatrices(caller, a);
    const hasExtra = mode === "complete" && m > n;
    if (hasExtra && gq) refuseCompletion(caller, "q", 'the mode "reduced"');
    const [r, q] = hasExtra || mode === "r" ? apply(caller, qrOp, [a], { mode: "reduced" }) : outputs;
    return [() => pullBackQr(q, r, gq, gr?.slice("...", `:${n}`, ":"))];
  },
};

/**
 * `q`, with orthonormal columns, and the upper triangular `r`, whose product is `a`. For `m` by `n` matrices `q` has
 * `min(m, n)` columns, or `m` in the mode `"complete"`. The mode `"r"` gives `r` alone.
 */
export function qr<A extends ArrayData>(a: A, options?: { mode?: "reduced" | "complete" }): QrResult<FactorOf<A>>;
export function qr<A extends ArrayData>(a: A, options: { mode: "r" }): NDArray<FactorOf<A>>;
export function qr<A extends ArrayData>(
  a: A,
  options: { mode?: string } = {},
  ...extra: []
): QrResult<FactorOf<A>> | NDArray<FactorOf<A>> {
  checkNoMore("qr", extra);
  return withArray("qr: a", a, (a) => {
    const { mode = "reduced" } = checkOptions("qr", options, ["mode"]);
    checkChoice("qr: mode", mode, ["reduced", "complete", "r"]);
    const [r, q] = apply("qr", qrOp, [a], { mode });
    return q ? { q, r } : r;
  });
}

/** Gives the eigenvalues, and if wanted the eigenvectors. */
const eighOp: Op<{ readonly lower: boolean; readonly withVectors: boolean }, readonly Typed[]> = {
  name: "eigh",
  checksElements: true,
  rule({ caller, inputs: [a], params }) {
    const { stack, n } = checkSquare(caller, a);
    const type = factorTypeOf(caller, a);
    const values = resultFor(type, stack, n);
    return params.withVectors ? [values, resultFor(type, stack, n, n)] : [values];
  },
  kernel({ caller, inputs: [a], outputs: [values, ...vectors], params }) {
    const operands = [asVectors(values), asMatrices(a, params.lower), ...vectors.map((each) => asMatrices(each))];
    factor(caller, Routine.Eigh, checkSquare(caller, a), operands);
  },
  gradient({ caller, inputs, outputs, params }, [gw, gv]) {
    const [w, v] = params.withVectors ? outputs : apply(caller, eighOp, inputs, { ...params, withVectors: true });
    return [() => pullBackEigh(w, v, gw, gv)];
  },
};

function decomposeSymmetric(caller: string, a: ArrayData, options: EighOptions, withVectors: boolean): NDArray[] {
  return withArray(`${caller}: a`, a, (a) => {
    const { uplo = "L" } = checkOptions(caller, options, ["uplo"]);
    const lower = checkChoice(`${caller}: uplo`, uplo, ["L", "U"]) === "L";
    return apply(caller, eighOp, [a], { lower, withVectors });
  });
}

/** The eigenvalues and orthonormal eigenvectors of symmetric matrices, of which one triangle is read. */
export function eigh<A extends ArrayData>(a: A, options: EighOptions = {}, ...extra: []): EighResult<FactorOf<A>> {
  checkNoMore("eigh", extra);
  const [eigenvalues, eigenvectors] = decomposeSymmetric("eigh", a, options, true);
  return { eigenvalues, eigenvectors };
}

/** The eigenvalues that `eigh` gives, in a fraction of the time. */
export function eigvalsh<A extends ArrayData>(a: A, options: EighOptions = {}, ...extra: []): NDArray<FactorOf<A>> {
  checkNoMore("eigvalsh", extra);
  return decomposeSymmetric("eigvalsh", a, options, false)[0];
}

/** The kernel takes no wide matrix, but the factors of its transpose are its own, transposed and exchanged. */
function tallOf({ stack, m, n }: Matrices): Matrices {
  return { stack, m: Math.max(m, n), n: Math.min(m, n) };
}

/** Gives `s`, and then `u` and `vh` if there are to be vectors. */
const svdOp: Op<{ readonly vectors: "none" | "reduced" | "full" }, readonly Typed[]> = {
  name: "svd",
  checksElements: true,
  rule({ caller, inputs: [a], params: { vectors } }) {
    const { stack, m, n } = checkMatrices(caller, a);
    const type = factorTypeOf(caller, a);
    const k = Math.min(m, n);
    const s = resultFor(type, stack, k);
    if (vectors === "none") return [s];
    return [
      s,
      resultFor(type, stack, m, vectors === "full" ? m : k),
      resultFor(type, stack, vectors === "full" ? n : k, n),
    ];
  },
  kernel({ caller, inputs: [a], outputs: [s, ...vectors], params }) {
    const matrices = checkMatrices(caller, a);
    const tall = tallOf(matrices);
    const isWide = matrices.m < matrices.n;
    const operands = [a, ...(isWide ? vectors.toReversed() : vectors)].map((each) => asMatrices(each, isWide));
    const kept = { none: 0, reduced: tall.n, full: tall.m }[params.vectors];
    factor(caller, Routine.Svd, tall, [asVectors(s), ...operands], kept);
  },
  gradient({ caller, inputs: [a], outputs, params: { vectors } }, [gs, gu, gvh]) {
    const { m, n } = checkMatrices(caller, a);
    if (vectors === "full" && m > n && gu) refuseCompletion(caller, "u", "fullMatrices: false");
    if (vectors === "full" && m < n && gvh) refuseCompletion(caller, "vh", "fullMatrices: false");
    // Slices of full factors would do, but the next derivative would take them for a use of the extra vectors.
    const isReduced = vectors === "reduced" || (vectors === "full" && m === n);
    const [s, u, vh] = isReduced ? outputs : apply(caller, svdOp, [a], { vectors: "reduced" });
    return [() => pullBackSvd([u, s, vh], [gu, gs, gvh])];
  },
};

/** @internal `svd` of a checked array. */
export function svdFor(caller: string, a: NDArray, full: boolean): SvdResult {
  const [s, u, vh] = apply(caller, svdOp, [a], { vectors: full ? "full" : "reduced" });
  return { u, s, vh };
}

/**
 * The singular value decomposition `a = u diag(s) vh`. As in NumPy `u` and `vh` are square, unless `fullMatrices` is
 * false; then they have only the `min(m, n)` vectors that matter, which is far less for a tall or wide matrix.
 */
export function svd<A extends ArrayData>(
  a: A,
  options: { fullMatrices?: boolean } = {},
  ...extra: []
): SvdResult<FactorOf<A>> {
  checkNoMore("svd", extra);
  return withArray("svd: a", a, (a) => {
    const { fullMatrices = true } = checkOptions("svd", options, ["fullMatrices"]);
    return svdFor("svd", a, checkBoolean("svd: fullMatrices", fullMatrices));
  });
}

/** The singular values that `svd` gives, in a fraction of the time. */
export function svdvals<A extends ArrayData>(a: A, ...extra: []): NDArray<FactorOf<A>> {
  checkNoMore("svdvals", extra);
  return withArray("svdvals: a", a, (a) => apply("svdvals", svdOp, [a], { vectors: "none" })[0]);
}
