// Documents and search beside gensim, and training at ten times the corpus. Arguments choose among the parts.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadModel, WordVectors } from "../../../dist/node/embeddings.js";
import * as nd from "../../../dist/node/index.js";
import { CLI, cachePath, python, runInTurns, timeCommand } from "../measure.js";
import { checkTarget, printRow, show } from "../report.js";
import { median, ratio, scaled } from "../statistics.js";
import { timeCalls } from "../timing.js";
import { corpusPath } from "../training/corpus.js";

const PROBES = 1000;
const TURNS = 3;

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

  const [ours, theirs] = runInTurns([
    {
      turns: TURNS,
      run: () => runOurs("train-documents", json, "-o", saved, "--model", kind, "--learning-rate", "0.025"),
    },
    { turns: TURNS, run: () => runGensim("gensim_documents.py", text, kind, String(step)) },
  ]);
  const model = await loadModel(saved);
  const inferred = model.inferMany(
    entries.filter((_, tag) => tag % step === 0),
    { epochs: 20 },
  );
  const nearest = model.documents.similarMany(inferred, { k: 1 });
  const found = nearest.filter(([{ key }], index) => Number(key) === index * step).length / nearest.length;
  console.log(`${kind} on ${entries.length} documents: ${show(ours.seconds)} s; gensim ${show(theirs.seconds)} s`);
  checkTarget(`${kind}, times as fast`, ratio(theirs.seconds, ours.seconds), { atLeast: 3.5 });
  checkTarget(`${kind}, inferred vectors that find their own document`, found, { atLeast: median(theirs.found) });
}

async function compareSearch() {
  const matrix = nd.defaultRng(1).normal([400_000, 100], { dtype: "float32" });
  const path = cachePath("search.npy");
  await nd.save(path, matrix);
  const vectors = WordVectors.from([...Array(400_000).keys()], matrix);
  const keys = vectors.keys.slice(0, PROBES);
  const timeOnce = (call, milliseconds) => timeCalls({ call }, { rounds: 1, milliseconds }).call[0];
  const timeOurs = () => ({
    one: timeOnce(() => vectors.similar("7"), 300),
    all: timeOnce(() => vectors.similarMany(keys)),
  });
  const [ours, theirs] = runInTurns([
    { turns: TURNS, run: timeOurs },
    { turns: TURNS, run: () => runGensim("gensim_search.py", path, String(PROBES)) },
  ]);
  rmSync(path);
  if (vectors.similarMany(keys).some(([{ key }], index) => key !== theirs.nearest[0][index]))
    throw new Error("the neighbours differ");
  console.log(`one query: ${show(scaled(ours.one, 1000))} ms; gensim ${show(scaled(theirs.one, 1000))} ms`);
  checkTarget("one query, times as fast", ratio(theirs.one, ours.one), { atLeast: 1 });
  console.log(`${PROBES} queries: ${show(ours.all)} s; gensim ${show(theirs.all)} s`);
  checkTarget(`${PROBES} queries, times as fast`, ratio(theirs.all, ours.all), { atLeast: 3 });
}

/** The larger corpus is the smaller one ten times over, so ten times the minimum count keeps the same vocabulary. */
function compareScale() {
  const trainOn = (times) =>
    runOurs(
      "train",
      ...Array(times).fill(corpusPath()),
      "-o",
      cachePath("ours.bin"),
      "--epochs",
      "2",
      "--min-count",
      `${5 * times}`,
    );
  const [usual, large] = runInTurns([1, 10].map((times) => ({ turns: TURNS, run: () => trainOn(times) })));
  printRow("2 epochs", ["seconds", "MB"]);
  printRow("the corpus", [usual.seconds, usual.megabytes]);
  printRow("ten times that", [large.seconds, large.megabytes]);
  checkTarget("growth in time", ratio(large.seconds, usual.seconds), { atMost: 12 });
  checkTarget("growth in peak memory", ratio(large.megabytes, usual.megabytes), { atMost: 1.25 });
}

const PARTS = {
  dbow: () => compareDocuments("dbow"),
  dm: () => compareDocuments("dm"),
  search: compareSearch,
  scale: compareScale,
};
nd.configure({ threads: 2 });
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[name]();
