import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { describeDense } from "../../src/nn/dense.js";
import { matMulInteger, packQuantizedDense, quantizedDense } from "../../src/nn/quantized-dense.js";
import { expectClose, ndError, scoped } from "../support/helpers.js";
import { drawActivation, drawing, expectFloats, expectSameOnAnyThreads, forSeeds, runDense } from "./support.js";

const AROUND_TILES = [1, 2, 3, 4, 5, 7].flatMap((rows) =>
  [1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 31, 32, 33, 70].map((columns) => [rows, 1 + ((rows * 5 + columns) % 19), columns]),
);
const SIZES = [...AROUND_TILES, [261, 9, 5], [5, 1030, 170], [1, 1030, 170]];

/** `(a - aZero) (b - bZero)`, where each zero is a function of the row or of the column. */
function plainProduct(a, b, aZero = () => 0, bZero = () => 0) {
  const [as, bs, [depth, columns]] = [a.toTypedArray(), b.toTypedArray(), b.shape];
  return Array.from({ length: (a.size / depth) * columns }, (_, at) => {
    const [row, column] = [Math.floor(at / columns), at % columns];
    let sum = 0;
    for (let k = 0; k < depth; k++)
      sum += (as[row * depth + k] - aZero(row)) * (bs[k * columns + column] - bZero(column));
    return sum;
  });
}

/** An array's elements by position, repeating; zeros if there is no array. */
function cycling(array) {
  const values = array?.toTypedArray() ?? [0];
  return (at) => values[at % values.length];
}

test.each(["float32", "float64", "float16"])(
  "a dense layer of %s matches plain sums at every size around a tile",
  scoped((dtype) => {
    const draw = drawing(1);
    for (const [rows, depth, columns] of SIZES) {
      const [x, weights] = [draw.floats([1, rows, depth], dtype), draw.floats([depth, columns], dtype)];
      const bias = draw.maybe(() => draw.floats([draw.pick([1, columns])], dtype));
      const [activation, formula] = drawActivation(draw);
      const alpha = draw.pick([1, -0.75]);
      const biasAt = cycling(bias);
      const expected = plainProduct(x, weights).map((sum, at) => formula(alpha * sum + biasAt(at)));
      const y = runDense(x, weights, bias, { activation, alpha });
      expectFloats(y, dtype, [1, rows, columns], expected, 4 * depth);
    }
  }),
);

test(
  "a row's bits do not depend on the rows beside it",
  scoped(() => {
    const draw = drawing(2);
    const [x, weights] = [draw.floats([4, 550]), draw.floats([550, 70])];
    expect(runDense(x.slice(2), weights).toArray()).toEqual(runDense(x, weights).toArray()[2]);
  }),
);

test.each([
  ["uint8", "int8"],
  ["uint8", "uint8"],
  ["int8", "int8"],
  ["int8", "uint8"],
])(
  "a quantized layer of %s by %s is exact at every size around a tile, and scales its sums",
  scoped((aType, bType) => {
    const draw = drawing(3);
    for (const [rows, depth, columns] of SIZES) {
      const [a, b] = [draw.bytes([rows, depth], aType), draw.bytes([depth, columns], bType)];
      const aZero = draw.maybe(() => draw.bytes([], aType));
      const bZero = draw.maybe(() => draw.bytes([draw.pick([1, columns])], bType));
      const sums = plainProduct(a, b, cycling(aZero), cycling(bZero));
      const exact = matMulInteger(a, b, aZero, bZero);
      expect([exact.dtype, exact.shape, [...exact.toTypedArray()]]).toEqual(["int32", [rows, columns], sums]);

      const scale = draw.floats([draw.pick([1, columns])]);
      const bias = draw.maybe(() => draw.floats([columns]));
      const [activation, formula] = drawActivation(draw);
      const [scaleAt, biasAt] = [scale, bias].map(cycling);
      const rescaling = { inputScale: nd.array(2 ** -20, { dtype: "float32" }), scales: scale, bias };
      const y = quantizedDense(
        describeDense("dense", b, activation),
        a,
        aZero,
        packQuantizedDense(b, bZero),
        rescaling,
      );
      const expected = sums.map((sum, at) => formula(sum * 2 ** -20 * scaleAt(at) + biasAt(at)));
      expectClose(y.toTypedArray(), expected, 1e-5);
    }
  }),
);

test(
  "the largest bytes do not saturate",
  scoped(() => {
    const fill = (shape, value, dtype) => nd.full(shape, value, { dtype });
    const y = matMulInteger(
      fill([1, 999], 255, "uint8"),
      fill([999, 1], -128, "int8"),
      undefined,
      fill([], 127, "int8"),
    );
    expect(y.item()).toBe(-255 * 255 * 999);
  }),
);

test("stacks of integer matrices take a zero point for each row and each column", () =>
  forSeeds(20, (draw) => {
    const [rows, depth, columns] = draw.list(3, 1, 6);
    const [a, b] = [draw.bytes([rows, depth], "uint8"), draw.bytes([2, depth, columns], "int8")];
    const [aZero, bZero] = [draw.bytes([rows], "uint8"), draw.bytes([2, 1, columns], "int8")];
    const expected = [0, 1].flatMap((at) => plainProduct(a, b.slice(at), cycling(aZero), cycling(bZero.slice(at))));
    expect([...matMulInteger(a, b, aZero, bZero).toTypedArray()]).toEqual(expected);
  }));

test.each([
  ["float", (draw) => runDense(draw.floats([37, 300]), draw.floats([300, 210]))],
  ["narrow", (draw) => runDense(draw.floats([137, 300]), draw.floats([300, 40]))],
  ["integer", (draw) => matMulInteger(draw.bytes([137, 900], "uint8"), draw.bytes([900, 210], "int8"))],
])("any number of threads gives the same bits: %s", (_name, compute) => expectSameOnAnyThreads(compute));

test(
  "operands that do not agree are refused",
  scoped(() => {
    const bytes = (shape) => nd.zeros(shape, { dtype: "uint8" });
    expect(() => runDense(nd.zeros([2]), nd.zeros([3, 2]))).toThrow(ndError("shape", /\[2\] and \[3, 2\]/));
    expect(() => runDense(nd.zeros([3]), nd.zeros([3, 2]), nd.zeros([3]))).toThrow(ndError("shape", /bias/));
    expect(() => runDense(nd.zeros([3]), nd.zeros([3]))).toThrow(ndError("shape", /matrix/));
    expect(() => matMulInteger(nd.zeros([2, 2]), bytes([2, 2]))).toThrow(ndError("dtype", /float64/));
    expect(() => matMulInteger(bytes([2, 2]), bytes([2, 2]), nd.zeros([]))).toThrow(ndError("dtype", /zero point/));
    expect(() => matMulInteger(bytes([2, 2]), bytes([2, 2]), undefined, bytes([3]))).toThrow(ndError("shape"));
    expect(matMulInteger(bytes([1, 0]), bytes([0, 2])).toArray()).toEqual([[0, 0]]);
  }),
);
