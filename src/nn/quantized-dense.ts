// Products of quantized matrices.
import { layers } from "../../build/modules/layers.js";
import { TYPES } from "../dtype.js";
import { NdError } from "../errors.js";
import { zeros } from "../ndarray/create.js";
import { apply, checkArray, type NDArray, type Op } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { subtract } from "../ops/elementwise/index.js";
import { multiplyAs } from "../ops/linalg/matmul.js";
import { broadcastTo } from "../ops/shape/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { NO_EPILOGUE } from "./activation.js";
import { type Dense, describeDense, shapeOfRows } from "./dense.js";
import { checkType, given, packedAs, vectorOf } from "./operands.js";
import { numberAt, singleOrZero } from "./quantize.js";

/** The way back to float32: `activation(products * (inputScale * scales) + bias)`. */
export interface Rescaling {
  /** One element. */
  readonly inputScale: NDArray;
  /** These two have an element for each column, or one for all. */
  readonly scales: NDArray;
  readonly bias?: NDArray;
}

const CALLER = "matMulInteger";

function checkBytes(what: string, array: NDArray, zeroPoint: NDArray | undefined): void {
  const { type } = checkArray(what, array);
  if (type !== TYPES.int8 && type !== TYPES.uint8) {
    throw new NdError("dtype", `${what} must be int8 or uint8, got ${type.name}`);
  }
  if (zeroPoint) checkType(`${what}'s zero point`, zeroPoint, type);
}

const packOp: Op = {
  name: "packQuantizedDense",
  rule({ caller, inputs: [weights] }) {
    const { depth, columns } = describeDense(caller, weights);
    return packed(TYPES.uint8, [kernelsOf(layers).integerDenseBytes(depth, columns)]);
  },
  kernel({ inputs: [weights, zeroPoints], outputs: [panels] }) {
    const [depth, columns] = weights.layout.shape;
    const signed = Number(weights.type === TYPES.int8);
    kernelsOf(layers).packIntegerDense(depth, columns, signed, panels.address, weights.address, zeroPoints.address);
  },
};

/** The inputs are `a`, its zero point and the panels, and perhaps the arrays of a `Rescaling`. */
const quantizedDenseOp: Op<Dense> = {
  name: "quantizedDense",
  rule: ({ caller, inputs: [a, , , inputScale], params }) =>
    packed(inputScale ? TYPES.float32 : TYPES.int32, shapeOfRows(caller, a, params)),
  kernel({ inputs: [a, zeroPoint, panels, inputScale, scales, bias], outputs: [y], params }) {
    const { depth, columns, activation: { curve, alpha, beta } = NO_EPILOGUE } = params;
    // biome-ignore format: the counts, the product, its scales, the rest
    kernelsOf(layers).applyIntegerDense(
      a.layout.size / depth, columns, depth,
      y.address, a.address, Number(a.type === TYPES.int8), numberAt(zeroPoint), panels.address,
      inputScale ? numberAt(inputScale) : 1, scales?.address ?? 0,
      bias?.address ?? 0, curve, alpha, beta,
    );
  },
};

/** The panels of int8 or uint8 weights, `[depth, columns]`, with a zero point for each column or one for all. */
export function packQuantizedDense(weights: NDArray, zeroPoint?: NDArray): NDArray {
  checkBytes(`${CALLER}: b`, weights, zeroPoint);
  const { columns } = describeDense(CALLER, weights);
  return scope(() => {
    const zeroPoints = vectorOf(`${CALLER}: b's zero point`, zeroPoint ?? zeros([]), TYPES.int32, columns);
    return apply(CALLER, packOp, [packedAs(weights, weights.type), zeroPoints], undefined);
  });
}

/** The int32 products of `a`, which is `[..., depth]` with one zero point; or float32, after a `rescaling`. */
export function quantizedDense(
  layer: Dense,
  a: NDArray,
  zeroPoint: NDArray | undefined,
  panels: NDArray,
  rescaling?: Rescaling,
): NDArray {
  checkBytes(`${CALLER}: a`, a, zeroPoint);
  const floats = (name: string, array: NDArray | undefined, count: number): NDArray | undefined => {
    const what = `${CALLER}: ${name}`;
    return array && vectorOf(what, checkType(what, array, TYPES.float32), TYPES.float32, count);
  };
  return scope(() => {
    const inputs = given(
      packedAs(a, a.type),
      singleOrZero(`${CALLER}: a's zero point`, zeroPoint, a.type),
      panels,
      floats("a's scale", rescaling?.inputScale, 1),
      floats("scale", rescaling?.scales, layer.columns),
      floats("bias", rescaling?.bias, layer.columns),
    );
    return apply(CALLER, quantizedDenseOp, inputs, layer);
  });
}

/** ONNX's MatMulInteger. A zero point is one element, or one for each row of `a` or each column of `b`. */
export function matMulInteger(a: NDArray, b: NDArray, aZeroPoint?: NDArray, bZeroPoint?: NDArray): NDArray {
  checkBytes(`${CALLER}: a`, a, aZeroPoint);
  checkBytes(`${CALLER}: b`, b, bZeroPoint);
  return scope(() => {
    const isDense = b.ndim === 2 && b.size > 0 && (aZeroPoint?.size ?? 1) === 1;
    if (isDense) return quantizedDense(describeDense(CALLER, b), a, aZeroPoint, packQuantizedDense(b, bZeroPoint));
    const centred = (bytes: NDArray, zeroPoint: NDArray | undefined): NDArray => {
      const wide = bytes.copyAs(TYPES.int32, "c");
      return zeroPoint ? subtract(wide, broadcastTo(zeroPoint, wide.shape)) : wide;
    };
    const byRow = aZeroPoint?.ndim === 1 && a.ndim > 1 ? aZeroPoint.reshape([aZeroPoint.size, 1]) : aZeroPoint;
    return multiplyAs(CALLER, TYPES.int32, centred(a, byRow), centred(b, bZeroPoint));
  });
}
