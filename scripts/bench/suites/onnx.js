// Four ONNX models beside onnxruntime-web: warm runs on one thread and on two, the first result, and peak memory.
// Arguments choose models by name.
import { fork } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { serialize } from "node:v8";
import { cachePath, checkTarget, geometricMean, median, round, timeCommand } from "../measure.js";
import { MODELS } from "../onnx/models.js";

const CONTENDER = resolve(import.meta.dirname, "../onnx/contender.js");
const LIBRARIES = ["ndwasm", "onnxruntime-web"];
const THREADS = [1, 2];
const STARTS = 3;
/** V8 takes a second or two to optimize the peer's code, which until then is several times slower. */
const WARM_UP_MS = 4000;
const TURNS = 5;
const TURN_MS = 120;
const TOLERANCE = 1e-4;
/** Quantization amplifies rounding, so there only the direction of the result has to agree. */
const LEAST_COSINE = 0.99;

function checkOutputs(label, actual, expected, isQuantized) {
  const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
  for (const [name, wanted] of Object.entries(expected)) {
    const got = actual[name];
    const agrees = isQuantized
      ? dot(got, wanted) / Math.sqrt(dot(got, got) * dot(wanted, wanted)) >= LEAST_COSINE
      : wanted.every((value, at) => Math.abs(got[at] - value) <= TOLERANCE * Math.max(1, Math.abs(value)));
    if (!agrees || got.length !== wanted.length) throw new Error(`${label}: the output ${name} is wrong`);
  }
}

/** The next message of a contender, after sending it `request`, if there is one. */
function ask(child, request) {
  return new Promise((resolve, reject) => {
    const fail = (code) => reject(new Error(`${child.spawnargs.slice(2).join(" ")} exited with ${code}`));
    child.once("exit", fail).once("message", (answer) => {
      child.off("exit", fail);
      resolve(answer);
    });
    if (request) child.send(request);
  });
}

/** The libraries take turns, so that a noisy moment hits both. */
async function timeWarm(name, { recorded, isQuantized }, commands) {
  const children = commands.map((command) => fork(CONTENDER, command, { serialization: "advanced" }));
  try {
    const outputs = await Promise.all(children.map((child) => ask(child)));
    for (const [at, library] of LIBRARIES.entries()) {
      checkOutputs(`${library} on ${name}`, outputs[at], recorded ?? outputs[1], isQuantized);
    }
    for (const child of children) await ask(child, WARM_UP_MS);
    const samples = children.map(() => []);
    for (let turn = 0; turn < TURNS; turn++) {
      for (const [at, child] of children.entries()) samples[at].push(await ask(child, TURN_MS));
    }
    return samples.map((seconds) => median(seconds) * 1000);
  } finally {
    await Promise.all(children.filter(({ connected }) => connected).map(dismiss));
  }
}

function dismiss(child) {
  child.disconnect();
  return once(child, "exit");
}

/** Pairs of figures: ndwasm's, then the peer's. */
async function measure(name, threads) {
  const model = MODELS[name]();
  const taskFile = cachePath(`onnx-${name}.bin`);
  writeFileSync(taskFile, serialize({ path: model.path, inputs: model.inputs }));
  const commands = LIBRARIES.map((library) => [library, threads, taskFile]);
  const warm = await timeWarm(name, model, commands);
  const starts = Array.from({ length: STARTS }, () =>
    commands.map((command) => timeCommand(process.execPath, [CONTENDER, ...command])),
  );
  const medians = (figureOf) => LIBRARIES.map((_, at) => median(starts.map((pair) => figureOf(pair[at]))));
  return { warm, first: medians(({ output }) => output * 1000), memory: medians(({ megabytes }) => megabytes) };
}

function printRow(name, cells) {
  console.log(name.padEnd(16) + cells.map((cell) => `${cell}`.padStart(10)).join(""));
}

const lead = ([ours, theirs]) => theirs / ours;
const chosen = process.argv.slice(2);
const names = Object.keys(MODELS).filter((name) => chosen.length === 0 || chosen.includes(name));
if (names.length === 0) throw new Error(`no model matches; the models are ${Object.keys(MODELS).join(", ")}`);

console.log("Milliseconds for a warm run and from a new process to its first result, and peak megabytes.");
printRow(
  "model, threads",
  ["warm", "first", "memory"].flatMap((figure) => [figure, "peer", "lead"]),
);
const rows = [];
for (const name of names) {
  for (const threads of THREADS) {
    const figures = await measure(name, threads);
    rows.push({ name, threads, ...figures });
    printRow(
      `${name}, ${threads}`,
      Object.values(figures).flatMap((pair) => [...pair, lead(pair)].map(round)),
    );
  }
}

for (const threads of THREADS) {
  const leads = rows.filter((row) => row.threads === threads).map(({ warm }) => lead(warm));
  checkTarget(`threads: ${threads}, geometric mean`, geometricMean(leads), { atLeast: 1 });
}
for (const [figure, atLeast] of Object.entries({ warm: 0.7, first: 2, memory: 1 })) {
  const [worst] = rows.toSorted((a, b) => lead(a[figure]) - lead(b[figure]));
  checkTarget(`${figure}, worst lead (${worst.name}, threads: ${worst.threads})`, lead(worst[figure]), { atLeast });
}
