// onnxruntime-web, which is installed with the benchmarks' peers.
import * as nd from "../../src/index.js";
import { onnxruntimeWeb } from "../ort/peer.js";
import { mapValues } from "../support/helpers.js";

/** Gives a function that runs a model's bytes on each set of arrays by name, and returns each run's outputs likewise. */
export function usePeer(context) {
  const ort = onnxruntimeWeb(context);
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

/** What the peer takes and gives, `{ dtype, data, shape }` by name, as arrays. */
export function arraysOf(plain) {
  return mapValues(plain, ({ dtype, data, shape }) => nd.array(data, { dtype, shape }));
}
