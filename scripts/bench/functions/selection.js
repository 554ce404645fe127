// Sets, indices, rearranging, matrix functions and random distributions.

const LENGTH = 100_000;
const floats = (draw) => [draw(Float64Array, [LENGTH])];
const matrix = (draw) => [draw(Float64Array, [300, 300])];
const matrices = (draw) => [...matrix(draw), ...matrix(draw)];
const small = (draw) => [draw(Float64Array, [64, 64])];
const triples = (draw) => [0, 1].map(() => draw(Float64Array, [10_000, 3]));
const ids = (draw) => [0, 1].map(() => draw(Int32Array, [LENGTH], 0, LENGTH));
const none = () => [];

const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** A function that both libraries call alike. */
function alike(name, size, inputs, call = (f, ...arrays) => f(...arrays)) {
  return {
    name: `${name} ${size}`,
    inputs,
    ndwasm: (nd, ...arrays) => call(nd[name], ...arrays),
    numpyTs: (np, ...arrays) => call(np[snakeCase(name)] ?? np.linalg[snakeCase(name)], ...arrays),
  };
}

/** The libraries draw different values, so the means of the two are compared, to the nearest multiple of `grain`. */
function distribution(name, options, grain, count = LENGTH) {
  return {
    name: `random ${name} ${Object.values(options).flat(2).join(" ")}`.slice(0, 40),
    inputs: none,
    ndwasm: (nd) => nd.defaultRng(1)[name](count, options),
    numpyTs: (np) => np.random[snakeCase(name)](...Object.values(options), count),
    summarize: (values) => [
      Math.round(Array.from(values, Number).reduce((sum, value) => sum + value) / values.length / grain),
    ],
  };
}

const BINS = Float64Array.from({ length: 100 }, (_, index) => index / 50 - 1);
const EVERY_TENTH = Array.from({ length: 30 }, (_, index) => index * 10);

export const CASES = [
  ...["isin", "union1d", "intersect1d", "setdiff1d", "setxor1d"].map((name) => alike(name, "100,000 int32", ids)),
  {
    name: "unique rows 10,000 × 3 int32",
    // numpy-ts orders rows as text, so the libraries agree only on single digits.
    inputs: (draw) => [draw(Int32Array, [10_000, 3], 0, 10)],
    ndwasm: (nd, a) => nd.unique(a, { axis: 0 }),
    numpyTs: (np, a) => np.unique(a, false, false, false, 0),
  },
  alike("lexsort", "2 × 100,000 int32", ids, (f, a, b) => f([a, b])),
  alike("digitize", "100,000 in 100 bins", (draw) => [...floats(draw), { values: BINS, shape: [100] }]),
  { ...alike("partition", "100,000", floats, (f, a) => f(a, 30_000)), summarize: (values) => [values[30_000]] },
  { ...alike("argpartition", "100,000", floats, (f, a) => f(a, 30_000)), summarize: (values) => [values[30_000]] },
  alike("unravelIndex", "100,000", ids, (f, a) => f(a, [50, 50, 40])),
  alike("ravelMultiIndex", "100,000", ids, (f, a, b) => f([a, b], [LENGTH, 20_000 + LENGTH])),
  ...["tril", "triu"].map((name) => alike(name, "300²", matrix)),
  ...["identity", "tri", "trilIndices", "triuIndices"].map((name) => alike(name, "300²", none, (f) => f(300))),
  alike("indices", "300²", none, (f) => f([300, 300])),
  alike("trimZeros", "100,000", floats),
  alike("columnStack", "2 × 100,000", ids, (f, a, b) => f([a, b])),
  alike("dstack", "2 × 300²", matrices, (f, a, b) => f([a, b])),
  alike("block", "2 × 300²", matrices, (f, a, b) => f([a, b])),
  alike("append", "2 × 300²", matrices),
  alike("insert", "100,000", floats, (f, a) => f(a, 500, 7)),
  {
    name: "delete 30 rows of 300²",
    inputs: matrix,
    ndwasm: (nd, a) => nd.delete(a, EVERY_TENTH, { axis: 0 }),
    numpyTs: (np, a) => np.delete_(a, EVERY_TENTH, 0),
  },
  {
    name: "select 300²",
    inputs: matrices,
    ndwasm: (nd, a, b) => nd.scope(() => nd.select([nd.less(a, 0), nd.less(b, 0)], [a, b])),
    numpyTs(np, a, b) {
      const conditions = [np.less(a, 0), np.less(b, 0)];
      const chosen = np.select(conditions, [a, b]);
      for (const condition of conditions) condition.dispose();
      return chosen;
    },
  },
  ...["cross", "vecdot"].map((name) => alike(name, "10,000 × 3", triples)),
  ...["inner", "vdot"].map((name) => alike(name, "300²", matrices)),
  alike("kron", "20² by 20²", (draw) => [0, 1].map(() => draw(Float64Array, [20, 20]))),
  alike("matrixPower", "64² to the 10th", small, (f, a) => f(a, 10)),
  ...["matrixRank", "cond"].map((name) => alike(name, "64²", small)),
  distribution("exponential", { scale: 2 }, 0.2),
  distribution("gamma", { a: 2.5, scale: 2 }, 0.5),
  distribution("beta", { a: 2, b: 3 }, 0.04),
  distribution("chisquare", { df: 4 }, 0.4),
  distribution("standardT", { df: 5 }, 0.1),
  distribution("lognormal", { mean: 0, sigma: 0.5 }, 0.113),
  ...["laplace", "logistic"].map((name) => distribution(name, { loc: 1, scale: 1 }, 0.1)),
  distribution("gumbel", { loc: 0, scale: 1 }, 0.0577),
  distribution("weibull", { a: 2 }, 0.0886),
  distribution("pareto", { a: 5 }, 0.025),
  distribution("rayleigh", { scale: 1 }, 0.125),
  ...[4, 100].map((lam) => distribution("poisson", { lam }, 0.5)),
  distribution("binomial", { n: 10, p: 0.3 }, 1),
  // numpy-ts's draws have a mean of 302.8 here, where it should be 300.
  distribution("binomial", { n: 1000, p: 0.3 }, 10),
  distribution("geometric", { p: 0.2 }, 0.5),
  distribution("dirichlet", { alpha: [1, 2, 3, 4] }, 0.025, 10_000),
  distribution("multinomial", { n: 100, pvals: [0.1, 0.2, 0.3, 0.4] }, 1, 10_000),
  distribution(
    "multivariateNormal",
    {
      mean: [1, 3],
      cov: [
        [2, 1],
        [1, 2],
      ],
    },
    0.2,
    10_000,
  ),
];
