// Fuses a layer with the nodes that follow it: any that scale or shift each channel, and then an activation.
// The scaling is folded into the layer's weights and bias, and the activation becomes the epilogue of its kernel.
import type { Node, Value } from "../../graph/node.js";
import { sameNumbers, sizeOf } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Activation } from "../../nn/activation.js";
import { add, multiply } from "../../ops/elementwise/index.js";
import { broadcastTo } from "../../ops/shape/index.js";
import { affineOf } from "../ops/normalizations.js";
import type { Work } from "../ops/operator.js";
import { type Draft, type DraftNode, otherInput, rewrite, traitsOf } from "./draft.js";

/** Where the channels are in a layer's result. */
export interface Channels {
  readonly count: number;
  readonly dtype: NDArray["dtype"];
  /** How many axes come after theirs. */
  readonly trailing: number;
  /** That of the result, if it is known at load. */
  readonly rank?: number;
}

/** `x * factor + shift`, with an element for each channel. */
interface Affine {
  readonly factor?: NDArray;
  readonly shift?: NDArray;
}

/** `constant` as one element for each channel, if that is how it broadcasts against the result. */
export function perChannel(constant: NDArray | undefined, channels: Channels): NDArray | undefined {
  if (constant?.dtype !== channels.dtype || constant.ndim > (channels.rank ?? constant.ndim)) return undefined;
  const extent = constant.shape.at(-1 - channels.trailing) ?? 1;
  if (extent !== sizeOf(constant.shape) || (extent !== 1 && extent !== channels.count)) return undefined;
  return broadcastTo(constant.reshape([extent]), [channels.count]).copy();
}

/** An infinite factor would turn weights of zero into NaN. */
function isFoldable({ factor }: Affine): boolean {
  return factor === undefined || (factor.toArray() as number[]).every(Number.isFinite);
}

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
    for (let node = this.consumer; node; node = this.consumer) {
      const affine = this.asAffine(node, channels);
      if (!affine || !isFoldable(affine)) return;
      this.fold(affine);
      this.fuseWith(node);
    }
  }

  fuseActivation(): void {
    const { consumer } = this;
    this.activation = consumer && traitsOf(consumer).activation;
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
    rewrite(this.last, name, inputs, { run: this.broadcastRank > 1 ? withLeadingAxes(this.broadcastRank, run) : run });
  }

  private asAffine(node: DraftNode, channels: Channels): Affine | undefined {
    if (node.type === "BatchNormalization") return this.normalizationAsAffine(node, channels);
    if (node.type !== "Add" && node.type !== "Mul") return undefined;
    const vector = this.channelConstant(otherInput(node, this.last), channels);
    return vector && (node.type === "Add" ? { shift: vector } : { factor: vector });
  }

  private normalizationAsAffine(node: DraftNode, { count, dtype, trailing, rank }: Channels): Affine | undefined {
    const { constants } = this.draft;
    const statistics = node.inputs.slice(1);
    // Its channels are always the second axis.
    if (rank !== trailing + 2 || !statistics.every((value) => constants.has(value))) return undefined;
    const arrays = statistics.map((value) => constants.read(value) as NDArray);
    const [factor, shift] = affineOf(node.attributes.float("epsilon", 1e-5), arrays);
    return sameNumbers(factor.shape, [count])
      ? { factor: factor.astype(dtype), shift: shift.astype(dtype) }
      : undefined;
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
