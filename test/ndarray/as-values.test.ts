// What JavaScript's own operators and idioms make of an array, and arguments in their other forms.
import { inspect } from "node:util";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { DTYPES, LAYOUTS, ndError, scoped } from "../support/helpers.js";

test(
  "an array of one element is that number to an operator",
  scoped(() => {
    for (const dtype of DTYPES.filter((dtype) => dtype !== "bool")) {
      const [loss, best] = [nd.array(10, { dtype }), nd.array([[9]], { dtype })];
      expect([loss < best, loss > best, Number(loss), +best, loss + 1, loss / 4], dtype).toEqual([
        false,
        true,
        10,
        9,
        11,
        2.5,
      ]);
    }
    expect(nd.array(true) + 1).toBe(2);
    expect(nd.array(2n ** 53n + 1n) > nd.array(2n ** 53n)).toBe(true);
  }),
);

test(
  "any other array is an error to an operator, and every array prints",
  scoped(() => {
    for (const a of [nd.array([1, 2]), nd.zeros([0])]) {
      for (const use of [() => a < 3, () => Number(a), () => a + a, () => Math.max(a)]) {
        expect(use).toThrow(ndError("shape", /an array of float64 with shape \[\d\] is not a single number/));
      }
    }
    for (const a of [nd.array([1, 2]), nd.array(3)]) {
      expect([`${a}`, String(a), inspect(a)]).toEqual(Array(3).fill(a.toString()));
    }
  }),
);

test(
  "iteration goes along the first axis, in every layout",
  scoped(() => {
    for (const arrange of Object.values(LAYOUTS)) {
      const matrix = arrange(nd.arange(6).reshape(3, 2));
      expect(Array.from(matrix, (row) => [...row])).toEqual(matrix.toArray());
      for (const row of matrix) row.set(0, -1);
      expect(Float32Array.from(matrix.slice(":", 0))).toEqual(Float32Array.of(-1, -1, -1));
      expect(() => Float32Array.from(matrix)).toThrow(ndError("shape", /not a single number/));
    }
    expect([...nd.array([1.5], { dtype: "float16" }), ...nd.array([true]), ...nd.zeros([0, 2])]).toEqual([1.5, true]);
    expect(() => [...nd.array(1)]).toThrow(ndError("shape", /item\(\)/));
    const gone = nd.zeros([2]);
    expect(() => Array.from(gone, () => gone.dispose())).toThrow(ndError("disposed"));
  }),
);

test(
  "brackets and length are errors",
  scoped(() => {
    const x = nd.zeros([200]);
    for (const index of [0, 1, -1, 127]) {
      expect(() => x[index]).toThrow(ndError("index", /get\(\), set\(\)/));
      expect(() => Reflect.set(x, index, 9)).toThrow(ndError("index", /get\(\), set\(\)/));
    }
    for (const use of [() => x.length, () => new Float64Array(200).set(x), () => Buffer.from(x)]) {
      expect(use).toThrow(ndError("argument", /size or shape\[0\]/));
    }
  }),
);

test(
  "reshape and transpose take a list or its items",
  scoped(() => {
    const a = nd.arange(6);
    const reshaped = [a.reshape(-1, 1), a.reshape([-1, 1]), a.reshape(6n, 1n), a.reshape(6), a.reshape(1, 2, 3)];
    expect(reshaped.map(({ shape }) => shape)).toEqual([[6, 1], [6, 1], [6, 1], [6], [1, 2, 3]]);
    const cube = a.reshape(1, 2, 3);
    const transposed = [cube.transpose(1, 0, 2), cube.transpose([1, 0, 2]), cube.transpose(), a.transpose(0)];
    expect(transposed.map(({ shape }) => shape)).toEqual([[2, 1, 3], [2, 1, 3], [3, 2, 1], [6]]);
    expect(() => a.reshape([2, 3], { order: "f" })).toThrow(ndError("shape"));
    expect(() => a.reshape()).toThrow(ndError("shape"));
    expect(() => cube.transpose([1, 0, 2], 1)).toThrow(ndError("index"));
  }),
);

test(
  "an index may be a bigint, or an integer array of no axes",
  scoped(() => {
    const v = nd.array([3, 8, 5]);
    const best = nd.argmax(v);
    expect([v.get(best.item()), v.get(best), v.get([best]), v.slice(best).item(), v.slice(-1n).item()]).toEqual([
      8, 8, 8, 8, 5,
    ]);
    v.set(best, 0);
    expect([v.toArray(), nd.zeros([2n, 1]).shape, nd.full(2n, 1).shape]).toEqual([[3, 0, 5], [2, 1], [2]]);
    expect(() => v.slice(nd.array([1n]))).toThrow(ndError("argument", /an array of int64 with shape \[1\]/));
    expect(() => v.get(nd.array(true))).toThrow(ndError("index", /an array of bool with shape \[\]/));
  }),
);

test(
  "a bigint among numbers is never rounded unasked",
  scoped(() => {
    const odd = 2n ** 53n + 1n;
    for (const data of [
      [odd, 1],
      [[0.5], [-odd]],
      [Float64Array.of(1), BigInt64Array.of(odd)],
      [1, 10n ** 400n],
    ]) {
      expect(() => nd.array(data)).toThrow(ndError("dtype", /give a dtype/));
    }
    expect(nd.array([odd, 1], { dtype: "int64" }).toArray()).toEqual([odd, 1n]);
    expect(nd.array([odd, 1], { dtype: "float64" }).toArray()).toEqual([2 ** 53, 1]);
    expect(nd.array([2n ** 60n, 0.5]).toArray()).toEqual([2 ** 60, 0.5]);
  }),
);

test(
  "an argument too many is refused",
  scoped(() => {
    const a = nd.array([1]);
    const methods = {
      get: [0],
      set: [0, 2],
      item: [],
      copy: [{}],
      astype: ["int8"],
      toTypedArray: [],
      toArray: [],
      toString: [],
      dispose: [],
    };
    const functions = {
      array: [1, {}],
      zeros: [1, {}],
      full: [1, 1, {}],
      copyTo: [a, 2],
      toProxy: [a],
      fromProxy: [nd.toProxy(a)],
      scope: [() => 1],
      configure: [{}],
      info: [],
      memory: [],
      shutdown: [],
      share: [a],
      attach: [{}],
    };
    for (const [owner, calls] of [
      [a, methods],
      [nd, functions],
    ]) {
      for (const [name, values] of Object.entries(calls)) {
        expect(() => owner[name](...values, { where: a }), name).toThrow(ndError("argument", /too many/));
      }
    }
    expect(a.item()).toBe(1);
  }),
);

test(
  "T is a writable view with the axes reversed",
  scoped(() => {
    const a = nd.zeros([1, 2, 3]);
    a.T.set([2, 1, 0], 7);
    expect([a.T.shape, a.get([0, 1, 2])]).toEqual([[3, 2, 1], 7]);
  }),
);
