// A layer and the nodes after it that it can do on its way out.
import type { Node, Value } from "../../graph/node.js";
import { sameNumbers, sizeOf } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Activation } from "../../nn/index.js";
import { add, multiply } from "../../ops/elementwise/index.js";
import { broadcastTo } from "../../ops/shape/index.js";
import { affineOf } from "../ops/normalizations.js";
import type { Work } from "../ops/operator.js";
import { type Draft, type DraftNode, otherInput, rewrite, traitsOf } from "./draft.js";

/** Where the channels are in a layer's result. */
export interface Channels {
  readonly count: number;
  readonly dtype: NDArray["dtype"];
  /** The axes after theirs. */
  readonly trailing: number;
  /** That of the result, if it is known at load. */
  readonly rank?: number;
}

/** `constant` as one element for each channel, if that is how it broadcasts against the result. */
export function perChannel(constant: NDArray | undefined, channels: Channels): NDArray | undefined {
  if (constant?.dtype !== channels.dtype || constant.ndim > (channels.rank ?? constant.ndim)) return undefined;
  const extent = constant.shape.at(-1 - channels.trailing) ?? 1;
  if (extent !== sizeOf(constant.shape) || (extent !== 1 && extent !== channels.count)) return undefined;
  return broadcastTo(constant.reshape([extent]), [channels.count]).copy();
}

/** Use it inside a scope. */
export class Chain {
  /** What the weights of each channel must be multiplied by, if anything. */
  factor: NDArray | undefined;
  activation: Activation | undefined;
  /** The most axes of any constant taken in. A result with fewer would have gained them by broadcasting. */
  private leastRank = 0;
  private last: DraftNode;
  private readonly types: string[];

  constructor(
    private readonly draft: Draft,
    head: DraftNode,
    public bias?: NDArray,
  ) {
    this.last = head;
    this.types = [head.type];
  }

  /** The node that alone reads the result so far. */
  get next(): DraftNode | undefined {
    return this.draft.followerOf(this.last);
  }

  take(node: DraftNode): void {
    this.last = node;
    this.types.push(node.type);
  }

  /** Takes in batch normalizations, and products and sums with a constant for each channel; then an activation. */
  takeEpilogue(channels: Channels): void {
    // float16 is too coarse to hold rescaled weights.
    while (channels.dtype !== "float16" && this.next && this.takeAffine(this.next, channels)) this.take(this.next);
    this.takeActivation();
  }

  takeActivation(): void {
    const { next } = this;
    this.activation = next && traitsOf(next).activation;
    if (next && this.activation) this.take(next);
  }

  /** Makes the last node do the work of them all. */
  replace(inputs: Node["inputs"], run: Work["run"]): void {
    const { leastRank } = this;
    const withLeadingAxes: Work["run"] = (arrays) => {
      const result = run(arrays) as NDArray;
      if (result.ndim >= leastRank) return result;
      using flat = result;
      return flat.reshape([...new Array(leastRank - flat.ndim).fill(1), ...flat.shape]);
    };
    rewrite(this.last, this.types.join("+"), inputs, { run: leastRank > 1 ? withLeadingAxes : run });
  }

  /** The constant that `value` is, by channel. */
  channelConstant(value: Value | undefined, channels: Channels): NDArray | undefined {
    const constant = this.draft.constants.read(value);
    const vector = perChannel(constant, channels);
    if (constant && vector && channels.rank === undefined) this.leastRank = Math.max(this.leastRank, constant.ndim);
    return vector;
  }

  private takeAffine(node: DraftNode, channels: Channels): boolean {
    if (node.type === "BatchNormalization") return this.takeNormalization(node, channels);
    if (node.type !== "Add" && node.type !== "Mul") return false;
    const vector = this.channelConstant(otherInput(node, this.last), channels);
    if (vector === undefined) return false;
    return node.type === "Add" ? this.compose(undefined, vector) : this.compose(vector, undefined);
  }

  private takeNormalization(node: DraftNode, channels: Channels): boolean {
    const { constants } = this.draft;
    const statistics = node.inputs.slice(1);
    if (channels.rank !== channels.trailing + 2 || !statistics.every((value) => constants.has(value))) return false;
    const weights = statistics.map((value) => constants.read(value) as NDArray);
    const [factor, shift] = affineOf(node.attributes.float("epsilon", 1e-5), weights);
    if (!sameNumbers(factor.shape, [channels.count])) return false;
    return this.compose(factor.astype(channels.dtype), shift.astype(channels.dtype));
  }

  /** An infinite factor would turn weights of zero into NaN, and is left where it is. */
  private compose(factor: NDArray | undefined, shift: NDArray | undefined): boolean {
    if (factor) {
      if (!(factor.toArray() as number[]).every(Number.isFinite)) return false;
      this.factor = this.factor ? multiply(this.factor, factor) : factor;
      this.bias &&= multiply(this.bias, factor);
    }
    if (shift) this.bias = this.bias ? add(this.bias, shift) : shift;
    return true;
  }
}
