// An index with lists: what it finds, and how it bears change.
// @module-tag slow
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { VectorIndex } from "../../src/search/index.js";
import { effort } from "../support/effort.js";
import { largestFit, ndError, temporaryFolder, useMemoryLimit, useThreads } from "../support/helpers.js";
import { cloud, indexOf, keysOf, LARGE, nearest, recallOf, scoreOf, tableOf } from "./support.js";

const DIM = 24;
const KEYS = keysOf(LARGE);
const VECTORS = cloud(LARGE, DIM);
const QUERIES = cloud(60, DIM, { draw: 1 });
const unit = (vector) => vector.map((value) => value / Math.hypot(...vector));
const sameBytes = (a, b) => Buffer.from(a).equals(b);

let saved = null;

/** An index of `VECTORS`, which is built once. */
async function usualIndex() {
  if (!saved) {
    using built = await indexOf(tableOf(KEYS, VECTORS));
    saved = built.encode();
  }
  return VectorIndex.load(saved);
}

async function put(index, table, keys, vectors) {
  for (const [row, key] of keys.entries()) table.set(key, vectors[row]);
  await index.add(keys, vectors);
}

test.each([
  ["cosine", 70, 0.7],
  ["dot", 24, 0.7],
  ["euclidean", 24, 0.7],
  ["euclidean", 2, 0.7],
  ["dot", 3, 0.7],
  ["cosine", 40, 0.01],
])("by %s, in %i dimensions with a spread of %d, nearly all neighbours are found", async (metric, dim, spread) => {
  const table = tableOf(KEYS, cloud(LARGE, dim, { spread }));
  const queries = cloud(60, dim, { spread, draw: 1 });
  using index = await indexOf(table, metric);
  expect(index.isExact).toBe(false);
  expect(recallOf(index, table, queries)).toBeGreaterThanOrEqual(0.95);
  expect(recallOf(index, table, queries.slice(0, 10), { k: 100 })).toBeGreaterThanOrEqual(0.95);
  const found = index.search(queries[0]);
  expect(found).toEqual(index.searchMany(queries)[0]);
  for (const { key, score } of found) {
    const [given, kept] = [table.get(key), nd.scope(() => index.get(key).toArray())];
    const wanted = metric === "cosine" ? unit(given) : given;
    expect(scoreOf("euclidean", kept, wanted)).toBeLessThan(0.01 * Math.hypot(...wanted));
    expect(score).toBeCloseTo(scoreOf(metric, queries[0], kept), 3);
  }
});

test("effort trades time for neighbours, and with no end of it every kept vector is compared", async () => {
  using index = await usualIndex();
  using matrix = index.vectors();
  const kept = tableOf(index.keys(), matrix.toArray());
  // A rounded vector is not quite of length 1, and it is the distance that is compared.
  const keysIn = (found) => found.map(({ key }) => key);
  for (const query of QUERIES.slice(0, effort(6, 60)))
    expect(keysIn(index.search(query, { effort: Infinity }))).toEqual(keysIn(nearest("euclidean", kept, unit(query))));
  expect(recallOf(index, kept, QUERIES, { effort: 0.01 })).toBeLessThan(0.95);
  expect(new Set(index.search(QUERIES[0], { k: 2 * LARGE }).map(({ key }) => key)).size).toBe(LARGE);
});

test.each([2, 30, 1000, 5000])("a filter that passes one key in %i loses no recall", async (every) => {
  using index = await usualIndex();
  const table = tableOf(KEYS, VECTORS);
  const filter = (key) => Number(key) % every === 0;
  expect(recallOf(index, table, QUERIES, { filter })).toBeGreaterThanOrEqual(0.95);
  // One query with a small k asks the filter about few keys.
  const options = { filter, k: 1 };
  const oneByOne = (queries) => queries.flatMap((query) => index.searchMany([query], options));
  expect(recallOf(index, table, QUERIES, options, oneByOne)).toBeGreaterThanOrEqual(0.95);
});

test("recall holds as keys are replaced by other vectors, removed and added, and what stays is rounded only once", async () => {
  using index = await usualIndex();
  const table = tableOf(KEYS, VECTORS);
  const vectorOf = (key) => nd.scope(() => index.get(key).toArray());
  const first = vectorOf("1");
  const queries = [...QUERIES.slice(0, 30), ...cloud(30, DIM, { seed: 2, draw: 1 })];
  const evens = KEYS.filter((key) => key % 2 === 0);
  await put(index, table, evens, cloud(evens.length, DIM, { seed: 2 }));
  expect(recallOf(index, table, queries)).toBeGreaterThanOrEqual(0.95);

  for (const key of KEYS.filter((one) => one % 3 === 0)) expect(index.remove(key)).toBe(table.delete(key));
  expect(recallOf(index, table, queries)).toBeGreaterThanOrEqual(0.95);
  for (let draw = 2; draw < 6; draw++) await put(index, table, keysOf(4000, `${draw}:`), cloud(4000, DIM, { draw }));
  expect(recallOf(index, table, queries)).toBeGreaterThanOrEqual(0.95);
  expect([index.size, vectorOf("1")]).toEqual([table.size, first]);

  using loaded = await VectorIndex.load(index.encode());
  expect(loaded.searchMany(queries)).toEqual(index.searchMany(queries));
  expect(sameBytes(loaded.encode(), index.encode())).toBe(true);
  for (const key of table.keys()) index.remove(key);
  expect([index.size, index.isExact, index.search(QUERIES[0])]).toEqual([0, true, []]);
});

test("memory does not grow under endless replacing", async () => {
  const before = nd.memory().usedBytes;
  using index = await usualIndex();
  const built = nd.memory().usedBytes - before;
  for (let round = 0; round < effort(4, 200); round++) {
    const keys = KEYS.filter((key) => key % 3 === round % 3);
    if (round % 2 === 0) for (const key of keys) index.remove(key);
    await index.add(keys, cloud(keys.length, DIM, { draw: round + 2 }));
    expect(nd.memory().usedBytes - before).toBeLessThan(1.01 * built);
  }
});

test("zero vectors and many equal ones do no harm", async () => {
  const vectors = VECTORS.map((vector, row) => [new Float32Array(DIM), VECTORS[1], vector][row % 3]);
  const table = tableOf(KEYS, vectors);
  using index = await indexOf(table);
  for (const query of [VECTORS[1], ...QUERIES.slice(0, 5)])
    expect(index.search(query)[0].score).toBeCloseTo(nearest("cosine", table, query)[0].score, 2);
  expect(index.search(QUERIES[0], { filter: (key) => key === "0" })).toEqual([{ key: "0", score: 0 }]);
  expect(index.search(new Float32Array(DIM), { k: 2 }).map(({ score }) => score)).toEqual([0, 0]);
  expect(nd.scope(() => index.get(0).toArray())).toEqual(Array(DIM).fill(0));
});

test("searches, removals and saves go on while overlapping adds outgrow the lists", async () => {
  using index = await indexOf(tableOf(KEYS.slice(0, 3000), VECTORS));
  const path = join(temporaryFolder(), "index.npz");
  const more = cloud(2 * LARGE, DIM, { draw: 2 });
  let isDone = false;
  const all = Promise.all([
    index.add(KEYS, VECTORS),
    index.save(path),
    index.add([...keysOf(more.length, "more"), ...KEYS], [...more, ...VECTORS]),
  ]).finally(() => {
    isDone = true;
  });
  let removed = 0;
  for (; !isDone; await nextTurn()) {
    const [gone, staying] = [removed++, 2999 - (removed % 100)];
    expect(index.search(VECTORS[staying], { k: 1 })[0].key).toBe(`${staying}`);
    expect(index.remove(gone)).toBe(true);
    index.remove(`more${gone}`);
    expect(index.search(VECTORS[gone]).map(({ key }) => key)).not.toContain(`${gone}`);
    if (removed % 8 > 0) continue;
    const size = index.size;
    using copy = await VectorIndex.load(index.encode());
    expect(copy.size).toBe(size);
  }
  await all;
  expect(removed).toBeGreaterThan(3);
  const expected = [...KEYS.slice(removed), ...keysOf(more.length, "more").slice(removed)].sort();
  expect(index.keys().sort()).toEqual(expected);
  expect(
    index
      .search(QUERIES[0], { k: 4 * LARGE })
      .map(({ key }) => key)
      .sort(),
  ).toEqual(expected);
  using first = await VectorIndex.load(path);
  expect([first.has(LARGE - 1), first.has(`more${more.length - 1}`)]).toEqual([true, false]);
});

test.each([
  ["that gives an index its first lists", () => indexOf(tableOf(KEYS.slice(0, 50), VECTORS)), LARGE],
  ["into the present lists", usualIndex, 9000],
  ["that needs new lists", usualIndex, LARGE + 100],
])("an add %s can be stopped at any point, and leaves no trace", async (_, make, count) => {
  using index = await make();
  const [bytes, used] = [index.encode(), nd.memory().usedBytes];
  const [keys, vectors] = [[...keysOf(count - 1, "new"), "0"], cloud(count, DIM, { draw: 2 })];
  for (const point of [0, 0.949]) {
    const stop = new AbortController();
    const onProgress = ({ fraction }) => fraction > point && stop.abort("enough");
    await expect(index.add(keys, vectors, { onProgress, signal: stop.signal })).rejects.toMatchObject({
      code: "aborted",
      cause: "enough",
    });
    expect([sameBytes(index.encode(), bytes), index.has("new0")]).toEqual([true, false]);
    // Only the list of a table's pages may have grown.
    expect(nd.memory().usedBytes - used).toBeLessThan(1024);
  }
});

test("an add that waits is stopped at once, and disposing stops the one that runs but not a save", async () => {
  const index = await usualIndex();
  const path = join(temporaryFolder(), "index.npz");
  const stop = new AbortController();
  const calls = [
    index.save(path),
    index.add(KEYS, VECTORS),
    index.add("late", VECTORS[0], { signal: stop.signal }),
  ].map((call) => call.catch((error) => error));
  stop.abort();
  expect(await Promise.race(calls)).toEqual(ndError("aborted"));
  index.dispose();
  expect(await Promise.all(calls)).toEqual([undefined, ndError("disposed"), ndError("aborted")]);
  using loaded = await VectorIndex.load(path);
  expect(sameBytes(loaded.encode(), saved)).toBe(true);

  const building = new VectorIndex({ dim: DIM });
  await expect(building.add(KEYS, VECTORS, { onProgress: () => building.dispose() })).rejects.toEqual(
    ndError("disposed"),
  );
});

test("an add that runs out of memory leaves the index as it was", async () => {
  (await usualIndex()).dispose();
  useMemoryLimit(8 << 20);
  const before = nd.memory().usedBytes;
  {
    using index = await usualIndex();
    using _ballast = nd.zeros([largestFit() - 300_000], { dtype: "uint8" });
    await expect(index.add(keysOf(9000, "new"), VECTORS.slice(0, 9000))).rejects.toEqual(ndError("out_of_memory"));
    expect(sameBytes(index.encode(), saved)).toBe(true);
  }
  expect(nd.memory().usedBytes).toBe(before);
});

test("progress rises to one, and any number of threads builds the same index", async () => {
  using usual = await usualIndex();
  await useThreads(nd.info().threads === 3 ? 1 : 3);
  using index = new VectorIndex({ dim: DIM });
  const fractions = [];
  await index.add(KEYS, VECTORS, { onProgress: ({ fraction }) => fractions.push(fraction) });
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
  expect([fractions[0] < 0.5, fractions.indexOf(1)]).toEqual([true, fractions.length - 1]);
  expect(sameBytes(index.encode(), saved)).toBe(true);
  expect(index.searchMany(QUERIES)).toEqual(usual.searchMany(QUERIES));
});

test("by dot product, a query that is none of the vectors finds its neighbours among duplicates", async () => {
  const distinct = cloud(LARGE / 15, 48, { spread: 3 });
  const table = tableOf(
    KEYS,
    KEYS.map((_, row) => distinct[row % distinct.length]),
  );
  using index = await indexOf(table, "dot");
  const queries = cloud(100, 48, { spread: 3, draw: 1 });
  const bestOf = (query) => Math.max(...distinct.map((vector) => scoreOf("dot", query, vector)));
  const hits = queries.filter(
    (query) => scoreOf("dot", query, table.get(index.search(query)[0].key)) === bestOf(query),
  );
  expect(hits.length).toBeGreaterThanOrEqual(95);
});

test.each([1, 600])("a tight cluster that comes later, %i at a time, is kept as finely as the others", async (each) => {
  using index = await usualIndex();
  const table = tableOf(KEYS, VECTORS);
  const [middle] = cloud(1, DIM, { seed: 5 });
  const topic = cloud(640, DIM, { spread: 5 }).map((noise) => middle.map((mean, at) => mean + noise[at] / 1000));
  const keys = keysOf(600, "new");
  for (let at = 0; at < 600; at += each) await put(index, table, keys.slice(at, at + each), topic.slice(at, at + each));
  using loaded = await VectorIndex.load(index.encode());
  for (const one of [index, loaded]) expect(recallOf(one, table, topic.slice(600))).toBeGreaterThanOrEqual(0.95);
});

test("a few scattered vectors that join tight clusters are found too", async () => {
  const table = tableOf(KEYS, cloud(LARGE, 48, { spread: 0.05 }));
  using index = await indexOf(table);
  await put(index, table, keysOf(2000, "new"), cloud(2000, 48, { spread: 20 }));
  expect(recallOf(index, table, cloud(60, 48, { spread: 20, draw: 1 }))).toBeGreaterThanOrEqual(0.95);
});
