// Least squares, through the singular value decomposition, so that any shape and any rank will do.

import { checkFinite, checkNoMore, checkOptions } from "../../checks.js";
import type { DType, TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { type ArrayData, zeros } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed, type Typed } from "../../ndarray/op.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { composite } from "../composite.js";
import { abs, divide, greater, multiply, negative, subtract, where } from "../elementwise/index.js";
import { any } from "../reduce/index.js";
import { svdFor } from "./decompose.js";
import { einsum } from "./einsum.js";
import { checkMatrices, type FactorOf, factorTypeOf, type Matrices } from "./factor.js";
import { pullBackPinv, pullBackSvd, totalOf } from "./factor-gradients.js";
import { matmul } from "./matmul.js";
import { transposeEach } from "./stack.js";

/** Options of `lstsq` and `pinv`. */
export interface RankOptions {
  /**
   * Singular values no greater than this fraction of the largest count as zero. The default is 2⁻⁵² times the longer
   * side of the matrix.
   */
  rcond?: number;
}

/** What `lstsq` gives. */
export interface LstsqResult<D extends DType = DType> {
  /** The solution with the least squared error. If there are several, it is the one with the least norm. */
  x: NDArray<D>;
  /** The sum of squared errors for each column of `b`; empty unless `a` is tall and has full rank. */
  residuals: NDArray<D>;
  /** The number of singular values above the cut-off. */
  rank: number;
  /** The singular values of `a`. */
  s: NDArray<D>;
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

interface SolutionParams {
  readonly type: TypeInfo;
  readonly rcond: number;
}

/**
 * An op whose inputs are some arguments and then the results that were worked out from them, which it casts. It gives
 * them a gradient in closed form, because that of the singular vectors has poles where theirs has none.
 */
function customGradientOp(
  name: string,
  argumentCount: number,
  gradient: Op<SolutionParams>["gradient"],
): Op<SolutionParams, readonly Typed[]> {
  return {
    name,
    rule: ({ inputs, params }) => inputs.slice(argumentCount).map(({ layout }) => packed(params.type, layout.shape)),
    kernel({ caller, inputs, outputs }) {
      for (const [place, output] of outputs.entries()) copyRegion(caller, output, inputs[argumentCount + place]);
    },
    gradient,
  };
}

// x is pinv(a) b. The residuals are at their least, so their derivative is that of ‖a x - b‖² with x held still.
const lstsqOp = /* @__PURE__ */ customGradientOp(
  "lstsq",
  2,
  ({ inputs: [a, b], outputs: [solution], params }, cotangents) => {
    const asColumns = (each: NDArray): NDArray => (each.ndim === 1 ? each.slice(":", null) : each);
    const [gSolution, gResiduals, gs] = cotangents;
    const [x, sides] = [solution, b].map(asColumns);
    const gx = gSolution && asColumns(gSolution);
    const inverse = gx && pinv(a.astype(params.type.name), { rcond: params.rcond });
    const gErrors = gResiduals?.size > 0 ? multiply(subtract(matmul(a, x), sides), multiply(gResiduals, 2)) : undefined;
    const throughValues = (): NDArray => {
      const { u, s, vh } = svdFor("lstsq", a.astype(params.type.name), false);
      return pullBackSvd([u, s, vh], [undefined, gs]);
    };
    const ofMatrix = (): NDArray =>
      totalOf(
        gx && pullBackPinv(a, inverse, matmul(gx, sides.transpose())),
        gErrors && matmul(gErrors, x.transpose()),
        gs && throughValues(),
      );
    const ofSides = (): NDArray =>
      totalOf(gx && matmul(inverse.transpose(), gx), gErrors && negative(gErrors)).reshape(b.shape);
    return [(gx || gErrors || gs) && ofMatrix, (gx || gErrors) && ofSides];
  },
);

/** `lstsq` in float64. Call it inside a scope. */
function solveBySvd(a: NDArray, b: NDArray, rcond: number): LstsqResult {
  const [m, n] = a.shape;
  const left = scaleDown(a, [0, 1]);
  const right = scaleDown(b.ndim === 1 ? b.slice(":", null) : b, [0]);
  const { u, s, vh } = svdFor("lstsq", left.scaled, false);
  const values = s.toTypedArray() as Float64Array;
  const rank = values.filter((value) => value > rcond * values[0]).length;
  const kept = `:${rank}`;
  const weights = divide(matmul(u.slice(":", kept).transpose(), right.scaled), s.slice(kept, null));
  const x = matmul(vh.slice(kept).transpose(), weights);
  const hasResiduals = rank === n && m > n;
  const errors = hasResiduals ? divide(subtract(matmul(left.scaled, x), right.scaled), right.scale) : zeros([0, 0]);
  return {
    x: multiply(x, divide(left.scale, right.scale)).reshape([n, ...b.shape.slice(1)]),
    residuals: einsum("ij,ij->j", errors, errors),
    rank,
    s: divide(s, left.scale.slice(0)),
  };
}

/**
 * The least-squares solution of `matmul(a, x) = b`. `a` is one matrix of any shape and rank, and `b` is a vector or a
 * matrix.
 */
export function lstsq<A extends ArrayData, B extends ArrayData>(
  a: A,
  b: B,
  options: RankOptions = {},
  ...extra: []
): LstsqResult<FactorOf<A, B>> {
  checkNoMore("lstsq", extra);
  return composite("lstsq", { a, b }, (a, b) => {
    const matrices = checkMatrices("lstsq", a);
    const { stack, m } = matrices;
    const { shape } = b;
    if (stack.length > 0 || shape.length > 2 || shape[0] !== m) {
      const shapes = `${showShape(a.shape)} and ${showShape(shape)}`;
      throw new NdError(
        "shape",
        `lstsq: expected a matrix, and a vector or matrix with as many rows, got shapes ${shapes}`,
      );
    }
    const rcond = checkCutoff("lstsq", options, matrices);
    const type = factorTypeOf("lstsq", a, b);
    const found = withoutGradient(() => solveBySvd(a, b, rcond));
    const [x, residuals, s] = apply("lstsq", lstsqOp, [a, b, found.x, found.residuals, found.s], { type, rcond });
    return { x, residuals, rank: found.rank, s };
  });
}

const pinvOp = /* @__PURE__ */ customGradientOp("pinv", 1, ({ inputs: [a], outputs: [p] }, [g]) => [
  () => pullBackPinv(a, p, g),
]);

/** `pinv` in float64. Call it inside a scope. */
function invertBySvd(a: NDArray, rcond: number): NDArray {
  const { scaled, scale } = scaleDown(a, [-2, -1]);
  const { u, s, vh } = svdFor("pinv", scaled, false);
  const inverses = where(greater(s, multiply(s.slice("...", ":1"), rcond)), divide(1, s), 0);
  return multiply(matmul(transposeEach(vh), multiply(inverses.slice("...", null), transposeEach(u))), scale);
}

/** The Moore-Penrose pseudo-inverse of each matrix. */
export function pinv<A extends ArrayData>(a: A, options: RankOptions = {}, ...extra: []): NDArray<FactorOf<A>> {
  checkNoMore("pinv", extra);
  return composite("pinv", { a }, (a) => {
    const rcond = checkCutoff("pinv", options, checkMatrices("pinv", a));
    const type = factorTypeOf("pinv", a);
    return apply("pinv", pinvOp, [a, withoutGradient(() => invertBySvd(a, rcond))], { type, rcond })[0];
  });
}
