// Products of quantized matrices.

import { layers } from "../../build/modules/layers.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { packedLayout } from "../layout/layout.js";
import { full, zeros } from "../ndarray/create.js";
import { checkArray, createFilled, type NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { subtract } from "../ops/elementwise/index.js";
import { multiplyAs } from "../ops/linalg/matmul.js";
import { kernelsOf } from "../runtime/runtime.js";
import { type Activation, type CurveArguments, curveOf } from "./activation.js";
import { checkMatrix, shapeOfRows } from "./dense.js";
import { checkType, Layer, packedAs, vectorOf } from "./operands.js";

/** These apply only to `runScaled`. `scale` and `bias` are float32, with an element for each column or one for all. */
export interface QuantizedDenseOptions {
  scale?: NDArray;
  bias?: NDArray;
  activation?: Activation;
}

const CALLER = "matMulInteger";
const { float32, int32, int8, uint8 } = TYPES;

function checkBytes(what: string, array: NDArray, zeroPoint: NDArray | undefined): TypeInfo {
  const { type } = checkArray(what, array);
  if (type !== int8 && type !== uint8) throw new NdError("dtype", `${what} must be int8 or uint8, got ${type.name}`);
  if (zeroPoint) checkType(`${what}'s zero point`, zeroPoint, type);
  return type;
}

function pack(weights: NDArray, zeroPoint: NDArray): NDArray {
  const [depth, columns] = weights.layout.shape;
  const bytes = packedAs(weights, weights.type);
  const points = vectorOf(`${CALLER}: b's zero point`, zeroPoint, int32, columns);
  return createFilled(uint8, packedLayout([kernelsOf(layers).integerDenseBytes(depth, columns)]), ({ address }) =>
    kernelsOf(layers).packIntegerDense(
      depth,
      columns,
      Number(weights.type === int8),
      address,
      bytes.address,
      points.address,
    ),
  );
}

/** Weights are `[depth, columns]` of int8 or uint8, with a zero point for each column or one for all. */
export class QuantizedDense extends Layer<{ panels: NDArray; scales: NDArray; bias?: NDArray }> {
  private readonly depth: number;
  private readonly columns: number;
  private readonly curve: CurveArguments;

  constructor(weights: NDArray, zeroPoint?: NDArray, { scale, bias, activation }: QuantizedDenseOptions = {}) {
    checkBytes(`${CALLER}: b`, weights, zeroPoint);
    const [depth, columns] = checkMatrix(CALLER, weights);
    const floats = (what: string, array: NDArray): NDArray =>
      vectorOf(what, checkType(what, array, float32), float32, columns);
    super(() => ({
      panels: pack(weights, zeroPoint ?? zeros([])),
      scales: scale ? floats(`${CALLER}: scale`, scale) : full([columns], 1, { dtype: "float32" }),
      bias: bias && floats(`${CALLER}: bias`, bias),
    }));
    this.depth = depth;
    this.columns = columns;
    this.curve = curveOf(activation);
  }

  /** The int32 products of `a`, which is `[..., depth]` with one zero point. */
  run(a: NDArray, zeroPoint?: NDArray): NDArray {
    return this.multiply(int32, a, zeroPoint, 1);
  }

  /** `activation(products * (aScale * scale) + bias)` in float32. */
  runScaled(a: NDArray, zeroPoint: NDArray | undefined, aScale: NDArray): NDArray {
    return this.multiply(float32, a, zeroPoint, Number(checkType(`${CALLER}: a's scale`, aScale, float32).item()));
  }

  private multiply(type: TypeInfo, a: NDArray, zeroPoint: NDArray | undefined, scale: number): NDArray {
    const { depth, columns, curve } = this;
    const { panels, scales, bias } = this.parts;
    const signed = Number(checkBytes(`${CALLER}: a`, a, zeroPoint) === int8);
    const zero = Number(zeroPoint?.item() ?? 0);
    const shape = shapeOfRows(CALLER, a, depth, columns);
    using input = packedAs(a, a.type);
    return createFilled(type, packedLayout(shape), (y) => {
      if (y.size === 0) return;
      // biome-ignore format: the counts, the product, its scales, the rest
      kernelsOf(layers).applyIntegerDense(
        a.size / depth, columns, depth,
        y.address, input.address, signed, zero, panels.address,
        scale, type === float32 ? scales.address : 0,
        bias?.address ?? 0, curve[0], curve[1], curve[2],
      );
    });
  }
}

/** ONNX's MatMulInteger. A zero point is one element, or one for each row of `a` or each column of `b`. */
export function matMulInteger(a: NDArray, b: NDArray, aZeroPoint?: NDArray, bZeroPoint?: NDArray): NDArray {
  checkBytes(`${CALLER}: a`, a, aZeroPoint);
  checkBytes(`${CALLER}: b`, b, bZeroPoint);
  return scope(() => {
    const isDense = b.ndim === 2 && b.size > 0 && (aZeroPoint?.size ?? 1) === 1;
    if (isDense) return new QuantizedDense(b, bZeroPoint).run(a, aZeroPoint);
    const centred = (bytes: NDArray, zeroPoint: NDArray | undefined): NDArray => {
      const wide = bytes.copyAs(int32, "c");
      return zeroPoint ? subtract(wide, zeroPoint, { out: wide }) : wide;
    };
    const byRow = aZeroPoint?.ndim === 1 && a.ndim > 1 ? aZeroPoint.reshape([aZeroPoint.size, 1]) : aZeroPoint;
    return multiplyAs(CALLER, int32, centred(a, byRow), centred(b, bZeroPoint));
  });
}
