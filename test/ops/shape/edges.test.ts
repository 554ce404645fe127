import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { LAYOUTS, ndError, randomArray, scoped, seeded, useMemoryLimit, useThreads } from "../../support/helpers.js";

test.for([3, 1000])("a copy onto the next place shifts every element, at length %i", (length) =>
  nd.scope(() => {
    const a = nd.arange(length);
    nd.copyTo(a.slice("1:"), a.slice(":-1"));
    expect(a.toArray()).toEqual([0, ...nd.arange(length - 1).toArray()]);
  }),
);

test(
  "views write through, except a broadcast",
  scoped(() => {
    const a = nd.zeros([2, 2]);
    nd.flip(a).set([0, 0], 4);
    nd.split(a, 2, { axis: 1 })[1].set([0, 0], 2);
    nd.squeeze(nd.expandDims(a, 1)).set([1, 0], 3);
    nd.ravel(a).set(0, 1);
    expect(nd.ravel(a).toArray()).toEqual([1, 2, 3, 4]);
    expect(() => nd.flip(nd.broadcastTo(a, [3, 2, 2])).set([0, 0, 0], 1)).toThrow(ndError("argument", /read-only/));
  }),
);

test(
  "indices and values are read before anything is written",
  scoped(() => {
    const order = () => nd.array([1n, 2n, 0n]);
    const [taken, added, joined] = [order(), order(), order()];
    expect(nd.take(taken, taken, { out: taken }).toArray()).toEqual([2n, 0n, 1n]);
    nd.scatterAdd(added, added, added);
    expect(added.toArray()).toEqual([1n, 3n, 2n]);
    expect(nd.concatenate([joined.slice("1:"), joined.slice(":1")], { out: joined }).toArray()).toEqual([2n, 0n, 1n]);
  }),
);

test.for([1, 3])("large selections, with repeated indices, are right on %i threads", async (threads) => {
  await useThreads(threads);
  nd.scope(() => {
    for (const columns of [1, 3, 70]) {
      const random = seeded(columns);
      const rows = Math.floor(300_000 / columns);
      const places = Int32Array.from({ length: rows }, () => random() * 50);
      const values = randomArray(random, [rows, columns], "float32");
      const flat = values.toTypedArray();
      const sums = new Float32Array(50 * columns);
      const source = (at) => places[Math.floor(at / columns)] * columns + (at % columns);
      for (let at = 0; at < flat.length; at++) sums[source(at)] += flat[at];

      const table = nd.zeros([50, columns], { dtype: "float32" });
      nd.scatterAdd(table, places, values);
      expect(table.toTypedArray()).toEqual(sums);
      const taken = nd.take(table, places, { axis: 0 }).toTypedArray();
      expect(taken.findIndex((value, at) => value !== sums[source(at)])).toBe(-1);
      const positive = nd.booleanMask(values, nd.greater(values, 0)).toTypedArray();
      expect(Buffer.from(positive.buffer).equals(Buffer.from(flat.filter((value) => value > 0).buffer))).toBe(true);
    }
  });
});

test(
  "a scatter reaches an element in row-major order, however its indices and values lie",
  scoped(() => {
    const random = seeded(1);
    for (const shape of [
      [150, 200],
      [300, 3],
      [2, 70, 3, 2],
    ]) {
      const packed = nd.defaultRng(1).integers(shape, { high: 500 });
      const values = randomArray(random, shape, "float32");
      const flat = values.toTypedArray();
      for (const indices of [packed, packed.copy({ order: "f" }), nd.broadcastTo(packed.slice("...", ":1"), shape)]) {
        const [sums, lasts] = [new Float32Array(500), new Float32Array(500)];
        for (const [at, index] of indices.astype("int32").toTypedArray().entries()) {
          sums[index] += flat[at];
          lasts[index] = flat[at];
        }
        for (const layout of Object.values(LAYOUTS)) {
          const added = nd.zeros(500, { dtype: "float32" });
          const put = nd.zeros(shape.map(() => 1).with(-1, 500), { dtype: "float32" });
          nd.scatterAdd(added, indices, layout(values));
          nd.putAlongAxis(put, indices, layout(values));
          expect([added.toTypedArray(), put.toTypedArray()]).toEqual([sums, lasts]);
        }
      }
    }
  }),
);

test.for([1, 9])("float32 values are added to rows of %i float16 before they are rounded", (columns) =>
  nd.scope(() => {
    const a = nd.zeros([1, columns], { dtype: "float16" });
    nd.scatterAdd(a, [0, 0], nd.array([[-60000], [70000]], { dtype: "float32" }));
    expect(a.toArray()).toEqual([Array(columns).fill(10000)]);
  }),
);

test("joining or scattering a cast or a broadcast takes no full-size temporary", () => {
  useMemoryLimit(16 << 20);
  nd.scope(() => {
    const stretched = nd.broadcastTo(nd.ones([], { dtype: "int8" }), [1200, 1199]);
    const joined = nd.concatenate([nd.zeros([1200, 1]), stretched], { axis: 1 });
    nd.scatterAdd(joined, nd.arange(1199n), stretched, { axis: 1 });
    expect([0, 1, -1].map((column) => joined.get([-1, column]))).toEqual([1, 2, 1]);
  });
});

test(
  "mistakes name the function and the values, and write nothing",
  scoped(() => {
    const a = nd.ones([2, 3]);
    const out = nd.full([3], 7);
    for (const [call, code, message] of [
      [() => nd.take(a, [0, 1, 6], { out }), "index", /^take: index 6 is out of range/],
      [() => nd.take(a, [0.5]), "index", /^take: the indices must be integers, got 0.5/],
      [() => nd.take(a, a), "dtype", /^take: the indices must be integers, got float64/],
      [() => nd.take(a, [2n ** 32n]), "index", /^take: index 4294967296/],
      [() => nd.takeAlongAxis(a, [0]), "shape", /^takeAlongAxis: indices of shape \[1\].*\[2, 3\]/],
      [() => nd.scatterAdd(out, [0, -4], 1), "index", /^scatterAdd: index -4 .*\[3\]/],
      [() => nd.scatterAdd(out, [0, 1], out), "shape", /^scatterAdd: .*\[3\].*\[2\]/],
      [() => nd.putAlongAxis(nd.broadcastTo(out, [3]), [0], 1), "argument", /^putAlongAxis: the array is read-only/],
      [() => nd.booleanMask(a, [true, false, true]), "shape", /^booleanMask: .*\[3\].*\[2, 3\]/],
      [() => nd.booleanMask(a, [1, 0]), "dtype", /^booleanMask: the mask must be bool/],
      [() => nd.compress([0, 0, 1], a, { axis: 0 }), "index", /^compress: index 2/],
      [() => nd.concatenate([a, nd.ones([2, 4])]), "shape", /^concatenate: item 1 has shape \[2, 4\]/],
      [() => nd.concatenate([]), "argument", /^concatenate: expected a list/],
      [() => nd.stack([out, out], { out }), "shape", /^stack: out has shape \[3\].*\[2, 3\]/],
      [() => nd.split(a, 2, { axis: 1 }), "shape", /^split: axis 1 of shape \[2, 3\].* 2 parts/],
      [() => nd.squeeze(a, { axis: 0 }), "shape", /^squeeze: axis 0 of shape \[2, 3\]/],
      [() => nd.expandDims(a, 3), "index", /^expandDims: axis 3/],
      [() => nd.broadcastTo(a, [4, 3]), "shape", /^broadcastTo: .*\[2, 3\].*\[4, 3\]/],
      [() => nd.repeat(a, -1), "argument", /^repeat: a count .*-1/],
      [() => nd.tile(a, [1e6, 1e6]), "out_of_memory", /do not fit/],
      [() => nd.pad(a, -1), "argument", /^pad: a width .*-1/],
      [() => nd.pad(a, 1, { mode: "mean" }), "argument", /^pad: mode .*"mean"/],
    ]) {
      expect(call).toThrow(ndError(code, message));
    }
    expect(out.toArray()).toEqual([7, 7, 7]);
  }),
);

test.for(["int32", "int64"])("one %s index among many is refused, wherever it is and however far out", (dtype) =>
  nd.scope(() => {
    const a = nd.arange(5);
    const far = dtype === "int32" ? [2 ** 31 - 1, -(2 ** 31)] : [2n ** 32n, 2n ** 63n - 1n, -(2n ** 63n)];
    for (let place = 0; place < 35; place++) {
      const takeWith = (index) => {
        const indices = nd.zeros([35], { dtype });
        indices.set(place, index);
        return nd.take(a, indices).toArray()[place];
      };
      expect([-5, 4].map(takeWith)).toEqual([0, 4]);
      for (const index of [-6, 5, ...far]) expect(() => takeWith(index)).toThrow(ndError("index", /out of range/));
    }
  }),
);

test.for(["uint8", "float32", "complex128"])("small matrices of %s are tiled down and across", (dtype) =>
  nd.scope(() => {
    const a = nd
      .arange(300 * 3 * 17)
      .astype(dtype)
      .reshape([2, 150, 3, 17]);
    const expected = nd.broadcastTo(a.reshape([300, 1, 3, 1, 17]), [300, 4, 3, 2, 17]).reshape([2, 150, 12, 34]);
    const tiled = nd.tile(a, [4, 2]);
    expect([tiled.shape, nd.all(nd.equal(tiled, expected)).item()]).toEqual([expected.shape, true]);
  }),
);
