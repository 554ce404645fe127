// What ONNX Runtime's quantizer makes of its Attention.
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { scope } from "../../ndarray/scope.js";
import { packMatrix } from "../../nn/quantized/product.js";
import { layered, type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { projectedAttentionOf } from "./multi-head.js";

function quantizedAttention(node: NodeContext): Work {
  const attend = projectedAttentionOf(node);
  const hasPast = node.hasInput(8);
  const work = layered({
    weights: [1, 7],
    pack([weights, zeroPoint]) {
      const packed = packMatrix(weights, zeroPoint, true);
      if (!packed) {
        throw new NdError("shape", `the weights must be a matrix with elements, got shape ${showShape(weights.shape)}`);
      }
      const { panels, run } = packed;
      return {
        packed: [panels],
        run: ([x, w, biases, xScale, wScale, mask, xZero, , past]) =>
          scope(() => attend(run({ x, xScale, xZero, w, wScale, biases }), mask, past)),
      };
    },
  });
  return { ...work, isEager: hasPast, sharesResults: hasPast };
}

export function quantizedOperators(): Operators {
  return { "com.microsoft.QAttention": operator(1, [5, 9], quantizedAttention, 2) };
}
