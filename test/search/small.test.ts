// An index that is small enough to be exact, and the checks that every index makes.
import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { VectorIndex } from "../../src/search/index.js";
import { ndError } from "../support/helpers.js";
import { cloud, indexOf, keysOf, nearest, tableOf } from "./support.js";

const METRICS = ["cosine", "dot", "euclidean"];
const keysIn = (found) => found.map(({ key }) => key);
const closeTo = (found) => found.map(({ key, score }) => ({ key, score: expect.closeTo(score, 3) }));

test.each(METRICS)("by %s, a small index finds what comparing every vector does", async (metric) => {
  for (const dim of [2, 7, 37]) {
    const table = tableOf(keysOf(300), cloud(300, dim));
    using index = await indexOf(table, metric);
    const queries = cloud(3, dim, { draw: 1 });
    for (const options of [{ k: 3 }, { k: 3, filter: (key) => key.endsWith("7") }]) {
      const expected = queries.map((query) => closeTo(nearest(metric, table, query, options)));
      expect(queries.map((query) => index.search(query, options))).toEqual(expected);
      expect(index.searchMany(queries, options)).toEqual(expected);
    }
    expect([index.isExact, index.search(queries[0], { k: 999 }).length, index.search(queries[0], { k: 0 })]).toEqual([
      true,
      300,
      [],
    ]);
  }
});

test("distances between near vectors far from the origin do not cancel", async () => {
  using index = await indexOf(
    tableOf(
      ["a", "b"],
      [
        [1e6, 0.5],
        [1e6, 0.25],
      ],
    ),
    "euclidean",
  );
  expect(
    index.searchMany(
      [
        [1e6, 0],
        [1e6, 0.5],
      ],
      { k: 1 },
    ),
  ).toEqual([[{ key: "b", score: 0.25 }], [{ key: "a", score: 0 }]]);
});

test("any calls, awaited or not, leave what they would in a Map", async () => {
  const key = fc.constantFrom("a", "b", "c", "d", "don't", "don’t");
  const call = fc.oneof(fc.array(key), key, fc.constant(null));
  await fc.assert(
    fc.asyncProperty(fc.array(call, { maxLength: 20 }), async (calls) => {
      using index = new VectorIndex({ dim: 1, metric: "dot" });
      const [expected, pending] = [new Map(), []];
      let value = 0;
      for (const keys of calls) {
        if (keys === null) await pending.at(-1);
        else if (typeof keys === "string") [index.remove(keys), expected.delete(keys)];
        else
          pending.push(
            index.add(
              keys,
              keys.map((one) => [expected.set(one, ++value).get(one)]),
            ),
          );
      }
      await Promise.all(pending);
      expect(new Map(index.search([1]).map(({ key, score }) => [key, score]))).toEqual(expected);
      expect([index.size, index.keys().sort()]).toEqual([expected.size, [...expected.keys()].sort()]);
    }),
  );
});

test("vectors come in any form, and count as they are at the call", async () => {
  using index = new VectorIndex({ dim: 2, metric: "dot" });
  const flat = Float32Array.of(5, 0, 6, 0);
  const [adding] = nd.scope(() => [
    [
      index.add(
        [1, 2n],
        nd.array(
          [
            [1, 2],
            [0, 0],
          ],
          { dtype: "int32" },
        ).T,
      ),
      index.add(Int32Array.of(3, 4), [[3, 0], nd.array([4, 0])]),
      index.add(["5", "6"], flat),
      index.add("7", nd.array([[7, 0]])),
    ].map((promise) => () => promise),
  ]);
  flat.fill(Number.NaN);
  await Promise.all(adding.map((promiseOf) => promiseOf()));
  expect(index.search([1, 0])).toEqual([7, 6, 5, 4, 3, 2, 1].map((score) => ({ key: `${score}`, score })));
  using vector = index.get(4);
  expect([vector.toArray(), index.has(4), index.remove(4), index.remove(4), index.has("4")]).toEqual([
    [4, 0],
    true,
    true,
    false,
    false,
  ]);
});

test("under the cosine, any length will do and a zero vector scores 0", async () => {
  using index = await indexOf(
    tableOf(
      ["huge", "zero", "tiny"],
      [
        [3e38, 3e38],
        [0, 0],
        [-1e-44, 0],
      ],
    ),
  );
  expect(index.search([1e-40, 0])).toEqual(
    closeTo([
      { key: "huge", score: Math.SQRT1_2 },
      { key: "zero", score: 0 },
      { key: "tiny", score: -1 },
    ]),
  );
  expect(index.search([0, 0]).map(({ score }) => score)).toEqual([0, 0, 0]);
});

test.each([
  [
    ["a", "x"],
    [
      [9, 9],
      [1, Number.NaN],
    ],
    "argument",
    /the vector of "x" holds NaN/,
  ],
  [
    ["a", "x"],
    [
      [9, 9],
      [1e39, 0],
    ],
    "argument",
    /"x" holds .* too large/,
  ],
  [
    ["a", "x"],
    [
      [9, 9],
      [1e16, 0],
    ],
    "argument",
    /"x" is longer than/,
  ],
  [
    ["a", "x"],
    [
      [9, 9],
      [1, 2, 3],
    ],
    "shape",
    /"x" must have 2 numbers, got shape \[3\]/,
  ],
  [
    ["a", "x"],
    [
      [9, 9],
      [1, null],
    ],
    "dtype",
    /"x"/,
  ],
  [["a", "x"], [[9, 9]], "shape", /2 keys need as many vectors, got 1/],
  [["a", "x"], [9, 9], "shape", /one list of 2 numbers/],
  [["a"], new Float32Array(3), "shape", /Float32Array of 3/],
  [
    ["a", 1.5],
    [
      [9, 9],
      [9, 9],
    ],
    "argument",
    /a key is a string or an integer, got 1.5/,
  ],
  [new Set(["a"]), [[9, 9]], "argument", /a list of keys/],
])("a bad add is refused, and changes nothing: %j %j", async (keys, vectors, code, message) => {
  using index = await indexOf(tableOf(["a"], [[1, 2]]), "euclidean");
  const before = index.encode();
  await expect(index.add(keys, vectors)).rejects.toEqual(ndError(code, message));
  expect(index.encode()).toEqual(before);
});

test("bad queries and options are refused", async () => {
  using index = await indexOf(tableOf(["a"], [[1, 2]]));
  expect(() => index.search([1])).toThrow(ndError("shape", /must have 2 numbers/));
  expect(() =>
    index.searchMany([
      [1, 2],
      [Infinity, 0],
    ]),
  ).toThrow(ndError("argument", /query 1 holds/));
  expect(() => index.search("a")).toThrow(ndError("argument", /get\(key\)/));
  expect(() => index.search([1, 2], { effort: 0 })).toThrow(ndError("argument", /effort/));
  expect(() => index.search([1, 2], { filter: async () => false })).toThrow(ndError("argument", /synchronous/));
  expect(() => index.get("b")).toThrow(ndError("index", /"b" is not among the 1 keys/));
  expect(() => new VectorIndex({ dim: 0 })).toThrow(ndError("argument", /dim/));
  expect(() => new VectorIndex({ dim: 2, metric: "l2" })).toThrow(ndError("argument", /"euclidean"/));
});

test("a filter may change the index that calls it", async () => {
  using index = await indexOf(tableOf(["a", "b", "c"], [[3], [2], [1]]), "dot");
  expect(keysIn(index.search([1], { filter: (key) => key !== "c" || index.remove("a") }))).toEqual(["b", "c"]);
  expect(() => index.search([1], { filter: () => index.dispose() })).toThrow(ndError("disposed"));
});

test("an index belongs to its scope, and ends with the memory", async () => {
  const [has] = nd.scope(() => {
    const scoped = new VectorIndex({ dim: 1 });
    return [() => scoped.has("a")];
  });
  expect(has).toThrow(ndError("disposed", /it was disposed/));
  using index = await indexOf(tableOf(["a"], [[1]]));
  nd.shutdown();
  expect(() => index.search([1])).toThrow(ndError("disposed", /shutdown/));
});
