// Runs cases on a thread of their own, under caps, so that a hang or a full heap is a finding like any other.
import { resolve } from "node:path";
import { Worker } from "node:worker_threads";
import { build } from "esbuild";

/** Processor time, which a busy machine does not stretch. A case takes about a millisecond. */
const PATIENCE_SECONDS = 10;
/** The case's number before the first. Setting up makes the seeds and compiles kernels, so it gets longer. */
const SETTING_UP = -1;
const MAX_HEAP_MEGABYTES = 512;

/** Looking through the whole memory for damage costs as much as this many cases. */
const BATCH = 250;

let program = "";

function processorSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** The campaign as a script. As for any test, NDWASM_CHECKED picks the kernels with guards and poison. */
async function bundle() {
  const kernels = { path: resolve(process.env.NDWASM_CHECKED ? "build/checked" : "build", "kernels.ts") };
  const { outputFiles } = await build({
    entryPoints: ["test/fuzz/campaign.ts"],
    plugins: [{ name: "kernels", setup: (it) => it.onResolve({ filter: /build\/kernels\.js$/ }, () => kernels) }],
    inject: ["src/platform/dispose-symbol.ts"],
    define: { "import.meta.url": JSON.stringify(import.meta.url) },
    bundle: true,
    platform: "node",
    target: "es2022",
    write: false,
  });
  return outputFiles[0].text;
}

/** Runs cases `from` up to `to`, or up to the first fault. Resolves to `{ tally, fault, number, notes }`. */
export async function runCases(name, seed, from, to) {
  program ||= await bundle();
  const progress = new Int32Array(new SharedArrayBuffer(4)).fill(SETTING_UP);
  const worker = new Worker(program, {
    eval: true,
    execArgv: [],
    workerData: { name, seed, from, to, inspectEvery: to - from > BATCH ? BATCH : 1, progress },
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MEGABYTES },
  });
  const found = { notes: [] };
  const end = (news) => {
    Object.assign(found, news);
    clearInterval(watch);
    worker.terminate();
  };
  let last = { number: SETTING_UP, seconds: processorSeconds() };
  const watch = setInterval(() => {
    const now = { number: Atomics.load(progress, 0), seconds: processorSeconds() };
    const patience = PATIENCE_SECONDS * (now.number === SETTING_UP ? 10 : 1);
    if (now.number !== last.number) last = now;
    else if (now.seconds - last.seconds > patience) end({ fault: "it hangs" });
  }, 250);
  worker.on("message", (news) => (news.tally ? end(news) : found.notes.push(news.note)));
  worker.on("error", (error) => end({ fault: error.stack }));
  return new Promise((settle) => {
    worker.on("exit", () => {
      clearInterval(watch);
      const stalled = !found.tally && !found.fault && { fault: "a promise never settled" };
      settle({ ...found, ...stalled, number: Math.max(progress[0], from) });
    });
  });
}

/** How often each outcome came up in `count` cases. The first fault is run again alone, and thrown with its input. */
export async function fuzz(name, count) {
  const seed = Number(process.env.NDWASM_SEED ?? 1);
  const all = await runCases(name, seed, 0, count);
  if (!all.fault) return all.tally;
  const batch = await runCases(name, seed, Math.max(all.number + 1 - BATCH, 0), all.number + 1);
  const { fault, number } = batch.fault ? batch : all;
  const alone = await runCases(name, seed, number, number + 1);
  throw new Error(`${name}, seed ${seed}, case ${number}: ${alone.fault ?? fault}\n${alone.notes.join("\n")}`);
}
