// A function of arrays as a contender: the typed arrays that it gives, the call to time, and what to dispose of afterwards.
// Inputs are made beforehand. A timed call computes new results in the library's own memory and disposes of them.
import * as nd from "../../../dist/node/index.js";
import { checkAgreement } from "../agreement.js";

const listOf = (results) => (Array.isArray(results) ? results : [results]);

export function disposeAll(results) {
  for (const array of listOf(results)) array.dispose();
}

function contender(first, read, rest) {
  const results = listOf(first).map(read);
  disposeAll(first);
  return { results, ...rest };
}

export const toNdwasm = ({ values, shape }) => nd.array(values, { shape });

/** `f` without `compile`. Its temporaries go when it returns. */
export const eagerly =
  (f) =>
  (...arrays) =>
    nd.scope(() => f(...arrays));

export function inNdwasm(f, inputs, threads = 1) {
  const beforeTurn = () => nd.configure({ threads });
  beforeTurn();
  const arrays = inputs.map(toNdwasm);
  const call = () => disposeAll(f(...arrays));
  return contender(f(...arrays), (array) => array.toTypedArray(), { arrays, call, beforeTurn });
}

/** jax-js has no 8-bit type, so it gets bytes as int32. `ref` keeps an input from being consumed. */
export async function inJax(jax, f, inputs) {
  const arrays = inputs.map(({ values, shape }) => {
    if (values instanceof Uint8Array) return jax.numpy.array(Int32Array.from(values), { shape, dtype: "int32" });
    return jax.numpy.array(values, { shape, dtype: values instanceof Float64Array ? "float64" : "float32" });
  });
  const compiled = jax.jit(f);
  const run = () => jax.blockUntilReady(compiled(...arrays.map((array) => array.ref)));
  const call = async () => disposeAll(await run());
  return contender(await run(), (array) => array.ref.dataSync(), { arrays, call, isLazy: true });
}

export function inTensorFlow(tf, f, inputs) {
  const arrays = inputs.map(({ values, shape }) => tf.tensor(values, shape));
  const run = () => tf.tidy(() => f(...arrays));
  return contender(run(), (tensor) => tensor.dataSync(), { arrays, call: () => disposeAll(run()) });
}

/** A loop writes into the same typed arrays at every call, so it pays for neither allocation nor collection. */
export function asLoop({ loop, loopResults }, inputs) {
  const results = loopResults();
  const operands = [...inputs.map(({ values }) => values), ...results];
  const call = () => loop(...operands);
  call();
  return { results, arrays: [], call };
}

/** Checks each contender's results against `expected`'s. */
export function checkResults(name, contenders, expected, tolerance) {
  for (const [contender, { results }] of Object.entries(contenders)) {
    for (const [at, wanted] of expected.results.entries()) {
      checkAgreement(`${name}: result ${at} of ${contender}`, results[at], wanted, tolerance);
    }
  }
}
