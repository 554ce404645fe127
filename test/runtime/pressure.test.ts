// Each program has a worker to itself, and never asks for a collection.
import { expect, test } from "vitest";
import { inWorker } from "../support/workers.js";

test.each([
  [2 ** 32, 3000],
  [2 ** 28, 300],
])("in %i bytes, a server that forgets a 4 MB array in each of %i requests stays up", async (maxMemory, requests) => {
  const serve = async (nd, { maxMemory, requests }) => {
    nd.configure({ maxMemory, threads: 1 });
    let peak = 0;
    for (let request = 0; request < requests; request++) {
      nd.empty([500_000]).slice(":4").toTypedArray();
      peak = Math.max(peak, nd.memory().usedBytes);
      await new Promise(setImmediate);
    }
    return nd.memory().reservedBytes / peak;
  };
  expect(await inWorker(serve, { maxMemory, requests })).toBeLessThan(3);
});

test("memories that shutdown drops are collected, even within one task", async () => {
  const restart = async (nd) => {
    const { Memory } = WebAssembly;
    const collected = [];
    globalThis.finalizer = new FinalizationRegistry((round) => collected.push(round));
    let round = 0;
    WebAssembly.Memory = class extends Memory {
      constructor(limits) {
        super(limits);
        globalThis.finalizer.register(this, round);
      }
    };
    nd.configure({ threads: 1 });
    globalThis.stale = [];
    for (; round < 30; round++) {
      globalThis.stale.push(nd.empty([25e6]));
      nd.shutdown();
    }
    await new Promise((wake) => setTimeout(wake, 50));
    return collected.length;
  };
  expect(await inWorker(restart)).toBeGreaterThan(20);
});
