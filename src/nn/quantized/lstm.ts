// An LSTM whose weights are bytes. Its input, and at each step its state, are quantized to fit their range.
import { Terms } from "../../../assembly/abi/quantized.js";
import { Cell } from "../../../assembly/abi/recurrent.js";
import { quantized } from "../../../build/modules/quantized.js";
import { TYPES } from "../../dtype.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { stack } from "../../ops/shape/index.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { checkExactly, checkType, compact, packedAs, vectorOf } from "../operands.js";
import {
  describeRecurrent,
  type Products,
  type Recurrent,
  type RecurrentOptions,
  type RecurrentWeights,
} from "../recurrent-weights.js";
import { packPanels } from "./layer.js";

const CALLER = "lstm";

/** Weights are `[directions, depth, 4 size]`. The others have an element for each direction, or for each column of each. */
export type QuantizedWeights = readonly [weights: NDArray, scale: NDArray, zeroPoint: NDArray];

/** The bytes of a float32 scale for each column, and then those of the panels. */
const joinOp: Op = {
  name: "joinScales",
  rule: ({ inputs: [scales, panels] }) => packed(TYPES.uint8, [4 * scales.layout.size + panels.layout.size]),
  kernel({ inputs: [scales, panels], outputs: [y] }) {
    engine().kernels.moveBytes(y.address, scales.address, 4 * scales.layout.size);
    engine().kernels.moveBytes(y.address + 4 * scales.layout.size, panels.address, panels.layout.size);
  },
};

/** The inputs are `x`, one direction's scales and panels, and perhaps a bias. */
const productOp: Op<{ readonly depth: number; readonly columns: number }> = {
  name: "dynamicProduct",
  rule: ({ inputs: [x], params: { columns } }) => packed(TYPES.float32, x.layout.shape.with(-1, columns)),
  kernel: ({ inputs: [x, weights, bias], outputs: [y], params: { depth, columns } }) =>
    // biome-ignore format: the counts, the arrays
    kernelsOf(quantized).multiplyDynamically(
      x.layout.size / depth, depth, columns,
      y.address, x.address, weights.address, bias?.address ?? 0,
    ),
};

function productsOf({ features, size }: Recurrent): Products {
  const columns = 4 * size;
  return {
    ofInput: (x, panels, bias) => apply(CALLER, productOp, compact(x, panels, bias), { depth: features, columns }),
    ofState: (to, state, rows, panels) =>
      kernelsOf(quantized).multiplyDynamically(rows, size, columns, to, state, panels, 0),
  };
}

function panelsOf(
  name: string,
  [weights, scale, zeroPoint]: QuantizedWeights,
  layer: Recurrent,
  depth: number,
): NDArray {
  const { directions, size } = layer;
  const packing = { terms: Terms.Rows, groups: 1, depth, columns: 4 * size, isBounded: false };
  const what = `${CALLER}: ${name}'s scale`;
  checkExactly(`${CALLER}: ${name}`, weights, weights.type, [directions, depth, packing.columns]);
  checkType(what, scale, TYPES.float32);
  const [scales, zeroPoints] = [scale, zeroPoint].map((array) => array.reshape([directions, -1]));
  const ofDirection = (_: unknown, at: number): NDArray => {
    const panels = packPanels(CALLER, packing, weights.slice(at), zeroPoints.slice(at));
    return apply(CALLER, joinOp, [vectorOf(what, scales.slice(at), TYPES.float32, packing.columns), panels], undefined);
  };
  return packedAs(stack(Array.from({ length: directions }, ofDirection)), TYPES.uint8);
}

/** Checks and packs the weights of ONNX Runtime's DynamicQuantizeLSTM, for `recur`. */
export function packQuantizedLstm(
  w: QuantizedWeights,
  r: QuantizedWeights,
  bias: NDArray | undefined,
  peepholes: NDArray | undefined,
  options: RecurrentOptions,
): [Recurrent, RecurrentWeights] {
  // An extent of zero would pass for weights without elements.
  const [features, size] = [w, r].map(([weights]) => weights.layout.shape[1] || 1);
  const [layer, ...others] = describeRecurrent(Cell.Lstm, TYPES.float32, features, size, bias, peepholes, options);
  const [inputPanels, statePanels] = scope(() => [panelsOf("w", w, layer, features), panelsOf("r", r, layer, size)]);
  return [{ ...layer, products: productsOf(layer) }, [inputPanels, statePanels, ...others]];
}
