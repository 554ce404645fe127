import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped, temporaryFolder } from "../support/helpers.js";
import { expectIdentical, make, recipes } from "./support.js";

const stashFile = (index, arrays = {}) => nd.encodeAll({ __ndwasm_stash__: [index], ...arrays });

test("keys keep their types and their order of use, and arrays their bits", () => {
  const awkward = fc.constantFrom(
    1,
    "1",
    "",
    "arr_1",
    "arr_2",
    "__ndwasm_stash__",
    "a\0",
    "\ud800",
    "x".repeat(70_000),
  );
  const keys = fc.oneof(awkward, fc.maxSafeInteger(), fc.string({ unit: "binary" }));
  const holds = (entries, compress) => {
    using saved = nd.stash("saved");
    for (const [key, recipe] of entries) saved.put(key, make(recipe));
    const order = saved.keys();
    using restored = nd.decodeStash(nd.encodeStash(saved, { compress }), nd.stash("restored"));
    expect([saved.keys(), restored.keys()]).toEqual([order, order]);
    for (const key of order) expectIdentical(restored.get(key), saved.get(key));
  };
  fc.assert(fc.property(fc.array(fc.tuple(keys, recipes), { maxLength: 6 }), fc.boolean(), scoped(holds)));
});

test("a save is of the entries at its start", async () => {
  const path = join(temporaryFolder(), "cache");
  using stash = nd.stash("cache");
  nd.scope(() => stash.put(7, nd.array([1])));
  const saving = nd.saveStash(path, stash);
  stash.purge();
  await saving;
  using array = (await nd.loadStash(path, stash)).get(7);
  expect(array.toArray()).toEqual([1]);
});

test(
  "a file that cannot be restored whole leaves the stash as it was",
  scoped(() => {
    using stash = nd.stash("small", { maxBytes: 12 });
    const a = nd.zeros(1);
    stash.put("kept", a);
    for (const [file, code, message] of [
      [nd.encodeAll({ a }), "format", /not a saved stash/],
      [stashFile("{"), "format", /JSON/],
      [stashFile('{"version":2}'), "unsupported", /version 2/],
      [stashFile('{"version":1,"entries":[["a",1],["b",2]]}', { a }), "format", /"b"/],
      [stashFile('{"version":1,"entries":[["a",1],["a",2]]}', { a }), "format", /further array.*"a", 2/],
      [stashFile('{"version":1,"entries":[["a",1.5]]}', { a }), "format", /1\.5/],
      [stashFile('{"version":1,"entries":[["a",1],["b",2]]}', { a, b: a }), "limit", /16 bytes.*maxBytes of 12/],
    ]) {
      expect(() => nd.decodeStash(file, stash)).toThrow(ndError(code, message));
    }
    expect(stash.keys()).toEqual(["kept"]);
  }),
);

test("a save that fails lets go of the entries that it held", async () => {
  using stash = nd.stash("held");
  const { usedBytes } = nd.memory();
  nd.scope(() => stash.put(1, nd.zeros(100_000)));
  const saving = nd.saveStash(join(temporaryFolder(), "absent/cache"), stash);
  stash.purge();
  expect(nd.memory().usedBytes).toBeGreaterThan(usedBytes + 800_000);
  await expect(saving).rejects.toThrow(ndError("io"));
  expect(nd.memory().usedBytes).toBeLessThan(usedBytes + 100_000);
});
