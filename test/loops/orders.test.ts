// The scheduler picks its loops by the operands' strides, so these try every order of the axes in memory. The right
// values come from plain JavaScript, since eager calls run on the same scheduler.
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { scoped } from "../support/helpers.js";

// biome-ignore format: a list to a line
const SHAPES = effort(
  [[67, 8, 2], [3, 67, 4], [2, 5, 67], [18, 67, 3]],
  [[67, 8, 2], [3, 67, 4], [2, 5, 67], [18, 67, 3], [301, 4, 4], [67, 3, 2, 4], [2, 67, 18, 3], [8, 2, 130, 2]],
);
const DTYPES = effort(["float32"], ["float32", "float64", "int32", "int16"]);
const CASES = SHAPES.flatMap((shape) => DTYPES.map((dtype) => [shape, dtype]));

const permutationsOf = (items) =>
  items.length === 0
    ? [[]]
    : items.flatMap((item, at) => permutationsOf(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));

/** An array of `values` for each order in which its axes can lie in memory. */
function inEveryOrder(values, shape, dtype) {
  const axes = [...shape.keys()];
  const packed = nd.array(values, { shape, dtype });
  return permutationsOf(axes).map((order) => {
    const inverse = axes.map((axis) => order.indexOf(axis));
    return packed.transpose(order).copy().transpose(inverse);
  });
}

/** Whole numbers, small enough that every result is exact in every dtype. */
const valuesFor = (shape, period) => Array.from({ length: shape.reduce((a, b) => a * b) }, (_, at) => at % period);

function sumsAlong(values, shape, axis) {
  const inner = shape.slice(axis + 1).reduce((a, b) => a * b, 1);
  const sums = Array(values.length / shape[axis]).fill(0);
  for (const [at, value] of values.entries())
    sums[Math.floor(at / inner / shape[axis]) * inner + (at % inner)] += value;
  return sums;
}

function expectElements(actual, wanted, operands) {
  const elements = actual.toTypedArray();
  const firstWrong = wanted.findIndex((value, at) => value !== Number(elements[at]));
  expect(firstWrong, `with strides ${operands.map(({ strides }) => `[${strides}]`)}`).toBe(-1);
}

test.each(CASES)(
  "arrays of shape %j and dtype %s add up, whatever the order of their axes and of the result's",
  scoped((shape, dtype) => {
    const [left, right] = [valuesFor(shape, 1009), valuesFor(shape, 997)];
    const wanted = left.map((value, at) => value + right[at]);
    const [lefts, rights, outs] = [left, right, left].map((values) => inEveryOrder(values, shape, dtype));
    for (const [turn, b] of rights.entries()) {
      for (const [place, out] of outs.entries()) {
        // With the result's order, or with a third one.
        for (const a of [lefts[place], lefts[(place + turn + 1) % lefts.length]]) {
          nd.copyTo(out, -1);
          expectElements(nd.add(a, b, { out }), wanted, [out, a, b]);
        }
      }
    }
  }),
);

test.each(CASES)(
  "a compiled sum of products of shape %j and dtype %s is right along each axis, whatever the order of the axes",
  scoped((shape, dtype) => {
    const [left, right] = [valuesFor(shape, 101), valuesFor(shape, 97)];
    const products = left.map((value, at) => value * right[at]);
    const [lefts, rights] = [left, right].map((values) => inEveryOrder(values, shape, dtype));
    for (const axis of shape.keys()) {
      const wanted = sumsAlong(products, shape, axis);
      const sumOfProducts = nd.compile((a, b) => nd.sum(nd.multiply(a, b), { axis }));
      for (const [turn, b] of rights.entries()) {
        for (const a of [lefts[0], lefts[turn]]) expectElements(sumOfProducts(a, b), wanted, [a, b]);
      }
    }
  }),
);
