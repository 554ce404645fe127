// Attention with several heads: softmax(Q Kᵀ / √d) V.
import { nn, numpy as np } from "@jax-js/jax";
import * as nd from "../../../../dist/node/index.js";

const HEADS = 6;
const TOKENS = 128;
const DEPTH = 64;
const SCALE = 1 / Math.sqrt(DEPTH);

export const isComputeBound = true;
export const inputs = (draw) => [0, 1, 2].map(() => draw(Float32Array, [HEADS, TOKENS, DEPTH]));

export function ndwasm(queries, keys, values) {
  const scores = nd.multiply(nd.matmul(queries, keys.transpose(0, 2, 1)), SCALE);
  return nd.matmul(nd.softmax(scores, { axis: -1 }), values);
}

export function jax(queries, keys, values) {
  const scores = np.matmul(queries, keys.transpose([0, 2, 1])).mul(SCALE);
  return np.matmul(nn.softmax(scores, -1), values);
}

export const loopResults = () => [new Float32Array(HEADS * TOKENS * DEPTH)];

const weights = new Float64Array(TOKENS);
const queries = new Float64Array(HEADS * TOKENS * DEPTH);
const keys = new Float64Array(HEADS * TOKENS * DEPTH);
const values = new Float64Array(HEADS * TOKENS * DEPTH);

// Both products keep four sums going, which share a load and do not wait for each other.
export function loop(givenQueries, givenKeys, givenValues, attended) {
  queries.set(givenQueries);
  keys.set(givenKeys);
  values.set(givenValues);
  for (let row = 0; row < HEADS * TOKENS; row++) {
    const query = row * DEPTH;
    const head = (row - (row % TOKENS)) * DEPTH;
    let largest = -Infinity;
    for (let token = 0; token < TOKENS; token += 4) {
      const key = head + token * DEPTH;
      let a = 0;
      let b = 0;
      let c = 0;
      let d = 0;
      for (let at = 0; at < DEPTH; at++) {
        const feature = queries[query + at];
        a += feature * keys[key + at];
        b += feature * keys[key + at + DEPTH];
        c += feature * keys[key + at + 2 * DEPTH];
        d += feature * keys[key + at + 3 * DEPTH];
      }
      weights[token] = a;
      weights[token + 1] = b;
      weights[token + 2] = c;
      weights[token + 3] = d;
      largest = Math.max(largest, a, b, c, d);
    }
    let total = 0;
    for (let token = 0; token < TOKENS; token++) {
      weights[token] = Math.exp((weights[token] - largest) * SCALE);
      total += weights[token];
    }
    for (let at = 0; at < DEPTH; at += 4) {
      let a = 0;
      let b = 0;
      let c = 0;
      let d = 0;
      for (let token = 0, value = head + at; token < TOKENS; token++, value += DEPTH) {
        const weight = weights[token];
        a += weight * values[value];
        b += weight * values[value + 1];
        c += weight * values[value + 2];
        d += weight * values[value + 3];
      }
      attended[query + at] = a / total;
      attended[query + at + 1] = b / total;
      attended[query + at + 2] = c / total;
      attended[query + at + 3] = d / total;
    }
  }
}
