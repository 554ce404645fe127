import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { Tensor } from "../../src/ort/index.js";
import { ndError } from "../support/helpers.js";
import { onnxruntimeWeb } from "./peer.js";

const TYPED = [Float32Array, Float64Array, Int8Array, Int16Array, Int32Array, Uint8Array, Uint8ClampedArray]
  .concat(Uint16Array, Uint32Array)
  .map((Class) => Class.of(1, 2))
  .concat([BigInt64Array.of(1n, 2n), BigUint64Array.of(1n, 2n)]);
const DATA = [
  ...TYPED,
  [1, 2],
  [1.5, -2],
  [1n, 2n],
  [true, false],
  ["a", "b"],
  [],
  new ArrayBuffer(8),
  null,
  undefined,
];
const TYPES = "float32 float64 float16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool string complex64 float";
const DIMS = [undefined, [2], [1, 2, 1], [], [3], [0], [-1, -2], [0.5, 4], ["2"], 2];

test("the constructor takes, refuses and copies just what onnxruntime-web's does", (context) => {
  const outcomeOf = (Class, values) => {
    try {
      const { type, dims, size, data, location } = new Class(...values);
      return { type, dims, size, data, location, isCopy: !values.includes(data) };
    } catch {
      return "refused";
    }
  };
  const theirs = onnxruntimeWeb(context).Tensor;
  const calls = DATA.flatMap((data) =>
    DIMS.flatMap((dims) => [[data, dims], ...TYPES.split(" ").map((type) => [type, data, dims])]),
  );
  expect(calls.filter((values) => outcomeOf(theirs, values) !== "refused").length).toBeGreaterThan(200);
  for (const values of calls) expect([values, outcomeOf(Tensor, values)]).toEqual([values, outcomeOf(theirs, values)]);
});

test("a refusal names its cause", () => {
  expect(() => new Tensor("float32", new Float32Array(3), [2, 2])).toThrow(ndError("shape", /4 elements.* length 3/));
  expect(() => new Tensor("int64", new Int32Array(1))).toThrow(
    ndError("dtype", /must be a BigInt64Array, got an Int32/),
  );
  expect(() => new Tensor([1, 2])).toThrow(ndError("argument", /give it first/));
  expect(() => new Tensor("int4", [1, 2])).toThrow(ndError("dtype", /bits/));
  expect(() => Tensor.fromGpuBuffer({}, { dims: [1] })).toThrow(ndError("unsupported", /CPU/));
  expect(() => new Tensor(new Float32Array(3), [1, 3, 1, 1]).toImageData()).toThrow(ndError("unsupported", /canvas/));
});

test("it takes a typed array of another realm, as under Jest", () => {
  const data = runInNewContext("Float32Array.of(1, 2)");
  expect([new Tensor(data).type, new Tensor("float32", data).data === data]).toEqual(["float32", true]);
});

test("reshape shares the data, and dispose affects only its own tensor", async () => {
  const first = new Tensor("int32", [1, 2, 3, 4]);
  const second = first.reshape([2, 2]);
  expect(second.data).toBe(first.data);
  expect(() => first.reshape([3])).toThrow(ndError("shape"));
  first.dispose();
  expect([first.location, second.location, second instanceof Tensor]).toEqual(["none", "cpu", true]);
  expect(() => first.data).toThrow(ndError("disposed"));
  expect([await second.getData(), second.dims]).toEqual([Int32Array.of(1, 2, 3, 4), [2, 2]]);
});

test("a tensor that is posted to another thread has what onnxruntime's has", () => {
  const expected = { type: "float32", dims: [1], size: 1, cpuData: Float32Array.of(7) };
  expect(structuredClone(new Tensor(Float32Array.of(7)))).toEqual(expected);
});
