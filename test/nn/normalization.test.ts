import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { scaleChannels } from "../../src/nn/channel-scaling.js";
import { normalizeLayer } from "../../src/nn/normalization.js";
import { expectClose, ndError, scoped } from "../support/helpers.js";
import { expectFloats, expectSameOnAnyThreads, forSeeds, sizeOf } from "./support.js";

const layerNormalization = (...args) => normalizeLayer(...args)[0];

function stretched(array, shape) {
  const whole = nd.zeros(shape);
  if (array) nd.copyTo(whole, array);
  return whole.toTypedArray();
}

test("rows get a mean of 0 and a variance of 1, and then any scale and bias that broadcast", () =>
  forSeeds(150, (draw) => {
    const dtype = draw.dtype();
    const shape = [...draw.list(draw.integer(0, 2), 1, 3), draw.integer(1, 19)];
    const axis = draw.integer(0, shape.length - 1);
    const drawFactors = () => draw.floats(draw.pick([shape.slice(axis), shape.slice(axis), shape, [1]]), dtype);
    const [x, scale, bias] = [draw.floats(shape, dtype), drawFactors(), draw.maybe(drawFactors)];
    const options = { axis, epsilon: 0.25 };
    const [xs, scales, biases] = [x, scale, bias].map((array) => stretched(array, shape));
    const columns = sizeOf(shape.slice(axis));
    const rows = Array.from({ length: x.size / columns }, (_, row) => xs.subarray(row * columns, (row + 1) * columns));
    const means = rows.map((row) => row.reduce((a, b) => a + b) / columns);
    const inverses = rows.map(
      (row, at) => (row.reduce((sum, v) => sum + (v - means[at]) ** 2, 0) / columns + 0.25) ** -0.5,
    );
    const expected = xs.map((value, at) => {
      const row = Math.floor(at / columns);
      return (value - means[row]) * inverses[row] * scales[at] + biases[at];
    });
    expectFloats(layerNormalization(x, scale, bias, options), dtype, shape, expected);
    const [, mean, inverse] = normalizeLayer(x, scale, bias, options);
    const kept = shape.map((extent, at) => (at < axis ? extent : 1));
    const working = dtype === "float16" ? "float32" : dtype;
    expectFloats(mean, working, kept, means);
    expectFloats(inverse, working, kept, inverses);
  }));

test(
  "a long row far from zero keeps its variance",
  scoped(() => {
    const signs = Float32Array.from({ length: 1 << 20 }, (_, at) => (at % 2 ? 1 : -1));
    const y = layerNormalization(nd.add(nd.array(signs), 10_000), nd.full([1 << 20], 1, { dtype: "float32" }));
    expectClose(y.toTypedArray(), signs, 1e-5);
  }),
);

test("any number of threads gives the same bits", () =>
  expectSameOnAnyThreads((draw) => layerNormalization(draw.floats([301, 203]), draw.floats([203]))));

test(
  "a scale that does not broadcast and an axis out of range are refused",
  scoped(() => {
    expect(() => layerNormalization(nd.zeros([2, 3]), nd.zeros([2]))).toThrow(ndError("shape", /scale/));
    expect(() => layerNormalization(nd.zeros([3]), nd.zeros([3]), undefined, { axis: 1 })).toThrow(ndError("index"));
  }),
);

test("each channel, or each element of an image, gets its own factor and shift", () =>
  forSeeds(100, (draw) => {
    const dtype = draw.dtype();
    const shape = [...draw.list(2, 1, 3), ...draw.pick([[], [draw.integer(1, 9)], [3, 5], [701]])];
    const extents = draw.pick([[shape[1]], shape.slice(1)]);
    const [x, factors, shifts] = [shape, extents, extents].map((each) => draw.floats(each, dtype));
    const aligned = shape.slice(1).map((_, axis) => extents[axis] ?? 1);
    const [a, b] = [factors, shifts].map((array) => stretched(array.reshape(aligned), shape));
    const expected = stretched(x, shape).map((value, at) => value * a[at] + b[at]);
    expectFloats(scaleChannels(x, factors, shifts), dtype, shape, expected);
  }));
