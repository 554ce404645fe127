import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { ndError, useMemoryLimit } from "../support/helpers.js";
import { inWorker } from "../support/workers.js";

/** Every array's length follows from its value, so a mixture of two, or of one and freed memory, shows. */
function hammer(nd, { ticket, gate, rank, threads, turns, options, disposing }) {
  nd.attach(ticket);
  let state = rank + 1;
  const random = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  const lengthOf = (value) => 1 + (value % 50 === 0 ? value % 40_000 : value % 300);
  const tally = { torn: 0, fromOthers: 0, overLimit: 0, errors: {} };
  const inspect = (array) => {
    if (!array) return;
    const { data } = array;
    if (data.length !== lengthOf(data[0]) || data.some((value) => value !== data[0])) tally.torn++;
    if (data[0] % threads !== rank) tally.fromOthers++;
    array.dispose();
  };
  Atomics.add(gate, 0, 1);
  while (Atomics.load(gate, 0) < threads) Atomics.wait(gate, 0, Atomics.load(gate, 0), 1);
  const peeks = [];
  let stash = nd.stash("contested", options);
  for (let turn = 0; turn < turns; turn++) {
    const key = random(2) ? random(12) : `key ${random(12)}`;
    const choice = random(200);
    const value = turn * threads + rank;
    try {
      if (choice < 80) nd.scope(() => stash.put(key, nd.array(new Int32Array(lengthOf(value)).fill(value))));
      else if (choice < 130) inspect(stash.get(key));
      else if (choice < 170) peeks.push(stash.peek(key));
      else if (choice < 190) stash.delete(key);
      else if (choice < 198) tally.overLimit += Number(stash.bytes > stash.maxBytes || stash.keys().length > 24);
      else if (choice === 198 && disposing) stash.dispose();
      else stash.purge();
    } catch (error) {
      tally.errors[error.code] = true;
      if (error.code === "disposed") stash = nd.stash("contested", options);
    }
    // Held for a while, so that their entries go in the meantime.
    if (peeks.length > 8) inspect(peeks.shift());
  }
  peeks.forEach(inspect);
  return tally;
}

test.each([
  ["puts, gets, peeks, deletes and purges", {}, []],
  ["eviction and expiry", { options: { maxBytes: 10_000, ttlMs: 2 } }, ["limit"]],
  ["disposal", { disposing: true }, ["disposed"]],
  ["a full memory", { maxMemory: 9 * 65536 }, ["out_of_memory"]],
])("workers never see a torn array amid %s", async (_, { maxMemory = 2 ** 32, ...settings }, codes) => {
  useMemoryLimit(maxMemory);
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const input = { ticket: nd.share(), gate, threads: 3, turns: effort(5000, 1_000_000), ...settings };
  const tallies = await Promise.all([0, 1, 2].map((rank) => inWorker(hammer, { ...input, rank })));
  nd.stash("contested").dispose();
  expect(tallies).toMatchObject(Array(3).fill({ torn: 0, overLimit: 0 }));
  expect(tallies.some(({ fromOthers }) => fromOthers > 0)).toBe(true);
  expect([...new Set(tallies.flatMap(({ errors }) => Object.keys(errors)))]).toEqual(codes);
});

test("workers that open one stash at once all fill the same one", async () => {
  const count = effort(9000, 300_000);
  const fill = (nd, { ticket, rank, count }) => {
    nd.attach(ticket);
    for (let key = rank; key < count; key += 3) nd.scope(() => nd.stash("filled").put(key, nd.array(key)));
  };
  await Promise.all([0, 1, 2].map((rank) => inWorker(fill, { ticket: nd.share(), rank, count })));
  using stash = nd.stash("filled");
  expect(stash.size).toBe(count);
  expect(stash.keys().filter((key) => nd.scope(() => stash.peek(key).item()) !== key)).toEqual([]);
});

test("a stash that another thread disposes fails cleanly here, and its peeks live on", async () => {
  const stash = nd.stash("theirs");
  nd.scope(() => stash.put(1, nd.array([4, 5])));
  using view = stash.peek(1);
  await inWorker((nd, ticket) => {
    nd.attach(ticket);
    nd.stash("theirs").dispose();
  }, nd.share());
  expect(() => stash.put(2, view)).toThrow(ndError("disposed", /"theirs".*was disposed/));
  expect(view.toArray()).toEqual([4, 5]);
});
