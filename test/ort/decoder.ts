// A tiny 4-bit decoder with random weights, as the files of a repository of models.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeDecoder } from "../../scripts/bench/decoder/model.js";

export const DECODER = { width: 64, hidden: 64, layers: 2, heads: 4, keyHeads: 2, vocabulary: 64, accuracyLevel: 0 };
const { width, layers, heads, keyHeads, vocabulary } = DECODER;

export const CACHE_NAMES = Array.from({ length: layers }, (_, layer) => [`${layer}.key`, `${layer}.value`]).flat();
export const cacheDims = (length) => [1, keyHeads, length, width / heads];
export const decoderModel = () => writeDecoder(DECODER);

/** Writes it to `folder` as @huggingface/transformers expects it. Its words are "w1" to "w63". */
export function writeRepository(folder) {
  const vocab = Object.fromEntries(Array.from({ length: vocabulary }, (_, id) => [`w${id}`, id]));
  const files = {
    "config.json": {
      model_type: "llama",
      hidden_size: width,
      num_hidden_layers: layers,
      num_attention_heads: heads,
      num_key_value_heads: keyHeads,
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
