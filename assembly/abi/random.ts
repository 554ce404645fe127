// What the random kernels and their callers agree on.

/** The distributions of `randomSample`, each with its two parameters. Those from `Poisson` on give whole numbers. */
export enum Distribution {
  /** Scale. */
  Exponential = 0,
  /** Shape and scale. */
  Gamma = 1,
  /** Shape. The logarithm of a gamma variate, which stays in range when the variate underflows. */
  LogGamma = 2,
  /** The two shapes. */
  Beta = 3,
  /** Degrees of freedom. */
  ChiSquare = 4,
  /** Degrees of freedom. */
  StudentT = 5,
  /** The mean and deviation of the logarithm. */
  LogNormal = 6,
  /** Location and scale. */
  Laplace = 7,
  /** Location and scale. */
  Logistic = 8,
  /** Location and scale. */
  Gumbel = 9,
  /** Shape. */
  Weibull = 10,
  /** Shape. */
  Pareto = 11,
  /** Scale. */
  Rayleigh = 12,
  /** Mean. */
  Poisson = 13,
  /** Trials, and the probability of each. */
  Binomial = 14,
  /** The probability of each trial. */
  Geometric = 15,
}
