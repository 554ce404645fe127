// The passes of quantized models. Each case is compared with itself as written: with every value an output, nothing fuses.
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { expectClose, randomArray, seeded } from "../support/helpers.js";
import { integers, model, namesIn, randomTensor, scalar, tensor, withSession } from "./models.js";

const random = seeded(1);
const signed = (...shape) => randomTensor(random, shape, -127, 128, "int8");
const W_SCALES = [0.002, 0.003, 0.001, 0.004, 0.0025, 0.0015];
const [X_SCALE, Y_SCALE] = [1 / 128, 0.011];

const CONSTANTS = {
  xs: scalar(X_SCALE),
  xz: tensor("uint8", [], [120]),
  ys: scalar(Y_SCALE),
  yz: tensor("uint8", [], [100]),
  signedZero: tensor("int8", [], [-3]),
  ws: tensor("float32", [6], W_SCALES),
  wz: tensor("int8", [6], [0, 1, -2, 0, 3, 0]),
  one: scalar(0.003),
  b: randomTensor(random, [6], -3000, 3000, "int32"),
  bs: tensor(
    "float32",
    [6],
    W_SCALES.map((scale) => scale * X_SCALE),
  ),
  floats: randomTensor(random, [6]),
  filters: signed(6, 4, 3, 3),
  matrix: signed(7, 6),
  square: signed(6, 6),
  transposed: signed(6, 7),
  low: scalar(-0.3),
  high: scalar(0.4),
  nothing: tensor("float32", [0], []),
};

const INPUT = ["q = QuantizeLinear x xs xz", "d = DequantizeLinear q xs xz"];
const RESULT = "y = QuantizeLinear r ys yz";
const weights = (name, axis) => [`w = DequantizeLinear ${name} ws wz`, { axis }];
const BIAS = ["c = DequantizeLinear b bs", { axis: 0 }];
const OTHER = ["n = Neg x", "p = QuantizeLinear n ys yz", "e = DequantizeLinear p ys yz"];
const IMAGE = [2, 4, 5, 7];
const DYNAMIC = ["q, qs, qz = DynamicQuantizeLinear x", "ss = Mul qs one"];

/** The shape of `x`, the nodes, and those of the loaded graph but for QuantizeLinear, with Q and DQ for short. */
// biome-ignore format: a case to two lines
const CASES = {
  "a convolution with a scale for each filter, a bias and a clip": [IMAGE,
    [...INPUT, weights("filters", 0), BIAS, ["a = Conv d w c", { pads: [1, 0, 1, 2] }], "r = Clip a low high", RESULT], "DQ+Conv+Clip+Q"],
  "a convolution whose bias is floats": [IMAGE,
    [...INPUT, weights("filters", 0), "a = Conv d w floats", "r = Relu a", RESULT], "DQ+Conv+Relu"],
  "a bias that has another scale than the sums": [IMAGE,
    [...INPUT, weights("filters", 0), "c = DequantizeLinear b ys", "y = Conv d w c"], "DQ+Conv"],
  "quantizers without zero points": [IMAGE,
    ["q = QuantizeLinear x xs", "d = DequantizeLinear q xs", "w = DequantizeLinear filters one", "r = Conv d w", "y = QuantizeLinear r ys"], "DQ+Conv+Q"],
  "a product that stays in floats, with what follows it": [[2, 3, 7],
    [...INPUT, weights("matrix", 1), "a = MatMul d w", "r = Add a floats", "y = Tanh r"], "DQ+MatMul+Add+Tanh"],
  "weights with a scale for each row are not fused": [[3, 6],
    [...INPUT, weights("square", 0), "r = MatMul d w", RESULT], "DQ MatMul"],
  "a product of two inputs, to signed bytes": [[2, 5, 5],
    [...INPUT, ...OTHER, "r = MatMul d e", "y = QuantizeLinear r ys signedZero"], "Neg DQ+MatMul+Q"],
  "a transposed Gemm": [[7, 3],
    [...INPUT, weights("transposed", 0), BIAS, ["r = Gemm d w c", { transA: 1, transB: 1 }], RESULT], "DQ+Gemm+Q"],
  "a Gemm that scales its bias is not fused": [[3, 7],
    [...INPUT, weights("matrix", 1), BIAS, ["r = Gemm d w c", { beta: { float: 9 } }], RESULT], "DQ Gemm"],
  "a sum and a ReLU": [IMAGE, [...INPUT, "a = Add d d", "r = Relu a", RESULT], "DQ+Add+Relu+Q"],
  "an elementwise product": [IMAGE, [...INPUT, ...OTHER, "r = Mul d e", RESULT], "Neg DQ+Mul+Q"],
  "a sum to another dtype is not fused": [IMAGE, [...INPUT, "r = Add d d", "y = QuantizeLinear r ys signedZero"], "DQ Add"],
  "an activation": [IMAGE, [...INPUT, "r = HardSwish d", "y = QuantizeLinear r ys signedZero"], "DQ+HardSwish+Q"],
  "an average pool": [IMAGE, [...INPUT, ["r = AveragePool d", { kernel_shape: [2, 3] }], RESULT], "DQ+AveragePool+Q"],
  "a global average pool": [IMAGE, [...INPUT, "r = GlobalAveragePool d", RESULT], "DQ+GlobalAveragePool+Q"],
  "a concatenation": [IMAGE, [...INPUT, ...OTHER, ["r = Concat d e", { axis: 1 }], RESULT], "Neg DQ+Concat+Q"],
  "a maximum pool, and then a new scale": [IMAGE, [...INPUT, ["r = MaxPool d", { kernel_shape: [2, 3] }], RESULT], "MaxPool DQ+Q"],
  "a transposition at one scale": [IMAGE, [...INPUT, "r = Transpose d", "y = QuantizeLinear r xs xz"], "Transpose DQ+Q"],
  "a gather dequantizes only what it takes": [[3, 7], [...INPUT, "y = Gather d rows"], "Gather+DQ"],
  "a dynamic convolution with its return to floats, and nodes that keep its channels last": [IMAGE,
    [...DYNAMIC, "i = ConvInteger q filters qz", ["f = Cast i", { to: 1 }], "m = Mul f ss", "r = Relu m", "s = Sub r row", ["y = Concat r s", { axis: -2 }]],
    "DynamicQ ConvInteger+Cast+Mul+Relu Sub Concat"],
  "a clip without a lower bound, after a layer whose channels are not last": [[2, 4, 3, 3],
    [...INPUT, "w = DequantizeLinear filters one", "a = Conv d w", "n = Neg a", "y = Clip n _ high"], "DQ+Conv Neg Clip"],
  "a concatenation with an empty part of another shape, after a layer": [IMAGE,
    [...INPUT, "w = DequantizeLinear filters one", "a = Conv d w", ["y = Concat nothing a", { axis: 1 }]], "DQ+Conv Concat"],
  "a concatenation with an empty part, between quantizers": [IMAGE,
    [...INPUT, "p = QuantizeLinear nothing ys yz", "e = DequantizeLinear p ys yz", ["r = Concat e d", { axis: 1 }], RESULT], "DQ+Concat+Q"],
  "a Gemm of a vector": [[7], [...INPUT, weights("matrix", 1), "y = Gemm d w"], "DQ+Gemm"],
  "a dynamic product with what follows it": [[2, 3, 7],
    ["a = com.microsoft.DynamicQuantizeMatMul x matrix ws wz floats", "r = Mul a floats", "y = Relu r"], "com.microsoft.DynamicQuantizeMatMul+Mul+Relu"],
};

test.for(Object.entries(CASES))("%s", async ([, [shape, nodes, expectedNodes]]) => {
  const constants = { ...CONSTANTS, rows: integers(2, 0), row: randomTensor(random, [5]) };
  const run = (session) => {
    const { y } = session.run({ x: randomArray(seeded(2), shape, "float32") });
    return { type: [y.dtype, y.shape], values: y.toTypedArray() };
  };
  const outputs = nodes.map((node) => [node].flat()[0].split(/,| =/)[0]);
  // A layer still takes in the DequantizeLinear before it, unless something stands between.
  const parted = nodes.flatMap((node) => {
    const [text, attributes] = [node].flat();
    const [, name, rest] = /^(\w+) = (DequantizeLinear .*)/.exec(text) ?? [];
    return name ? [[`${name}0 = ${rest}`, attributes], `${name} = Sum ${name}0`] : [node];
  });
  const expected = await withSession(model({ nodes: parted, weights: constants, outputs }), run);
  await withSession(model({ nodes, weights: constants }), (session, graph) => {
    const short = namesIn(graph).map((name) => name.replace("DequantizeLinear", "DQ").replace("QuantizeLinear", "Q"));
    expect(short.filter((name) => name !== "Q").join(" ")).toBe(expectedNodes);
    const { type, values } = run(session);
    expect(type).toEqual(expected.type);
    if (type[0] === "float32") expectClose(values, expected.values, 1e-5);
    else expect(values.filter((value, at) => Math.abs(value - expected.values[at]) > 1)).toHaveLength(0);
    expect(new Set(values).size).toBeGreaterThan(3);
  });
});

test("QLinearReduceMean, which the peer lacks, is the mean between its quantizers", async () => {
  const nodes = [["y = com.microsoft.QLinearReduceMean x xs xz ys yz", { axes: [1], keepdims: 0 }]];
  await withSession(model({ nodes, inputs: { x: ["uint8"] }, weights: CONSTANTS }), (session) => {
    const { y } = session.run({ x: nd.array(Uint8Array.of(0, 100, 250, 240), { shape: [2, 2] }) });
    expect(y.toArray()).toEqual([50, 245].map((mean) => Math.round(((mean - 120) * X_SCALE) / Y_SCALE) + 100));
  });
});
