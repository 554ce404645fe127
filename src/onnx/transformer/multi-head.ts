// ONNX Runtime's MultiHeadAttention, and its Attention, which makes the queries, keys and values itself.
import { ScoreStage } from "../../../assembly/abi/transformer.js";
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { dense, describeDense, packDense } from "../../nn/dense.js";
import { checkExactly, checkRank } from "../../nn/operands.js";
import { type AttentionOptions, attention } from "../../nn/transformer/attention.js";
import { extendCache } from "../../nn/transformer/cache.js";
import { partAlong, splitHeads } from "../../nn/transformer/heads.js";
import { arange } from "../../ops/create/index.js";
import { add, greater, greaterEqual, less, logicalAnd, where } from "../../ops/elementwise/index.js";
import { stack, unstack } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import { type Inputs, layered, type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { attentionWork, hasBoth, refuseFlags, refuseInputs, scaleOf } from "./nodes.js";

/** Which keys a mask keeps, in a shape that broadcasts to the scores. */
function keptBy(mask: NDArray, batch: number, keys: number): NDArray {
  const { shape } = mask;
  if (shape.length === 2) return greater(mask, 0).reshape([shape[0], 1, 1, shape[1]]);
  if (shape.length === 3) return greater(mask, 0).reshape(shape.toSpliced(1, 0, 1));
  if (shape.length !== 1 || ![batch, 2 * batch].includes(shape[0])) {
    throw new NdError("shape", `a mask of shape ${showShape(shape)} does not fit a batch of ${batch}`);
  }
  // A list has where each sequence ends, and then perhaps where each starts.
  const places = arange(keys, { dtype: mask.dtype });
  const bounds = (first: number): NDArray => partAlong(mask, 0, first, batch).reshape([batch, 1, 1, 1]);
  const beforeEnd = less(places, bounds(0));
  return shape[0] === batch ? beforeEnd : logicalAnd(beforeEnd, greaterEqual(places, bounds(batch)));
}

/** `offset` is the place of the first token among the keys. */
type Masking = (k: NDArray, offset: number, mask?: NDArray, biases?: NDArray) => AttentionOptions;

function maskingOf(attributes: Attributes): Masking {
  const scale = scaleOf(attributes);
  const isCausal = attributes.flag("unidirectional");
  const filter = attributes.float("mask_filter_value", -10000);
  return ({ layout: { shape } }, offset, mask, extra) => {
    const masked = mask && where(keptBy(mask, shape[0], shape[2]), 0, full([], filter, { dtype: "float32" }));
    return { scale, isCausal, offset, biases: masked && extra ? add(masked, extra) : (masked ?? extra) };
  };
}

/** An array of `[batch, tokens, heads, parts, size]`, as heads for each part. */
function unpacked(what: string, packed: NDArray, parts: number): NDArray[] {
  if (checkRank(what, packed, 5)[3] === parts) return unstack(packed.transpose(3, 0, 2, 1, 4));
  throw new NdError("shape", `${what} must have ${parts} parts in its fourth axis, got ${showShape(packed.shape)}`);
}

function headsOf([query, key, value]: Inputs, heads: number): NDArray[] {
  if (!key) return unpacked("the packed query", query, 3);
  const q = splitHeads("query", query, heads);
  if (!value) return [q, ...unpacked("the packed key", key, 2)];
  if (key.ndim === 4 && value.ndim === 4) return [q, key, value];
  return [q, splitHeads("key", key, heads), splitHeads("value", value, heads)];
}

/** `bias` has those of the queries, keys and values in turn, of which only the first `count` are added. */
function withBias(parts: readonly NDArray[], bias: NDArray, count: number): NDArray[] {
  const widths = parts.map(({ shape }) => shape[1] * shape[3]);
  checkExactly("bias", bias, parts[0].type, [widths[0] + widths[1] + widths[2]]);
  const starts = [0, widths[0], widths[0] + widths[1]];
  return parts.map((part, at) =>
    at < count
      ? add(part, partAlong(bias, 0, starts[at], widths[at]).reshape([part.shape[1], 1, part.shape[3]]))
      : part,
  );
}

function multiHeadAttention(node: NodeContext): Work {
  refuseInputs(node, 8, "past_sequence_length", "cache_indirection");
  const heads = node.attributes.count("num_heads");
  const masking = maskingOf(node.attributes);
  const stage = node.outputCount > 3 ? ScoreStage.Masked : ScoreStage.None;
  const hasPast = hasBoth(node, 6, "past_key and past_value");
  return attentionWork(node, hasPast, (inputs) => {
    const [, key, , bias, mask, biases, pastKey, pastValue] = inputs;
    const parts = headsOf(inputs, heads);
    // Keys and values that come as heads are an encoder's, kept from an earlier step with their bias in them.
    const [q, newKeys, newValues] = bias ? withBias(parts, bias, key?.ndim === 4 ? 1 : 3) : parts;
    const k = hasPast ? extendCache(pastKey, newKeys) : newKeys;
    const v = hasPast ? extendCache(pastValue, newValues) : newValues;
    // The last token sees every key, also where the model has joined its past to the keys itself.
    const offset = k.shape[2] - Math.min(q.shape[2], newKeys.shape[2]);
    const [y, scores] = attention(q, k, v, { ...masking(k, offset, mask, biases), stage });
    return [y, k, v, scores];
  });
}

/** Gives the output and perhaps the present, from a product of `[batch, tokens, queries, keys and values]`. */
export type ProjectedAttention = (projected: NDArray, mask?: NDArray, past?: NDArray, biases?: NDArray) => NDArray[];

/** All that Attention and its quantized form do after their product. With a past, they must be eager. */
export function projectedAttentionOf({ attributes, outputCount }: NodeContext): ProjectedAttention {
  refuseFlags(attributes, "do_rotary", "past_present_share_buffer");
  attributes.ignore("rotary_embedding_dim");
  const heads = attributes.count("num_heads");
  const declared = attributes.integers("qkv_hidden_sizes");
  const masking = maskingOf(attributes);
  return (projected, mask, past, biases) => {
    const width = checkRank("the input", projected, 3)[2];
    const sizes = declared ?? [width / 3, width / 3, width / 3];
    const areWhole = sizes.length === 3 && sizes.every((size) => Number.isInteger(size) && size > 0);
    if (!areWhole || sizes[0] + sizes[1] + sizes[2] !== width) {
      throw new NdError("shape", `weights of ${width} columns do not make queries, keys and values of ${sizes}`);
    }
    const starts = [0, sizes[0], sizes[0] + sizes[1]];
    let [q, k, v] = sizes.map((size, at) =>
      splitHeads("the product", partAlong(projected, 2, starts[at], size), heads),
    );
    let present = past || outputCount > 1 ? stack([k, v]) : undefined;
    if (past && present) {
      present = extendCache(past, present);
      [k, v] = unstack(present);
    }
    const [y] = attention(q, k, v, masking(k, k.shape[2] - q.shape[2], mask, biases));
    return present && outputCount > 1 ? [y, present] : [y];
  };
}

function projectingAttention(node: NodeContext): Work {
  refuseInputs(node, 6, "past_sequence_length");
  const attend = projectedAttentionOf(node);
  const hasPast = node.hasInput(4);
  const work = layered({
    weights: [1],
    pack([weights]) {
      const layer = describeDense("attention", weights);
      return {
        packed: [packDense(weights)],
        run: ([x, panels, bias, mask, past, biases]) =>
          scope(() => attend(dense(layer, x, panels, bias), mask, past, biases)),
      };
    },
  });
  return { ...work, isEager: hasPast, sharesResults: hasPast };
}

export function multiHeadOperators(): Operators {
  return {
    "com.microsoft.Attention": operator(1, [2, 7], projectingAttention, 2),
    "com.microsoft.MultiHeadAttention": operator(1, [1, 10], multiHeadAttention, 4),
  };
}
