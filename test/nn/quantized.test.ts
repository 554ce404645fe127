import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { activations } from "../../src/nn/activation.js";
import { convolve } from "../../src/nn/convolution.js";
import { averagePool, maxPool } from "../../src/nn/pool.js";
import { dequantizeLinear, quantizeLinear } from "../../src/nn/quantize.js";
import { channelsFirst, channelsLast } from "../../src/nn/quantized/channels-last.js";
import { packFilters } from "../../src/nn/quantized/convolution.js";
import { combineQuantized, mapQuantized } from "../../src/nn/quantized/elementwise.js";
import { averagePoolBytes, globalAveragePoolBytes, maxPoolBytes } from "../../src/nn/quantized/pool.js";
import { multiplyIntegers, packMatrix } from "../../src/nn/quantized/product.js";
import { expectClose, ndError, scoped } from "../support/helpers.js";
import { drawActivation, drawing, drawWindow, expectSameOnAnyThreads, forSeeds } from "./support.js";

const BYTE_TYPES = ["uint8", "int8"];
const float32 = (values) => nd.array(values, { dtype: "float32" });
const leastOf = (dtype) => (dtype === "int8" ? -128 : 0);

/** In float64, whose sums of such products are exact. */
const centred = (bytes, zero) => nd.subtract(bytes.astype("float64"), zero?.astype("float64") ?? 0);

function expectSame(actual, dtype, expected) {
  expect([actual.dtype, actual.shape]).toEqual([dtype, expected.shape]);
  const [values, wanted] = [actual.toTypedArray(), expected.toTypedArray()];
  const at = values.findIndex((value, index) => value !== wanted[index]);
  expect([at, values[at]]).toEqual([-1, wanted[at]]);
}

function expectWithinAStep(actual, expected) {
  expect([actual.dtype, actual.shape]).toEqual([expected.dtype, expected.shape]);
  expect(nd.max(nd.abs(nd.subtract(centred(actual), centred(expected)))).item()).toBeLessThanOrEqual(1);
}

function runPacked({ panels, run }, operands, activation) {
  return run({ ...operands, w: panels }, activation);
}

const AROUND_TILES = [1, 2, 3, 4, 5, 7].flatMap((rows) =>
  [1, 3, 8, 9, 15, 17, 32, 33, 70].map((columns) => [rows, 1 + ((rows * 5 + columns) % 37), columns]),
);

test.each(BYTE_TYPES.flatMap((x) => BYTE_TYPES.map((w) => [x, w])))(
  "a product of %s by %s is exact at every size around a tile, and becomes floats or bytes",
  scoped((xType, wType) => {
    const draw = drawing(3);
    for (const [rows, depth, columns] of [...AROUND_TILES, [261, 9, 5], [70, 33, 48], [5, 1030, 370], [1, 1030, 170]]) {
      const [x, w] = [draw.bytes([rows, depth], xType), draw.bytes([depth, columns], wType)];
      const xZero = draw.maybe(() => draw.bytes([], xType));
      const wZero = draw.maybe(() => draw.bytes([draw.pick([1, columns])], wType));
      const offsets = draw.maybe(() => draw.bytes([columns], "int32"));
      const sums = nd.add(nd.matmul(centred(x, xZero), centred(w, wZero)), offsets ?? 0);
      expectSame(multiplyIntegers({ x, xZero, w, wZero, offsets }), "int32", sums);

      const packed = packMatrix(w, wZero, true);
      const wScale = nd.abs(draw.floats([draw.pick([1, columns])]));
      const scaled = { x, xZero, offsets, xScale: float32(2 ** -20), wScale };
      const biases = draw.maybe(() => draw.floats([columns]));
      const [activation, formula] = drawActivation(draw);
      const floats = nd.multiply(nd.multiply(sums, wScale), 2 ** -20);
      const expected = nd
        .add(floats, biases ?? 0)
        .toTypedArray()
        .map(formula);
      expectClose(runPacked(packed, { ...scaled, biases }, activation).toTypedArray(), expected, 1e-5);

      const [yScale, yZero] = [float32(2 ** -12), draw.bytes([], draw.pick(BYTE_TYPES))];
      const clip = draw.maybe(() => activations.clip(-0.01, 0.02));
      const rounded = floats.astype("float32");
      const bytes = quantizeLinear(clip?.apply(rounded) ?? rounded, yScale, yZero);
      expectSame(runPacked(packed, { ...scaled, yScale, yZero }, clip), yZero.dtype, bytes);
    }
  }),
);

// With relaxed SIMD these take the 16-bit sums, in runs of every length, or find that they cannot.
test("a product of small terms is exact, with outliers and with sums that only just fit", () =>
  forSeeds(80, (draw) => {
    const [rows, depth, columns] = [draw.integer(3, 13), draw.integer(64, 300), draw.integer(32, 60)];
    const dtype = draw.pick(BYTE_TYPES);
    const zero = draw.pick([0, 5, 64, 128, 200, 255]);
    const [termSize, weightSize] = [draw.pick([2, 15, 16, 32, 64]), draw.pick([8, 31, 32, 64, 128])];
    // Terms and weights that are all at their largest meet the bound.
    const isExtreme = draw.pick([true, false]);
    const within = (size) => (isExtreme ? -size : draw.integer(-size, size - 1));
    const sign = draw.pick([1, -1]);
    const term = () => (draw.integer(0, 60) ? zero + sign * within(termSize) : draw.integer(0, 255));
    const terms = Uint8ClampedArray.from({ length: rows * depth }, term);
    const x = nd.array(
      Array.from(terms, (byte) => byte + leastOf(dtype)),
      { dtype, shape: [rows, depth] },
    );
    const w = nd.array(
      Int8Array.from({ length: depth * columns }, () => within(weightSize)),
      { shape: [depth, columns] },
    );
    const xZero = nd.array(zero + leastOf(dtype), { dtype });
    const wZero = draw.maybe(() => draw.bytes([columns], "int8"));
    const sums = nd.matmul(centred(x, xZero), centred(w, wZero));
    expectSame(runPacked(packMatrix(w, wZero, true), { x, xZero }), "int32", sums);
  }));

test("stacks of matrices broadcast, and take a zero point and a scale for each row and each column", () =>
  forSeeds(40, (draw) => {
    const [rows, depth, columns] = draw.list(3, 1, 19);
    const [xStack, wStack] = [draw.pick([[], [2], [3, 1]]), draw.pick([[], [1], [2]])];
    const [x, w] = [draw.bytes([...xStack, rows, depth], "uint8"), draw.bytes([...wStack, depth, columns], "int8")];
    const [perRow, perColumn] = [
      draw.pick([[], [...xStack, rows, 1]]),
      draw.pick([[], [columns], [...wStack, 1, columns]]),
    ];
    const [xZero, wZero] = [draw.bytes(perRow, "uint8"), draw.bytes(perColumn, "int8")];
    const sums = nd.matmul(centred(x, xZero), centred(w, wZero));
    const listed = xZero.ndim === 2 ? xZero.reshape([rows]) : xZero;
    expectSame(multiplyIntegers({ x, w, xZero: listed, wZero }), "int32", sums);

    const [xScale, wScale] = [draw.floats(perRow), draw.floats(perColumn)];
    const [yScale, yZero] = [float32(100), draw.bytes([], "int8")];
    const floats = nd.multiply(nd.multiply(sums, xScale), wScale).astype("float32");
    const y = multiplyIntegers({ x, w, xZero, wZero, xScale, wScale, yScale, yZero });
    expectWithinAStep(y, quantizeLinear(floats, yScale, yZero));
  }));

test(
  "vectors and empty matrices multiply as they do in matmul",
  scoped(() => {
    const draw = drawing(1);
    const shapes = [
      [[5], [5]],
      [[5], [2, 5, 3]],
      [[2, 3, 5], [5]],
      [
        [1, 0],
        [0, 2],
      ],
      [
        [0, 3],
        [3, 2],
      ],
    ];
    for (const [x, w] of shapes.map((pair) => pair.map((shape) => draw.bytes(shape, "uint8")))) {
      expectSame(multiplyIntegers({ x, w }), "int32", nd.matmul(centred(x), centred(w)));
    }
  }),
);

function expectConvolution(draw, x, w, options) {
  const xZero = draw.maybe(() => draw.bytes([], x.dtype));
  const wZero = draw.maybe(() => draw.bytes([w.shape[0]], w.dtype));
  const offsets = draw.maybe(() => draw.bytes([w.shape[0]], "int32"));
  const filters = centred(w, wZero?.reshape(w.shape.map((extent, axis) => (axis ? 1 : extent))));
  const sums = convolve(centred(x, xZero), filters, offsets?.astype("float64"), options);
  const packed = packFilters(w, wZero, options, true);
  expectSame(runPacked(packed, { x, xZero, offsets }), "int32", sums);
  const [one, yScale, yZero] = [float32(1), float32(2048), draw.bytes([], x.dtype)];
  const y = runPacked(packed, { x, xZero, offsets, xScale: one, wScale: one, yScale, yZero });
  expectSame(y, x.dtype, quantizeLinear(sums.astype("float32"), yScale, yZero));
}

test("a convolution is exact for any window and groups", () =>
  forSeeds(200, (draw) => {
    const { kernel, options, extents } = drawWindow(draw);
    const [groups, channels, filters] = draw.pick([
      [1, draw.integer(1, 20), draw.integer(1, 35)],
      [draw.integer(2, 3), draw.integer(2, 18), draw.integer(1, 10)],
      [draw.integer(2, 40), 1, draw.pick([1, 1, 2])],
    ]);
    const x = draw.bytes([draw.integer(1, 2), groups * channels, ...extents], draw.pick(BYTE_TYPES));
    const w = draw.bytes([groups * filters, channels, ...kernel], draw.pick(BYTE_TYPES));
    expectConvolution(draw, x, w, { ...options, groups });
  }));

test("a 3 by 3 convolution that is large enough for Winograd's method is exact", () =>
  forSeeds(24, (draw) => {
    const [groups, channels] = draw.pick([
      [1, 16],
      [1, 30],
      [1, 64],
      [1, 114],
      [1, 232],
      [3, 22],
    ]);
    const x = draw.bytes([draw.integer(1, 2), groups * channels, ...draw.list(2, 9, 19)], draw.pick(BYTE_TYPES));
    const w = draw.bytes([groups * draw.integer(16, 41), channels, 3, 3], draw.pick(BYTE_TYPES));
    expectConvolution(draw, x, w, { pads: draw.list(4, 0, 2), groups });
  }));

test.each([112, 120, 448])(
  "the largest sums over %i channels do not overflow",
  scoped((channels) => {
    const fill = (shape, value, dtype) => nd.full(shape, value, { dtype });
    const packed = packFilters(fill([16, channels, 3, 3], -128, "int8"), fill([], 127, "int8"), {}, true);
    const y = runPacked(packed, { x: fill([1, channels, 18, 18], 0, "uint8"), xZero: fill([], 255, "uint8") });
    expectSame(y, "int32", fill([1, 16, 16, 16], 255 * 255 * 9 * channels, "int32"));
  }),
);

function drawScaling(draw, dtype) {
  return { scale: float32(draw.integer(20, 200) / 1000), zeroPoint: draw.maybe(() => draw.bytes([], dtype)) };
}

const toFloats = (x, { scale, zeroPoint }) => dequantizeLinear(x, scale, zeroPoint);
const toBytes = (x, { scale, zeroPoint }, dtype) => quantizeLinear(x, scale, zeroPoint, { dtype });

test("pools of bytes agree with those of floats", () =>
  forSeeds(80, (draw) => {
    const { kernel, options, extents, spans } = drawWindow(draw);
    const dtype = draw.pick(BYTE_TYPES);
    const x = draw.bytes(
      [draw.integer(1, 2), draw.integer(1, 35), ...extents.map((extent, at) => extent + spans[at])],
      dtype,
    );
    const flag = () => draw.pick([true, false]);
    const pool = { ...options, kernelShape: kernel, ceilMode: flag(), countIncludePad: flag() };
    expectSame(maxPoolBytes(x, pool), dtype, maxPool(x, pool));
    const [from, to] = [drawScaling(draw, dtype), drawScaling(draw, dtype)];
    expectWithinAStep(averagePoolBytes(x, from, to, pool), toBytes(averagePool(toFloats(x, from), pool), to, dtype));
    const means = nd.mean(toFloats(x, from), { axis: extents.map((_, at) => at + 2), keepDims: true });
    expectWithinAStep(globalAveragePoolBytes(x, from, to), toBytes(means, to, dtype));
  }));

test("sums, products and functions of bytes agree with those of floats, and keep the channels last", () =>
  forSeeds(60, (draw) => {
    const dtype = draw.pick(BYTE_TYPES);
    const [channels, height, width] = draw.list(3, 2, 13);
    const a = channelsFirst(draw.bytes([2, height, width, channels], dtype).copy({ order: "c" }));
    const b = draw.bytes(draw.pick([a.shape, [], [width], [2, channels, 1, 1]]), dtype);
    const scalings = [0, 1, 2].map(() => drawScaling(draw, dtype));
    const [aFloats, bFloats] = [a, b].map((x, at) => toFloats(x, scalings[at]));
    for (const name of ["add", "multiply"]) {
      const y = combineQuantized(name, a, b, scalings);
      expectWithinAStep(y, toBytes(nd[name](aFloats, bFloats), scalings[2], dtype));
      expect(channelsLast(y).layout.isPackedIn("c")).toBe(true);
    }
    expectSame(
      mapQuantized(a, scalings[0], scalings[2], nd.tanh),
      dtype,
      toBytes(nd.tanh(aFloats), scalings[2], dtype),
    );
  }));

const convolutionOf = (xShape, wShape, options) => (draw) =>
  runPacked(packFilters(draw.bytes(wShape, "int8"), undefined, options, true), { x: draw.bytes(xShape, "uint8") });

test.each([
  ["product", (draw) => multiplyIntegers({ x: draw.bytes([137, 900], "uint8"), w: draw.bytes([900, 210], "int8") })],
  ["patches", convolutionOf([2, 10, 31, 33], [40, 5, 3, 4], { groups: 2 })],
  ["Winograd", convolutionOf([2, 32, 21, 23], [40, 32, 3, 3], {})],
  ["Winograd by filters", convolutionOf([1, 64, 14, 14], [72, 64, 3, 3], {})],
  ["depthwise", convolutionOf([2, 40, 31, 33], [40, 1, 3, 3], { groups: 40 })],
])("any number of threads gives the same bits: %s", (_name, compute) => expectSameOnAnyThreads(compute));

test(
  "operands that do not agree are refused",
  scoped(() => {
    const bytes = (...shape) => nd.zeros(shape, { dtype: "uint8" });
    const [x, w] = [bytes(2, 2), bytes(2, 2)];
    expect(() => multiplyIntegers({ x: nd.zeros([2, 2]), w })).toThrow(ndError("dtype", /float64/));
    expect(() => multiplyIntegers({ x, w, xZero: nd.zeros([]) })).toThrow(ndError("dtype", /zero point/));
    expect(() => multiplyIntegers({ x, w, wZero: bytes(3) })).toThrow(ndError("shape"));
    expect(() => multiplyIntegers({ x, w, xZero: bytes(3) })).toThrow(ndError("shape"));
    expect(() => multiplyIntegers({ x, w: bytes(4, 3, 2) })).toThrow(ndError("shape", /do not multiply/));
    expect(() => packFilters(bytes(3, 1, 1), undefined, { groups: 2 }, true)).toThrow(ndError("shape", /2 groups/));
    const filters = packFilters(bytes(3, 2, 1), undefined, {}, true);
    expect(() => runPacked(filters, { x: bytes(1, 3, 4) })).toThrow(ndError("shape", /2 channels/));
    expect(() => runPacked(filters, { x: bytes(1, 2, 4), xZero: bytes(2) })).toThrow(ndError("shape", /one element/));
  }),
);
