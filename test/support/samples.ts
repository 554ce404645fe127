// The table of sample calls, with a row or more for every array function. It drives test/ops/shared.test.ts and the
// stress tests.
//
// A row has its `inputs`, and a `call(f, ...arrays, { side, dtype })`, where `f` is `FUNCTIONS` or a graph. It may add:
// - `needsElements`: why it cannot be planned without them, as when they decide its shape;
// - `eagerOnly`: no graph has the call;
// - `writes`: it changes its first input, and gives nothing;
// - `isComposite`: it is several calls, and needs a scope;
// - `fusesSums`: it has a sum or product within, which a plan may take in another order;
// - `largeSide`: the side at which threads share its work, if the usual one would be slow.
import * as nd from "../../src/index.js";
import * as nn from "../../src/nn/index.js";
import { PUT_ALONG_AXIS, SCATTER_ADD, scatterCopy } from "../../src/ops/shape/scatter.js";
import { LAYOUTS } from "./helpers.js";
import {
  ascending,
  between,
  definite,
  each,
  indices,
  mask,
  matrix,
  ofOne,
  ofTwo,
  row,
  stack,
  vector,
} from "./samples-builders.js";
import { COMPLEX } from "./samples-complex.js";
import { NUMERICS } from "./samples-numerics.js";
import { SELECTION } from "./samples-selection.js";

/** Every function, with the eager counterpart of each of a graph's methods. */
export const FUNCTIONS = {
  ...nd,
  ...nn,
  reshape: (a, shape) => a.reshape(shape),
  transpose: (a) => a.transpose(),
  slice: (a, ...specs) => a.slice(...specs),
  astype: (a, dtype) => a.astype(dtype),
  scatterAdd: (...values) => scatterCopy(SCATTER_ADD, ...values),
  putAlongAxis: (...values) => scatterCopy(PUT_ALONG_AXIS, ...values),
};

/** A dtype and a layout for the inputs. The likeliest to need temporaries come first. */
export const FORMS = [
  { dtype: "float16", layout: "strided" },
  { dtype: "int32", layout: "reversed" },
  { dtype: "float64", layout: "f" },
  { dtype: "float32", layout: "c" },
];

const fractions = between(0.2, 0.8);
const aboveOne = between(1.2, 3);
const tall = between(-1, 1, (side) => [side * side, 3]);
const indexMatrix = (random, side) => random.integers([side, side], { low: -side, high: side });

const ALONG_AN_AXIS = `sum nansum prod countNonzero mean nanmean var std min max nanmin nanmax any all argmin argmax norm
  cumsum cumprod logsumexp softmax logSoftmax median sort argsort flip`;
const CUBIC = { largeSide: 160 };
const COUNTS_TRUE = { needsElements: "it has a place for each true element" };
const EAGER_ONLY = { eagerOnly: true };
const COMPOSITE = { isComposite: true };

const ELEMENTWISE = {
  ...each(
    `negative abs sign square floor ceil trunc exp expm1 sin cos tan arctan sinh cosh tanh arcsinh erf sigmoid isnan isinf
    isfinite logicalNot invert bitwiseNot`,
    [matrix],
    ofOne,
  ),
  ...each("reciprocal sqrt log log1p log2 log10 arcsin arccos arctanh", [fractions], ofOne),
  ...each("arccosh", [aboveOne], ofOne),
  ...each(
    `add subtract multiply minimum maximum arctan2 hypot copysign equal notEqual less lessEqual greater greaterEqual
    logicalAnd logicalOr logicalXor bitwiseAnd bitwiseOr bitwiseXor leftShift rightShift isclose`,
    [matrix, matrix],
    ofTwo,
  ),
  ...each("divide floorDivide mod", [matrix, fractions], ofTwo),
  allclose: row([matrix, matrix], (f, a, b) => f.allclose(a, b), { needsElements: "it gives a boolean" }),
  arrayEqual: row([matrix, matrix], (f, a, b) => f.arrayEqual(a, b), { needsElements: "it gives a boolean" }),
  "add, of a number": row([matrix], (f, a) => f.add(a, 2)),
  "multiply, by a row": row([matrix, vector], (f, a, b) => f.multiply(a, b)),
  power: row([matrix], (f, a) => f.power(a, 3)),
  "power, by an array": row([aboveOne, (random, side) => fractions(random, side, "float64")], (f, a, b) =>
    f.power(a, b),
  ),
  "power, of integers": row([indexMatrix, indices], (f, a, b) => f.power(a, b)),
  round: row([matrix], (f, a) => f.round(a, { decimals: 1 })),
  clip: row([matrix, matrix], (f, a, b) => f.clip(a, 0, b)),
  where: row([mask, matrix], (f, condition, a) => f.where(condition, a, 1)),
};

const REDUCTIONS = {
  ...each(ALONG_AN_AXIS, [matrix], (op, a) => op(a, { axis: 0 })),
  ...each(ALONG_AN_AXIS, [matrix], ofOne, { variant: "by default" }),
  ...each("sum var logsumexp argmax cumsum softmax", [tall], (op, a) => [0, 1].map((axis) => op(a, { axis })), {
    ...COMPOSITE,
    variant: "of a tall matrix",
  }),
  ...each("quantile percentile", [matrix], (op, a) => op(a, [0.1, 0.7], { axis: 0 })),
  topk: row([matrix], (f, a) => f.topk(a, 2)),
  searchsorted: row([ascending, matrix], (f, sorted, values) => f.searchsorted(sorted, values)),
  unique: row([matrix], (f, a) => f.unique(a, { returnIndex: true, returnInverse: true, returnCounts: true }), {
    needsElements: "it has a place for each distinct element",
  }),
  histogram: row([matrix, fractions], (f, a, weights) => f.histogram(a, { weights, range: [-9, 9], density: true })),
  "histogram, over its own range": row([indexMatrix, fractions], (f, a, weights) => f.histogram(a, { weights }), {
    needsElements: "its edges are worked out from the least and the greatest",
  }),
  bincount: row([indices, vector], (f, places, weights) => f.bincount(places, { weights }), {
    needsElements: "it reaches to the greatest element",
  }),
};

/** The function reads one triangle, and its gradient is for a matrix that stays symmetric. */
function symmetric(name, input) {
  return row([input], (f, a) => f[name](f.add(a, f.swapaxes(a, -1, -2))), { ...CUBIC, ...COMPOSITE });
}

const LINEAR_ALGEBRA = {
  ...each("matmul dot tensordot", [matrix, matrix], ofTwo),
  ...each("outer", [vector, vector], ofTwo),
  ...each("trace", [matrix], ofOne),
  einsum: row([matrix, matrix], (f, a, b) => f.einsum("ij,jk,kl,mm->li", a, b, a, b), CUBIC),
  ...each("qr svd svdvals pinv det slogdet", [matrix], ofOne, CUBIC),
  ...each("inv", [definite], ofOne, CUBIC),
  ...each("solve", [definite, matrix], ofTwo, CUBIC),
  ...each("lstsq", [definite, matrix], ofTwo, { ...CUBIC, needsElements: "it has residuals only at full rank" }),
  cholesky: symmetric("cholesky", definite),
  eigh: symmetric("eigh", definite),
  eigvalsh: symmetric("eigvalsh", definite),
  "eigh, of a stack": symmetric("eigh", stack),
  ...each("inv qr svd", [stack], ofOne, { variant: "of a stack" }),
  ...each("matmul", [stack, stack], ofTwo, { variant: "of stacks" }),
};

const SHAPES = {
  ...each("ravel transpose diag", [matrix], ofOne),
  squeeze: row([between(-1, 1, (side) => [side, 1, side])], (f, a) => f.squeeze(a, { axis: 1 })),
  ...each("swapaxes moveaxis", [matrix], (op, a) => op(a, 0, 1)),
  ...each("split arraySplit", [matrix], (op, a) => op(a, [1, 3])),
  ...each("expandDims tile repeat roll", [matrix], (op, a) => op(a, 2)),
  ...each("concatenate stack vstack hstack", [matrix, matrix], (op, a, b) => op([a, b, a])),
  "concatenate, flat": row([matrix, vector], (f, a, b) => f.concatenate([a, b], { axis: null })),
  reshape: row([matrix], (f, a) => f.reshape(f.transpose(a), [-1, 1]), COMPOSITE),
  slice: row([matrix], (f, a) => f.slice(a, "::-2", null, "1:")),
  astype: row([matrix], (f, a) => f.astype(a, "int8")),
  broadcastTo: row([between(-1, 1, () => [3, 1])], (f, a, { side }) => f.broadcastTo(a, [2, 3, side])),
  pad: row([matrix], (f, a) => f.pad(a, [1, 2], { constantValues: 1 })),
  "pad, by reflection": row([matrix], (f, a) => f.pad(a, 9, { mode: "reflect" })),
  "repeat, unevenly": row([between(-1, 1, (side) => [side, 3])], (f, a) => f.repeat(a, [2, 0, 5], { axis: 1 })),
  "repeat, by a long list": row([between(-1, 1, () => [150])], (f, a) => f.repeat(a, Array(150).fill(1).fill(2, 99))),
  "repeat, by an array": row([matrix, mask], (f, a, counts) => f.repeat(a, f.astype(counts, "int8"), { axis: 0 }), {
    ...COMPOSITE,
    needsElements: "it is as long as the counts' sum",
  }),
  "roll, along axes": row([matrix], (f, a) => f.roll(a, [1, 2], { axis: [0, 1] })),
  take: row([matrix, indices], (f, a, places) => f.take(a, places, { axis: 1 })),
  "take, by a list": row([matrix], (f, a) => f.take(a, [5, -1, 5])),
  takeAlongAxis: row([matrix, indexMatrix], (f, a, places) => f.takeAlongAxis(a, places, { axis: 0 })),
  scatterAdd: row([matrix, indices, matrix], (f, a, places, values) => f.scatterAdd(a, places, values)),
  putAlongAxis: row([matrix, indexMatrix, matrix], (f, a, places, values) => f.putAlongAxis(a, places, values)),
  ...each("nonzero flatnonzero argwhere", [matrix], ofOne, COUNTS_TRUE),
  ...each("booleanMask", [matrix, mask], ofTwo, COUNTS_TRUE),
  compress: row([mask, matrix], (f, condition, a) => f.compress(condition, a, { axis: 1 }), COUNTS_TRUE),
  "compress, by a list": row([matrix], (f, a) => f.compress([true, false, true], a, { axis: 1 })),
};

const CREATION = {
  ...each("zeros ones eye", [], (op, { side, dtype }) => op([side, side], { dtype })),
  ...each("zerosLike onesLike", [matrix], ofOne),
  // An empty array has no values to compare, so none are kept.
  empty: row([], (f, { side }) => f.slice(f.empty([side, side]), ":0"), COMPOSITE),
  emptyLike: row([matrix], (f, a) => f.slice(f.emptyLike(a), ":0"), COMPOSITE),
  full: row([], (f, { side, dtype }) => f.full([side, side], 3, { dtype })),
  fullLike: row([matrix], (f, a) => f.fullLike(a, 2)),
  arange: row([], (f, { side, dtype }) => f.arange(side * side, { dtype })),
  linspace: row([], (f, { side, dtype }) => f.linspace(0, 9, side * side, { dtype })),
  "diag, of a vector": row([vector], (f, a) => f.diag(a, { k: -1 })),
  meshgrid: row([vector, vector], (f, x, y) => f.meshgrid([x, y])),
  array: row([matrix], (_, a) => nd.array(a, { order: "f" }), EAGER_ONLY),
  defaultRng: row(
    [matrix, between(0.2, 0.8, (side) => [side])],
    (_, a, p) => {
      const random = nd.defaultRng(1);
      return [
        random.uniform(a.shape),
        random.normal(a.shape),
        random.integers(a.shape, { high: 9 }),
        random.permutation(a),
        random.choice(a, { shape: [9] }),
        random.choice(a, { shape: [3], replace: false, p }),
      ];
    },
    { ...EAGER_ONLY, ...COMPOSITE },
  ),
};

const LAYER = { ...EAGER_ONLY, largeSide: 160 };
const images = between(-1, 1, (side) => [2, 3, side, side]);
const filters = between(-1, 1, () => [3, 3, 3, 3]);
const biases = between(-1, 1, () => [3]);

const LAYERS = {
  ...each("relu gelu silu", [matrix], ofOne, EAGER_ONLY),
  ...each("conv convTranspose", [images, filters, biases], (op, x, w, b) => op(x, w, b, { padding: 1 }), LAYER),
  ...each("maxPool averagePool", [images], (op, x) => op(x, 3, { stride: 2, padding: 1 }), LAYER),
  resize: row([images], (f, x) => f.resize(x, { scaleFactor: 1.5, mode: "bilinear" }), LAYER),
  layerNorm: row([matrix, vector, vector], (f, x, weight, bias) => f.layerNorm(x, weight, bias), EAGER_ONLY),
  crossEntropy: row([matrix, indices], (f, logits, classes) => f.crossEntropy(logits, classes), EAGER_ONLY),
};

/** A row whose `call(a, flipped, other)` writes to `a`, and reads a view that overlaps it. */
function overwriting(other, call) {
  const withView = (_, a, b) => {
    using flipped = nd.flip(a);
    call(a, flipped, b);
  };
  return row([matrix, other], withView, { ...EAGER_ONLY, writes: true });
}

const IN_PLACE = {
  copyTo: overwriting(vector, (a, flipped) => nd.copyTo(a, flipped)),
  "scatterAdd, in place": overwriting(indices, (a, flipped, places) => nd.scatterAdd(a, places, flipped)),
  "putAlongAxis, in place": overwriting(indexMatrix, (a, flipped, places) => nd.putAlongAxis(a, places, flipped)),
  "add, over its operand": overwriting(matrix, (a, flipped, b) => nd.add(flipped, b, { out: a })),
  "matmul, over its operand": overwriting(matrix, (a, flipped, b) => nd.matmul(flipped, b, { out: a })),
  "cumsum, over its operand": overwriting(vector, (a, flipped) => nd.cumsum(flipped, { axis: 0, out: a })),
};

export const SAMPLES = {
  ...ELEMENTWISE,
  ...REDUCTIONS,
  ...LINEAR_ALGEBRA,
  ...SHAPES,
  ...CREATION,
  ...NUMERICS,
  ...LAYERS,
  ...IN_PLACE,
  ...COMPLEX,
  ...SELECTION,
};

/** The same values each time. They are the caller's, and nothing else is left allocated. */
export function inputsOf(sample, { side, dtype, layout }) {
  const random = nd.defaultRng(1);
  return nd.scope(() => sample.inputs.map((make) => LAYOUTS[layout](make(random, side, dtype))));
}

/** The row as an eager function of its inputs. */
export function functionOf(sample, variant) {
  return (...inputs) => sample.call(FUNCTIONS, ...inputs, variant);
}

export const isFloat = (value) => value instanceof nd.NDArray && value.dtype.startsWith("float");

/** The arrays and scalars in a result, in order. */
export function leavesOf(result) {
  return result instanceof nd.NDArray || !(result instanceof Object)
    ? [result]
    : Object.values(result).flatMap(leavesOf);
}

/** The row as a function of just the floats among `inputs`, which gives a list of its float results. */
export function overFloats(sample, variant, inputs) {
  const call = functionOf(sample, variant);
  return (...floats) =>
    leavesOf(call(...inputs.map((input) => (isFloat(input) ? floats.shift() : input)))).filter(isFloat);
}

/** Whether an error only says that the function is not for this dtype. */
export function refusesDType(error) {
  return ["dtype", "unsupported", "singular"].includes(error.code);
}

export const GRADIENT_VARIANT = { side: 4, dtype: "float64", layout: "f" };

/** The names of the rows that lead from floats to floats. */
export function namesOverFloats() {
  const leadsToFloats = (sample) => {
    const inputs = inputsOf(sample, GRADIENT_VARIANT);
    const floats = inputs.filter(isFloat);
    try {
      return floats.length > 0 && overFloats(sample, GRADIENT_VARIANT, inputs)(...floats).length > 0;
    } catch (error) {
      if (error.code === "dtype") return false;
      throw error;
    }
  };
  return Object.keys(SAMPLES).filter((name) => nd.scope(() => leadsToFloats(SAMPLES[name])));
}
