// Models of one node, run here and by onnxruntime-web. An input is `{ dtype, shape, data }`, or undefined if it is absent.
import { expect } from "vitest";
import * as nd from "../../../src/index.js";
import { usePeer } from "../../oracles/onnx-peer.js";
import { expectClose } from "../../support/helpers.js";
import { attribute, message, repeated, withSession } from "../models.js";

const CODES = { float32: 1, uint8: 2, int32: 6, int64: 7, bool: 9, float16: 10, uint4: 21, int4: 22 };
const CONTAINERS = { float32: Float32Array, int32: Int32Array, int64: BigInt64Array };

export const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);

export function input(dtype, shape, values) {
  return { dtype, shape, data: (CONTAINERS[dtype] ?? Uint8Array).from(values, dtype === "int64" ? BigInt : Number) };
}

/** A function that draws inputs from `low` up to `high`. */
export function drawing(random) {
  return (shape, low = -1, high = 1, dtype = "float32") => {
    const draw = () => low + (high - low) * random();
    const values = Array.from({ length: sizeOf(shape) }, dtype === "float32" ? draw : () => Math.floor(draw()));
    return input(dtype, shape, values);
  };
}

/** Makes an input a weight of the model. */
export const constant = (given) => given && { ...given, isConstant: true };

/** The same input in float16, if it is floats. */
export function halved(given) {
  if (given?.dtype !== "float32") return given;
  return { ...given, dtype: "float16", data: nd.scope(() => nd.array(given.data).astype("float16").data.slice()) };
}

function bytesOf({ dtype, data }) {
  if (!dtype.endsWith("int4")) return new Uint8Array(data.buffer);
  const length = Math.ceil(data.length / 2);
  return Uint8Array.from({ length }, (_, at) => (data[2 * at] & 15) | (data[2 * at + 1] << 4));
}

// biome-ignore format: the fields of each message on a line
const portOf = (name, dtype) => [[1, name], [2, [[1, [[1, CODES[dtype]]]]]]];

/** `outputs` are names, of which the empty ones are not wanted. */
// biome-ignore format: the fields of each message on a line
export function modelOf({ op, inputs, attributes = {}, outputs = ["y"], opset = 24 }) {
  const [, domain = "", type] = /^(?:(.*)\.)?(.*)$/.exec(op);
  const named = inputs.map((given, index) => ({ ...given, name: given ? `x${index}` : "" }));
  const fed = named.filter(({ name, isConstant }) => name && !isConstant);
  const weights = named.filter(({ isConstant }) => isConstant);
  const node = [
    ...repeated(1, named.map(({ name }) => name)), ...repeated(2, outputs), [4, type], [7, domain],
    ...repeated(5, Object.entries(attributes).map(attribute)),
  ];
  const graph = [
    [1, node], [2, type],
    ...weights.map((each) => [5, [...repeated(1, each.shape), [2, CODES[each.dtype]], [8, each.name], [9, bytesOf(each)]]]),
    ...fed.map(({ name, dtype }) => [11, portOf(name, dtype)]),
    // onnxruntime cannot infer the type of scores.
    ...outputs.filter(Boolean).map((name) => [12, name === "scores" ? portOf(name, "float32") : [[1, name]]]),
  ];
  return {
    bytes: message([[1, 10], [7, graph], [8, [[2, opset]]], [8, [[1, "com.microsoft"], [2, 1]]]]),
    feeds: Object.fromEntries(fed.map((each) => [each.name, each])),
  };
}

export function arraysOf(feeds) {
  const arrayOf = ({ dtype, shape, data }) => {
    const array = nd.zeros(shape, { dtype });
    array.data.set(data);
    return array;
  };
  return Object.fromEntries(Object.entries(feeds).map(([name, each]) => [name, arrayOf(each)]));
}

export function plainOf(arrays) {
  const plain = (array) => ({ dtype: array.dtype, shape: [...array.shape], data: array.toTypedArray() });
  return Object.fromEntries(Object.entries(arrays).map(([name, array]) => [name, plain(array)]));
}

/** The outputs of a second run, which meets dirty buffers. `hold` may lay each fed array out otherwise. */
export function run(node, hold = (array) => array) {
  const { bytes, feeds } = modelOf(node);
  return withSession(bytes, (session) => {
    const arrays = Object.fromEntries(Object.entries(arraysOf(feeds)).map(([name, array]) => [name, hold(array)]));
    session.run(arrays);
    return plainOf(session.run(arrays));
  });
}

/** `tolerance` is a share of each output's largest magnitude. */
export function expectOutputs(actual, expected, tolerance = 1e-5) {
  expect(Object.keys(actual).sort()).toEqual(Object.keys(expected).sort());
  for (const [name, { shape, data }] of Object.entries(expected)) {
    expect(actual[name].shape, name).toEqual(shape);
    const largest = data.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    expectClose(actual[name].data, data, tolerance * largest);
  }
}

export async function expectAsPeer(context, node, tolerance) {
  const { bytes, feeds } = modelOf(node);
  const [expected] = await usePeer(context)(bytes, feeds);
  expectOutputs(await run(node), expected, tolerance);
}

/** The node in float16 gives about what it gives in float32. */
export async function expectHalvesAgree(node) {
  const halves = await run({ ...node, inputs: node.inputs.map(halved) });
  expect(halves.y.dtype).toBe("float16");
  expectOutputs(halves, await run(node), 5e-3);
}
