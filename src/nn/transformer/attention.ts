// Scaled dot-product attention, which every attention operator comes down to.
import { NO_WINDOW, ScoreStage, ZeroedRows } from "../../../assembly/abi/transformer.js";
import { transformer } from "../../../build/modules/transformer.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { rangeAlong } from "../../layout/regions.js";
import { broadcastLayout } from "../../layout/views.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { type PlacedCall, packed, type Typed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { rangesFor } from "../../ndarray/split.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { castTo, checkExactly, checkFloats, checkRank, checkType, compact, packedAs, vectorOf } from "../operands.js";
import { headsLayout, placeOf, withRows } from "./heads.js";

export interface AttentionOptions {
  /** The factor of each product of a query and a key. By default it is one over the root of their size. */
  readonly scale?: number;
  /** If it is above zero, scaled products become `cap tanh(product / cap)`. */
  readonly cap?: number;
  /** Added to the scores after that. It broadcasts to `[batch, heads, tokens, keys]`. */
  readonly biases?: NDArray;
  /** The place of the first token among the keys. */
  readonly offset?: number;
  /** A token sees no key after its own place. */
  readonly isCausal?: boolean;
  /** A token sees no key that is this many places before its own, or more. */
  readonly window?: number;
  /** int32 of `[batch, 2]`: a further offset for each sequence, and how many of its keys are not padding. */
  readonly spans?: NDArray;
  /** For each head, one more score, whose value is zeros. */
  readonly sinks?: NDArray;
  /** By default a token that sees no key gets zeros. */
  readonly zeroedRows?: ZeroedRows;
  /** Asks for the scores as they are at this stage. */
  readonly stage?: ScoreStage;
}

interface Attention extends Required<Omit<AttentionOptions, "biases" | "spans" | "sinks">> {
  readonly hasBiases: boolean;
  readonly hasSpans: boolean;
  readonly hasSinks: boolean;
}

type AttentionCall = PlacedCall<Attention, Region>;

const CALLER = "attention";
/** A call is cut at multiples of this many tokens. The kernel's strips and methods then stay as they are. */
const TOKEN_UNIT = 16;

function operandsOf({ inputs: [q, k, v, ...rest], params }: AttentionCall) {
  const biases = params.hasBiases ? rest.shift() : undefined;
  const spans = params.hasSpans ? rest.shift() : undefined;
  return { q, k, v, biases, spans, sinks: params.hasSinks ? rest.shift() : undefined };
}

/** The call for `count` sequences from `first` on, and `tokens` of their tokens from `start` on. */
function partOf(call: AttentionCall, first: number, count: number, start: number, tokens: number): AttentionCall {
  const { q, k, v, biases, spans, sinks } = operandsOf(call);
  const sequencesOf = (region: Region): Region => rangeAlong(region, 0, first, count);
  const tokensOf = (region: Region): Region =>
    rangeAlong(sequencesOf(region), region.layout.shape.length - 2, start, tokens);
  const inputs = [tokensOf(q), sequencesOf(k), sequencesOf(v), biases && tokensOf(biases), spans && sequencesOf(spans)];
  return {
    ...call,
    inputs: [...inputs, sinks].filter((input) => input !== undefined),
    outputs: call.outputs.map(tokensOf),
    params: { ...call.params, offset: call.params.offset + start },
  };
}

/** The inputs are `q`, `k`, `v`, and whichever of the biases, spans and sinks there are. */
const attentionOp: Op<Attention, readonly Typed[]> = {
  name: CALLER,
  rule({ inputs: [q, , v], params }) {
    const [batch, heads, tokens] = q.layout.shape;
    const [, , keys, valueSize] = v.layout.shape;
    const y = packed(TYPES.float32, [batch, tokens, heads * valueSize]);
    return params.stage === ScoreStage.None ? [y] : [y, packed(TYPES.float32, [batch, heads, tokens, keys])];
  },
  kernel(call) {
    const { q, k, v, biases, spans, sinks } = operandsOf(call);
    const { stage, zeroedRows, offset, isCausal, window, scale, cap } = call.params;
    const [{ address, type, layout }, scores] = call.outputs;
    const [batch, heads, tokens, size] = q.layout.shape;
    const [, keyHeads, keys, valueSize] = v.layout.shape;
    const y = { address, type, layout: headsLayout(layout, heads) };
    // biome-ignore format: the extents, the arrays, the rest
    kernelsOf(transformer).attend(
      batch, keyHeads, heads / keyHeads, tokens, keys, size, valueSize,
      ...placeOf(y), ...placeOf(q), ...placeOf(k), ...placeOf(v), ...placeOf(biases), ...placeOf(scores),
      k.type.code, stage, zeroedRows, offset, isCausal, window, spans?.address ?? 0, sinks?.address ?? 0, scale, cap,
    );
  },
  split(call) {
    const [batch, heads, tokens, size] = call.inputs[0].layout.shape;
    const [, , keys, valueSize] = call.inputs[2].layout.shape;
    const work = heads * tokens * keys * (size + valueSize);
    const units = Math.max(Math.floor(tokens / TOKEN_UNIT), 1);
    return rangesFor(batch * work, batch, 1).flatMap(([first, count]) =>
      rangesFor(count * work, units, 1).map(([unit, length]) => {
        const start = unit * TOKEN_UNIT;
        return partOf(call, first, count, start, unit + length < units ? length * TOKEN_UNIT : tokens - start);
      }),
    );
  },
};

function checkHeads(q: NDArray, k: NDArray, v: NDArray): void {
  const [batch, heads, , size] = checkRank("the queries", q, 4);
  const ofKeys = checkRank("the keys", k, 4);
  const ofValues = checkRank("the values", v, 4);
  const arePaired = ofKeys[0] === ofValues[0] && ofKeys[1] === ofValues[1] && ofKeys[2] === ofValues[2];
  const hasSizes = size > 0 && ofValues[3] > 0;
  if (arePaired && hasSizes && ofKeys[0] === batch && heads % ofKeys[1] === 0 && ofKeys[3] === size) return;
  const shapes = `${showShape(q.shape)}, ${showShape(ofKeys)} and ${showShape(ofValues)}`;
  throw new NdError("shape", `queries, keys and values of ${shapes}, as [batch, heads, tokens, size], do not fit`);
}

/** Only as much is copied as there is: an axis that broadcasts keeps its stride of zero. */
function stretchedBiases(biases: NDArray, shape: readonly number[]): NDArray {
  const stretch = (array: NDArray, to: readonly number[]): NDArray =>
    array.viewBy((base) => broadcastLayout("the mask", base, to));
  checkFloats("the mask", biases);
  return stretch(withRows(stretch(biases, [...biases.layout.shape.slice(0, -1), shape[3]])), shape);
}

/**
 * `softmax(scale q kᵀ + biases) v`, for arrays of `[batch, heads, tokens, size]` with any strides. `k` and `v` may have
 * fewer heads, each of which then serves several successive heads of `q`. The result is `[batch, tokens, heads × size]`,
 * and is followed by the scores if they are asked for. The arithmetic is float32.
 */
export function attention(q: NDArray, k: NDArray, v: NDArray, options: AttentionOptions = {}): NDArray[] {
  const type = checkFloats("the queries", q);
  checkType("the keys", k, type);
  checkFloats("the values", v);
  checkHeads(q, k, v);
  const { biases, spans, sinks } = options;
  const [batch, heads, tokens, size] = q.layout.shape;
  const params: Attention = {
    scale: options.scale ?? 1 / Math.sqrt(size),
    cap: options.cap ?? 0,
    offset: options.offset ?? 0,
    isCausal: options.isCausal ?? false,
    window: Math.min(options.window ?? NO_WINDOW, NO_WINDOW),
    zeroedRows: options.zeroedRows ?? ZeroedRows.Masked,
    stage: options.stage ?? ScoreStage.None,
    hasBiases: biases !== undefined,
    hasSpans: spans !== undefined,
    hasSinks: sinks !== undefined,
  };
  return scope(() => {
    // The kernel converts keys and values a tile at a time, so a cache of float16 is never copied.
    const inputs = compact(
      withRows(q),
      withRows(k, type),
      withRows(v, type),
      biases && stretchedBiases(biases, [batch, heads, tokens, k.layout.shape[2]]),
      spans && packedAs(checkExactly("the spans", spans, TYPES.int32, [batch, 2]), TYPES.int32),
      sinks && vectorOf("the sinks", sinks, TYPES.float32, heads),
    );
    return apply(CALLER, attentionOp, inputs, params).map((result) => castTo(type, result));
  });
}
