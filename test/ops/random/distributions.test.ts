import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectClose, ndError, scoped } from "../../support/helpers.js";
import { runPython } from "../../support/outside.js";

const COUNT = 100_000;
/** With about sixty cases, a sound generator fails one for less than one seed in a hundred. */
const LEAST_P_VALUE = 1e-4;

const column = (index) => (draws) => draws.slice(":", index);
const COVARIANCE = {
  mean: [1, -2, 3],
  cov: [
    [4, 1, -1],
    [1, 2, 0],
    [-1, 0, 1],
  ],
};

/** A method, its options, SciPy's distribution and, of vectors, the numbers that should have it. */
const CASES = [
  ["exponential", { scale: 3 }, "expon(scale=3)"],
  ["exponential", { dtype: "float32" }, "expon()"],
  ...[0.05, 0.7, 1, 2.5, 1e6].map((a) => ["gamma", { a, scale: 2 }, `gamma(${a}, scale=2)`]),
  ...[
    [0.5, 0.5],
    [0.02, 3],
    [2, 0.6],
    [1, 1],
    [40, 7],
  ].map(([a, b]) => ["beta", { a, b }, `beta(${a}, ${b})`]),
  ...[1, 7.5].map((df) => ["chisquare", { df }, `chi2(${df})`]),
  ...[1, 4, 300].map((df) => ["standardT", { df }, `t(${df})`]),
  ["lognormal", { mean: 1, sigma: 0.5 }, "lognorm(0.5, scale=np.e)"],
  ["laplace", { loc: -1, scale: 2 }, "laplace(-1, 2)"],
  ["logistic", { loc: -1, scale: 2 }, "logistic(-1, 2)"],
  ["gumbel", { loc: -1, scale: 2 }, "gumbel_r(-1, 2)"],
  ["weibull", { a: 1.7 }, "weibull_min(1.7)"],
  ["pareto", { a: 2.5 }, "lomax(2.5)"],
  ["rayleigh", { scale: 2 }, "rayleigh(scale=2)"],
  ...[0.1, 3, 9.99, 10, 17.3, 1000, 1e8].map((lam) => ["poisson", { lam }, `poisson(${lam})`]),
  ["poisson", { lam: 2 ** 52 }, "norm(2**52, 2**26)"],
  ...[
    [1, 0.3],
    [12, 0.8],
    [19, 0.5],
    [20, 0.5],
    [100, 0.11],
    [500, 0.93],
    [1e9, 3e-9],
    [1e9, 0.4],
  ].map(([n, p]) => ["binomial", { n, p }, `binom(${n}, ${p})`]),
  ["binomial", { n: 2 ** 52, p: 0.5 }, "norm(2**51, 2**25)"],
  ...[0.9, 0.2, 1e-6].map((p) => ["geometric", { p }, `geom(${p})`]),
  ["dirichlet", { alpha: [0.5, 2, 4] }, "beta(2, 4.5)", column(1)],
  ["dirichlet", { alpha: [0.09, 0.02, 0.09, 0.09, 0.09, 0.09] }, "beta(0.02, 0.45)", column(1)],
  ...[0.1, 0.6, 0.3].map((p, at, pvals) => ["multinomial", { n: 60, pvals }, `binom(60, ${p})`, column(at)]),
  ["multivariateNormal", COVARIANCE, "norm(3, 1)", column(2)],
  ["multivariateNormal", COVARIANCE, "norm(0, 15**0.5)", (draws) => nd.matmul(draws, nd.array([1, 2, 1]))],
];

/** Pearson's test over about 200 bins of equal chance, which sees tails and single counts as well as the middle. */
const JUDGE = `
import base64, json, sys
import numpy as np
from scipy import stats
def p_value(law, draws):
    law, draws = eval("stats." + law), np.frombuffer(base64.b64decode(draws))
    edges = np.unique(law.ppf(np.r_[2e-4, 1e-3, np.linspace(0, 1, 201)[1:-1], 1 - 1e-3, 1 - 2e-4]))
    edges = edges[law.sf(edges) > 1e-4]
    expected = np.diff(np.r_[0, law.cdf(edges), 1]) * len(draws)
    return stats.chisquare(np.bincount(np.searchsorted(edges, draws), minlength=len(expected)), expected).pvalue
print(json.dumps([p_value(*case) for case in json.load(sys.stdin)]))
`;

function judge(context, cases) {
  const questions = cases.map(([method, options, law, pick = (draws) => draws], seed) =>
    nd.scope(() => {
      const draws = pick(nd.defaultRng(seed)[method](COUNT, options)).astype("float64").toTypedArray();
      return [law, Buffer.from(draws.buffer).toString("base64")];
    }),
  );
  return JSON.parse(runPython(context, ["-c", JUDGE], JSON.stringify(questions)));
}

test("every distribution is SciPy's, by a test that a slightly wrong one fails", (context) => {
  const wrong = [
    ["gamma", { a: 2.5 }, "gamma(2.55)"],
    ["poisson", { lam: 17.3 }, "poisson(17.45)"],
  ];
  const cases = [...CASES, ...wrong];
  const pValues = judge(context, cases);
  expect(cases.filter((_, index) => !(pValues[index] > LEAST_P_VALUE))).toEqual(wrong);
});

test(
  "neighbours and chunks are uncorrelated",
  scoped(() => {
    const centred = nd.subtract(nd.defaultRng(1).gamma(COUNT, { a: 1 }), 1);
    for (const lag of [1, 2, 32, 2048]) {
      const correlation = nd.mean(nd.multiply(centred.slice(`${lag}:`), centred.slice(`:-${lag}`))).item();
      expect(Math.abs(correlation)).toBeLessThan(4 / Math.sqrt(COUNT));
    }
  }),
);

test(
  "parameters broadcast to the shape",
  scoped(() => {
    const rng = nd.defaultRng(1);
    const shape = [3, 700, 2];
    for (const own of [[2], [700, 1], [3, 1, 1], [3, 1, 2], shape]) {
      const n = rng.integers(own, { high: 99 });
      const p = nd.array([0, 1]);
      expect(rng.binomial(shape, { n, p }).toTypedArray()).toEqual(
        nd.broadcastTo(nd.multiply(n, p), shape).astype("int64").toTypedArray(),
      );
    }
    expect(rng.poisson([0, 2], { lam: [1, 2] }).shape).toEqual([0, 2]);
    expect(rng.poisson(0, { lam: [] }).shape).toEqual([0]);
  }),
);

test(
  "the ends of the ranges give their limits, and never NaN",
  scoped(() => {
    const rng = nd.defaultRng(1);
    const distinct = (draws) => nd.unique(draws).toArray();
    expect(distinct(rng.poisson(99, { lam: 0 }))).toEqual([0n]);
    expect(distinct(rng.binomial(99, { n: 0, p: 0.5 }))).toEqual([0n]);
    expect(distinct(rng.geometric(99, { p: 1 }))).toEqual([1n]);
    expect(distinct(rng.beta(99, { a: 1e-300, b: 1e-300 }))).toEqual([0, 1]);
    expect(distinct(rng.dirichlet(99, { alpha: [1e-300, 1e-300] }))).toEqual([0, 1]);
    expect(distinct(rng.gamma(99, { a: 1e300 }))).toEqual([1e300]);
    expect(distinct(nd.sum(rng.multinomial(99, { n: 50, pvals: [0, 0.3, 0.7, 0] }), { axis: 1 }))).toEqual([50n]);
    expect(rng.multinomial([], { n: 5, pvals: [0, 1, 0] }).toArray()).toEqual([0n, 5n, 0n]);
  }),
);

test(
  "a singular covariance keeps its draws in its subspace, at any scale",
  scoped(() => {
    const direction = nd.array([1e-8, 0, 3e7]);
    const draws = nd.defaultRng(1).multivariateNormal(1000, { mean: [0, 5, 0], cov: nd.outer(direction, direction) });
    const [small, fixed, large] = nd.unstack(draws, { axis: 1 });
    expectClose(nd.multiply(small, 1e8).toTypedArray(), nd.divide(large, 3e7).toTypedArray(), 1e-12);
    expect(nd.unique(fixed).toArray()).toEqual([5]);
    expect(nd.std(large).item() / 3e7).toBeCloseTo(1, 0.7);
  }),
);

test(
  "shuffle does in place what permutation does to a copy",
  scoped(() => {
    const a = nd.arange(60).reshape(20, 3);
    const expected = nd.defaultRng(7).permutation(a).toArray();
    nd.defaultRng(7).shuffle(a.transpose(), { axis: 1 });
    expect(a.toArray()).toEqual(expected);
  }),
);

test(
  "bad parameters are refused by name, and use up no draws",
  scoped(() => {
    const rng = nd.defaultRng(1);
    for (const [method, options, code, message] of [
      ["gamma", undefined, "argument", /gamma: a must be given/],
      ["gamma", { a: [1, NaN] }, "argument", /gamma: a must be positive.*NaN/],
      ["poisson", { lam: [1, 2, 3] }, "shape", /poisson: lam: shape \[3\] does not broadcast/],
      ["poisson", { dtype: "float32" }, "argument", /unknown option "dtype"/],
      ["binomial", { n: 2.5, p: 0.5 }, "argument", /n must be an integer/],
      ["multinomial", { n: 2, pvals: [0.5, 0.4] }, "argument", /sum to 1/],
      [
        "multivariateNormal",
        {
          mean: [0, 0],
          cov: [
            [1, 2],
            [2, 1],
          ],
        },
        "argument",
        /positive semidefinite/,
      ],
      [
        "multivariateNormal",
        {
          mean: [0, 0],
          cov: [
            [1, 0.5],
            [0, 1],
          ],
        },
        "argument",
        /symmetric/,
      ],
    ]) {
      expect(() => rng[method](2, options)).toThrow(ndError(code, message));
    }
    expect(rng.uniform(2).toArray()).toEqual(nd.defaultRng(1).uniform(2).toArray());
    const loss = (scale) => nd.sum(rng.exponential(2, { scale }));
    expect(() => nd.grad(loss)(nd.ones(2))).toThrow(ndError("argument", /stopGradient/));
  }),
);
