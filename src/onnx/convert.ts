// From a model's messages to a graph's nodes, folding constants on the way.
import { NdError } from "../errors.js";
import type { Definition } from "../graph/definition.js";
import { type Body, blame, type Node, neededNodes, type Value } from "../graph/node.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { Attributes } from "./attributes.js";
import { Constants } from "./constants.js";
import { Names } from "./names.js";
import { MANY, type Operator, type Work } from "./ops/operator.js";
import { operatorFor } from "./ops/table.js";
import { labelOf, sortNodes } from "./order.js";
import { Draft, type DraftNode } from "./passes/draft.js";
import { packWeights } from "./passes/pack.js";
import { fusePatterns } from "./passes/patterns.js";
import { fedInputsOf, type GraphProto, type ModelProto, type NodeProto, opsetOf } from "./schema.js";
import { portOf, tensorReader } from "./tensor.js";

type Arity = Pick<Operator, "inputs" | "maxOutputs">;

function checkArity({ inputs: [least, most], maxOutputs }: Arity, inputs: Node["inputs"], outputCount: number): void {
  const required = most === MANY ? inputs : inputs.slice(0, least);
  if (inputs.length < least || inputs.length > most || required.includes(undefined)) {
    const expected = least === most ? least : most === MANY ? `at least ${least}` : `${least} to ${most}`;
    throw new NdError("format", `it takes ${expected} inputs, got ${inputs.filter(Boolean).length}`);
  }
  if (outputCount > maxOutputs) throw new NdError("format", `it has at most ${maxOutputs} outputs, got ${outputCount}`);
}

/** The values that a body reads and does not make. */
function capturedBy({ nodes, outputs }: Body): Node["inputs"] {
  const own = new Set(nodes.flatMap((node) => node.outputs));
  return [...nodes.flatMap((node) => node.inputs), ...outputs].filter((value) => value && !own.has(value));
}

class Converter {
  /** How many branches that may never be taken enclose the node in hand. */
  private branchDepth = 0;

  constructor(
    private readonly definition: Definition,
    private readonly constants: Constants,
    private readonly opset: number,
  ) {}

  /** The body of a graph, optimized, with the constants that it still reads handed to the definition. */
  bodyOf(graph: GraphProto, names: Names): Body {
    const drafted: DraftNode[] = [];
    const outputs = this.appendGraph(graph, names, drafted);
    fusePatterns(new Draft(drafted, outputs, this.constants));
    packWeights(new Draft(drafted, outputs, this.constants), this.definition);
    const nodes = neededNodes(drafted, outputs).map(({ label, work, inputs, outputs }) => ({
      label,
      work,
      inputs,
      outputs,
    }));
    for (const value of capturedBy({ nodes, outputs })) {
      if (!this.constants.has(value) || value.constant) continue;
      scope(() => {
        const array = this.constants.read(value) as NDArray;
        value.constant = this.definition.keep(array.layout.isPackedIn("c") ? array : array.copy());
      });
    }
    return { nodes, outputs };
  }

  private appendGraph(graph: GraphProto, names: Names, nodes: DraftNode[]): Value[] {
    for (const tensor of graph.initializers ?? []) {
      const value: Value = {};
      names.define(tensor.name, value);
      this.constants.add(value, tensorReader(tensor));
    }
    for (const proto of sortNodes(graph)) {
      try {
        const results = this.appendNode(proto, names, nodes);
        for (const [index, name] of (proto.outputs ?? []).entries())
          if (name) names.define(name, results[index] as Value);
      } catch (cause) {
        throw blame(labelOf(proto), cause);
      }
    }
    return (graph.outputs ?? []).map(({ name }) => names.find(name));
  }

  private appendNode(proto: NodeProto, names: Names, nodes: DraftNode[]): Node["outputs"] {
    const { opType: type = "", outputs: outputNames = [] } = proto;
    const inputs = (proto.inputs ?? []).map((name) => (name ? names.find(name) : undefined));
    // Optional outputs that are not wanted have empty names, but Split counts even those.
    const count = type === "Split" || type === "If" ? outputNames.length : outputNames.findLastIndex(Boolean) + 1;
    const outputs = outputNames.slice(0, count).map((name): Value | undefined => (name ? {} : undefined));
    const attributes = new Attributes(proto.attributes);
    const node = { label: labelOf(proto), type, attributes, inputs, outputs };
    if (type === "Identity" || type === "If") {
      checkArity({ inputs: [1, 1], maxOutputs: type === "If" ? MANY : 1 }, inputs, count);
      return type === "If" ? this.appendIf(node, names, nodes) : inputs;
    }
    const work = this.workOf(node);
    const isFoldable = inputs.every((value) => !value || this.constants.has(value));
    if (!isFoldable || !this.fold(work, node)) nodes.push({ ...node, work: { ...work, name: type } });
    return outputs;
  }

  private workOf({ type, attributes, inputs, outputs }: Omit<DraftNode, "work">): Work {
    const operator = operatorFor(type);
    checkArity(operator, inputs, outputs.length);
    const work = scope(() =>
      operator.build({
        attributes,
        opset: this.opset,
        outputCount: outputs.length,
        hasInput: (index) => inputs[index] !== undefined,
        constant: (index) => this.constants.read(inputs[index]),
      }),
    );
    attributes.checkAllRead();
    return typeof work === "function" ? { run: work } : work;
  }

  /** Whether the node's results are now constants. */
  private fold(work: Work, { inputs, outputs }: Omit<DraftNode, "work">): boolean {
    let results: NDArray[];
    try {
      results = scope(() => [work.run(inputs.map((value) => this.constants.read(value) as NDArray))].flat());
    } catch (error) {
      // A branch may be guarded against exactly this failure.
      if (this.branchDepth > 0 && error instanceof NdError) return false;
      throw error;
    }
    outputs.forEach((value, index) => {
      if (value) this.constants.add(value, () => results[index].view(results[index].layout));
    });
    return true;
  }

  private appendIf(node: Omit<DraftNode, "work">, names: Names, nodes: DraftNode[]): Node["outputs"] {
    const { attributes, inputs, outputs } = node;
    const graphs = ["then_branch", "else_branch"].map((name) => {
      const graph = attributes.graph(name);
      const count = graph.outputs?.length ?? 0;
      if (count !== outputs.length) throw new NdError("format", `${name} has ${count} outputs, not ${outputs.length}`);
      return graph;
    });
    attributes.checkAllRead();
    const condition = scope(() => this.constants.read(inputs[0])?.item());
    if (condition !== undefined) return this.appendGraph(graphs[condition ? 0 : 1], new Names(names), nodes);
    this.branchDepth++;
    const [ifTrue, ifFalse] = graphs.map((graph) => this.bodyOf(graph, new Names(names)));
    this.branchDepth--;
    const captured = new Set([ifTrue, ifFalse].flatMap(capturedBy));
    nodes.push({ ...node, inputs: [inputs[0], ...captured], work: [ifTrue, ifFalse] });
    return outputs;
  }
}

/** Fills `definition` from a model that is supported and has its external data. Call it inside a scope. */
export function convert(model: ModelProto, definition: Definition): void {
  const names = new Names();
  for (const info of fedInputsOf(model.graph)) {
    const value: Value = {};
    names.define(info.name, value);
    const port = portOf(info);
    definition.inputs.set(port.name, { port, value });
  }
  using constants = new Constants();
  const body = new Converter(definition, constants, opsetOf(model)).bodyOf(model.graph, names);
  for (const node of body.nodes) definition.nodes.push(node);
  // A name that is listed twice is one output: a run has one place for it.
  model.graph.outputs?.forEach((info, index) => {
    const port = portOf(info);
    definition.outputs.set(port.name, { port, value: body.outputs[index] });
  });
  definition.namesBind = false;
}
