// Sound models of the operators on quantized bytes.
import { bytes, chain, floats, microsoft, scalar, single } from "./parts.js";

const WINDOW = { strides: [1, 2], dilations: [1, 1], pads: [1, 0, 1, 1], auto_pad: "NOTSET" };
const POOL = { kernel_shape: [2, 3], strides: [1, 2], pads: [1, 0, 1, 1], ceil_mode: 0 };
const SCALING = [scalar(0.5), bytes("uint8")];
const quantized = (...shape) => [bytes("uint8", ...shape), ...SCALING];
const weights = (each, ...shape) => [bytes("int8", ...shape), floats(...each), bytes("int8", ...each)];
const IMAGE = quantized(1, 4, 5, 6);

// biome-ignore format: a model to a line
export const QUANTIZED = [
  single("ConvInteger", [IMAGE[0], bytes("uint8", 8, 2, 3, 3), bytes("uint8"), bytes("uint8", 8)], { ...WINDOW, group: 2 }),
  single("ConvInteger", [bytes("uint8", 1, 16, 9, 8), bytes("int8", 17, 16, 3, 3)], { pads: [1, 1, 2, 1] }),
  single("QLinearConv", [...IMAGE, ...weights([8], 8, 1, 3, 3), ...SCALING, bytes("int32", 8)], { ...WINDOW, group: 4 }),
  microsoft("QLinearConv", [...IMAGE, ...weights([], 7, 6, 1, 1), ...SCALING], { channels_last: 1, strides: [1, 1] }),
  single("QLinearMatMul", [...IMAGE, ...weights([7], 4, 6, 7), ...SCALING]),
  single("MatMulInteger", [bytes("uint8", 7, 70), bytes("int8", 70, 33), bytes("uint8", 7)]),
  microsoft("QGemm", [...quantized(3, 4), ...weights([5], 5, 4), bytes("int32", 5), ...SCALING], { transA: 0, transB: 1 }),
  microsoft("DynamicQuantizeMatMul", [floats(7, 70), ...weights([33], 70, 33), floats(33)]),
  microsoft("QLinearAdd", [...IMAGE, ...quantized(4, 1, 1), ...SCALING]),
  microsoft("QLinearMul", [...IMAGE, ...quantized(6), ...SCALING]),
  microsoft("QLinearLeakyRelu", [...IMAGE, ...SCALING], { alpha: { float: 0.5 } }),
  microsoft("QLinearSoftmax", [...IMAGE, ...SCALING], { axis: 1, opset: 13 }),
  microsoft("QLinearReduceMean", [...IMAGE, ...SCALING], { axes: [2], keepdims: 1 }),
  microsoft("QLinearWhere", [bytes("bool", 6), ...IMAGE, ...quantized(5, 1), ...SCALING]),
  microsoft("MatMulIntegerToFloat", [bytes("uint8", 7, 20), bytes("int8", 20, 9), scalar(0.5), floats(9), bytes("uint8"), bytes("int8", 9), floats(9)]),
  microsoft("QuantizeLinear", [floats(2, 9), ...SCALING]),
  microsoft("DequantizeLinear", IMAGE),
  microsoft("QLinearSigmoid", [...IMAGE, ...SCALING]),
  microsoft("QLinearConcat", [...SCALING, ...IMAGE, ...IMAGE], { axis: 1 }),
  microsoft("QLinearAveragePool", [...IMAGE, ...SCALING], { ...POOL, count_include_pad: 1, channels_last: 0 }),
  microsoft("QLinearGlobalAveragePool", [...IMAGE, ...SCALING], { channels_last: 1 }),
  microsoft("NhwcMaxPool", [IMAGE[0]], { ...POOL, dilations: [1, 2] }),
  microsoft("QAttention", [bytes("uint8", 2, 5, 4), bytes("int8", 4, 12), floats(12), scalar(1), floats(12)], { num_heads: 2 }),
  microsoft("DynamicQuantizeLSTM", [
    floats(3, 7, 5), bytes("int8", 1, 5, 8), bytes("int8", 1, 2, 8), floats(1, 16), null, floats(1, 7, 2), null, floats(1, 6),
    floats(1), bytes("int8", 1), floats(1, 8), bytes("int8", 1, 8),
  ], { hidden_size: 2, direction: "forward" }),
  single("QuantizeLinear", [floats(2, 3, 70), floats(3), bytes("int8", 3)], { axis: 1 }),
  chain(
    { x: floats(1, 4, 5, 6), s: scalar(0.5), z: bytes("uint8"), w: bytes("int8", 8, 4, 3, 3), ws: { ...floats(8), values: [0.5] } },
    "q = QuantizeLinear x s z", "d = DequantizeLinear q s z", ["f = DequantizeLinear w ws", { axis: 0 }],
    ["c = Conv d f", WINDOW], "r = Relu c", "p = QuantizeLinear r s z", "e = DequantizeLinear p s z",
    ["m = MaxPool e", POOL], "y = QuantizeLinear m s z",
  ),
];
