// What the official node tests leave out, against onnxruntime-web: whole networks, old opsets and mixed attributes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { drawWindow } from "../nn/support.js";
import { integers, randomTensor, scalar, tensor } from "../onnx/models.js";
import { temporaryFolder } from "../support/helpers.js";
import { runPython } from "../support/outside.js";
import { drawAxis, drawIndices, drawShape, expectSame, inputOf, list, random, some, testNodes } from "./onnx-nodes.js";
import { usePeer } from "./onnx-peer.js";

test("networks of the common kinds agree at old opsets and new, as the batch changes", async (context) => {
  const runPeer = usePeer(context);
  const folder = temporaryFolder();
  for (const { name, shape } of JSON.parse(runPython(context, ["test/oracles/onnx-networks.py", folder, "1"]))) {
    await expectSame(name, runPeer, readFileSync(join(folder, name)), [inputOf(shape), inputOf(shape.with(0, 3))]);
  }
});

/** The padding is less than the kernel, as the peer requires of a pool. */
function drawPadding(draw, kernel) {
  const pads = [...kernel, ...kernel].map((taps) => draw.integer(0, taps - 1));
  return draw.maybe(() => ({ pads })) ?? { auto_pad: draw.pick(["VALID", "SAME_UPPER", "SAME_LOWER", ""]) };
}

function drawPool(draw, type, attributes) {
  const { kernel, options } = drawWindow(draw);
  const strides = options.strides.map((stride, axis) => Math.min(stride, kernel[axis]));
  const padding = drawPadding(draw, kernel);
  const extras = padding.pads && { dilations: options.dilations, ceil_mode: draw.integer(0, 1) };
  const shape = [2, 2, ...kernel.map((taps) => 3 * taps + draw.integer(0, 4))];
  return { opset: 19, shape, node: [type, { kernel_shape: kernel, strides, ...padding, ...extras, ...attributes }] };
}

const drawReduction = (draw) => ({ reduction: draw.pick(["none", "add", "mul", "max", "min"]) });
const drawScales = (draw) => list(1, 1, ...[0, 1].map(() => draw.pick([1 / 3, 0.5, 0.6, 1, 1.5, 2, 7 / 3, 3])));

/** Each draws one node, whose inputs are `x` and then the weights in their order. */
const NODES = {
  Conv(draw) {
    const { kernel, options } = drawWindow(draw);
    const group = draw.integer(1, 2);
    const node = ["Conv", { strides: options.strides, group, ...drawPadding(draw, kernel) }];
    return {
      shape: [2, 2 * group, ...kernel.map(() => draw.integer(4, 7))],
      node,
      weights: [some(6, 2, ...kernel), some(6)],
    };
  },
  ConvTranspose(draw) {
    const kernel = draw.list(draw.integer(1, 2), 3, 4);
    const [strides, extents] = [draw.list(kernel.length, 1, 3), draw.list(kernel.length, 4, 6)];
    const output_padding = strides.map((stride) => draw.integer(0, stride - 1));
    const output_shape = extents.map((extent, axis) => extent * strides[axis] - draw.integer(0, 1));
    const size = draw.pick([{ output_shape }, { output_padding, ...drawPadding(draw, kernel) }]);
    const node = ["ConvTranspose", { strides, group: 2, ...size }];
    return { opset: draw.pick([7, 11]), shape: [1, 4, ...extents], node, weights: [some(4, 3, ...kernel), some(6)] };
  },
  MaxPool: (draw) => ({ ...drawPool(draw, "MaxPool", { storage_order: draw.integer(0, 1) }), outputs: ["y", "at"] }),
  AveragePool: (draw) => drawPool(draw, "AveragePool", { count_include_pad: draw.integer(0, 1) }),
  "Resize at opset 10": (draw) => ({
    opset: 10,
    shape: [1, 2, ...draw.list(2, 4, 12)],
    node: ["Resize", { mode: draw.pick(["nearest", "linear"]) }],
    weights: [drawScales(draw)],
  }),
  Resize(draw) {
    const attributes = {
      mode: draw.pick(["nearest", "linear", "cubic"]),
      nearest_mode: draw.pick(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]),
      coordinate_transformation_mode: draw.pick(["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]),
    };
    const bySizes = draw.pick([false, attributes.coordinate_transformation_mode === "align_corners"]);
    const target = bySizes
      ? [list(), integers(1, 2, ...[0, 1].map(() => draw.pick([1, 3, 9, 17])))]
      : [drawScales(draw)];
    return {
      opset: 11,
      shape: [1, 2, ...draw.list(2, 4, 12)],
      node: ["Resize", attributes],
      weights: [list(), ...target],
    };
  },
  "Softmax and LogSoftmax"(draw) {
    const shape = drawShape(draw, 2);
    const node = [draw.pick(["Softmax", "LogSoftmax"]), { ...draw.maybe(() => ({ axis: drawAxis(draw, shape) })) }];
    return { opset: draw.pick([11, 13]), shape, node };
  },
  reductions(draw) {
    const shape = drawShape(draw);
    const type = `Reduce${draw.pick(["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"])}`;
    const attributes = {
      keepdims: draw.integer(0, 1),
      ...draw.maybe(() => ({ axes: [drawAxis(draw, shape), drawAxis(draw, shape)] })),
    };
    return { opset: 11, shape, node: [type, attributes] };
  },
  Slice(draw) {
    const shape = drawShape(draw);
    const end = draw.maybe(() => draw.pick([2 ** 31 - 1, 2 ** 31, 2n ** 63n - 1n])) ?? draw.integer(-7, 7);
    const bounds = [draw.integer(-7, 7), end, drawAxis(draw, shape), draw.pick([-2, -1, 1, 3])];
    return { shape, node: ["Slice"], weights: bounds.map((bound) => integers(bound)) };
  },
  Squeeze: (draw) => ({
    shape: [1, 2, 1],
    node: ["Squeeze"],
    weights: [integers(...draw.pick([[], [0, 0], [2, -1, 0]]))],
  }),
  Pad(draw) {
    const mode = draw.pick(["constant", "reflect", "edge"]);
    const node = ["Pad", { mode, value: { float: 1.5 }, pads: draw.list(4, -1, 2) }];
    return { opset: 7, shape: draw.list(2, 5, 7), node };
  },
  Gemm(draw) {
    const [transA, transB] = draw.list(2, 0, 1);
    const node = ["Gemm", { transA, transB, alpha: { float: 0.5 }, beta: { float: draw.pick([0, 1, -2]) } }];
    const weights = [transB ? some(5, 4) : some(4, 5), some(...draw.pick([[], [5], [1, 5], [3, 1], [3, 5]]))];
    return { opset: 7, shape: transA ? [4, 3] : [3, 4], node, weights };
  },
  BatchNormalization(draw) {
    const spatial = draw.integer(0, 1);
    const extents = spatial ? [3] : [3, 2, 4];
    const weights = [some(...extents), some(...extents), some(...extents), randomTensor(random, extents, 0.5, 2)];
    return { opset: 7, shape: [2, 3, 2, 4], node: ["BatchNormalization", { spatial }], weights };
  },
  Clip: (draw) => ({ opset: 7, shape: [9], node: ["Clip", { [draw.pick(["min", "max"])]: { float: random() } }] }),
  Cast: (draw) => ({ shape: [9], node: ["Cast", { to: draw.pick([3, 6, 7, 9, 11]) }] }),
  QuantizeLinear(draw) {
    const dtype = draw.pick(["int8", "uint8"]);
    const perAxis = [list(0.01, 0.1, 0.003), tensor(dtype, [3], draw.list(3, 0, 99))];
    return { shape: [2, 3, 5], node: ["QuantizeLinear"], weights: draw.maybe(() => perAxis) ?? [scalar(0.005)] };
  },
  GatherND(draw) {
    const shape = drawShape(draw, 2);
    const shared = draw.integer(0, 1);
    const depth = draw.integer(1, shape.length - shared);
    const indices = drawIndices(draw, [...shape.slice(0, shared), 3, depth], (at) => shape[shared + (at % depth)]);
    return { shape, node: ["GatherND", { batch_dims: shared }], weights: [indices] };
  },
  "GatherElements and ScatterElements"(draw) {
    const shape = drawShape(draw);
    const axis = drawAxis(draw, shape);
    const corner = shape.map((extent) => draw.integer(1, extent));
    const weights = [drawIndices(draw, corner, () => shape.at(axis)), ...(draw.maybe(() => [some(...corner)]) ?? [])];
    const node =
      weights.length > 1 ? ["ScatterElements", { axis, ...drawReduction(draw) }] : ["GatherElements", { axis }];
    return { opset: 18, shape, node, weights };
  },
  ScatterND(draw) {
    const shape = [...draw.list(draw.integer(0, 2), 1, 5), draw.pick([1, 11, 16])];
    const depth = draw.integer(1, shape.length);
    const weights = [drawIndices(draw, [6, depth], (at) => shape[at % depth]), some(6, ...shape.slice(depth))];
    return { opset: 18, shape, node: ["ScatterND", drawReduction(draw)], weights };
  },
  FusedConv(draw) {
    const [activation, floats] = draw.pick([
      ["Relu"],
      ["Tanh"],
      ["LeakyRelu", [0.3]],
      ["Clip", [-0.5, 1]],
      ["HardSigmoid", [0.3, 0.4]],
    ]);
    const node = ["com.microsoft.FusedConv", { activation, ...(floats && { activation_params: { floats } }) }];
    return {
      shape: [2, 3, 6, 5],
      node,
      weights: [some(4, 3, 3, 3), draw.maybe(() => some(4)), draw.maybe(() => some(2, 4, 4, 3))],
    };
  },
  FusedGemm(draw) {
    const [alpha, beta] = [{ activation_alpha: { float: 0.3 } }, { activation_beta: { float: 0.6 } }];
    const [activation, parameters] = draw.pick([
      ["Relu"],
      ["Softsign"],
      ["Elu", alpha],
      ["LeakyRelu", alpha],
      ["HardSigmoid", { ...alpha, ...beta }],
      ["ScaledTanh", { ...alpha, ...beta }],
    ]);
    const [transA, transB] = draw.list(2, 0, 1);
    const node = ["com.microsoft.FusedGemm", { transA, transB, alpha: { float: 0.5 }, activation, ...parameters }];
    return { shape: transA ? [4, 3] : [3, 4], node, weights: [transB ? some(5, 4) : some(4, 5), some(5)] };
  },
  FusedMatMul(draw) {
    const [transA, transB] = draw.list(2, 0, 1);
    const batched = draw.maybe(() => ({ transBatchA: draw.integer(0, 1), transBatchB: draw.integer(0, 1) }));
    const node = ["com.microsoft.FusedMatMul", { transA, transB, alpha: { float: 0.5 }, ...batched }];
    return { shape: [3, 3, 3, 3], node, weights: [batched ? some(3, 3, 3, 3) : some(3, 3)] };
  },
  "the GELU family"(draw) {
    const [type, ...weights] = draw.pick([
      ["Gelu"],
      ["FastGelu"],
      ["QuickGelu"],
      ["FastGelu", some(5)],
      ["BiasGelu", some(5)],
    ]);
    return { shape: [2, 3, 5], node: [`com.microsoft.${type}`], weights };
  },
};

testNodes(NODES);
