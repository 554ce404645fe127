// Norms of vectors and matrices.

import { Finish, Fold } from "../../../assembly/abi/reduce.js";
import { checkNoMore, unwrapBigInt } from "../../checks.js";
import { type DType, TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkAxes, showShape } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import type { PartOf, QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import {
  abs,
  divide,
  isfinite,
  less,
  logicalAnd,
  multiply,
  negative,
  type Operand,
  power,
  where,
} from "../elementwise/index.js";
import { deliverTo } from "../output.js";
import { quotientTypeFor } from "../promote.js";
import { max, min } from "./extremes.js";
import { workingFloat } from "./fold.js";
import {
  checkReduction,
  REDUCE_OPTIONS,
  type ReduceOptions,
  type ReductionContext,
  type ReductionOp,
  type ReductionRequest,
  reduce,
  reductionOp,
} from "./reduction.js";
import { runInRange } from "./rescale.js";
import { shareAmongTies } from "./shares.js";
import { sum } from "./sums.js";

/** Options of `norm`. */
export interface NormOptions<D extends DType = DType> extends ReduceOptions<D> {
  /**
   * Which norm; the Euclidean one by default. Over one axis it may be any number p. Over two axes it is `"fro"`, ±1 for
   * the sums of the columns, or ±Infinity for the sums of the rows.
   */
  ord?: number | "fro";
}

const NORM_OPTIONS = /* @__PURE__ */ (() => [...REDUCE_OPTIONS, "ord"])();

const countOp = /* @__PURE__ */ reductionOp("norm", {
  empty: 0,
  pass: () => ({ fold: Fold.CountNonzero, type: TYPES.float64 }),
  derivative: () => undefined,
});

const euclideanOp = /* @__PURE__ */ reductionOp("norm", {
  empty: 0,
  pass: ({ result }) => ({ fold: Fold.SumSquares, type: workingFloat(result), finish: Finish.DivideAndRoot }),
  run: runInRange,
  derivative: ({ g, a, y }) => multiply(g, divide(a, y)),
});

/** A fold of magnitudes. `byMagnitude` is its derivative by them. */
function magnitudeOp(
  fold: Fold,
  empty: number | undefined,
  byMagnitude: (context: ReductionContext) => NDArray,
): ReductionOp {
  return reductionOp("norm", {
    empty,
    pass: ({ result }) => ({ fold, type: workingFloat(result) }),
    derivative(context) {
      const slopes = byMagnitude(context);
      return where(less(context.a, 0), negative(slopes), slopes);
    },
  });
}

function shareAmongPeaks(context: ReductionContext): NDArray {
  return shareAmongTies({ ...context, a: abs(context.a) });
}

const sumOfMagnitudesOp = /* @__PURE__ */ magnitudeOp(Fold.SumAbs, 0, ({ g }) => g);
const greatestMagnitudeOp = /* @__PURE__ */ magnitudeOp(Fold.MaxAbs, 0, shareAmongPeaks);
const leastMagnitudeOp = /* @__PURE__ */ magnitudeOp(Fold.MinAbs, undefined, shareAmongPeaks);

const VECTOR_OPS = /* @__PURE__ */ new Map([
  [0, countOp],
  [1, sumOfMagnitudesOp],
  [2, euclideanOp],
  [Infinity, greatestMagnitudeOp],
  [-Infinity, leastMagnitudeOp],
]);

function foldNorm(op: ReductionOp, a: NDArray, request: ReductionRequest): NDArray {
  return reduce(op, a, request, quotientTypeFor(a.type));
}

/** The magnitude with the greatest power, where that can be divided by. The norm does not depend on it. */
function unitFor(magnitudes: NDArray, ord: number, axis: number): Operand {
  if (Math.abs(ord) < 1 || magnitudes.size === 0) return 1;
  return withoutGradient(() => {
    const peak = (ord > 0 ? max : min)(magnitudes, { axis, keepDims: true });
    return where(logicalAnd(peak, isfinite(peak)), peak, 1);
  });
}

/** `unit · (Σ (|x| / unit)^p)^(1/p)`, so that no power exceeds one. */
function powerNorm(a: NDArray, ord: number, axis: number, { keepDims, out }: ReductionRequest): NDArray {
  const type = quotientTypeFor(a.type);
  const working = workingFloat(type);
  const magnitudes = scope(() => abs(a.type === working ? a : a.astype(working.name)));
  const unit = unitFor(magnitudes, ord, axis);
  const ratios = divide(magnitudes, unit);
  magnitudes.dispose();
  const norms = multiply(power(sum(power(ratios, ord), { axis, keepDims: true }), 1 / ord), unit);
  return deliverTo("norm", out, (keepDims ? norms : norms.reshape(a.shape.toSpliced(axis, 1))).copyAs(type, "c"));
}

function matrixNorm(a: NDArray, ord: number, axes: number[], request: ReductionRequest): NDArray {
  const summed = axes[Math.abs(ord) === 1 ? 0 : 1];
  using sums = foldNorm(sumOfMagnitudesOp, a, { reduced: 1 << summed, keepDims: true, out: undefined });
  return foldNorm(ord > 0 ? greatestMagnitudeOp : leastMagnitudeOp, sums, request);
}

function normOf(a: NDArray, options: NormOptions): NDArray {
  // Every norm here depends only on the magnitudes.
  if (a.type.kind === "complex") return scope(() => normOf(abs(a), options));
  const request = checkReduction("norm", a, options, NORM_OPTIONS);
  const { axis } = options;
  const ord = unwrapBigInt(options.ord);
  const axes = checkAxes("norm", axis ?? [...a.shape.keys()], a.ndim);
  if (ord === undefined || (ord === "fro" && axes.length === 2)) return foldNorm(euclideanOp, a, request);
  if (typeof ord !== "number" || Number.isNaN(ord) || axes.length < 1 || axes.length > 2) {
    throw new NdError(
      "argument",
      `norm: ord ${show(ord)} has no meaning over axes ${show(axes)} of ${showShape(a.shape)}`,
    );
  }
  if (axes.length === 1) {
    const op = VECTOR_OPS.get(ord);
    return op ? foldNorm(op, a, request) : scope(() => powerNorm(a, ord, axes[0], request));
  }
  if (Math.abs(ord) === 1 || Math.abs(ord) === Infinity) return matrixNorm(a, ord, axes, request);
  throw new NdError("unsupported", `norm: a matrix's ord is "fro", ±1 or ±Infinity, got ${ord}; svd gives ±2`);
}

/** As `numpy.linalg.norm`: the Euclidean norm over any axes, or with `ord` a norm of vectors or matrices. */
export function norm<A extends ArrayData, D extends DType = QuotientOf<PartOf<A>>>(
  a: A,
  options: NormOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("norm", extra);
  return withArray("norm: the array", a, (a) => normOf(a, options));
}
