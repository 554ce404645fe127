// Each model runs twice: with its weights as constants, which the passes rewrite, and as inputs, which they cannot.
import { expect, test } from "vitest";
import { decodeMessage } from "../../src/onnx/protobuf.js";
import { TENSOR } from "../../src/onnx/schema.js";
import { tensorReader } from "../../src/onnx/tensor.js";
import { expectClose, randomArray, seeded } from "../support/helpers.js";
import { floats, integers, message, model, namesIn, randomTensor, scalar, tensor, withSession } from "./models.js";

const random = seeded(1);
const some = (...shape) => randomTensor(random, shape);
const statistics = (count) => ({
  s: some(count),
  t: some(count),
  m: some(count),
  v: randomTensor(random, [count], 0.5, 2),
});
const lastAxis = { axes: [-1] };

const GELU = ["g1 = Div h root", "g2 = Erf g1", "g3 = Add g2 one", "g4 = Mul h g3", "y = Mul g4 half"];
const GELU_CONSTANTS = { root: scalar(Math.SQRT2), one: scalar(1), half: scalar(0.5) };

function layerNormalization(axes) {
  return [
    ["a = ReduceMean x", axes],
    "c = Sub x a",
    "p = Pow c two",
    ["q = ReduceMean p", axes],
    "r = Add q small",
    "d = Sqrt r",
    "n = Div c d",
    "o = Mul s n",
    "y = Add o t",
  ];
}

const QUANTIZED = ["q, qs, qz = DynamicQuantizeLinear x", "ss = Mul qs ws", "i = MatMulInteger q w qz wz"];
const QUANTIZED_WEIGHTS = {
  w: randomTensor(random, [9, 5], -127, 127, "int8"),
  wz: randomTensor(random, [5], -3, 3, "int8"),
  ws: randomTensor(random, [5], 0.001, 0.01),
  b: some(5),
};

const CASES = {
  "a convolution is fused with normalization, constants by channel and an activation": {
    shape: [2, 4, 5, 5],
    nodes: [
      ["a = Conv x w b", { group: 2 }],
      "c = BatchNormalization a s t m v",
      "d = Mul k c",
      "e = Add d z",
      "y = Clip e low high",
    ],
    weights: {
      w: some(6, 2, 3, 3),
      b: some(6),
      ...statistics(6),
      k: some(1, 6, 1, 1),
      z: some(6, 1, 1),
      low: scalar(-0.2),
      high: scalar(0.3),
    },
    ops: ["Conv+BatchNormalization+Mul+Add+Clip"],
  },
  "a product takes in the bias of a GELU that has one": {
    shape: [2, 3, 4],
    nodes: [
      ["a = com.microsoft.FusedMatMul x w", { alpha: { float: 0.5 }, transB: 1 }],
      "y = com.microsoft.BiasGelu a b",
    ],
    weights: { w: some(5, 4), b: some(5) },
    ops: ["com.microsoft.FusedMatMul+com.microsoft.BiasGelu"],
  },
  "nothing is folded past the activation that a layer has of its own": {
    shape: [3, 4],
    nodes: [["a = com.microsoft.FusedGemm x w b", { activation: "Relu" }], "y = Add a b"],
    weights: { w: some(4, 5), b: some(5) },
    ops: ["Add", "com.microsoft.FusedGemm"],
  },
  "a transposed convolution in groups is fused as a plain one is": {
    shape: [1, 4, 3, 3],
    nodes: [["a = ConvTranspose x w", { group: 2 }], "c = BatchNormalization a s t m v", "y = LeakyRelu c"],
    weights: { w: some(4, 3, 2, 2), ...statistics(6) },
    ops: ["ConvTranspose+BatchNormalization+LeakyRelu"],
  },
  "a constant along the width is no bias, though it is as long as the channels": {
    shape: [1, 3, 3, 3],
    nodes: ["a = Conv x w", "y = Add a z"],
    weights: { w: some(3, 3, 1, 1), z: some(3) },
    ops: ["Add", "Conv"],
  },
  "a constant with more axes than the result is left alone": {
    shape: [1, 3, 3],
    nodes: ["a = Conv x w", "y = Add a z"],
    weights: { w: some(3, 3, 1), z: some(1, 1, 3, 1) },
    ops: ["Add", "Conv"],
  },
  "a result with two readers, or that is an output, is kept": {
    shape: [3, 4],
    nodes: ["a = MatMul x w", "c = Relu a", "d = Add a c", "e = MatMul d w", "y = Relu e"],
    outputs: ["y", "e"],
    weights: { w: some(4, 4) },
    ops: ["Add", "MatMul", "Relu"],
  },
  "a vector's product gains the axes of its bias": {
    shape: [4],
    nodes: ["a = MatMul x w", "c = Add b a", "y = Tanh c"],
    weights: { w: some(4, 3), b: some(1, 1, 3) },
    ops: ["MatMul+Add+Tanh"],
  },
  "Gemm keeps its factors and transposes": {
    shape: [3, 4],
    nodes: [
      ["a = Gemm x w b", { transB: 1, alpha: { float: 0.5 }, beta: { float: 3 } }],
      "y = BatchNormalization a s t m v",
    ],
    weights: { w: some(5, 4), b: some(1, 5), ...statistics(5) },
    ops: ["Gemm+BatchNormalization"],
  },
  "normalization after a product of unknown rank is not taken for that of its columns": {
    shape: [2, 4, 4],
    nodes: ["a = MatMul x w", "y = BatchNormalization a s t m v"],
    weights: { w: some(4, 4), ...statistics(4) },
    ops: ["BatchNormalization", "MatMul"],
  },
  "constants are folded before weights are packed": {
    shape: [3, 4],
    nodes: ["r = Reshape w shape", "u = Transpose r", "h = MatMul x u", ...GELU],
    weights: { w: some(20), shape: integers(5, -1), ...GELU_CONSTANTS },
    ops: ["MatMul+Gelu"],
  },
  "GELU with other constants is not GELU": {
    shape: [7],
    nodes: ["h = Neg x", ...GELU],
    weights: { ...GELU_CONSTANTS, root: scalar(1.41) },
    ops: ["Add", "Div", "Erf", "Mul", "Neg"],
  },
  "GELU by tanh": {
    shape: [7],
    nodes: [
      "a = Pow x three",
      "b = Mul a c1",
      "c = Add x b",
      "d = Mul c c2",
      "e = Tanh d",
      "f = Add e one",
      "g = Mul x half",
      "y = Mul g f",
    ],
    weights: { three: scalar(3), c1: scalar(0.044715), c2: scalar(0.7978845608), one: scalar(1), half: scalar(0.5) },
    ops: ["Gelu"],
  },
  "a convolution is fused with a swish, which reads its result twice": {
    shape: [1, 3, 5],
    nodes: ["a = Conv x w", "s = Sigmoid a", "h = Mul s a", "b = Mul h quick", "g = Sigmoid b", "y = Mul h g"],
    weights: { w: some(2, 3, 1), quick: scalar(1.702) },
    ops: ["Conv+Swish", "Swish"],
  },
  "hard swish": {
    shape: [7],
    nodes: ["a = Add x three", "b = Clip a zero six", "c = Mul x b", "y = Div c six"],
    weights: { three: scalar(3), zero: scalar(0), six: scalar(6) },
    ops: ["HardSwish"],
  },
  "layer normalization of rows of one element, which broadcast to its scale": {
    shape: [3, 1],
    nodes: layerNormalization(lastAxis),
    weights: { two: scalar(2), small: scalar(0.01), s: some(8), t: some(8) },
    ops: ["LayerNormalization"],
  },
  "layer normalization": {
    shape: [2, 3, 8],
    nodes: layerNormalization(lastAxis),
    weights: { two: scalar(2), small: scalar(0.01), s: some(8), t: some(8) },
    ops: ["LayerNormalization"],
  },
  "the same steps over another axis are not layer normalization": {
    shape: [8, 8],
    nodes: layerNormalization({ axes: [0] }),
    weights: { two: scalar(2), small: scalar(0.01), s: some(8), t: some(8) },
    ops: ["Add", "Div", "Mul", "Pow", "ReduceMean", "Sqrt", "Sub"],
  },
  "a quantized product is fused with its return to floats": {
    shape: [2, 3, 9],
    nodes: [...QUANTIZED, ["f = Cast i", { to: 1 }], "e = Mul f ss", "h = Add b e", ...GELU],
    weights: { ...QUANTIZED_WEIGHTS, ...GELU_CONSTANTS },
    ops: ["DynamicQuantizeLinear", "MatMulInteger+Cast+Mul+Add+Gelu"],
  },
  "a quantized product alone": {
    shape: [3, 9],
    nodes: QUANTIZED,
    outputs: ["i"],
    weights: QUANTIZED_WEIGHTS,
    ops: ["DynamicQuantizeLinear", "MatMulInteger"],
  },
};

test.for(Object.entries(CASES))("%s", async ([, { shape, nodes, weights, outputs, ops }]) => {
  const input = () => randomArray(seeded(2), shape, "float32");
  const contents = (results) =>
    Object.values(results).map((a) => ({ type: [a.dtype, a.shape], data: a.toTypedArray() }));
  const inputs = Object.fromEntries(["x", ...Object.keys(weights)].map((name) => [name, []]));
  const expected = await withSession(model({ nodes, inputs, outputs }), (session) => {
    const read = ([name, { tensor }]) => [name, tensorReader(decodeMessage(message(tensor), TENSOR))()];
    return contents(session.run({ x: input(), ...Object.fromEntries(Object.entries(weights).map(read)) }));
  });
  await withSession(model({ nodes, weights, outputs }), (session, graph) => {
    expect([...new Set(namesIn(graph))].sort()).toEqual(ops);
    contents(session.run({ x: input() })).forEach(({ type, data }, index) => {
      expect(type).toEqual(expected[index].type);
      expectClose(data, expected[index].data, 1e-5);
    });
  });
});

test("normalization on its own is one loop with its activation", async () => {
  const nodes = ["a = BatchNormalization x s t m v", "y = LeakyRelu a"];
  await withSession(model({ nodes, weights: statistics(3) }), (session) => {
    expect(session.profile({ x: randomArray(seeded(2), [2, 3, 70], "float32") })).toHaveLength(1);
  });
});

test("shape arithmetic is done when a shape is planned for, and not at each run", async () => {
  const nodes = [
    "s = Shape x",
    "n = Gather s first",
    ["t = Concat rest n", { axis: 0 }],
    "z = ConstantOfShape t",
    "r = Reshape x t",
    "y = Add r z",
  ];
  await withSession(model({ nodes, weights: { first: integers(0), rest: integers(2) } }), (session) => {
    const nodesRun = [3, 3, 4, 500, 500, 3].map((rows) => {
      expect(session.run({ x: floats(new Float32Array(rows * 2), [rows, 2]) }).y.shape).toEqual([2, rows]);
      return session.stats().nodesRun;
    });
    // A large constant is filled in at each run, and not kept.
    expect(nodesRun).toEqual([1, 1, 1, 2, 2, 1]);
  });
});

test("a branch that is inlined may list its weights among its inputs, as older models do", async () => {
  const branch = { nodes: ["a = Add x w"], inputs: { w: ["float32"] }, weights: { w: scalar(2) }, outputs: ["a"] };
  const nodes = [["y = If c", { then_branch: branch, else_branch: branch }]];
  await withSession(model({ nodes, weights: { c: tensor("bool", [], [1]) } }), (session) => {
    expect(session.run({ x: floats([1]) }).y.toArray()).toEqual([3]);
  });
});

test("a branch reads outer values, may fail only if it is taken, and is inlined if the condition is constant", async () => {
  const branches = {
    then_branch: { nodes: ["a = Neg h"], outputs: ["a", "h"] },
    else_branch: { nodes: ["a = Reshape w bad"], outputs: ["a", "w"] },
  };
  const nodes = ["h = Abs x", ["p, q = If c", branches], "r = Add p p", "y = Add r q"];
  const weights = { w: scalar(1), bad: integers(5) };
  await withSession(model({ nodes, weights, inputs: { x: ["float32"], c: [] } }), (session) => {
    const run = (c) => session.run({ x: floats([-1, 2]), c: floats(c).astype("bool") }).y.toArray();
    expect(run(1)).toEqual([-1, -2]);
    expect(() => run(0)).toThrow(/Reshape node "a"/);
    expect(() => run([1, 1])).toThrow(/If node "p".*must be one number/);
    expect(run([1])).toEqual([-1, -2]);
  });
  await withSession(model({ nodes, weights: { ...weights, c: tensor("bool", [], [2]) } }), (session, graph) => {
    expect(namesIn(graph)).toContain("Neg");
    expect(namesIn(graph)).not.toContain("If");
    expect(session.run({ x: floats([-1, 2]) }).y.toArray()).toEqual([-1, -2]);
  });
});
