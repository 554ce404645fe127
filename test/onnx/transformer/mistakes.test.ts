// An input of the wrong shape or dtype, or one that is left out, gives a result or one of our own errors.
import { expect, test } from "vitest";
import { effort, SEED } from "../../support/effort.js";
import { seeded } from "../../support/helpers.js";
import { drawing, input, run } from "./nodes.js";

const random = seeded(SEED);
const draw = drawing(random);
const pick = (choices) => choices[Math.floor(random() * choices.length)];
const f = (...shape) => draw(shape);
const bytes = (...shape) => draw(shape, 0, 256, "uint8");
const counts = (dtype, ...shape) => draw(shape, 0, 2, dtype);
const [x, heads, row, table, _] = [f(2, 3, 8), f(2, 2, 3, 4), f(8), f(9, 2), undefined];
const lengths = [input("int32", [2], [5, 4]), input("int32", [], [6])];

// biome-ignore format: the attributes, the number of outputs and the inputs of each operator
const NODES = {
  Attention: [{ q_num_heads: 2, kv_num_heads: 2 }, 4, [x, x, x, f(3, 6), heads, heads, counts("int64", 2)]],
  RotaryEmbedding: [{ num_heads: 2 }, 1, [x, table, table, counts("int64", 2, 3)]],
  TensorScatter: [{}, 1, [x, f(2, 1, 8), counts("int64", 2)]],
  SimplifiedLayerNormalization: [{}, 2, [x, row]],
  "com.microsoft.Attention": [{ num_heads: 2 }, 2, [x, f(8, 24), f(24), counts("int32", 2), f(2, 2, 2, 3, 4), f(1, 2, 3, 6)]],
  "com.microsoft.EmbedLayerNormalization": [{}, 3, [counts("int32", 2, 3), counts("int32", 2, 3), f(2, 8), f(3, 8), f(2, 8), row, row, counts("int32", 2, 3)]],
  "com.microsoft.GatherBlockQuantized": [{ block_size: 16 }, 1, [bytes(2, 16), counts("int32", 3), f(2, 2), bytes(2, 1)]],
  "com.microsoft.GroupQueryAttention": [{ num_heads: 2, kv_num_heads: 2, do_rotary: 1 }, 3, [x, x, x, heads, heads, ...lengths, table, table, counts("int64", 2, 3), f(1, 1, 3, 6), f(2)]],
  "com.microsoft.LinearAttention": [{ q_num_heads: 2, kv_num_heads: 2 }, 2, [x, x, x, f(2, 2, 4, 4), x, f(2, 3, 1)]],
  "com.microsoft.MatMulNBits": [{ K: 8, N: 3, block_size: 16 }, 1, [x, bytes(3, 1, 8), f(3), bytes(3), _, f(3)]],
  "com.microsoft.MultiHeadAttention": [{ num_heads: 2 }, 4, [x, x, x, f(24), counts("int32", 2, 6), f(1, 2, 3, 6), heads, heads]],
  "com.microsoft.RotaryEmbedding": [{}, 1, [x, counts("int64", 1), table, table]],
  "com.microsoft.SkipLayerNormalization": [{}, 4, [x, x, row, row, row]],
  "com.microsoft.SkipSimplifiedLayerNormalization": [{}, 4, [x, x, row, row]],
};

function spoilt({ dtype, shape }) {
  const some = (extents, type = dtype) => draw(extents, 0, 2, type);
  const extents = shape.flatMap((extent, axis) => [0, 1, extent + 1].map((other) => shape.with(axis, other)));
  const ranks = [[], shape.slice(1), [...shape, 1], [1, ...shape], [2, 2, ...shape]];
  const dtypes = ["float32", "int64", "bool"].map((other) => some(shape, other));
  return [undefined, ...dtypes, ...[...extents, ...ranks].map((each) => some(each))];
}

test.for(Object.entries(NODES))("%s", async ([op, [attributes, count, inputs]]) => {
  const node = { op, attributes, inputs, outputs: ["y", "b", "c", "d"].slice(0, count) };
  await run(node);
  const mistakes = inputs.flatMap((given, at) => (given ? spoilt(given).map((other) => [at, other]) : []));
  const faults = [];
  for (const [at, other] of effort(
    Array.from({ length: 25 }, () => pick(mistakes)),
    mistakes,
  )) {
    await run({ ...node, inputs: inputs.with(at, other) }).catch((error) => {
      if (error.name !== "NdError" || error.code === "internal") {
        faults.push(`input ${at} of ${other?.dtype} [${other?.shape}]: ${error.stack.split("\n", 3).join()}`);
      }
    });
  }
  expect(faults).toEqual([]);
});
