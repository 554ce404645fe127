// Checks gradients against central differences.
import * as nd from "../../src/index.js";
import { expectClose } from "./helpers.js";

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

function centralDifferences(loss, args, place) {
  const elements = args[place].toTypedArray();
  const lossAt = (index, step) =>
    nd.scope(() => {
      const moved = nd.array(elements.with(index, elements[index] + step), { shape: args[place].shape });
      return loss(...args.with(place, moved)).item();
    });
  return elements.map((_, index) => (lossAt(index, STEP) - lossAt(index, -STEP)) / (2 * STEP));
}

function expectFirstOrder(loss, args, tolerance) {
  const gradient = nd.grad(loss, { argnums: [...args.keys()] });
  const [eager, compiled] = [gradient, nd.compile(gradient)].map((each) => each(...args));
  args.forEach((_, place) => {
    const expected = centralDifferences(loss, args, place);
    const scale = expected.reduce((most, slope) => Math.max(most, Math.abs(slope)), 1);
    for (const actual of [eager, compiled]) expectClose(actual[place].toTypedArray(), expected, tolerance * scale);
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
