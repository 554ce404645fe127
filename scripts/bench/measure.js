// Paths, whole commands and the choice of cases, shared by every suite.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { byField } from "./statistics.js";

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

/**
 * For each `{ run, turns }`, the figures of what `run` returns. Contenders take turns, so that a noisy minute hits them
 * all. A peer that takes minutes may have fewer turns.
 */
export function runInTurns(contenders) {
  const results = contenders.map(() => []);
  for (let turn = 0; contenders.some(({ turns }) => turn < turns); turn++) {
    for (const [at, { run, turns }] of contenders.entries()) if (turn < turns) results[at].push(run());
  }
  return results.map(byField);
}

/** The cases whose names hold every word of `filters`, where "exp,tanh" means either. */
export function choose(cases, filters = process.argv.slice(2)) {
  const chosen = cases.filter(({ name }) =>
    filters.every((words) => words.split(",").some((word) => name.includes(word))),
  );
  if (chosen.length > 0) return chosen;
  throw new Error(`no case matches; the cases are:\n${cases.map(({ name }) => name).join("\n")}`);
}
