import { describe, expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { LAYOUTS, ndError, scoped, useMemoryLimit } from "../../support/helpers.js";

const FUNCTIONS = { ...nd };

describe.for(["float64", "float32", "float16"])("in %s", (dtype) => {
  test.for([3, 1000])("the edge cases that other libraries miss, at length %i", (length) =>
    nd.scope(() => {
      const filled = (value, changes = {}) => {
        const a = nd.full(length, value, { dtype });
        for (const [index, changed] of Object.entries(changes)) a.set(Number(index), changed);
        return a;
      };
      expect(nd.max(filled(42, { 0: NaN })).item()).toBe(NaN);
      expect(nd.argmax(filled(2, { 0: 0, 1: NaN })).item()).toBe(1n);
      expect(nd.argmax(filled(-1, { 0: -2 })).item()).toBe(1n);
      expect(nd.sum(nd.zeros([0, length], { dtype }), { axis: 0 }).toArray()).toEqual(Array(length).fill(0));
      expect(nd.nanmax(filled(NaN)).item()).toBe(NaN);
      expect(nd.nansum(filled(NaN)).item()).toBe(0);
      expect(nd.logsumexp(filled(-Infinity)).item()).toBe(-Infinity);
      expect(nd.softmax(filled(-Infinity, { 2: 1000 })).toArray()).toEqual(filled(0, { 2: 1 }).toArray());
    }),
  );

  test(
    "an extreme or a NaN is found at every place, even among opposite infinities",
    scoped(() => {
      const length = 131;
      const places = nd.arange(BigInt(length)).toArray();
      const diagonal = (value, others) => nd.where(nd.eye(length), value, nd.full([], others, { dtype }));
      for (const axis of [0, 1]) {
        const distinct = (name, a) => [...new Set(FUNCTIONS[name](a, { axis }).toArray())];
        expect(distinct("max", diagonal(NaN, 1))).toEqual([NaN]);
        expect(distinct("min", diagonal(NaN, 1))).toEqual([NaN]);
        expect(distinct("max", diagonal(Infinity, -Infinity))).toEqual([Infinity]);
        expect(distinct("min", diagonal(-Infinity, Infinity))).toEqual([-Infinity]);
        expect(nd.argmax(diagonal(2, 1), { axis }).toArray()).toEqual(places);
        expect(nd.argmin(diagonal(NaN, 1), { axis }).toArray()).toEqual(places);
      }
    }),
  );
});

test.for([
  [[1_000_000], undefined],
  [[1_000_000, 3], 0],
  [[3, 1_000_000], 1],
  [[30_000, 130], 0],
  [[4000, 1030], 0],
])("float32 tenths of shape %j add up within a millionth", ([shape, axis]) =>
  nd.scope(() => {
    const sums = nd.sum(nd.full(shape, 0.1, { dtype: "float32" }), { axis }).toTypedArray();
    const exact = shape[axis ?? 0] / 10;
    for (const sum of sums) expect(Math.abs(sum - exact) / exact).toBeLessThan(1e-6);
  }),
);

test(
  "a large mean costs the variance no precision",
  scoped(() => {
    const a = nd.add(nd.tile(nd.array([-1, 1], { dtype: "float32" }), 500), 1e4);
    expect(nd.var(a).item()).toBe(1);
    expect(nd.std(a, { ddof: 1 }).item()).toBeCloseTo(Math.sqrt(1000 / 999), 6);
  }),
);

test("a view, a broadcast or a cast takes no full-size temporary", () => {
  useMemoryLimit(16 << 20);
  nd.scope(() => {
    const bytes = nd.ones([3000, 3000], { dtype: "uint8" });
    const stretched = nd.broadcastTo(nd.ones([3000], { dtype: "float16" }), [3000, 3000]);
    for (const a of [nd.flip(bytes).transpose(), stretched]) {
      expect(nd.mean(a, { dtype: "float64" }).item()).toBe(1);
      expect(nd.var(a, { axis: 0 }).get(-1)).toBe(0);
      expect(nd.argmax(a).item()).toBe(0n);
      expect(nd.logsumexp(a, { axis: 1 }).get(0)).toBeCloseTo(1 + Math.log(3000), 1);
      expect(nd.norm(a, { axis: 0, ord: 1 }).get(0)).toBe(3000);
    }
  });
});

test(
  "out may be any view of the input",
  scoped(() => {
    for (const layout of Object.values(LAYOUTS)) {
      const a = layout(nd.arange(12).reshape([3, 4]));
      expect(nd.sum(a, { axis: 0, out: a.slice(1) }).toArray()).toEqual([12, 15, 18, 21]);
      for (const name of ["cumsum", "softmax", "logSoftmax"]) {
        const expected = FUNCTIONS[name](a, { axis: 0 });
        expect(nd.allclose(FUNCTIONS[name](a, { axis: 0, out: a }), expected), name).toBe(true);
      }
    }
  }),
);

test(
  "mistakes name the function and the values, and leave out as it was",
  scoped(() => {
    const a = nd.ones([2, 3]);
    const out = nd.full([3], 7, { dtype: "int32" });
    const readOnly = nd.broadcastTo(nd.ones([]), [3]);
    for (const [call, code, message] of [
      [() => nd.sum(a, { axis: 2, out }), "index", /^sum: axis 2 .* 2 axes/],
      [() => nd.mean(a, { axis: [0, -2] }), "argument", /^mean: the axes \[0, -2\]/],
      [() => nd.sum(a, { axis: 0, out }), "dtype", /^sum: out has dtype int32.*float64/],
      [() => nd.argmax(a, { axis: 1, out }), "shape", /^argmax: out has shape \[3\].*\[2\]/],
      [() => nd.max(a, { axis: 0, out: readOnly }), "argument", /^max: out is read-only/],
      [() => nd.argmin(nd.ones([0, 3]), { axis: 0, out }), "shape", /^argmin: an empty axis of shape \[0, 3\]/],
      [() => nd.sum(a, { keepdims: true }), "argument", /^sum: unknown option "keepdims"/],
      [() => nd.sum(a, 0), "argument", /^sum: options must be an object, got 0/],
      [() => nd.sum("1, 2"), "argument", /^sum: the array must be an ndwasm array/],
      [() => nd.cumsum(a, { dtype: "int32" }), "dtype", /^cumsum: .*float64.*int32/],
      [() => nd.var(a, { ddof: NaN }), "argument", /^var: ddof .*NaN/],
      [() => nd.softmax(a, { axis: -3 }), "index", /^softmax: axis -3/],
      [() => nd.norm(a, { ord: "nuclear" }), "argument", /^norm: ord "nuclear"/],
      [() => nd.norm(a, { ord: 3, axis: 0, out }), "dtype", /^norm: out has dtype int32/],
    ]) {
      expect(call).toThrow(ndError(code, message));
    }
    expect(out.toArray()).toEqual([7, 7, 7]);
  }),
);
