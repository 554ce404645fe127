// Array maths beside numpy-ts, jax-js and TensorFlow.js, with native NumPy as the ceiling.
// Arguments choose the cases whose names hold every word; "exp,tanh" means either. A filtered run leaves out NumPy
// and the means.
import { Bench } from "tinybench";
import * as nd from "../../../dist/node/index.js";
import { CASES, inputsOf } from "../arrays/cases.js";
import { ndwasm, PEERS } from "../arrays/libraries.js";
import { runNative } from "../arrays/native.js";
import { PEAK } from "../arrays/peak.js";
import { checkTarget, geometricMean, median, round, timeCalls } from "../measure.js";

/** Contenders take many short turns, so that a change in the machine's speed reaches them all. */
const TURNS = 9;
const MILLISECONDS = 8;
/** After this many turns, a peer that is this many times slower than another takes no more. */
const TRIAL_TURNS = 2;
const HOPELESS = 4;
const PEAK_TURNS = 61;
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

async function timeOneTurn({ call, isLazy }) {
  if (!isLazy) return timeCalls({ call }, { rounds: 1, milliseconds: MILLISECONDS }).call;
  const bench = new Bench({
    time: MILLISECONDS,
    iterations: 2,
    warmupTime: MILLISECONDS,
    warmupIterations: 1,
    throws: true,
  });
  const [task] = await bench.add("call", call, { async: true }).run();
  return task.result.latency.p50 / 1000;
}

/** Median seconds for each contender, of which ndwasm is the first. */
async function timeInTurns(contenders) {
  const samples = contenders.map(() => []);
  for (let turn = 0; turn < TURNS; turn++) {
    const fastestPeer = Math.min(...samples.slice(1).flat());
    for (const [index, [, contender]] of contenders.entries()) {
      const rests = index > 0 && turn >= TRIAL_TURNS && Math.min(...samples[index]) > HOPELESS * fastestPeer;
      if (!rests) samples[index].push(await timeOneTurn(contender));
    }
  }
  return Object.fromEntries(contenders.map(([name], index) => [name, median(samples[index])]));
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

  const seconds = await timeInTurns(contenders);

  nd.configure({ threads: 2 });
  const threaded = await prepare(ndwasm, task);
  checkAgreement(task, "ndwasm on two threads", threaded.result, ours.result);
  const onTwo = timeCalls({ "2 threads": threaded.call }, { milliseconds: THREADED_MILLISECONDS });
  for (const { inputs } of [threaded, ...contenders.map(([, contender]) => contender)]) {
    for (const input of inputs) input.dispose();
  }
  return { ...seconds, ...onTwo, NumPy: native?.seconds };
}

/** A float32 product beside the machine's peak. They take many short turns, since a shared machine's peak drifts. */
async function reportPeak(task) {
  nd.configure({ threads: 1 });
  const { inputs, call } = await prepare(ndwasm, task);
  const turn = () => timeCalls({ product: call, peak: PEAK.call }, { rounds: 1, milliseconds: MILLISECONDS });
  const turns = Array.from({ length: PEAK_TURNS }, turn);
  for (const input of inputs) input.dispose();
  const [[m, k], [, n]] = task.shapes;
  for (const [which, pick] of Object.entries({ median, best: (seconds) => Math.min(...seconds) })) {
    const ours = (2 * m * n * k) / pick(turns.map(({ product }) => product)) / 1e9;
    const most = PEAK.operations / pick(turns.map(({ peak }) => peak)) / 1e9;
    const share = `${Math.round((100 * ours) / most)}% of the 128-bit multiply-add peak of ${round(most)}`;
    console.log(`${task.name}, ${which} turn: ${round(ours)} GFLOP/s on one thread, ${share}`);
  }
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
if (filters.length === 0) {
  checkTarget("one thread, geometric mean", geometricMean(leads.map(({ one }) => one)), { atLeast: 1.5 });
  checkTarget("two threads, geometric mean", geometricMean(leads.map(({ two }) => two)), { atLeast: 2.2 });
}
checkTarget(`one thread, worst case (${worst.name})`, worst.one, { atLeast: 0.95 });
for (const { name, one } of leads) if (name.startsWith("tiny add 16")) checkTarget(name, one, { atLeast: 4 });
