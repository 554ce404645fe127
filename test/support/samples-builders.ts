// What the rows of the table in samples.ts are made with.
import * as nd from "../../src/index.js";

// An input is a function of a generator, a side and a dtype.
export function between(low, high, shapeOf = (side) => [side, side]) {
  return (random, side, dtype) => {
    const scale = dtype === "int32" ? 9 : 1;
    return random.uniform(shapeOf(side), { low: low * scale, high: high * scale }).astype(dtype);
  };
}

export const matrix = between(-1, 1);
export const vector = between(-1, 1, (side) => [side]);
export const indices = (random, side) => random.integers([side], { high: side, dtype: "int32" });
export const mask = (random, side) => nd.equal(nd.mod(random.permutation(side), 2), 0);
export const ascending = (...given) => nd.sort(vector(...given));

/** Symmetric and positive definite matrices. */
function definiteOf(factors) {
  return (...given) => {
    const b = factors(...given);
    return nd.add(nd.matmul(b, nd.swapaxes(b, -1, -2)), nd.eye(b.shape.at(-1), { dtype: b.dtype }));
  };
}

export const definite = definiteOf(matrix);
export const stack = definiteOf(between(-1, 1, (side) => [2 * side, 3, 3]));

const words = (text) => text.trim().split(/\s+/);
export const row = (inputs, call, traits) => ({ inputs, call, ...traits });

/** A row for each of `names`, whose `call` gets the function in place of `f`. */
export function each(names, inputs, call, { variant, ...traits } = {}) {
  const rowFor = (name) => row(inputs, (f, ...rest) => call((...values) => f[name](...values), ...rest), traits);
  return Object.fromEntries(words(names).map((name) => [variant ? `${name}, ${variant}` : name, rowFor(name)]));
}

export const ofOne = (op, a) => op(a);
export const ofTwo = (op, a, b) => op(a, b);
