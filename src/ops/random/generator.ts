// The seeded random generator. It hands each call a stream of its own; the draws are made in the files beside it.
import { random } from "../../../build/modules/random.js";
import { checkNoMore } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import type { Integer } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { kernelsOf } from "../../runtime/runtime.js";
import type { ShapeLike } from "../arguments.js";
import { generate } from "../create/generate.js";
import {
  drawIntegers,
  drawNormal,
  drawUniform,
  type IntegersOptions,
  type NormalOptions,
  type UniformOptions,
} from "./basic.js";
import { type ChoiceOf, type ChoiceOptions, drawChoice, drawPermutation, shuffleInPlace } from "./choice.js";
import {
  type DistributionOptions,
  drawFrom,
  type LocationOptions,
  type RandomFloatDType,
  type ScaleOptions,
} from "./distributions.js";
import { checkBigInt, type Source } from "./parameters.js";
import { drawDirichlet, drawMultinomial, drawMultivariateNormal } from "./vectors.js";

/**
 * A source of random arrays, made by `defaultRng`. The same seed and calls give the same values on every host, with any
 * number of threads. A parameter of a distribution of numbers may be an array that broadcasts to `shape`.
 */
export class RandomGenerator {
  private draws = 0;

  /** Each call has a stream of its own. It is chosen now, so it does not matter when the kernel runs, or whether. */
  private readonly source: Source = (caller, type, shape, fill, inputs) => {
    const key = kernelsOf(random).randomKey(this.seed, this.draws);
    const drawn = generate(caller, packed(type, shape), (result, given) => fill(key, result, given), inputs);
    this.draws++;
    return drawn;
  };

  /** @internal */
  constructor(private readonly seed: bigint) {}

  /** Floats spread evenly from `low` up to but not including `high`. */
  uniform<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: UniformOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("uniform", extra);
    return drawUniform(this.source, shape, options);
  }

  /** Floats from a normal distribution. */
  normal<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: NormalOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("normal", extra);
    return drawNormal(this.source, shape, options);
  }

  /** Integers from `low` up to but not including `high`, each as likely as any other. */
  integers<D extends DType = "int64">(
    shape: ShapeLike,
    options: IntegersOptions<D>,
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("integers", extra);
    return drawIntegers(this.source, shape, options);
  }

  /** Waiting times whose mean is `scale`. */
  exponential<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: ScaleOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("exponential", extra);
    return drawFrom(this.source, "exponential", shape, options);
  }

  /** Floats from the gamma distribution of shape `a`, whose mean is `a` times `scale`. */
  gamma<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: ScaleOptions<D> & { a: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("gamma", extra);
    return drawFrom(this.source, "gamma", shape, options);
  }

  /** Floats from 0 to 1, from the beta distribution whose mean is `a / (a + b)`. */
  beta<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: DistributionOptions<D> & { a: ArrayData; b: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("beta", extra);
    return drawFrom(this.source, "beta", shape, options);
  }

  /** Floats from the χ² distribution with `df` degrees of freedom. */
  chisquare<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: DistributionOptions<D> & { df: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("chisquare", extra);
    return drawFrom(this.source, "chisquare", shape, options);
  }

  /** Floats from Student's t distribution with `df` degrees of freedom. With one, it is Cauchy's. */
  standardT<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: DistributionOptions<D> & { df: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("standardT", extra);
    return drawFrom(this.source, "standardT", shape, options);
  }

  /** Floats whose logarithms are normal, with `mean` (0 by default) and the standard deviation `sigma` (1). */
  lognormal<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: DistributionOptions<D> & { mean?: ArrayData; sigma?: ArrayData } = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("lognormal", extra);
    return drawFrom(this.source, "lognormal", shape, options);
  }

  /** Floats from Laplace's distribution, which falls off exponentially on both sides of `loc`. */
  laplace<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: LocationOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("laplace", extra);
    return drawFrom(this.source, "laplace", shape, options);
  }

  /** Floats from the logistic distribution. */
  logistic<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: LocationOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("logistic", extra);
    return drawFrom(this.source, "logistic", shape, options);
  }

  /** Floats from Gumbel's distribution of maxima. */
  gumbel<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: LocationOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("gumbel", extra);
    return drawFrom(this.source, "gumbel", shape, options);
  }

  /** Floats from Weibull's distribution of shape `a`. */
  weibull<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: DistributionOptions<D> & { a: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("weibull", extra);
    return drawFrom(this.source, "weibull", shape, options);
  }

  /** Floats from Pareto's distribution of shape `a`, less one, so that they start at zero as NumPy's do. */
  pareto<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: DistributionOptions<D> & { a: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("pareto", extra);
    return drawFrom(this.source, "pareto", shape, options);
  }

  /**
   * Floats from the Rayleigh distribution: the length of a vector of two normal coordinates with the standard deviation
   * `scale`.
   */
  rayleigh<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: ScaleOptions<D> = {},
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("rayleigh", extra);
    return drawFrom(this.source, "rayleigh", shape, options);
  }

  /** Counts of events whose mean is `lam`, 1 by default. */
  poisson(shape: ShapeLike, options: { lam?: ArrayData } = {}, ...extra: []): NDArray<"int64"> {
    checkNoMore("poisson", extra);
    return drawFrom(this.source, "poisson", shape, options);
  }

  /** Counts of successes in `n` trials that each have the probability `p`. */
  binomial(shape: ShapeLike, options: { n: ArrayData; p: ArrayData }, ...extra: []): NDArray<"int64"> {
    checkNoMore("binomial", extra);
    return drawFrom(this.source, "binomial", shape, options);
  }

  /** Counts of trials with the probability `p`, up to and including the first success. */
  geometric(shape: ShapeLike, options: { p: ArrayData }, ...extra: []): NDArray<"int64"> {
    checkNoMore("geometric", extra);
    return drawFrom(this.source, "geometric", shape, options);
  }

  /**
   * Vectors from the Dirichlet distribution, along a new last axis. Each sums to one, and on average is in proportion
   * to `alpha`.
   */
  dirichlet<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: DistributionOptions<D> & { alpha: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("dirichlet", extra);
    return drawDirichlet(this.source, shape, options);
  }

  /** Along a new last axis, how many of `n` trials had each outcome. The probabilities `pvals` sum to one. */
  multinomial(shape: ShapeLike, options: { n: Integer; pvals: ArrayData }, ...extra: []): NDArray<"int64"> {
    checkNoMore("multinomial", extra);
    return drawMultinomial(this.source, shape, options);
  }

  /** Normal vectors along a new last axis. The covariance `cov` is symmetric and positive semidefinite. */
  multivariateNormal<D extends RandomFloatDType = "float64">(
    shape: ShapeLike,
    options: DistributionOptions<D> & { mean: ArrayData; cov: ArrayData },
    ...extra: []
  ): NDArray<NoInfer<D>> {
    checkNoMore("multivariateNormal", extra);
    return drawMultivariateNormal(this.source, shape, options);
  }

  /** Shuffles an array in place along an axis, the first by default, as `permutation` shuffles a copy. */
  shuffle(a: NDArray, options: { axis?: Integer } = {}, ...extra: []): void {
    checkNoMore("shuffle", extra);
    shuffleInPlace(this.source, a, options);
  }

  /**
   * A copy of an array, shuffled along its first axis. If `items` is a count, it gives the int64 values below it in
   * random order.
   */
  permutation<Items extends ArrayData>(items: Items, ...extra: []): NDArray<ChoiceOf<Items>> {
    checkNoMore("permutation", extra);
    return drawPermutation(this.source, items);
  }

  /** Random samples along the first axis of an array. If `items` is a count, they are int64 values below it. */
  choice<Items extends ArrayData>(items: Items, options: ChoiceOptions = {}, ...extra: []): NDArray<ChoiceOf<Items>> {
    checkNoMore("choice", extra);
    return drawChoice(this.source, items, options);
  }
}

/**
 * Makes a random generator. The seed is an integer from 0 to 2⁶⁴ − 1, and is random by default. It is not suitable for
 * cryptography.
 */
export function defaultRng(
  seed: number | bigint = crypto.getRandomValues(new BigUint64Array(1))[0],
  ...extra: []
): RandomGenerator {
  checkNoMore("defaultRng", extra);
  const whole = checkBigInt("defaultRng: the seed", seed);
  if (whole !== BigInt.asUintN(64, whole)) {
    throw new NdError("argument", `defaultRng: the seed must be from 0 to 2 ** 64 - 1, got ${show(seed)}`);
  }
  return new RandomGenerator(whole);
}
