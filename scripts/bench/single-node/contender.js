// One library in a process of its own. Arguments: the library and the thread count. Sent the name of a case, it answers
// with that model's outputs; sent a number of milliseconds, with the median seconds of its runs in that time.
import { importBuild } from "../child.js";
import { DIST } from "../measure.js";
import { median } from "../statistics.js";
import { allCases, modelOf } from "./cases.js";

/** A warning at each run would be timed too. */
const QUIET = { logSeverityLevel: 3 };

const byName = (feeds, make) => Object.fromEntries(feeds.map((feed) => [feed.name, make(feed)]));

/** Each opens models. A run goes from typed arrays to typed arrays, so that both pay for copying in and out. */
const LIBRARIES = {
  async ndwasm(threads) {
    const nd = await importBuild(DIST);
    const { loadOnnx } = await importBuild(DIST, "onnx");
    nd.configure({ threads });
    return async ({ bytes, feeds }) => {
      const graph = await loadOnnx(bytes);
      const session = new nd.Session(graph);
      graph.dispose();
      const run = () => session.run(byName(feeds, ({ values, shape }) => nd.array(values, { shape })));
      return {
        run: () => nd.scope(() => Object.values(run()).map((output) => output.toTypedArray())),
        close: () => session.dispose(),
      };
    };
  },
  async "onnxruntime-web"(threads) {
    const ort = await import("onnxruntime-web");
    ort.env.wasm.numThreads = threads;
    return async ({ bytes, feeds }) => {
      const session = await ort.InferenceSession.create(bytes, QUIET);
      const run = () =>
        session.run(
          byName(feeds, ({ dtype, values, shape }) => new ort.Tensor(dtype, values, shape)),
          QUIET,
        );
      return { run: async () => Object.values(await run()).map(({ data }) => data), close: () => session.release() };
    };
  },
};

const [library, threads] = process.argv.slice(2);
const [open, cases] = await Promise.all([LIBRARIES[library](Number(threads)), allCases()]);
let model;

async function answer(request) {
  if (typeof request === "string") {
    await model?.close();
    model = await open(modelOf(cases.find(({ name }) => name === request)));
    return model.run();
  }
  const samples = [];
  for (const end = performance.now() + request; performance.now() < end; ) {
    const start = performance.now();
    await model.run();
    samples.push((performance.now() - start) / 1000);
  }
  return median(samples);
}

process.on("message", async (request) => process.send(await answer(request)));
process.on("disconnect", () => process.exit());
process.send("ready");
