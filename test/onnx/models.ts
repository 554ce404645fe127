// Writes small ONNX files for tests.
import { PbfWriter } from "pbf";
import * as nd from "../../src/index.js";
import { loadOnnx } from "../../src/onnx/index.js";

const TYPE_CODES = {
  float32: 1,
  uint8: 2,
  int8: 3,
  int32: 6,
  int64: 7,
  string: 8,
  bool: 9,
  float16: 10,
  float64: 11,
  bfloat16: 16,
};
const CONTAINERS = {
  float32: Float32Array,
  uint8: Uint8Array,
  int8: Int8Array,
  int32: Int32Array,
  int64: BigInt64Array,
  bool: Uint8Array,
  float64: Float64Array,
};

/** Fields are `[number, value]`: an integer, `{ float }`, a string, bytes, or the fields of a message. */
export function message(fields) {
  const writer = new PbfWriter();
  for (const [number, value] of fields) {
    if (value === undefined) continue;
    if (typeof value === "number") writer.writeVarintField(number, value);
    else if (typeof value === "string") writer.writeStringField(number, value);
    else if ("float" in value) writer.writeFloatField(number, value.float);
    else writer.writeBytesField(number, value instanceof Uint8Array ? value : message(value));
  }
  return writer.finish();
}

export function repeated(number, values = []) {
  return values.map((value) => [number, value]);
}

export function tensor(dtype, shape, values) {
  const elements = CONTAINERS[dtype].from(values, dtype === "int64" ? BigInt : Number);
  return { tensor: [...repeated(1, shape), [2, TYPE_CODES[dtype]], [9, new Uint8Array(elements.buffer)]] };
}

export const scalar = (value) => tensor("float32", [], [value]);
export const integers = (...values) => tensor("int64", [values.length], values);

export function randomTensor(random, shape, low = -1, high = 1, dtype = "float32") {
  const length = shape.reduce((a, b) => a * b, 1);
  return tensor(
    dtype,
    shape,
    Array.from({ length }, () => low + (high - low) * random()),
  );
}

export function externalTensor(shape, entries) {
  const pairs = Object.entries(entries).map(([key, value]) => [
    [1, key],
    [2, String(value)],
  ]);
  return { tensor: [...repeated(1, shape), [2, TYPE_CODES.float32], ...repeated(13, pairs), [14, 1]] };
}

/** An attribute's type code, and the fields that hold its value. */
function typedValue(value) {
  if (typeof value === "number") return [2, [[3, value]]];
  if (typeof value === "string") return [3, [[4, value]]];
  if (Array.isArray(value)) return [7, repeated(8, value)];
  if ("float" in value) return [1, [[2, value]]];
  if ("tensor" in value) return [4, [[5, value.tensor]]];
  if ("strings" in value) return [8, repeated(9, value.strings)];
  if ("floats" in value) return [6, value.floats.map((float) => [7, { float }])];
  return [5, [[6, graph(value)]]];
}

// biome-ignore format: the fields of each message on a line
export function attribute([name, value]) {
  if (value.reference) return [[1, name], [21, value.reference]];
  const [type, fields] = typedValue(value);
  return [[1, name], [20, type], ...fields];
}

/** A node is written `"y, z = Op a b"`, alone or in a list with its attributes. `_` is an absent input. */
function node(given) {
  const [text, attributes = {}] = [given].flat();
  const [outputs, call] = text.split(" = ");
  const [type, ...inputs] = call.split(" ");
  const [, domain, opType] = /^(?:(.*)\.)?(.*)$/.exec(type);
  return [
    ...repeated(
      1,
      inputs.map((name) => (name === "_" ? "" : name)),
    ),
    ...repeated(2, outputs.split(", ")),
    [4, opType],
    ...repeated(5, Object.entries(attributes).map(attribute)),
    [7, domain],
  ];
}

function port([name, [dtype, shape]]) {
  const dims = shape?.map((extent) => [[typeof extent === "string" ? 2 : 1, extent]]);
  return [
    [1, name],
    [
      2,
      [
        [
          1,
          [
            [1, TYPE_CODES[dtype]],
            [2, dims && repeated(1, dims)],
          ],
        ],
      ],
    ],
  ];
}

function graph({ nodes = [], inputs = {}, weights = {}, outputs = ["y"] }) {
  return [
    ...repeated(1, nodes.map(node)),
    ...repeated(
      5,
      Object.entries(weights).map(([name, { tensor }]) => [...tensor, [8, name]]),
    ),
    ...repeated(11, Object.entries(inputs).map(port)),
    ...repeated(
      12,
      outputs.map((name) => [[1, name]]),
    ),
  ];
}

/** Of the domain `local`. */
function localFunction([name, { inputs = ["x"], outputs = ["y"], nodes, defaults = {} }]) {
  const fields = [[1, name], [10, "local"], ...repeated(4, inputs), ...repeated(5, outputs)];
  return [...fields, ...repeated(7, nodes.map(node)), ...repeated(11, Object.entries(defaults).map(attribute))];
}

/** By default it has the float32 input `x` of any shape, and the output `y`. */
export function model({ opset = 17, inputs = { x: ["float32"] }, functions = {}, ...rest }) {
  return message([
    [1, 8],
    [7, graph({ inputs, ...rest })],
    [8, [[2, opset]]],
    [
      8,
      [
        [1, "com.microsoft"],
        [2, 1],
      ],
    ],
    ...repeated(25, Object.entries(functions).map(localFunction)),
  ]);
}

/** Runs `use` in a scope, on a session of a model. */
export async function withSession(source, use, options = {}) {
  using loaded = await loadOnnx(source, options);
  using session = new nd.Session(loaded);
  return nd.scope(() => use(session, loaded));
}

/** The nodes of a loaded graph. A profile would not do, since the planner joins elementwise nodes as well. */
export const namesIn = (loaded) => loaded.definitionFor("test").nodes.map(({ work }) => work.name);

export function floats(data, shape) {
  return nd.array(data, { dtype: "float32", shape });
}
