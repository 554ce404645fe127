// Array maths beside numpy-ts, jax-js and TensorFlow.js, with native NumPy as the ceiling.
// The argument "chromium" or "firefox" runs the cases in that browser. Others choose cases by name, and a filtered run
// leaves out NumPy and the means.
import { join } from "node:path";
import * as nd from "../../../dist/node/index.js";
import { adapterFor, prepare } from "../arrays/adapter.js";
import { CASES } from "../arrays/cases.js";
import { leadsOf, measure } from "../arrays/compare.js";
import { PEERS } from "../arrays/libraries.js";
import { runNative } from "../arrays/native.js";
import { PEAK } from "../arrays/peak.js";
import { choose, ROOT } from "../measure.js";
import { BROWSERS, messagesOfPage } from "../pages.js";
import { checkEach, checkTarget, printRow, recordHeadline, show } from "../report.js";
import { geometricMean, ratio, scaled } from "../statistics.js";
import { timeCalls } from "../timing.js";

const PEAK_TURNS = 61;
const MILLISECONDS = 8;
const COLUMNS = ["ndwasm", "2 threads", ...Object.keys(PEERS), "NumPy"];

/** A float32 product beside the machine's peak. They take many short turns, since a shared machine's peak drifts. */
async function reportPeak(task) {
  nd.configure({ threads: 1 });
  const { inputs, call } = await prepare(adapterFor(nd), task);
  const { product, peak } = timeCalls(
    { product: call, peak: PEAK.call },
    { rounds: PEAK_TURNS, milliseconds: MILLISECONDS },
  );
  for (const input of inputs) input.dispose();
  const [[m, k], [, n]] = task.shapes;
  const [ours, most] = [ratio((2 * m * n * k) / 1e9, product), ratio(PEAK.operations / 1e9, peak)];
  console.log(`${task.name}: ${show(ours)} GFLOP/s on one thread; the unfused 128-bit peak is ${show(most)}`);
}

async function* measureHere(tasks) {
  const natives = tasks.length === CASES.length ? runNative(tasks) : [];
  for (const [index, task] of tasks.entries())
    yield { name: task.name, seconds: await measure(nd, task, natives[index]) };
}

function measureIn(browser, tasks) {
  const files = join(ROOT, "scripts/bench/node_modules/@tensorflow/tfjs-backend-wasm/dist");
  return messagesOfPage(browser, join(import.meta.dirname, "../arrays/page.js"), tasks, files);
}

const words = process.argv.slice(2);
const browser = words.find((word) => Object.hasOwn(BROWSERS, word));
const tasks = choose(
  CASES,
  words.filter((word) => word !== browser),
);

console.log("Microseconds for a call; then the fastest peer's time over ndwasm's, on one thread and on two.");
printRow("", [...COLUMNS, "lead", "lead on 2"]);
const leads = [];
for await (const { name, seconds } of browser ? measureIn(browser, tasks) : measureHere(tasks)) {
  const { one, two } = leadsOf(seconds);
  leads.push({ name, one, two });
  const times = COLUMNS.map((column) => (seconds[column] ? scaled(seconds[column], 1e6) : "-"));
  printRow(name, [...times, one, two]);
}

for (const task of tasks) if (!browser && task.name === "product square 512 float32") await reportPeak(task);

if (tasks.length === CASES.length) {
  const mean = geometricMean(leads.map(({ one }) => one));
  checkTarget("one thread, geometric mean", mean, { atLeast: 2.5 });
  if (!browser) recordHeadline("arrays", mean);
  // In a page two of the peers could use threads as well, so a lead of two threads over their one is no target there.
  if (!browser)
    checkTarget("two threads, geometric mean", geometricMean(leads.map(({ two }) => two)), { atLeast: 2.2 });
}
checkEach(
  "one thread",
  leads.map(({ name, one }) => ({ name, figure: one })),
  { atLeast: 0.95 },
);
for (const { name, one } of leads) if (name.startsWith("tiny add 16")) checkTarget(name, one, { atLeast: 4 });
