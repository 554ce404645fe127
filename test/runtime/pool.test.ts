import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { host } from "#host";
import { TYPES } from "../../src/dtype.js";
import * as nd from "../../src/index.js";
import { Layout } from "../../src/layout/layout.js";
import { engine } from "../../src/runtime/runtime.js";
import { largestFit, ndError, useMemoryLimit, useThreads } from "../support/helpers.js";
import { inWorker } from "../support/workers.js";

beforeEach(() => {
  nd.shutdown();
  nd.configure({ threads: 2 });
});

const SIDE = 512;
const COUNTING = Int32Array.from({ length: SIDE * SIDE }, (_, index) => index);
const TRANSPOSED = COUNTING.map((index) => (index % SIDE) * SIDE + Math.floor(index / SIDE));

/** A job of many chunks, checked as soon as it returns. */
function expectJobToWork() {
  nd.scope(() => {
    const source = nd.array(COUNTING, { shape: [SIDE, SIDE] });
    const result = nd.full([SIDE, SIDE], -1, { dtype: "int32" });
    nd.copyTo(result, source.transpose());
    expect(Buffer.compare(new Uint8Array(result.toTypedArray().buffer), new Uint8Array(TRANSPOSED.buffer))).toBe(0);
  });
}

/** The error of a copy in which only the first or the last chunk reads past the end of the memory. */
function trapIn(end) {
  const [rows, columns] = [256, 16384];
  using target = nd.zeros([rows, columns], { dtype: "uint8" });
  const beyond = engine().machine.memory.buffer.byteLength;
  const source = {
    address: end === "first" ? beyond : beyond - (rows - 1) * columns,
    type: TYPES.uint8,
    layout: new Layout([rows, columns], [end === "first" ? -columns : columns, 1], "c"),
  };
  try {
    engine().kernels.copyArray(engine().plan([target, source]));
  } catch (error) {
    return error;
  }
  return expect.unreachable("the copy did not trap");
}

/** Workers take the last chunk first, but the caller gets there itself if they are slow. */
async function trapInWorker() {
  for (;;) {
    const error = trapIn("last");
    if (!/copyArray trapped/.test(error.message)) return error;
    await sleep(1);
  }
}

function spyOnWorkers() {
  const spy = vi.spyOn(host, "startWorker");
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test("small jobs start no worker, and large ones start each worker once", () => {
  const startWorker = spyOnWorkers();
  nd.configure({ threads: 3 });
  nd.scope(() => void nd.zeros([100, 100]).transpose().astype("int8").copy());
  expect(startWorker).not.toHaveBeenCalled();
  expectJobToWork();
  nd.configure({ threads: 3 });
  expectJobToWork();
  expect(startWorker).toHaveBeenCalledTimes(2);
});

test("a job is right when no worker ever arrives", () => {
  spyOnWorkers().mockImplementation(() => {});
  expectJobToWork();
  expect(nd.info()).toMatchObject({ threads: 2, workers: 0 });
});

test("the thread count can change with arrays alive, and can pass the cores", async () => {
  using kept = nd.array([1, 2, 3]);
  for (const threads of [2, 1, 7, 3, 1, 7]) {
    await useThreads(threads);
    for (let round = 0; round < 10; round++) expectJobToWork();
  }
  expect(nd.info()).toMatchObject({ threads: 7, workers: 6, threadsReason: "as configured" });
  expect(kept.toArray()).toEqual([1, 2, 3]);
});

test("shutdown ends every worker, be it parked, asleep or still starting", async () => {
  const workers = [];
  const record = (worker) => workers.push(worker);
  process.on("worker", record);
  onTestFinished(() => void process.off("worker", record));
  await useThreads(3);
  await useThreads(2);
  await sleep(20);
  nd.shutdown();
  expectJobToWork();
  nd.shutdown();
  await sleep(0);
  expect(workers.length).toBe(3);
  while (workers.some(({ threadId }) => threadId !== -1)) await sleep(10);
  await useThreads(2);
  expectJobToWork();
});

test.each([1, 3])("a trap on the calling thread of %i fails that job alone", async (threads) => {
  await useThreads(threads);
  for (let round = 0; round < 10; round++) {
    expect(trapIn("first")).toEqual(ndError("internal", /trapped/));
    expectJobToWork();
  }
});

test("a trap on a worker fails that job alone, and the worker lives on", async () => {
  await useThreads(2);
  for (let round = 0; round < 3; round++) {
    expect(await trapInWorker()).toEqual(ndError("internal", /on a worker thread/));
    expectJobToWork();
  }
});

test("a worker that dies in mid-chunk is noticed, and calls are refused until shutdown", async () => {
  const startWorker = spyOnWorkers().mockImplementationOnce(() => {});
  const survivor = nd.array([1]);
  expectJobToWork();
  engine().kernels.setWaiting(true, 50);
  const dieAtTrap = (_, { module, memory, pool, stack, rank }) => {
    const host = { fail() {}, prepareWorkers() {}, link() {}, runChunk() {}, now: Date.now };
    const { joinPool, serve } = new WebAssembly.Instance(module, { env: { memory }, host }).exports;
    joinPool(pool, stack);
    try {
      serve(rank);
    } catch {}
  };
  const death = inWorker(dieAtTrap, startWorker.mock.calls[0][1]);
  const presumedDead = ndError("thread", /no progress for \d+ ms.*shutdown\(\)/);
  expect(await trapInWorker().catch((error) => error)).toEqual(presumedDead);
  expect(() => nd.zeros([1])).toThrow(presumedDead);
  expect(() => survivor.get(0)).toThrow(presumedDead);
  survivor.dispose();
  nd.shutdown();
  await death;
  await useThreads(2);
  expectJobToWork();
});

test.each([
  ["at once", () => expect.fail("no threads here")],
  ["later", (_program, _message, onError) => setTimeout(onError, 0, "no threads here")],
])("when a worker fails to start %s, the pool goes on with one thread and says why", async (_, failToStart) => {
  spyOnWorkers().mockImplementation(failToStart);
  expectJobToWork();
  await sleep(5);
  nd.configure({ threads: 4 });
  expectJobToWork();
  expect(nd.info()).toMatchObject({ threads: 1, threadsReason: "a worker could not run: no threads here" });
});

test("workers copy into memory that has only just grown", async () => {
  await useThreads(3);
  nd.scope(() => {
    let latest = nd.array(COUNTING);
    for (let round = 0; round < 100; round++) latest = latest.copy();
    expect(latest.data.every((value, index) => value === index)).toBe(true);
  });
});

test("jobs are right while another thread grows the memory", async () => {
  await useThreads(2);
  const grow = (nd, ticket) => {
    nd.attach(ticket);
    const held = [];
    while (nd.memory().reservedBytes < 2 ** 30) {
      held.push(nd.engine().allocate(2 ** 20));
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.1);
    }
    for (const address of held) nd.engine().release(address);
  };
  const growing = inWorker(grow, nd.share());
  do expectJobToWork();
  while (await Promise.race([growing, sleep(0, true)]));
  expect(nd.memory().reservedBytes).toBeGreaterThanOrEqual(2 ** 30);
});

test("starting workers does not split the free memory", async () => {
  useMemoryLimit(2 ** 24);
  const whole = largestFit();
  nd.zeros([2 ** 23], { dtype: "uint8" }).dispose();
  await useThreads(2);
  expect(largestFit()).toBe(whole);
});

test("with no room for a worker's stack a job still runs, and a later one starts the worker", async () => {
  useMemoryLimit(2 ** 20);
  const startWorker = spyOnWorkers();
  nd.scope(() => expect(nd.full([largestFit() - 64], 3, { dtype: "uint8" }).get(-1)).toBe(3));
  expect(startWorker).not.toHaveBeenCalled();
  nd.zeros([2 ** 18], { dtype: "uint8" }).dispose();
  expect(startWorker).toHaveBeenCalledOnce();
});
