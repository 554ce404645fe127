// Least squares, through the singular value decomposition, so that any shape and any rank will do.
import { checkFinite, checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { zeros } from "../../ndarray/create.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { abs, divide, greater, multiply, subtract, where } from "../elementwise/index.js";
import { any } from "../reduce/index.js";
import { svdAs } from "./decompose.js";
import { einsum } from "./einsum.js";
import { checkMatrices, factorTypeOf, type Matrices } from "./factor.js";
import { matmul } from "./matmul.js";

/** Options of `lstsq` and `pinv`. */
export interface RankOptions {
  /** Singular values no greater than this share of the largest count as zero: by default, 2⁻⁵² times the longer side. */
  rcond?: number;
}

/** What `lstsq` gives. */
export interface LstsqResult {
  /** The solution of least norm among those of least squared error. */
  x: NDArray;
  /** The sum of squared errors for each column of `b`; empty unless `a` is tall and has full rank. */
  residuals: NDArray;
  /** The number of singular values above the cut-off. */
  rank: number;
  /** The singular values of `a`. */
  s: NDArray;
}

function checkCutoff(caller: string, options: RankOptions, { m, n }: Matrices): number {
  // Rounding leaves about this much in place of a singular value of zero.
  const { rcond = Number.EPSILON * Math.max(m, n) } = checkOptions(caller, options, ["rcond"]);
  if (checkFinite(`${caller}: rcond`, rcond) >= 0) return rcond;
  throw new NdError("argument", `${caller}: rcond must not be negative, got ${rcond}`);
}

/** A norm is under 2^16 times the largest element, so it can overflow only where an element is this large. */
const HUGE = 2 ** 1008;

/** `a` in float64, with each part along `axis` multiplied by a `scale` that keeps its norm finite. */
function scaleDown(a: NDArray, axis: number[]): { scaled: NDArray; scale: NDArray } {
  const values = a.astype("float64");
  const scale = where(any(greater(abs(values), HUGE), { axis, keepDims: true }), 2 ** -16, 1);
  return { scaled: multiply(values, scale), scale };
}

function transposeEach(stack: NDArray): NDArray {
  const leading = stack.shape.slice(2).map((_, axis) => axis);
  return stack.transpose([...leading, -1, -2]);
}

/** The shortest `x` that brings `matmul(a, x)` nearest to `b`, for one matrix `a`, and a vector or matrix `b`. */
export function lstsq(a: NDArray, b: NDArray, options: RankOptions = {}, ...extra: []): LstsqResult {
  checkNoMore("lstsq", extra);
  const matrices = checkMatrices("lstsq", a);
  const { stack, m, n } = matrices;
  const { shape } = checkArray("lstsq: b", b);
  if (stack.length > 0 || shape.length > 2 || shape[0] !== m) {
    const shapes = `${showShape(a.shape)} and ${showShape(shape)}`;
    throw new NdError(
      "shape",
      `lstsq: expected a matrix, and a vector or matrix with as many rows, got shapes ${shapes}`,
    );
  }
  const rcond = checkCutoff("lstsq", options, matrices);
  const { name: dtype } = factorTypeOf("lstsq", a, b);
  return scope(() => {
    const left = scaleDown(a, [0, 1]);
    const right = scaleDown(shape.length === 1 ? b.slice(":", null) : b, [0]);
    const { u, s, vh } = svdAs("lstsq", TYPES.float64, left.scaled, false);
    const values = s.toTypedArray() as Float64Array;
    const rank = values.filter((value) => value > rcond * values[0]).length;
    const kept = `:${rank}`;
    const weights = divide(matmul(u.slice(":", kept).transpose(), right.scaled), s.slice(kept, null));
    const x = matmul(vh.slice(kept).transpose(), weights);
    const hasResiduals = rank === n && m > n;
    const errors = hasResiduals ? divide(subtract(matmul(left.scaled, x), right.scaled), right.scale) : zeros([0, 0]);
    const residuals = einsum("ij,ij->j", errors, errors);
    return {
      x: multiply(x, divide(left.scale, right.scale))
        .reshape([n, ...shape.slice(1)])
        .astype(dtype),
      residuals: residuals.astype(dtype),
      rank,
      s: divide(s, left.scale.slice(0)).astype(dtype),
    };
  });
}

/** The Moore-Penrose pseudo-inverse of each matrix. */
export function pinv(a: NDArray, options: RankOptions = {}, ...extra: []): NDArray {
  checkNoMore("pinv", extra);
  const rcond = checkCutoff("pinv", options, checkMatrices("pinv", a));
  const { name: dtype } = factorTypeOf("pinv", a);
  return scope(() => {
    const { scaled, scale } = scaleDown(a, [-2, -1]);
    const { u, s, vh } = svdAs("pinv", TYPES.float64, scaled, false);
    const inverses = where(greater(s, multiply(s.slice("...", ":1"), rcond)), divide(1, s), 0);
    const inverse = matmul(transposeEach(vh), multiply(inverses.slice("...", null), transposeEach(u)));
    return multiply(inverse, scale).astype(dtype);
  });
}
