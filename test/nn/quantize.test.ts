import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { dequantizeLinear, dynamicQuantizeLinear, quantizeLinear } from "../../src/nn/quantize.js";
import { ndError, scoped } from "../support/helpers.js";
import { drawing, expectFloats, forSeeds, indicesOf } from "./support.js";

const { fround } = Math;
const roundToEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));
const quantized = (values) =>
  dynamicQuantizeLinear(nd.array(values, { dtype: "float32" })).map((part) => part.toArray());

test(
  "dynamic quantization follows its formula exactly at every length",
  scoped(() => {
    const draw = drawing(1);
    for (const length of [...Array(34).keys(), 4095, 9001].slice(1)) {
      const x = nd.add(draw.floats([length]), draw.pick([0, 0, 2, -2]));
      const values = [...x.toTypedArray()];
      const least = Math.min(0, ...values);
      const scale = fround(fround(Math.max(0, ...values) - least) / 255);
      const zero = Math.abs(roundToEven(fround(-least / scale)));
      const bytes = values.map((value) => Math.min(Math.max(roundToEven(fround(value / scale)) + zero, 0), 255));
      expect(dynamicQuantizeLinear(x).map((part) => part.toArray())).toEqual([bytes, scale, zero]);
    }
  }),
);

test(
  "ties go to even steps, and a range of nothing has a scale of one",
  scoped(() => {
    expect(quantized([-1, 0.5, 1.5, 2.5, 254])).toEqual([[0, 1, 3, 3, 255], 1, 1]);
    expect(quantized([0, 0, 0])).toEqual([[0, 0, 0], 1, 0]);
    expect(quantized([])).toEqual([[], 1, 0]);
    expect(quantized([NaN, 255])).toEqual([[0, 255], 1, 0]);
  }),
);

test.each([
  ["uint8", 3, 0, 255],
  ["int8", -3, -128, 127],
  ["int16", -3, -32768, 32767],
])(
  "quantization to %s rounds to even and saturates, in vectors and in the tail",
  scoped((dtype, zero, least, most) => {
    const cases = [-Infinity, -3e38, -1e7, -300, -1.25, -0.75, 0, 0.25, 0.75, 63, 300, 1e7, 3e38, Infinity];
    const values = [...cases, ...cases, ...cases.slice(-3), ...cases];
    const y = quantizeLinear(
      nd.array(Float32Array.from(values)),
      nd.array(Float32Array.of(0.5)),
      nd.array(zero, { dtype }),
    );
    const expected = values.map((value) => Math.min(Math.max(roundToEven(2 * value) + zero, least), most));
    expect([y.dtype, y.toArray()]).toEqual([dtype, expected]);
  }),
);

test("dequantization takes its scale from the whole, from an axis or from a block", () =>
  forSeeds(120, (draw) => {
    const shape = draw.list(draw.integer(1, 3), 1, 7);
    const axis = draw.integer(0, shape.length - 1);
    const blockSize = draw.integer(1, 4);
    const [scaleShape, scaleIndex, options] = draw.pick([
      [[], () => [], {}],
      [[shape[axis]], (index) => [index[axis]], { axis: axis - shape.length }],
      [
        shape.with(axis, Math.ceil(shape[axis] / blockSize)),
        (index) => index.with(axis, Math.floor(index[axis] / blockSize)),
        { axis, blockSize },
      ],
    ]);
    const x = draw.bytes(shape, draw.pick(["int8", "uint8", "int16", "int32"]));
    const scale = nd.divide(draw.floats(scaleShape, draw.dtype()), 256);
    const zero = draw.maybe(() => draw.bytes(scaleShape, x.dtype));
    const expected = indicesOf(shape).map(
      (at) => (x.get(at) - (zero?.get(scaleIndex(at)) ?? 0)) * scale.get(scaleIndex(at)),
    );
    expectFloats(dequantizeLinear(x, scale, zero, options), scale.dtype, shape, expected);
  }));

test(
  "scales and zero points that do not fit are refused",
  scoped(() => {
    const x = nd.zeros([2, 3], { dtype: "int8" });
    expect(() => dequantizeLinear(x, nd.zeros([2]))).toThrow(ndError("shape", /must have shape \[3\]/));
    expect(() => dequantizeLinear(x, nd.zeros([3]), x)).toThrow(ndError("shape", /zeroPoint/));
    expect(() => dequantizeLinear(x, nd.zeros([]), nd.zeros([]))).toThrow(ndError("dtype", /zeroPoint/));
    expect(() => dequantizeLinear(nd.zeros([2]), nd.zeros([]))).toThrow(ndError("dtype", /integers/));
    expect(() => dynamicQuantizeLinear(nd.zeros([2]))).toThrow(ndError("dtype", /float32/));
  }),
);

test("quantization takes its scale from any axis, in long runs and in short ones", () =>
  forSeeds(30, (draw) => {
    const shape = [draw.integer(1, 3), draw.integer(2, 4), draw.pick([3, 64, 77])];
    const axis = draw.integer(0, 2);
    const x = draw.floats(shape);
    const scale = nd.divide(draw.floats([shape[axis]]), 64);
    const zero = draw.maybe(() => draw.bytes([shape[axis]], draw.pick(["int8", "uint8"])));
    const least = zero?.dtype === "int8" ? -128 : 0;
    const expected = indicesOf(shape).map((at) => {
      const step = roundToEven(fround(x.get(at) / scale.get([at[axis]]))) + (zero?.get([at[axis]]) ?? 0);
      return Math.min(Math.max(step, least), least + 255) + 0;
    });
    expect([...quantizeLinear(x, scale, zero, { axis }).toTypedArray()]).toEqual(expected);
  }));
