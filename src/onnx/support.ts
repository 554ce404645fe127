// What a model needs that is not here.
import { LATEST_OPSET, supportedSince } from "./ops/table.js";
import { graphsIn, isStandardDomain, type ModelProto, type NodeProto, opsetOf, tensorsIn } from "./schema.js";
import { isDType, typeNameOf } from "./tensor.js";

export function fullTypeOf({ domain, opType = "" }: NodeProto): string {
  return isStandardDomain(domain) ? opType : `${domain}.${opType}`;
}

function listed(noun: string, names: readonly string[]): string[] {
  const distinct = [...new Set(names)].sort();
  return distinct.length === 0 ? [] : [`the ${noun}${distinct.length > 1 ? "s" : ""} ${distinct.join(", ")}`];
}

/** Phrases for all that can be told without building the nodes; none if the model is supported. */
export function unsupportedIn(model: ModelProto): string[] {
  const opset = opsetOf(model);
  const graphs = graphsIn(model.graph);
  const ops = graphs
    .flatMap(({ nodes = [] }) => nodes)
    .flatMap((node) => {
      const type = fullTypeOf(node);
      const since = supportedSince(type);
      if (since === undefined) return type;
      return opset < since ? `${type} (at opset ${opset}; supported from ${since})` : [];
    });
  const types = graphs.flatMap(({ inputs = [], outputs = [] }) => inputs.concat(outputs)).map(({ type }) => type);
  const codes = [
    ...tensorsIn(model.graph).map(({ dataType }) => dataType),
    ...types.flatMap((type) => type?.tensor?.dataType || []),
  ];
  return [
    ...listed("op", ops),
    ...listed("element type", codes.filter((code) => !isDType(code)).map(typeNameOf)),
    ...(types.some((type) => type?.container) ? ["sequences, maps, optionals or sparse tensors"] : []),
    ...(graphs.some(({ sparseInitializers }) => sparseInitializers) ? ["sparse initializers"] : []),
    ...(opset > LATEST_OPSET ? [`opset ${opset} (the latest supported is ${LATEST_OPSET})`] : []),
  ];
}
