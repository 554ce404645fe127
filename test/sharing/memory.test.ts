import { Worker } from "node:worker_threads";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { largestFit, ndError, useMemoryLimit } from "../support/helpers.js";
import { bundleLibrary, inWorker } from "../support/workers.js";

test("attach takes only a ticket, and only from the same build", () => {
  const ticket = nd.share();
  for (const impostor of [undefined, null, 3, {}, JSON.parse(JSON.stringify(ticket))]) {
    expect(() => nd.attach(impostor)).toThrow(ndError("argument", /ticket from share\(\)/));
  }
  expect(() => nd.attach({ ...ticket, ndwasm: ticket.ndwasm + 1 })).toThrow(ndError("unsupported", /version/));
});

test("attach is refused after first use, allowed after shutdown, and harmless twice", async () => {
  using stash = nd.stash("seen");
  const found = await inWorker((nd, ticket) => {
    const own = nd.array([1]);
    let refusal = null;
    try {
      nd.attach(ticket);
    } catch (error) {
      refusal = [error.code, own.item(), nd.stashExists("seen")];
    }
    nd.shutdown();
    nd.attach(ticket);
    const shared = nd.array([2]);
    nd.attach(structuredClone(ticket));
    nd.stash("seen").put("key", shared);
    shared.dispose();
    return refusal;
  }, nd.share());
  expect([found, stash.keys()]).toEqual([["argument", 1, false], ["key"]]);
});

test("an attached worker has one thread, until it configures a pool of its own", async () => {
  const found = await inWorker(async (nd, ticket) => {
    nd.attach(ticket);
    const { threads } = nd.info();
    nd.configure({ threads: 2 });
    const fill = () => nd.scope(() => nd.full([2 ** 19], 4).data.every((value) => value === 4));
    while (fill() && nd.info().workers === 0) await new Promise((wake) => setTimeout(wake, 5));
    return [threads, fill(), nd.info().workers];
  }, nd.share());
  expect(found).toEqual([1, true, 1]);
});

test("a worker's shutdown leaves the stashes, and gives back all that attaching took", async () => {
  useMemoryLimit(2 ** 20);
  using stash = nd.stash("stays");
  const room = largestFit();
  const seen = await inWorker((nd, ticket) => {
    for (let round = 0; round < 50; round++) {
      nd.attach(ticket);
      nd.shutdown();
    }
    return nd.stashExists("stays");
  }, nd.share());
  expect([seen, stash.size, largestFit()]).toEqual([false, 0, room]);
});

test("the memory and its stashes outlast the shutdown of the thread that shared them", async () => {
  nd.scope(() => nd.stash("left").put("key", nd.array([1, 2])));
  const ticket = nd.share();
  nd.shutdown();
  expect(nd.stashExists("left")).toBe(false);
  const read = (nd, ticket) => {
    nd.attach(ticket);
    return nd.stash("left").get("key").toArray();
  };
  expect(await inWorker(read, ticket)).toEqual([1, 2]);
});

test("attaching to a full memory fails cleanly", async () => {
  useMemoryLimit(2 ** 20);
  using _filler = nd.zeros([largestFit() - 4096], { dtype: "uint8" });
  const room = largestFit();
  const code = await inWorker((nd, ticket) => {
    try {
      nd.attach(ticket);
    } catch (error) {
      return error.code;
    }
  }, nd.share());
  expect([code, largestFit()]).toEqual(["out_of_memory", room]);
});

test("a worker's shutdown frees its arrays, old or new, lent or not, and leaves what it stashed", async () => {
  using stash = nd.stash("kept");
  const program = async (nd, ticket) => {
    nd.attach(ticket);
    const old = [nd.zeros([2 ** 19]), nd.zeros([3]).slice("1:"), nd.zeros([5]).data];
    await new Promise((wake) => setTimeout(wake));
    nd.stash("kept").put("key", nd.full([2], 7));
    const young = [nd.zeros([2 ** 19]), nd.stash("kept").peek("key"), new nd.BufferCache().acquire([9]).data];
    nd.shutdown();
    return old.length + young.length;
  };
  await inWorker(program, nd.share());
  expect(nd.scope(() => stash.get("key").toArray())).toEqual([7, 7]);
  stash.dispose();
  expect(nd.memory().usedBytes).toBe(0);
});

/** Runs `ending` in an attached worker that holds the array `a`, and resolves to its messages once it has gone. */
async function endWorker(ending) {
  const source = `${await bundleLibrary()}
    const { parentPort, workerData } = require("node:worker_threads");
    nd.attach(workerData);
    const a = nd.full([2 ** 15], 7);
    ${ending}`;
  const messages = [];
  const worker = new Worker(source, { eval: true, workerData: nd.share(), execArgv: [] });
  worker.on("message", (message) => messages.push(message)).on("error", () => {});
  await new Promise((resolve) => worker.on("exit", resolve));
  return messages;
}

test.each([
  ["runs out of work", ""],
  ["throws", "a.data[0] = 1; throw new Error('uncaught');"],
  ["throws later", "setTimeout(() => { throw new Error('uncaught'); });"],
  ["leaves a rejection unhandled", "Promise.reject(new Error('unhandled'));"],
  ["exits", "process.exit(0);"],
])("a worker that %s gives back all that it took", async (_, ending) => {
  useMemoryLimit(2 ** 21);
  const room = largestFit();
  await endWorker(ending);
  expect(largestFit()).toBe(room);
});

test.each(["", "throw new Error('uncaught');"])(
  "a worker's own exit listener still has its arrays: %s",
  async (end) => {
    expect(await endWorker(`process.on("exit", () => parentPort.postMessage(a.get(0))); ${end}`)).toEqual([7]);
  },
);

test("data that a worker posted stays valid after the worker's clean end", async () => {
  useMemoryLimit(2 ** 21);
  const [data] = await endWorker("parentPort.postMessage(a.data);");
  nd.full([largestFit()], 1, { dtype: "uint8" }).dispose();
  expect(data.every((value) => value === 7)).toBe(true);
  nd.shutdown();
});
