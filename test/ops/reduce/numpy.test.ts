import * as nd from "../../../src/index.js";
import { alongAxis, overAxes } from "../../oracles/axes.js";
import { agreeWithNumpy } from "../../oracles/numpy.js";

const SPECIAL = [NaN, Infinity, -Infinity, -0];
/** Special values, but none so large that the order of a sum decides whether it overflows. */
const tame = (draw) => {
  const share = draw.pick([0, 0, 0.02]);
  return (_, dtype) => (dtype.startsWith("float") && draw.chance(share) ? draw.pick(SPECIAL) : draw.element(dtype));
};
const INTEGERS = ["int64", "int32", "int16", "int8", "uint64", "uint32", "uint16", "uint8", "bool"];

function reduction(name, numpy, { values, dtypes, ...fields } = {}) {
  return {
    inputs: (draw) => overAxes(draw, { values: values?.(draw), dtypes }),
    ours: ({ a, ...options }, extra) => nd[name](a, { ...options, ...extra }),
    numpy: `precise(lambda a: ${numpy}(a, axis=axis, keepdims=keepDims), a)`,
    signedZeros: false,
    out: true,
    ...fields,
  };
}

const summed = (numpy) => ({
  values: tame,
  tolerance: 4,
  scale: `${numpy}(np.abs(a.astype(float)), axis=axis, keepdims=keepDims)`,
});

/**
 * Equal elements, as along a broadcast axis, deviate only by the rounding of their mean, here as in NumPy's own dtype.
 * No bound that is relative to the true zero can hold that, so those lanes get the mean's: four epsilons of it.
 */
const LEVEL = "level_of_equal(a.astype(float), axis, keepDims)";
const DEVIATION = { tolerance: 16, scale: `${LEVEL} / 4` };
const VARIANCE = { tolerance: 16, scale: `${LEVEL} ** 2 * np.finfo(np.var(a).dtype).eps` };

function along(name, numpy, values, fields = {}) {
  return {
    inputs: (draw) => alongAxis(draw, { values: values?.(draw) }),
    ours: ({ a, axis }, extra) => nd[name](a, { axis, ...extra }),
    numpy,
    out: true,
    ...fields,
  };
}

const flattened = (name) => ({
  inputs: (draw) => ({ a: draw.array() }),
  ours: ({ a }) => nd[name](a),
  numpy: `np.${name}(a)`,
});
const EXPONENTIAL = { tolerance: 24, signedZeros: false };

agreeWithNumpy(
  {
    sum: reduction("sum", "np.sum", summed("np.sum")),
    "sum of extreme integers": reduction("sum", "np.sum", { dtypes: INTEGERS }),
    nansum: reduction("nansum", "np.nansum", summed("np.nansum")),
    mean: reduction("mean", "np.mean", summed("np.mean")),
    nanmean: reduction("nanmean", "np.nanmean", summed("np.nanmean")),
    prod: reduction("prod", "np.prod", { values: () => [0.999, 1.001], tolerance: 300 }),
    "prod of extreme integers": reduction("prod", "np.prod", { dtypes: INTEGERS }),
    var: reduction("var", "np.var", { values: tame, ...VARIANCE }),
    std: reduction("std", "np.std", { values: tame, ...DEVIATION }),
    "std of a sample, in a given dtype": {
      inputs: (draw) => ({ ...overAxes(draw, { values: "moderate" }), ddof: draw.pick([1, 1, 2.5]) }),
      ours: ({ a, ...options }) => nd.std(a, { ...options, dtype: "float64" }),
      numpy: "precise(lambda a: np.std(a, axis, ddof=ddof, keepdims=keepDims), a.astype(float))",
      ...DEVIATION,
    },
    "totals in a given dtype": {
      inputs: (draw) => ({
        ...alongAxis(draw, { dtypes: INTEGERS }),
        dtype: draw.pick(["int8", "uint16", "int32", "uint64"]),
      }),
      ours: ({ a, ...options }) => [nd.sum(a, options), nd.prod(a, options), nd.cumsum(a, options)],
      numpy: "a.sum(axis, dtype), a.prod(axis, dtype), a.cumsum(axis, dtype)",
    },
    ...Object.fromEntries(
      ["min", "max", "nanmin", "nanmax", "any", "all"].map((name) => [name, reduction(name, `np.${name}`)]),
    ),
    countNonzero: reduction("countNonzero", "np.count_nonzero"),
    logsumexp: reduction("logsumexp", "logsumexp", { values: tame, tolerance: 8, scale: "10" }),
    argmin: along("argmin", "np.argmin(a, axis)"),
    argmax: along("argmax", "np.argmax(a, axis)"),
    cumsum: along("cumsum", "np.cumsum(a, axis)"),
    cumprod: along("cumprod", "np.cumprod(a, axis)"),
    "argmax of all": flattened("argmax"),
    "cumsum of all": flattened("cumsum"),
    softmax: along("softmax", "precise(lambda a: np.exp(log_softmax(a, axis)), floats(a))", tame, EXPONENTIAL),
    "softmax over several axes": {
      inputs: (draw) => ({ a: draw.array({ values: tame(draw) }), all: draw.chance() }),
      ours: ({ a, all }) => nd.softmax(a, { axis: all ? null : [...a.shape.keys()].filter((axis) => axis % 2 === 0) }),
      numpy: "precise(lambda a: np.exp(log_softmax(a, None if all else tuple(range(0, a.ndim, 2)))), floats(a))",
      ...EXPONENTIAL,
    },
    logSoftmax: along("logSoftmax", "precise(lambda a: log_softmax(a, axis), floats(a))", tame, {
      ...EXPONENTIAL,
      scale: "1",
    }),
    norm: {
      inputs: (draw) => {
        const a = draw.array({ minRank: 2, minExtent: 1, values: tame(draw), dtypes: ["float64", "float32", "int8"] });
        const shared = [undefined, 1, -1, Infinity, -Infinity];
        if (draw.chance()) return { a, axis: [-1, 0], ord: draw.pick([...shared, "fro"]) };
        return { a, axis: draw.axis(a.shape), ord: draw.pick([...shared, 0, 2, 3]) };
      },
      ours: ({ a, ...options }, extra) => nd.norm(a, { ...options, ...extra }),
      numpy: "precise(lambda a: np.linalg.norm(a, ord, axis), a)",
      tolerance: 8,
      out: true,
    },
  },
  `
def floats(a):
    return a if a.dtype.kind == "f" else a.astype(float)
def logsumexp(a, axis, keepdims):
    return np.log(np.sum(np.exp(floats(a)), axis=axis, keepdims=keepdims))
def log_softmax(a, axis):
    shifted = a - a.max(axis, keepdims=True, initial=-np.inf)
    return shifted - logsumexp(shifted, axis, True)

def level_of_equal(a, axis, keepdims):
    least = a.min(axis, keepdims=keepdims, initial=np.inf)
    return np.where(least == a.max(axis, keepdims=keepdims, initial=-np.inf), np.abs(least), 0)
`,
);
