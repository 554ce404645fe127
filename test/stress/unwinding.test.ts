// Calls that the host cuts short at any point: by a full stack, or by an interrupt such as Ctrl-C in a REPL.
import { expect, test } from "vitest";
import { effort } from "../support/effort.js";
import { inWorker } from "../support/workers.js";

/** Makes a call at every depth near the end of the stack. Gives the kinds of error, and then a sum. */
async function overflow(nd, { side, doing = "add", rounds }) {
  nd.configure({ threads: 2 });
  const ones = nd.ones([side, side]);
  nd.zeros([1 << 18]).dispose();
  while (nd.info().workers === 0) await new Promise((wake) => setTimeout(wake, 5));
  nd.engine().kernels.setWaiting(true, 5000);
  const stash = nd.stash("deep");
  const kept = [];
  const call = {
    add: () => nd.add(ones, ones).dispose(),
    grow: () => kept.push(nd.empty([nd.memory().reservedBytes < 2 ** 30 ? 2 ** 21 : 1])),
    stash: () => stash.checkIfExists(1),
  }[doing];
  const errors = new Set();
  const dive = (...padding) => {
    try {
      dive(...padding);
    } catch {
      try {
        call();
      } catch (error) {
        errors.add(error);
        throw error;
      }
    }
  };
  call();
  for (let round = 0; round < rounds; round++) {
    try {
      dive(...Array(round % 16));
    } catch {
      nd.shutdown();
      break;
    }
  }
  const kinds = [...new Set([...errors].map((error) => (error instanceof RangeError ? "overflow" : error.message)))];
  return { kinds, sum: nd.sum(nd.add(ones.isDisposed ? nd.ones([side, side]) : ones, 1)).item() };
}

test.each([2, 300])("a stack overflow inside an op on a side of %i leaves the runtime usable", async (side) => {
  const found = await inWorker(overflow, { side, rounds: effort(32, 3000) });
  expect(found).toEqual({ kinds: ["overflow"], sum: 2 * side * side });
});

test("a stack overflow while the memory grows leaves the runtime usable", async () => {
  expect(await inWorker(overflow, { side: 2, doing: "grow", rounds: 32 })).toEqual({ kinds: ["overflow"], sum: 8 });
});

test("a stack overflow under the stashes' lock is reported at once, and shutdown cures it", async () => {
  const { kinds, sum } = await inWorker(overflow, { side: 2, doing: "stash", rounds: effort(32, 3000) });
  expect(kinds.filter((kind) => !/^overflow$|held a lock; call shutdown/.test(kind))).toEqual([]);
  expect(sum).toBe(8);
});

test("after an interrupt in mid-job the next job is right", async () => {
  const interrupt = async (nd, rounds) => {
    const { runInNewContext } = require("node:vm");
    nd.configure({ threads: 3 });
    const [ones, out] = [nd.ones([300, 300]), nd.zeros([300, 300])];
    nd.zeros([1 << 18]).dispose();
    while (nd.info().workers < 2) await new Promise((wake) => setTimeout(wake, 5));
    const outcomes = new Set();
    for (let round = 1; round <= rounds; round++) {
      const multiply = () => nd.matmul(ones, ones, { out });
      try {
        runInNewContext("for (;;) multiply();", { multiply }, { timeout: 1 + (round % 20) });
      } catch (error) {
        outcomes.add(error.code);
      }
      try {
        nd.copyTo(out, round);
      } catch (error) {
        return /held a lock/.test(error.message) ? [...outcomes] : [error.message];
      }
      await new Promise((wake) => setTimeout(wake, 5));
      if (!out.data.every((value) => value === round)) outcomes.add("the interrupted job went on writing");
    }
    return [...outcomes];
  };
  expect(await inWorker(interrupt, effort(10, 1000))).toEqual(["ERR_SCRIPT_EXECUTION_TIMEOUT"]);
});

test("after an interrupt in mid-job the workers stop before anything else touches the memory", async () => {
  const interrupt = async (nd, rounds) => {
    const { runInNewContext } = require("node:vm");
    nd.configure({ threads: 3 });
    const [ones, out] = [nd.ones([1000, 1000]), nd.zeros([1000, 1000])];
    while (nd.info().workers < 2) await new Promise((wake) => setTimeout(wake, 5));
    const found = new Set();
    for (let round = 1; round <= rounds; round++) {
      try {
        runInNewContext("for (;;) fill();", { fill: () => nd.sin(ones, { out }) }, { timeout: 1 + (round % 7) });
      } catch {
        // It makes no call into the kernels, and nor does the writing of a plan, which the workers may be reading.
        for (let row = 0; row < 1000; row += 50) out.set([row, 0], 5);
      }
      await new Promise((wake) => setTimeout(wake, 15));
      for (let row = 0; row < 1000; row += 50) found.add(out.get([row, 0]));
    }
    return [...found];
  };
  expect(await inWorker(interrupt, effort(10, 1000))).toEqual([5]);
});
