// Operators on quantized bytes, at sizes from vision models and encoders.
import { constant, floats, scalar } from "../single-node/cases.js";

const IMAGE = [1, 64, 56, 56];
const TOKENS = [1, 128, 768];
const PADDED = { pads: [1, 1, 1, 1] };
/** One step of a byte. */
const STEP = 1 / 128;

const scale = (value) => scalar(floats(value));
const zero = (value, Type = Uint8Array) => constant({ values: Type.of(value), shape: [] });
const bytes = (draw, shape) => draw(Uint8Array, shape, 0, 256);
const weights = (draw, shape) => constant(draw(Int8Array, shape, -127, 128));
const quantized = (draw, shape) => [bytes(draw, shape), scale(0.02), zero(120)];
const scaled = (draw, shape) => [weights(draw, shape), scale(0.001), zero(0, Int8Array)];
const RESULT = [scale(0.04), zero(128)];

function node(name, inputs, attributes, rest) {
  const type = name.split(",")[0];
  const isStandard = /^((Dynamic|De)?[qQ]uantizeLinear|(Conv|MatMul)Integer|QLinear(Conv|MatMul))$/.test(type);
  return { name, op: isStandard ? type : `com.microsoft.${type}`, inputs, attributes, ...rest };
}

const toBytes = (name, inputs, attributes, rest) => node(name, inputs, attributes, { tolerance: STEP, ...rest });
const unary = (name, shape, attributes) => toBytes(name, (draw) => [...quantized(draw, shape), ...RESULT], attributes);
const binary = (name, a, b) => toBytes(name, (draw) => [...quantized(draw, a), ...quantized(draw, b), ...RESULT]);

function convolutions(kind, shape, filters, attributes) {
  const biases = (draw) => constant(draw(Int32Array, [filters[0]], -999, 999));
  return [
    node(
      `ConvInteger, ${kind}`,
      (draw) => [bytes(draw, shape), constant(bytes(draw, filters)), zero(120), zero(128)],
      attributes,
    ),
    toBytes(
      `QLinearConv, ${kind}`,
      (draw) => [...quantized(draw, shape), ...scaled(draw, filters), ...RESULT, biases(draw)],
      attributes,
    ),
  ];
}

const fiveTimes = (input) => Array.from({ length: 5 }, () => input);

export const CASES = [
  ...convolutions("3 by 3", IMAGE, [64, 64, 3, 3], PADDED),
  ...convolutions("pointwise", IMAGE, [128, 64, 1, 1]),
  ...convolutions("depthwise", IMAGE, [64, 1, 3, 3], { ...PADDED, group: 64 }),
  ...convolutions("16 groups", IMAGE, [64, 4, 3, 3], { ...PADDED, group: 16 }),
  ...convolutions("first layer", [1, 3, 224, 224], [32, 3, 3, 3], { ...PADDED, strides: [2, 2] }),
  node("MatMulInteger", (draw) => [bytes(draw, TOKENS), weights(draw, [768, 768]), zero(120)]),
  node("MatMulInteger, one row", (draw) => [bytes(draw, [1, 2048]), weights(draw, [2048, 1000]), zero(120)]),
  node("MatMulInteger, batched", (draw) => [
    bytes(draw, [12, 128, 64]),
    bytes(draw, [12, 64, 128]),
    zero(120),
    zero(130),
  ]),
  toBytes("QLinearMatMul", (draw) => [...quantized(draw, TOKENS), ...scaled(draw, [768, 768]), ...RESULT]),
  toBytes("QLinearMatMul, batched", (draw) => [
    ...quantized(draw, [12, 128, 128]),
    ...quantized(draw, [12, 128, 64]),
    scale(1),
    zero(128),
  ]),
  toBytes("QGemm, one row", (draw) => [...quantized(draw, [1, 2048]), ...scaled(draw, [1000, 2048]), null, ...RESULT], {
    transB: 1,
  }),
  node("DynamicQuantizeMatMul", (draw) => [draw(Float32Array, TOKENS), ...scaled(draw, [768, 768])]),
  node("MatMulIntegerToFloat", (draw) => [
    bytes(draw, TOKENS),
    weights(draw, [768, 768]),
    scale(0.02),
    scale(0.001),
    zero(120),
  ]),
  toBytes("QuantizeLinear", (draw) => [draw(Float32Array, IMAGE), scale(0.01), zero(120)]),
  toBytes("QuantizeLinear, by channel", (draw) => [
    draw(Float32Array, IMAGE),
    constant(draw(Float32Array, [64], 0.005, 0.01)),
  ]),
  node("DequantizeLinear", (draw) => quantized(draw, IMAGE)),
  toBytes("DynamicQuantizeLinear", (draw) => [draw(Float32Array, TOKENS)], {}, { outputs: 3 }),
  binary("QLinearAdd", IMAGE, IMAGE),
  binary("QLinearAdd, a bias", TOKENS, [768]),
  binary("QLinearMul", IMAGE, IMAGE),
  binary("QLinearMul, by channel", IMAGE, [1, 64, 1, 1]),
  unary("QLinearSigmoid", IMAGE),
  unary("QLinearLeakyRelu", IMAGE),
  unary("QLinearAveragePool", IMAGE, { kernel_shape: [3, 3], ...PADDED }),
  unary("QLinearGlobalAveragePool", [1, 1280, 7, 7]),
  unary("QLinearGlobalAveragePool, channels last", [1, 7, 7, 1280], { channels_last: 1 }),
  toBytes(
    "QLinearSoftmax",
    (draw) => [...quantized(draw, [12, 128, 128]), scale(1 / 256), zero(0)],
    { opset: 13 },
    { tolerance: 0.1 },
  ),
  toBytes("QLinearConcat", (draw) => [...RESULT, ...quantized(draw, IMAGE), bytes(draw, IMAGE), ...RESULT], {
    axis: 1,
  }),
  node(
    "DynamicQuantizeLSTM",
    (draw) => [
      draw(Float32Array, [50, 1, 128]),
      weights(draw, [1, 128, 1024]),
      weights(draw, [1, 256, 1024]),
      ...fiveTimes(null),
      ...[floats(0.001), constant({ values: Int8Array.of(0), shape: [1] })],
      ...[floats(0.0005), constant({ values: Int8Array.of(0), shape: [1] })],
    ],
    { hidden_size: 256 },
    { tolerance: STEP },
  ),
  node("NhwcMaxPool", (draw) => [bytes(draw, [1, 112, 112, 64])], { kernel_shape: [3, 3], strides: [2, 2], ...PADDED }),
  node(
    "QAttention",
    (draw) => [
      bytes(draw, [1, 128, 384]),
      weights(draw, [384, 1152]),
      constant(draw(Float32Array, [1152])),
      scale(0.01),
      scale(0.001),
      null,
      zero(120),
    ],
    { num_heads: 12 },
  ),
  node(
    "QEmbedLayerNormalization",
    (draw) => [
      draw(Int32Array, [1, 128], 0, 1000),
      draw(Int32Array, [1, 128], 0, 2),
      ...[[1000, 768], [512, 768], [2, 768], [768], [768]].map((shape) => constant(bytes(draw, shape))),
      null,
      ...fiveTimes(scale(0.02)),
      ...fiveTimes(zero(120)),
    ],
    {},
    { outputs: 2 },
  ),
];
