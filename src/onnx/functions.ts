// Replaces each call of a function that the model defines by the function's nodes.
import { NdError } from "../errors.js";
import {
  type AttributeProto,
  type FunctionProto,
  fullTypeOf,
  type GraphProto,
  type ModelProto,
  type NodeProto,
  opsetOf,
} from "./schema.js";

/** Calls multiply, so a small file could stand for any number of nodes. Their inputs, outputs and attributes count too. */
const MAX_INLINED_ITEMS = 1 << 19;
/** Of calls and subgraphs together. */
const MAX_DEPTH = 100;

/** How the nodes of one call are written in the caller's graph. */
interface Binding {
  readonly function: FunctionProto;
  readonly caller: Binding | undefined;
  readonly attributes: ReadonlyMap<string | undefined, AttributeProto>;
  rename(name: string | undefined): string;
  /** What an error calls the call. */
  readonly label: string;
}

function keyOf(type: string, overload = ""): string {
  return `${type}:${overload}`;
}

class Inliner {
  private readonly functions: ReadonlyMap<string, FunctionProto>;
  private itemsLeft = MAX_INLINED_ITEMS;
  private calls = 0;

  constructor(functions: readonly FunctionProto[]) {
    const entryOf = (one: FunctionProto) =>
      [keyOf(fullTypeOf({ ...one, opType: one.name }), one.overload), one] as const;
    this.functions = new Map(functions.map(entryOf));
  }

  graphOf(graph: GraphProto, binding: Binding | undefined, depth: number): GraphProto {
    const renamed = <T extends { name?: string }>(list: T[] | undefined): T[] | undefined => {
      if (!binding) return list;
      this.spend(list?.length ?? 0);
      return list?.map((item) => ({ ...item, name: binding.rename(item.name) }));
    };
    return {
      ...graph,
      nodes: this.nodesOf(graph.nodes, binding, depth),
      initializers: renamed(graph.initializers),
      inputs: renamed(graph.inputs),
      outputs: renamed(graph.outputs),
    };
  }

  private spend(items: number): void {
    this.itemsLeft -= items;
    if (this.itemsLeft >= 0) return;
    throw new NdError("limit", `its functions expand to more than ${MAX_INLINED_ITEMS} nodes, values and attributes`);
  }

  private nodesOf(nodes: NodeProto[] | undefined, binding: Binding | undefined, depth: number): NodeProto[] {
    if (depth > MAX_DEPTH) throw new NdError("limit", `functions and subgraphs nest more than ${MAX_DEPTH} deep`);
    return (nodes ?? []).flatMap((node) => {
      const attributes = node.attributes?.flatMap((attribute) => this.attributeOf(attribute, binding, depth));
      const bound = { ...node, ...(binding && this.namesOf(node, binding)), attributes };
      const called = this.functions.get(keyOf(fullTypeOf(node), node.overload));
      return called ? this.callOf(called, bound, binding, depth) : bound;
    });
  }

  private namesOf({ name, inputs = [], outputs = [], attributes = [] }: NodeProto, binding: Binding): NodeProto {
    this.spend(1 + inputs.length + outputs.length + attributes.length);
    return {
      name: `${binding.label}/${name || outputs[0]}`,
      inputs: inputs.map(binding.rename),
      outputs: outputs.map(binding.rename),
      opset: opsetOf(binding.function) || undefined,
    };
  }

  /** None if it refers to an attribute that the call does not have. */
  private attributeOf(attribute: AttributeProto, binding: Binding | undefined, depth: number): AttributeProto[] {
    const { name, reference, graph } = attribute;
    if (!reference) return [graph ? { ...attribute, graph: this.graphOf(graph, binding, depth + 1) } : attribute];
    const given = binding?.attributes.get(reference);
    // Each use of a graph is converted on its own, so it counts again.
    const copy = given?.graph && this.graphOf(given.graph, binding && { ...binding, rename: String }, depth + 1);
    return given ? [{ ...given, name, graph: copy }] : [];
  }

  private callOf(called: FunctionProto, call: NodeProto, caller: Binding | undefined, depth: number): NodeProto[] {
    const { name = "", inputs: formals = [], outputs: results = [], defaults = [] } = called;
    const { inputs = [], outputs = [], attributes = [] } = call;
    for (let outer = caller; outer; outer = outer.caller) {
      if (outer.function === called) throw new NdError("format", `the function ${name} calls itself`);
    }
    if (inputs.length > formals.length || outputs.length > results.length) {
      throw new NdError("format", `the function ${name} is called with more inputs or outputs than it has`);
    }
    this.spend(1 + formals.length + defaults.length);
    const actuals = new Map<string | undefined, string>(formals.map((formal, at) => [formal, inputs[at] ?? ""]));
    // No exporter writes a NUL in a name, and one that did would be refused for defining it twice.
    const suffix = `\0${this.calls++}`;
    const binding: Binding = {
      function: called,
      caller,
      attributes: new Map([...defaults, ...attributes].map((attribute) => [attribute.name, attribute])),
      rename: (local) => actuals.get(local) ?? (local ? local + suffix : ""),
      label: call.name || name,
    };
    const handedBack = outputs.flatMap((output, at) =>
      output ? { opType: "Identity", inputs: [binding.rename(results[at])], outputs: [output] } : [],
    );
    return [...this.nodesOf(called.nodes, binding, depth + 1), ...handedBack];
  }
}

export function inlineFunctions(model: ModelProto): ModelProto {
  const { functions, graph } = model;
  return functions
    ? { ...model, functions: undefined, graph: new Inliner(functions).graphOf(graph, undefined, 0) }
    : model;
}
