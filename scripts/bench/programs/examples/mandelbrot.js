// One step of z = z² + c for the pixels that have not escaped, with a count of the steps that each has taken.
import { numpy as np } from "@jax-js/jax";
import * as nd from "../../../../dist/node/index.js";

const SIDE = 512;

export const isComputeBound = false;

// c spans the usual view of the set. It is the first step, so z is c.
export function inputs() {
  const grid = (valueAt) => ({
    values: Float64Array.from({ length: SIDE * SIDE }, (_, at) => valueAt(at)),
    shape: [SIDE, SIDE],
  });
  const real = () => grid((at) => -2 + (3 * (at % SIDE)) / SIDE);
  const imaginary = () => grid((at) => -1.5 + (3 * Math.floor(at / SIDE)) / SIDE);
  return [real(), imaginary(), real(), imaginary(), grid(() => 0)];
}

export function ndwasm(x, y, cx, cy, counts) {
  const xx = nd.square(x);
  const yy = nd.square(y);
  const isInside = nd.lessEqual(nd.add(xx, yy), 4);
  return [
    nd.where(isInside, nd.add(nd.subtract(xx, yy), cx), x),
    nd.where(isInside, nd.add(nd.multiply(nd.multiply(x, y), 2), cy), y),
    nd.add(counts, isInside),
  ];
}

export function jax(x, y, cx, cy, counts) {
  const xx = np.square(x.ref);
  const yy = np.square(y.ref);
  const isInside = xx.ref.add(yy.ref).lessEqual(4);
  return [
    np.where(isInside.ref, xx.sub(yy).add(cx), x.ref),
    np.where(isInside.ref, x.mul(y.ref).mul(2).add(cy), y),
    counts.add(isInside),
  ];
}

export const loopResults = () => [0, 1, 2].map(() => new Float64Array(SIDE * SIDE));

export function loop(xs, ys, cx, cy, counts, nextXs, nextYs, nextCounts) {
  for (let at = 0; at < SIDE * SIDE; at++) {
    const x = xs[at];
    const y = ys[at];
    const xx = x * x;
    const yy = y * y;
    if (xx + yy <= 4) {
      nextXs[at] = xx - yy + cx[at];
      nextYs[at] = 2 * x * y + cy[at];
      nextCounts[at] = counts[at] + 1;
    } else {
      nextXs[at] = x;
      nextYs[at] = y;
      nextCounts[at] = counts[at];
    }
  }
}
