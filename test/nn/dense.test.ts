import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";
import { drawActivation, drawing, expectFloats, expectSameOnAnyThreads, runDense } from "./support.js";

const AROUND_TILES = [1, 2, 3, 4, 5, 7].flatMap((rows) =>
  [1, 2, 3, 4, 5, 7, 8, 9, 15, 17, 31, 32, 33, 70].map((columns) => [rows, 1 + ((rows * 5 + columns) % 19), columns]),
);
const SIZES = [...AROUND_TILES, [261, 9, 5], [5, 1030, 170], [1, 1030, 170]];

function plainProduct(a, b) {
  const [as, bs, [depth, columns]] = [a.toTypedArray(), b.toTypedArray(), b.shape];
  return Array.from({ length: (a.size / depth) * columns }, (_, at) => {
    const [row, column] = [Math.floor(at / columns), at % columns];
    let sum = 0;
    for (let k = 0; k < depth; k++) sum += as[row * depth + k] * bs[k * columns + column];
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
  ["float", (draw) => runDense(draw.floats([37, 300]), draw.floats([300, 210]))],
  ["narrow", (draw) => runDense(draw.floats([137, 300]), draw.floats([300, 40]))],
])("any number of threads gives the same bits: %s", (_name, compute) => expectSameOnAnyThreads(compute));

test(
  "operands that do not agree are refused",
  scoped(() => {
    expect(() => runDense(nd.zeros([2]), nd.zeros([3, 2]))).toThrow(ndError("shape", /\[2\] and \[3, 2\]/));
    expect(() => runDense(nd.zeros([3]), nd.zeros([3, 2]), nd.zeros([3]))).toThrow(ndError("shape", /bias/));
    expect(() => runDense(nd.zeros([3]), nd.zeros([3]))).toThrow(ndError("shape", /matrix/));
  }),
);
