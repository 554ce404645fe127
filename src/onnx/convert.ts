// From a model's messages to a graph's nodes, folding constants on the way.
import { TYPES } from "../dtype.js";
import { NdError } from "../errors.js";
import type { Definition } from "../graph/definition.js";
import { type Body, blame, type Node, type Resumable, type Value } from "../graph/node.js";
import { scope } from "../ndarray/scope.js";
import { Attributes } from "./attributes.js";
import { Constants } from "./constants.js";
import { Names } from "./names.js";
import { type NarrowType, narrowTypeOf, typeGivingInputOf } from "./narrow.js";
import { type Arity, buildWork, MANY, type Operator } from "./ops/operator.js";
import type { OperatorTable } from "./ops/table.js";
import { labelOf, sortNodes } from "./order.js";
import type { DraftNode } from "./passes/draft.js";
import { capturedBy, Optimizer } from "./passes/optimize.js";
import {
  fedInputsOf,
  fullTypeOf,
  type GraphProto,
  type ModelProto,
  type NodeProto,
  opsetOf,
  outputCountOf,
  tensorTypeOf,
  type ValueInfoProto,
} from "./schema.js";
import type { SharedWeights } from "./shared-weights.js";
import { checkCounts, isTrue } from "./structure/control.js";
import type { StructuralOperator, Subgraph } from "./structure/structural.js";
import { portOf, tensorReader } from "./tensor.js";

/** A node whose work is yet to be built. */
type Outline = Omit<DraftNode, "work"> & { readonly opset: number };

/** What a graph's nodes are added to. */
interface Place {
  readonly names: Names;
  readonly nodes: DraftNode[];
  /** Whether it lies in a subgraph that may never run. */
  readonly isConditional: boolean;
}

function checkArity({ inputs: [least, most], maxOutputs }: Arity, inputs: Node["inputs"], outputCount: number): void {
  const required = most === MANY ? inputs : inputs.slice(0, least);
  if (inputs.length < least || inputs.length > most || required.includes(undefined)) {
    const expected = least === most ? least : most === MANY ? `at least ${least}` : `${least} to ${most}`;
    throw new NdError("format", `it takes ${expected} inputs, got ${inputs.filter(Boolean).length}`);
  }
  if (outputCount > maxOutputs) throw new NdError("format", `it has at most ${maxOutputs} outputs, got ${outputCount}`);
}

class Converter {
  private readonly narrowTypes = new Map<Value | undefined, NarrowType | undefined>();
  private readonly optimizer: Optimizer;

  constructor(
    private readonly table: OperatorTable,
    private readonly constants: Constants,
    private readonly opset: number,
    definition: Definition,
  ) {
    this.optimizer = new Optimizer(table.passes, constants, definition);
  }

  /** Defines an input of a graph. That of a subgraph may leave its type to `source`, the value that it starts from. */
  declare(info: ValueInfoProto, value: Value, names: Names, source?: Value): Value {
    names.define(info.name, value);
    const code = tensorTypeOf(info)?.dataType;
    this.narrowTypes.set(value, code ? narrowTypeOf(code) : this.narrowTypes.get(source));
    return value;
  }

  /** The optimized body of a graph whose inputs are in `names`. The values called `kept` follow its outputs. */
  *bodyOf(graph: GraphProto, names: Names, isConditional: boolean, kept: readonly string[] = []): Resumable<Body> {
    const nodes: DraftNode[] = [];
    const outputs = yield* this.appendGraph(graph, { names, nodes, isConditional });
    return yield* this.optimizer.optimize(nodes, [...outputs, ...kept.map((name) => names.find(name))], isConditional);
  }

  private *appendGraph(graph: GraphProto, place: Place): Resumable<Value[]> {
    const { names } = place;
    for (const tensor of graph.initializers ?? []) {
      const value: Value = {};
      names.define(tensor.name, value);
      this.constants.add(value, tensorReader(tensor), tensor);
      this.narrowTypes.set(value, narrowTypeOf(tensor.dataType));
    }
    for (const proto of sortNodes(graph)) {
      try {
        const results = yield* this.appendNode(proto, place);
        for (const [index, name] of (proto.outputs ?? []).entries())
          if (name) names.define(name, results[index] as Value);
      } catch (cause) {
        throw blame(labelOf(proto), cause);
      }
      yield;
    }
    return (graph.outputs ?? []).map(({ name }) => names.find(name));
  }

  private *appendNode(proto: NodeProto, place: Place): Resumable<Node["outputs"]> {
    const type = fullTypeOf(proto);
    const operator = this.table.operators.get(type) as Operator | StructuralOperator;
    const inputs = (proto.inputs ?? []).map((name) => (name ? place.names.find(name) : undefined));
    const outputs = (proto.outputs ?? []).slice(0, outputCountOf(proto)).map((name) => (name ? {} : undefined));
    checkArity(operator, inputs, outputs.length);
    if (type === "Identity") return inputs;
    const attributes = new Attributes(proto.attributes);
    const node: Outline = {
      label: labelOf(proto),
      type,
      attributes,
      inputs,
      outputs,
      opset: proto.opset ?? this.opset,
    };
    const giver = typeGivingInputOf(type);
    for (const value of type === "Split" ? outputs : outputs.slice(0, 1)) {
      if (giver !== undefined && value) this.narrowTypes.set(value, this.narrowTypes.get(inputs[giver]));
    }
    if (type === "If" && this.constants.has(inputs[0])) return yield* this.appendTakenBranch(node, place);
    if ("subgraphs" in operator) place.nodes.push(yield* this.structuralNode(operator, node, place.names));
    else this.appendOperation(operator, node, place);
    return outputs;
  }

  private appendOperation(operator: Operator, node: Outline, { nodes, isConditional }: Place): void {
    const { type, attributes, opset, inputs, outputs } = node;
    const work = buildWork(operator, {
      attributes,
      opset,
      outputCount: outputs.length,
      hasInput: (index) => inputs[index] !== undefined,
      constant: (index) => this.constants.read(inputs[index]),
      narrowType: (index) => this.narrowTypes.get(inputs[index]),
    });
    if (work.narrowType !== undefined && outputs[0]) this.narrowTypes.set(outputs[0], work.narrowType ?? undefined);
    const built: DraftNode = { ...node, work: { ...work, name: type } };
    if (work.staysInGraph || !this.constants.fold(built, isConditional)) nodes.push(built);
  }

  private *appendTakenBranch({ attributes, inputs, outputs }: Outline, place: Place): Resumable<Value[]> {
    const [ifTrue, ifFalse] = ["then_branch", "else_branch"].map((name) => {
      const graph = attributes.graph(name);
      checkCounts(name, { inputs: fedInputsOf(graph), outputs: graph.outputs }, 0, outputs.length);
      return graph;
    });
    attributes.checkAllRead();
    const taken = scope(() => isTrue(this.constants.read(inputs[0]))) ? ifTrue : ifFalse;
    return yield* this.appendGraph(taken, { ...place, names: new Names(place.names) });
  }

  private *structuralNode(operator: StructuralOperator, node: Outline, outer: Names): Resumable<DraftNode> {
    const { type, attributes, opset, inputs, outputs } = node;
    const subgraphs: Subgraph[] = [];
    for (const name of operator.subgraphs) {
      const graph = attributes.graph(name);
      const names = new Names(outer);
      const proto = { inputs: fedInputsOf(graph), outputs: graph.outputs };
      // Its inputs match the last of its node's.
      const given = proto.inputs.map((info, at, { length }) => this.declare(info, {}, names, inputs.at(at - length)));
      subgraphs.push({ body: { ...(yield* this.bodyOf(graph, names, true)), inputs: given }, proto });
    }
    // A subgraph's last outputs are its node's.
    for (const { body } of subgraphs) {
      for (const [index, value] of outputs.entries())
        if (value) this.narrowTypes.set(value, this.narrowTypes.get(body.outputs.at(index - outputs.length)));
    }
    const counts = { inputCount: inputs.length, outputCount: outputs.length };
    const steering = operator.build({ attributes, opset, subgraphs, ...counts });
    attributes.checkAllRead();
    const captured = new Set(subgraphs.flatMap(({ body }) => capturedBy(body)));
    return { ...node, inputs: [...inputs, ...captured], work: { ...steering, name: type } };
  }
}

/** What an op that is added to a loaded graph may take for granted of an input. Named axes need not agree. */
function valueOfInput(info: ValueInfoProto): Value {
  const { dtype, shape, isSequence } = portOf(info);
  const extents = shape?.map((extent) => (typeof extent === "number" ? extent : { name: extent ?? undefined }));
  return isSequence ? {} : { type: dtype && TYPES[dtype], shape: extents };
}

/**
 * Fills `definition` from a model that is supported and has its external data. The values called `kept` are not
 * optimized away. Run it outside every scope.
 */
export function* convert(
  model: ModelProto,
  table: OperatorTable,
  definition: Definition,
  kept: readonly string[],
  shared: SharedWeights | undefined,
): Resumable<void> {
  using constants = new Constants(shared);
  definition.share = shared?.entryLike.bind(shared);
  const converter = new Converter(table, constants, opsetOf(model), definition);
  const names = new Names();
  for (const info of fedInputsOf(model.graph)) {
    const port = portOf(info);
    definition.inputs.set(port.name, { port, value: converter.declare(info, valueOfInput(info), names) });
  }
  const body = yield* converter.bodyOf(model.graph, names, false, kept);
  for (const node of body.nodes) definition.nodes.push(node);
  // A name that is listed twice is one output: a run has one place for it.
  model.graph.outputs?.forEach((info, index) => {
    const port = portOf(info);
    definition.outputs.set(port.name, { port, value: body.outputs[index] });
  });
  const given = Array.from(definition.inputs.values(), ({ value }) => value);
  const available = new Set([...given, ...body.nodes.flatMap((node) => node.outputs)]);
  for (const [name, value] of names.own) {
    definition.innerValues.set(name, value.constant || available.has(value) ? value : undefined);
  }
  definition.namesBind = false;
  definition.share = undefined;
}
