// Runs before every test file: seeds the property tests, and fails any test that leaves a byte allocated.
import fc from "fast-check";
import { afterEach, beforeEach, expect } from "vitest";
import { memory } from "../../src/runtime/runtime.js";

fc.configureGlobal({ seed: Number(process.env.NDWASM_SEED ?? 1) });

let usedBefore = 0;

beforeEach(() => {
  usedBefore = memory().usedBytes;
});

afterEach(() => {
  expect(memory().usedBytes - usedBefore, "bytes leaked by the test").toBe(0);
});
