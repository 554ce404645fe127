import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import * as nd from "../../src/index.js";
import { DTYPES, GUARD_BYTES, LAYOUTS, ndError, scoped, useMemoryLimit } from "../support/helpers.js";

const valueAt = (stash, key) => nd.scope(() => stash.get(key)?.toArray());
const putValue = (stash, key, value) => nd.scope(() => stash.put(key, nd.array(value)));
const putBytes = (stash, key, length, value = 0) =>
  nd.scope(() => stash.put(key, nd.full([length], value, { dtype: "uint8" })));

function useClock() {
  const clock = { time: 1e12 };
  const spy = vi.spyOn(Date, "now").mockImplementation(() => clock.time);
  onTestFinished(() => spy.mockRestore());
  return clock;
}

test.each(DTYPES)(
  "an entry keeps the elements, shape, dtype and order of %s in any layout",
  scoped((dtype) => {
    using stash = nd.stash("kinds");
    for (const shape of [[], [1], [5], [3, 1], [0, 3], [2, 3], [2, 3, 5], [300, 301]]) {
      const length = shape.reduce((a, b) => a * b, 1);
      const values = nd.array(
        Int32Array.from({ length }, (_, index) => index % 101),
        { shape, dtype },
      );
      for (const arrange of Object.values(LAYOUTS)) {
        const source = arrange(values);
        stash.put("key", source);
        expect(stash.bytes).toBe(values.data.byteLength);
        for (const found of [stash.get("key"), stash.peek("key")]) {
          expect([found.shape, found.dtype, found.order]).toEqual([shape, dtype, source.order]);
          expect(found.data.byteOffset % 16).toBe(0);
          expect(Buffer.compare(bytesOf(found), bytesOf(values))).toBe(0);
        }
      }
    }
  }),
);

function bytesOf(array) {
  return new Uint8Array(array.toTypedArray().buffer);
}

test("an empty array keeps an extent beyond 32 bits", () => {
  using stash = nd.stash("empty");
  using source = nd.zeros([0, 2 ** 40]);
  stash.put(0, source);
  using found = stash.get(0);
  expect(found.shape).toEqual([0, 2 ** 40]);
});

test("an entry is a snapshot that outlives its source and any scope, and get is independent of it", () => {
  nd.scope(() => {
    const source = nd.array([1, 2]);
    nd.stash("kept").put("key", source);
    source.set(0, 9);
  });
  using stash = nd.stash("kept");
  using copy = stash.get("key");
  copy.set(1, 9);
  expect(copy.isView).toBe(false);
  expect(valueAt(stash, "key")).toEqual([1, 2]);
});

test("peek copies nothing and refuses writes, through its views too", () => {
  using stash = nd.stash("peek");
  putValue(stash, "key", [1, 2, 3]);
  const before = nd.memory().usedBytes;
  using view = stash.peek("key");
  using part = view.slice("1:");
  expect(nd.memory().usedBytes).toBe(before);
  expect(() => view.set(0, 5)).toThrow(ndError("argument", /read-only/));
  expect(() => nd.copyTo(part, 5)).toThrow(ndError("argument", /read-only/));
});

test.each([
  ["replaced", (stash) => putValue(stash, "key", [7, 7, 7])],
  ["evicted", (stash) => putValue(stash, "other", [7, 7, 7])],
  ["deleted", (stash) => stash.delete("key")],
  ["purged", (stash) => stash.purge()],
  ["disposed with its stash", (stash) => stash.dispose()],
])("a peek keeps its values when the entry is %s", (_, remove) => {
  using stash = nd.stash("peek", { maxBytes: 24 });
  putValue(stash, "key", [1, 2, 3]);
  using view = stash.peek("key");
  remove(stash);
  nd.scope(() => void Array.from({ length: 40 }, (_, length) => nd.full([length], 8)));
  expect(view.toArray()).toEqual([1, 2, 3]);
});

test("any string and any safe integer is a key of its own", () => {
  using stash = nd.stash("\ud800");
  const long = "é".repeat(100_000);
  const strings = ["", "\0", "\0\0\0\0", "1", "\ud800", "\udc00", "\ufffd", "\ufeff", "__proto__", long, `${long}!`];
  const keys = [...strings, 0, 1, -1, 2 ** 32, 2 ** 53 - 1, 1 - 2 ** 53];
  for (const [index, key] of keys.entries()) putValue(stash, key, index);
  expect(stash.keys()).toEqual(keys);
  expect(keys.map((key) => valueAt(stash, key))).toEqual([...keys.keys()]);
  expect(nd.stashExists("\udc00")).toBe(false);
  stash.purge();
  putValue(stash, -0, 5);
  expect(stash.keys()).toEqual([0]);
  expect(valueAt(stash, 0)).toBe(5);
});

test("bad keys, values, names and options are refused", () => {
  using stash = nd.stash("bad", { maxBytes: 8 });
  using value = nd.array([1]);
  for (const key of [1.5, NaN, 2 ** 53, 2n ** 53n, null, undefined, ["a"], Symbol.iterator]) {
    for (const method of ["put", "get", "peek", "checkIfExists", "delete"]) {
      expect(() => stash[method](key, method === "put" ? value : undefined)).toThrow(
        ndError("argument", new RegExp(`^${method}: a key`)),
      );
    }
  }
  stash.put("key", value);
  expect(() => stash.put("key", [1])).toThrow(ndError("argument", /must be an ndwasm array/));
  expect(() => putValue(stash, "key", [2, 3])).toThrow(ndError("limit", /16 bytes.*maxBytes of 8/));
  value.dispose();
  expect(() => stash.put("key", value)).toThrow(ndError("disposed"));
  expect(valueAt(stash, "key")).toEqual([1]);

  expect(() => nd.stash(1)).toThrow(ndError("argument", /name/));
  expect(() => nd.stashExists()).toThrow(ndError("argument", /name/));
  for (const options of [{ maxBytes: -1 }, { maxBytes: "8" }, { ttlMs: 0 }, { ttlMs: NaN }, { ttl: 5 }, null]) {
    expect(() => nd.stash("never", options)).toThrow(ndError("argument"));
  }
  expect(nd.stashExists("never")).toBe(false);
});

test("a name finds its stash, whose limits cannot be contradicted", () => {
  using stash = nd.stash("limits", { maxBytes: 64 });
  putValue(stash, 1, 2);
  for (const options of [undefined, { maxBytes: 64 }, { ttlMs: Infinity }]) {
    expect(nd.stash("limits", options)).toMatchObject({ name: "limits", maxBytes: 64, ttlMs: Infinity, size: 1 });
  }
  expect(() => nd.stash("limits", { maxBytes: 8 })).toThrow(ndError("argument", /maxBytes of 64, not 8/));
  expect(() => nd.stash("limits", { ttlMs: 8 })).toThrow(ndError("argument", /ttlMs of Infinity, not 8/));
});

test.each([
  ["dispose", (stash) => nd.stash(stash.name).dispose(), /it was disposed/],
  ["shutdown", () => nd.shutdown(), /shutdown/],
])("after %s a handle fails, and never reaches a new stash of the same name", (_, end, reason) => {
  const old = nd.stash("name");
  expect(old.isDisposed).toBe(false);
  end(old);
  expect(nd.stashExists("name")).toBe(false);
  using fresh = nd.stash("name");
  using value = nd.array([1]);
  fresh.put("key", value);
  const key = ["key"];
  const calls = { put: ["key", value], get: key, peek: key, checkIfExists: key, delete: key, purge: [], keys: [] };
  for (const [method, values] of Object.entries(calls)) {
    expect(() => old[method](...values)).toThrow(ndError("disposed", reason));
  }
  expect(() => old.size).toThrow(ndError("disposed", reason));
  expect(old.isDisposed).toBe(true);
  old.dispose();
  expect(fresh.keys()).toEqual(["key"]);
});

test("many stashes stay apart", () => {
  const stashes = Array.from({ length: 500 }, (_, index) => nd.stash(`many ${index}`));
  for (const [index, stash] of stashes.entries()) putValue(stash, "key", index);
  for (const [index, stash] of stashes.entries()) {
    expect(valueAt(stash, "key")).toBe(index);
    stash.dispose();
  }
});

test("a table that grows and shrinks loses no key, and gives its slots back", () => {
  using stash = nd.stash("large");
  using value = nd.array(1);
  const before = nd.memory().usedBytes;
  const keys = Array.from({ length: 50_000 }, (_, index) => (index % 2 ? index * 2 ** 32 : `key ${index}`));
  for (const key of keys) stash.put(key, value);
  const kept = keys.filter((key, index) => index % 1001 === 0 || !stash.delete(key));
  expect(kept.length).toBe(50);
  expect(keys.filter((key) => stash.checkIfExists(key))).toEqual(kept);
  expect(nd.memory().usedBytes - before).toBeLessThan(20_000);
});

test("any sequence of calls agrees with a Map in order of use", () => {
  const clock = useClock();
  const step = fc.record({
    action: fc.constantFrom("put", "put", "put", "put", "get", "peek", "checkIfExists", "delete", "wait"),
    key: fc.oneof(fc.nat(20), fc.nat(20).map(String)),
    amount: fc.nat(40),
    age: fc.option(fc.oneof(fc.integer({ min: 1, max: 150 }), fc.constant(Infinity)), { nil: undefined, freq: 2 }),
  });
  const limit = (least, most) => fc.option(fc.integer({ min: least, max: most }), { nil: Infinity, freq: 3 });
  const property = (maxBytes, maxEntries, ttlMs, steps) => {
    using stash = nd.stash("model", { maxBytes, maxEntries, ttlMs });
    const counts = { hits: 0, misses: 0, evictions: 0, expirations: 0 };
    const model = new Map();
    const bytes = () => [...model.values()].reduce((sum, { values }) => sum + values.length, 0);
    for (const [turn, { action, key, amount, age }] of steps.entries()) {
      const entry = model.get(key);
      if (action === "put" && amount > maxBytes) {
        expect(() => putBytes(stash, key, amount)).toThrow(ndError("limit"));
      } else if (action === "put") {
        nd.scope(() => stash.put(key, nd.full([amount], turn, { dtype: "uint8" }), { ttlMs: age }));
        model.delete(key);
        model.set(key, { values: Array(amount).fill(turn), expiresAt: clock.time + (age ?? ttlMs) });
        while (bytes() > maxBytes || model.size > maxEntries)
          counts.evictions += model.delete(model.keys().next().value);
      } else if (action === "get" || action === "peek") {
        expect(nd.scope(() => stash[action](key)?.toArray())).toEqual(entry?.values);
        counts[entry ? "hits" : "misses"]++;
        if (model.delete(key)) model.set(key, entry);
      } else if (action === "checkIfExists") {
        expect(stash.checkIfExists(key)).toBe(model.has(key));
      } else if (action === "delete") {
        expect(stash.delete(key)).toBe(model.delete(key));
      } else if (amount === 20) {
        stash.purge();
        model.clear();
      } else {
        clock.time += amount;
        for (const [name, { expiresAt }] of model)
          if (expiresAt <= clock.time) counts.expirations += model.delete(name);
      }
      expect([stash.keys(), stash.size, stash.bytes]).toEqual([[...model.keys()], model.size, bytes()]);
      expect(stash.stats()).toEqual({ ...counts, size: model.size, bytes: bytes() });
    }
  };
  fc.assert(
    fc.property(limit(0, 300), limit(1, 30), limit(1, 100), fc.array(step, { maxLength: 200, size: "max" }), property),
  );
});

test("a put that finds no memory leaves the old value, and expired entries make room", () => {
  useMemoryLimit(4 << 20);
  const clock = useClock();
  using stash = nd.stash("tight", { ttlMs: 10 });
  putBytes(stash, "key", 1_400_000, 1);
  using source = nd.full([1_400_000], 2, { dtype: "uint8" });
  expect(() => stash.put("key", source)).toThrow(ndError("out_of_memory"));
  expect(() => stash.get("key")).toThrow(ndError("out_of_memory"));
  expect(nd.scope(() => stash.peek("key").get(-1))).toBe(1);
  clock.time += 10;
  stash.put("other", source);
  expect(stash.keys()).toEqual(["other"]);
});

test("whichever allocation fails, nothing is lost or leaked, and a full stash can be read and emptied", () => {
  useMemoryLimit(1 << 18);
  using value = nd.array([7]);
  const refusals = new Set();
  for (let room = 0; room < 2400; room += 16) {
    nd.scope(() => {
      const gap = nd.zeros([room], { dtype: "uint8" });
      for (let length = 1 << 17; length >= 1; ) {
        try {
          nd.array(new Uint8Array(length));
        } catch {
          length >>= 1;
        }
      }
      gap.dispose();
      let stored = 0;
      try {
        for (const stash = nd.stash("full"); ; stored++) stash.put(stored, value);
      } catch (error) {
        expect(error).toEqual(ndError("out_of_memory"));
        refusals.add(error.message.match(/(\d+) bytes do not fit/)[1]);
      }
      if (!nd.stashExists("full")) return;
      using stash = nd.stash("full");
      expect(stash.size).toBe(stored);
      for (let key = 0; key < stored; key++) {
        expect(nd.scope(() => stash.peek(key).item())).toBe(7);
        expect(stash.delete(key)).toBe(true);
      }
    });
  }
  // The stash itself, an entry, its first table and larger ones.
  expect(refusals.size).toBeGreaterThanOrEqual(4);
});

test("an argument too many is refused, so purge of a key loses nothing", () => {
  using stash = nd.stash("strict");
  using a = nd.array([1]);
  stash.put("k", a);
  expect(() => stash.purge("k")).toThrow(ndError("argument", /every key.*delete/));
  const calls = {
    put: ["j", a, {}],
    get: ["k"],
    peek: ["k"],
    checkIfExists: ["k"],
    delete: ["k"],
    keys: [],
    dispose: [],
  };
  for (const [name, values] of Object.entries(calls)) {
    expect(() => stash[name](...values, { ttlMs: 5 }), name).toThrow(ndError("argument", /too many/));
  }
  for (const call of [() => nd.stash("other", {}, 1), () => nd.stashExists("strict", "k")]) {
    expect(call).toThrow(ndError("argument", /too many/));
  }
  expect(stash.keys()).toEqual(["k"]);
});

test("a bigint is the integer that it equals, as a key or a limit", () => {
  using stash = nd.stash("bigints", { maxBytes: 64n, ttlMs: 60_000n });
  using a = nd.array([1]);
  stash.put(7n, a);
  expect([stash.keys(), stash.checkIfExists(7), nd.stash("bigints", { maxBytes: 64n }).maxBytes]).toEqual([
    [7],
    true,
    64,
  ]);
  expect(() => stash.put(2n ** 53n, a)).toThrow(ndError("argument", /safe integer/));
});

test("under maxBytes, empty entries and long keys take bounded memory", () => {
  const maxBytes = 1 << 18;
  using stash = nd.stash("empty entries", { maxBytes });
  using empty = nd.zeros([0]);
  const before = nd.memory().usedBytes;
  for (const length of [1, 5000]) {
    for (let key = 0; key < 20_000 / Math.sqrt(length); key++) stash.put(String(key).padEnd(length), empty);
    const guards = stash.size * GUARD_BYTES;
    expect(nd.memory().usedBytes - before - guards).toBeLessThan(1.6 * maxBytes + 2 ** 16);
    expect(stash.size).toBeGreaterThan(40);
  }
  const { size } = stash;
  expect(() => stash.put("k".repeat(maxBytes), empty)).toThrow(ndError("limit", /with keys and bookkeeping/));
  expect(stash.size).toBe(size);
});

test("an entry that was put to last for ever still does after a save and a load", () => {
  const clock = useClock();
  using stash = nd.stash("pinned", { ttlMs: 20 });
  nd.scope(() => stash.put("kept", nd.array([1]), { ttlMs: Infinity }));
  using restored = nd.decodeStash(nd.encodeStash(stash), nd.stash("restored", { ttlMs: 20 }));
  clock.time += 30;
  expect(restored.keys()).toEqual(["kept"]);
});

test("an entry's own ttlMs holds through a file, and a file of too many entries is refused", () => {
  const clock = useClock();
  using stash = nd.stash("aged", { ttlMs: 20 });
  using a = nd.array([1]);
  for (const [key, ttlMs] of Object.entries({ short: 10, long: 50, usual: undefined })) stash.put(key, a, { ttlMs });
  const bytes = nd.encodeStash(stash);
  clock.time += 30;
  using restored = nd.decodeStash(bytes, nd.stash("restored"));
  expect(restored.keys()).toEqual(["long", "usual"]);
  using small = nd.stash("small", { maxEntries: 1 });
  expect(() => nd.decodeStash(bytes, small)).toThrow(ndError("limit", /2 entries.*maxEntries of 1/));
  clock.time += 30;
  expect(restored.keys()).toEqual(["usual"]);
});
