// Ctrl-C in a REPL ends a call without running its `finally` blocks. Here it arrives at chosen points.
import { runInNewContext } from "node:vm";
import { expect, test, vi } from "vitest";
import { aggregates } from "../../build/modules/aggregates.js";
import * as nd from "../../src/index.js";
import { kernelsOf } from "../../src/runtime/runtime.js";
import { collectGarbage } from "../support/garbage.js";
import { ndError } from "../support/helpers.js";

function pressCtrlC() {
  process.kill(process.pid, "SIGINT");
  for (;;);
}

function interrupted(body) {
  expect(() => runInNewContext("body()", { body }, { breakOnSigint: true })).toThrow(/SIGINT/);
}

/** Runs `body` until it calls a method for the `nth` time. */
function interruptedAt(owner, method, nth, body) {
  const original = owner[method];
  let calls = 0;
  owner[method] = function (...values) {
    return ++calls === nth ? pressCtrlC() : original.apply(this, values);
  };
  try {
    interrupted(body);
  } finally {
    owner[method] = original;
  }
}

/** Runs `body`, which disposes nothing, and waits for the finalizer to free it all. */
async function leavingAllToFinalizer(body) {
  const before = nd.memory().usedBytes;
  body();
  await vi.waitUntil(() => collectGarbage().then(() => nd.memory().usedBytes === before), 20_000);
}

/** `2x + 1` by way of several intermediates. */
function newSession() {
  using graph = new nd.Graph();
  const x = graph.input("x");
  graph.output("y", graph.add(graph.sum(graph.stack([graph.negative(graph.negative(x)), x]), { axis: 0 }), 1));
  return new nd.Session(graph);
}

test("a scope that was cut short keeps neither its own arrays nor later ones from the finalizer", () =>
  leavingAllToFinalizer(() => {
    interrupted(() => nd.scope(() => nd.scope(() => pressCtrlC(nd.zeros([100])))));
    expect(nd.full([2], 3).toArray()).toEqual([3, 3]);
  }));

test("a session that was cut short runs again, with the figures of a new one", () =>
  leavingAllToFinalizer(() => {
    const [session, fresh, x] = [newSession(), newSession(), nd.full([1000], 3)];
    interruptedAt(nd.BufferCache.prototype, "take", 2, () => session.run({ x }));
    for (const each of [session, fresh]) expect(each.run({ x }).y.toArray()).toEqual(Array(1000).fill(7));
    expect(session.stats()).toEqual(fresh.stats());
  }));

test("a compiled function or a gradient that was cut short leaves later tasks eager", async () => {
  const before = nd.memory().usedBytes;
  interrupted(nd.compile(() => nd.grad(pressCtrlC)(nd.zeros([100]))));
  await collectGarbage();
  nd.scope(() => expect(nd.add(nd.ones([2]), 1).allocation.isDeferred).toBe(false));
  await vi.waitUntil(() => collectGarbage().then(() => nd.memory().usedBytes === before), 20_000);
});

test("a batch that was cut short in averaged mode writes to its tables when it is next run serially", () =>
  leavingAllToFinalizer(() => {
    const [table, negative] = [0.01, 0.03].map((value) => nd.full([2, 4], value));
    const op = new nd.SkipGram({
      table,
      row: 0,
      learningRate: 1,
      negative: { table: negative, positive: 1, negatives: [] },
    });
    const batch = new nd.Batch([op]);
    interruptedAt(kernelsOf(aggregates), "runBatch", 1, () => nd.execute(batch, { mode: "averaged" }));
    nd.execute(batch);
    expect(table.get([0, 0])).toBeCloseTo(0.025, 4);
  }));

test("a lock that was left held is reported by the next call, and not by a finalizer", async () => {
  const stash = nd.stash("interrupted", { ttlMs: 1000 });
  nd.scope(() => stash.put(0, nd.zeros([1])));
  const forgotten = new WeakRef(nd.zeros([1]).allocation);
  // The stash reads the clock under its lock.
  interruptedAt(Date, "now", 1, () => stash.checkIfExists(1));
  while (forgotten.deref()) await collectGarbage();
  expect(() => nd.zeros([1])).toThrow(ndError("thread", /held a lock/));
  nd.shutdown();
});
