// The distributions of vectors, whose axis follows those of the shape that is asked for.
import { Distribution } from "../../../assembly/abi/random.js";
import { random } from "../../../build/modules/random.js";
import { checkInteger, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkShape, sameNumbers, showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { divide, exp, subtract } from "../elementwise/table.js";
import { max } from "../reduce/extremes.js";
import { sum } from "../reduce/sums.js";
import { drawScalars } from "./distributions.js";
import {
  COUNT,
  checkFloatType,
  type Domain,
  FINITE,
  POSITIVE,
  PROBABILITY,
  readParameter,
  type Source,
  withParameters,
} from "./parameters.js";

type Options = Record<string, unknown>;

/** From this shape on, a gamma variate underflows less than once in 10³⁰ draws. */
const NO_UNDERFLOW_FROM = 0.1;
/** What rounding, in float32 too, may leave of a sum of probabilities or of a correlation. */
const ROUNDING = 1e-5;

function readVector(what: string, value: unknown, domain: Domain): Float64Array {
  const { values, shape } = readParameter(what, value, domain);
  if (shape.length === 1 && values.length > 0) return values;
  throw new NdError("shape", `${what} must be a vector with elements, got shape ${showShape(shape)}`);
}

/** @internal Gamma variates over their sum. */
export function drawDirichlet(source: Source, shape: unknown, options: object): NDArray {
  const { alpha, dtype } = checkOptions("dirichlet", options as Options, ["alpha", "dtype"]);
  const type = checkFloatType("dirichlet", dtype);
  const shapes = readVector("dirichlet: alpha", alpha, POSITIVE);
  const extents = [...checkShape("dirichlet", shape), shapes.length];
  const alongLast = { axis: -1, keepDims: true };
  return scope(() => {
    const byLogarithms = shapes.every((each) => each < NO_UNDERFLOW_FROM);
    const distribution = byLogarithms ? Distribution.LogGamma : Distribution.Gamma;
    const drawn = drawScalars(source, "dirichlet", distribution, TYPES.float64, extents, [shapes, [1]]);
    const weights = byLogarithms ? exp(subtract(drawn, max(drawn, alongLast))) : drawn;
    const shares = divide(weights, sum(weights, alongLast));
    return type === TYPES.float64 ? shares : shares.astype(type.name);
  });
}

/** @internal Each count is binomial in the trials that the earlier ones left. */
export function drawMultinomial(source: Source, shape: unknown, options: object): NDArray {
  const { n, pvals } = checkOptions("multinomial", options as Options, ["n", "pvals"]);
  const probabilities = readVector("multinomial: pvals", pvals, PROBABILITY);
  const columns = probabilities.length;
  const parameters = new Float64Array(1 + columns);
  parameters[0] = checkInteger("multinomial: n", n, 0, COUNT.most);
  let total = 0;
  for (let column = columns - 1; column >= 0; column--) {
    total += probabilities[column];
    parameters[1 + column] = total > 0 ? probabilities[column] / total : 0;
  }
  if (Math.abs(total - 1) > ROUNDING) throw new NdError("argument", `multinomial: pvals must sum to 1, got ${total}`);
  return source(
    "multinomial",
    TYPES.int64,
    [...checkShape("multinomial", shape), columns],
    (key, { layout, address }) =>
      withParameters(parameters, (given) =>
        kernelsOf(random).randomMultinomial(key, layout.size / columns, columns, address, given),
      ),
  );
}

/**
 * Vectors whose outer products sum to the covariance, which is used up: a Cholesky factor with pivoting, so that any
 * rank will do. It is not left to `cholesky`, whose products may round differently from host to host.
 */
function factorsOf(covariance: Float64Array, side: number): Float64Array[] {
  const variances = Float64Array.from({ length: side }, (_, index) => covariance[index * (side + 1)]);
  const factors: Float64Array[] = [];
  while (factors.length < side) {
    const unexplained = variances.map((variance, index) =>
      variance > 0 ? covariance[index * (side + 1)] / variance : 0,
    );
    const pivot = unexplained.reduce((best, share, index) => (share > unexplained[best] ? index : best), 0);
    if (!(unexplained[pivot] > 4 * side * Number.EPSILON)) break;
    const deviation = Math.sqrt(covariance[pivot * (side + 1)]);
    const factor = covariance.slice(pivot * side, (pivot + 1) * side).map((each) => each / deviation);
    for (let row = 0; row < side; row++) {
      for (let column = 0; column < side; column++) covariance[row * side + column] -= factor[row] * factor[column];
    }
    factors.push(factor);
  }
  // Whatever is left is the part that is not symmetric, or is negative.
  const deviations = variances.map(Math.sqrt);
  const isSpent = (left: number, at: number): boolean =>
    Math.abs(left) <= ROUNDING * deviations[Math.floor(at / side)] * deviations[at % side];
  if (covariance.every(isSpent)) return factors;
  throw new NdError("argument", "multivariateNormal: cov must be symmetric and positive semidefinite");
}

/** @internal */
export function drawMultivariateNormal(source: Source, shape: unknown, options: object): NDArray {
  const caller = "multivariateNormal";
  const { mean, cov, dtype } = checkOptions(caller, options as Options, ["mean", "cov", "dtype"]);
  const type = checkFloatType(caller, dtype);
  const centre = readVector(`${caller}: mean`, mean, FINITE);
  const side = centre.length;
  const extents = [...checkShape(caller, shape), side];
  const covariance = readParameter(`${caller}: cov`, cov, FINITE);
  if (!sameNumbers(covariance.shape, [side, side])) {
    throw new NdError("shape", `${caller}: cov must have shape [${side}, ${side}], got ${showShape(covariance.shape)}`);
  }
  const factors = factorsOf(covariance.values, side);
  const parameters = new Float64Array((1 + factors.length) * side);
  for (const [row, values] of [centre, ...factors].entries()) parameters.set(values, row * side);
  return source(caller, type, extents, (key, { layout, address }) =>
    withParameters(parameters, (given) =>
      kernelsOf(random).randomCorrelated(key, type.code, layout.size / side, side, address, given, factors.length),
    ),
  );
}
