// The acceleration of each body in 3-d, from the gravity of all the others.
import { numpy as np } from "@jax-js/jax";
import * as nd from "../../../../dist/node/index.js";

const BODIES = 1024;
const SOFTENING = 0.01;

export const isComputeBound = true;
export const inputs = (draw) => [draw(Float32Array, [BODIES, 3]), draw(Float32Array, [BODIES], 0.5, 1.5)];

export function ndwasm(positions, masses) {
  const offsets = nd.subtract(positions.slice(null), positions.slice(":", null));
  const squared = nd.add(nd.sum(nd.square(offsets), { axis: -1 }), SOFTENING);
  const pull = nd.divide(masses, nd.multiply(squared, nd.sqrt(squared)));
  return nd.sum(nd.multiply(offsets, pull.slice("...", null)), { axis: 1 });
}

export function jax(positions, masses) {
  const offsets = positions.ref.slice(null).sub(positions.slice([], null));
  const squared = np.square(offsets.ref).sum(-1).add(SOFTENING);
  const pull = masses.div(squared.ref.mul(np.sqrt(squared)));
  return offsets.mul(pull.slice([], [], null)).sum(1);
}

export const loopResults = () => [new Float32Array(BODIES * 3)];

const positions = new Float64Array(BODIES * 3);
const masses = new Float64Array(BODIES);

// Like the array programs it visits every ordered pair, and does not halve the work by symmetry.
export function loop(givenPositions, givenMasses, accelerations) {
  positions.set(givenPositions);
  masses.set(givenMasses);
  for (let body = 0; body < BODIES; body++) {
    const x = positions[3 * body];
    const y = positions[3 * body + 1];
    const z = positions[3 * body + 2];
    let ax = 0;
    let ay = 0;
    let az = 0;
    for (let other = 0; other < BODIES; other++) {
      const dx = positions[3 * other] - x;
      const dy = positions[3 * other + 1] - y;
      const dz = positions[3 * other + 2] - z;
      const squared = dx * dx + dy * dy + dz * dz + SOFTENING;
      const pull = masses[other] / (squared * Math.sqrt(squared));
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    accelerations[3 * body] = ax;
    accelerations[3 * body + 1] = ay;
    accelerations[3 * body + 2] = az;
  }
}
