// The operators that go to and from quantized values.
import { scope } from "../../ndarray/scope.js";
import { dequantizeLinear, dynamicQuantizeLinear, quantizeLinear, type ScalingOptions } from "../../nn/quantize.js";
import type { Attributes } from "../attributes.js";
import { type NarrowType, narrowTypeOf } from "../narrow.js";
import { type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { typeOfCode } from "../tensor.js";

export function scalingOptionsOf(attributes: Attributes): ScalingOptions {
  const code = attributes.integer("output_dtype", 0);
  return {
    axis: attributes.integer("axis", 1),
    blockSize: attributes.integer("block_size", 0),
    dtype: code === 0 ? undefined : typeOfCode(code).name,
  };
}

/** That of the result: the one that is asked for, or else that of the input at `place`. */
function narrowResultOf(node: NodeContext, place: number): NarrowType | undefined {
  const code = node.attributes.integer("output_dtype", 0);
  return code === 0 ? node.narrowType(place) : narrowTypeOf(code);
}

function quantize(node: NodeContext): Work {
  const { attributes, opset } = node;
  // It concerns only 8-bit floats.
  attributes.ignore("saturate");
  const range = narrowResultOf(node, 2);
  const options = { ...scalingOptionsOf(attributes), range };
  const code = attributes.integer("precision", 0);
  // Before opset 23 nothing says how precise the division is, and ONNX Runtime's is float32.
  const precision = code !== 0 ? typeOfCode(code).name : opset < 23 ? "float32" : undefined;
  return {
    narrowType: range ?? null,
    run: ([x, scale, zeroPoint]) =>
      scope(() =>
        quantizeLinear(x, precision && precision !== scale.dtype ? scale.astype(precision) : scale, zeroPoint, options),
      ),
  };
}

function dequantize(node: NodeContext): Work {
  const options = scalingOptionsOf(node.attributes);
  return {
    narrowType: narrowResultOf(node, 1) ?? null,
    // The layer that reads dequantized weights may take them as they are.
    staysInGraph: true,
    run: ([x, scale, zeroPoint]) => dequantizeLinear(x, scale, zeroPoint, options),
  };
}

export function linearOperators(): Operators {
  return {
    DequantizeLinear: operator(10, [2, 3], dequantize),
    DynamicQuantizeLinear: operator(11, 1, () => (inputs) => dynamicQuantizeLinear(inputs[0]), 3),
    QuantizeLinear: operator(10, [2, 3], quantize),
    "com.microsoft.DequantizeLinear": operator(1, [2, 3], dequantize),
    "com.microsoft.QuantizeLinear": operator(1, [2, 3], quantize),
  };
}
