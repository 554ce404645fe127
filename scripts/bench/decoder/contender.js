// One library generating text, in a process of its own. All run the same code, which is written for onnxruntime.
// Arguments: the library, the thread count, the model's file and ndwasm's dist folder. Each message asks for one text.
import { importBuild } from "../child.js";

const [library, threads, path, dist] = process.argv.slice(2);
const ort = await (library === "ndwasm" ? importBuild(dist, "ort") : import(library));
ort.env.wasm.numThreads = Number(threads);
const session = await ort.InferenceSession.create(path, { intraOpNumThreads: Number(threads), logSeverityLevel: 3 });

const rowOf = (length, valueAt) => new ort.Tensor("int64", BigInt64Array.from({ length }, valueAt), [1, length]);

/** The seconds of each step, and the logits after the last. Tokens are fixed, so that rounding cannot part the texts. */
async function generate({ promptTokens, newTokens }) {
  const cache = {};
  for (const { name, shape } of session.inputMetadata.filter(({ name }) => name.startsWith("past"))) {
    cache[name] = new ort.Tensor("float32", new Float32Array(0), [1, shape[1], 0, shape[3]]);
  }
  const seconds = [];
  let logits;
  for (let past = 0, count = promptTokens; seconds.length <= newTokens; past += count, count = 1) {
    const start = performance.now();
    const outputs = await session.run({
      input_ids: rowOf(count, (_, at) => BigInt((7919 * (past + at)) % 1000)),
      attention_mask: rowOf(past + count, () => 1n),
      ...cache,
    });
    logits = outputs.logits.data.slice(-outputs.logits.dims[2]);
    for (const name of Object.keys(cache)) cache[name] = outputs[name.replace("past_key_values", "present")];
    seconds.push((performance.now() - start) / 1000);
  }
  return { seconds, logits, megabytes: (process.resourceUsage().maxRSS * 1024) / 1e6 };
}

process.on("message", async (request) => process.send(await generate(request)));
process.on("disconnect", () => process.exit());
process.send("loaded");
