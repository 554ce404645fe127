import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { ndError, scoped } from "../../support/helpers.js";

const COUNT = 100_001;

/** Kolmogorov's statistic for values that should be uniform on [0, 1]. It passes 1.95 once in a thousand times. */
function unevenness(shares) {
  const sorted = shares.toTypedArray().sort();
  return sorted.reduce((most, share, index) => Math.max(most, Math.abs(share - index / COUNT)), 0) * Math.sqrt(COUNT);
}

function expectShares(draws, shares) {
  const counts = {};
  for (const draw of draws) counts[draw] = (counts[draw] ?? 0) + 1;
  expect(Object.keys(counts).sort()).toEqual(Object.keys(shares).sort());
  for (const [draw, share] of Object.entries(shares)) {
    expect(Math.abs(counts[draw] - share * draws.length)).toBeLessThan(4 * Math.sqrt(share * draws.length));
  }
}

test(
  "a seed's stream is SplitMix64's, as worked out in bigints",
  scoped(() => {
    const at = (key, position) => {
      let bits = BigInt.asUintN(64, key + (position + 1n) * 0x9e3779b97f4a7c15n);
      bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
      bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
      return bits ^ (bits >> 31n);
    };
    const rng = nd.defaultRng(42);
    for (const call of [0n, 1n]) {
      const expected = [0n, 1n, 2n].map((position) => at(at(at(42n, 0n), call), position));
      expect(rng.integers(3, { high: 2n ** 64n, dtype: "uint64" }).toArray()).toEqual(expected);
    }
  }),
);

test.for(["float64", "float32"])("uniform and normal %s have their distributions", (dtype) =>
  nd.scope(() => {
    const rng = nd.defaultRng(1);
    expect(unevenness(nd.divide(nd.add(rng.uniform(COUNT, { low: -3, high: 5, dtype }), 3), 8))).toBeLessThan(1.95);
    const scores = nd.divide(nd.subtract(rng.normal(COUNT, { loc: 2, scale: 3, dtype }), 2), 3 * Math.SQRT2);
    expect(unevenness(nd.divide(nd.add(nd.erf(scores), 1), 2))).toBeLessThan(1.95);
  }),
);

test(
  "uniform never rounds up to high",
  scoped(() => {
    const rng = nd.defaultRng(1);
    expect(new Set(rng.uniform(99, { low: 1, high: 1 + 2 ** -23, dtype: "float32" }).toArray())).toEqual(new Set([1]));
    expect(new Set(rng.uniform(99, { low: -1 - 2 ** -52, high: -1 }).toArray())).toEqual(new Set([-1 - 2 ** -52]));
  }),
);

test(
  "integers are even, in small ranges and in those that a multiplication alone would skew",
  scoped(() => {
    const rng = nd.defaultRng(2);
    expectShares(rng.integers(9000, { low: -1, high: 2, dtype: "int8" }).toArray(), {
      "-1": 1 / 3,
      0: 1 / 3,
      1: 1 / 3,
    });
    const wide = rng.integers(9000, { high: 3n << 62n, dtype: "uint64" }).toArray();
    expectShares(
      wide.map((value) => value % 3n),
      { 0: 1 / 3, 1: 1 / 3, 2: 1 / 3 },
    );
  }),
);

test(
  "every permutation is as likely, and rows stay whole",
  scoped(() => {
    const rng = nd.defaultRng(3);
    const orders = Array.from({ length: 3000 }, () => rng.permutation(3).toArray().join(""));
    expectShares(orders, Object.fromEntries(["012", "021", "102", "120", "201", "210"].map((order) => [order, 1 / 6])));
    const rows = nd.arange(60).reshape([3, 20]).transpose();
    const shuffled = rng.permutation(rows).toArray();
    expect(shuffled).not.toEqual(rows.toArray());
    expect(shuffled.sort((a, b) => a[0] - b[0])).toEqual(rows.toArray());
  }),
);

test(
  "choice follows its weights, with and without replacement",
  scoped(() => {
    const rng = nd.defaultRng(4);
    const items = nd.array([10, 20, 30, 40, 50]);
    expectShares(rng.choice(items, { shape: 9000, p: [1, 0, 2, 5, 0] }).toArray(), { 10: 1 / 8, 30: 2 / 8, 40: 5 / 8 });
    expectShares(rng.choice(2, { shape: 9000 }).toArray(), { 0: 0.5, 1: 0.5 });
    const pairs = Array.from({ length: 2000 }, () =>
      rng
        .choice(3, { shape: 2, replace: false, p: [3, 0, 1] })
        .toArray()
        .join(""),
    );
    expectShares(pairs, { "02": 0.75, 20: 0.25 });
    expect(rng.choice(items, { shape: 5, replace: false }).toArray().sort()).toEqual(items.toArray());
    expect(rng.choice(items).shape).toEqual([]);
    expect(rng.choice(0, { shape: [0, 2] }).shape).toEqual([0, 2]);
  }),
);

test(
  "a few distinct draws are the head of a permutation, and need no room for the whole population",
  scoped(() => {
    const head = nd.defaultRng(5).permutation(100_000).slice(":3000");
    expect(nd.defaultRng(5).choice(100_000, { shape: 3000, replace: false }).toArray()).toEqual(head.toArray());
    expect(nd.unique(nd.defaultRng(5).choice(2 ** 32 - 1, { shape: 1000, replace: false })).size).toBe(1000);
  }),
);

test("bad arguments are refused by name", () => {
  const rng = nd.defaultRng();
  expect(() => nd.defaultRng(-1)).toThrow(ndError("argument", /seed.*-1/));
  expect(() => rng.uniform(2, { low: 2 })).toThrow(ndError("argument", /uniform: high/));
  expect(() => rng.normal(2, { scale: -1 })).toThrow(ndError("argument", /normal: scale/));
  expect(() => rng.integers(2, { high: 0 })).toThrow(ndError("argument", /integers: high/));
  expect(() => rng.integers(2, { high: 257, dtype: "uint8" })).toThrow(ndError("dtype", /uint8/));
  expect(() => rng.uniform(2, { low: [0, 2] })).toThrow(ndError("argument", /uniform: high .*got 1 and 2/));
  expect(() => rng.uniform(2, { low: -1e39, dtype: "float32" })).toThrow(ndError("argument", /float32 cannot span/));
  expect(() => rng.integers(2, { high: [1, 0] })).toThrow(ndError("argument", /integers: high must be above/));
  expect(() => rng.integers(2, { high: [1, 2.5] })).toThrow(ndError("argument", /high must be an integer, got 2.5/));
  expect(() => rng.choice(2, { p: "even" })).toThrow(ndError("argument", /^choice: p/));
  expect(() => rng.choice(0)).toThrow(ndError("argument", /cannot draw 1/));
  expect(() => rng.choice(2, { shape: 2, replace: false, p: [1, 0] })).toThrow(ndError("argument", /2 without/));
  expect(() => rng.choice(2, { p: [1, NaN] })).toThrow(ndError("argument", /NaN/));
  expect(() => rng.choice(2, { p: [1] })).toThrow(ndError("shape", /choice: p/));
});

test(
  "a seed keeps the draws that it was released with",
  scoped(() => {
    const rng = nd.defaultRng(7);
    const draws = [
      rng.uniform(5000, { low: -3, high: 0.7 }),
      rng.uniform(5000, { low: 0.1, high: 0.100001, dtype: "float32" }),
      rng.normal(5001, { loc: 2, scale: 0.3 }),
      rng.integers(5000, { low: -5, high: 1000, dtype: "int16" }),
      rng.choice(77, { shape: 5000 }),
    ];
    const hash = draws.reduce((hash, each) => hash.update(each.toTypedArray()), createHash("sha1"));
    expect(hash.digest("hex")).toBe("a1b755fc9d12220ad7b4640ac3e976cd07e6f257");
  }),
);

test.for([
  ["uniform", { low: [-1, 5, 5], high: [[6], [9]] }],
  ["normal", { loc: [[-1], [5]], scale: [0, 1, 2.5] }],
  ["integers", { low: [-1, 0, 5], high: [[6n], [2n ** 62n + 1n]] }],
])("an element of %s with arrays of parameters is what its own parameters alone give", ([method, parameters]) =>
  nd.scope(() => {
    const shape = [700, 2, 3];
    const drawn = nd.defaultRng(1)[method](shape, parameters);
    for (const [row, column] of [0, 1].flatMap((row) => [0, 1, 2].map((column) => [row, column]))) {
      const own = Object.entries(parameters).map(([name, values]) => [
        name,
        nd.broadcastTo(values, [2, 3]).get([row, column]),
      ]);
      const expected = nd.defaultRng(1)[method](shape, Object.fromEntries(own));
      expect(drawn.slice(":", row, column).toTypedArray()).toEqual(expected.slice(":", row, column).toTypedArray());
    }
    expect(nd.defaultRng(1)[method]([0, 2, 3], parameters).shape).toEqual([0, 2, 3]);
    expect(() => nd.defaultRng(1)[method]([2, 2], parameters)).toThrow(ndError("shape", /does not broadcast/));
  }),
);
