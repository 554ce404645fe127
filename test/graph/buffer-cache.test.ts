import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped, useMemoryLimit } from "../support/helpers.js";

const bytes = (cache, count) => cache.acquire(count, { dtype: "uint8" });

test(
  "a buffer is reused by size, whatever the shape and dtype, once its last view is disposed",
  scoped(() => {
    const cache = new nd.BufferCache();
    const first = cache.acquire([16, 16], { dtype: "float32" });
    const { address } = first;
    const view = first.slice(0);
    first.dispose();
    expect(cache.stats().cachedBytes).toBe(0);
    view.dispose();
    expect(cache.stats().cachedBytes).toBe(1024);
    expect(cache.acquire(125).address).toBe(address);
    expect(cache.stats()).toEqual({ hits: 1, misses: 1, evictions: 0, peakBytes: 1024, cachedBytes: 0 });
    expect(() => first.toArray()).toThrow(ndError("disposed"));
  }),
);

test(
  "the least recently used buffer goes first, and one over the bound displaces none",
  scoped(() => {
    const cache = new nd.BufferCache({ cacheBytes: 1024 + 512 + 128 });
    for (const count of [1024, 512, 1024, 256, 4096]) bytes(cache, count).dispose();
    expect(cache.stats()).toMatchObject({ evictions: 1, cachedBytes: 1024 + 256 });
    cache.resetStats();
    for (const count of [1024, 256]) bytes(cache, count);
    expect(cache.stats()).toMatchObject({ hits: 2, misses: 0 });
  }),
);

test("any series of requests stays within the bound and keeps its data, and never misses when repeated", () => {
  const requests = fc.array(fc.record({ count: fc.nat(5000), drop: fc.nat(3) }), { maxLength: 60 });
  const play = (cache, series) =>
    nd.scope(() => {
      const live = [];
      series.forEach(({ count, drop }, index) => {
        live.push({ array: bytes(cache, count), index });
        nd.copyTo(live.at(-1).array, index);
        for (const { array, index } of live.splice(drop, 1)) {
          expect(array.data.every((element) => element === index)).toBe(true);
          array.dispose();
        }
        expect(cache.stats().cachedBytes).toBeLessThanOrEqual(cache.cacheBytes);
      });
    });
  fc.assert(
    fc.property(requests, fc.nat(10_000), (series, cacheBytes) => {
      using bounded = new nd.BufferCache({ cacheBytes });
      play(bounded, series);
      using roomy = new nd.BufferCache();
      play(roomy, series);
      roomy.resetStats();
      play(roomy, series);
      expect(roomy.stats()).toMatchObject({ hits: series.length, misses: 0 });
    }),
  );
});

test("an array outlives its cache", () => {
  const cache = new nd.BufferCache();
  using array = cache.acquire(3);
  cache.dispose();
  nd.copyTo(array, 7);
  expect(array.toArray()).toEqual([7, 7, 7]);
  expect(() => cache.acquire(3)).toThrow(ndError("disposed"));
});

test("buffers from before a shutdown are not handed out", () => {
  using cache = new nd.BufferCache();
  const stale = cache.acquire(3);
  cache.acquire(3).dispose();
  nd.shutdown();
  expect(() => stale.toArray()).toThrow(ndError("disposed", /shutdown/));
  stale.dispose();
  cache.acquire(3).dispose();
  expect(cache.stats()).toMatchObject({ hits: 0, misses: 3, cachedBytes: 64 });
});

test("bad options are refused", () => {
  expect(() => new nd.BufferCache({ cacheBytes: -1 })).toThrow(ndError("argument", /cacheBytes/));
  expect(() => new nd.BufferCache({ bytes: 1 })).toThrow(ndError("argument", /unknown option/));
  using cache = new nd.BufferCache();
  expect(() => cache.acquire([2 ** 20, 2 ** 20])).toThrow(ndError("out_of_memory"));
});

test("idle buffers give way to a request of another size when memory is short", () => {
  useMemoryLimit(32 << 20);
  using cache = new nd.BufferCache();
  bytes(cache, 20 << 20).dispose();
  using other = bytes(cache, 14 << 20);
  expect([other.size, cache.stats().cachedBytes]).toEqual([14 << 20, 0]);
});
