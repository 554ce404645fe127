// Documents and search beside gensim, and training at ten times the corpus. Arguments choose among the parts.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadModel, WordVectors } from "../../../dist/node/embeddings.js";
import * as nd from "../../../dist/node/index.js";
import { CLI, cachePath, checkTarget, python, round, timeCalls, timeCommand } from "../measure.js";
import { corpusPath } from "../training/corpus.js";

const PROBES = 1000;

function runGensim(script, ...scriptArguments) {
  const env = { ...process.env, OPENBLAS_NUM_THREADS: "2" };
  const path = join(import.meta.dirname, "../training", script);
  return JSON.parse(execFileSync(python(), [path, ...scriptArguments], { encoding: "utf8", env }));
}

function runOurs(...commandArguments) {
  return timeCommand(process.execPath, [CLI, ...commandArguments, "--threads", "2"]);
}

/** Our whole command, saving included, against gensim's training call alone. */
async function compareDocuments(kind) {
  const entries = readFileSync(corpusPath(), "utf8")
    .split("\n")
    .filter((line) => line.split(" ").length >= 20);
  const [text, json, saved] = ["entries.txt", "entries.jsonl", "entries.npz"].map(cachePath);
  writeFileSync(text, `${entries.join("\n")}\n`);
  writeFileSync(json, entries.map((entry, tag) => `${JSON.stringify({ tag, text: entry })}\n`).join(""));
  const step = Math.floor(entries.length / PROBES);

  const { seconds } = runOurs("train-documents", json, "-o", saved, "--model", kind, "--learning-rate", "0.025");
  const model = await loadModel(saved);
  const inferred = model.inferMany(
    entries.filter((_, tag) => tag % step === 0),
    { epochs: 20 },
  );
  const nearest = model.documents.similarMany(inferred, { k: 1 });
  const found = nearest.filter(([{ key }], index) => Number(key) === index * step).length / nearest.length;
  const theirs = runGensim("gensim_documents.py", text, kind, String(step));
  console.log(`${kind} on ${entries.length} documents: ${round(seconds)} s; gensim ${round(theirs.seconds)} s`);
  checkTarget("times as fast", theirs.seconds / seconds, { atLeast: 3.5 });
  checkTarget("inferred vectors that find their own document", found, { atLeast: theirs.found });
}

async function compareSearch() {
  const matrix = nd.defaultRng(1).normal([400_000, 100], { dtype: "float32" });
  const path = cachePath("search.npy");
  await nd.save(path, matrix);
  const theirs = runGensim("gensim_search.py", path, String(PROBES));
  rmSync(path);

  const vectors = WordVectors.from([...Array(400_000).keys()], matrix);
  const keys = vectors.keys.slice(0, PROBES);
  if (vectors.similarMany(keys).some(([{ key }], index) => key !== theirs.nearest[index]))
    throw new Error("the neighbours differ");
  const { one } = timeCalls({ one: () => vectors.similar("7") }, { milliseconds: 300 });
  const { all } = timeCalls({ all: () => vectors.similarMany(keys) }, { rounds: 1 });
  console.log(`one query: ${round(one * 1000)} ms; gensim ${round(theirs.one * 1000)} ms`);
  checkTarget("times as fast", theirs.one / one, { atLeast: 1 });
  console.log(`${PROBES} queries: ${round(all)} s; gensim ${round(theirs.all)} s`);
  checkTarget("times as fast", theirs.all / all, { atLeast: 3 });
}

/** The larger corpus is the smaller one ten times over, so ten times the minimum count keeps the same vocabulary. */
function compareScale() {
  const runs = [1, 10].map((times) => {
    const corpora = Array(times).fill(corpusPath());
    const run = runOurs(
      "train",
      ...corpora,
      "-o",
      cachePath("ours.bin"),
      "--epochs",
      "2",
      "--min-count",
      String(5 * times),
    );
    console.log(`${times} times the corpus, 2 epochs: ${round(run.seconds)} s, ${round(run.megabytes)} MB`);
    return run;
  });
  checkTarget("growth in time", runs[1].seconds / runs[0].seconds, { atMost: 12 });
  checkTarget("growth in peak memory", runs[1].megabytes / runs[0].megabytes, { atMost: 1.25 });
}

const PARTS = {
  dbow: () => compareDocuments("dbow"),
  dm: () => compareDocuments("dm"),
  search: compareSearch,
  scale: compareScale,
};
nd.configure({ threads: 2 });
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[name]();
