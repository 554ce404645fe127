import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";

/** Each is called with `int` as Number and as BigInt. */
const WITH_INTEGERS = [
  (int) => nd.ones([int(2), 3]),
  (int) => nd.eye(int(3), { k: int(1) }),
  (int) => nd.linspace(0, 1, int(4)),
  (int) => nd.defaultRng(1).permutation(int(5)),
  (int) => nd.defaultRng(1).choice(int(5), { shape: int(3) }),
  (int) => nd.bincount([int(1), int(2)], { minLength: int(5) }),
  (int, a) => a.slice(int(1), int(-1)),
  (int, a) => a.reshape([int(-1), int(2)]),
  (int, a) => a.transpose([int(1), int(0)]),
  (int, a) => nd.diag(a, { k: int(-1) }),
  (int, a) => nd.round(a, { decimals: int(-1) }),
  (int, a) => nd.trace(a, { offset: int(1), axis1: int(1), axis2: int(0) }),
  (int, a) => nd.tensordot(a, a, { axes: int(2) }),
  (int, a) => nd.tensordot(a, a, { axes: [int(0), [int(0)]] }),
  (int, a) => nd.histogram(a, { bins: int(3), range: [int(0), int(9)] }).counts,
  (int, a) => nd.percentile(a, int(50), { axis: int(1) }),
  (int, a) => nd.topk(a, int(2), { axis: int(0) }).values,
  (int, a) => nd.var(a, { ddof: int(1), axis: [int(0)] }),
  (int, a) => nd.norm(a, { ord: int(3), axis: int(-1) }),
  (int, a) => nd.cumsum(a, { axis: int(1) }),
  (int, a) => nd.softmax(a, { axis: int(0) }),
  (int, a) => nd.stack([a, a], { axis: int(1) }),
  (int, a) => nd.pad(a, [int(1), int(2)]),
  (int, a) => nd.tile(a, int(2)),
  (int, a) => nd.repeat(a, int(2), { axis: int(0) }),
  (int, a) => nd.roll(a, int(1), { axis: int(1) }),
  (int, a) => nd.take(a, int(1), { axis: int(1) }),
  (int, a) => nd.split(a, int(2), { axis: int(1) })[1],
  (int, a) => nd.arraySplit(a, [int(1)])[1],
  (int, a) => nd.moveaxis(nd.expandDims(a, int(0)), int(0), int(2)),
  (int, a) => nd.flip(nd.swapaxes(a, int(0), int(1)), { axis: int(0) }),
];

test(
  "a bigint is the integer that it equals",
  scoped(() => {
    const a = nd.arange(12, { dtype: "float32" }).reshape([3, 4]);
    for (const call of WITH_INTEGERS) expect(call(BigInt, a).toJSON(), String(call)).toEqual(call(Number, a).toJSON());
  }),
);

test(
  "what would have no effect is refused",
  scoped(() => {
    const a = nd.eye(2);
    for (const [call, message] of [
      [() => nd.ravel(a, { order: "f" }), /^ravel: got an argument too many, \{ order: … \}/],
      [() => nd.inv(a, { out: a }), /^inv: got an argument too many/],
      [() => nd.arange(0, 5, 1, 2, {}), /^arange: got an argument too many/],
      [() => nd.diag(a, { k: null }), /^diag: k/],
      [() => nd.var(a, { ddof: null }), /^var: ddof/],
      [() => nd.quantile(a, 0.5, { method: null }), /^quantile: method/],
    ]) {
      expect(call).toThrow(ndError("argument", message));
    }
    expect(() => nd.split(a, 2, { axis: null })).toThrow(ndError("index", /axis null is not an integer/));
  }),
);

test(
  "a function that is built from others names itself in their errors",
  scoped(() => {
    const [z, bools] = [nd.complex([[1]], 1), nd.array([true])];
    for (const [name, ...args] of [
      ...["unique", "pinv", "lexsort", "matrixRank"].map((name) => [name, z]),
      ...["lstsq", "isin", "union1d", "setdiff1d", "digitize"].map((name) => [name, z, [1]]),
      ["polysub", bools, bools],
      ["ptp", []],
      ["nanargmax", []],
      ["diff", Uint8Array.of(1), { prepend: 300 }],
      ["histogram2d", [NaN], [1]],
      ["logspace", -1e308, 1e308],
    ]) {
      expect(() => nd[name](...args)).toThrow(new RegExp(`^${name}: `));
    }
  }),
);

test("a habit from NumPy or from Math is told what to write", () => {
  expect(() => nd.sum([1], 0)).toThrow(ndError("argument", /write \{ axis: 0 \}/));
  expect(() => nd.max([1], 25)).toThrow(ndError("argument", /use maximum/));
  expect(() => nd.histogram([1], { bins: "auto" })).toThrow(ndError("argument", /a number of bins or a list of edges/));
});
