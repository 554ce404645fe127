// Each JavaScript peer, used in its fastest ordinary way. Inputs are made beforehand, and a timed call computes a
// new result in the library's own memory and disposes of it. No result is copied out.
//
// `bind` gives the function of a case, or undefined if the library lacks its operation or dtype.
import * as np from "numpy-ts/core";
import { jax, tf } from "../peers.js";
import { copyOfView } from "./adapter.js";

const REDUCTIONS = ["sum", "max", "argmax"];

// The core entry point skips the wrapper that method chaining needs. A whole reduction gives a plain number.
const numpyTs = {
  create({ values, shape }, dtype) {
    const array = np.zeros(shape, dtype);
    array.data.set(values);
    return array;
  },
  read: (array) => (typeof array === "number" ? [array] : array.data.slice()),
  bind({ op, axis }) {
    if (op === "transposed") return (a) => copyOfView(np.transpose(a), np.ascontiguousarray);
    const run = np[op];
    return axis === undefined ? run : (a) => run(a, axis);
  },
};

// Results are lazy. `blockUntilReady` computes one without the copy that `dataSync` makes, so its calls are awaited.
// `jit` saves tracing on each call, and `ref` keeps an input from being consumed.
const jaxJs = {
  isLazy: true,
  create: ({ values, shape }, dtype) => jax.numpy.array(values, { shape, dtype }),
  read: (array) => array.ref.dataSync(),
  bind({ op, axis }) {
    const run = jax.numpy[op === "transposed" ? "transpose" : op];
    const compiled = jax.jit(REDUCTIONS.includes(op) ? (a) => run(a, axis) : (...arrays) => run(...arrays));
    return (a, b) => (b ? compiled(a.ref, b.ref) : compiled(a.ref)).blockUntilReady();
  },
};

// It has neither float64 nor a sort.
const TF_NAMES = { matmul: "matMul", multiply: "mul", argmax: "argMax", transposed: "transpose" };
const tensorFlow = {
  create: ({ values, shape }) => tf.tensor(values, shape),
  read: (tensor) => tensor.dataSync(),
  bind({ op, axis, dtype }) {
    if (dtype === "float64" || op === "sort") return undefined;
    const run = tf[TF_NAMES[op] ?? op];
    return axis === undefined ? run : (a) => run(a, axis);
  },
};

export const PEERS = { "numpy-ts": numpyTs, "jax-js": jaxJs, tfjs: tensorFlow };
