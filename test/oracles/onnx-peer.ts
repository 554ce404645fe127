// onnxruntime-web, which is installed with the benchmarks' peers.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import * as nd from "../../src/index.js";

/** Gives a function that runs a model's bytes on each set of arrays by name, and returns each run's outputs likewise. */
export function usePeer(context) {
  context.skip(!existsSync("scripts/bench/node_modules/onnxruntime-web"), "no peer: run npm ci --prefix scripts/bench");
  const ort = createRequire(resolve("scripts/bench/package.json"))("onnxruntime-web");
  ort.env.wasm.numThreads = 1;
  ort.env.logLevel = "fatal";
  return async (bytes, ...runs) => {
    const session = await ort.InferenceSession.create(bytes, { logSeverityLevel: 4 });
    try {
      const results = [];
      for (const feeds of runs) {
        const tensors = mapValues(feeds, ({ dtype, data, shape }) => new ort.Tensor(dtype, data, shape));
        const outputs = await session.run(tensors, { logSeverityLevel: 4 });
        results.push(mapValues(outputs, ({ type, data, dims }) => ({ dtype: type, data, shape: dims })));
      }
      return results;
    } finally {
      await session.release();
    }
  };
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
}

/** What the peer takes and gives, `{ dtype, data, shape }` by name, as arrays. */
export function arraysOf(plain) {
  return mapValues(plain, ({ dtype, data, shape }) => nd.array(data, { dtype, shape }));
}
