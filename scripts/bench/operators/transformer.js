// The operators of transformers, at sizes from an encoder and from a small decoder.
import { asInt64, constant } from "../single-node/cases.js";

const WIDTH = 768;
const HEADS = 12;
const TOKENS = [1, 128, WIDTH];
const SPLIT = [1, HEADS, 128, 64];

/** `inputs` gets functions for floats that are fed and for weights, and then `draw`. */
function node(name, inputs, attributes, rest) {
  const shaped = (draw) => {
    const fed = (...shape) => draw(Float32Array, shape);
    return inputs(fed, (...shape) => constant(fed(...shape)), draw);
  };
  return { name, op: name.split(",")[0], inputs: shaped, attributes, ...rest };
}

const int32s = (...values) => ({ values: Int32Array.from(values), shape: [values.length] });
const places = (draw, shape, extent) => asInt64(draw(Int32Array, shape, 0, extent));

function blockProduct(rows, bits, level) {
  const [K, N] = [WIDTH, 2048];
  const inputs = (fed, weights, draw) => [
    fed(1, rows, K),
    constant(draw(Uint8Array, [N, K / 32, 4 * bits], 0, 256)),
    weights(N, K / 32),
  ];
  const attributes = { K, N, bits, block_size: 32, accuracy_level: level };
  const name = `com.microsoft.MatMulNBits, ${rows} by ${bits} bits, level ${level}`;
  return node(name, inputs, attributes, level === 4 ? { tolerance: 0.02 } : {});
}

function grouped(name, tokens, past) {
  const inputs = (fed, weights) => [
    ...[WIDTH, 256, 256].map((width) => fed(1, tokens, width)),
    ...[fed(1, 4, past, 64), fed(1, 4, past, 64), int32s(past + tokens - 1), int32s(past + tokens)],
    ...[weights(512, 32), weights(512, 32)],
  ];
  const attributes = { num_heads: HEADS, kv_num_heads: 4, do_rotary: 1 };
  return node(`com.microsoft.GroupQueryAttention, ${name}`, inputs, attributes, { outputs: 3 });
}

export const CASES = [
  ...[1, 64].flatMap((rows) => [blockProduct(rows, 4, 0), blockProduct(rows, 4, 4), blockProduct(rows, 8, 4)]),
  node(
    "com.microsoft.GatherBlockQuantized",
    (_, weights, draw) => [
      constant(draw(Uint8Array, [4000, WIDTH / 2], 0, 256)),
      places(draw, [1, 128], 4000),
      weights(4000, WIDTH / 32),
    ],
    { block_size: 32 },
  ),
  grouped("a prompt", 128, 0),
  grouped("a token after a past from outside", 1, 256),
  node("Attention", (fed) => [fed(...SPLIT), fed(...SPLIT), fed(...SPLIT), fed(128, 128)], {}, { opset: 23 }),
  node("com.microsoft.MultiHeadAttention", (fed) => [fed(...TOKENS), fed(...TOKENS), fed(...TOKENS)], {
    num_heads: HEADS,
  }),
  node(
    "com.microsoft.Attention",
    (fed, weights) => [fed(...TOKENS), weights(WIDTH, 3 * WIDTH), weights(3 * WIDTH), int32s(100)],
    { num_heads: HEADS },
    { tolerance: 1e-3 },
  ),
  node("RotaryEmbedding", (fed) => [fed(...SPLIT), fed(1, 128, 32), fed(1, 128, 32)], {}, { opset: 23 }),
  node("com.microsoft.RotaryEmbedding", (fed, weights, draw) => [
    fed(...TOKENS),
    places(draw, [1, 128], 512),
    weights(512, 32),
    weights(512, 32),
  ]),
  node(
    "TensorScatter",
    (fed, _, draw) => [fed(1, 4, 512, 64), fed(1, 4, 16, 64), places(draw, [1], 400)],
    {},
    { opset: 24 },
  ),
  node("SimplifiedLayerNormalization", (fed, weights) => [fed(...TOKENS), weights(WIDTH)]),
  node("com.microsoft.SkipSimplifiedLayerNormalization", (fed, weights) => [
    fed(...TOKENS),
    fed(...TOKENS),
    weights(WIDTH),
  ]),
  node("com.microsoft.SkipLayerNormalization", (fed, weights) => [
    fed(...TOKENS),
    fed(...TOKENS),
    weights(WIDTH),
    weights(WIDTH),
    weights(WIDTH),
  ]),
  node(
    "com.microsoft.EmbedLayerNormalization",
    (_, weights, draw) => [
      ...[4000, 2].map((extent) => draw(Int32Array, [1, 128], 0, extent)),
      ...[4000, 512, 2].map((rows) => weights(rows, WIDTH)),
      ...[weights(WIDTH), weights(WIDTH)],
    ],
    {},
    { outputs: 2 },
  ),
  node(
    "com.microsoft.LinearAttention",
    (fed, _, draw) => [
      ...[fed(1, 64, 512), draw(Float32Array, [1, 64, 512], -0.1, 0.1), fed(1, 64, 512), fed(1, 4, 128, 128)],
      ...[draw(Float32Array, [1, 64, 4], -1, 0), draw(Float32Array, [1, 64, 4], 0, 1)],
    ],
    { q_num_heads: 4, kv_num_heads: 4 },
    { outputs: 2 },
  ),
];
