// A tiny 4-bit decoder with random weights, as the files of a repository of models.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { integers, model, randomTensor, tensor } from "../onnx/models.js";
import { seeded } from "../support/seeded.js";

export const DECODER = { width: 64, layers: 2, heads: 4, cacheHeads: 2, headSize: 16, vocabulary: 64, positions: 512 };
const { width, layers, heads, cacheHeads, headSize, vocabulary, positions } = DECODER;

export const CACHE_NAMES = Array.from({ length: layers }, (_, layer) => [`${layer}.key`, `${layer}.value`]).flat();

/** In the form that onnxruntime-genai's builder publishes. */
export function decoderModel() {
  const random = seeded(1);
  const angles = Array.from({ length: (positions * headSize) / 2 }, (_, at) => {
    const [position, pair] = [Math.floor(at / (headSize / 2)), at % (headSize / 2)];
    return position * 1e4 ** ((-2 * pair) / headSize);
  });
  const table = (wave) => tensor("float32", [positions, headSize / 2], angles.map(wave));
  const weights = {
    embeddings: randomTensor(random, [vocabulary, width]),
    gain: randomTensor(random, [width], 0.8, 1.2),
    cos: table(Math.cos),
    sin: table(Math.sin),
    one: integers(1),
    second: tensor("int64", [], [1]),
  };
  const nodes = [
    "seen = ReduceSum attention_mask one",
    "before = Sub seen one",
    ["last = Cast before", { to: 6 }],
    "extents = Shape attention_mask",
    "length = Gather extents second",
    ["total = Cast length", { to: 6 }],
    "x0 = Gather embeddings input_ids",
    ["h0 = SimplifiedLayerNormalization x0 gain", { axis: -1, epsilon: { float: 1e-5 } }],
  ];
  const dense = (output, input, N) => {
    weights[`${output}.bits`] = randomTensor(random, [N, width / 32, 16], 0, 256, "uint8");
    weights[`${output}.scales`] = randomTensor(random, [(N * width) / 32], 0.02, 0.06);
    const attributes = { K: width, N, bits: 4, block_size: 32 };
    nodes.push([`${output} = com.microsoft.MatMulNBits ${input} ${output}.bits ${output}.scales`, attributes]);
    return output;
  };
  for (let at = 0; at < layers; at++) {
    const projected = Object.entries({ q: heads, k: cacheHeads, v: cacheHeads })
      .map(([name, count]) => dense(`${name}${at}`, `h${at}`, count * headSize))
      .join(" ");
    const [past, present] = [`past_key_values.${at}`, `present.${at}`].map((name) => [`${name}.key`, `${name}.value`]);
    nodes.push([
      `a${at}, ${present.join(", ")} = com.microsoft.GroupQueryAttention ${projected} ${past.join(" ")} last total cos sin`,
      { num_heads: heads, kv_num_heads: cacheHeads, do_rotary: 1 },
    ]);
    const mixed = dense(`o${at}`, `a${at}`, width);
    nodes.push([
      `h${at + 1}, , , x${at + 1} = com.microsoft.SkipSimplifiedLayerNormalization x${at} ${mixed} gain`,
      { epsilon: { float: 1e-5 } },
    ]);
  }
  dense("logits", `h${layers}`, vocabulary);
  const cache = ["float32", ["batch_size", cacheHeads, "past_sequence_length", headSize]];
  const inputs = {
    input_ids: ["int64", ["batch_size", "sequence_length"]],
    attention_mask: ["int64", ["batch_size", "total_sequence_length"]],
    ...Object.fromEntries(CACHE_NAMES.map((name) => [`past_key_values.${name}`, cache])),
  };
  return model({
    opset: 14,
    nodes,
    weights,
    inputs,
    outputs: ["logits", ...CACHE_NAMES.map((name) => `present.${name}`)],
  });
}

/** Writes it to `folder` as @huggingface/transformers expects it. Its words are "w1" to "w63". */
export function writeDecoder(folder) {
  const vocab = Object.fromEntries(Array.from({ length: vocabulary }, (_, id) => [`w${id}`, id]));
  const files = {
    "config.json": {
      model_type: "llama",
      hidden_size: width,
      num_hidden_layers: layers,
      num_attention_heads: heads,
      num_key_value_heads: cacheHeads,
      vocab_size: vocabulary,
    },
    "generation_config.json": { pad_token_id: 0 },
    "tokenizer_config.json": { tokenizer_class: "PreTrainedTokenizer", pad_token: "w0" },
    "tokenizer.json": {
      added_tokens: [],
      normalizer: null,
      pre_tokenizer: { type: "WhitespaceSplit" },
      post_processor: null,
      decoder: { type: "WordPiece", prefix: "##" },
      model: { type: "WordPiece", vocab, unk_token: "w0", continuing_subword_prefix: "##" },
    },
  };
  mkdirSync(join(folder, "onnx"), { recursive: true });
  writeFileSync(join(folder, "onnx/model_q4.onnx"), decoderModel());
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(content));
}
