// The long forms of the tests: `npm run stress -- [PART…]`. With no part named, it runs them all.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { buildCheckedKernels } from "./build-kernels.js";

const LONG = { NDWASM_STRESS: "1" };
const LOGS = "build/stress";

/** File filters for all in a folder but some entries. Vitest's `--exclude` does not reach its projects. */
const allIn = (folder, ...leftOut) =>
  readdirSync(folder).flatMap((name) => (leftOut.includes(name) ? [] : [`${folder}/${name}`]));

/**
 * - `tests` are Vitest's file filters, and by default all the tests of `src/`.
 * - `env` says how to run them. By default `effort` picks the long form.
 * - `before` is a script that makes their files.
 * - A part that `usesAllCores` runs alone. The others run side by side, so the longest come first.
 */
const PARTS = {
  allocation: { tests: ["stress/checked/allocation"] },
  threads: { tests: ["stress/checked/growth", "stress/checked/unshared", "stash/contention", "long/patience"] },
  soak: { tests: ["stress/soak"] },
  interruptions: { tests: ["stress/aborts", "stress/killed", "stress/unwinding"] },
  exports: { tests: ["long/exports"], before: "scripts/export-models.sh" },
  saves: { tests: ["stress/full-disk", "hosts/hardship"] },
  scale: { tests: ["long/scale"] },
  onnx: { tests: ["oracles/onnx-peer", "onnx/operators", "transformer/mistakes"] },
  large: { tests: ["long/large"] },
  released: { tests: ["long/released", "io/released", "embeddings/checkpoint", "search/file"] },
  limits: { tests: ["fuzz/limits", "fuzz/lowered-limits"] },
  nan: { tests: ["stress/nan"] },
  sizes: { tests: allIn("test", "fuzz", "hosts", "stash", "stress"), usesAllCores: true },
  package: { tests: allIn("test/hosts", "hardship.test.ts"), usesAllCores: true },
  checked: { env: { NDWASM_CHECKED: "1" }, usesAllCores: true },
  high: { env: { NDWASM_HIGH: "1" }, usesAllCores: true },
  growing: { env: { NDWASM_GROWING: "1" }, usesAllCores: true },
  calls: { tests: ["fuzz/calls"], usesAllCores: true },
  readers: { tests: ["fuzz/readers"], usesAllCores: true },
};

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`There is no part "${unknown}". The parts are: ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}
const names = Object.keys(PARTS).filter((name) => asked.length === 0 || asked.includes(name));

const minutesSince = (start) => ((performance.now() - start) / 60_000).toFixed(1);

async function succeeds(command, words, env, log) {
  const child = spawn(command, words, { stdio: ["ignore", log, log], env: { ...process.env, ...env } });
  return (await once(child, "exit"))[0] === 0;
}

/** Each part's line of the summary. */
const lines = new Map();

/** Its output goes to a file, since parts run side by side, and is shown if it fails. */
async function runPart(name) {
  const { tests = ["--project=!package"], env = LONG, before, usesAllCores } = PARTS[name];
  const [start, path] = [performance.now(), `${LOGS}/${name}.log`];
  const log = openSync(path, "w");
  console.log(`${name} has started, with its output in ${path}`);
  const workers = `--maxWorkers=${usesAllCores ? availableParallelism() : 1}`;
  const hasPassed =
    (!before || (await succeeds(before, [], {}, log))) &&
    (await succeeds(process.execPath, ["node_modules/vitest/vitest.mjs", "run", workers, ...tests], env, log));
  closeSync(log);
  if (!hasPassed) {
    console.log(readFileSync(path, "utf8"));
    process.exitCode = 1;
  }
  lines.set(name, `${name.padEnd(14)} ${hasPassed ? "passed" : "FAILED"} in ${minutesSince(start).padStart(4)} min`);
  console.log(lines.get(name));
}

async function runInTurn(queue) {
  while (queue.length > 0) await runPart(queue.shift());
}

const start = performance.now();
if (spawnSync("npm", ["run", "build", "--silent"], { stdio: "inherit" }).status !== 0) process.exit(1);
await buildCheckedKernels();
mkdirSync(LOGS, { recursive: true });
const sideBySide = names.filter((name) => !PARTS[name].usesAllCores);
await Promise.all(Array.from({ length: availableParallelism() }, () => runInTurn(sideBySide)));
await runInTurn(names.filter((name) => PARTS[name].usesAllCores));
console.log(`\n${names.map((name) => lines.get(name)).join("\n")}`);
console.log(`${process.exitCode ? "Failed" : "Passed"} in ${minutesSince(start)} minutes.`);
