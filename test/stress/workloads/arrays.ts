// The rows of the table of samples as workloads, with compiled functions, gradients and expressions.
import * as nd from "../../../src/index.js";
import { functionOf, inputsOf, isFloat, overFloats, SAMPLES } from "../../support/samples.js";

/** A workload for each row. `callOf(sample, variant, inputs)` gives its call. */
function fromSamples(suffix, callOf, variantOf = (variant) => variant) {
  const workloadOf = (sample) => (given) => {
    const variant = variantOf(given.variant);
    const inputs = inputsOf(sample, variant).map((array) => given.input(() => array));
    if (sample.writes) given.target(inputs[0]);
    return callOf(sample, variant, inputs);
  };
  return Object.fromEntries(Object.entries(SAMPLES).map(([name, sample]) => [name + suffix, workloadOf(sample)]));
}

/** A scope would hide what a function leaks, so it is only for the rows that make arrays of their own on the way. */
function eagerCall(sample, variant, inputs) {
  const call = () => functionOf(sample, variant)(...inputs);
  return sample.isComposite ? () => nd.scope(call) : call;
}

function gradientCall(sample, variant, inputs) {
  const [results, floats] = [overFloats(sample, variant, inputs), inputs.filter(isFloat)];
  const total = (...given) => {
    const sums = results(...given).map((result) => nd.sum(result));
    if (sums.length === 0) throw new nd.NdError("dtype", "it gives no floats");
    return sums.reduce((a, b) => nd.add(a, b));
  };
  if (floats.length === 0 || sample.writes) throw new nd.NdError("dtype", "it has no gradient");
  return () => nd.grad(total, { argnums: [...floats.keys()] })(...floats);
}

const energy = (a) => nd.sum(nd.tanh(nd.matmul(a, a)));

function onMatrix(call) {
  return ({ matrix }) => {
    const a = matrix();
    return () => call(a);
  };
}

export const ARRAY_WORKLOADS = {
  ...fromSamples("", eagerCall),
  "array from lists": onMatrix((a) => nd.array(a.toArray(), { dtype: a.dtype, order: "f" })),
  "toJSON and toString": onMatrix((a) => [JSON.stringify(a), String(a)]),
  ...fromSamples(", compiled", (sample, variant, inputs) => () => nd.compile(functionOf(sample, variant))(...inputs)),
  "a compiled function that reads an element and branches": onMatrix(
    nd.compile((a) => {
      const squares = nd.square(a);
      return nd.max(squares).item() > 0 ? nd.subtract(squares, nd.mean(squares, { axis: 0 })) : a;
    }),
  ),
  "a compiled second derivative": onMatrix(nd.compile(nd.grad((a) => nd.sum(nd.grad(energy)(a))))),
  "valueAndGrad of an object, with more results": onMatrix((a) =>
    nd.valueAndGrad(({ weights }) => [energy(weights), nd.abs(weights)], { hasAux: true })({ weights: a }),
  ),
  "a gradient whose operand is overwritten": onMatrix(
    nd.grad((a) => {
      const factors = nd.onesLike(a);
      const product = nd.multiply(a, factors);
      nd.copyTo(factors, 5);
      return nd.sum(product);
    }),
  ),
  "vjp, pulled back twice": onMatrix((a) => {
    using taped = nd.vjp(nd.cumprod, a);
    using value = taped.value;
    return nd.scope(() => [value, nd.onesLike(value)].map((cotangent) => taped.pullback(cotangent)));
  }),
  "expr with operators": onMatrix((a) => nd.expr`(${a} - mean(${a}, axis=0))[:, ::-1] @ ${a}.T ** 2`),
  "expr with masks and lists": onMatrix((a) => nd.expr`${a}[0 < ${a} <= 1], ${a}[[0, 1], arange(2)] * 2j`),
};

const COMPLEX_DTYPES = { float16: "complex64", int32: "complex128", float64: "complex128", float32: "complex64" };

/** Only some rows have a gradient, or take complex numbers. The others refuse every dtype. */
export const OPTIONAL_WORKLOADS = {
  ...fromSamples(", differentiated", gradientCall),
  ...fromSamples(", of complex numbers", eagerCall, (variant) => ({
    ...variant,
    dtype: COMPLEX_DTYPES[variant.dtype],
  })),
};
