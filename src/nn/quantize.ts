// Linear quantization: `x = (q - zeroPoint) * scale`.

import { layers } from "../../build/modules/layers.js";
import { checkInteger } from "../checks.js";
import { type DType, TYPES, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { checkAxis, packedLayout, showShape } from "../layout/layout.js";
import { createFilled, NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { add, divide, multiply, round, subtract } from "../ops/elementwise/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { checkExactly, checkFloats, checkType, narrowTo, packedAs, saturate, workingType } from "./operands.js";

export interface ScalingOptions {
  /** The axis along which the scale changes; 1 by default. */
  axis?: number;
  /** How many neighbours along it share a scale, which then has an extent for each axis of `x`. */
  blockSize?: number;
  /** Of the result. */
  dtype?: DType;
}

const SCALAR = packedLayout([]);

/** ONNX's DynamicQuantizeLinear: float32 as uint8, with the scale and the zero point that fit its range. */
export function dynamicQuantizeLinear(x: NDArray): [y: NDArray, scale: NDArray, zeroPoint: NDArray] {
  using input = packedAs(checkType("dynamicQuantizeLinear: x", x, TYPES.float32), TYPES.float32);
  return scope(() => {
    const y = NDArray.allocate(TYPES.uint8, packedLayout(x.layout.shape));
    const scale = NDArray.allocate(TYPES.float32, SCALAR);
    const zeroPoint = NDArray.allocate(TYPES.uint8, SCALAR);
    kernelsOf(layers).quantize(x.size, y.address, input.address, scale.address, zeroPoint.address);
    return [y, scale, zeroPoint];
  });
}

/** Changes `values` in place. The other two broadcast to it. */
type Rescaling = (values: NDArray, scale: NDArray, zeroPoint: NDArray | undefined) => void;

function fromSteps(values: NDArray, scale: NDArray, zeroPoint: NDArray | undefined): void {
  if (zeroPoint) subtract(values, zeroPoint.copyAs(values.type, "c"), { out: values });
  multiply(values, scale, { out: values });
}

function toSteps(values: NDArray, scale: NDArray, zeroPoint: NDArray | undefined): void {
  const quotients = packedAs(values, scale.type);
  round(divide(quotients, scale, { out: quotients }), { out: values });
  if (zeroPoint) add(values, zeroPoint.copyAs(values.type, "c"), { out: values });
}

/** Applies `rescale` with one scale, one for each place along an axis, or one for each block along it. */
function rescaleAll(
  caller: string,
  rescale: Rescaling,
  values: NDArray,
  scale: NDArray,
  zeroPoint: NDArray | undefined,
  { axis = 1, blockSize = 0 }: ScalingOptions,
): void {
  checkInteger(`${caller}: blockSize`, blockSize, 0);
  if (scale.size === 1 && (zeroPoint?.size ?? 1) === 1) {
    rescale(values, scale.reshape([]), zeroPoint?.reshape([]));
    return;
  }
  const { shape } = values.layout;
  if (zeroPoint) checkExactly(`${caller}: zeroPoint`, zeroPoint, zeroPoint.type, scale.layout.shape);
  const along = checkAxis(caller, axis, shape.length);
  const extent = shape[along];
  const expected = blockSize > 0 ? shape.with(along, Math.ceil(extent / blockSize)) : [extent];
  checkExactly(`${caller}: the scale for shape ${showShape(shape)}`, scale, scale.type, expected);
  if (blockSize === 0) {
    const aligned = shape.map((_, index) => (index === along ? extent : 1));
    rescale(values, scale.reshape(aligned), zeroPoint?.reshape(aligned));
    return;
  }
  const whole = Math.floor(extent / blockSize);
  // Whole blocks get an axis of their own; a short last block is done apart.
  for (const [first, blocks, length] of [
    [0, whole, blockSize],
    [whole, 1, extent % blockSize],
  ]) {
    if (blocks * length === 0) continue;
    const part = (array: NDArray, start: number, each: number): NDArray =>
      array
        .slice(...new Array(along).fill(":"), `${start}:${start + blocks * each}`)
        .reshape(array.layout.shape.toSpliced(along, 1, blocks, each));
    rescale(part(values, first * blockSize, length), part(scale, first, 1), zeroPoint && part(zeroPoint, first, 1));
  }
}

function checkSteps(what: string, type: TypeInfo, zeroPoint: NDArray | undefined): void {
  if (type.kind !== "int" && type.kind !== "uint")
    throw new NdError("dtype", `${what} must be integers, got ${type.name}`);
  if (zeroPoint) checkType(`${what}'s zeroPoint`, zeroPoint, type);
}

/** ONNX's DequantizeLinear. The result has the scale's dtype by default. */
export function dequantizeLinear(
  x: NDArray,
  scale: NDArray,
  zeroPoint?: NDArray,
  options: ScalingOptions = {},
): NDArray {
  const caller = "dequantizeLinear";
  checkSteps(`${caller}: x`, x.type, zeroPoint);
  const scaleType = checkFloats(`${caller}: scale`, scale);
  const type = options.dtype ? TYPES[options.dtype] : scaleType;
  if (type.kind !== "float") throw new NdError("dtype", `${caller}: the result must be floats, got ${type.name}`);
  return scope(() => {
    const values = x.copyAs(workingType(type), "c");
    rescaleAll(caller, fromSteps, values, scale, zeroPoint, options);
    return narrowTo(type, values);
  });
}

/** ONNX's QuantizeLinear, dividing in the scale's dtype. The result has the zero point's dtype by default, or else uint8. */
export function quantizeLinear(x: NDArray, scale: NDArray, zeroPoint?: NDArray, options: ScalingOptions = {}): NDArray {
  const caller = "quantizeLinear";
  const type = TYPES[options.dtype ?? zeroPoint?.dtype ?? "uint8"];
  checkSteps(`${caller}: the result`, type, zeroPoint);
  const working = workingType(checkFloats(`${caller}: scale`, scale));
  if (scale.type === TYPES.float32 && type.bytes === 1 && scale.size === 1) {
    const [step, zero] = [Number(scale.item()), Number(zeroPoint?.item() ?? 0)];
    using input = packedAs(x, working);
    return createFilled(type, packedLayout(x.layout.shape), (y) =>
      kernelsOf(layers).quantizeBy(x.size, y.address, input.address, Number(type.kind === "int"), step, zero),
    );
  }
  return scope(() => {
    const values = x.copyAs(working, "c");
    rescaleAll(caller, toSteps, values, scale, zeroPoint, options);
    return saturate(values, type);
  });
}
