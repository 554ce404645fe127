// Lists and typed arrays in place of arrays, checked on each row of the table of samples.
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import * as nn from "../../src/nn/index.js";
import { ndError, scoped } from "../support/helpers.js";
import { functionOf, inputsOf, leavesOf, refusesDType, SAMPLES } from "../support/samples.js";

const VARIANT = { side: 5, dtype: "float64", layout: "c" };

const describe = (a) => ({ dtype: a.dtype, shape: a.shape, values: a.toTypedArray() });
const described = (result) => leavesOf(result).map((leaf) => (leaf instanceof nd.NDArray ? describe(leaf) : leaf));
const usedBytes = () => nd.memory().usedBytes;

/** Lists that `array` reads as this array: of typed rows, unless plain values give the same dtype. */
function asLists(a) {
  if (["float64", "int64", "bool", "complex128"].includes(a.dtype)) return a.toArray();
  return a.ndim === 1 ? a.toTypedArray() : Array.from(a, asLists);
}

const NOT_FOR_LISTS = [
  // These rows use an input as an array themselves.
  ...["defaultRng", "transpose", "reshape", "slice", "astype", "repeat, by an array"],
  // To `block`, a list is an arrangement of blocks.
  "block",
];
const NAMES = Object.keys(SAMPLES).filter(
  (name) => SAMPLES[name].inputs.length > 0 && !SAMPLES[name].writes && !NOT_FOR_LISTS.includes(name),
);

/** The first variant whose dtype the row takes, with its inputs and result. */
function eagerCallOf(sample) {
  for (const dtype of ["float64", "int32"]) {
    const variant = { ...VARIANT, dtype };
    const inputs = inputsOf(sample, variant);
    try {
      return { variant, inputs, expected: described(functionOf(sample, variant)(...inputs)) };
    } catch (error) {
      if (!refusesDType(error)) throw error;
    }
  }
  throw new Error("the row takes neither dtype");
}

test.each(NAMES)(
  "%s takes lists as it takes arrays, eagerly and compiled, and frees what it makes of them",
  scoped((name) => {
    const sample = SAMPLES[name];
    const { variant, inputs, expected } = eagerCallOf(sample);
    const call = functionOf(sample, variant);
    const lists = inputs.map(asLists);
    expect(described(nd.compile(call)(...lists))).toEqual(described(nd.compile(call)(...inputs)));

    const before = usedBytes();
    const result = sample.isComposite ? nd.scope(() => call(...lists)) : call(...lists);
    expect(described(result)).toEqual(expected);
    for (const leaf of leavesOf(result)) leaf?.dispose?.();
    expect(usedBytes()).toBe(before);
  }),
);

test(
  "a list has the dtype that array gives it, and only a scalar is weak",
  scoped(() => {
    const a = nd.ones(2, { dtype: "float32" });
    const sums = [1, [1, 2], [true, false], [1n, 2n], Int16Array.of(1, 2)].map((b) => nd.add(a, b));
    expect(sums.map(({ dtype }) => dtype)).toEqual(["float32", "float64", "float32", "float64", "float32"]);
    expect(nd.sum(Uint8Array.of(200, 200)).item()).toBe(400n);
    expect(nd.concatenate([[1], Float32Array.of(2), a]).toArray()).toEqual([1, 2, 1, 1]);
    expect(nd.einsum("i,i", a, Float32Array.of(2, 3)).item()).toBe(5);
    expect(nd.defaultRng(1).permutation([7, 7]).toArray()).toEqual([7, 7]);
    expect(
      nd
        .defaultRng(1)
        .choice([7, 8], { p: [0, 1] })
        .item(),
    ).toBe(8);
  }),
);

test(
  "a list that is written into an array takes its dtype, if the values fit",
  scoped(() => {
    const a = nd.zeros(2, { dtype: "int64" });
    nd.copyTo(a, [1, 2n ** 60n + 1n]);
    nd.scatterAdd(a, [0, 0], [2, 3]);
    expect(a.toArray()).toEqual([6n, 2n ** 60n + 1n]);
    expect(() => nd.scatterAdd(a, [0], [0.5])).toThrow(ndError("dtype", /int64 cannot hold 0.5/));
    expect(() => nd.putAlongAxis(a, [0], Float32Array.of(1))).toThrow(ndError("dtype", /values of float32/));
    expect(() => nd.copyTo(nd.zeros(1, { dtype: "uint8" }), [300])).toThrow(ndError("dtype", /300 is out of range/));
  }),
);

test(
  "a layer's parameters in lists take the dtype of its input",
  scoped(() => {
    const float32 = (data) => nd.array(data, { dtype: "float32" });
    const x = float32([[1, 2, 4]]);
    for (const call of [
      (given) => nn.layerNorm(x, given([1, 2, 3]), given([0, 1, 0])),
      (given) => nn.conv(x.slice(null), given([[[1, -1]]]), given([2])),
      (given) => nn.crossEntropy(x, [1], { weight: given([1, 2, 3]) }),
      (given) => nn.crossEntropy(x, given([[0.5, 0.25, 0.25]])),
    ]) {
      expect(call((list) => list).toJSON()).toEqual(call(float32).toJSON());
    }
  }),
);

test(
  "lists are constants under grad and in a graph",
  scoped(() => {
    const f = (ops, x) => ops.sum(ops.multiply(ops.matmul([[1, 2]], x), ops.concatenate([[3], Int8Array.of(4)])));
    expect(
      nd
        .grad((x) => f(nd, x))(nd.eye(2))
        .toArray(),
    ).toEqual([
      [3, 4],
      [6, 8],
    ]);
    const graph = new nd.Graph();
    graph.output("y", f(graph, graph.input("x", { dtype: "float64", shape: [2, 2] })));
    const session = new nd.Session(graph);
    for (const pass of ["cold", "warm"]) expect(session.run({ x: nd.eye(2) }).y.item(), pass).toBe(11);
  }),
);

test(
  "a mistake names the argument, and leaves nothing allocated",
  scoped(() => {
    const a = nd.ones(2);
    const before = usedBytes();
    for (const [call, code, message] of [
      [() => nd.add([1, 2], [1, 2, 3]), "shape", /^add: /],
      [() => nd.matmul([[1]], [[1], [2, 3]]), "shape", /^matmul: b: the lists are ragged/],
      [() => nd.stack([[1], ["2"]]), "dtype", /^stack: item 1: an element must be/],
      [() => nd.solve([[1]], "1"), "argument", /^solve: b must be an ndwasm array, a list or a typed array, got "1"/],
      [() => nd.sum([1, 2], { axis: 1 }), "index", /^sum: /],
      [() => nd.sum([a, a]), "dtype", /^sum: the array: an element must be/],
      [() => nd.add(a, [1, 2], { out: [0, 0] }), "argument", /^add: out must be an ndwasm array/],
      [() => nd.copyTo([0, 0], a), "argument", /^copyTo: the destination must be an ndwasm array/],
      [() => nd.scatterAdd([0, 0], [0], 1), "argument", /^scatterAdd: the array must be an ndwasm array/],
      [() => nn.conv([[[1]]], null), "argument", /^conv: weights must be an ndwasm array/],
    ]) {
      expect(call).toThrow(ndError(code, message));
      expect(usedBytes(), String(call)).toBe(before);
    }
  }),
);
