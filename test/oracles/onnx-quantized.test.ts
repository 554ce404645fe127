// Quantized operators against onnxruntime-web, on random nodes. Bytes may differ by one step.
import { expect, test } from "vitest";
import { drawing, drawWindow, sizeOf } from "../nn/support.js";
import { model, randomTensor, scalar, tensor, withSession } from "../onnx/models.js";
import { effort } from "../support/effort.js";
import { expectClose, seeded } from "../support/helpers.js";
import { arraysOf, usePeer } from "./onnx-peer.js";

const CONTAINERS = { uint8: Uint8Array, int8: Int8Array, int32: Int32Array, float32: Float32Array, bool: Uint8Array };

/** An input is `fed`, or a constant tensor, or absent. */
function makers(draw, random) {
  const dtype = draw.pick(["uint8", "int8"]);
  const least = (type) => (type === "int8" ? -128 : 0);
  const fed = (type, shape, low, high) => ({
    dtype: type,
    shape,
    data: CONTAINERS[type].from({ length: sizeOf(shape) }, () => low + (high - low) * random()),
  });
  const bytes = (shape, type = dtype) => randomTensor(random, shape, least(type), least(type) + 256, type);
  const scales = (shape, size = 0.05) => randomTensor(random, shape, size, 2 * size);
  const zeros = (shape, type = dtype) => randomTensor(random, shape, least(type) + 100, least(type) + 150, type);
  const fedBytes = (shape, type = dtype) => fed(type, shape, least(type), least(type) + 256);
  const scaling = (size) => [scales([], size), zeros([])];
  return {
    ...{ ...draw, dtype, fed, fedBytes, bytes, scales, zeros, scaling },
    /** The peer has no kernels for signed inputs with unsigned weights. */
    wType: dtype === "int8" ? dtype : draw.pick(["uint8", "int8"]),
    floats: (shape) => randomTensor(random, shape),
    offsets: (shape) => randomTensor(random, shape, -9999, 9999, "int32"),
    quantized: (shape) => [fedBytes(shape), ...scaling()],
  };
}

function drawFilters(make, isLast = false) {
  const { kernel, options, extents } = drawWindow(make);
  const [group, channels, filters] = make.pick([
    [1, 5, 11],
    [2, 3, 4],
    [18, 1, 1],
  ]);
  const shape = isLast ? [2, ...extents, group * channels] : [2, group * channels, ...extents];
  return { shape, wShape: [group * filters, channels, ...kernel], attributes: { ...options, group } };
}

function drawConvolution(make, isLast) {
  const { shape, wShape, attributes } = drawFilters(make, isLast);
  const w = [make.bytes(wShape, make.wType), make.scales(make.pick([[], [wShape[0]]])), make.zeros([], make.wType)];
  const inputs = [...make.quantized(shape), ...w, ...make.scaling(4), make.maybe(() => make.offsets([wShape[0]]))];
  return [inputs, isLast ? { ...attributes, channels_last: 1 } : attributes];
}

function drawPool(make, isLast) {
  const kernel = make.list(make.integer(1, 2), 2, 3);
  const extents = make.list(kernel.length, 4, 9);
  const attributes = {
    kernel_shape: kernel,
    strides: make.list(kernel.length, 1, 2),
    pads: make.list(2 * kernel.length, 0, 1),
  };
  return [isLast ? [2, ...extents, 19] : [2, 19, ...extents], attributes];
}

function drawPair(make, size) {
  const shape = make.list(make.integer(1, 4), 1, 7);
  const other = shape.slice(make.integer(0, shape.length)).map((extent) => make.pick([extent, extent, 1]));
  return [[...make.quantized(shape), ...make.quantized(other), ...make.scaling(size)]];
}

/** The weights of a product, with one scale and zero point or one for each column. */
function drawMatrix(make, depth, columns) {
  const each = make.pick([[], [columns]]);
  return {
    w: make.bytes([depth, columns], make.wType),
    scale: make.scales(each, 0.002),
    zero: make.zeros(each, make.wType),
  };
}

/** Each gives the inputs, and perhaps the attributes and the count of outputs. */
const NODES = {
  QLinearConv: (make) => drawConvolution(make, false),
  "com.microsoft.QLinearConv": (make) => drawConvolution(make, true),
  ConvInteger(make) {
    const { shape, wShape, attributes } = drawFilters(make);
    const [x, w] = [make.fedBytes(shape, "uint8"), make.bytes(wShape, "uint8")];
    return [[x, w, ...(make.maybe(() => [make.zeros([], "uint8"), make.zeros([], "uint8")]) ?? [])], attributes];
  },
  QLinearMatMul(make) {
    const [rows, depth, columns] = make.list(3, 1, 40);
    const { w, scale, zero } = drawMatrix(make, depth, columns);
    const stacked = make.maybe(() => [
      make.fedBytes([3, depth, columns], make.wType),
      make.scales([], 0.002),
      make.zeros([], make.wType),
    ]);
    return [[...make.quantized([2, 1, rows, depth]), ...(stacked ?? [w, scale, zero]), ...make.scaling()]];
  },
  "com.microsoft.QGemm"(make) {
    const [rows, depth, columns] = make.list(3, 1, 20);
    const [transA, transB] = make.list(2, 0, 1);
    const { scale, zero } = drawMatrix(make, depth, columns);
    const x = make.quantized(transA ? [depth, rows] : [rows, depth]);
    const w = make.bytes(transB ? [columns, depth] : [depth, columns], make.wType);
    const bias = make.maybe(() => make.offsets(make.pick([[], [columns], [rows, 1], [rows, columns]])));
    return [
      [...x, w, scale, zero, bias, ...(make.maybe(make.scaling) ?? [])],
      { transA, transB, alpha: { float: 0.75 } },
    ];
  },
  "com.microsoft.DynamicQuantizeMatMul"(make) {
    const { w, scale, zero } = drawMatrix(make, 70, 33);
    return [
      [make.fed("float32", [2, 3, 70], -1, 3), w, scale, make.maybe(() => zero), make.maybe(() => make.floats([33]))],
    ];
  },
  "com.microsoft.MatMulIntegerToFloat"(make) {
    const { w, scale, zero } = drawMatrix(make, 70, 33);
    const [x, xScale, xZero] = make.quantized([2, 3, 70]);
    return [
      [
        x,
        w,
        ...make.pick([
          [xScale, scale],
          [scale, xScale],
        ]),
        make.maybe(() => xZero),
        zero,
        make.maybe(() => make.floats([33])),
      ],
    ];
  },
  "com.microsoft.QLinearAdd": (make) => drawPair(make, 0.1),
  "com.microsoft.QLinearMul": (make) => drawPair(make, 0.3),
  "com.microsoft.QLinearSigmoid": (make) => [[...make.quantized([5, 60]), ...make.scaling(0.005)]],
  "com.microsoft.QLinearLeakyRelu": (make) => [
    [...make.quantized([5, 60]), ...make.scaling()],
    { alpha: { float: 0.2 } },
  ],
  "com.microsoft.QLinearSoftmax": (make) => [
    [...make.quantized([3, 4, 5]), scalar(1 / 256), tensor(make.dtype, [], [make.dtype === "int8" ? -128 : 0])],
    { axis: make.integer(-3, 2), opset: make.pick([11, 13]) },
  ],
  "com.microsoft.QLinearConcat"(make) {
    const [result, axis] = [make.scaling(), make.integer(-3, 2)];
    const part = () => [
      make.fedBytes([2, 3, 4].with(axis, make.integer(1, 9))),
      ...make.pick([result, make.scaling()]),
    ];
    return [[...result, ...part(), ...part(), ...part()], { axis }];
  },
  "com.microsoft.QLinearWhere"(make) {
    const result = make.scaling();
    const part = (shape) => [make.fedBytes(shape), ...make.pick([result, make.scaling()])];
    return [[make.fed("bool", [3, 9], 0, 2), ...part([2, 3, 9]), ...part([2, 3, 9]), ...result]];
  },
  "com.microsoft.QLinearAveragePool"(make) {
    const isLast = make.integer(0, 1);
    const [shape, attributes] = drawPool(make, isLast);
    const flags = { channels_last: isLast, count_include_pad: make.integer(0, 1) };
    return [[...make.quantized(shape), ...make.scaling()], { ...attributes, ...flags }];
  },
  "com.microsoft.QLinearGlobalAveragePool": (make) => [
    [...make.quantized(make.list(make.integer(3, 5), 1, 9)), ...make.scaling(0.02)],
    { channels_last: make.integer(0, 1) },
  ],
  "com.microsoft.NhwcMaxPool"(make) {
    const [shape, attributes] = drawPool(make, true);
    return [[make.fedBytes(shape)], attributes];
  },
  "com.microsoft.QuantizeLinear": (make) => [
    [make.fed("float32", [2, 3, 5], -9, 9), make.scales([3]), make.zeros([3])],
  ],
  "com.microsoft.DequantizeLinear": (make) => [
    [make.fedBytes([2, 3, 5]), make.scales([5]), make.zeros([5])],
    { axis: 2 },
  ],
  "com.microsoft.QAttention"(make) {
    const { w, scale, zero } = drawMatrix(make, 16, 48);
    const mask = make.maybe(() => make.fed("int32", [2], 1, 6));
    const past = mask ? undefined : make.maybe(() => make.fed("float32", [2, 2, 2, 3, 8], -1, 1));
    const inputs = [make.fedBytes([2, 5, 16], "uint8"), w, make.floats([48]), make.scales([], 0.01), scale, mask];
    const attributes = { num_heads: 2, unidirectional: mask ? 0 : make.integer(0, 1) };
    return [[...inputs, make.zeros([], "uint8"), zero, past], attributes, past ? 2 : 1];
  },
  "com.microsoft.DynamicQuantizeLSTM"(make) {
    const direction = make.pick(["forward", "reverse", "bidirectional"]);
    const [ways, size, batch] = [direction === "bidirectional" ? 2 : 1, make.integer(1, 9), make.integer(1, 3)];
    const each = make.pick([[ways], [ways, 4 * size]]);
    // The peer takes one zero point for all columns, and for signed weights only zero.
    const zero = tensor(make.dtype, each, new Array(sizeOf(each)).fill(make.dtype === "int8" ? 0 : 120));
    const optional = [[ways, 8 * size], undefined, [ways, batch, size], [ways, batch, size], [ways, 3 * size]];
    const inputs = [
      make.fed("float32", [4, batch, 5], -1, 2),
      ...[5, size].map((depth) => make.bytes([ways, depth, 4 * size])),
      ...optional.map((shape) => shape && make.maybe(() => make.floats(shape))),
      ...[make.scales(each, 0.003), zero, make.scales(each, 0.003), zero],
    ];
    return [inputs, { hidden_size: size, direction }, 3];
  },
};

function modelOf(type, [inputs, attributes = {}, count = 1]) {
  const named = inputs.map((input, place) => [input ? `x${place}` : "_", input]);
  const feeds = Object.fromEntries(named.filter(([, input]) => input?.data));
  const outputs = Array.from({ length: count }, (_, place) => `y${place}`);
  const bytes = model({
    nodes: [[`${outputs.join(", ")} = ${type} ${named.map(([name]) => name).join(" ")}`, attributes]],
    inputs: Object.fromEntries(Object.entries(feeds).map(([name, { dtype }]) => [name, [dtype]])),
    weights: Object.fromEntries(named.filter(([, input]) => input?.tensor)),
    outputs,
  });
  return { bytes, feeds };
}

function expectAgreement(result, { dtype, shape, data }) {
  expect([result.dtype, result.shape]).toEqual([dtype, shape]);
  const values = result.toTypedArray();
  if (dtype === "float32") return expectClose(values, data, 1e-4);
  const furthest = values.reduce((most, value, at) => Math.max(most, Math.abs(value - data[at])), 0);
  return expect(furthest).toBeLessThanOrEqual(dtype === "int32" ? 0 : 1);
}

test.for(Object.entries(NODES))("%s agrees whatever its attributes", async ([type, drawNode], context) => {
  const runPeer = usePeer(context);
  for (let seed = 0; seed < effort(10, 300); seed++) {
    const node = drawNode(makers(drawing(seed), seeded(seed)));
    const { bytes, feeds } = modelOf(type, node);
    try {
      const [expected] = await runPeer(bytes, feeds);
      await withSession(bytes, (session) => {
        const results = session.run(arraysOf(feeds));
        for (const [name, wanted] of Object.entries(expected)) expectAgreement(results[name], wanted);
      });
    } catch (cause) {
      throw new Error(`seed ${seed}: ${JSON.stringify(node[1])}`, { cause });
    }
  }
});
