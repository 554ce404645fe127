// Fuses a layer with the nodes that follow it. Together they compute
//
//   activation((weights x) factor + bias)
//
// where the factor and the bias have an element for each channel. A pass makes a chain of its layer, calls
// `fuseAffines` and then `fuseActivation`, packs its weights with the three results, and ends with `replaceWith`.
import type { Node, Value } from "../../graph/node.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Activation } from "../../nn/activation.js";
import { add, multiply } from "../../ops/elementwise/index.js";
import { BIASED_ACTIVATIONS } from "../ops/fused.js";
import type { Work } from "../ops/operator.js";
import { type Affine, type Channels, isFoldable, normalizationAsAffine, perChannel } from "./affine.js";
import { type Draft, type DraftNode, otherInput, rewrite, traitsOf } from "./draft.js";

export { type Channels, perChannel };

/** `run`, with axes of one element put before a result that has fewer than `rank`. */
function withLeadingAxes(rank: number, run: Work["run"]): Work["run"] {
  return (inputs) => {
    const result = run(inputs) as NDArray;
    if (result.ndim >= rank) return result;
    using flat = result;
    return flat.reshape([...new Array(rank - flat.ndim).fill(1), ...flat.shape]);
  };
}

/** A layer, and the nodes that it is fused with so far. Use it inside a scope. */
export class Chain {
  /** What the weights of each channel must be multiplied by, if anything. */
  factor: NDArray | undefined;
  activation: Activation | undefined;
  /** The most axes of any fused constant. Unfused, a result with fewer would have gained them by broadcasting. */
  private broadcastRank = 0;
  /** Set once the layer has offered to take a bias. */
  private channels: Channels | undefined;
  private readonly nodes: DraftNode[];

  constructor(
    private readonly draft: Draft,
    layer: DraftNode,
    public bias?: NDArray,
  ) {
    this.nodes = [layer];
  }

  private get last(): DraftNode {
    return this.nodes[this.nodes.length - 1];
  }

  /** The only node that it could be fused with next: the one that alone reads its result. */
  get consumer(): DraftNode | undefined {
    return this.draft.consumerOf(this.last);
  }

  /** The caller makes the layer do the work of `nodes`. */
  fuseWith(...nodes: DraftNode[]): void {
    this.nodes.push(...nodes);
  }

  /** Fuses it with batch normalizations, and with products and sums by a constant for each channel. */
  fuseAffines(channels: Channels): void {
    // float16 is too coarse to hold rescaled weights.
    if (channels.dtype === "float16") return;
    this.channels = channels;
    for (let node = this.consumer; node; node = this.consumer) {
      const affine = this.asAffine(node, channels);
      if (!affine || !isFoldable(affine)) return;
      this.fold(affine);
      this.fuseWith(node);
    }
  }

  /** It may add to the bias too, if `fuseAffines` came first. */
  fuseActivation(): void {
    const { consumer } = this;
    this.activation = consumer && (traitsOf(consumer).activation ?? this.foldBiasOf(consumer));
    if (consumer && this.activation) this.fuseWith(consumer);
  }

  /** The constant that `value` is, with an element for each channel. The caller fuses the node that reads it. */
  channelConstant(value: Value | undefined, channels: Channels): NDArray | undefined {
    const constant = this.draft.constants.read(value);
    const vector = perChannel(constant, channels);
    if (constant && vector && channels.rank === undefined)
      this.broadcastRank = Math.max(this.broadcastRank, constant.ndim);
    return vector;
  }

  /** Replaces the nodes by one, which is named after them all. */
  replaceWith(inputs: Node["inputs"], run: Work["run"]): void {
    const name = this.nodes.map(({ type }) => type).join("+");
    const { isEager, sharesResults } = traitsOf(this.nodes[0]);
    const ranked = this.broadcastRank > 1 ? withLeadingAxes(this.broadcastRank, run) : run;
    rewrite(this.last, name, inputs, { isEager, sharesResults, run: ranked });
  }

  private asAffine(node: DraftNode, channels: Channels): Affine | undefined {
    if (node.type === "BatchNormalization") return normalizationAsAffine(node, this.draft.constants, channels);
    if (node.type !== "Add" && node.type !== "Mul") return undefined;
    const vector = this.channelConstant(otherInput(node, this.last), channels);
    return vector && (node.type === "Add" ? { shift: vector } : { factor: vector });
  }

  /** The activation of a node that first adds a bias, once that bias has been folded. */
  private foldBiasOf(node: DraftNode): Activation | undefined {
    const activationOf = BIASED_ACTIVATIONS[node.type];
    const shift = activationOf && this.channels && this.channelConstant(node.inputs[1], this.channels);
    if (!shift) return undefined;
    this.fold({ shift });
    return activationOf();
  }

  /** (w x + bias) factor + shift = (w factor) x + (bias factor + shift). */
  private fold({ factor, shift }: Affine): void {
    if (factor) {
      this.factor = this.factor ? multiply(this.factor, factor) : factor;
      this.bias &&= multiply(this.bias, factor);
    }
    if (shift) this.bias = this.bias ? add(this.bias, shift) : shift;
  }
}
