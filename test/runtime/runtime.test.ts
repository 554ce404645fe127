import { expect, onTestFinished, test, vi } from "vitest";
import { host } from "#host";
import * as nd from "../../src/index.js";
import { engine } from "../../src/runtime/runtime.js";
import { largestFit, ndError, scoped, useMemoryLimit } from "../support/helpers.js";
import { inWorker } from "../support/workers.js";

test("configure refuses nonsense and then changes nothing", () => {
  const before = [nd.info(), nd.memory()];
  const threads = [0, -1, 1.5, 257, "2", NaN, null].map((threads) => ({ threads }));
  const memories = [0, 1000, 2 ** 32 + 1, "1 GB", null].map((maxMemory) => ({ threads: 5, maxMemory }));
  for (const options of [...threads, ...memories, { thread: 2 }, undefined, 2]) {
    expect(() => nd.configure(options)).toThrow(ndError("argument", /^configure/));
  }
  expect(() => nd.configure({ threads: 5, maxMemory: 2 ** 24 })).toThrow(ndError("argument", /after shutdown/));
  expect([nd.info(), nd.memory()]).toEqual(before);
});

test("importing starts nothing, so maxMemory can still be set", async () => {
  const found = await inWorker((nd) => {
    nd.configure({ maxMemory: 2 ** 20 + 5 });
    return { ...nd.info(), ...nd.memory() };
  });
  expect(found).toMatchObject({ workers: 0, usedBytes: 0, maxBytes: 2 ** 20 });
});

test.each([
  [2 ** 32, 64, /each core/],
  [2 ** 22, 4, /maxMemory/],
  [2 ** 18, 1, /maxMemory/],
])("on 64 cores, a memory of %i bytes gets %i threads by default", (maxMemory, threads, reason) => {
  const cores = vi.spyOn(host, "cores").mockReturnValue(64);
  useMemoryLimit(maxMemory);
  onTestFinished(() => cores.mockRestore());
  expect(nd.info()).toMatchObject({ threads, threadsReason: expect.stringMatching(reason) });
});

test("the runtime can restart many times", () => {
  for (let round = 0; round < 300; round++) {
    nd.shutdown();
    using a = nd.array([round]);
    expect(a.item()).toBe(round);
  }
});

test(
  "arrays, views and borrowed data stay valid when the memory grows",
  scoped(() => {
    const a = nd.array([1, 2, 3, 4]);
    const [view, { data }] = [a.slice("::-2"), a];
    const { reservedBytes } = nd.memory();
    const large = nd.full([reservedBytes], 7, { dtype: "uint8" });
    expect(nd.memory().reservedBytes).toBeGreaterThan(reservedBytes);
    data[1] = 20;
    expect([view.toArray(), large.get(-1)]).toEqual([[4, 20], 7]);
  }),
);

test("arrays work across 2 GiB and at the top of the memory", () => {
  for (const below of [2 ** 31 - 2 ** 20, 2 ** 32 - 2 ** 24]) {
    nd.shutdown();
    const ballast = engine().allocate(below);
    nd.scope(() => {
      const a = nd.full([600, 500], 2);
      a.set([-1, 3], 9);
      const b = a.transpose().slice("::-1").astype("int16").copy();
      using stash = nd.stash("high");
      stash.put("b", b);
      expect(b.data.byteOffset).toBeGreaterThan(2 ** 31);
      expect([stash.keys(), stash.get("b").slice(-4, "-2:").toArray()]).toEqual([["b"], [2, 9]]);
    });
    engine().release(ballast);
  }
  nd.shutdown();
});

test("running out of memory is an error that leaves all else usable", () => {
  useMemoryLimit(2 ** 22);
  using kept = nd.full([300_000], 5);
  const room = largestFit();
  const attempts = [
    () => nd.zeros([2 ** 20]),
    () => nd.zeros([2 ** 29]),
    () => nd.zeros([2 ** 40, 2 ** 40]),
    () => kept.copy(),
    () => nd.array(new Float64Array(200_000), { dtype: "float32" }),
    () => nd.scope(() => nd.copyTo(kept, kept.slice("::-1"))),
  ];
  for (const attempt of attempts) {
    expect(attempt).toThrow(ndError("out_of_memory", /do not fit, with .* in use of 4 MiB/));
    expect(largestFit()).toBe(room);
  }
  expect(kept.data.every((value) => value === 5)).toBe(true);
});

test("a host that refuses a large maximum gets a smaller one, unless maxMemory was given", async () => {
  const found = await inWorker((nd) => {
    const { Memory } = WebAssembly;
    WebAssembly.Memory = class extends Memory {
      constructor(limits) {
        if (limits.maximum > 5000) throw new RangeError("Out of memory");
        super(limits);
      }
    };
    const worked = [nd.array([1, 2]).toArray(), nd.memory().maxBytes];
    nd.shutdown();
    nd.configure({ maxMemory: 2 ** 30 });
    try {
      return nd.array([1, 2]).toArray();
    } catch (error) {
      return [...worked, error.code];
    }
  });
  expect(found).toEqual([[1, 2], 2 ** 28, "out_of_memory"]);
});

test("settings take bigints", async () => {
  const found = await inWorker((nd) => {
    nd.configure({ threads: 3n, maxMemory: 1n << 24n });
    return [nd.info().threads, nd.memory().maxBytes];
  });
  expect(found).toEqual([3, 2 ** 24]);
});

test("running out of memory tells how much is held because its data was lent", () => {
  useMemoryLimit(2 ** 22);
  using a = nd.zeros([2 ** 18]);
  expect(() => a.copy()).toThrow(ndError("out_of_memory", /of 4 MiB$/));
  a.slice("1:").dispose();
  a.data.fill(1);
  expect(() => a.copy()).toThrow(
    ndError("out_of_memory", /2 MiB are held by arrays whose data was lent.*toTypedArray/),
  );
  a.dispose();
  expect(() => nd.zeros([2 ** 20])).toThrow(ndError("out_of_memory", /of 4 MiB$/));
});
