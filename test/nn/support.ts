// Plain references for the layers, in float64, and ways to draw their inputs.
import { expect } from "vitest";
import { Cell } from "../../assembly/abi/recurrent.js";
import * as nd from "../../src/index.js";
import { activations } from "../../src/nn/activation.js";
import { dense, describeDense, packDense } from "../../src/nn/dense.js";
import { recur } from "../../src/nn/recurrent.js";
import { packRecurrent } from "../../src/nn/recurrent-weights.js";
import { expectClose, LAYOUTS, randomArray, scoped, seeded, useThreads } from "../support/helpers.js";

export const TOLERANCES = { float64: 1e-13, float32: 2e-6, float16: 2e-3 };

export const sizeOf = (shape) => shape.reduce((a, b) => a * b, 1);

/** Every index of a shape, in row-major order. */
export function indicesOf(shape) {
  return shape.reduce(
    (all, extent) => all.flatMap((index) => Array.from({ length: extent }, (_, at) => [...index, at])),
    [[]],
  );
}

/** The row-major position of an index, or -1 if it is outside the shape. */
export function positionOf(index, shape) {
  if (index.some((at, axis) => at < 0 || at >= shape[axis])) return -1;
  return index.reduce((position, at, axis) => position * shape[axis] + at, 0);
}

/** Seeded choices. Arrays come in any layout. */
export function drawing(seed) {
  const random = seeded(seed);
  const integer = (least, most) => least + Math.floor(random() * (most - least + 1));
  const pick = (choices) => choices[integer(0, choices.length - 1)];
  const anyLayout = (array) => pick([LAYOUTS.c, ...Object.values(LAYOUTS)])(array);
  return {
    integer,
    pick,
    list: (length, least, most) => Array.from({ length }, () => integer(least, most)),
    maybe: (make) => (random() < 0.5 ? make() : undefined),
    dtype: () => pick(["float32", "float32", "float32", "float64", "float16"]),
    floats: (shape, dtype = "float32") => anyLayout(randomArray(random, shape, dtype)),
    bytes: (shape, dtype) => {
      const values = Uint8Array.from({ length: sizeOf(shape) }, () => integer(0, 255));
      return anyLayout(nd.array(values, { shape }).astype(dtype));
    },
  };
}

/** Runs `body` on the drawings of `count` seeds, and names the one that fails. */
export function forSeeds(count, body) {
  for (let seed = 0; seed < count; seed++) {
    try {
      scoped(body)(drawing(seed));
    } catch (error) {
      error.message = `seed ${seed}: ${error.message}`;
      throw error;
    }
  }
}

/** `terms` is how many products make an element. */
export function expectFloats(actual, dtype, shape, values, terms = 1) {
  expect([actual.dtype, actual.shape]).toEqual([dtype, shape]);
  expectClose(actual.toTypedArray(), values, TOLERANCES[dtype] * Math.sqrt(terms));
}

export async function expectSameOnAnyThreads(compute) {
  const results = [];
  for (const threads of [1, 2, 3]) {
    await useThreads(threads);
    results.push(nd.scope(() => Buffer.from(compute(drawing(1)).toTypedArray().buffer)));
  }
  expect(results.map((bytes) => bytes.equals(results[0]))).toEqual([true, true, true]);
}

/** A Taylor series of positive terms, which is good to the last few digits for any size. */
function erf(x) {
  if (Math.abs(x) > 6) return Math.sign(x);
  let sum = 0;
  for (let term = x, n = 1; n < 300; n += 2, term *= (2 * x * x) / n) sum += term;
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

const clip = (x, low, high) => Math.min(Math.max(x, low), high);

export const ACTIVATIONS = [
  [activations.relu(), (x) => Math.max(x, 0)],
  [activations.clip(-0.25, 0.5), (x) => clip(x, -0.25, 0.5)],
  [activations.leakyRelu(0.125), (x) => (x < 0 ? x / 8 : x)],
  [activations.hardSigmoid(0.75, 0.375), (x) => clip(0.75 * x + 0.375, 0, 1)],
  [activations.hardSwish(), (x) => x * clip(x / 6 + 0.5, 0, 1)],
  [activations.gelu(), (x) => (x / 2) * (1 + erf(x / Math.SQRT2))],
  [activations.geluTanh(), (x) => (x / 2) * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)))],
  [activations.swish(1), (x) => x / (1 + Math.exp(-x))],
  [activations.swish(1.75), (x) => x / (1 + Math.exp(-1.75 * x))],
  [activations.sigmoid(), (x) => 1 / (1 + Math.exp(-x))],
  [activations.tanh(), Math.tanh],
];

/** An activation and its reference, or half the time none. */
export const drawActivation = (draw) => draw.maybe(() => draw.pick(ACTIVATIONS)) ?? [undefined, (x) => x];

/** A window, and spatial extents that it fits. */
export function drawWindow(draw) {
  const rank = draw.pick([1, 2, 2, 3]);
  const kernel = draw.list(rank, 1, rank === 3 ? 2 : 4);
  const options = {
    strides: draw.maybe(() => draw.list(rank, 1, 3)) ?? kernel.map(() => 1),
    dilations: draw.maybe(() => draw.list(rank, 1, 3)) ?? kernel.map(() => 1),
    pads: draw.maybe(() => draw.list(2 * rank, 0, 3)) ?? [...kernel, ...kernel].fill(0),
  };
  const spans = kernel.map((taps, axis) => (taps - 1) * options.dilations[axis] + 1);
  const margins = kernel.map((_, axis) => options.pads[axis] + options.pads[rank + axis]);
  const extents = spans.map((span, axis) => Math.max(span - margins[axis], 1) + draw.integer(0, [0, 40, 10, 3][rank]));
  return { kernel, options, extents, spans, margins };
}

/** For each place of `places`, the index that each tap falls on. */
export function tapsUnder(places, kernel, { strides, dilations, pads }) {
  const taps = indicesOf(kernel);
  return indicesOf(places).map((place) =>
    taps.map((tap) => tap.map((at, axis) => place[axis] * strides[axis] + at * dilations[axis] - pads[axis])),
  );
}

/** Packs the weights and runs the layer. */
export const runDense = (x, weights, bias, { activation, alpha } = {}) =>
  dense(describeDense("dense", weights, activation), x, packDense(weights, alpha), bias);

/** Packs the weights, and gives the layer as a function of its other inputs. */
export function lstmOf(...weights) {
  const [layer, packed] = packRecurrent(Cell.Lstm, ...weights);
  return (...inputs) => recur(layer, packed, ...inputs);
}
