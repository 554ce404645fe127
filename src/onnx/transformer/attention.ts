// The standard operators Attention and TensorScatter.
import { ScoreStage } from "../../../assembly/abi/transformer.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, sameNumbers, showShape } from "../../layout/layout.js";
import { full, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { castTo, checkExactly, checkType } from "../../nn/operands.js";
import { attention } from "../../nn/transformer/attention.js";
import { extendCache } from "../../nn/transformer/cache.js";
import { checkRank, splitHeads } from "../../nn/transformer/heads.js";
import { arange } from "../../ops/create/index.js";
import { add, clip, less, mod, where } from "../../ops/elementwise/index.js";
import { broadcastTo, concatenate, stack } from "../../ops/shape/index.js";
import { PUT_ALONG_AXIS, scatterCopy } from "../../ops/shape/scatter.js";
import { type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { attentionWork, hasBoth } from "./nodes.js";

/** By `qk_matmul_output_mode`. */
const STAGES = [ScoreStage.Scaled, ScoreStage.Capped, ScoreStage.Masked, ScoreStage.Probabilities];

/** A mask as what is added to the scores. One that is too short hides the keys past its end. */
function biasesOf(mask: NDArray, keys: number): NDArray {
  const hidden = full([], -Infinity, { dtype: "float32" });
  const biases = mask.type === TYPES.bool ? where(mask, 0, hidden) : castTo(TYPES.float32, mask);
  const missing = keys - (mask.shape.at(-1) ?? keys);
  if (missing <= 0) return biases;
  return concatenate([biases, broadcastTo(hidden, mask.shape.with(-1, missing))], { axis: -1 });
}

function spansOf(lengths: NDArray, batch: number, keys: number): NDArray {
  const counts = clip(checkExactly("nonpad_kv_seqlen", lengths, TYPES.int64, [batch]), 0, keys).astype("int32");
  return stack([zeros([batch], { dtype: "int32" }), counts], { axis: 1 });
}

function standardAttention(node: NodeContext): Work {
  const { attributes } = node;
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
      biases: mask && biasesOf(mask, keys),
      spans: lengths && spansOf(lengths, batch, keys),
    });
    return [isSplit ? splitHeads("Y", y, q.layout.shape[1]) : y, k, v, scores];
  });
}

function tensorScatter({ attributes }: NodeContext): Work["run"] {
  const given = attributes.integer("axis", -2);
  const isCircular = attributes.choice("mode", ["linear", "circular"]) === "circular";
  return ([past, update, starts]) =>
    scope(() => {
      const { shape } = past.layout;
      const axis = checkAxis("axis", given, shape.length);
      const count = checkType("update", update, past.type).shape[axis];
      if (axis === 0 || !sameNumbers(update.shape, shape.with(axis, count)) || count > shape[axis]) {
        const shapes = `${showShape(update.shape)} does not fit a cache of ${showShape(shape)}`;
        throw new NdError("shape", `an update of shape ${shapes} along axis ${axis}`);
      }
      const ones = shape.map(() => 1);
      let places = arange(count, { dtype: "int64" }).reshape(ones.with(axis, count));
      if (starts) {
        checkExactly("write_indices", starts, TYPES.int64, [shape[0]]);
        places = add(places, starts.reshape(ones.with(0, shape[0])));
      }
      // A negative place would count from the end, so it is made one that is out of range.
      places = isCircular ? mod(places, shape[axis]) : where(less(places, 0), shape[axis], places);
      return scatterCopy(PUT_ALONG_AXIS, past, broadcastTo(places, update.shape), update, { axis });
    });
}

export function attentionOperators(): Operators {
  return { Attention: operator(23, [3, 7], standardAttention, 4), TensorScatter: operator(24, [2, 3], tensorScatter) };
}
