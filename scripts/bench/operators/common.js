// The operators of most networks, at sizes from vision models and encoders.
import { asInt64, constant, floats, integers, scalar } from "../single-node/cases.js";

const IMAGE = [1, 64, 56, 56];
const TOKENS = [1, 128, 768];
const SCORES = [1, 12, 128, 128];
const PADDED = { pads: [1, 1, 1, 1] };

/** A case whose first input is fed, and whose others are weights. Each is a shape of floats, or else is given whole. */
function layer(name, [x, ...others], attributes, rest) {
  const inputs = (draw) => [
    draw(Float32Array, x),
    ...others.map((input) => (Array.isArray(input) ? constant(draw(Float32Array, input)) : input)),
  ];
  return { name, op: name.split(",")[0], attributes, inputs, ...rest };
}

/** A case whose inputs are all fed, and are positive. */
function ofArrays(name, shapes, attributes) {
  const inputs = (draw) => shapes.map((shape) => draw(Float32Array, shape, 0.5, 2));
  return { name, op: name.split(",")[0], attributes, inputs };
}

const doubling = (mode, attributes) => [[[1, 64, 40, 40], null, floats(1, 1, 2, 2)], { mode, ...attributes }];
const indices = (draw, shape, extent) => asInt64(draw(Int32Array, shape, 0, extent));

export const CASES = [
  layer("Conv, 3 by 3", [IMAGE, [64, 64, 3, 3], [64]], PADDED),
  layer("Conv, pointwise", [IMAGE, [128, 64, 1, 1], [128]]),
  layer("Conv, depthwise", [IMAGE, [64, 1, 3, 3], [64]], { ...PADDED, group: 64 }),
  layer(
    "Conv, 7 by 7 with strides",
    [
      [1, 3, 224, 224],
      [32, 3, 7, 7],
    ],
    { strides: [2, 2], pads: [3, 3, 3, 3] },
  ),
  layer("Conv, one axis", [[1, 80, 1000], [128, 80, 3], [128]], { pads: [1, 1] }),
  layer("ConvTranspose", [[1, 64, 28, 28], [64, 32, 4, 4], [32]], { ...PADDED, strides: [2, 2] }),
  layer("ConvTranspose, one axis", [[1, 128, 200], [128, 64, 16], [64]], { pads: [4, 4], strides: [8] }),
  layer("Conv, depthwise 7 by 7", [[1, 96, 28, 28], [96, 1, 7, 7], [96]], { pads: [3, 3, 3, 3], group: 96 }),
  layer("MaxPool, 2 by 2", [IMAGE], { kernel_shape: [2, 2], strides: [2, 2] }),
  layer("MaxPool, 5 by 5", [[1, 256, 20, 20]], { kernel_shape: [5, 5], pads: [2, 2, 2, 2] }),
  layer("Gemm, one row", [[1, 2048], [1000, 2048], [1000]], { transB: 1 }),
  layer("Gemm, one row, small", [[1, 512], [256, 512], [256]], { transB: 1 }),
  layer("Gemm, 64 rows", [[64, 512], [512, 512], [512]], { transB: 1 }),
  layer("MatMul, by weights", [TOKENS, [768, 768]]),
  ofArrays("MatMul, batched", [SCORES, [1, 12, 128, 64]]),
  ofArrays(
    "Einsum",
    [
      [12, 128, 64],
      [12, 128, 64],
    ],
    { equation: "hqd,hkd->hqk" },
  ),
  layer("MaxPool", [[1, 64, 112, 112]], { ...PADDED, kernel_shape: [3, 3], strides: [2, 2] }),
  layer("AveragePool", [IMAGE], { ...PADDED, kernel_shape: [3, 3] }),
  layer("GlobalAveragePool", [[1, 2048, 7, 7]]),
  layer(
    "Resize, nearest",
    ...doubling("nearest", { coordinate_transformation_mode: "asymmetric", nearest_mode: "floor" }),
  ),
  layer("Resize, nearest, to any size", [[1, 64, 25, 34], null, null, integers(1, 64, 50, 67)], { mode: "nearest" }),
  layer("Resize, linear", ...doubling("linear")),
  layer("Resize, cubic", ...doubling("cubic")),
  layer("BatchNormalization", [IMAGE, [64], [64], [64], floats(...new Array(64).fill(2))]),
  layer("InstanceNormalization", [IMAGE, [64], [64]]),
  layer("GroupNormalization", [IMAGE, [64], [64]], { num_groups: 8 }),
  layer("LayerNormalization", [TOKENS, [768], [768]]),
  layer("RMSNormalization", [TOKENS, [768]], {}, { opset: 23 }),
  layer("LpNormalization", [TOKENS]),
  layer("Softmax", [SCORES]),
  layer("Softmax, over channels", [IMAGE], { axis: 1 }),
  layer("LogSoftmax", [[32, 8000]]),
  layer("PRelu", [IMAGE, [64, 1, 1]]),
  ...["Relu", "LeakyRelu", "Sigmoid", "Tanh", "HardSwish", "Gelu", "Erf", "Elu", "Softplus", "Exp", "Sin"].map((op) =>
    layer(op, [IMAGE]),
  ),
  layer("Clip", [IMAGE, scalar(floats(0)), scalar(floats(0.5))]),
  layer("Pow", [TOKENS, scalar(floats(3))]),
  layer("Cast", [IMAGE], { to: 6 }),
  ofArrays("Log", [IMAGE]),
  ofArrays("Sqrt", [IMAGE]),
  ofArrays("Add", [IMAGE, IMAGE]),
  ofArrays("Mul, by channel", [IMAGE, [1, 64, 1, 1]]),
  ofArrays("Div, by row", [TOKENS, [1, 128, 1]]),
  ofArrays("Greater", [IMAGE, IMAGE]),
  layer("ReduceMean", [TOKENS, integers(-1)]),
  layer("ReduceSum, over tokens", [TOKENS, integers(1)]),
  layer("ReduceMax, over channels", [IMAGE, integers(1)]),
  layer("ReduceL2", [TOKENS, integers(-1)]),
  layer("ArgMax", [[32, 8000]], { axis: 1 }),
  layer("TopK, a few", [[1, 50000], integers(50)], {}, { outputs: 2 }),
  layer("TopK, a thousand", [[1, 50000], integers(1000)], {}, { outputs: 2 }),
  layer("CumSum", [TOKENS, scalar(integers(1))]),
  layer("Transpose, heads", [[1, 128, 12, 64]], { perm: [0, 2, 1, 3] }),
  layer("Transpose, channels last", [IMAGE], { perm: [0, 2, 3, 1] }),
  ofArrays("Concat", [IMAGE, IMAGE], { axis: 1 }),
  layer("Split", [[1, 128, 2304]], { axis: 2, num_outputs: 3 }, { outputs: 3 }),
  layer("Slice, every other", [IMAGE, integers(0, 0), integers(56, 56), integers(2, 3), integers(2, 2)]),
  layer("Pad", [IMAGE, integers(0, 0, 1, 1, 0, 0, 1, 1)]),
  layer("Pad, reflected", [IMAGE, integers(0, 0, 1, 1, 0, 0, 1, 1)], { mode: "reflect" }),
  layer("Tile", [[1, 64, 28, 28], integers(1, 1, 2, 2)]),
  layer("Expand", [[1, 1, 128, 128], integers(...SCORES)]),
  layer("DepthToSpace", [IMAGE], { blocksize: 2, mode: "CRD" }),
  layer("Trilu", [SCORES]),
  { name: "NonZero", op: "NonZero", inputs: (draw) => [draw(Int32Array, [300, 300], 0, 1.2)] },
  {
    name: "Gather, embeddings",
    op: "Gather",
    inputs: (draw) => [constant(draw(Float32Array, [4000, 768])), indices(draw, [1, 128], 4000)],
  },
  {
    name: "GatherElements",
    op: "GatherElements",
    attributes: { axis: 2 },
    inputs: (draw) => [draw(Float32Array, TOKENS), indices(draw, [1, 128, 256], 768)],
  },
  {
    name: "GatherND",
    op: "GatherND",
    inputs: (draw) => [draw(Float32Array, [64, 64, 32]), indices(draw, [2000, 2], 64)],
  },
];
