// Runs cases on a thread of their own, under caps, so that a hang or a full heap is a finding like any other.
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { Worker } from "node:worker_threads";
import { build } from "esbuild";
import { processorSeconds } from "../stress/cost.js";
import { effort, SEED } from "../support/effort.js";

const THREADS = effort(1, availableParallelism());
/** Of all the threads together. A case takes under a millisecond. */
const PATIENCE_SECONDS = 10 * THREADS;
/** The case's number before the first. Setting up makes the seeds and compiles kernels, so it gets longer. */
const SETTING_UP = -1;
const MAX_HEAP_MEGABYTES = 512;

/** Looking through the whole memory for damage costs as much as this many cases. */
const BATCH = 250;

let bundling = null;
/** Threads whose last cases had no fault. A new one must compile the library again. */
const idle = [];

/** Cases dispose what they make. In their small memory, pressing on the collector would take most of their time. */
const noPressure = {
  name: "no pressure",
  setup: ({ onLoad }) =>
    onLoad({ filter: /runtime.pressure\.ts$/ }, () => ({
      contents: "export function addPressure() {} export function relievePressure() {}",
    })),
};

/** The campaign as a script. As for any test, NDWASM_CHECKED picks the kernels with guards and poison. */
async function bundle() {
  const kernels = { path: resolve(process.env.NDWASM_CHECKED ? "build/checked" : "build", "kernels.ts") };
  const { outputFiles } = await build({
    entryPoints: ["test/fuzz/campaign.ts"],
    plugins: [
      noPressure,
      { name: "kernels", setup: (it) => it.onResolve({ filter: /build\/kernels\.js$/ }, () => kernels) },
    ],
    inject: ["src/platform/dispose-symbol.ts"],
    // The test files that it takes in find their own files from a folder at this depth.
    define: { "import.meta.url": JSON.stringify(import.meta.url) },
    bundle: true,
    platform: "node",
    target: "es2022",
    write: false,
  });
  return outputFiles[0].text;
}

async function startThread() {
  bundling ??= bundle();
  const progress = new Int32Array(new SharedArrayBuffer(4));
  const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MEGABYTES };
  const worker = new Worker(await bundling, { eval: true, execArgv: [], workerData: { progress }, resourceLimits });
  return { worker, progress };
}

/** Calls `onHang` if `progress` stays at one case for too long. Returns the timer. */
function watchForHang(progress, onHang) {
  let last = { number: SETTING_UP, seconds: processorSeconds() };
  return setInterval(() => {
    const now = { number: Atomics.load(progress, 0), seconds: processorSeconds() };
    const patience = PATIENCE_SECONDS * (now.number === SETTING_UP ? 10 : 1);
    if (now.number !== last.number) last = now;
    else if (now.seconds - last.seconds > patience) onHang();
  }, 250);
}

/** Runs cases `from` up to `to`, or up to the first fault. Resolves to `{ tally, fault, number, notes }`. */
export async function runCases(name, seed, from, to) {
  const { worker, progress } = idle.pop() ?? (await startThread());
  progress.fill(SETTING_UP);
  const notes = [];
  let timer = null;
  const report = await new Promise((settle) => {
    timer = watchForHang(progress, () => settle({ fault: "it hangs" }));
    worker.on("message", (news) => (news.tally ? settle(news) : notes.push(news.note)));
    worker.on("error", (error) => settle({ fault: error.stack }));
    worker.on("exit", () => settle({ fault: "a promise never settled" }));
    worker.postMessage({ name, seed, from, to, inspectEvery: to - from > BATCH ? BATCH : 1 });
  });
  clearInterval(timer);
  if (report.fault) await worker.terminate();
  else {
    for (const event of ["message", "error", "exit"]) worker.removeAllListeners(event);
    idle.push({ worker, progress });
  }
  return { ...report, notes, number: Math.max(progress[0], from) };
}

export function stopThreads() {
  return Promise.all(idle.splice(0).map(({ worker }) => worker.terminate()));
}

/** Finds the case to blame, which for damage may be an earlier one of its batch, and runs it alone to show its input. */
async function explain(name, report) {
  const batch = await runCases(name, SEED, Math.max(report.number + 1 - BATCH, 0), report.number + 1);
  const { fault, number } = batch.fault ? batch : report;
  const alone = await runCases(name, SEED, number, number + 1);
  return `${name}, seed ${SEED}, case ${number}: ${alone.fault ?? fault}\n${alone.notes.join("\n")}`;
}

/** How often each outcome came up in `count` cases. The first fault is thrown. */
export async function fuzz(name, count) {
  const startOf = (thread) => Math.floor((count * thread) / THREADS);
  const reports = await Promise.all(
    Array.from({ length: THREADS }, (_, thread) => runCases(name, SEED, startOf(thread), startOf(thread + 1))),
  );
  const faulty = reports.find(({ fault }) => fault);
  if (faulty) throw new Error(await explain(name, faulty));
  const total = {};
  for (const [outcome, times] of reports.flatMap(({ tally }) => Object.entries(tally))) {
    total[outcome] = (total[outcome] ?? 0) + times;
  }
  return total;
}
