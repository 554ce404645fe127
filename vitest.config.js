import { resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { plainExports } from "./test/support/plain-exports.js";

// docs/testing.md explains these.
const { CI, NDWASM_STRESS, NDWASM_HIGH, NDWASM_GROWING, NDWASM_CHECKED = NDWASM_GROWING } = process.env;

const tags = [{ name: "slow", skip: !CI && !NDWASM_STRESS }];

function project(name, { setups = [], ...settings }) {
  const setupFiles = ["setup", ...setups].filter(Boolean).map((setup) => `test/support/${setup}.ts`);
  const testTimeout = NDWASM_STRESS ? 3_600_000 : 120_000;
  const experimental = { fsModuleCache: true };
  // A poll ends as soon as it is met, and its default of one second is too short for a busy machine.
  const expect = { poll: { timeout: 60_000, interval: 5 } };
  return {
    plugins: [plainExports],
    test: { name, setupFiles, testTimeout, hookTimeout: 300_000, expect, experimental, tags, ...settings },
  };
}

/** The same settings, on the kernels with guards and sabotage. */
function checked(settings) {
  return {
    ...settings,
    setups: [...settings.setups, "setup-checked"],
    globalSetup: "test/support/build-checked.ts",
    alias: [{ find: /^.*\/build\/kernels\.js$/, replacement: resolve("build/checked/kernels.ts") }],
  };
}

const harsher = {
  setups: [NDWASM_HIGH && "setup-high", NDWASM_GROWING && "setup-growing"],
  // Then every access, and not only a bulk one, is checked against the size that its thread last saw.
  execArgv: NDWASM_GROWING ? ["--wasm-enforce-bounds-checks"] : [],
};
const exclude = ["test/hosts/**", "test/stress/checked/**", ...(NDWASM_STRESS ? [] : ["test/stress/long/**"])];
// The runtime's own tests choose their addresses and their threads.
if (NDWASM_HIGH || NDWASM_GROWING) exclude.push("test/runtime/**");
// Guards are written under the heap's lock, by calls that can overflow the stack. The shipped kernels make none there.
if (NDWASM_CHECKED) exclude.push("test/stress/unwinding.test.ts");

/** The files that need modules of their own. All others share those that their process has loaded. */
const ISOLATED = [
  // These mock a module.
  "test/fuzz/lowered-limits.test.ts",
  "test/onnx/specialized.test.ts",
  // These depend on what has been compiled or configured so far.
  "test/loops/cache.test.ts",
  "test/runtime/runtime.test.ts",
  // These signal their process, kill its threads or measure its heap.
  "test/stress/ctrl-c.test.ts",
  "test/stress/killed.test.ts",
  "test/stress/soak.test.ts",
];

function ofSources(settings) {
  return NDWASM_CHECKED ? checked({ ...harsher, ...settings }) : { ...harsher, ...settings };
}

export default defineConfig({
  test: {
    reporters: ["default", "./test/support/skip-reporter.ts"],
    maxWorkers: "100%",
    projects: [
      project(
        "source",
        ofSources({ include: ["test/**/*.test.ts"], exclude: [...exclude, ...ISOLATED], isolate: false }),
      ),
      project("isolated", ofSources({ include: ISOLATED, exclude })),
      project("checked", checked({ ...harsher, include: ["test/stress/checked/*.test.ts"] })),
      // A project of its own, so that the package is packed and installed only for runs that need it.
      project("package", {
        include: ["test/hosts/*.test.ts"],
        globalSetup: "test/hosts/install.ts",

        isolate: false,
      }),
    ],
  },
});
