// What `inspect` says about an ONNX model. It reads no weights, so it also describes a model that cannot be run.
import { showBytes } from "../errors.js";
import { showType } from "../graph/signature.js";
import { inlineFunctions } from "../onnx/functions.js";
import {
  containersOf,
  fedInputsOf,
  fullTypeOf,
  graphsIn,
  type ModelProto,
  opsetOf,
  tensorsIn,
  tensorTypeOf,
  type ValueInfoProto,
} from "../onnx/schema.js";
import { operatorsOf, unsupportedIn } from "../onnx/support.js";
import { byteLengthOf, declaredShapeOf, isSupportedType, typeNameOf } from "../onnx/tensor.js";
import type { Description } from "./describe.js";

function factsOf(info: ValueInfoProto): { name: string } & Parameters<typeof showType>[0] {
  const code = tensorTypeOf(info)?.dataType;
  return {
    name: info.name ?? "",
    dtype: code ? typeNameOf(code) : undefined,
    shape: declaredShapeOf(info),
    ...containersOf(info),
  };
}

export async function describeOnnx(stored: ModelProto): Promise<Description> {
  const model = inlineFunctions(stored);
  const types = graphsIn(model.graph).flatMap(({ nodes = [] }) => nodes.map(fullTypeOf));
  const counts = new Map<string, number>();
  for (const type of types.sort()) counts.set(type, (counts.get(type) ?? 0) + 1);
  const tensors = tensorsIn(model.graph).filter(({ dataType }) => isSupportedType(dataType));
  const facts = {
    format: "onnx",
    opset: opsetOf(model),
    producer: [model.producerName, model.producerVersion].filter(Boolean).join(" "),
    inputs: fedInputsOf(model.graph).map(factsOf),
    outputs: (model.graph.outputs ?? []).map(factsOf),
    weightBytes: tensors.reduce((total, tensor) => total + byteLengthOf(tensor), 0),
    ops: Object.fromEntries(counts),
    unsupported: unsupportedIn(model, await operatorsOf(model)),
  };
  const origin = facts.producer && `, from ${facts.producer}`;
  const lines = [
    `ONNX model, opset ${facts.opset}, ${types.length} nodes, ${showBytes(facts.weightBytes)} of weights${origin}`,
    ...facts.inputs.map((port) => `input ${port.name}: ${showType(port)}`),
    ...facts.outputs.map((port) => `output ${port.name}: ${showType(port)}`),
    `ops: ${[...counts].map(([type, count]) => `${type} ${count}`).join(", ")}`,
    ...facts.unsupported.map((phrase) => `not supported: ${phrase}`),
  ];
  return { facts, lines };
}
