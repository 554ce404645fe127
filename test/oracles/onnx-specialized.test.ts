// The operators of src/onnx/specialized against onnxruntime-web, with the attributes that the node tests leave out.
import { drawWindow, sizeOf } from "../nn/support.js";
import { integers, randomTensor, tensor } from "../onnx/models.js";
import { drawAxis, drawShape, list, random, some, testNodes } from "./onnx-nodes.js";

const count = (value) => tensor("int64", [], [value]);
/** Few, or enough for the kernels' wide path and a tail. */
const drawChannels = (draw) => draw.pick([1, 2, 3, 5, 16, 23]);

/** Each with its alpha and beta, if it has them. None lets a state grow without bound. */
const CELL_CURVES = [
  ["Sigmoid"],
  ["Tanh"],
  ["Softsign"],
  ["HardSigmoid", 0.3, 0.4],
  ["ScaledTanh", 0.9, 0.7],
  ["Affine", 0.2, 0.1],
];
const CANDIDATE_CURVES = [
  ...CELL_CURVES,
  ["Relu"],
  ["Softplus"],
  ["LeakyRelu", 0.2],
  ["Elu", 0.5],
  ["ThresholdedRelu", 0.1],
];

function drawCurves(draw, ways, each) {
  const curves = Array.from({ length: ways * each }, (_, at) =>
    draw.pick(at % each === 1 ? CANDIDATE_CURVES : CELL_CURVES),
  );
  const parameters = (place) => ({ floats: [...curves.flatMap((curve) => curve[place] ?? []), 0] });
  const activations = { strings: curves.map(([name]) => name) };
  return { activations, activation_alpha: parameters(1), activation_beta: parameters(2) };
}

function drawRecurrent(draw, type, gates, states, attributes) {
  const direction = draw.pick(["forward", "reverse", "bidirectional"]);
  const ways = direction === "bidirectional" ? 2 : 1;
  const size = draw.integer(1, 9);
  // The peer's RNN leaves the state of an empty sequence as it was when it goes backward, and only then.
  const lengths = tensor("int32", [3], draw.list(3, type === "RNN" ? 1 : 0, 4));
  const optional = [some(ways, 2 * gates * size), lengths, ...states.map(() => some(ways, 3, size))];
  if (type === "LSTM") optional.push(some(ways, 3 * size));
  const weights = [some(ways, gates * size, 2), some(ways, gates * size, size)];
  const clip = draw.maybe(() => ({ clip: { float: 0.5 } }));
  return {
    opset: draw.pick([7, 14]),
    shape: [4, 3, 2],
    node: [type, { hidden_size: size, direction, ...clip, ...attributes(ways) }],
    weights: [...weights, ...optional.map((input) => draw.maybe(() => input))],
    outputs: ["y", ...states],
  };
}

testNodes({
  LSTM: (draw) =>
    drawRecurrent(draw, "LSTM", 4, ["h", "c"], (ways) => ({
      input_forget: draw.integer(0, 1),
      ...draw.maybe(() => drawCurves(draw, ways, 3)),
    })),
  GRU: (draw) =>
    drawRecurrent(draw, "GRU", 3, ["h"], (ways) => ({
      linear_before_reset: draw.integer(0, 1),
      ...draw.maybe(() => drawCurves(draw, ways, 2)),
    })),
  RNN: (draw) =>
    drawRecurrent(draw, "RNN", 1, ["h"], (ways) => ({
      activations: { strings: Array.from({ length: ways }, () => draw.pick(["Tanh", "Relu", "Sigmoid"])) },
    })),
  GridSample(draw) {
    const rank = draw.pick([2, 2, 3]);
    const attributes = {
      mode: draw.pick(["linear", "nearest", "cubic"].slice(0, 5 - rank)),
      padding_mode: draw.pick(["zeros", "border", "reflection"]),
      align_corners: draw.integer(0, 1),
    };
    const grid = randomTensor(random, [2, ...draw.list(rank, 1, rank === 2 ? 22 : 5), rank], -3.5, 3.5);
    const shape = [2, drawChannels(draw), ...draw.list(rank, 2, 6)];
    return { opset: 20, shape, node: ["GridSample", attributes], weights: [grid] };
  },
  AffineGrid(draw) {
    const rank = draw.integer(2, 3);
    const node = ["AffineGrid", { align_corners: draw.integer(0, 1) }];
    return { opset: 20, shape: [2, rank, rank + 1], node, weights: [integers(2, 3, ...draw.list(rank, 2, 6))] };
  },
  RoiAlign(draw) {
    const boxes = draw.integer(1, 9);
    const attributes = {
      mode: draw.pick(["avg", "avg", "max"]),
      output_height: draw.integer(1, 4),
      output_width: draw.integer(1, 4),
      sampling_ratio: draw.integer(0, 3),
      spatial_scale: { float: draw.pick([1, 0.5, 5]) },
      coordinate_transformation_mode: draw.pick(["half_pixel", "output_half_pixel"]),
    };
    // The peer sizes a table by the product of two counts, which are negative for a box that is upside down.
    const corners = Array.from({ length: boxes }, () => [-6, -6, 4, 4].map((low) => low + 10 * random()));
    const weights = [tensor("float32", [boxes, 4], corners.flat()), tensor("int64", [boxes], draw.list(boxes, 0, 1))];
    return { shape: [2, drawChannels(draw), ...draw.list(2, 1, 9)], node: ["RoiAlign", attributes], weights };
  },
  MaxRoiPool(draw) {
    const rois = Array.from({ length: 5 }, () => [draw.integer(0, 1), ...draw.list(4, -12, 40).map((at) => at / 2)]);
    const node = ["MaxRoiPool", { pooled_shape: draw.list(2, 1, 4), spatial_scale: { float: draw.pick([1, 0.5]) } }];
    return { shape: [2, drawChannels(draw), 9, 12], node, weights: [tensor("float32", [5, 5], rois.flat())] };
  },
  DeformConv(draw) {
    const [kernel, strides, dilations] = [draw.list(2, 1, 3), draw.list(2, 1, 2), draw.list(2, 1, 2)];
    const [pads, extents] = [draw.list(4, 0, 2), draw.list(2, 5, 9)];
    const places = extents.map(
      (extent, at) =>
        Math.floor((extent + pads[at] + pads[at + 2] - (kernel[at] - 1) * dilations[at] - 1) / strides[at]) + 1,
    );
    const [group, offset_group, channels] = [draw.integer(1, 3), draw.integer(1, 3), draw.pick([6, 42])];
    const taps = offset_group * sizeOf(kernel);
    const weights = [
      some(6, channels / group, ...kernel),
      randomTensor(random, [2, 2 * taps, ...places], -3, 3),
      draw.maybe(() => some(6)),
      draw.maybe(() => some(2, taps, ...places)),
    ];
    const node = ["DeformConv", { strides, dilations, pads, group, offset_group }];
    return { opset: 19, shape: [2, channels, ...extents], node, weights };
  },
  NonMaxSuppression(draw) {
    const boxes = draw.integer(1, 60);
    // Many scores are equal.
    const scores = tensor("float32", [2, 3, boxes], draw.list(6 * boxes, -9, 9));
    const weights = [
      scores,
      integers(draw.pick([0, 3, 2 ** 40])),
      list(draw.pick([0, 0.1, 0.5])),
      draw.maybe(() => list(2)),
    ];
    return { shape: [2, boxes, 4], node: ["NonMaxSuppression", { center_point_box: draw.integer(0, 1) }], weights };
  },
  DFT(draw) {
    const [inverse, onesided] = draw.pick([
      [0, 0],
      [0, 1],
      [1, 0],
    ]);
    const shape = [2, ...draw.list(2, 2, 12), onesided ? 1 : draw.integer(1, 2)];
    const weights = [draw.maybe(() => count(draw.integer(2, 16))), count(draw.pick([1, 2, -2]))];
    return { opset: 20, shape, node: ["DFT", { inverse, onesided }], weights };
  },
  STFT(draw) {
    const width = draw.integer(2, 20);
    const weights = [count(draw.integer(1, 9)), draw.maybe(() => some(width)), count(width)];
    return { shape: [2, draw.integer(20, 50), 1], node: ["STFT", { onesided: draw.integer(0, 1) }], weights };
  },
  LRN: (draw) => ({
    shape: [2, draw.integer(1, 7), 3, 2],
    node: ["LRN", { size: draw.pick([1, 3, 5, 9]), alpha: { float: 0.5 }, beta: { float: draw.pick([0.75, 0.6]) } }],
  }),
  LpPool(draw) {
    const kernel_shape = draw.list(draw.integer(1, 3), 2, 3);
    const [strides, pads] = [draw.list(kernel_shape.length, 1, 2), draw.list(2 * kernel_shape.length, 0, 1)];
    const node = ["LpPool", { kernel_shape, strides, pads, p: draw.integer(1, 3), ceil_mode: draw.integer(0, 1) }];
    return { opset: 18, shape: [1, 2, ...kernel_shape.map(() => draw.integer(3, 7))], node };
  },
  GlobalLpPool: (draw) => ({
    shape: [2, 3, ...draw.list(draw.integer(1, 3), 1, 5)],
    node: ["GlobalLpPool", { p: draw.integer(1, 3) }],
  }),
  MaxUnpool(draw) {
    const indices = tensor("int64", [1, 2, 2, 3], draw.list(12, 0, 47));
    const node = ["MaxUnpool", { kernel_shape: [2, 2], strides: [2, 2] }];
    return { shape: [1, 2, 2, 3], node, weights: [indices, integers(1, 2, draw.integer(4, 5), draw.integer(6, 7))] };
  },
  Col2Im(draw) {
    const { kernel, options, extents, margins } = drawWindow(draw);
    // The peer mistakes a dilated block for a larger one, unless it has two axes.
    if (kernel.length !== 2) options.dilations.fill(1);
    const spans = kernel.map((taps, at) => (taps - 1) * options.dilations[at] + 1);
    const places = extents.map(
      (extent, at) => Math.floor((extent + margins[at] - spans[at]) / options.strides[at]) + 1,
    );
    const shape = [2, 3 * sizeOf(kernel), sizeOf(places)];
    return { opset: 18, shape, node: ["Col2Im", options], weights: [integers(...extents), integers(...kernel)] };
  },
  Hardmax(draw) {
    const shape = drawShape(draw, 2);
    return { opset: draw.pick([11, 13]), shape, node: ["Hardmax", { axis: drawAxis(draw, shape) }] };
  },
  ReverseSequence(draw) {
    const time_axis = draw.integer(0, 1);
    const node = ["ReverseSequence", { time_axis, batch_axis: 1 - time_axis }];
    return { shape: [4, 4, ...draw.list(draw.integer(0, 2), 1, 3)], node, weights: [integers(...draw.list(4, 0, 4))] };
  },
  Shrink: () => ({ shape: [20], node: ["Shrink", { bias: { float: random() }, lambd: { float: random() } }] }),
});
