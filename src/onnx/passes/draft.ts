// A graph's nodes while passes still rewrite them.
import type { Definition } from "../../graph/definition.js";
import { type Control, isOperation, type Node, neededNodes, type Operation, type Value } from "../../graph/node.js";
import type { Attributes } from "../attributes.js";
import type { Constants } from "../constants.js";
import type { Operators, Work } from "../ops/operator.js";

export interface DraftNode extends Node {
  /** ONNX's name for the operator, after any domain but the standard one, or a new one once it has been rewritten. */
  type: string;
  readonly attributes: Attributes;
  work: (Work & Operation) | Control;
}

/** Rewrites `node`, if it is one that the pass knows. It is called in a scope. `owner` keeps packed weights. */
export type Pass = (draft: Draft, node: DraftNode, owner: Definition) => void;

/** Operators that share kernels, with the passes that fuse them. */
export interface Family {
  /** By type, with any domain but the standard one before it, as in `com.microsoft.Gelu`. */
  readonly operators: Operators;
  /** They run after the common patterns are fused, and before the weights are packed. */
  readonly passes: readonly Pass[];
}

/** Empty for a branch or a loop. */
export function traitsOf({ work }: DraftNode): Partial<Work> {
  return isOperation(work) ? work : {};
}

/**
 * The needed nodes of one body, with who makes and who reads each value. A pass fuses nodes by rewriting the last of
 * them; the others are left out of the next draft, unless something else reads them.
 */
export class Draft {
  readonly nodes: DraftNode[];
  private readonly producers = new Map<Value | undefined, DraftNode>();
  /** Undefined for a value that is read more than once, or is an output. */
  private readonly soleReaders = new Map<Value | undefined, DraftNode | undefined>();

  constructor(
    nodes: readonly DraftNode[],
    outputs: readonly Value[],
    readonly constants: Constants,
  ) {
    this.nodes = neededNodes(nodes, outputs);
    for (const output of outputs) this.soleReaders.set(output, undefined);
    for (const node of this.nodes) {
      for (const input of node.inputs) this.soleReaders.set(input, this.soleReaders.has(input) ? undefined : node);
      for (const output of node.outputs) if (output) this.producers.set(output, node);
    }
  }

  producerOf(value: Value | undefined): DraftNode | undefined {
    return this.producers.get(value);
  }

  /** The node that alone reads the first result of `node`. */
  consumerOf(node: DraftNode): DraftNode | undefined {
    return node.outputs[0] && this.soleReaders.get(node.outputs[0]);
  }
}

export function rewrite(node: DraftNode, type: string, inputs: Node["inputs"], work: Work): void {
  node.type = type;
  node.inputs = inputs;
  node.work = { ...work, name: type };
}

/** The input of a binary node that is not the result of `previous`. */
export function otherInput({ inputs }: DraftNode, previous: DraftNode): Value | undefined {
  return inputs[0] === previous.outputs[0] ? inputs[1] : inputs[0];
}
