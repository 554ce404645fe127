// The powers, rank and condition of each matrix in a stack.

import { checkFinite, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { type Integer, showShape } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import type { DTypeOf, QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { complexComposite, composite } from "../composite.js";
import { eye } from "../create/grids.js";
import { divide, equal, greater, isnan, multiply, where } from "../elementwise/index.js";
import { any } from "../reduce/extremes.js";
import { norm } from "../reduce/norm.js";
import { countNonzero } from "../reduce/sums.js";
import { broadcastTo } from "../shape/views.js";
import { svdvals } from "./decompose.js";
import { checkMatrices, checkSquare } from "./factor.js";
import { pinv } from "./least-squares.js";
import { matmul } from "./matmul.js";
import { inv } from "./solve.js";

/** Options of `matrixRank`. Give at most one. */
export interface MatrixRankOptions {
  /** Singular values no greater than this count as zero. */
  tol?: number;
  /**
   * The same limit, as a fraction of the largest singular value. The default is the dtype's epsilon times the longer
   * side.
   */
  rtol?: number;
}

const NORMS: readonly unknown[] = [2, -2, 1, -1, Infinity, -Infinity, "fro", "nuc"];

/** By repeated squaring, for an exponent of one or more. */
function positivePower(a: NDArray, exponent: number): NDArray {
  if (exponent === 1) return a;
  return scope(() => {
    const root = positivePower(a, Math.floor(exponent / 2));
    const square: NDArray = matmul(root, root);
    return exponent % 2 === 0 ? square : matmul(square, a);
  });
}

/** Each square matrix to the integer power `n`. A negative power is a power of the inverse, and so gives floats. */
export function matrixPower<A extends ArrayData>(a: A, n: Integer, ...extra: []): NDArray<DTypeOf<A> | QuotientOf<A>> {
  checkNoMore("matrixPower", extra);
  const exponent = checkInteger("matrixPower: n", n, -Number.MAX_SAFE_INTEGER);
  return complexComposite("matrixPower", { a }, (matrices): NDArray => {
    const { m } = checkSquare("matrixPower", matrices);
    if (exponent === 0) return broadcastTo(eye(m, { dtype: matrices.dtype }), matrices.shape).copy();
    if (exponent === 1) return matrices.copy();
    const base = exponent > 0 ? matrices : inv(matrices);
    return positivePower(base, Math.abs(exponent));
  });
}

/** The rank of each matrix, as int64: how many of its singular values are greater than rounding error. */
export function matrixRank(a: ArrayData, options: MatrixRankOptions = {}, ...extra: []): NDArray<"int64"> {
  checkNoMore("matrixRank", extra);
  const { tol, rtol } = checkOptions("matrixRank", options, ["tol", "rtol"]);
  if (tol !== undefined && rtol !== undefined) throw new NdError("argument", "matrixRank: give tol or rtol, not both");
  for (const [name, value] of Object.entries({ tol, rtol })) {
    if (value !== undefined && checkFinite(`matrixRank: ${name}`, value) < 0) {
      throw new NdError("argument", `matrixRank: ${name} must not be negative, got ${value}`);
    }
  }
  const rankOf = (matrices: NDArray): NDArray => {
    if (matrices.ndim < 2) return any(matrices).astype("int64");
    const { m, n } = checkMatrices("matrixRank", matrices);
    const s: NDArray = svdvals(matrices);
    const epsilon = s.type === TYPES.float32 ? 2 ** -23 : Number.EPSILON;
    const cutoff = tol ?? multiply(s.slice("...", ":1"), rtol ?? epsilon * Math.max(m, n));
    return countNonzero(greater(s, cutoff), { axis: -1 });
  };
  return withoutGradient(() => composite("matrixRank", { a }, rankOf));
}

/** ‖a‖ ‖a⁻¹‖, where a singular matrix may give NaN. `s` are the singular values. */
function productOfNorms(a: NDArray, s: NDArray, p: number | "fro" | "nuc"): NDArray {
  const [largest, smallest] = [s.slice("...", 0), s.slice("...", -1)];
  if (p === 2) return divide(largest, smallest);
  if (p === -2) return divide(smallest, largest);
  checkSquare("cond", a);
  if (typeof p === "string") {
    const ofValues = { axis: -1, ord: p === "nuc" ? 1 : 2 };
    return multiply(norm(s, ofValues), norm(divide(1, s), ofValues));
  }
  // `inv` would refuse the very matrices that this is asked about.
  const ofMatrices = { axis: [-2, -1], ord: p };
  return where(equal(smallest, 0), Infinity, multiply(norm(a, ofMatrices), norm(pinv(a, { rcond: 0 }), ofMatrices)));
}

/**
 * The condition number of each matrix, which is huge or infinite for a singular one. The norm `p` is 2 by default, for
 * the ratio of the extreme singular values. Square matrices also take ±1, ±Infinity, `"fro"` and `"nuc"`.
 */
export function cond<A extends ArrayData>(
  a: A,
  options: { p?: number | "fro" | "nuc" } = {},
  ...extra: []
): NDArray<QuotientOf<A>> {
  checkNoMore("cond", extra);
  const { p = 2 } = checkOptions("cond", options, ["p"]);
  if (!NORMS.includes(p))
    throw new NdError("argument", `cond: p must be ±2, ±1, ±Infinity, "fro" or "nuc", got ${show(p)}`);
  return composite("cond", { a }, (matrices): NDArray => {
    const { m, n } = checkMatrices("cond", matrices);
    if (m * n === 0) throw new NdError("shape", `cond: the matrices of shape ${showShape(matrices.shape)} are empty`);
    const condition = productOfNorms(matrices, svdvals(matrices), p);
    return where(isnan(condition), Infinity, condition);
  });
}
