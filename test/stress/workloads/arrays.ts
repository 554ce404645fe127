// The rows of the table of samples as workloads, and the conversions between arrays and JavaScript's values.
import * as nd from "../../../src/index.js";
import { functionOf, inputsOf, isFloat, overFloats, SAMPLES } from "../../support/samples.js";

/** A workload for each row. `callOf(sample, variant, inputs)` gives its call. */
function fromSamples(suffix, callOf) {
  const workloadOf =
    (sample) =>
    ({ variant, input, target }) => {
      const inputs = inputsOf(sample, variant).map((array) => input(() => array));
      if (sample.writes) target(inputs[0]);
      return callOf(sample, variant, inputs);
    };
  return Object.fromEntries(Object.entries(SAMPLES).map(([name, sample]) => [name + suffix, workloadOf(sample)]));
}

function onMatrix(call) {
  return ({ matrix }) => {
    const a = matrix();
    return () => call(a);
  };
}

export const ARRAY_WORKLOADS = {
  ...fromSamples("", (sample, variant, inputs) => {
    const call = () => functionOf(sample, variant)(...inputs);
    // A scope would hide what a function leaks, so it is only for the rows that make arrays of their own on the way.
    return sample.isComposite ? () => nd.scope(call) : call;
  }),
  "array from lists": onMatrix((a) => nd.array(a.toArray(), { dtype: a.dtype, order: "f" })),
  "toJSON and toString": onMatrix((a) => [JSON.stringify(a), String(a)]),
};

export const TRANSFORMED_WORKLOADS = {
  ...fromSamples(", compiled", (sample, variant, inputs) => () => nd.compile(functionOf(sample, variant))(...inputs)),
  ...fromSamples(", differentiated", (sample, variant, inputs) => {
    const [results, floats] = [overFloats(sample, variant, inputs), inputs.filter(isFloat)];
    if (variant.dtype === "int32") throw new nd.NdError("dtype", "integers have no gradient");
    const total = (...given) =>
      results(...given)
        .map((result) => nd.sum(result))
        .reduce((a, b) => nd.add(a, b));
    return () => nd.grad(total, { argnums: [...floats.keys()] })(...floats);
  }),
};
