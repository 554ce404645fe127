// Timing and reporting, shared by every suite.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { Bench } from "tinybench";

export const ROOT = resolve(import.meta.dirname, "../..");
export const CLI = resolve(ROOT, "dist/node/cli.js");

/** Where generated inputs are kept between runs. */
export function cachePath(name) {
  mkdirSync(resolve(ROOT, ".cache/bench"), { recursive: true });
  return resolve(ROOT, ".cache/bench", name);
}

// A pinned core type would keep the OpenBLAS of every Python peer from choosing its best kernel.
delete process.env.OPENBLAS_CORETYPE;
delete process.env.OPENBLAS_L2_SIZE;

export function python() {
  const path = process.env.NDWASM_PYTHON ?? resolve(ROOT, ".cache/python/bin/python");
  if (!existsSync(path)) throw new Error("the Python peers are missing: run scripts/install-python.sh");
  return path;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** Repeats a call until it lasts long enough for the clock's own cost not to matter. */
function repeatsFor(call) {
  for (let repeats = 1; ; repeats *= 4) {
    const start = performance.now();
    for (let count = 0; count < repeats; count++) call();
    if (performance.now() - start > 0.5) return repeats;
  }
}

/** Median seconds for one call of each synchronous function. They take turns, so a noisy moment hits them all. */
export function timeCalls(calls, { rounds = 3, milliseconds = 50 } = {}) {
  const samples = Object.fromEntries(Object.keys(calls).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, call] of Object.entries(calls)) {
      const repeats = repeatsFor(call);
      const warmup = { warmup: round === 0, warmupTime: milliseconds, warmupIterations: 2 };
      const bench = new Bench({ time: milliseconds, iterations: 2, throws: true, ...warmup });
      const repeated = () => {
        for (let count = 0; count < repeats; count++) call();
      };
      const [task] = bench.add(name, repeated, { async: false }).runSync();
      samples[name].push(task.result.latency.p50 / 1000 / repeats);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, seconds]) => [name, median(seconds)]));
}

/** Runs a whole command under GNU time: its wall-clock seconds, peak resident megabytes and output. */
export function timeCommand(command, commandArguments, options = {}) {
  const start = performance.now();
  const run = spawnSync("time", ["-f", "%M", command, ...commandArguments], { encoding: "utf8", ...options });
  const seconds = (performance.now() - start) / 1000;
  if (run.status !== 0) throw new Error(`${command} failed: ${run.error?.message ?? run.stderr}`);
  return { seconds, megabytes: (Number(run.stderr.trim().split("\n").at(-1)) * 1024) / 1e6, output: run.stdout };
}

/** Prints a figure beside its target, which is `{ atLeast }` or `{ atMost }`. A miss makes the run exit non-zero. */
export function checkTarget(label, figure, { atLeast = -Infinity, atMost = Infinity }) {
  const met = figure >= atLeast && figure <= atMost;
  const bound = Number.isFinite(atLeast) ? `at least ${round(atLeast)}` : `at most ${round(atMost)}`;
  console.log(`${met ? "met   " : "MISSED"} ${label}: ${round(figure)} (${bound})`);
  if (!met) process.exitCode = 1;
}

export function round(figure) {
  return Number(figure.toPrecision(3));
}
