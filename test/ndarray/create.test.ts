import { describe, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { DTYPES, ndError, scoped } from "../support/helpers.js";
import { awkwardValues } from "./cast-reference.js";

const elementOf = (dtype, value) => (dtype === "bool" ? value !== 0 : /int64/.test(dtype) ? BigInt(value) : value);

describe.each(DTYPES)("%s", (dtype) => {
  test.each([
    ["c", [3, 1], [0, 1, 2, 3, 4, 5]],
    ["f", [1, 2], [0, 3, 1, 4, 2, 5]],
  ])(
    "lies in order %s, and reads the same either way",
    scoped((order, strides, inMemory) => {
      const rows = [0, 3].map((first) => [0, 1, 2].map((step) => elementOf(dtype, first + step)));
      const a = nd.array(rows, { dtype, order });
      expect(a).toMatchObject({ shape: [2, 3], strides, size: 6, ndim: 2, dtype, order, isView: false });
      expect(a.data).toEqual(nd.array(inMemory, { dtype }).data);
      expect([a.toArray(), a.get([1, 0]), a.get([-2, -1])]).toEqual([rows, rows[1][0], rows[0][2]]);
      expect([a.astype("float32").order, a.copy().order]).toEqual([order, "c"]);
    }),
  );

  test(
    "is filled by zeros and full, over memory that was used before",
    scoped(() => {
      for (const length of [0, 3, 1000]) {
        for (const value of [7, 0]) {
          using a = value ? nd.full([length], value, { dtype }) : nd.zeros([length], { dtype });
          expect(a.toArray()).toEqual(Array(length).fill(elementOf(dtype, value)));
        }
      }
    }),
  );

  test(
    "keeps its extreme values through set and get, and set touches one element",
    scoped(() => {
      const a = nd.zeros([3], { dtype });
      const zero = elementOf(dtype, 0);
      for (const value of awkwardValues(dtype).toArray()) {
        a.set([1], value);
        expect([a.get(0), a.get(1), a.get(2), a.slice(1).item()]).toEqual([zero, value, zero, value]);
      }
    }),
  );
});

test.each([
  [1, "float64", []],
  [[], "float64", [0]],
  [[[], []], "float64", [2, 0]],
  [[true], "bool", [1]],
  [[true, 2], "float64", [2]],
  [[1n], "int64", [1]],
  [[1n, 2n ** 63n], "uint64", [2]],
  [new Uint8ClampedArray(2), "uint8", [2]],
  [Buffer.from("abc"), "uint8", [3]],
  [[new Float32Array(3), new Float32Array(3)], "float32", [2, 3]],
  [[new Int8Array(1), new Float32Array(1)], "float64", [2, 1]],
])(
  "%o makes %s of shape %j",
  scoped((data, dtype, shape) => expect(nd.array(data)).toMatchObject({ dtype, shape })),
);

test(
  "array and toTypedArray copy, and data does not",
  scoped(() => {
    const source = new Int16Array([9, 1, 2, 9]).subarray(1, 3);
    const a = nd.array(source);
    source[0] = 5;
    a.toTypedArray()[0] = 6;
    nd.array(a).set(0, 7);
    a.data[1] = 8;
    expect(a.toArray()).toEqual([1, 8]);
  }),
);

test(
  "a list of arrays, and a range given as two numbers, are errors that say what to write",
  scoped(() => {
    const v = nd.array([1, 2, 3]);
    expect(() => nd.array([v, v])).toThrow(ndError("dtype", /stack\(\)/));
    expect(() => v.slice(1, 3)).toThrow(ndError("index", /"start:stop"/));
  }),
);

test("a view too large to export in one piece comes out in row-major order", () => {
  const [rows, columns] = [3, 400_001];
  const values = new Int32Array(rows * columns).map((_, index) => index);
  using a = nd.array(values, { shape: [1, rows, columns], order: "f" });
  expect(a.toTypedArray().every((value, index) => value === index)).toBe(true);
});

test.each([
  ["shape", () => nd.array([[1, 2], [3]])],
  ["shape", () => nd.array([1, [2]])],
  ["shape", () => nd.array([[1], 2])],
  ["shape", () => nd.array([1, 2, 3], { shape: [2, 2] })],
  ["shape", () => nd.zeros([-1])],
  ["shape", () => nd.zeros([1.5])],
  ["shape", () => nd.zeros("3")],
  ["shape", () => nd.zeros([2]).item()],
  ["limit", () => nd.zeros(Array(33).fill(1))],
  ["dtype", () => nd.array(["1"])],
  ["dtype", () => nd.array([1, null])],
  ["dtype", () => nd.array(Array(2))],
  ["dtype", () => nd.array([256], { dtype: "uint8" })],
  ["dtype", () => nd.array([-1n, 2n ** 63n])],
  ["dtype", () => nd.full([2], NaN, { dtype: "int32" })],
  ["dtype", () => nd.zeros([2], { dtype: "toString" })],
  ["dtype", () => nd.zeros([2], { dtype: "int8" }).set(0, 128)],
  ["argument", () => nd.zeros([2], { order: "C" })],
  ["argument", () => nd.zeros([2], { type: "int8" })],
  ["argument", () => nd.copyTo([0], 1)],
  ["index", () => nd.zeros([2]).get([2])],
  ["index", () => nd.zeros([2]).get([-3])],
  ["index", () => nd.zeros([2]).set([0.5], 1)],
  ["index", () => nd.zeros([2, 2]).get([0])],
])(
  "bad input is a %s error: %s",
  scoped((code, misuse) => expect(misuse).toThrow(ndError(code))),
);
