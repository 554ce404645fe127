// Layer normalisation: each row to a mean of 0 and a variance of 1, then scaled and shifted.
import { numpy as np } from "@jax-js/jax";
import * as nd from "../../../../dist/node/index.js";

const ROWS = 512;
const WIDTH = 768;
const EPSILON = 1e-5;

export const isComputeBound = false;
export const inputs = (draw) => [[ROWS, WIDTH], [WIDTH], [WIDTH]].map((shape) => draw(Float32Array, shape));

export function ndwasm(x, gain, bias) {
  const centred = nd.subtract(x, nd.mean(x, { axis: -1, keepDims: true }));
  const variance = nd.mean(nd.square(centred), { axis: -1, keepDims: true });
  return nd.add(nd.multiply(nd.divide(centred, nd.sqrt(nd.add(variance, EPSILON))), gain), bias);
}

export function jax(x, gain, bias) {
  const centred = x.ref.sub(x.mean(-1, { keepdims: true }));
  const variance = np.square(centred.ref).mean(-1, { keepdims: true });
  return centred
    .div(np.sqrt(variance.add(EPSILON)))
    .mul(gain)
    .add(bias);
}

export const loopResults = () => [new Float32Array(ROWS * WIDTH)];

const gain = new Float64Array(WIDTH);
const bias = new Float64Array(WIDTH);

// JavaScript adds in float64, which is precise enough to take both moments of float32 values in one pass.
export function loop(x, givenGain, givenBias, normalised) {
  gain.set(givenGain);
  bias.set(givenBias);
  for (let start = 0; start < ROWS * WIDTH; start += WIDTH) {
    let sum = 0;
    let sumOfSquares = 0;
    for (let column = 0; column < WIDTH; column++) {
      const value = x[start + column];
      sum += value;
      sumOfSquares += value * value;
    }
    const mean = sum / WIDTH;
    const scale = 1 / Math.sqrt(sumOfSquares / WIDTH - mean * mean + EPSILON);
    for (let column = 0; column < WIDTH; column++) {
      normalised[start + column] = (x[start + column] - mean) * scale * gain[column] + bias[column];
    }
  }
}
