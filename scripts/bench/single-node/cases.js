// Models of one node. Each file in ../operators/ exports `CASES`, a list of:
// - `name`, and `op`, which is as "Gemm" or "com.microsoft.QGemm";
// - `inputs(draw)`: the node's inputs in order, each `{ values, shape }` with a typed array, or null if it is absent.
//   `draw` is that of ../inputs.js. An input is fed at each run unless it is wrapped in `constant`;
// - if need be `attributes`, where a number is an integer unless it is written `{ float }`; `opset`; the count of
//   `outputs`; and the `tolerance` of ../agreement.js.
import { readdirSync } from "node:fs";
import { PbfWriter } from "pbf";
import { seededInputs } from "../inputs.js";

const FOLDER = new URL("../operators/", import.meta.url);

/** By typed array, the dtype and ONNX's code for it. */
const TYPES = new Map([
  [Float32Array, ["float32", 1]],
  [Uint8Array, ["uint8", 2]],
  [Int8Array, ["int8", 3]],
  [Int32Array, ["int32", 6]],
  [BigInt64Array, ["int64", 7]],
]);

export const constant = (input) => ({ ...input, isConstant: true });
export const asInt64 = ({ values, shape }) => ({ values: BigInt64Array.from(values, BigInt), shape });
export const integers = (...values) => constant(asInt64({ values, shape: [values.length] }));
export const floats = (...values) => constant({ values: Float32Array.from(values), shape: [values.length] });
export const scalar = (input) => ({ ...input, shape: [] });

export async function allCases() {
  const files = await Promise.all(readdirSync(FOLDER).map((file) => import(new URL(file, FOLDER))));
  return files.flatMap(({ CASES }) => CASES);
}

/** Fields are `[number, value]`: an integer, `{ float }`, a string, bytes, or the fields of a message. */
export function message(fields) {
  const writer = new PbfWriter();
  for (const [number, value] of fields) {
    if (typeof value === "number") writer.writeVarintField(number, value);
    else if (typeof value === "string") writer.writeStringField(number, value);
    else if ("float" in value) writer.writeFloatField(number, value.float);
    else writer.writeBytesField(number, value instanceof Uint8Array ? value : message(value));
  }
  return writer.finish();
}

export const repeated = (number, values) => values.map((value) => [number, value]);
const codeOf = (values) => TYPES.get(values.constructor)[1];

// biome-ignore format: the fields of each message on a line
export function attributeOf([name, value]) {
  if (typeof value === "number") return [[1, name], [20, 2], [3, value]];
  if (typeof value === "string") return [[1, name], [20, 3], [4, value]];
  return Array.isArray(value) ? [[1, name], [20, 7], ...repeated(8, value)] : [[1, name], [20, 1], [2, value]];
}

// biome-ignore format: the fields of each message on a line
export function tensorOf({ name, values, shape }) {
  return [...repeated(1, shape), [2, codeOf(values)], [8, name], [9, new Uint8Array(values.buffer)]];
}

// biome-ignore format: the fields of each message on a line
function portOf({ name, values, shape }) {
  return [[1, name], [2, [[1, [[1, codeOf(values)], [2, repeated(1, shape.map((extent) => [[1, extent]]))]]]]]];
}

/** A case's model as bytes, and its feeds as `{ name, dtype, values, shape }`. */
// biome-ignore format: the fields of each message on a line
export function modelOf({ op, inputs, attributes = {}, opset = 21, outputs = 1 }) {
  const [, domain = "", type] = /^(?:(.*)\.)?(.*)$/.exec(op);
  const named = inputs(seededInputs()).map((input, index) => ({ ...input, name: input ? `x${index}` : "" }));
  const fed = named.filter(({ name, isConstant }) => name && !isConstant);
  const results = Array.from({ length: outputs }, (_, index) => `y${index}`);
  const node = [
    ...repeated(1, named.map(({ name }) => name)), ...repeated(2, results), [4, type], [7, domain],
    ...repeated(5, Object.entries(attributes).map(attributeOf)),
  ];
  const graph = [
    [1, node], [2, type], ...repeated(5, named.filter(({ isConstant }) => isConstant).map(tensorOf)),
    ...repeated(11, fed.map(portOf)), ...repeated(12, results.map((name) => [[1, name]])),
  ];
  return {
    bytes: message([[1, 10], [7, graph], [8, [[2, opset]]], [8, [[1, "com.microsoft"], [2, 1]]]]),
    feeds: fed.map((input) => ({ ...input, dtype: TYPES.get(input.values.constructor)[0] })),
  };
}
