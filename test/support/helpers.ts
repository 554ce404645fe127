import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import * as nd from "../../src/index.js";
import { engine } from "../../src/runtime/runtime.js";

export { seeded } from "./seeded.js";

/** What the checked kernels add to each block. */
export const GUARD_BYTES = process.env.NDWASM_CHECKED || process.env.NDWASM_GROWING ? 32 : 0;
/** The bytes that each allocation costs beyond its payload, in whichever build of the kernels is under test. */
export const BLOCK_OVERHEAD = 16 + GUARD_BYTES;

export const FLOAT_DTYPES = ["float64", "float32", "float16"];
export const DTYPES = [
  ...FLOAT_DTYPES,
  "int64",
  "int32",
  "int16",
  "int8",
  "uint64",
  "uint32",
  "uint16",
  "uint8",
  "bool",
];

/** Wraps a synchronous test or property so that its arrays are disposed. The library's own leaks still show. */
export function scoped(body) {
  return (...values) => nd.scope(() => void body(...values));
}

export function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
}

/** An array of values in [-1, 1). */
export function randomArray(random, shape, dtype = "float64") {
  const values = new Float64Array(shape.reduce((a, b) => a * b, 1));
  for (let index = 0; index < values.length; index++) values[index] = random() * 2 - 1;
  return nd.array(values, { shape, dtype });
}

/** Ways to hold the same values in memory. Each returns a writable array equal to its argument. */
export const LAYOUTS = {
  c: (a) => a.copy(),
  f: (a) => a.copy({ order: "f" }),
  unaligned: (a) =>
    holding(
      a,
      a.shape.map((extent) => extent + 1),
      "1:",
    ),
  strided: (a) =>
    holding(
      a,
      a.shape.map((extent) => extent * 2),
      "::2",
    ),
  reversed: (a) => holding(a, a.shape, "::-1"),
};

function holding(a, shape, range) {
  const view = nd.zeros(shape, { dtype: a.dtype }).slice(...shape.map(() => range));
  nd.copyTo(view, a);
  return view;
}

/** What `expect(...).toThrow` and `.rejects.toThrow` take to match an NdError's code and message. */
export function ndError(code, message = /./) {
  return expect.objectContaining({ name: "NdError", code, message: expect.stringMatching(message) });
}

export function expectClose(actual, expected, tolerance) {
  if (actual.length !== expected.length) expect.fail(`there are ${actual.length} elements, not ${expected.length}`);
  for (let index = 0; index < expected.length; index++) {
    if (!(Math.abs(actual[index] - expected[index]) <= tolerance)) {
      expect.fail(`element ${index} is ${actual[index]}, not within ${tolerance} of ${expected[index]}`);
    }
  }
}

/** Sets the thread count for this test and waits until the workers are up, so that they really take part. */
export async function useThreads(threads) {
  const before = nd.info().threads;
  onTestFinished(() => nd.configure({ threads: before }));
  nd.configure({ threads });
  nd.zeros([1 << 18], { dtype: "uint8" }).dispose();
  while (nd.info().workers < nd.info().threads - 1) await sleep(5);
  expect(nd.info().threads).toBe(threads);
}

/** Restarts the runtime with a cap on its memory, for this test. */
export function useMemoryLimit(maxMemory) {
  const restart = (limit) => {
    nd.shutdown();
    nd.configure({ maxMemory: limit });
  };
  restart(maxMemory);
  onTestFinished(() => restart(2 ** 32));
}

/** A folder that is removed when the test ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "ndwasm-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The most bytes that one allocation could have now. Finding out grows the memory to its limit. */
export function largestFit() {
  const { kernels } = engine();
  let fits = 0;
  for (let step = 2 ** 31; step >= 1; step /= 2) {
    const address = kernels.allocate(fits + step);
    if (address === 0) continue;
    kernels.release(address);
    fits += step;
  }
  return fits;
}
