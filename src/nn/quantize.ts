// Linear quantization: `x = (q - zeroPoint) * scale`.
import { checkInteger, checkOptions } from "../checks.js";
import { checkDType, type DType, TYPES } from "../dtype.js";
import { NdError } from "../errors.js";
import { checkAxis, packedLayout, showShape } from "../layout/layout.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { multiply, subtract } from "../ops/elementwise/index.js";
import { engine } from "../runtime/runtime.js";
import { checkExactly, checkFloats, checkType, narrowTo, packedAs, workingType } from "./operands.js";

export interface DequantizeOptions {
  /** The axis along which the scale changes; 1 by default. */
  axis?: number;
  /** How many neighbours along it share a scale, which then has an extent for each axis of `x`. */
  blockSize?: number;
  /** Of the result; the scale's by default. */
  dtype?: DType;
}

const CALLER = "dequantizeLinear";
const SCALAR = packedLayout([]);

/** ONNX's DynamicQuantizeLinear: float32 as uint8, with the scale and the zero point that fit its range. */
export function dynamicQuantizeLinear(x: NDArray): [y: NDArray, scale: NDArray, zeroPoint: NDArray] {
  using input = packedAs(checkType("dynamicQuantizeLinear: x", x, TYPES.float32), TYPES.float32);
  return scope(() => {
    const y = NDArray.allocate(TYPES.uint8, packedLayout(x.layout.shape));
    const scale = NDArray.allocate(TYPES.float32, SCALAR);
    const zeroPoint = NDArray.allocate(TYPES.uint8, SCALAR);
    engine().kernels.quantize(x.size, y.address, input.address, scale.address, zeroPoint.address);
    return [y, scale, zeroPoint];
  });
}

/** Turns `values` from steps into what they stand for, in place. The other two broadcast to it. */
function rescale(values: NDArray, scale: NDArray, zeroPoint: NDArray | undefined): void {
  if (zeroPoint) subtract(values, zeroPoint.copyAs(values.type, "c"), { out: values });
  multiply(values, scale, { out: values });
}

function rescaleBlocks(
  values: NDArray,
  scale: NDArray,
  zeroPoint: NDArray | undefined,
  axis: number,
  size: number,
): void {
  const extent = values.layout.shape[axis];
  const whole = Math.floor(extent / size);
  // Whole blocks get an axis of their own; a short last block is done apart.
  for (const [first, blocks, length] of [
    [0, whole, size],
    [whole, 1, extent % size],
  ]) {
    if (blocks * length === 0) continue;
    const part = (array: NDArray, start: number, each: number): NDArray =>
      array
        .slice(...new Array(axis).fill(":"), `${start}:${start + blocks * each}`)
        .reshape(array.layout.shape.toSpliced(axis, 1, blocks, each));
    rescale(part(values, first * size, length), part(scale, first, 1), zeroPoint && part(zeroPoint, first, 1));
  }
}

/** ONNX's DequantizeLinear, with one scale, one for each place along an axis, or one for each block along it. */
export function dequantizeLinear(
  x: NDArray,
  scale: NDArray,
  zeroPoint?: NDArray,
  options: DequantizeOptions = {},
): NDArray {
  const { axis = 1, blockSize = 0, dtype } = checkOptions(CALLER, options, ["axis", "blockSize", "dtype"]);
  const { kind } = checkArray(`${CALLER}: x`, x).type;
  if (kind !== "int" && kind !== "uint") throw new NdError("dtype", `${CALLER}: x must be integers, got ${x.dtype}`);
  const scaleType = checkFloats(`${CALLER}: scale`, scale);
  const type = dtype === undefined ? scaleType : checkDType(CALLER, dtype);
  if (type.kind !== "float") throw new NdError("dtype", `${CALLER}: the result must be floats, got ${type.name}`);
  checkInteger(`${CALLER}: blockSize`, blockSize, 0);
  if (zeroPoint) {
    checkExactly(
      `${CALLER}: zeroPoint`,
      zeroPoint,
      x.type,
      scale.size === 1 && zeroPoint.size === 1 ? zeroPoint.layout.shape : scale.layout.shape,
    );
  }

  return scope(() => {
    const { shape } = x.layout;
    const values = x.copyAs(workingType(type), "c");
    if (scale.size === 1) {
      rescale(values, scale.reshape([]), zeroPoint?.reshape([]));
      return narrowTo(type, values);
    }
    const along = checkAxis(CALLER, axis, shape.length);
    const expected = blockSize > 0 ? shape.with(along, Math.ceil(shape[along] / blockSize)) : [shape[along]];
    checkExactly(`${CALLER}: the scale for shape ${showShape(shape)}`, scale, scaleType, expected);
    if (blockSize > 0) {
      rescaleBlocks(values, scale, zeroPoint, along, blockSize);
    } else {
      const aligned = shape.map((extent, index) => (index === along ? extent : 1));
      rescale(values, scale.reshape(aligned), zeroPoint?.reshape(aligned));
    }
    return narrowTo(type, values);
  });
}
