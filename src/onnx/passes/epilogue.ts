// The nodes after a layer that its kernel can do as well. With them it computes
//
//   activation((weights x) factor + shift)
//
// where the factor and the shift have an element for each channel.
import { sameNumbers } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Activation } from "../../nn/activation.js";
import { add, multiply } from "../../ops/elementwise/index.js";
import { BIASED_ACTIVATIONS } from "../ops/fused.js";
import { affineOf } from "../ops/normalizations.js";
import type { Chain } from "./chain.js";
import type { Channels } from "./channels.js";
import { type DraftNode, otherInput, traitsOf } from "./draft.js";

/** `x factor + shift`. An absent factor is 1, and an absent shift 0. */
interface Affine {
  readonly factor?: NDArray;
  readonly shift?: NDArray;
}

export interface FusedEpilogue extends Affine {
  readonly activation?: Activation;
}

/** (x f₁ + s₁) f₂ + s₂ = x (f₁ f₂) + (s₁ f₂ + s₂) */
function compose(first: Affine, second: Affine): Affine {
  const scaled = (array?: NDArray) => (array && second.factor ? multiply(array, second.factor) : array);
  const shift = scaled(first.shift);
  return {
    factor: scaled(first.factor) ?? second.factor,
    shift: shift && second.shift ? add(shift, second.shift) : (shift ?? second.shift),
  };
}

/** What a batch normalization does, if its statistics are constant and its channels are the layer's. */
function affineOfNormalization({ draft }: Chain, node: DraftNode, channels: Channels): Affine | undefined {
  const { count, dtype, trailing, rank } = channels;
  const statistics = node.inputs.slice(1);
  const isOnSecondAxis = rank === trailing + 2;
  if (!isOnSecondAxis || !statistics.every((value) => draft.constants.has(value))) return undefined;
  const arrays = statistics.map((value) => draft.constants.read(value) as NDArray);
  const [factor, shift] = affineOf(node.attributes.float("epsilon", 1e-5), arrays);
  return sameNumbers(factor.shape, [count]) ? { factor: factor.astype(dtype), shift: shift.astype(dtype) } : undefined;
}

/** What `node` does to the chain's result, if it only scales and shifts each channel by constants. */
function affineOfNode(chain: Chain, node: DraftNode, channels: Channels): Affine | undefined {
  if (node.type === "BatchNormalization") return affineOfNormalization(chain, node, channels);
  if (node.type !== "Add" && node.type !== "Mul") return undefined;
  const vector = chain.channelConstant(otherInput(node, chain.last), channels);
  return vector && (node.type === "Add" ? { shift: vector } : { factor: vector });
}

/** An infinite factor would turn weights of zero into NaN. */
function isFoldable({ factor }: Affine): boolean {
  return factor === undefined || (factor.toArray() as number[]).every(Number.isFinite);
}

/** Appends to the chain every affine node that follows it. Gives `affine` with theirs after it. */
function appendAffines(chain: Chain, channels: Channels, affine: Affine): Affine {
  for (let node = chain.consumer; node; node = chain.consumer) {
    const next = affineOfNode(chain, node, channels);
    if (!next || !isFoldable(next)) break;
    affine = compose(affine, next);
    chain.append(node);
  }
  return affine;
}

/** Appends to the chain all that its layer can be fused with. `bias` is the layer's own, and becomes part of the shift. */
export function fuseEpilogue(chain: Chain, channels: Channels, bias: NDArray | undefined): FusedEpilogue {
  // float16 is too coarse to hold rescaled weights.
  const canFold = channels.dtype !== "float16";
  const affine = canFold ? appendAffines(chain, channels, { shift: bias }) : { shift: bias };
  const node = chain.consumer;
  if (!node) return affine;
  const { activation } = traitsOf(node);
  if (activation) {
    chain.append(node);
    return { ...affine, activation };
  }
  const biased = canFold ? BIASED_ACTIVATIONS[node.type] : undefined;
  const shift = biased && chain.channelConstant(node.inputs[1], channels);
  if (!shift) return affine;
  chain.append(node);
  return { ...compose(affine, { shift }), activation: biased() };
}
