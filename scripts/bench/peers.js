// jax-js and TensorFlow.js, started on their WebAssembly back ends and on one thread, which is all that they have in Node.
import * as jax from "@jax-js/jax";
import { setWasmPaths } from "@tensorflow/tfjs-backend-wasm";
import * as tf from "@tensorflow/tfjs-core";

// jax-js tests `instanceof Float16Array` on its way to float64, and Node 20 has no such class.
globalThis.Float16Array ??= class {};

// It has no setting for threads: it makes a pool if it sees this class when it starts.
const { Worker } = globalThis;
globalThis.Worker = undefined;
await jax.init("wasm");
globalThis.Worker = Worker;
jax.defaultDevice("wasm");

if (globalThis.document) setWasmPaths("/");
tf.env().set("WASM_HAS_MULTITHREAD_SUPPORT", false);
tf.enableProdMode();
if (!(await tf.setBackend("wasm"))) throw new Error("TensorFlow.js's wasm back end did not start");

export { jax, tf };
