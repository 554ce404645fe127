// One library running one model, in a process of its own, so that neither library's threads or memory touch the other.
// Arguments: the library, the thread count, the task's file and ndwasm's dist folder. If it was forked, it takes turns.
// Otherwise it prints the seconds to its first result.
import { readFileSync } from "node:fs";
import { deserialize } from "node:v8";
import { importBuild, takeTurns } from "../child.js";

const RUNS_FOR_MEMORY = 3;

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** A program that was written for onnxruntime. */
async function clientOf(ort, { path, inputs }, threads) {
  ort.env.wasm.numThreads = threads;
  const session = await ort.InferenceSession.create(path, { logSeverityLevel: 3 });
  return async () => {
    const outputs = await session.run(
      mapValues(inputs, ({ dtype, data, shape }) => new ort.Tensor(dtype, data, shape)),
    );
    return mapValues(outputs, (output) => output.data);
  };
}

/** Each gives a function from typed arrays to typed arrays, so that all pay for copying in and out. */
const LIBRARIES = {
  async ndwasm({ path, inputs }, threads, dist) {
    const nd = await importBuild(dist);
    const { loadOnnx } = await importBuild(dist, "onnx");
    nd.configure({ threads });
    const session = new nd.Session(await loadOnnx(path));
    return () =>
      nd.scope(() => {
        const outputs = session.run(mapValues(inputs, ({ data, shape }) => nd.array(data, { shape })));
        return mapValues(outputs, (output) => output.toTypedArray());
      });
  },
  "ndwasm/ort": async (task, threads, dist) => clientOf(await importBuild(dist, "ort"), task, threads),
  "onnxruntime-web": async (task, threads) => clientOf(await import("onnxruntime-web"), task, threads),
};

async function medianSeconds(run, milliseconds) {
  const samples = [];
  for (const end = performance.now() + milliseconds; performance.now() < end; ) {
    const start = performance.now();
    await run();
    samples.push((performance.now() - start) / 1000);
  }
  return samples.sort((a, b) => a - b)[samples.length >> 1];
}

const [library, threads, taskFile, dist] = process.argv.slice(2);
const run = await LIBRARIES[library](deserialize(readFileSync(taskFile)), Number(threads), dist);
const outputs = await run();
if (process.send) {
  takeTurns(outputs, (milliseconds) => medianSeconds(run, milliseconds));
} else {
  // The first result is timed from inside, so that a slow exit is not held against a library.
  const firstSeconds = performance.now() / 1000;
  for (let count = 0; count < RUNS_FOR_MEMORY; count++) await run();
  process.stdout.write(`${firstSeconds}`, () => process.exit());
}
