import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { FLOAT_DTYPES, LAYOUTS, ndError, randomArray, scoped, seeded, useThreads } from "../support/helpers.js";

const TOLERANCE = { float64: 1e-12, float32: 1e-4, float16: 1e-2 };
const valuesOf = (array) => [...array.toTypedArray()];
const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);

function mergedByTheFormula(row, copies) {
  let sum = row.map(() => 0);
  for (const copy of copies) {
    const change = copy.map((value, index) => value - row[index]);
    const along = dot(sum, sum) > 0 ? dot(change, sum) / dot(sum, sum) : 0;
    sum = sum.map((value, index) => value + change[index] - along * value);
  }
  return row.map((value, index) => value + sum[index]);
}

/** A row of zeros after each of `copies` was written under a key of its own, the last key first. */
function merge(copies, dtype = "float64") {
  const proxy = new nd.AveragingProxy(nd.zeros([1, copies[0].length], { dtype }));
  for (const [key, copy] of [...copies.entries()].reverse())
    nd.copyTo(proxy.writeable(0, key), nd.array(copy, { dtype }));
  proxy.collapseWrites({ rule: "orthogonal" });
  return valuesOf(proxy.table);
}

test(
  "changes that agree count once, and unrelated ones add up",
  scoped(() => {
    // biome-ignore format: a copy on each line would hide the pattern
    const cases = [
      [[[1, 2], [1, 2], [1, 2]], [1, 2]],
      [[[1, 0], [0, 2]], [1, 2]],
      [[[1, 0], [5, 1]], [1, 1]],
      [[[0, 0], [3, 4]], [3, 4]],
    ];
    for (const [copies, merged] of cases) expect(merge(copies)).toEqual(merged);
  }),
);

test.each([2 ** -100, 2 ** 100])(
  "float32 changes of %d, whose squares do not fit, are merged alike",
  scoped((size) => {
    const copies = [0, size].map((second) => [size, second]);
    expect(merge(copies, "float32")).toEqual([size, size]);
  }),
);

test("follows the formula on tables of any dtype, shape and layout", () => {
  const property = scoped((dtype, layout, shape, counts, seed) => {
    const random = seeded(seed);
    const table = LAYOUTS[layout](randomArray(random, [counts.length, ...shape], dtype));
    const proxy = new nd.AveragingProxy(table);
    const expected = counts.flatMap((count, row) => {
      const copies = Array.from({ length: count }, () => randomArray(random, shape, dtype));
      for (const [key, copy] of copies.entries()) nd.copyTo(proxy.writeable(row, key * 5), copy);
      return mergedByTheFormula(valuesOf(table.slice(row)), copies.map(valuesOf));
    });
    expect(proxy.collapseWrites({ rule: "orthogonal" })).toBe(counts.some(Boolean));
    const errors = valuesOf(table).map((value, index) => Math.abs(value - expected[index]));
    expect(Math.max(0, ...errors)).toBeLessThan(TOLERANCE[dtype]);
    expect(proxy.collapseWrites({ rule: "orthogonal" })).toBe(false);
  });
  const rowShape = fc.oneof(fc.tuple(fc.nat(21)), fc.array(fc.nat(4), { maxLength: 3 }));
  const layouts = fc.constantFrom(...Object.keys(LAYOUTS));
  const counts = fc.array(fc.nat(5), { minLength: 1, maxLength: 4 });
  fc.assert(fc.property(fc.constantFrom(...FLOAT_DTYPES), layouts, rowShape, counts, fc.nat(), property));
});

test("gives the same bytes on any number of threads, and in any layout", async () => {
  const results = new Set();
  for (const threads of [1, 3]) {
    await useThreads(threads);
    for (const order of ["c", "f"]) {
      nd.scope(() => {
        const table = randomArray(seeded(1), [300, 101], "float32").copy({ order });
        const proxy = new nd.AveragingProxy(table);
        for (let copy = 0; copy < 900; copy++) proxy.writeable(copy % 300, copy % 7).set(copy % 3, copy / 900);
        proxy.collapseWrites({ rule: "orthogonal" });
        results.add(Buffer.from(table.toTypedArray().buffer).toString("base64"));
      });
    }
  }
  expect(results.size).toBe(1);
});

test(
  "an unknown rule is refused, and the copies stay",
  scoped(() => {
    const proxy = new nd.AveragingProxy(nd.zeros([1, 1]));
    proxy.writeable(0, 0);
    expect(() => proxy.collapseWrites({ rule: "sum" })).toThrow(ndError("argument", /rule/));
    expect(proxy.writeableExists(0, 0)).toBe(true);
  }),
);
