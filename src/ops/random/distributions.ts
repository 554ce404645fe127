// The distributions of one number: their parameters, and the way from those to the kernel.
import { Distribution } from "../../../assembly/abi/random.js";
import { random } from "../../../build/modules/random.js";
import { checkOptions } from "../../checks.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { checkShape } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { kernelsOf } from "../../runtime/runtime.js";
import {
  COUNT,
  checkFloatType,
  type Domain,
  FINITE,
  NOT_NEGATIVE,
  POSITIVE,
  PROBABILITY,
  pairsOf,
  readCycle,
  type Source,
  withParameters,
} from "./parameters.js";

/** The dtypes in which a generator can draw floats. */
export type RandomFloatDType = "float64" | "float32";

/** Options of any distribution of floats. */
export interface DistributionOptions<D extends RandomFloatDType = RandomFloatDType> {
  /** The dtype of the result: float64, the default, or float32. */
  dtype?: D;
}

/** Options of a distribution with a scale. Like every parameter, it is a number or an array that broadcasts to the shape. */
export interface ScaleOptions<D extends RandomFloatDType = RandomFloatDType> extends DistributionOptions<D> {
  /** The scale of the distribution; 1 by default. */
  scale?: ArrayData;
}

/** Options of a distribution with a location and a scale. */
export interface LocationOptions<D extends RandomFloatDType = RandomFloatDType> extends ScaleOptions<D> {
  /** The location of the distribution; 0 by default. */
  loc?: ArrayData;
}

/** A parameter's name, its domain and, unless it must be given, its default. */
type Parameter = readonly [name: string, domain: Domain, fallback?: number];

const LOC: Parameter = ["loc", FINITE, 0];
const SCALE: Parameter = ["scale", NOT_NEGATIVE, 1];
/** Every draw is then a whole number that float64 holds. */
const RATE: Domain = { least: 0, most: 2 ** 52, text: "from 0 to 2 ** 52" };
/** Every draw is then below 2⁶³. */
const POSITIVE_PROBABILITY: Domain = { least: 1e-17, most: 1, text: "from 1e-17 to 1" };

const FAMILIES = {
  exponential: [Distribution.Exponential, SCALE],
  gamma: [Distribution.Gamma, ["a", POSITIVE], SCALE],
  beta: [Distribution.Beta, ["a", POSITIVE], ["b", POSITIVE]],
  chisquare: [Distribution.ChiSquare, ["df", POSITIVE]],
  standardT: [Distribution.StudentT, ["df", POSITIVE]],
  lognormal: [Distribution.LogNormal, ["mean", FINITE, 0], ["sigma", NOT_NEGATIVE, 1]],
  laplace: [Distribution.Laplace, LOC, SCALE],
  logistic: [Distribution.Logistic, LOC, SCALE],
  gumbel: [Distribution.Gumbel, LOC, SCALE],
  weibull: [Distribution.Weibull, ["a", POSITIVE]],
  pareto: [Distribution.Pareto, ["a", POSITIVE]],
  rayleigh: [Distribution.Rayleigh, SCALE],
  poisson: [Distribution.Poisson, ["lam", RATE, 1]],
  binomial: [Distribution.Binomial, ["n", COUNT], ["p", PROBABILITY]],
  geometric: [Distribution.Geometric, ["p", POSITIVE_PROBABILITY]],
} satisfies Record<string, readonly [Distribution, ...Parameter[]]>;

/** @internal The elements go through the values of each parameter in turn, and then begin again. */
export function drawScalars(
  source: Source,
  caller: string,
  distribution: Distribution,
  type: TypeInfo,
  shape: readonly number[],
  [first, second = first]: readonly ArrayLike<number>[],
): NDArray {
  const pairs = pairsOf(first, second);
  return source(caller, type, shape, (key, { layout, address }) =>
    withParameters(pairs, (given) =>
      kernelsOf(random).randomSample(key, distribution, type.code, layout.size, address, given, pairs.length / 2),
    ),
  );
}

/** @internal What the generator's method `name` gives. */
export function drawFrom(source: Source, name: keyof typeof FAMILIES, shape: unknown, options: object = {}): NDArray {
  const [distribution, ...parameters]: readonly [Distribution, ...Parameter[]] = FAMILIES[name];
  const isCount = distribution >= Distribution.Poisson;
  const known = [...parameters.map(([key]) => key), ...(isCount ? [] : ["dtype"])];
  const given = checkOptions(name, options as Record<string, unknown>, known);
  const type = isCount ? TYPES.int64 : checkFloatType(name, given.dtype);
  const extents = checkShape(name, shape);
  const cycles = parameters.map(([key, domain, fallback]) =>
    readCycle(`${name}: ${key}`, given[key] === undefined ? fallback : given[key], domain, extents),
  );
  return drawScalars(source, name, distribution, type, extents, cycles);
}
