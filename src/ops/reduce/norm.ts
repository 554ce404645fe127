// Norms of vectors and matrices.

import { Finish, Fold } from "../../../assembly/abi/reduce.js";
import { checkNoMore, unwrapBigInt } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkAxes, showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { abs, divide, isfinite, logicalAnd, multiply, type Operand, power, where } from "../elementwise/index.js";
import { produceCopy } from "../output.js";
import { quotientTypeFor } from "../promote.js";
import { max, min } from "./extremes.js";
import { REDUCE_OPTIONS, type ReduceOptions, Reduction, workingFloat } from "./fold.js";
import { runInRange } from "./rescale.js";
import { sum } from "./sums.js";

/** Options of `norm`. */
export interface NormOptions extends ReduceOptions {
  /** Over one axis, any p. Over two, `"fro"`, ±1 (by columns) or ±Infinity (by rows). Euclidean by default. */
  ord?: number | "fro";
}

const NORM_OPTIONS = [...REDUCE_OPTIONS, "ord"];
const VECTOR_FOLDS = new Map([
  [0, Fold.CountNonzero],
  [1, Fold.SumAbs],
  [2, Fold.SumSquares],
  [Infinity, Fold.MaxAbs],
  [-Infinity, Fold.MinAbs],
]);

function foldNorm(reduction: Reduction, fold: Fold, result = quotientTypeFor(reduction.source.type)): NDArray {
  const type = fold === Fold.CountNonzero ? TYPES.float64 : workingFloat(result);
  const finish = fold === Fold.SumSquares ? Finish.DivideAndRoot : Finish.None;
  const empty = fold === Fold.MinAbs ? undefined : 0;
  const pass = { fold, type, finish };
  return reduction.produce(result, empty, (destination) =>
    fold === Fold.SumSquares ? runInRange(reduction, destination, pass) : reduction.run(destination, pass),
  );
}

/** `unit · (Σ (|x| / unit)^p)^(1/p)`, where `unit` is the magnitude with the greatest power, so that none exceeds one. */
function powerNorm(a: NDArray, ord: number, axis: number, { keepDims, out }: NormOptions): NDArray {
  const type = quotientTypeFor(a.type);
  const terms = a.astype(workingFloat(type).name);
  abs(terms, { out: terms });
  let unit: Operand = 1;
  if (Math.abs(ord) >= 1 && terms.size > 0) {
    const peak = (ord > 0 ? max : min)(terms, { axis, keepDims: true });
    unit = where(logicalAnd(peak, isfinite(peak)), peak, 1);
  }
  power(divide(terms, unit, { out: terms }), ord, { out: terms });
  const norms = multiply(power(sum(terms, { axis, keepDims: true }), 1 / ord), unit).astype(type.name);
  return produceCopy("norm", out, keepDims ? norms : norms.reshape(a.shape.toSpliced(axis, 1)));
}

function matrixNorm(a: NDArray, ord: number, axes: number[], options: NormOptions): NDArray {
  const summed = axes[Math.abs(ord) === 1 ? 0 : 1];
  const sums = foldNorm(new Reduction("norm", a, { axis: summed, keepDims: true }), Fold.SumAbs);
  return foldNorm(new Reduction("norm", sums, options, NORM_OPTIONS), ord > 0 ? Fold.MaxAbs : Fold.MinAbs);
}

/** As `numpy.linalg.norm`: the Euclidean norm over any axes, or with `ord` a norm of vectors or matrices. */
export function norm(a: NDArray, options: NormOptions = {}, ...extra: []): NDArray {
  checkNoMore("norm", extra);
  const reduction = new Reduction("norm", a, options, NORM_OPTIONS);
  const { axis } = options;
  const ord = unwrapBigInt(options.ord);
  const axes = checkAxes("norm", axis ?? [...a.shape.keys()], a.ndim);
  if (ord === undefined || (ord === "fro" && axes.length === 2)) return foldNorm(reduction, Fold.SumSquares);
  if (typeof ord !== "number" || Number.isNaN(ord) || axes.length < 1 || axes.length > 2) {
    throw new NdError(
      "argument",
      `norm: ord ${show(ord)} has no meaning over axes ${show(axes)} of ${showShape(a.shape)}`,
    );
  }
  if (axes.length === 1) {
    const fold = VECTOR_FOLDS.get(ord);
    return fold === undefined ? scope(() => powerNorm(a, ord, axes[0], options)) : foldNorm(reduction, fold);
  }
  if (Math.abs(ord) === 1 || Math.abs(ord) === Infinity) return scope(() => matrixNorm(a, ord, axes, options));
  throw new NdError("unsupported", `norm: a matrix's ord is "fro", ±1 or ±Infinity, got ${ord}; svd gives ±2`);
}
