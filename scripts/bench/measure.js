// Timing and reporting, shared by every suite.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { round } from "./timing.js";

export { geometricMean, median, round, timeCalls } from "./timing.js";

export const ROOT = resolve(import.meta.dirname, "../..");
export const DIST = resolve(ROOT, "dist");
export const CLI = resolve(DIST, "node/cli.js");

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

export function printRow(name, cells, nameWidth = 34) {
  console.log(name.padEnd(nameWidth) + cells.map((cell) => `${cell}`.padStart(10)).join(""));
}

/** The cases whose names hold every word of `filters`, where "exp,tanh" means either. */
export function choose(cases, filters = process.argv.slice(2)) {
  const chosen = cases.filter(({ name }) =>
    filters.every((words) => words.split(",").some((word) => name.includes(word))),
  );
  if (chosen.length > 0) return chosen;
  throw new Error(`no case matches; the cases are:\n${cases.map(({ name }) => name).join("\n")}`);
}

/** The path in an environment variable that a case cannot run without. If there is none, it says so and fails the run. */
export function pathFromEnvironment(variable, meaning) {
  const path = process.env[variable];
  if (path && existsSync(path)) return resolve(path);
  console.log(`NOT RUN: set ${variable} to ${meaning}${path ? `; there is nothing at ${path}` : ""}`);
  process.exitCode = 1;
  return undefined;
}
