import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { averagePool, maxPool, maxPoolWithIndices } from "../../src/nn/pool.js";
import { ndError, scoped } from "../support/helpers.js";
import {
  drawWindow,
  expectFloats,
  expectSameOnAnyThreads,
  forSeeds,
  positionOf,
  sizeOf,
  tapsUnder,
} from "./support.js";

/** One that is pooled in two passes or, if it is the whole plane, as a reduction. */
function drawLargeWindow(draw) {
  const kernel = draw.list(2, 5, 6);
  const pads = draw.maybe(() => draw.list(4, 0, 4)) ?? [0, 0, 0, 0];
  const extents = draw.maybe(() => draw.list(2, 6, 11)) ?? kernel;
  const options = { strides: draw.list(2, 1, 3), dilations: [1, 1], pads };
  return { kernel, options, extents, spans: kernel, margins: [pads[0] + pads[2], pads[1] + pads[3]] };
}

/** Two by two with no overlap, which has a kernel of its own unless it needs padding or the plane is narrow. */
function drawHalvingWindow(draw) {
  const options = { strides: [2, 2], dilations: [1, 1], pads: [0, 0, 0, 0] };
  return { kernel: [2, 2], options, extents: draw.list(2, 2, 23), spans: [2, 2], margins: [0, 0] };
}

/** A pool's options, its shapes, and for each element of its result the plane and the indices under its window. */
function drawPool(draw) {
  const drawAny = draw.pick([drawWindow, drawWindow, drawLargeWindow, drawHalvingWindow]);
  const { kernel, options, extents, spans, margins } = drawAny(draw);
  const ceilMode = draw.pick([false, true]);
  const places = extents.map((extent, axis) => {
    const steps = (extent + margins[axis] - spans[axis]) / options.strides[axis];
    if (!ceilMode) return Math.floor(steps) + 1;
    return Math.ceil(steps) + (Math.ceil(steps) * options.strides[axis] < extent + options.pads[axis] ? 1 : 0);
  });
  const planes = draw.list(2, 1, 3);
  const under = tapsUnder(places, kernel, options);
  const windows = Array.from({ length: sizeOf(planes) }, (_, plane) => under.map((taps) => ({ plane, taps }))).flat();
  return { options: { ...options, kernelShape: kernel, ceilMode }, extents, margins, planes, places, windows };
}

test("a max pool finds the first greatest element under each window", () =>
  forSeeds(330, (draw) => {
    const { options, extents, planes, places, windows } = drawPool(draw);
    const shape = [...planes, ...extents];
    const x = draw.maybe(() => draw.bytes(shape, draw.pick(["int8", "uint8"]))) ?? draw.floats(shape, draw.dtype());
    const values = x.toTypedArray();
    const columnMajor = draw.pick([false, true]);
    const peaks = windows.map(({ plane, taps }) => {
      const start = plane * sizeOf(extents);
      const inside = taps.filter((at) => positionOf(at, extents) >= 0);
      const valueAt = (at) => values[start + positionOf(at, extents)];
      const [best] = inside.toSorted((a, b) => valueAt(b) - valueAt(a));
      if (!best) return [{ int8: -128, uint8: 0 }[x.dtype] ?? -Infinity, -1];
      return [
        valueAt(best),
        start + (columnMajor ? positionOf(best.toReversed(), extents.toReversed()) : positionOf(best, extents)),
      ];
    });
    const [y, indices] = maxPoolWithIndices(x, { ...options, columnMajor });
    expect([y.dtype, y.shape, indices.dtype]).toEqual([x.dtype, [...planes, ...places], "int64"]);
    expect([...y.toTypedArray()]).toEqual(peaks.map(([value]) => value));
    expect(Array.from(indices.toTypedArray(), Number)).toEqual(peaks.map(([, index]) => index));
    expect(maxPool(x, options).toTypedArray()).toEqual(y.toTypedArray());
  }));

test("an average pool divides by the elements that count", () =>
  forSeeds(330, (draw) => {
    const { options, extents, margins, planes, places, windows } = drawPool(draw);
    const x = draw.floats([...planes, ...extents], draw.dtype());
    const values = x.toTypedArray();
    const isInside = (at) => positionOf(at, extents) >= 0;
    const isInPadded = (at) => at.every((place, axis) => place + options.pads[axis] < extents[axis] + margins[axis]);
    const countIncludePad = draw.pick([false, true]) || windows.some(({ taps }) => !taps.some(isInside));
    const means = windows.map(({ plane, taps }) => {
      const sum = taps
        .filter(isInside)
        .reduce((total, at) => total + values[plane * sizeOf(extents) + positionOf(at, extents)], 0);
      return sum / taps.filter(countIncludePad ? isInPadded : isInside).length;
    });
    expectFloats(averagePool(x, { ...options, countIncludePad }), x.dtype, [...planes, ...places], means);
  }));

test(
  "NaN wins its window wherever it stands",
  scoped(() => {
    const [y, indices] = maxPoolWithIndices(nd.array([[[1, NaN, 3, 2]]], { dtype: "float32" }), { kernelShape: [2] });
    expect([y.toArray(), indices.toArray()]).toEqual([[[[NaN, NaN, 3]]], [[[1n, 1n, 2n]]]]);
  }),
);

test(
  "NaN wins a 2 by 2 window from each of its places, and no other window",
  scoped(() => {
    for (let place = 0; place < 20; place++) {
      const x = nd.arange(20).astype("float32").reshape(1, 1, 2, 10);
      x.data[place] = NaN;
      const wanted = [11, 13, 15, 17, 19].with((place % 10) >> 1, NaN);
      expect(maxPool(x, { kernelShape: [2, 2], strides: [2, 2] }).toArray()).toEqual([[[wanted]]]);
    }
  }),
);

test("any number of threads gives the same bits when a max pool halves its planes", () =>
  expectSameOnAnyThreads((draw) => maxPool(draw.floats([2, 21, 90, 101]), { kernelShape: [2, 2], strides: [2, 2] })));

test.each(Object.entries({ maxPool, averagePool }))("any number of threads gives the same bits: %s", (_name, pool) =>
  expectSameOnAnyThreads((draw) => pool(draw.floats([2, 5, 90, 101]), { kernelShape: [3, 3], pads: [1, 1, 1, 1] })),
);

test(
  "other dtypes and missing kernels are refused",
  scoped(() => {
    const x = nd.zeros([1, 1, 4], { dtype: "int32" });
    expect(() => maxPool(x, { kernelShape: [2] })).toThrow(ndError("dtype", /int32/));
    expect(() => averagePool(x, { kernelShape: [2] })).toThrow(ndError("dtype", /int32/));
    expect(() => maxPool(nd.zeros([1, 1, 4]), { kernelShape: [] })).toThrow(ndError("unsupported", /kernel/));
  }),
);

// The values are those of ONNX Runtime 1.30, at opset 19.
test.each(["float32", "float64"])("a window that is longer than the image is cut short, in %s", (dtype) =>
  nd.scope(() => {
    const row = nd.array([[[[1, 2, 3, 4]]]], { dtype });
    const square = { kernelShape: [2, 2], strides: [2, 2] };
    for (const more of [{}, { ceilMode: true }, { autoPad: "VALID" }, { kernelShape: [3, 2], strides: [3, 2] }]) {
      const options = { ...square, ...more };
      expect(maxPool(row, options).toArray()).toEqual([[[[2, 4]]]]);
      expect(maxPoolWithIndices(row, options)[1].toArray()).toEqual([[[[1n, 3n]]]]);
      expect(averagePool(row, options).toArray()).toEqual([[[[1.5, 3.5]]]]);
    }
    expect(maxPool(row.reshape([1, 1, 4, 1]), square).toArray()).toEqual([[[[2], [4]]]]);
    const padded = { ...square, kernelShape: [3, 2], pads: [1, 0, 0, 0], countIncludePad: true };
    expect(averagePool(row, padded).toArray()).toEqual([[[[0.75, 1.75]]]]);
    const none = { ...square, strides: [1, 2] };
    for (const y of [maxPool(row, none), averagePool(row, none), ...maxPoolWithIndices(row, none)])
      expect(y.shape).toEqual([1, 1, 0, 2]);
    expect(() => maxPool(row, { ...none, kernelShape: [3, 2] })).toThrow(ndError("shape", /does not fit axis 2/));
  }),
);
