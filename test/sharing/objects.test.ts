import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { describe, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { LAYOUTS, ndError, randomArray, scoped, seeded } from "../support/helpers.js";
import { bundleLibrary, inWorker } from "../support/workers.js";

/** Starts a worker that runs `program(nd, input, pause)`. `pause()` posts a message, and waits for one in return. */
async function startPausing(program, input) {
  const source = `${await bundleLibrary()}
    const { parentPort, workerData } = require("node:worker_threads");
    const pause = (value) => new Promise((go) => parentPort.once("message", go).postMessage(value));
    (${program})(nd, workerData, pause).then((value) => parentPort.postMessage(value));`;
  const worker = new Worker(source, { eval: true, workerData: input, execArgv: [] });
  const exited = new Promise((resolve) => worker.on("exit", resolve));
  const next = async () => (await once(worker, "message"))[0];
  const resume = () => {
    worker.postMessage(null);
    return next();
  };
  return { first: await next(), resume, exited };
}

describe("a shared array", () => {
  test("is the same memory on another thread, in any layout", async () => {
    const arrays = nd.scope(() => Object.values(LAYOUTS).map((lay) => lay(randomArray(seeded(1), [3, 4], "int32"))));
    const before = arrays.map((array) => array.toArray());
    const negate = (nd, tickets) =>
      tickets.map((ticket) => {
        const array = nd.attach(ticket);
        const seen = array.toArray();
        nd.negative(array, { out: array });
        return seen;
      });
    const tickets = arrays.map((array) => nd.share(array));
    expect(await inWorker(negate, tickets)).toEqual(before);
    expect(arrays.map((array) => nd.scope(() => nd.negative(array).toArray()))).toEqual(before);
    for (const array of arrays) array.dispose();
  });

  test("outlasts the disposal of the thread that shared it, whose ticket does not", async () => {
    const array = nd.full([1000], 7);
    const ticket = nd.share(array);
    const worker = await startPausing(async (nd, ticket, pause) => {
      const array = nd.attach(ticket);
      await pause();
      return nd.sum(array).item();
    }, ticket);
    array.dispose();
    expect(() => nd.attach(ticket)).toThrow(ndError("disposed", /thread that shared the array has disposed it/));
    using _other = nd.full([1000], 1);
    expect(await worker.resume()).toBe(7000);
    await worker.exited;
  });

  test.each(["exit", "throw", "shutdown"])("outlasts a worker that shared it and left by %s", async (ending) => {
    const worker = await startPausing(
      async (nd, { ticket, ending }, pause) => {
        nd.attach(ticket);
        await pause([nd.share(nd.full([3], 5)), nd.share(nd.zeros([3]))]);
        if (ending === "throw") throw new Error("uncaught");
        if (ending === "shutdown") nd.shutdown();
      },
      { ticket: nd.share(), ending },
    );
    using array = nd.attach(worker.first[0]);
    await worker.resume().catch((error) => expect([ending, error.message]).toEqual(["throw", "uncaught"]));
    await worker.exited;
    expect(array.toArray()).toEqual([5, 5, 5]);
    expect(() => nd.attach(worker.first[1])).toThrow(ndError("disposed", /shut down or ended/));
  });

  test("is never attached after it was freed, however the two race", async () => {
    const arrays = Array.from({ length: effort(2000, 50_000) }, (_, index) => nd.full([4], index));
    const place = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
    const read = (nd, { tickets, place }) =>
      tickets.filter((ticket, index) => {
        Atomics.store(place, 0, index);
        try {
          return nd.scope(() => nd.attach(ticket).get(3)) !== index;
        } catch (error) {
          return error.code !== "disposed";
        }
      }).length;
    const worker = await startPausing(
      `async (nd, input, pause) => { nd.attach(input.tickets[0]).dispose(); await pause(); return (${read})(nd, input); }`,
      { tickets: arrays.map((array) => nd.share(array)), place },
    );
    const wrong = worker.resume();
    for (const [index, array] of arrays.entries()) {
      while (Atomics.load(place, 0) < index);
      array.dispose();
      nd.full([4], -1).dispose();
    }
    expect(await wrong).toBe(0);
    await worker.exited;
  });

  test(
    "attached twice is one buffer to a compiled function",
    scoped(() => {
      const ticket = nd.share(nd.array([1, 2, 3]));
      const [a, b] = [nd.attach(ticket), nd.attach(structuredClone(ticket))];
      const doubleThenRead = nd.compile(() => {
        nd.add(a, a, { out: a });
        return nd.add(b.slice("::-1"), 1);
      });
      expect(doubleThenRead().toArray()).toEqual([7, 5, 3]);
    }),
  );

  test(
    "stays read-only, and what would go stale is refused",
    scoped(() => {
      const proxy = new nd.AveragingProxy(nd.zeros([2, 2]));
      expect(nd.attach(nd.share(proxy.readable(0, 0))).isReadOnly).toBe(true);
      expect(() => nd.share(proxy.writeable(0, 0))).toThrow(ndError("argument", /share its proxy/));
      expect(() => nd.share(new nd.BufferCache().acquire([2]))).toThrow(ndError("argument", /share a copy/));
      expect(() => nd.share([1, 2])).toThrow(ndError("argument", /an array, an averaging proxy or nothing/));
      proxy.dispose();
      expect(() => nd.share(proxy)).toThrow(ndError("disposed", /averaging proxy/));
    }),
  );
});

describe("a shared proxy", () => {
  /** Steps through rows that every key writes, so many that the copies make the memory grow. */
  const write = (nd, { tickets, key }) =>
    nd.scope(() => {
      const proxies = tickets.map((ticket) => nd.attach(ticket));
      const [input, output] = proxies.map((proxy) => proxy.table);
      const steps = Array.from({ length: 3000 }, (_, step) => {
        const negative = { table: output, positive: (step * 7) % 4000, negatives: [(step * key) % 4000] };
        return new nd.SkipGram({ table: input, row: (step + key) % 4000, negative, learningRate: 0.1 });
      });
      nd.execute(steps, { proxies, key });
      for (let row = 0; row < 4000; row += 3) proxies[0].writeable(row, key).set(0, key);
    });

  test("gives the bytes of the same writes on one thread", async () => {
    const keys = [0, 1, 64];
    const results = [];
    for (const run of [inWorker, (program, input) => program(nd, input)]) {
      const tables = [1, 2].map((seed) => randomArray(seeded(seed), [4000, 64], "float32"));
      const proxies = tables.map((table) => new nd.AveragingProxy(table));
      const tickets = proxies.map((proxy) => nd.share(proxy));
      await Promise.all(keys.map((key) => run(write, { tickets, key })));
      expect(proxies.map((proxy) => proxy.collapseWrites())).toEqual([true, true]);
      results.push(Buffer.concat(tables.map((table) => new Uint8Array(table.toTypedArray().buffer))));
      for (const owner of [...proxies, ...tables]) owner.dispose();
    }
    expect(results[0].equals(results[1])).toBe(true);
  });

  test("is not damaged by threads that use one key", async () => {
    using table = nd.zeros([6000, 1]);
    using proxy = new nd.AveragingProxy(table);
    const fill = (nd, { ticket, first, arrived }) => {
      const proxy = nd.attach(ticket);
      for (Atomics.add(arrived, 0, 1); Atomics.load(arrived, 0) < 2; );
      for (let row = first; row < 6000; row += 2) nd.scope(() => proxy.writeable(row, 0).set(0, row));
    };
    const arrived = new Int32Array(new SharedArrayBuffer(4));
    await Promise.all([0, 1].map((first) => inWorker(fill, { ticket: nd.share(proxy), first, arrived })));
    proxy.collapseWrites();
    expect([...table.toTypedArray()]).toEqual(Array.from({ length: 6000 }, (_, row) => row));
  });

  test("ends other threads' views and batches with a collapse, and outlasts its maker's disposal", async () => {
    const table = nd.zeros([1, 2]);
    const proxy = new nd.AveragingProxy(table);
    const worker = await startPausing(async (nd, ticket, pause) => {
      const proxy = nd.attach(ticket);
      const copy = proxy.writeable(0, 3);
      const batch = new nd.Batch([new nd.Axpy({ alpha: 2, x: nd.full([2], 1), y: copy })]);
      nd.execute(batch);
      await pause();
      const refusals = [() => nd.execute(batch), () => copy.set(0, 9)].map((use) => {
        try {
          return use();
        } catch (error) {
          return error.message;
        }
      });
      proxy.writeable(0, 3).set(1, 5);
      proxy.collapseWrites();
      return [refusals, proxy.table.toArray()];
    }, nd.share(proxy));
    proxy.collapseWrites();
    proxy.dispose();
    table.dispose();
    const collapsed = expect.stringContaining("collapseWrites() has averaged this copy");
    expect(await worker.resume()).toEqual([[collapsed, collapsed], [[2, 5]]]);
    await worker.exited;
  });

  test("keeps what a worker wrote before it died", async () => {
    using table = nd.zeros([1, 1]);
    using proxy = new nd.AveragingProxy(table);
    const worker = await startPausing(async (nd, ticket, pause) => {
      nd.attach(ticket).writeable(0, 1).set(0, 4);
      await pause();
      throw new Error("uncaught");
    }, nd.share(proxy));
    await expect(worker.resume()).rejects.toThrow("uncaught");
    await worker.exited;
    expect([proxy.collapseWrites(), table.item()]).toEqual([true, 4]);
  });

  test("disposed on one side leaves the other whole", () => {
    using table = nd.zeros([1, 1]);
    using proxy = new nd.AveragingProxy(table);
    const attached = nd.attach(nd.share(proxy));
    attached.dispose();
    expect(attached.table.isDisposed).toBe(true);
    expect(() => attached.writeable(0, 0)).toThrow(ndError("disposed", /averaging proxy/));
    expect(proxy.writeableExists(0, 0)).toBe(false);
  });
});
