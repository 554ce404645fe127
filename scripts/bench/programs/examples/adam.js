// One update by the Adam optimiser: new weights, and new running means of the gradient and of its square.
import { numpy as np } from "@jax-js/jax";
import * as nd from "../../../../dist/node/index.js";

const WEIGHTS = 1_000_000;
const BETA1 = 0.9;
const BETA2 = 0.999;
const EPSILON = 1e-8;
const STEP = 100;
/** The learning rate, with both corrections for bias folded in. */
const RATE = (0.01 * Math.sqrt(1 - BETA2 ** STEP)) / (1 - BETA1 ** STEP);

export const isComputeBound = false;
export const inputs = (draw) => [-1, -1, -1, 0].map((low) => draw(Float32Array, [WEIGHTS], low, 1));

export function ndwasm(weights, gradient, mean, meanSquare) {
  const m = nd.add(nd.multiply(mean, BETA1), nd.multiply(gradient, 1 - BETA1));
  const v = nd.add(nd.multiply(meanSquare, BETA2), nd.multiply(nd.square(gradient), 1 - BETA2));
  const step = nd.divide(nd.multiply(m, RATE), nd.add(nd.sqrt(v), EPSILON));
  return [nd.subtract(weights, step), m, v];
}

export function jax(weights, gradient, mean, meanSquare) {
  const m = mean.mul(BETA1).add(gradient.ref.mul(1 - BETA1));
  const v = meanSquare.mul(BETA2).add(np.square(gradient).mul(1 - BETA2));
  const step = m.ref.mul(RATE).div(np.sqrt(v.ref).add(EPSILON));
  return [weights.sub(step), m, v];
}

export const loopResults = () => [0, 1, 2].map(() => new Float32Array(WEIGHTS));

export function loop(weights, gradient, mean, meanSquare, nextWeights, nextMean, nextMeanSquare) {
  for (let at = 0; at < WEIGHTS; at++) {
    const g = gradient[at];
    const m = mean[at] * BETA1 + g * (1 - BETA1);
    const v = meanSquare[at] * BETA2 + g * g * (1 - BETA2);
    nextWeights[at] = weights[at] - (m * RATE) / (Math.sqrt(v) + EPSILON);
    nextMean[at] = m;
    nextMeanSquare[at] = v;
  }
}
