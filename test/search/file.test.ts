// An index's file. The released ones must always open, so they are never written again.
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { VectorIndex } from "../../src/search/index.js";
import { ndError } from "../support/helpers.js";
import { released, releasedTable, scoreOf } from "./support.js";

test.each([
  ["index-exact-1.npz", 5, 3, "euclidean", true],
  ["index-lists-1.npz", 60, 70, "cosine", false],
])("%s is read, and is what is still written", async (name, size, dim, metric, isExact) => {
  const table = releasedTable(size, dim);
  using index = await VectorIndex.load(new Blob([gzipSync(released(name))]));
  expect([index.keys(), index.dim, index.metric, index.isExact]).toEqual([[...table.keys()], dim, metric, isExact]);
  const query = table.get("größe");
  const found = index.search(query, { k: size });
  expect(found.length).toBe(size);
  for (const { key, score } of found) expect(score).toBeCloseTo(scoreOf(metric, query, table.get(key)), 2);
  expect(Buffer.from(index.encode())).toEqual(released(name));
  await index.add(
    "new",
    query.map((value) => -value),
  );
  expect(index.search(query, { k: size + 1 }).at(-1).key).toBe("new");
});

test("an empty index is saved too", async () => {
  using index = new VectorIndex({ dim: 4, metric: "dot" });
  using loaded = await VectorIndex.load(index.encode());
  expect([loaded.size, loaded.dim, loaded.metric]).toEqual([0, 4, "dot"]);
});

const json = (value) => () => nd.array(new TextEncoder().encode(JSON.stringify(value)));
const withFirst = (value) => (array) => {
  array.data[0] = value;
  return array;
};

test.each([
  ["ndwasm_index", json({ version: 2 }), "unsupported", /version 2.*upgrade/],
  ["ndwasm_index", json({ version: 1, dim: 70, metric: "l1" }), "format", /metric/],
  ["keys", json(["a", "a"]), "format", /keys repeat/],
  ["keys", json(["a"]), "format", /no int8 member "codes" of shape \[1, 96\]/],
  ["codes", (codes) => codes.astype("int16"), "format", /"codes"/],
  ["steps", withFirst(Number.NaN), "format", /steps are not finite/],
  ["anchors", withFirst(1 << 20), "format", /anchor/],
  ["anchors", withFirst(-2), "format", /anchor/],
  ["sizes", withFirst(61), "format", /add up/],
  ["members", withFirst(60), "format", /each vector once/],
  ["members", (members) => nd.zerosLike(members), "format", /each vector once/],
])("a file whose %s is wrong is refused", async (name, change, code, message) => {
  const bytes = nd.scope(() => {
    const members = nd.decodeAll(released("index-lists-1.npz"));
    return nd.encodeAll(members.set(name, change(members.get(name))));
  });
  await expect(VectorIndex.load(bytes)).rejects.toEqual(ndError(code, message));
});

test("a flipped bit, a cut file and a file of another kind are refused", async () => {
  const file = released("index-lists-1.npz");
  const inCodes = file.indexOf("codes.npy") + 1000;
  await expect(VectorIndex.load(file.with(inCodes, file[inCodes] ^ 1))).rejects.toEqual(
    ndError("format", /CRC|checksum/),
  );
  await expect(VectorIndex.load(file.subarray(0, 9000))).rejects.toEqual(ndError("format"));
  await expect(VectorIndex.load(released("model-1.npz"))).rejects.toEqual(ndError("format", /not a saved index/));
});
