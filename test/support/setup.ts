// Runs before every test file: seeds the property tests, fails any test that leaves a byte allocated, and leaves a
// fresh runtime to the next file of the same process.
import fc from "fast-check";
import { afterAll, afterEach, beforeEach, expect, vi } from "vitest";
import { host } from "#host";
import { MAX_MEMORY } from "../../src/runtime/module.js";
import { configure, memory, shutdown } from "../../src/runtime/runtime.js";
import { effort, SEED } from "./effort.js";
import "./equality.js";
import { collectGarbage } from "./garbage.js";

fc.configureGlobal({ seed: SEED, numRuns: effort(50, 100) });

const checkout = process.cwd();
let usedAtLastCheck = 0;

beforeEach(async () => {
  const used = memory().usedBytes;
  // What a hook or the file's top level has forgotten would otherwise be freed in whichever test the collector met.
  if (used > usedAtLastCheck) await collectGarbage();
  usedAtLastCheck = memory().usedBytes;
  expect(used - usedAtLastCheck, "bytes leaked outside the tests, before this one").toBe(0);
});

afterEach(() => {
  const before = usedAtLastCheck;
  usedAtLastCheck = memory().usedBytes;
  expect(usedAtLastCheck - before, "bytes leaked by the test").toBe(0);
});

afterAll(() => {
  vi.restoreAllMocks();
  // A spy keeps the arguments and results of its calls alive.
  vi.clearAllMocks();
  vi.unstubAllGlobals();
  process.chdir(checkout);
  shutdown();
  configure({ threads: host.cores(), maxMemory: MAX_MEMORY });
});
