// A line of nodes, each the only reader of the one before, that a pass gathers and then replaces by one node.
import type { Node, Value } from "../../graph/node.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Work } from "../ops/operator.js";
import { type Channels, perChannel } from "./channels.js";
import { type Draft, type DraftNode, rewrite, traitsOf } from "./draft.js";

/** `run`, with axes of one element put before a result that has fewer than `rank`. */
function withLeadingAxes(rank: number, run: Work["run"]): Work["run"] {
  return (inputs) => {
    const result = run(inputs) as NDArray;
    if (result.ndim >= rank) return result;
    using flat = result;
    return flat.reshape([...new Array(rank - flat.ndim).fill(1), ...flat.shape]);
  };
}

/** It begins with a layer. Use it inside a scope. */
export class Chain {
  private readonly nodes: DraftNode[];
  /** The most axes of any fused constant. Unfused, a result with fewer would have gained them by broadcasting. */
  private broadcastRank = 0;

  constructor(
    readonly draft: Draft,
    layer: DraftNode,
  ) {
    this.nodes = [layer];
  }

  get last(): DraftNode {
    return this.nodes[this.nodes.length - 1];
  }

  /** The node that alone reads its result, and so could come next. */
  get consumer(): DraftNode | undefined {
    return this.draft.consumerOf(this.last);
  }

  /** The `run` that is given to `replaceWith` must then do their work too. */
  append(...nodes: DraftNode[]): void {
    this.nodes.push(...nodes);
  }

  /** `value` with an element for each channel, if it is such a constant. The caller appends the node that reads it. */
  channelConstant(value: Value | undefined, channels: Channels): NDArray | undefined {
    const constant = this.draft.constants.read(value);
    const vector = perChannel(constant, channels);
    if (constant && vector && channels.rank === undefined) {
      this.broadcastRank = Math.max(this.broadcastRank, constant.ndim);
    }
    return vector;
  }

  /** Replaces the nodes by one, which is named after them all. */
  replaceWith(inputs: Node["inputs"], run: Work["run"]): void {
    const name = this.nodes.map(({ type }) => type).join("+");
    const { isEager, sharesResults } = traitsOf(this.nodes[0]);
    const ranked = this.broadcastRank > 1 ? withLeadingAxes(this.broadcastRank, run) : run;
    rewrite(this.last, name, inputs, { isEager, sharesResults, run: ranked });
  }
}
