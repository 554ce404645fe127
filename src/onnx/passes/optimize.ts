// The order of the passes, and the constants that are left after them.
import type { Definition } from "../../graph/definition.js";
import { type Body, blame, type Node, neededNodes, type Resumable, type Value } from "../../graph/node.js";
import { scope } from "../../ndarray/scope.js";
import type { Constants } from "../constants.js";
import { Draft, type DraftNode, type Pass } from "./draft.js";
import { packWeights } from "./pack.js";
import { fusePatterns } from "./patterns.js";

/** The values that a body reads and does not make. */
export function capturedBy({ inputs = [], nodes, outputs }: Body): Node["inputs"] {
  const own = new Set([...inputs, ...nodes.flatMap((node) => node.outputs)]);
  return [...nodes.flatMap((node) => node.inputs), ...outputs].filter((value) => value && !own.has(value));
}

export class Optimizer {
  constructor(
    private readonly familyPasses: readonly Pass[],
    private readonly constants: Constants,
    private readonly owner: Definition,
  ) {}

  /** The body of the nodes, with the constants that it still reads handed to the owner. */
  *optimize(drafted: readonly DraftNode[], outputs: Value[], isConditional: boolean): Resumable<Body> {
    const { constants, owner } = this;
    for (const pass of [fusePatterns, ...this.familyPasses]) yield* this.runPass(pass, drafted, outputs);
    const unfolded: DraftNode[] = [];
    for (const node of neededNodes(drafted, outputs)) {
      if (!onBehalfOf(node, () => constants.fold(node, isConditional))) unfolded.push(node);
      yield;
    }
    yield* this.runPass(packWeights, unfolded, outputs);
    // Without their attributes, which hold pieces of the file.
    const nodes = neededNodes(unfolded, outputs).map(({ label, work, inputs, outputs }) => ({
      label,
      work,
      inputs,
      outputs,
    }));
    for (const value of capturedBy({ nodes, outputs })) {
      if (constants.has(value)) value.constant ??= constants.handTo(owner, value);
      yield;
    }
    return { nodes, outputs };
  }

  private *runPass(pass: Pass, nodes: readonly DraftNode[], outputs: readonly Value[]): Resumable<void> {
    const draft = new Draft(nodes, outputs, this.constants);
    for (const node of draft.nodes) {
      onBehalfOf(node, () => pass(draft, node, this.owner));
      yield;
    }
  }
}

function onBehalfOf<T>(node: DraftNode, work: () => T): T {
  try {
    return scope(work);
  } catch (cause) {
    throw blame(node.label, cause);
  }
}
