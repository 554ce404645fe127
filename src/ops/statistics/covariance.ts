// How variables vary together.

import { checkBoolean, checkFinite, checkNoMore, checkOptions, unwrapBigInt } from "../../checks.js";
import { type DType, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { conflictError, type Integer, showShape } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkFloatDType, checkVector, splitOptional } from "../arguments.js";
import { arrayOf, asType, refuseAny } from "../composite.js";
import { divide, equal, floor, less, maximum, multiply, notEqual, subtract } from "../elementwise/index.js";
import { matmul } from "../linalg/matmul.js";
import { workingFloat } from "../reduce/fold.js";
import { sum } from "../reduce/index.js";
import { vstack } from "../shape/join.js";
import { correlationsOf, scatterOf } from "./scatter.js";

/** Options of `corrcoef`. */
export interface CorrcoefOptions<D extends DType = DType> {
  /** Whether each row is a variable, as it is by default. Pass `false` for a table, whose columns are the variables. */
  rowVar?: boolean;
  /** The float dtype of the arithmetic and of the result; float64 by default. */
  dtype?: D;
}

/** Options of `cov`. */
export interface CovOptions<D extends DType = DType> extends CorrcoefOptions<D> {
  /** The sums are divided by the number of observations minus this: 1 by default, and 0 for a whole population. */
  ddof?: Integer;
  /** How many times each observation was made. */
  fWeights?: ArrayData;
  /** The relative importance of each observation. */
  aWeights?: ArrayData;
}

/** For `m`, and `y` if there is one, a matrix with a row for each variable. */
function variablesOf(caller: string, m: unknown, y: unknown, options: CorrcoefOptions, type: TypeInfo): NDArray[] {
  const { rowVar = true } = options;
  checkBoolean(`${caller}: rowVar`, rowVar);
  const rowsOf = (name: string, value: unknown): NDArray => {
    const given = asType(arrayOf(`${caller}: ${name}`, value), workingFloat(type));
    if (given.ndim === 2) return rowVar ? given : given.transpose();
    if (given.ndim < 2) return given.reshape(1, given.size);
    throw new NdError("shape", `${caller}: ${name} must be a vector or a matrix, got shape ${showShape(given.shape)}`);
  };
  const first = rowsOf("m", m);
  if (y === undefined) return [first];
  const second = rowsOf("y", y);
  const [own, other] = [first.shape[1], second.shape[1]];
  if (own !== other) throw conflictError(`${caller}: m has ${own} observations, but y has ${other}`, own, other);
  return [first, second];
}

function weightsOf(name: "fWeights" | "aWeights", options: CovOptions, variables: NDArray): NDArray | undefined {
  if (options[name] === undefined) return undefined;
  const weights = asType(arrayOf(`cov: ${name}`, options[name]), TYPES.float64);
  checkVector(`cov: ${name}`, weights.layout, variables.shape[1]);
  refuseAny("cov", less(weights, 0), `${name} must not be negative`);
  if (name === "fWeights") refuseAny("cov", notEqual(weights, floor(weights)), "fWeights must be whole numbers");
  return asType(weights, variables.type);
}

/** Σ w (x − mean)(x − mean)ᵀ / (Σ w − ddof Σ w a / Σ w), where w is the product of both kinds of weight. */
function weightedCovariance(
  variables: NDArray,
  weights: NDArray,
  relative: NDArray | undefined,
  ddof: number,
): NDArray {
  const total = sum(weights);
  refuseAny("cov", equal(total, 0), "the weights sum to zero");
  const deviations = subtract(variables, divide(matmul(variables, weights), total).slice(":", null));
  const taken = relative ? multiply(divide(sum(multiply(weights, relative)), total), ddof) : ddof;
  return divide(matmul(multiply(deviations, weights), deviations.transpose()), maximum(subtract(total, taken), 0));
}

/** One variable gives an array of no axes. */
function finished(matrix: NDArray, type: TypeInfo): NDArray {
  return asType(matrix.size === 1 ? matrix.reshape([]) : matrix, type);
}

/** The covariance matrix. The variables are the rows of `m`, followed by those of `y`. A vector is one variable. */
export function cov<D extends DType = "float64">(
  m: ArrayData,
  y: ArrayData,
  options?: CovOptions<D>,
): NDArray<NoInfer<D>>;
export function cov<D extends DType = "float64">(m: ArrayData, options?: CovOptions<D>): NDArray<NoInfer<D>>;
export function cov(m: ArrayData, second?: unknown, third?: unknown, ...extra: []): NDArray {
  checkNoMore("cov", extra);
  const [y, options] = splitOptional<CovOptions>("cov", second, third);
  const { dtype, ddof = 1 } = checkOptions("cov", options, ["rowVar", "dtype", "ddof", "fWeights", "aWeights"]);
  const type = checkFloatDType("cov", dtype);
  const taken = checkFinite("cov: ddof", unwrapBigInt(ddof));
  return scope(() => {
    const variables = variablesOf("cov", m, y, options, type);
    const counts = weightsOf("fWeights", options, variables[0]);
    const relative = weightsOf("aWeights", options, variables[0]);
    const weights = counts && relative ? multiply(counts, relative) : (counts ?? relative);
    if (weights) return finished(weightedCovariance(vstack(variables), weights, relative, taken), type);
    return finished(divide(scatterOf(variables), Math.max(variables[0].shape[1] - taken, 0)), type);
  });
}

/** The matrix of Pearson's correlations between the variables, which are as in `cov`. A constant variable gives NaN. */
export function corrcoef<D extends DType = "float64">(
  m: ArrayData,
  y: ArrayData,
  options?: CorrcoefOptions<D>,
): NDArray<NoInfer<D>>;
export function corrcoef<D extends DType = "float64">(m: ArrayData, options?: CorrcoefOptions<D>): NDArray<NoInfer<D>>;
export function corrcoef(m: ArrayData, second?: unknown, third?: unknown, ...extra: []): NDArray {
  checkNoMore("corrcoef", extra);
  const [y, options] = splitOptional<CorrcoefOptions>("corrcoef", second, third);
  const type = checkFloatDType("corrcoef", checkOptions("corrcoef", options, ["rowVar", "dtype"]).dtype);
  return scope(() => finished(correlationsOf(variablesOf("corrcoef", m, y, options, type)), type));
}
