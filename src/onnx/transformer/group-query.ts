// ONNX Runtime's GroupQueryAttention: causal attention that rotates its own queries and keys, and keeps their cache.
import { ScoreStage } from "../../../assembly/abi/transformer.js";
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { copyTo } from "../../ndarray/copy-to.js";
import { array, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { attention } from "../../nn/transformer/attention.js";
import { checkPast, extendCache } from "../../nn/transformer/cache.js";
import { partAlong, splitHeads } from "../../nn/transformer/heads.js";
import { type Angles, rotate } from "../../nn/transformer/rotary.js";
import { type Inputs, integersIn, type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { attentionWork, hasBoth, refuseFlags, refuseInputs, requireInputs, scaleOf } from "./nodes.js";
import { anglesAt, anglesFrom, anglesFromEach } from "./rotary.js";

/** By `qk_output`. */
const STAGES = [ScoreStage.None, ScoreStage.Masked, ScoreStage.Probabilities];

/** Where a step's tokens go. Sequences are padded at their ends, and the cache has no gaps. */
interface Places {
  /** The keys of the longest sequence, or more. */
  readonly total: number;
  /** For each sequence, how many keys it has, and the place of its first new token. */
  readonly lengths: readonly number[];
  readonly starts: readonly number[];
  /** The start that all have, if they are all as long as the total. */
  readonly commonStart: number | undefined;
}

function flatIntegers(name: string, list: NDArray, count: number): number[] {
  if (list.size === count) return integersIn(name, list.ndim > 1 ? list.reshape([count]) : list);
  throw new NdError("shape", `${name} must have ${count} elements, got shape ${showShape(list.shape)}`);
}

/** `room` is how many keys there are, past and new. */
function placesOf(lasts: NDArray, longest: NDArray, batch: number, tokens: number, room: number): Places {
  const [total] = flatIntegers("total_sequence_length", longest, 1);
  const lengths = flatIntegers("seqlens_k", lasts, batch).map((last) => last + 1);
  // A first prompt may end in padding. Later tokens are all real.
  const starts = lengths.map((length) => (total === tokens ? 0 : length - tokens));
  const odd = lengths.findIndex((length, at) => length < 0 || length > total || starts[at] < 0);
  if (odd < 0 && total >= tokens && total <= room) {
    const commonStart = lengths.every((length) => length === total) ? total - tokens : undefined;
    return { total, lengths, starts, commonStart };
  }
  const sequence = odd < 0 ? "" : `a sequence of ${lengths[odd]} tokens in `;
  const what = `${sequence}a total length of ${total} does not fit ${tokens} new tokens and ${room} keys in all`;
  throw new NdError("argument", `${what}; the attention mask must cover the past and the new tokens`);
}

/** Without keys and values, all three are side by side in the queries. */
function headsOf([query, key, value]: Inputs, heads: number, keyHeads: number): NDArray[] {
  if (key) {
    return [splitHeads("query", query, heads), splitHeads("key", key, keyHeads), splitHeads("value", value, keyHeads)];
  }
  const all = splitHeads("the packed query", query, heads + 2 * keyHeads);
  return [
    partAlong(all, 1, 0, heads),
    partAlong(all, 1, heads, keyHeads),
    partAlong(all, 1, heads + keyHeads, keyHeads),
  ];
}

function anglesFor(tables: Angles, positions: NDArray | undefined, places: Places, tokens: number): Angles {
  if (positions) return anglesAt(tables, positions);
  if (places.commonStart !== undefined) return anglesFrom(tables, places.commonStart, tokens);
  return anglesFromEach(tables, array(places.starts, { dtype: "int32" }), tokens);
}

/** Tokens that go into the midst of the past, as in a padded batch or a buffer of fixed length, need a copy of it. */
function presentOf(past: NDArray | undefined, added: NDArray, { total, starts }: Places): NDArray {
  if (past === undefined) return added;
  const length = checkPast(past, added);
  if (added.layout.shape[2] === 0) return past;
  if (starts.every((start) => start === length)) return extendCache(past, added);
  const present = zeros(added.shape.with(2, Math.max(total, length)), { dtype: added.dtype });
  for (const [index, start] of starts.entries()) {
    const sequence = present.slice(index);
    copyTo(partAlong(sequence, 1, 0, start), partAlong(past.slice(index), 1, 0, start));
    copyTo(partAlong(sequence, 1, start, added.shape[2]), added.slice(index));
  }
  return present;
}

function spansOf({ starts, lengths }: Places): NDArray {
  const spans = starts.flatMap((start, index) => [start, lengths[index]]);
  return array(spans, { dtype: "int32", shape: [starts.length, 2] });
}

function groupQueryAttention(node: NodeContext): Work {
  const { attributes } = node;
  refuseInputs(node, 12, "k_scale", "v_scale", "q_norm_weight", "k_norm_weight");
  refuseFlags(attributes, "kv_cache_bit_width", "sliding_window_cache");
  for (const name of ["k_quant_type", "v_quant_type"]) attributes.choice(name, ["NONE"]);
  attributes.ignore("qk_norm_epsilon");
  hasBoth(node, 1, "key and value");
  hasBoth(node, 3, "past_key and past_value");
  requireInputs(node, 5, "seqlens_k", "total_sequence_length");
  const heads = attributes.count("num_heads");
  const keyHeads = attributes.count("kv_num_heads");
  const rotates = attributes.flag("do_rotary");
  if (rotates) requireInputs(node, 7, "cos_cache", "sin_cache");
  const isInterleaved = attributes.flag("rotary_interleaved");
  const isSmooth = attributes.integer("smooth_softmax", 0) === 1;
  const scale = scaleOf(attributes);
  const cap = attributes.float("softcap", 0);
  const windowSize = attributes.integer("local_window_size", -1);
  const window = windowSize > 0 ? windowSize : undefined;
  const stage = STAGES[attributes.integer("qk_output", 0)];
  if (node.outputCount > 3 && !stage) throw new NdError("format", "output_qk needs a qk_output of 1 or 2");

  return attentionWork(node, true, (inputs) => {
    const [, , , pastKey, pastValue, lasts, longest, cosines, sines, positions, biases, sinks] = inputs;
    let [q, k, v] = headsOf(inputs, heads, keyHeads);
    const [batch, , tokens] = q.layout.shape;
    // A layer that shares another's cache brings no keys of its own.
    const added = k.layout.shape[2];
    if (k.layout.shape[0] !== batch || (added !== tokens && added !== 0) || v.layout.shape[2] !== added) {
      throw new NdError("shape", "query, key and value must have the same batch and tokens");
    }
    const places = placesOf(lasts, longest, batch, tokens, (pastKey ? checkPast(pastKey, k) : 0) + added);
    if (rotates) {
      const angles = anglesFor([cosines, sines], positions, places, tokens);
      q = rotate(q, angles, isInterleaved);
      if (added > 0) k = rotate(k, angles, isInterleaved);
    }
    k = presentOf(pastKey, k, places);
    v = presentOf(pastValue, v, places);
    const { total, commonStart } = places;
    // A buffer of fixed length has more keys than are in use, and so may its biases.
    const used = (all: NDArray, axis: number): NDArray =>
      all.layout.shape[axis] > total ? partAlong(all, axis, 0, total) : all;
    const [y, scores] = attention(q, used(k, 2), used(v, 2), {
      scale,
      cap,
      window,
      stage,
      isCausal: true,
      offset: commonStart,
      spans: commonStart === undefined ? spansOf(places) : undefined,
      biases: biases && used(biases, 3),
      sinks: sinks ?? (isSmooth ? zeros([heads], { dtype: "float32" }) : undefined),
    });
    return [y, k, v, scores];
  });
}

export function groupQueryOperators(): Operators {
  return { "com.microsoft.GroupQueryAttention": operator(1, [1, 16], groupQueryAttention, 4) };
}
