// The seeded random generator.

import { random } from "../../../build/modules/random.js";
import { checkBoolean, checkFinite, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { checkDType, checkElement, type DType, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkAxis, checkShape, type Integer, showShape, sizeOf } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import { type ArrayData, array } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import { checkWritable, type NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { generate } from "../create/generate.js";
import { gather } from "../shape/gather.js";
import { SLICES } from "../shape/selection.js";
import {
  type DrawnFloat,
  drawFrom,
  type FloatOptions,
  type LocationOptions,
  type ScaleOptions,
} from "./distributions.js";
import { checkFloatType, type Draw, type Source } from "./parameters.js";
import { drawDirichlet, drawMultinomial, drawMultivariateNormal } from "./vectors.js";

type Shape = readonly Integer[] | Integer;

/** What `permutation` and `choice` give: a number stands for the int64 values below it. */
type Picked<Items> = NDArray<Items extends Integer ? "int64" : DTypeOf<Items>>;

const MAX_POPULATION = 2 ** 32 - 1;

/** Options of a generator's `uniform`. */
export interface UniformOptions<D extends DrawnFloat = DrawnFloat> {
  /** The least value; 0 by default. */
  low?: number;
  /** Every value is below this; 1 by default. */
  high?: number;
  /** float64 by default. */
  dtype?: D;
}

/** Options of a generator's `normal`. */
export interface NormalOptions<D extends DrawnFloat = DrawnFloat> {
  /** The mean; 0 by default. */
  loc?: number;
  /** The standard deviation; 1 by default. */
  scale?: number;
  /** float64 by default. */
  dtype?: D;
}

/** Options of a generator's `integers`. */
export interface IntegersOptions<D extends DType = DType> {
  /** The least value; 0 by default. */
  low?: number | bigint;
  /** Every value is below this. */
  high: number | bigint;
  /** int64 by default. */
  dtype?: D;
}

/** Options of a generator's `choice`. */
export interface ChoiceOptions {
  /** The shape of the draws; by default there is one, with no axes. */
  shape?: Shape;
  /** Whether an item can be drawn again; true by default. */
  replace?: boolean;
  /** A weight for each item. They need not sum to one. */
  p?: ArrayData;
}

function checkWhole(what: string, value: unknown): bigint {
  if (typeof value === "bigint" || Number.isInteger(value)) return BigInt(value as number | bigint);
  throw new NdError("argument", `${what} must be an integer, got ${show(value)}`);
}

/** The items at the indices that `pick` draws from a population of their number. A number stands for the integers below it. */
function pickFrom(caller: string, items: unknown, pick: (population: number) => NDArray): NDArray {
  const what = `${caller}: the population`;
  if (typeof items === "number" || typeof items === "bigint") return pick(checkInteger(what, items, 0, MAX_POPULATION));
  return withArray(what, items, (source) => {
    if (source.ndim === 0) throw new NdError("shape", `${what} must have an axis, got shape []`);
    using indices = pick(source.layout.shape[0]);
    return gather(caller, source, indices, { selector: SLICES, axis: 0 });
  });
}

/** How many of the weights are positive. */
function checkWeights(weights: NDArray, population: number): number {
  if (weights.ndim !== 1 || weights.size !== population) {
    throw new NdError("shape", `choice: p must have shape [${population}], got ${showShape(weights.shape)}`);
  }
  let total = 0;
  let positive = 0;
  for (const weight of weights.elements as Float64Array) {
    if (!(weight >= 0)) throw new NdError("argument", `choice: a weight in p must be 0 or more, got ${weight}`);
    total += weight;
    positive += Number(weight > 0);
  }
  checkFinite("choice: the sum of p", total);
  return positive;
}

/** A source of random arrays. The same seed and calls give the same values on every host and thread count. */
export class RandomGenerator {
  private draws = 0;
  private readonly source: Source = (...given) => this.draw(...given);

  /** @internal */
  constructor(private readonly seed: bigint) {}

  /** Floats spread evenly from `low` up to but without `high`. */
  uniform<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: UniformOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("uniform", extra);
    const { low = 0, high = 1, dtype = "float64" } = checkOptions("uniform", options, ["low", "high", "dtype"]);
    const span = checkFinite("uniform: high", high) - checkFinite("uniform: low", low);
    if (checkFinite("uniform: high - low", span) < 0) {
      throw new NdError("argument", `uniform: high must not be below low, got ${high} and ${low}`);
    }
    return this.draw(
      "uniform",
      checkFloatType("uniform", dtype),
      checkShape("uniform", shape),
      (key, { type, layout, address }) =>
        kernelsOf(random).randomUniform(key, type.code, layout.size, address, low, high),
    );
  }

  /** Floats from a normal distribution. */
  normal<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: NormalOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("normal", extra);
    const { loc = 0, scale = 1, dtype = "float64" } = checkOptions("normal", options, ["loc", "scale", "dtype"]);
    checkFinite("normal: loc", loc);
    if (checkFinite("normal: scale", scale) < 0) {
      throw new NdError("argument", `normal: scale must be 0 or more, got ${scale}`);
    }
    return this.draw(
      "normal",
      checkFloatType("normal", dtype),
      checkShape("normal", shape),
      (key, { type, layout, address }) =>
        kernelsOf(random).randomNormal(key, type.code, layout.size, address, loc, scale),
    );
  }

  /** Integers from `low` up to but without `high`, each as likely as any other. */
  integers<D extends DType = "int64">(shape: Shape, options: IntegersOptions<D>, ...extra: []): NDArray<NoInfer<D>> {
    checkNoMore("integers", extra);
    const { low = 0, high, dtype = "int64" } = checkOptions("integers", options, ["low", "high", "dtype"]);
    const type = checkDType("integers", dtype);
    if (type.kind !== "int" && type.kind !== "uint") {
      throw new NdError("dtype", `integers: the dtype must be an integer, got ${type.name}`);
    }
    const [least, end] = [checkWhole("integers: low", low), checkWhole("integers: high", high)];
    if (least >= end) throw new NdError("argument", `integers: high must be above low, got ${high} and ${low}`);
    for (const extreme of [least, end - 1n]) checkElement("integers", extreme, type);
    return this.draw("integers", type, checkShape("integers", shape), (key, { layout, address }) =>
      kernelsOf(random).randomIntegers(key, type.code, layout.size, address, least, end - least),
    );
  }

  /** Waiting times whose mean is `scale`. */
  exponential<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: ScaleOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("exponential", extra);
    return drawFrom(this.source, "exponential", shape, options);
  }

  /** Floats from the gamma distribution of shape `a`, whose mean is `a` times `scale`. */
  gamma<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: ScaleOptions<D> & { a: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("gamma", extra);
    return drawFrom(this.source, "gamma", shape, options);
  }

  /** Floats from 0 to 1, from the beta distribution whose mean is `a / (a + b)`. */
  beta<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: FloatOptions<D> & { a: ArrayData; b: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("beta", extra);
    return drawFrom(this.source, "beta", shape, options);
  }

  /** Floats from the χ² distribution with `df` degrees of freedom. */
  chisquare<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: FloatOptions<D> & { df: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("chisquare", extra);
    return drawFrom(this.source, "chisquare", shape, options);
  }

  /** Floats from Student's t distribution with `df` degrees of freedom. With one, it is Cauchy's. */
  standardT<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: FloatOptions<D> & { df: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("standardT", extra);
    return drawFrom(this.source, "standardT", shape, options);
  }

  /** Floats whose logarithms are normal, with `mean` (0 by default) and the standard deviation `sigma` (1). */
  lognormal<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: FloatOptions<D> & { mean?: ArrayData; sigma?: ArrayData } = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("lognormal", extra);
    return drawFrom(this.source, "lognormal", shape, options);
  }

  /** Floats from Laplace's distribution, which falls off exponentially on both sides of `loc`. */
  laplace<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: LocationOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("laplace", extra);
    return drawFrom(this.source, "laplace", shape, options);
  }

  /** Floats from the logistic distribution. */
  logistic<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: LocationOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("logistic", extra);
    return drawFrom(this.source, "logistic", shape, options);
  }

  /** Floats from Gumbel's distribution of maxima. */
  gumbel<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: LocationOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("gumbel", extra);
    return drawFrom(this.source, "gumbel", shape, options);
  }

  /** Floats from Weibull's distribution of shape `a`. */
  weibull<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: FloatOptions<D> & { a: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("weibull", extra);
    return drawFrom(this.source, "weibull", shape, options);
  }

  /** Floats from Pareto's distribution of shape `a`, less one, so that they start at zero as NumPy's do. */
  pareto<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: FloatOptions<D> & { a: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("pareto", extra);
    return drawFrom(this.source, "pareto", shape, options);
  }

  /** The lengths of vectors in a plane whose coordinates are normal, with the standard deviation `scale`. */
  rayleigh<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: ScaleOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("rayleigh", extra);
    return drawFrom(this.source, "rayleigh", shape, options);
  }

  /** Counts of events whose mean is `lam`, 1 by default. */
  poisson(shape: Shape, options: { lam?: ArrayData } = {}, ...extra: []): NDArray<"int64"> {
    checkNoMore("poisson", extra);
    return drawFrom(this.source, "poisson", shape, options);
  }

  /** Counts of successes in `n` trials that each have the chance `p`. */
  binomial(shape: Shape, options: { n: ArrayData; p: ArrayData }, ...extra: []): NDArray<"int64"> {
    checkNoMore("binomial", extra);
    return drawFrom(this.source, "binomial", shape, options);
  }

  /** Counts of trials with the chance `p`, up to and with the first success. */
  geometric(shape: Shape, options: { p: ArrayData }, ...extra: []): NDArray<"int64"> {
    checkNoMore("geometric", extra);
    return drawFrom(this.source, "geometric", shape, options);
  }

  /** Shares that sum to one along a new last axis, in proportion to `alpha` on average. */
  dirichlet<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: FloatOptions<D> & { alpha: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("dirichlet", extra);
    return drawDirichlet(this.source, shape, options);
  }

  /** Along a new last axis, how many of `n` trials had each outcome. The chances `pvals` sum to one. */
  multinomial(shape: Shape, options: { n: Integer; pvals: ArrayData }, ...extra: []): NDArray<"int64"> {
    checkNoMore("multinomial", extra);
    return drawMultinomial(this.source, shape, options);
  }

  /** Normal vectors along a new last axis. The covariance `cov` is symmetric and positive semidefinite. */
  multivariateNormal<D extends DrawnFloat = "float64">(
    shape: Shape,
    options: FloatOptions<D> & { mean: ArrayData; cov: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("multivariateNormal", extra);
    return drawMultivariateNormal(this.source, shape, options);
  }

  /** Shuffles an array in place along an axis, the first by default, as `permutation` shuffles a copy. */
  shuffle(a: NDArray, options: { axis?: Integer } = {}, ...extra: []): void {
    checkNoMore("shuffle", extra);
    const { shape } = checkWritable("shuffle: the array", a).layout;
    const { axis: given = 0 } = checkOptions("shuffle", options, ["axis"]);
    const axis = checkAxis("shuffle", given, shape.length);
    using order = this.distinct("shuffle", [shape[axis]], shape[axis]);
    gather("shuffle", a, order, { selector: SLICES, axis }, a);
  }

  /** A copy of an array, shuffled along its first axis; or the int64 values below a number, shuffled. */
  permutation<Items extends ArrayData>(items: Items, ...extra: []): Picked<Items> {
    checkNoMore("permutation", extra);
    return pickFrom("permutation", items, (population) => this.distinct("permutation", [population], population));
  }

  /** Draws along the first axis of an array, or from the int64 values below a number. */
  choice<Items extends ArrayData>(items: Items, options: ChoiceOptions = {}, ...extra: []): Picked<Items> {
    checkNoMore("choice", extra);
    checkOptions("choice", options, ["shape", "replace", "p"]);
    return pickFrom("choice", items, (population) => this.chooseIndices(population, options));
  }

  private chooseIndices(population: number, { shape = [], replace = true, p }: ChoiceOptions): NDArray {
    const extents = checkShape("choice", shape);
    // A small change in the weights changes no draw.
    using weights = p === undefined ? undefined : withoutGradient(() => array(p, { dtype: "float64" }));
    const available = weights ? checkWeights(weights, population) : population;
    const count = sizeOf(extents);
    if (available < (checkBoolean("choice: replace", replace) ? Math.min(count, 1) : count)) {
      const manner = replace ? "" : " without replacement";
      throw new NdError("argument", `choice: cannot draw ${count}${manner} from ${available} possible items`);
    }
    if (!weights && !replace) return this.distinct("choice", extents, population);
    const fill: Draw = (key, { address }, [given]) => {
      if (given) kernelsOf(random).randomWeighted(key, count, address, population, given.address, replace);
      else kernelsOf(random).randomIntegers(key, TYPES.int64.code, count, address, 0n, BigInt(population));
    };
    return this.draw("choice", TYPES.int64, extents, fill, weights && [weights]);
  }

  private distinct(caller: string, shape: readonly number[], population: number): NDArray {
    return this.draw(caller, TYPES.int64, shape, (key, { layout, address }) =>
      kernelsOf(random).randomDistinct(key, layout.size, address, population),
    );
  }

  /** Each call has a stream of its own. It is chosen now, so it does not matter when the kernel runs, or whether. */
  private draw(caller: string, type: TypeInfo, shape: readonly number[], fill: Draw, inputs?: NDArray[]): NDArray {
    const key = kernelsOf(random).randomKey(this.seed, this.draws);
    const drawn = generate(caller, packed(type, shape), (result, given) => fill(key, result, given), inputs);
    this.draws++;
    return drawn;
  }
}

/** A generator seeded with an integer from 0 to 2⁶⁴ − 1, or by the host. It is not for cryptography. */
export function defaultRng(
  seed: number | bigint = crypto.getRandomValues(new BigUint64Array(1))[0],
  ...extra: []
): RandomGenerator {
  checkNoMore("defaultRng", extra);
  const whole = checkWhole("defaultRng: the seed", seed);
  if (whole !== BigInt.asUintN(64, whole)) {
    throw new NdError("argument", `defaultRng: the seed must be from 0 to 2 ** 64 - 1, got ${show(seed)}`);
  }
  return new RandomGenerator(whole);
}
