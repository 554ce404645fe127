// Turns of the event loop are counted, not timed: the clock is made to run by the work that is done.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { host } from "#host";
import * as nd from "../../src/index.js";
import { useSlowClock } from "../support/clock.js";
import { temporaryFolder } from "../support/helpers.js";

afterEach(() => vi.restoreAllMocks());

/** The turns that the loop gets during `work`. `busy` runs in each. */
async function turnsDuring(work, busy = () => {}) {
  let turns = 0;
  let handle = setImmediate(function turn() {
    turns++;
    busy();
    handle = setImmediate(turn);
  });
  (await work())?.dispose();
  clearImmediate(handle);
  return turns;
}

function filledStash(name, count) {
  const stash = nd.stash(name);
  using row = nd.zeros(8, { dtype: "float32" });
  for (let key = 0; key < count; key++) stash.put(key, row);
  return stash;
}

test("loads from memory, which never have to wait, still let events through", async () => {
  const large = nd.scope(() => nd.encode(nd.zeros(5_000_000), { format: "nd4j" }));
  using stash = filledStash("many", 300);
  const many = nd.encodeStash(stash);
  const strings = nd.encodeStrings(["x".repeat(200_000)]);
  const gzip = gzipSync(large, { level: 1 });
  useSlowClock();
  expect(await turnsDuring(() => nd.load(large))).toBeGreaterThan(4);
  expect(await turnsDuring(() => nd.load(gzip))).toBeGreaterThan(4);
  expect(await turnsDuring(() => nd.loadAll(many))).toBeGreaterThan(100);
  expect(await turnsDuring(() => nd.loadStash(many, nd.stash("copy")))).toBeGreaterThan(100);
  expect(await turnsDuring(async () => void (await nd.loadStrings(strings)))).toBeGreaterThan(20);
});

test("a compressed save can pause long before it has anything to write", async () => {
  const pauses = vi.spyOn(host, "yieldToEvents");
  using a = nd.zeros(500_000);
  useSlowClock();
  await nd.save(join(temporaryFolder(), "a.npz"), a, { compress: true });
  expect(pauses.mock.calls.length).toBeGreaterThan(20);
});

test("in a busy process a small stash is saved and loaded in few turns, not in some for each entry", async () => {
  const path = join(temporaryFolder(), "stash.npz");
  using stash = filledStash("small", 300);
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const busy = () => Atomics.wait(gate, 0, 0, 15);
  // About seven each; the margin is for a slow disk, during which the turns go on.
  expect(await turnsDuring(() => nd.saveStash(path, stash), busy)).toBeLessThan(100);
  expect(await turnsDuring(() => nd.loadStash(path, nd.stash("copy")), busy)).toBeLessThan(100);
});

test("a table is saved and loaded with pauses", async () => {
  const path = join(temporaryFolder(), "table.csv");
  using numbers = nd.full([100_000], 1 / 3);
  const pauses = vi.spyOn(host, "yieldToEvents");
  useSlowClock();
  await nd.save(path, { numbers });
  expect(pauses.mock.calls.length).toBeGreaterThan(20);
  const file = readFileSync(path);
  expect(await turnsDuring(() => nd.loadCsv(file))).toBeGreaterThan(20);
});
