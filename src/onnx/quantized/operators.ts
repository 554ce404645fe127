// Operators on quantized values, and those that go to and from them.
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkFilters, convolve } from "../../nn/convolution.js";
import { dequantizeLinear, dynamicQuantizeLinear, quantizeLinear, type ScalingOptions } from "../../nn/quantize.js";
import { matMulInteger } from "../../nn/quantized-dense.js";
import type { Attributes } from "../attributes.js";
import { filtersOf } from "../ops/layers.js";
import { layered, type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { typeOfCode } from "../tensor.js";

function scalingOf(attributes: Attributes): ScalingOptions {
  const code = attributes.integer("output_dtype", 0);
  return {
    axis: attributes.integer("axis", 1),
    blockSize: attributes.integer("block_size", 0),
    dtype: code === 0 ? undefined : typeOfCode(code).name,
  };
}

function quantize({ attributes, opset }: NodeContext): Work["run"] {
  // It concerns only 8-bit floats.
  attributes.ignore("saturate");
  const options = scalingOf(attributes);
  const code = attributes.integer("precision", 0);
  // Before opset 23 nothing says how precise the division is, and ONNX Runtime's is float32.
  const precision = code !== 0 ? typeOfCode(code).name : opset < 23 ? "float32" : undefined;
  return ([x, scale, zeroPoint]) =>
    scope(() =>
      quantizeLinear(x, precision && precision !== scale.dtype ? scale.astype(precision) : scale, zeroPoint, options),
    );
}

/** Bytes less their zero point, as float64, whose products and sums are then exact. */
function centred(bytes: NDArray, zeroPoint: NDArray | undefined): NDArray {
  return dequantizeLinear(bytes, full(zeroPoint?.shape ?? [], 1), zeroPoint, { axis: 0 });
}

function integerConvolution({ attributes }: NodeContext): Work {
  const optionsFor = filtersOf(attributes);
  return layered({
    weights: [1, 3],
    pack([bytes, zeroPoint]) {
      const [weights, options] = [centred(bytes, zeroPoint), optionsFor(bytes)];
      checkFilters(weights, undefined, options);
      return {
        packed: [weights],
        run: ([x, w, zero]) =>
          scope(() => convolve(centred(x, zero?.reshape([])), w, undefined, options).astype("int32")),
      };
    },
  });
}

export function quantizedOperators(): Operators {
  return {
    ConvInteger: operator(10, [2, 4], integerConvolution),
    DequantizeLinear: operator(10, [2, 3], ({ attributes }) => {
      const options = scalingOf(attributes);
      return ([x, scale, zeroPoint]) => dequantizeLinear(x, scale, zeroPoint, options);
    }),
    DynamicQuantizeLinear: operator(11, 1, () => (inputs) => dynamicQuantizeLinear(inputs[0]), 3),
    MatMulInteger: operator(10, [2, 4], () => (inputs) => matMulInteger(inputs[0], inputs[1], inputs[2], inputs[3])),
    QuantizeLinear: operator(10, [2, 3], quantize),
  };
}
