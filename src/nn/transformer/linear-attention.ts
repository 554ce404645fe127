// Linear attention: a recurrence that keeps one matrix for each head, in place of every key and value.
import { transformer } from "../../../build/modules/transformer.js";
import { TYPES } from "../../dtype.js";
import { rangeAlong } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed, type Typed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { rangesFor } from "../../ndarray/split.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { compact, packedAs } from "../operands.js";

/** Floats whose shapes the caller has checked. All but the state are `[batch, tokens, heads × columns]`. */
export interface Sequences {
  /** `[batch, keyHeads, size, valueSize]`, with elements. */
  readonly state: NDArray;
  readonly q: NDArray;
  readonly k: NDArray;
  readonly v: NDArray;
  /** What the state is multiplied by before each token: one factor for each head, or for each of its rows. */
  readonly decays?: NDArray;
  /** With these, one for each head, a token adds only a share of what the state does not yet give for its key. */
  readonly rates?: NDArray;
}

interface Sweep {
  readonly scale: number;
  readonly hasDecays: boolean;
  readonly hasRates: boolean;
}

const CALLER = "linearAttention";
/** A step passes over the state about this many times. */
const PASSES = 6;

/** The inputs are the `Sequences`, in their order. */
const sweepOp: Op<Sweep, readonly Typed[]> = {
  name: CALLER,
  rule({ inputs: [state, q] }) {
    const [, , size, valueSize] = state.layout.shape;
    const y = q.layout.shape.with(2, (q.layout.shape[2] / size) * valueSize);
    return [packed(TYPES.float32, y), packed(TYPES.float32, state.layout.shape)];
  },
  kernel({ caller, inputs: [past, q, k, v, ...gates], outputs: [y, state], params: { scale, hasDecays, hasRates } }) {
    const [batch, keyHeads, size, valueSize] = state.layout.shape;
    const [, tokens, width] = q.layout.shape;
    const decays = hasDecays ? gates.shift() : undefined;
    copyRegion(caller, state, past);
    // biome-ignore format: the extents, the arrays, the gates
    kernelsOf(transformer).sweepLinearAttention(
      batch, keyHeads, width / size / keyHeads, tokens, size, valueSize,
      y.address, state.address, q.address, k.address, v.address,
      decays?.address ?? 0, (decays?.layout.shape[2] ?? 0) / keyHeads, hasRates ? gates[0].address : 0, scale,
    );
  },
  // Each sequence goes on its own, a stretch of tokens at a time, from the state that the last stretch left.
  split(call) {
    const [past, ...sequences] = call.inputs;
    const [y, state] = call.outputs;
    const [batch, tokens] = y.layout.shape;
    const stretches = rangesFor(PASSES * state.layout.size * tokens, tokens, 1);
    if (stretches.length === 1) return [call];
    return Array.from({ length: batch }).flatMap((_, index) =>
      stretches.map(([start, count]) => {
        const [before, after] = [start === 0 ? past : state, state].map((each) => rangeAlong(each, 0, index, 1));
        const parts = [y, ...sequences].map((each) => rangeAlong(rangeAlong(each, 0, index, 1), 1, start, count));
        return { ...call, inputs: parts.with(0, before), outputs: [parts[0], after] };
      }),
    );
  },
};

/** The result for each token and the last state, as float32. */
export function linearAttention({ state, q, k, v, decays, rates }: Sequences, scale: number): NDArray[] {
  return scope(() => {
    const inputs = compact(state, q, k, v, decays, rates).map((array) => packedAs(array, TYPES.float32));
    return apply(CALLER, sweepOp, inputs, { scale, hasDecays: decays !== undefined, hasRates: rates !== undefined });
  });
}
