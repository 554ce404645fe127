import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { convolve } from "../../src/nn/convolution.js";
import { ndError, scoped } from "../support/helpers.js";
import {
  drawActivation,
  drawing,
  drawWindow,
  expectFloats,
  expectSameOnAnyThreads,
  forSeeds,
  indicesOf,
  positionOf,
  sizeOf,
  tapsUnder,
} from "./support.js";

/** The sums of a convolution or its transpose, one product at a time. */
function plainSums(transposed, x, weights, shape, options) {
  const [near, far] = (transposed ? [x.shape, shape] : [shape, x.shape]).map((extents) => extents.slice(2));
  const under = tapsUnder(near, weights.shape.slice(2), options).map((taps) => taps.map((at) => positionOf(at, far)));
  const [xs, ws, sums] = [x.toTypedArray(), weights.toTypedArray(), new Float64Array(sizeOf(shape))];
  const [channels, filters] = [x.shape[1] / options.groups, shape[1] / options.groups];
  const [xPlane, yPlane, taps] = [sizeOf(x.shape.slice(2)), sizeOf(shape.slice(2)), under[0].length];
  for (let plane = 0; plane < shape[0] * shape[1]; plane++) {
    const filter = plane % shape[1];
    for (let channel = 0; channel < channels; channel++) {
      const source = Math.floor(plane / filters) * channels + channel;
      const kernel = transposed ? (source % x.shape[1]) * filters + (filter % filters) : filter * channels + channel;
      under.forEach((positions, place) => {
        for (let tap = 0; tap < taps; tap++) {
          if (positions[tap] < 0) continue;
          const [to, from] = transposed ? [positions[tap], place] : [place, positions[tap]];
          sums[plane * yPlane + to] += ws[kernel * taps + tap] * xs[source * xPlane + from];
        }
      });
    }
  }
  return sums;
}

function check(draw, { transposed = false, dtype = "float32", images = 1, groups = 1, channels, filters, ...window }) {
  const { kernel, extents } = window;
  const ones = kernel.map(() => 1);
  const options = { groups, strides: ones, dilations: ones, pads: [...ones, ...ones].fill(0), ...window.options };
  const places = extents.map((extent, axis) => {
    const excess =
      (kernel[axis] - 1) * options.dilations[axis] + 1 - options.pads[axis] - options.pads[kernel.length + axis];
    if (transposed) return (extent - 1) * options.strides[axis] + excess + options.outputPadding[axis];
    return Math.floor((extent - excess) / options.strides[axis]) + 1;
  });
  const shape = [images, groups * filters, ...places];
  const x = draw.floats([images, groups * channels, ...extents], dtype);
  const weights = draw.floats(
    [...(transposed ? [groups * channels, filters] : [groups * filters, channels]), ...kernel],
    dtype,
  );
  const bias = draw.maybe(() => draw.floats([groups * filters], dtype));
  const [activation, formula] = drawActivation(draw);
  const [biases, plane] = [bias?.toTypedArray(), sizeOf(places)];
  const expected = plainSums(transposed, x, weights, shape, options).map((sum, at) =>
    formula(sum + (biases?.[Math.floor(at / plane) % shape[1]] ?? 0)),
  );
  const y = convolve(x, weights, bias, { ...options, transposed, activation });
  expectFloats(y, dtype, shape, expected, 4 * channels * sizeOf(kernel));
}

function drawPlanes(draw) {
  const channels = draw.pick([1, 1, 2, 5]);
  return {
    dtype: draw.dtype(),
    images: draw.integer(1, 3),
    groups: draw.integer(1, 3),
    channels,
    filters: draw.integer(1, 9),
  };
}

test("convolutions of any geometry match plain sums", () =>
  forSeeds(400, (draw) => check(draw, { ...drawPlanes(draw), ...drawWindow(draw) })));

test("transposed convolutions of any geometry match plain sums", () =>
  forSeeds(150, (draw) => {
    const { kernel, options, margins } = drawWindow(draw);
    const extents = margins.map((margin) => margin + draw.integer(1, kernel.length === 3 ? 1 : 5));
    const outputPadding = draw.list(kernel.length, 0, 2);
    check(draw, { ...drawPlanes(draw), transposed: true, kernel, extents, options: { ...options, outputPadding } });
  }));

test(
  "pointwise convolution is right at every size around a tile",
  scoped(() => {
    const draw = drawing(1);
    for (let filters = 1; filters <= 9; filters++) {
      for (let places = 1; places <= 18; places++) {
        check(draw, {
          images: draw.integer(1, 2),
          channels: draw.integer(2, 9),
          filters,
          kernel: [1],
          extents: [places],
        });
      }
    }
  }),
);

test(
  "3 by 3 depthwise convolution is right at every size around a vector",
  scoped(() => {
    const draw = drawing(2);
    for (const stride of [1, 2]) {
      for (let width = 1; width <= 19; width++) {
        for (const height of [1, 2, 3, 6]) {
          const options = { strides: [stride, stride], pads: [1, 1, 1, 1] };
          check(draw, { groups: 2, channels: 1, filters: 1, kernel: [3, 3], extents: [height, width], options });
        }
      }
    }
  }),
);

const PADDED = { pads: [1, 1, 1, 1] };
const DOUBLING = { strides: [2, 2], outputPadding: [0, 1] };

test("3 by 3 convolutions of many channels, which go by Winograd's tiles, match plain sums at every edge", () =>
  forSeeds(40, (draw) => {
    const planes = { images: draw.integer(1, 2), groups: draw.integer(1, 2), channels: draw.integer(12, 19) };
    const window = { kernel: [3, 3], extents: [draw.integer(9, 12), draw.integer(19, 26)] };
    check(draw, { ...planes, ...window, filters: draw.pick([4, 7, 18]), options: { pads: draw.list(4, 0, 2) } });
  }));

test(
  "a NaN reaches only the results whose windows hold it",
  scoped(() => {
    const weights = nd.full([4, 16, 3, 3], 1, { dtype: "float32" });
    for (const [row, column] of indicesOf([2, 2])) {
      const x = nd.zeros([1, 16, 18, 26], { dtype: "float32" });
      x.set([0, 5, 8 + row, 8 + column], NaN);
      const spoilt = nd.argwhere(nd.isnan(convolve(x, weights).slice(0, 0))).toArray();
      expect(spoilt).toEqual(indicesOf([3, 3]).map(([y, x]) => [6 + row + y, 6 + column + x].map(BigInt)));
    }
  }),
);

test.each([
  ["deep", { channels: 75, filters: 6, kernel: [3, 3], extents: [5, 7], options: PADDED }],
  ["deep with few patches", { images: 2, channels: 230, filters: 7, kernel: [3], extents: [4] }],
  ["deep and pointwise", { channels: 701, filters: 5, kernel: [1, 1], extents: [9, 13] }],
  ["wide", { images: 2, channels: 16, filters: 9, kernel: [3, 3], extents: [17, 19], options: PADDED }],
  ["with many filters", { channels: 40, filters: 130, kernel: [3, 3], extents: [4, 5], options: PADDED }],
  ["depthwise in bands", { groups: 3, channels: 1, filters: 1, kernel: [3, 3], extents: [71, 131], options: PADDED }],
  [
    "depthwise in strided bands",
    { channels: 1, filters: 2, kernel: [5, 2], extents: [131, 97], options: { strides: [2, 3] } },
  ],
  ["transposed", { transposed: true, channels: 9, filters: 10, kernel: [3, 3], extents: [19, 23], options: DOUBLING }],
])(
  "a layer that takes several blocks is right: %s",
  scoped((_name, layer) => {
    for (const dtype of ["float32", "float64"]) check(drawing(3), { ...layer, dtype });
  }),
);

test.each([
  ["general", [24, 16, 3, 2], PADDED],
  ["by tiles", [24, 16, 3, 3], PADDED],
  ["pointwise", [200, 16, 1, 1], {}],
  ["few patches", [200, 16, 19, 19], { strides: [9, 9] }],
  ["depthwise", [16, 1, 3, 3], { ...PADDED, groups: 16 }],
  ["transposed", [16, 24, 3, 3], { ...DOUBLING, transposed: true }],
])("any number of threads gives the same bits: %s", (_name, shape, options) =>
  expectSameOnAnyThreads((draw) => convolve(draw.floats([1, 16, 45, 51]), draw.floats(shape), undefined, options)),
);

test(
  "automatic padding puts an odd element at the end or at the start",
  scoped(() => {
    const [x, weights] = [nd.array([[[1, 2, 3]]]), nd.array([[[10, 1]]])];
    const run = (options) => convolve(x, weights, undefined, options).toArray()[0][0];
    expect(run({ autoPad: "SAME_UPPER" })).toEqual([12, 23, 30]);
    expect(run({ autoPad: "SAME_LOWER" })).toEqual([1, 12, 23]);
    expect(run({ autoPad: "SAME_LOWER", strides: [3] })).toEqual([12]);
    expect(run({ autoPad: "VALID", pads: [1, 1] })).toEqual([12, 23]);
    expect(run({ transposed: true, autoPad: "SAME_UPPER" })).toEqual([10, 21, 32]);
    expect(run({ transposed: true, autoPad: "SAME_LOWER" })).toEqual([21, 32, 3]);
    expect(run({ transposed: true, outputShape: [5] })).toEqual([10, 21, 32, 3, 0]);
  }),
);

test(
  "no images give no result, and what does not fit is refused",
  scoped(() => {
    const weights = nd.zeros([4, 2, 3]);
    const run = (shape, options) => convolve(nd.zeros(shape), weights, undefined, options);
    expect(run([0, 2, 5]).shape).toEqual([0, 4, 3]);
    expect(() => run([1, 3, 5])).toThrow(ndError("shape", /2 channels.*\[1, 3, 5\]/));
    expect(() => run([1, 2, 2])).toThrow(ndError("shape", /window of 3/));
    expect(() => run([1, 2, 5, 5])).toThrow(ndError("shape", /3 axes/));
    expect(() => run([1, 2, 5], { groups: 3 })).toThrow(ndError("shape", /3 groups/));
    expect(() => run([1, 2, 5], { strides: [0] })).toThrow(ndError("argument", /strides/));
    expect(() => run([1, 2, 5], { pads: [1] })).toThrow(ndError("argument", /pads must have 2/));
    expect(() => run([1, 2, 5], { pads: [2 ** 30, 0], strides: [2 ** 30] })).toThrow(ndError("limit"));
    expect(() => convolve(nd.zeros([1, 2, 5]), weights, nd.zeros([3]))).toThrow(ndError("shape", /bias/));
    expect(() => convolve(nd.zeros([1, 2, 5], { dtype: "float32" }), weights)).toThrow(ndError("dtype"));
    expect(() => convolve(nd.zeros([1]), nd.zeros([1, 1, 1, 1, 1, 1]))).toThrow(ndError("unsupported"));
  }),
);
