// Array maths beside numpy-ts, jax-js and TensorFlow.js, with native NumPy as the ceiling.
// Arguments choose the cases whose names hold every word; "exp,tanh" means either. A filtered run leaves NumPy out.
import { Bench } from "tinybench";
import * as nd from "../../../dist/node/index.js";
import { CASES, inputsOf } from "../arrays/cases.js";
import { ndwasm, PEERS } from "../arrays/libraries.js";
import { runNative } from "../arrays/native.js";
import { PEAK } from "../arrays/peak.js";
import { checkTarget, geometricMean, median, round, timeCalls } from "../measure.js";

const ROUNDS = 3;
const MILLISECONDS = 30;
/** A scheduler may keep two threads on one core until both have been busy for a while, so that figure is a longer run's. */
const THREADED_MILLISECONDS = 80;
/**
 * The largest difference allowed between two results, as a share of the largest value. It is loose for float64
 * because jax-js's exp and tanh have only float32's precision.
 */
const TOLERANCE = { float32: 1e-4, float64: 1e-6 };
const COLUMNS = ["ndwasm", "2 threads", ...Object.keys(PEERS), "NumPy"];

function checkAgreement({ name, dtype }, contender, actual, expected) {
  let largest = 0;
  let difference = actual.length === expected.length ? 0 : Infinity;
  for (let index = 0; index < expected.length; index++) {
    largest = Math.max(largest, Math.abs(Number(expected[index])));
    difference = Math.max(difference, Math.abs(Number(actual[index]) - Number(expected[index])));
  }
  if (!(difference <= largest * TOLERANCE[dtype])) {
    throw new Error(`${name}: ${contender} differs from ndwasm by ${difference}, in values up to ${largest}`);
  }
}

/** A library's result for a case, the call to time, and the inputs to dispose of afterwards. */
async function prepare(library, task) {
  const run = library.bind(task);
  if (!run) return undefined;
  const inputs = inputsOf(task).map((input) => library.create(input, task.dtype));
  const [a, b] = inputs;
  const compute = () => (b ? run(a, b) : run(a));
  const first = await compute();
  const result = library.read(first);
  first.dispose?.();
  const call = library.isLazy ? async () => (await compute()).dispose() : () => compute().dispose?.();
  return { inputs, result, call, isLazy: library.isLazy };
}

async function timeAwaited(call) {
  const samples = [];
  for (let turn = 0; turn < ROUNDS; turn++) {
    const warmup = { warmup: turn === 0, warmupTime: MILLISECONDS, warmupIterations: 2 };
    const bench = new Bench({ time: MILLISECONDS, iterations: 2, throws: true, ...warmup });
    const [task] = await bench.add("call", call, { async: true }).run();
    samples.push(task.result.latency.p50 / 1000);
  }
  return median(samples);
}

/** Seconds for each contender. */
async function measure(task, native) {
  nd.configure({ threads: 1 });
  const ours = await prepare(ndwasm, task);
  const contenders = [["ndwasm", ours]];
  for (const [name, library] of Object.entries(PEERS)) {
    const peer = await prepare(library, task);
    if (!peer) continue;
    checkAgreement(task, name, peer.result, ours.result);
    contenders.push([name, peer]);
  }
  if (native) checkAgreement(task, "NumPy", native.result, ours.result);

  const eager = contenders.filter(([, { isLazy }]) => !isLazy).map(([name, { call }]) => [name, call]);
  const seconds = timeCalls(Object.fromEntries(eager), { rounds: ROUNDS, milliseconds: MILLISECONDS });
  for (const [name, { isLazy, call }] of contenders) if (isLazy) seconds[name] = await timeAwaited(call);

  nd.configure({ threads: 2 });
  const threaded = await prepare(ndwasm, task);
  checkAgreement(task, "ndwasm on two threads", threaded.result, ours.result);
  const onTwo = timeCalls({ "2 threads": threaded.call }, { rounds: ROUNDS, milliseconds: THREADED_MILLISECONDS });
  for (const { inputs } of [threaded, ...contenders.map(([, contender]) => contender)]) {
    for (const input of inputs) input.dispose();
  }
  return { ...seconds, ...onTwo, NumPy: native?.seconds };
}

/** A float32 product beside the machine's peak. They take many short turns, since the peak itself drifts. */
async function reportPeak(task) {
  nd.configure({ threads: 1 });
  const { inputs, call } = await prepare(ndwasm, task);
  const seconds = timeCalls({ product: call, peak: PEAK.call }, { rounds: 41, milliseconds: 20 });
  for (const input of inputs) input.dispose();
  const [[m, k], [, n]] = task.shapes;
  const [ours, peak] = [(2 * m * n * k) / seconds.product / 1e9, PEAK.operations / seconds.peak / 1e9];
  const share = `${Math.round((100 * ours) / peak)}% of the 128-bit multiply-add peak of ${round(peak)}`;
  console.log(`${task.name}: ${round(ours)} GFLOP/s on one thread, ${share}`);
}

function printRow(name, cells) {
  console.log(name.padEnd(34) + cells.map((cell) => `${cell}`.padStart(10)).join(""));
}

const filters = process.argv.slice(2).map((word) => word.split(","));
const tasks = CASES.filter(({ name }) => filters.every((words) => words.some((word) => name.includes(word))));
if (tasks.length === 0) throw new Error(`no case matches; the cases are:\n${CASES.map(({ name }) => name).join("\n")}`);
const natives = filters.length === 0 ? runNative(tasks) : [];

console.log("Microseconds for a call; then the fastest peer's time over ndwasm's, on one thread and on two.");
printRow("", [...COLUMNS, "lead", "lead on 2"]);
const leads = [];
for (const [index, task] of tasks.entries()) {
  const seconds = await measure(task, natives[index]);
  const best = Math.min(...Object.keys(PEERS).map((name) => seconds[name] ?? Infinity));
  const [one, two] = [best / seconds.ndwasm, best / seconds["2 threads"]];
  leads.push({ name: task.name, one, two });
  const times = COLUMNS.map((name) => (seconds[name] ? round(seconds[name] * 1e6) : "-"));
  printRow(task.name, [...times, round(one), round(two)]);
}

for (const task of tasks) if (task.name === "product square 512 float32") await reportPeak(task);

const [worst] = leads.toSorted((a, b) => a.one - b.one);
checkTarget("one thread, geometric mean", geometricMean(leads.map(({ one }) => one)), { atLeast: 1.5 });
checkTarget(`one thread, worst case (${worst.name})`, worst.one, { atLeast: 0.95 });
checkTarget("two threads, geometric mean", geometricMean(leads.map(({ two }) => two)), { atLeast: 2.2 });
for (const { name, one } of leads) if (name.startsWith("tiny add 16")) checkTarget(name, one, { atLeast: 4 });
