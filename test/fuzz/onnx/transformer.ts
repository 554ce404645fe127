// Sound models of attention, and of the layers around it.
import { bytes, chain, floats, giving, indices, microsoft, scalar, single } from "./parts.js";

const [X, HEADS, ROW, ANGLES] = [floats(2, 3, 8), floats(2, 2, 3, 4), floats(8), floats(9, 2)];
const TOKENS = indices("int32", 2, 3);
const LENGTHS = [
  { dtype: "int32", shape: [2], values: [5] },
  { dtype: "int32", shape: [], values: [6] },
];
const TWO_HEADS = { q_num_heads: 2, kv_num_heads: 2 };
const BYTES = [2, 3, 2].map((rows) => bytes("uint8", rows, 8));

// biome-ignore format: a model to a line
export const TRANSFORMER = [
  single("Attention", [X, X, X, floats(3, 6), HEADS, HEADS], { ...TWO_HEADS, is_causal: 1, qk_matmul_output_mode: 3 }, giving(4, 24)),
  single("Attention", [HEADS, floats(2, 1, 17, 4), floats(2, 1, 17, 5), null, null, null, indices("int64", 2)], { softcap: { float: 2 } }, giving(1, 24)),
  single("RotaryEmbedding", [X, ANGLES, ANGLES, indices("int64", 2, 3)], { num_heads: 2, interleaved: 0, rotary_embedding_dim: 4 }, giving(1, 23)),
  single("TensorScatter", [X, floats(2, 1, 8), indices("int64", 2)], { axis: 1, mode: "circular" }, giving(1, 24)),
  single("LinearAttention", [X, X, X, floats(2, 2, 4, 4), X, floats(2, 3, 1)], TWO_HEADS, giving(2, 27)),
  single("SimplifiedLayerNormalization", [X, ROW], { axis: -1 }, giving(2)),
  microsoft("Attention", [X, floats(8, 24), floats(24), indices("int32", 2), floats(2, 2, 2, 3, 4), floats(1, 2, 3, 6)], { num_heads: 2, unidirectional: 1 }, giving(2)),
  microsoft("MultiHeadAttention", [X, X, X, floats(24), indices("int32", 2, 6), floats(1, 2, 3, 6), HEADS, HEADS], { num_heads: 2 }, giving(4)),
  microsoft("GroupQueryAttention", [X, X, X, HEADS, HEADS, ...LENGTHS, ANGLES, ANGLES], { num_heads: 2, kv_num_heads: 2, do_rotary: 1, local_window_size: 4 }, giving(3)),
  microsoft("GroupQueryAttention", [floats(2, 3, 24), null, null, HEADS, HEADS, { ...LENGTHS[0], values: [5, 4] }, LENGTHS[1], null, null, null, floats(1, 1, 3, 6), floats(2)], { num_heads: 2, kv_num_heads: 2 }, giving(3)),
  microsoft("LinearAttention", [X, X, X], { ...TWO_HEADS, update_rule: "linear" }, giving(2)),
  microsoft("RotaryEmbedding", [X, indices("int64", 1), ANGLES, ANGLES], { interleaved: 1 }),
  microsoft("EmbedLayerNormalization", [TOKENS, TOKENS, floats(2, 8), floats(3, 8), floats(2, 8), ROW, ROW, TOKENS], {}, giving(3)),
  microsoft("QEmbedLayerNormalization", [TOKENS, TOKENS, ...BYTES, bytes("uint8", 8), bytes("uint8", 8), TOKENS, ...Array(5).fill(scalar(0.5)), ...Array(5).fill(bytes("uint8"))], {}, giving(2)),
  microsoft("SkipLayerNormalization", [X, X, ROW, ROW, ROW], {}, giving(4)),
  microsoft("SkipSimplifiedLayerNormalization", [X, X, ROW, ROW], {}, giving(4)),
  microsoft("GatherBlockQuantized", [bytes("uint8", 2, 16), indices("int32", 3), floats(2, 2), bytes("uint8", 2, 1)], { block_size: 16, bits: 4, gather_axis: 0, quantize_axis: 1 }),
  microsoft("MatMulNBits", [X, bytes("uint8", 3, 1, 8), floats(3), bytes("uint8", 3), null, floats(3)], { K: 8, N: 3, block_size: 16, bits: 4 }),
  microsoft("MatMulNBits", [floats(9, 64), bytes("uint8", 17, 2, 32), floats(34)], { K: 64, N: 17, block_size: 32, bits: 8, accuracy_level: 4 }),
  chain(
    { x: HEADS, k: floats(2, 2, 4, 5), v: floats(2, 2, 5, 4), scale: scalar(0.5), mask: floats(3, 5) },
    "s = MatMul x k", "t = Mul s scale", "m = Add t mask", ["p = Softmax m", { axis: -1 }], "y = MatMul p v",
  ),
];
