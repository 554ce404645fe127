// The long forms of the tests: `npm run stress -- [PART…]`. With no part named, it runs them all.
import { spawnSync } from "node:child_process";
import { buildFormulas } from "./build-formulas.js";
import { buildKernels } from "./build-kernels.js";

/**
 * `tests` are Vitest's file filters. `env` says how to run them; with NDWASM_STRESS, `effort` picks the long form.
 * `before` is a script that makes their files.
 */
const PARTS = {
  allocation: { tests: ["test/stress/checked/allocation"], env: { NDWASM_STRESS: "1" } },
  threads: {
    tests: ["checked/growth", "checked/unshared", "stash/contention", "patience"],
    env: { NDWASM_STRESS: "1" },
  },
  interruptions: { tests: ["stress/aborts", "stress/killed", "stress/unwinding"], env: { NDWASM_STRESS: "1" } },
  readers: { tests: ["test/fuzz/readers"], env: { NDWASM_STRESS: "1" } },
  calls: { tests: ["test/fuzz/calls"], env: { NDWASM_STRESS: "1" } },
  onnx: { tests: ["test/oracles/onnx-peer", "test/onnx/operators"], env: { NDWASM_STRESS: "1" } },
  exports: { tests: ["test/stress/long/exports"], env: { NDWASM_STRESS: "1" }, before: "scripts/export-models.sh" },
  large: { tests: ["test/stress/long/large"], env: { NDWASM_STRESS: "1" } },
  checked: { tests: [], env: { NDWASM_CHECKED: "1" } },
  high: { tests: [], env: { NDWASM_HIGH: "1" } },
  growing: { tests: [], env: { NDWASM_GROWING: "1" } },
  soak: { tests: ["test/stress/soak"], env: { NDWASM_STRESS: "1" } },
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = names.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`There is no part "${unknown}". The parts are: ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}

function passes(name) {
  console.log(`\n== stress: ${name}`);
  const { tests, env, before } = PARTS[name];
  if (before && spawnSync(before, { stdio: "inherit" }).status !== 0) return false;
  const command = ["node_modules/vitest/vitest.mjs", "run", "--project=source", "--project=checked", ...tests];
  return spawnSync(process.execPath, command, { stdio: "inherit", env: { ...process.env, ...env } }).status === 0;
}

await Promise.all([buildKernels(), buildFormulas()]);
const failed = names.filter((name) => !passes(name));
console.log(failed.length > 0 ? `Failed: ${failed.join(", ")}` : `Passed: ${names.join(", ")}`);
process.exitCode = failed.length > 0 ? 1 : 0;
