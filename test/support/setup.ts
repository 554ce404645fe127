// Runs before every test file: seeds the property tests, and fails any test that leaves a byte allocated.
import fc from "fast-check";
import { afterEach, beforeEach, expect } from "vitest";
import { memory } from "../../src/runtime/runtime.js";
import { SEED } from "./effort.js";

fc.configureGlobal({ seed: SEED });

let usedBefore = 0;

beforeEach(() => {
  usedBefore = memory().usedBytes;
});

afterEach(() => {
  expect(memory().usedBytes - usedBefore, "bytes leaked by the test").toBe(0);
});
