// The mean loss of a logistic regression, in the form that cannot overflow: max(z, 0) - y z + log(1 + exp(-|z|)).
import { numpy as np } from "@jax-js/jax";
import * as nd from "../../../../dist/node/index.js";

const SAMPLES = 50_000;
const FEATURES = 20;

export const isComputeBound = false;

export function inputs(draw) {
  const { values, shape } = draw(Float32Array, [SAMPLES], 0, 1);
  const labels = { values: values.map(Math.round), shape };
  return [draw(Float32Array, [SAMPLES, FEATURES]), labels, draw(Float32Array, [FEATURES])];
}

export function ndwasm(features, labels, weights) {
  const z = nd.matmul(features, weights);
  const hinge = nd.subtract(nd.maximum(z, 0), nd.multiply(labels, z));
  return nd.mean(nd.add(hinge, nd.log1p(nd.exp(nd.negative(nd.abs(z))))));
}

export function jax(features, labels, weights) {
  const z = np.dot(features, weights);
  const hinge = np.maximum(z.ref, 0).sub(labels.mul(z.ref));
  return hinge.add(np.log1p(np.exp(np.abs(z).neg()))).mean();
}

export const loopResults = () => [new Float32Array(1)];

const weights = new Float64Array(FEATURES);

export function loop(features, labels, givenWeights, loss) {
  weights.set(givenWeights);
  let total = 0;
  for (let sample = 0, at = 0; sample < SAMPLES; sample++) {
    let z = 0;
    for (let feature = 0; feature < FEATURES; feature++) z += features[at++] * weights[feature];
    const magnitude = Math.abs(z);
    total += (z + magnitude) / 2 - labels[sample] * z + Math.log1p(Math.exp(-magnitude));
  }
  loss[0] = total / SAMPLES;
}
