// The standard operator Attention.
import { ScoreStage } from "../../../assembly/abi/transformer.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { full, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { castTo, checkExactly, checkRank } from "../../nn/operands.js";
import { attention } from "../../nn/transformer/attention.js";
import { extendCache } from "../../nn/transformer/cache.js";
import { splitHeads } from "../../nn/transformer/heads.js";
import { clip, where } from "../../ops/elementwise/index.js";
import { broadcastTo, concatenate, stack } from "../../ops/shape/index.js";
import { type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { attentionWork, hasBoth } from "./nodes.js";

/** By `qk_matmul_output_mode`. */
const STAGES = [ScoreStage.Scaled, ScoreStage.Capped, ScoreStage.Masked, ScoreStage.Probabilities];

/** A mask as what is added to the scores. Before opset 24 it broadcasts; since, a short one hides the keys past its end. */
function biasesOf(mask: NDArray, keys: number, opset: number): NDArray {
  const hidden = full([], -Infinity, { dtype: "float32" });
  const biases = mask.type === TYPES.bool ? where(mask, 0, hidden) : castTo(TYPES.float32, mask);
  const missing = keys - (mask.shape.at(-1) ?? keys);
  if (missing <= 0 || opset < 24) return biases;
  return concatenate([biases, broadcastTo(hidden, mask.shape.with(-1, missing))], { axis: -1 });
}

function spansOf(lengths: NDArray, batch: number, keys: number): NDArray {
  const counts = clip(checkExactly("nonpad_kv_seqlen", lengths, TYPES.int64, [batch]), 0, keys).astype("int32");
  return stack([zeros([batch], { dtype: "int32" }), counts], { axis: 1 });
}

function standardAttention(node: NodeContext): Work {
  const { attributes, opset } = node;
  attributes.ignore("softmax_precision");
  const heads = attributes.integer("q_num_heads", 0);
  const keyHeads = attributes.integer("kv_num_heads", 0);
  const stage = STAGES[attributes.integer("qk_matmul_output_mode", 0)];
  if (stage === undefined) throw new NdError("format", "qk_matmul_output_mode must be 0, 1, 2 or 3");
  const options = {
    scale: attributes.has("scale") ? attributes.float("scale") : undefined,
    cap: attributes.float("softcap", 0),
    isCausal: attributes.flag("is_causal"),
    stage: node.outputCount > 3 ? stage : ScoreStage.None,
  };
  const hasPast = hasBoth(node, 4, "past_key and past_value");
  return attentionWork(node, hasPast, ([query, key, value, mask, pastKey, pastValue, lengths]) => {
    const isSplit = query.ndim === 4;
    const q = isSplit ? query : splitHeads("Q", query, heads);
    const newKeys = isSplit ? key : splitHeads("K", key, keyHeads);
    const newValues = isSplit ? value : splitHeads("V", value, keyHeads);
    const added = checkRank("K", newKeys, 4)[2];
    checkRank("V", newValues, 4);
    const k = hasPast ? extendCache(pastKey, newKeys) : newKeys;
    const v = hasPast ? extendCache(pastValue, newValues) : newValues;
    const [batch, , keys] = k.layout.shape;
    const [y, scores] = attention(q, k, v, {
      ...options,
      offset: keys - added,
      biases: mask && biasesOf(mask, keys, opset),
      spans: lengths && spansOf(lengths, batch, keys),
    });
    return [isSplit ? splitHeads("Y", y, q.layout.shape[1]) : y, k, v, scores];
  });
}

export function attentionOperators(): Operators {
  return { Attention: operator(23, [3, 7], standardAttention, 4) };
}
