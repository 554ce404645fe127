// A small sound model for every operator, as plain data that is easy to change.
import { sizeOf } from "../../../src/layout/layout.js";
import { LATEST_OPSET, operatorsFor } from "../../../src/onnx/ops/table.js";
import { model, tensor } from "../../onnx/models.js";
import { COMMON } from "./common.js";
import { bytes, floats, single } from "./parts.js";
import { QUANTIZED } from "./quantized.js";
import { SPECIALIZED } from "./specialized.js";
import { TRANSFORMER } from "./transformer.js";

const MAX_ELEMENTS = 4096;

export const DETAILED = [...COMMON, ...QUANTIZED, ...TRANSFORMER, ...SPECIALIZED];

function plainOperand(type) {
  if (/^(And|Or|Xor|Not)$/.test(type)) return bytes("bool", 2, 3, 3);
  return type.startsWith("Bitwise") ? bytes("int32", 2, 3, 3) : floats(2, 3, 3);
}

/** Each other operator, with no attributes and as few inputs as it takes. One that needs more needs a detailed seed. */
export async function plainSeeds() {
  const { operators } = await operatorsFor();
  const detailed = new Set(DETAILED.flatMap(({ nodes }) => nodes.map(({ type }) => type)));
  return [...operators]
    .filter(([type]) => !detailed.has(type))
    .map(([type, { inputs }]) => single(type, Array(inputs[0]).fill(plainOperand(type)), {}, { opset: LATEST_OPSET }));
}

/**
 * A seed's file, and the `{ dtype, shape, elements }` to feed it by name. The tensors for which `isWeight(name)` holds
 * are in the file, where the passes fold and pack them.
 */
export function writeSeed({ opset, nodes, tensors, functions }, isWeight, declaresShapes = true) {
  const [weights, inputs, feeds] = [{}, {}, {}];
  for (const [name, { dtype, shape, values }] of Object.entries(tensors)) {
    // Spreading refuses a shape that has become an object with a vast `length`.
    const length = Math.min(sizeOf([...shape]), MAX_ELEMENTS);
    const elements = [];
    while (elements.length < length) elements.push(values[elements.length % values.length]);
    if (isWeight(name)) {
      weights[name] = tensor(dtype, shape, dtype === "int64" ? elements.map(Math.trunc) : elements);
    } else {
      inputs[name] = [dtype, declaresShapes ? shape : undefined];
      feeds[name] = { dtype, shape, elements };
    }
  }
  const lines = nodes.map((n) => [`${n.outputs.join(", ")} = ${[n.type, ...n.inputs].join(" ")}`, n.attributes]);
  return { file: model({ opset, nodes: lines, weights, inputs, functions, outputs: nodes.at(-1).outputs }), feeds };
}
