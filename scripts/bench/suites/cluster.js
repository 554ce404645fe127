// Training on a queue, with Redis, the coordinator and the workers all on this machine. Arguments filter the cases.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { CLI, cachePath, choose, python, timeCommand } from "../measure.js";
import { checkTarget, printRow, round } from "../report.js";
import { byField, difference, ratio } from "../statistics.js";
import { corpusPath } from "../training/corpus.js";

const TURNS = 3;

const corpus = corpusPath();
const output = cachePath(`cluster-${process.pid}.bin`);

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A process, once it has printed `ready`. */
function start(command, words, ready) {
  const child = spawn(command, words, { stdio: ["ignore", "pipe", "inherit"] });
  return new Promise((resolve, reject) => {
    child.on("error", reject).on("exit", () => reject(new Error(`${command} ended`)));
    child.stdout.on("data", (text) => String(text).includes(ready) && resolve(child));
  });
}

/** Gives `measure` the flags for a fresh Redis with so many one-thread workers, and a count of the bytes sent to it. */
async function onQueue(workers, measure) {
  const port = String(await freePort());
  const flags = ["--queue", `redis://127.0.0.1:${port}`, "--threads", "1"];
  const children = [
    await start("redis-server", ["--bind", "127.0.0.1", "--port", port, "--save", ""], "Ready to accept"),
  ];
  const bytesSoFar = () =>
    Number(
      /total_net_input_bytes:(\d+)/.exec(
        execFileSync("redis-cli", ["-h", "127.0.0.1", "-p", port, "info", "stats"]),
      )[1],
    );
  try {
    for (let count = 0; count < workers; count++)
      children.unshift(await start(process.execPath, [CLI, "worker", ...flags], "Waiting"));
    return measure([...flags, "--shards", "6"], bytesSoFar);
  } finally {
    for (const child of children) if (child.kill()) await once(child, "exit");
  }
}

function train(words) {
  const {
    seconds,
    megabytes,
    output: json,
  } = timeCommand(process.execPath, [CLI, "train", ...words, "-o", output, "--json"]);
  const { size, sharding, settings } = JSON.parse(json);
  return { seconds, megabytes, size, rounds: sharding && sharding.rounds * settings.epochs };
}

function score() {
  const script = join(import.meta.dirname, "../training/gensim_score.py");
  return JSON.parse(execFileSync(python(), [script, output], { encoding: "utf8" }));
}

/** Every payload goes into Redis once and out once. A run that no word is common enough for ends after counting. */
function trainCountingBytes(workers, words) {
  return onQueue(workers, (flags, bytesSoFar) => {
    const run = train([...words, ...flags]);
    const all = bytesSoFar();
    spawnSync(process.execPath, [CLI, "train", ...words, ...flags, "-o", output, "--min-count", "1e12"]);
    const counting = bytesSoFar() - all;
    console.log(`${run.size} words in the vocabulary; counting moved ${round(counting / 1e6)} MB`);
    console.log(`each of ${run.rounds} rounds moved ${round((all - counting) / run.rounds / 1e6)} MB on average`);
    return run;
  });
}

/** The figures of `first` and `second`, which take turns. Only the first turn counts the bytes that it moves. */
async function compare(first, second) {
  const turns = [];
  for (let turn = 0; turn < TURNS; turn++) turns.push([await first(), await second(turn === 0)]);
  return [0, 1].map((side) => byField(turns.map((pair) => pair[side])));
}

function trainOn(workers, words, countsBytes) {
  return countsBytes ? trainCountingBytes(workers, words) : onQueue(workers, (flags) => train([...words, ...flags]));
}

async function quality(...flags) {
  const [alone, sharded] = await compare(
    () => ({ ...train([corpus, ...flags]), ...score() }),
    async (countsBytes) => ({ ...(await trainOn(2, [corpus, ...flags], countsBytes)), ...score() }),
  );
  printRow("", ["seconds", "analogy", "WordSim-353"]);
  printRow("one machine", [alone.seconds, alone.analogy, alone.wordsim]);
  printRow("six shards", [sharded.seconds, sharded.analogy, sharded.wordsim]);
  checkTarget("analogy, less one machine's", difference(sharded.analogy, alone.analogy), { atLeast: -0.02 });
  checkTarget("WordSim-353, less one machine's", difference(sharded.wordsim, alone.wordsim), { atLeast: -0.03 });
}

async function scaling() {
  const words = [...Array(10).fill(corpus), "--epochs", "1"];
  const [one, two] = await compare(
    () => trainOn(1, words),
    (countsBytes) => trainOn(2, words, countsBytes),
  );
  printRow("", ["seconds", "peak MB"]);
  printRow("one worker", [one.seconds, one.megabytes]);
  printRow("two workers", [two.seconds, two.megabytes]);
  checkTarget("two workers, times as fast as one", ratio(one.seconds, two.seconds), { atLeast: 1.5 });
}

const CASES = [
  { name: "quality, lock-free", run: () => quality() },
  { name: "quality, deterministic", run: () => quality("--deterministic") },
  { name: "scaling, ten times the corpus", run: () => scaling() },
];

try {
  for (const { name, run } of choose(CASES)) {
    console.log(`\n${name}`);
    await run();
  }
} finally {
  rmSync(output, { force: true });
}
