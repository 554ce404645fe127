import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { ndError, scoped, seeded, useMemoryLimit, useThreads } from "../../support/helpers.js";

const LENGTH = 70_001;
/** Values that leave a radix sort with full, empty and lopsided buckets. */
const SPREADS = {
  uniform: (random) => random() - 0.5,
  "every exponent": (random) => (random() - 0.5) * 2 ** (250 * random() - 125),
  "a few values": (random) => Math.floor(random() * 3),
  "one outlier": (random, index) => (index === 7 ? -1e30 : 1 + random() / 1e12),
  descending: (_, index) => LENGTH - index,
};

test.for([1, 3])("long lines are in order on %i threads, however their values spread", async (threads) => {
  await useThreads(threads);
  for (const Container of [Float64Array, Float32Array]) {
    for (const [name, next] of Object.entries(SPREADS)) {
      nd.scope(() => {
        const random = seeded(1);
        const values = Container.from({ length: LENGTH }, (_, index) => next(random, index));
        const sorted = values.toSorted();
        const a = nd.array(values);
        const ours = nd.sort(a).toTypedArray();
        const order = nd.argsort(a).astype("int32").toTypedArray();
        const isRight = (value, at) =>
          ours[at] === value && values[order[at]] === value && (value !== sorted[at - 1] || order[at - 1] < order[at]);
        expect(sorted.every(isRight), name).toBe(true);
        expect(nd.median(a).item(), name).toBe(sorted[LENGTH >> 1]);
        expect(nd.topk(a, 9).values.toTypedArray(), name).toEqual(sorted.slice(-9).reverse());
        expect(nd.sum(nd.histogram(a).counts).item(), name).toBe(BigInt(LENGTH));
      });
    }
  }
});

test.for([Float64Array, Float32Array])("short lines of every length are in order, in a %o", (Container) => {
  const random = seeded(2);
  for (const length of [...Array(70).keys(), 127, 128, 129, 255, 256, 257, 511, 512, 513]) {
    const lines = Array.from({ length: 1 + (length % 7) + 3 * (length > 70) }, () =>
      Container.from({ length }, random),
    );
    using a = nd.array(Container.from(lines.flatMap((line) => [...line])), { shape: [lines.length, length] });
    using sorted = nd.sort(a);
    expect(sorted.toArray()).toEqual(lines.map((line) => [...line.sort()]));
  }
});

test(
  "NaN sorts last in either direction, and the two zeros keep their signs",
  scoped(() => {
    const a = nd.array([NaN, 0, -Infinity, -0, 1]);
    expect(nd.sort(a).toArray()).toEqual([-Infinity, -0, 0, 1, NaN]);
    expect(nd.sort(a, { descending: true }).toArray()).toEqual([1, 0, -0, -Infinity, NaN]);
    expect(nd.argsort(a).toArray()).toEqual([2n, 1n, 3n, 4n, 0n]);
    expect(nd.quantile(nd.array([1, Infinity, Infinity]), [0.25, 0.75]).toArray()).toEqual([Infinity, Infinity]);
  }),
);

test.for(["int64", "uint64"])("%s is searched and binned exactly past 2^53", (dtype) =>
  nd.scope(() => {
    const edge = 2n ** 60n;
    const a = nd.array([edge - 1n, edge, edge + 1n, 2n * edge, 2n * edge + 1n], { dtype });
    expect(nd.searchsorted(a, [edge, edge + 1n]).toArray()).toEqual([1n, 2n]);
    expect(nd.searchsorted(a, nd.array([edge], { dtype: "uint64" }), { side: "right" }).toArray()).toEqual([2n]);
    expect(nd.histogram(a, { bins: [0n, edge, 2n * edge] }).counts.toArray()).toEqual([1n, 3n]);
    expect(nd.histogram(a, { bins: [edge, edge + 2n], density: true }).counts.toArray()).toEqual([0.5]);
    expect(nd.histogram(a, { bins: [-4n * edge, 4n * edge], density: true }).counts.toArray()).toEqual([2 ** -63]);
  }),
);

test("running out of workspace leaves out as it was", () => {
  useMemoryLimit(16 << 20);
  using a = nd.arange(800_000, 0, -1);
  expect(() => nd.sort(a, { out: a })).toThrow(ndError("out_of_memory"));
  expect([a.get(0), a.get(-1)]).toEqual([800_000, 1]);
});

test(
  "mistakes name the function and the values",
  scoped(() => {
    const a = nd.ones([2, 3]);
    for (const [call, code, message] of [
      [() => nd.sort(a, { axis: 2 }), "index", /^sort: axis 2/],
      [() => nd.argsort(a, { out: nd.ones([2, 3], { dtype: "uint8" }) }), "dtype", /^argsort: out has dtype uint8/],
      [() => nd.topk(a, 4), "argument", /^topk: k .*0 to 3, got 4/],
      [() => nd.searchsorted(a, 1), "shape", /^searchsorted: .*\[2, 3\]/],
      [() => nd.quantile(a, 50), "argument", /^quantile: q .*0 to 1, got 50/],
      [() => nd.percentile(a, NaN), "argument", /^percentile: q .*NaN/],
      [() => nd.quantile(nd.ones([0]), 0.5), "shape", /^quantile: an empty axis/],
      [() => nd.unique(a, { order: 0 }), "argument", /^unique: unknown option "order"/],
      [() => nd.bincount([1, -2]), "index", /^bincount: .*-2/],
      [() => nd.bincount([1, 2], { weights: [1] }), "shape", /^bincount: the weights have shape \[1\]/],
      [() => nd.histogram(nd.array([1, NaN])), "argument", /^histogram: .*NaN/],
      [() => nd.histogram(a, { bins: [2, 1] }), "argument", /^histogram: the edges must ascend, got 2 before 1/],
    ]) {
      expect(call).toThrow(ndError(code, message));
    }
  }),
);
