// One step of the heat equation on a grid, by the five-point stencil.
import * as nd from "../../../../dist/node/index.js";

const SIDE = 1024;
const RATE = 0.2;

export const isComputeBound = false;
export const inputs = (draw) => [draw(Float32Array, [SIDE, SIDE])];

export function ndwasm(u) {
  const centre = u.slice("1:-1", "1:-1");
  const vertical = nd.add(u.slice(":-2", "1:-1"), u.slice("2:", "1:-1"));
  const horizontal = nd.add(u.slice("1:-1", ":-2"), u.slice("1:-1", "2:"));
  const laplacian = nd.subtract(nd.add(vertical, horizontal), nd.multiply(centre, 4));
  return nd.add(centre, nd.multiply(laplacian, RATE));
}

export function jax(u) {
  const centre = u.ref.slice([1, -1], [1, -1]);
  const vertical = u.ref.slice([0, -2], [1, -1]).add(u.ref.slice([2], [1, -1]));
  const horizontal = u.ref.slice([1, -1], [0, -2]).add(u.slice([1, -1], [2]));
  const laplacian = vertical.add(horizontal).sub(centre.ref.mul(4));
  return centre.add(laplacian.mul(RATE));
}

export const loopResults = () => [new Float32Array((SIDE - 2) ** 2)];

// Three neighbours slide along the row, so that each is loaded once.
export function loop(u, next) {
  for (let row = 1, to = 0; row < SIDE - 1; row++) {
    let left = u[row * SIDE];
    let centre = u[row * SIDE + 1];
    for (let at = row * SIDE + 1, end = at + SIDE - 2; at < end; at++) {
      const right = u[at + 1];
      next[to++] = centre + RATE * (u[at - SIDE] + u[at + SIDE] + left + right - 4 * centre);
      left = centre;
      centre = right;
    }
  }
}
