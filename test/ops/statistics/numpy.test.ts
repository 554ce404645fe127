import * as nd from "../../../src/index.js";
import { alongAxis, overAxes } from "../../oracles/axes.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";
import { DTYPES } from "../../support/helpers.js";

const FUNCTIONS = { ...nd };
const NUMBERS = DTYPES.filter((dtype) => dtype !== "bool");
const WIDE = ["float64", "float32", "int64", "int32"];

/** Options for an array with none, a few or mostly NaN among values from `low` to `high`. */
function withGaps(draw, low = -10, high = 10) {
  const share = draw.pick([0, 0.1, 0.7]);
  const values = (_, dtype) =>
    dtype.startsWith("float") && draw.chance(share) ? NaN : draw.element(dtype, [low, high]);
  return { values, dtypes: draw.chance(0.7) ? ["float64", "float32"] : NUMBERS };
}

const reduction = (name, traits) => ({
  inputs: (draw) => overAxes(draw, withGaps(draw)),
  ours: ({ a, ...options }, out) => FUNCTIONS[name](a, { ...options, ...out }),
  numpy: `precise(lambda a: np.${name}(a, axis, keepdims=keepDims), a)`,
  signedZeros: false,
  out: true,
  ...traits,
});

const dispersion = (name) =>
  reduction(name, {
    inputs: (draw) => ({
      ...overAxes(draw, { ...withGaps(draw), dtypes: ["float64", "float32"] }),
      ddof: draw.integer(0, 2),
    }),
    numpy: `precise(lambda a: np.${name}(a, axis, ddof=ddof, keepdims=keepDims), a)`,
    scale: "1",
    tolerance: 8,
  });

const place = (name) =>
  reduction(name, { inputs: (draw) => alongAxis(draw, withGaps(draw)), numpy: `np.${name}(a, axis)` });

const scan = (name) =>
  reduction(name, {
    inputs: (draw) => ({
      a: draw.array({ ...withGaps(draw, 0.9, 1.1), dtypes: WIDE, minRank: 1 }),
      axis: draw.pick([undefined, 0, -1]),
    }),
    numpy: `np.${name}(a, axis)`,
    tolerance: 40,
  });

const quantiles = (name, whole) =>
  reduction(name, {
    inputs: (draw) => ({
      ...alongAxis(draw, {
        ...withGaps(draw),
        dtypes: ["float64", "int32"],
        minExtent: 1,
        shape: undefined,
        maxSize: 300,
      }),
      keepDims: draw.chance(),
      q: draw.pick([whole / 2, draw.real(0, whole), [0, whole / 4, draw.real(0, whole), whole]]),
      method: draw.pick(["linear", "linear", "lower", "higher", "nearest", "midpoint"]),
    }),
    ours: ({ a, q, ...options }, out) => FUNCTIONS[name](a, q, { ...options, ...out }),
    numpy: `np.${name}(a, np.asarray(q, float), axis, method=method, keepdims=keepDims)`,
    scale: "10",
    tolerance: 100,
  });

function variables(draw) {
  const [rowVar, count] = [draw.chance(), draw.pick([4, 5, 40, 700])];
  const shape = () => (draw.chance(0.3) ? [count] : rowVar ? [draw.integer(2, 9), count] : [count, draw.integer(2, 9)]);
  const some = () =>
    draw.array({
      shape: shape(),
      values: "moderate",
      dtypes: ["float64", "float32", "int16"],
      layout: draw.pick(["c", "f", "strided"]),
    });
  return { count, m: some(), y: draw.chance() ? some() : undefined, rowVar };
}

function distances(metric, p) {
  return {
    inputs(draw) {
      const [dimensions, dtype] = [draw.pick([3, 4, 17, 300]), draw.pick(["float64", "float32", "int16"])];
      const points = () =>
        draw.array({
          shape: [draw.pick([0, 1, 7, 8, 17, 70]), dimensions],
          dtype,
          values: "moderate",
          layout: draw.pick(["c", "f", "strided"]),
        });
      return { a: points(), b: points() };
    },
    ours: ({ a, b }) => nd.cdist(a, b, { metric, p }),
    numpy: `cdist(a.astype(float), b.astype(float), "${metric}"${p ? `, p=${p}` : ""}).astype(a.dtype if a.dtype.kind == "f" else float)`,
    scale: "1",
    tolerance: 24,
    signedZeros: false,
    trials: 16,
  };
}

const METRICS = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "hamming"];

agreeWithNumpy(
  {
    nanvar: dispersion("nanvar"),
    nanstd: dispersion("nanstd"),
    nanprod: reduction("nanprod", {
      inputs: (draw) => overAxes(draw, { ...withGaps(draw, 0.99, 1.01), dtypes: WIDE }),
      tolerance: 200,
    }),
    nanargmin: place("nanargmin"),
    nanargmax: place("nanargmax"),
    nancumsum: scan("nancumsum"),
    nancumprod: scan("nancumprod"),
    nanmedian: reduction("nanmedian", {
      inputs: (draw) => overAxes(draw, { ...withGaps(draw), minExtent: 1 }),
      scale: "1",
      tolerance: 1,
    }),
    nanquantile: quantiles("nanquantile", 1),
    nanpercentile: quantiles("nanpercentile", 100),
    ptp: reduction("ptp", { inputs: overAxes, numpy: "np.ptp(a, axis, keepdims=keepDims)" }),
    average: reduction("average", {
      inputs(draw) {
        const { a, axis, keepDims } = overAxes(draw, { values: "moderate", minExtent: 1 });
        const shape = axis === undefined || draw.chance() ? a.shape : [axis].flat().map((each) => a.shape.at(each));
        return { a, axis, keepDims, weights: draw.array({ shape, values: [1, 3], dtypes: WIDE }) };
      },
      numpy: "precise(lambda a, w: np.average(a, axis, w, keepdims=keepDims), a, weights)",
      scale: "10",
      tolerance: 4,
    }),
    cov: {
      inputs(draw) {
        const { count, ...rest } = variables(draw);
        const weights = (dtype) => (draw.chance() ? draw.array({ shape: [count], dtype, values: [1, 4] }) : undefined);
        return { ...rest, ddof: draw.integer(0, 2), fWeights: weights("int32"), aWeights: weights("float64") };
      },
      ours: ({ m, y, ...options }) => nd.cov(m, y, options),
      numpy: "np.cov(m, y, rowVar, ddof=ddof, fweights=fWeights, aweights=aWeights)",
      scale: "100",
      tolerance: 8,
      signedZeros: false,
    },
    corrcoef: {
      inputs: variables,
      ours: ({ m, y, rowVar }) => nd.corrcoef(m, y, { rowVar }),
      numpy: "np.corrcoef(m, y, rowVar)",
      scale: "1",
      tolerance: 8,
      signedZeros: false,
    },
    histogram2d: {
      inputs(draw) {
        const shape = [draw.pick([0, 1, 30, 3000])];
        const some = () => draw.array({ shape, values: "moderate", dtypes: ["float64", "int32"] });
        const bins = draw.pick([4, [3, 7], [-10, -1, 0, 5], [2, [-3, 0, 3]]]);
        const range =
          [bins].flat().length <= 2 && draw.chance()
            ? [
                [-4, 4],
                [0, 10],
              ]
            : undefined;
        return {
          x: some(),
          y: some(),
          bins,
          range,
          weights: draw.chance() ? draw.array({ shape, dtype: "float64", values: [1, 2] }) : undefined,
          density: draw.chance(),
        };
      },
      ours: ({ x, y, ...options }) => nd.histogram2d(x, y, options),
      numpy: "[part.astype(float) for part in np.histogram2d(x, y, bins, range, density, weights)]",
      tolerance: 8,
      signedZeros: false,
    },
    ...Object.fromEntries(METRICS.map((metric) => [`cdist, ${metric}`, distances(metric)])),
    "cdist, minkowski": distances("minkowski", 3.5),
  },
  "from scipy.spatial.distance import cdist",
);
