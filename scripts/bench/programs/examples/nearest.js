// The nearest of a few centres to each point in 2-d, as in a step of k-means.
import { numpy as np } from "@jax-js/jax";
import * as nd from "../../../../dist/node/index.js";

const POINTS = 200_000;
const CENTRES = 8;

export const isComputeBound = true;

// Whole coordinates make every distance exact, so that rounding cannot choose another centre.
export function inputs(draw) {
  return [POINTS, CENTRES].map((count) => {
    const { values, shape } = draw(Float32Array, [count, 2], 0, 2048);
    return { values: values.map(Math.floor), shape };
  });
}

export function ndwasm(points, centres) {
  const offsets = nd.subtract(points.slice(":", null), centres);
  return nd.argmin(nd.sum(nd.square(offsets), { axis: -1 }), { axis: 1 });
}

export function jax(points, centres) {
  const offsets = points.slice([], null).sub(centres);
  return np.argmin(np.square(offsets).sum(-1), 1);
}

export const loopResults = () => [new Int32Array(POINTS)];

const centres = new Float64Array(2 * CENTRES);

export function loop(points, givenCentres, labels) {
  centres.set(givenCentres);
  for (let point = 0; point < POINTS; point++) {
    const x = points[2 * point];
    const y = points[2 * point + 1];
    let nearest = 0;
    let least = Infinity;
    for (let centre = 0; centre < CENTRES; centre++) {
      const dx = x - centres[2 * centre];
      const dy = y - centres[2 * centre + 1];
      const squared = dx * dx + dy * dy;
      if (squared < least) {
        least = squared;
        nearest = centre;
      }
    }
    labels[point] = nearest;
  }
}
