// What a model needs that is not here.
import { NdError } from "../errors.js";
import { Attributes } from "./attributes.js";
import { buildWork } from "./ops/operator.js";
import { LATEST_OPSET, type OperatorTable, operatorsFor } from "./ops/table.js";
import { labelOf } from "./order.js";
import {
  fullTypeOf,
  graphsIn,
  hasOtherContainer,
  type ModelProto,
  type NodeProto,
  opsetOf,
  outputCountOf,
  tensorsIn,
  tensorTypeOf,
} from "./schema.js";
import { isSupportedType, typeNameOf } from "./tensor.js";

function nodesIn({ graph }: ModelProto): NodeProto[] {
  return graphsIn(graph).flatMap(({ nodes = [] }) => nodes);
}

/** The operators that a model needs, as far as they are supported. */
export function operatorsOf(model: ModelProto): Promise<OperatorTable> {
  return operatorsFor([...new Set(nodesIn(model).map(fullTypeOf))]);
}

function listed(noun: string, names: readonly string[]): string[] {
  const distinct = [...new Set(names)].sort();
  return distinct.length === 0 ? [] : [`the ${noun}${distinct.length > 1 ? "s" : ""} ${distinct.join(", ")}`];
}

/** Why a node of a supported operator is refused, if that can be told without its weights. */
function refusalOf(node: NodeProto, opset: number, { operators }: OperatorTable): string | undefined {
  const type = fullTypeOf(node);
  const operator = operators.get(type);
  if (operator === undefined || "subgraphs" in operator || opset < operator.since) return undefined;
  const unknown = (): undefined => undefined;
  try {
    buildWork(operator, {
      attributes: new Attributes(node.attributes),
      opset,
      outputCount: outputCountOf(node),
      hasInput: (index) => Boolean(node.inputs?.[index]),
      constant: unknown,
      narrowType: unknown,
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof NdError)) throw error;
    return error.code === "unsupported" ? error.message : undefined;
  }
}

/** Each reason once for each operator, with the first node that has it. */
function refusalsOf(nodes: readonly NodeProto[], opset: number, table: OperatorTable): string[] {
  const phrases = new Map<string, string>();
  for (const node of nodes) {
    const reason = refusalOf(node, node.opset ?? opset, table);
    const key = `${fullTypeOf(node)} ${reason}`;
    if (reason && !phrases.has(key)) phrases.set(key, `${labelOf(node)}: ${reason}`);
  }
  return [...phrases.values()];
}

/** A phrase for each thing that the model lacks; none if it is supported. */
export function unsupportedIn(model: ModelProto, table: OperatorTable): string[] {
  const modelOpset = opsetOf(model);
  const [graphs, nodes] = [graphsIn(model.graph), nodesIn(model)];
  const ops = nodes.flatMap((node) => {
    const [type, opset] = [fullTypeOf(node), node.opset ?? modelOpset];
    const since = table.operators.get(type)?.since;
    if (since === undefined) return type;
    // Other domains have versions of their own, of which there has only been one.
    return opset < since && !type.includes(".") ? `${type} (at opset ${opset}; supported from ${since})` : [];
  });
  const ports = graphs.flatMap(({ inputs = [], outputs = [] }) => inputs.concat(outputs));
  const codes = [
    ...tensorsIn(model.graph).map(({ dataType }) => dataType),
    ...ports.flatMap((port) => tensorTypeOf(port)?.dataType || []),
  ];
  const latest = nodes.reduce((highest, { opset = 0 }) => Math.max(highest, opset), modelOpset);
  return [
    ...listed("op", ops),
    ...listed("element type", codes.filter((code) => !isSupportedType(code)).map(typeNameOf)),
    ...(ports.some(hasOtherContainer) ? ["maps, sparse tensors or nested sequences"] : []),
    ...(graphs.some(({ sparseInitializers }) => sparseInitializers) ? ["sparse initializers"] : []),
    ...(latest > LATEST_OPSET ? [`opset ${latest} (the latest supported is ${LATEST_OPSET})`] : []),
    ...refusalsOf(nodes, modelOpset, table),
  ];
}
