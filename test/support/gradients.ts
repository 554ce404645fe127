// Checks gradients against central differences.
import { expect } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "./effort.js";
import { expectClose, seeded } from "./helpers.js";

const STEP = 1e-5;

function floatsIn(result) {
  const parts = result instanceof nd.NDArray ? [result] : Object.values(result);
  return parts.filter((part) => part instanceof nd.NDArray && part.dtype.startsWith("float"));
}

/** `f` as a function of one result: a sum of all its float results, each element with a weight of its own. */
function weighted(f, seed) {
  return (...args) => {
    const random = nd.defaultRng(seed);
    const totals = floatsIn(f(...args)).map((part) => nd.sum(nd.multiply(part, random.normal(part.shape))));
    return totals.reduce((a, b) => nd.add(a, b));
  };
}

/**
 * Directions in which to move `size` elements. The long form moves each alone. The quick form moves all at once, twice,
 * each by at least a step: a slope that is wrong by δ still puts the derivative out by at least δ.
 */
function directionsFor(size) {
  const isEachAlone = effort(size <= 2, true);
  if (isEachAlone) return Array.from({ length: size }, (_, index) => new Float64Array(size).with(index, 1));
  const random = seeded(size);
  return [0, 1].map(() => Float64Array.from({ length: size }, () => (random() < 0.5 ? -1 : 1) * (1 + random())));
}

/** (f(x + h·v) − f(x − h·v)) / 2h, where x is the argument at `place` and v is `direction`. */
function centralDifference(loss, args, place, direction) {
  const elements = args[place].toTypedArray();
  const lossAt = (step) =>
    nd.scope(() => {
      const moved = elements.map((element, index) => element + step * direction[index]);
      return loss(...args.with(place, nd.array(moved, { shape: args[place].shape }))).item();
    });
  return (lossAt(STEP) - lossAt(-STEP)) / (2 * STEP);
}

function expectFirstOrder(loss, args, tolerance) {
  const gradient = nd.grad(loss, { argnums: [...args.keys()] });
  const [eager, compiled] = [gradient, nd.compile(gradient)].map((each) => each(...args));
  args.forEach(({ size }, place) => {
    const directions = directionsFor(size);
    const expected = directions.map((direction) => centralDifference(loss, args, place, direction));
    for (const actual of [eager, compiled]) {
      const slopes = actual[place].toTypedArray();
      expect(slopes.length).toBe(size);
      const scale = slopes.reduce((most, slope) => Math.max(most, Math.abs(slope)), 1);
      expect(scale).toBeLessThan(Infinity);
      const along = (direction) => direction.reduce((sum, share, index) => sum + share * slopes[index], 0);
      expectClose(directions.map(along), expected, tolerance * scale);
    }
  });
  return gradient;
}

/**
 * `f` takes `args`, which are small float64 arrays away from any kink, and gives an array or a list or object of them.
 * Its gradient by each is checked eagerly and compiled, and then the gradient of that, up to `order`.
 */
export function expectGradients(f, args, { order = 2, tolerance = 1e-6 } = {}) {
  nd.scope(() => {
    let differentiated = f;
    for (let seed = 1; seed <= order; seed++) {
      differentiated = expectFirstOrder(weighted(differentiated, seed), args, tolerance);
    }
  });
}
