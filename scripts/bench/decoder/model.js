// A decoder in the style of Llama with random 4-bit weights, in the operators that onnxruntime-genai publishes it in.
import { seededInputs } from "../inputs.js";
import { attributeOf, message, repeated, tensorOf } from "../single-node/cases.js";

const [FLOAT, INT32, INT64] = [1, 6, 7];
const BLOCK_SIZE = 32;
const POSITIONS = 2048;
const EPSILON = { epsilon: { float: 1e-5 } };

/** The fields of a graph, as its nodes are added. */
class Writer {
  fields = [[2, "decoder"]];

  /** Returns the weight's name. */
  weight(tensor) {
    const name = `weight${this.fields.length}`;
    this.fields.push([5, tensorOf({ ...tensor, name })]);
    return name;
  }

  /** Returns the name of the first output. */
  node(op, inputs, attributes = {}, outputs = [`value${this.fields.length}`]) {
    const [, domain = "", type] = /^(?:(.*)\.)?(.*)$/.exec(op);
    const settings = repeated(5, Object.entries(attributes).map(attributeOf));
    this.fields.push([1, [...repeated(1, inputs), ...repeated(2, outputs), [4, type], [7, domain], ...settings]]);
    return outputs[0];
  }

  input(name, type, shape) {
    return this.#port(11, name, type, shape);
  }

  output(name, shape) {
    return this.#port(12, name, FLOAT, shape);
  }

  // biome-ignore format: the fields of each message on a line
  #port(field, name, type, shape) {
    const extents = shape.map((extent) => [1, [[typeof extent === "string" ? 2 : 1, extent]]]);
    this.fields.push([field, [[1, name], [2, [[1, [[1, type], [2, extents]]]]]]]);
    return name;
  }
}

/** The model's bytes. Its inputs and outputs have the names that transformers.js expects. */
export function writeDecoder({ width, hidden, layers, heads, keyHeads, vocabulary, accuracyLevel }) {
  const graph = new Writer();
  const draw = seededInputs();
  const size = width / heads;
  const gains = () => graph.weight(draw(Float32Array, [width], 0.8, 1.2));
  const project = (x, K, N, outputs) => {
    const nibbles = draw(Uint8Array, [N, K / BLOCK_SIZE, BLOCK_SIZE / 2], 0, 225);
    // Each is from 1 to 15, so that the weights have a mean of zero.
    nibbles.values = nibbles.values.map((pair) => 1 + (pair % 15) + 16 * (1 + Math.floor(pair / 15)));
    const scales = draw(Float32Array, [(N * K) / BLOCK_SIZE], 0.1 / Math.sqrt(K), 0.3 / Math.sqrt(K));
    const attributes = { K, N, bits: 4, block_size: BLOCK_SIZE, accuracy_level: accuracyLevel };
    return graph.node(
      "com.microsoft.MatMulNBits",
      [x, graph.weight(nibbles), graph.weight(scales)],
      attributes,
      outputs,
    );
  };
  const angles = [Math.cos, Math.sin].map((wave) => {
    const angleOf = (at) => Math.floor((2 * at) / size) / 1e4 ** (((2 * at) % size) / size);
    const values = Float32Array.from({ length: (POSITIONS * size) / 2 }, (_, at) => wave(angleOf(at)));
    return graph.weight({ values, shape: [POSITIONS, size / 2] });
  });

  const tokens = graph.input("input_ids", INT64, ["batch_size", "sequence_length"]);
  const mask = graph.input("attention_mask", INT64, ["batch_size", "total_sequence_length"]);
  const [one, listOfOne] = [[], [1]].map((shape) => graph.weight({ values: BigInt64Array.of(1n), shape }));
  const lengths = [
    graph.node("Sub", [graph.node("ReduceSum", [mask, listOfOne]), listOfOne]),
    graph.node("Gather", [graph.node("Shape", [mask]), one]),
  ].map((length) => graph.node("Cast", [length], { to: INT32 }));

  let stream = graph.node("Gather", [graph.weight(draw(Float32Array, [vocabulary, width], -1.7, 1.7)), tokens]);
  let x = graph.node("SimplifiedLayerNormalization", [stream, gains()], { axis: -1, ...EPSILON });
  const addToStream = (change) => {
    const inputs = [stream, change, gains()];
    stream = `${change}.sum`;
    x = graph.node("com.microsoft.SkipSimplifiedLayerNormalization", inputs, EPSILON, [
      `${change}.norm`,
      "",
      "",
      stream,
    ]);
  };
  for (let layer = 0; layer < layers; layer++) {
    const parts = [`${layer}.key`, `${layer}.value`];
    const shapeOf = (length) => ["batch_size", keyHeads, length, size];
    const past = parts.map((part) => graph.input(`past_key_values.${part}`, FLOAT, shapeOf("past_sequence_length")));
    const present = parts.map((part) => graph.output(`present.${part}`, shapeOf("total_sequence_length")));
    const inputs = [...[heads, keyHeads, keyHeads].map((count) => project(x, width, count * size)), ...past];
    const attended = graph.node(
      "com.microsoft.GroupQueryAttention",
      [...inputs, ...lengths, ...angles],
      { num_heads: heads, kv_num_heads: keyHeads, do_rotary: 1 },
      [`attended${layer}`, ...present],
    );
    addToStream(project(attended, width, width));
    const gate = project(x, width, hidden);
    const swish = graph.node("Mul", [gate, graph.node("Sigmoid", [gate])]);
    addToStream(project(graph.node("Mul", [swish, project(x, width, hidden)]), hidden, width));
  }
  project(x, width, vocabulary, [graph.output("logits", ["batch_size", "sequence_length", vocabulary])]);
  // biome-ignore format: the fields of each message on a line
  return message([[1, 8], [7, graph.fields], [8, [[2, 14]]], [8, [[1, "com.microsoft"], [2, 1]]]]);
}
