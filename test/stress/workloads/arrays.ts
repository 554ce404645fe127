// A call of every array function. `matrix` is square, of the variant's side, dtype and layout.
import * as nd from "../../../src/index.js";
import * as elementwise from "../../../src/ops/elementwise/table.js";

const each = (names, workload) => Object.fromEntries(names.map((name) => [name, workload(nd[name])]));
const words = (text) => text.trim().split(/\s+/);

/** A workload that calls `call(a, b, side)` on two matrices. */
function on(call) {
  return ({ matrix, side }) => {
    const [a, b] = [matrix(), matrix()];
    return () => call(a, b, side);
  };
}

/** Like `on`, for a call that writes into `a`. It also gets a view that overlaps `a`. */
function into(call) {
  return ({ matrix, side, keep, target }) => {
    const [a, b] = [target(matrix()), matrix()];
    const flipped = keep(a.slice("::-1"));
    return () => void call(a, flipped, b, side);
  };
}

/** Like `on`, where `a` is symmetric and positive definite. */
function onDefinite(call) {
  return ({ matrix, side, input }) => {
    const b = matrix();
    const a = input(() => nd.add(nd.matmul(b, b.transpose()), nd.eye(side, { dtype: b.dtype })));
    return () => call(a, b);
  };
}

const list = (length, itemAt) => Array.from({ length }, (_, index) => itemAt(index));
const scattered = (side) => list(side, (index) => (index * 7) % side);
const alternate = (side) => list(side, (index) => index % 2 === 0);
const ALONG_ONE_AXIS = words(`
  sum nansum prod countNonzero mean nanmean var std min max nanmin nanmax any all argmin argmax norm cumsum cumprod
  logsumexp softmax logSoftmax median sort argsort flip`);

export const ARRAY_WORKLOADS = {
  ...each(Object.keys(elementwise), (op) => on((a, b) => (op.length === 3 ? op(a, b) : op(a)))),
  ...each(ALONG_ONE_AXIS, (op) => on((a) => op(a, { axis: 0 }))),
  ...Object.fromEntries(ALONG_ONE_AXIS.map((name) => [`${name}, by default`, on((a) => nd[name](a))])),
  ...each(words("zeros ones eye"), (op) => on((a, _, side) => op([side, side], { dtype: a.dtype }))),
  ...each(words("zerosLike onesLike array diag trace ravel squeeze nonzero flatnonzero argwhere"), (op) =>
    on((a) => op(a)),
  ),
  ...each(words("matmul dot tensordot isclose allclose"), (op) => on((a, b) => op(a, b))),
  ...each(words("concatenate stack vstack hstack"), (op) => on((a, b) => op([a, b, a]))),
  ...each(words("qr svd svdvals pinv det slogdet"), (op) => on((a) => op(a))),
  ...each(words("cholesky eigh eigvalsh inv"), (op) => onDefinite((a) => op(a))),
  ...each(words("solve lstsq"), (op) => onDefinite(op)),
  ...each(words("quantile percentile"), (op) => on((a) => op(a, [0.1, 0.7], { axis: 0 }))),
  ...each(words("split arraySplit"), (op) => on((a) => op(a, [1, 3]))),
  ...each(words("swapaxes moveaxis"), (op) => on((a) => op(a, 0, 1))),
  ...each(words("expandDims tile repeat roll topk fullLike"), (op) => on((a) => op(a, 2))),
  empty: on((a) => nd.empty(a.shape).dispose()),
  emptyLike: on((a) => nd.emptyLike(a).dispose()),
  full: on((a) => nd.full(a.shape, 3, { dtype: a.dtype })),
  arange: on((a) => nd.arange(a.size, { dtype: a.dtype })),
  linspace: on((a) => nd.linspace(0, 9, a.size, { dtype: a.dtype })),
  meshgrid: ({ floats, side }) => {
    const vector = floats([side]);
    return () => nd.meshgrid([vector, vector]);
  },
  outer: ({ matrix, floats }) => {
    const [a, b] = [matrix(), floats([3])];
    return () => nd.outer(a, b);
  },
  "array from lists": on((a) => nd.array(a.toArray(), { dtype: a.dtype, order: "f" })),
  "copy, astype and reshape": on((a) => nd.scope(() => [a.copy(), a.astype("int8"), a.transpose().reshape(-1)])),
  "toJSON and toString": on((a) => [JSON.stringify(a), String(a)]),
  "add of a scalar": on((a) => nd.add(a, 2)),
  power: on((a) => nd.power(a, 3)),
  round: on((a) => nd.round(a, { decimals: 1 })),
  clip: on((a, b) => nd.clip(a, 0, b)),
  where: on((a, b) => nd.where(b, a, 1)),
  einsum: on((a, b) => nd.einsum("ij,jk,kl,mm->li", a, b, a, b)),
  broadcastTo: on((a) => nd.broadcastTo(a, [2, ...a.shape])),
  pad: on((a) => nd.pad(a, 2, { constantValues: 1 })),
  "pad by reflection": on((a) => nd.pad(a, 9, { mode: "reflect" })),
  "repeat unevenly": on((a, _, side) => nd.repeat(a, scattered(side).fill(1, 3), { axis: 1 })),
  "roll along axes": on((a) => nd.roll(a, [1, 2], { axis: [0, 1] })),
  take: on((a, _, side) => nd.take(a, scattered(side), { axis: 1 })),
  takeAlongAxis: on((a, _, side) => nd.takeAlongAxis(a, [scattered(side)], { axis: 0 })),
  booleanMask: on((a, _, side) => nd.booleanMask(a, alternate(side))),
  compress: on((a, _, side) => nd.compress(alternate(side), a, { axis: 1 })),
  unique: on((a) => nd.unique(a, { returnIndex: true, returnInverse: true, returnCounts: true })),
  histogram: on((a, b) => nd.histogram(a, { weights: b, density: true })),
  bincount: on((_a, _b, side) => nd.bincount(scattered(side), { weights: scattered(side) })),
  searchsorted: ({ matrix, input }) => {
    const [sorted, values] = [input(() => nd.linspace(-9, 9, 50)), matrix()];
    return () => nd.searchsorted(sorted, values);
  },
  defaultRng: on((a, _, side) => {
    const random = nd.defaultRng(1);
    const p = list(side, () => 1 / side);
    return nd.scope(() => [
      random.uniform(a.shape),
      random.normal(a.shape),
      random.integers(a.shape, { high: 9 }),
      random.permutation(a),
      random.choice(a, { shape: [3], replace: false, p }),
    ]);
  }),
  copyTo: into((a, flipped) => nd.copyTo(a, flipped)),
  scatterAdd: into((a, flipped, _, side) => nd.scatterAdd(a, scattered(side), flipped)),
  putAlongAxis: into((a, _, _b, side) => nd.putAlongAxis(a, [scattered(side)], 1, { axis: 0 })),
  "add over its operand": into((a, flipped, b) => nd.add(flipped, b, { out: a })),
  "matmul over its operand": into((a, flipped, b) => nd.matmul(flipped, b, { out: a })),
  "cumsum over its operand": into((a, flipped) => nd.cumsum(flipped, { axis: 0, out: a })),
};
