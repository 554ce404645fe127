// Linear quantization: `x = (q - zeroPoint) * scale`.

import { quantized } from "../../build/modules/quantized.js";
import { checkInteger } from "../checks.js";
import { type DType, TYPES, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { checkAxis, showShape, sizeOf } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { apply, type Op } from "../ndarray/apply.js";
import { zeros } from "../ndarray/create.js";
import { readElement } from "../ndarray/elements.js";
import { checkArray, type NDArray } from "../ndarray/ndarray.js";
import { packed, type Typed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { add, clip, divide, multiply, round, subtract } from "../ops/elementwise/index.js";
import { broadcastTo } from "../ops/shape/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { castTo, checkExactly, checkFloats, checkType, compact, packedAs, saturate, workingType } from "./operands.js";
import { channelsFirst, channelsLast, hasChannelsLast, keepingChannelsLast } from "./quantized/channels-last.js";

export interface ScalingOptions {
  /** The axis along which the scale changes; 1 by default. */
  axis?: number;
  /** How many neighbours along it share a scale, which then has an extent for each axis of `x`. */
  blockSize?: number;
  /** Of the result. */
  dtype?: DType;
  /** The least and the greatest step, if they are nearer than those of the dtype. */
  range?: { readonly min: number; readonly max: number };
}

/** One scale and one zero point, which is zero if it is absent, for all the elements of an array. */
export interface Scaling {
  readonly scale: NDArray;
  readonly zeroPoint?: NDArray;
}

/** For a kernel: the one element of a scale or a zero point. */
export function numberAt({ type, address }: Region): number {
  return Number(readElement(type, address));
}

export function isByteType(type: TypeInfo): boolean {
  return type === TYPES.int8 || type === TYPES.uint8;
}

/** In these checks, `what` names the function and the argument. */
export function checkBytes(what: string, array: NDArray, zeroPoint?: NDArray): NDArray {
  const { type } = checkArray(what, array);
  if (!isByteType(type)) throw new NdError("dtype", `${what} must be int8 or uint8, got ${type.name}`);
  if (zeroPoint) checkType(`${what}'s zero point`, zeroPoint, type);
  return array;
}

export function checkSingle(what: string, array: NDArray): NDArray {
  if (array.size === 1) return array;
  throw new NdError("shape", `${what} must have one element, got shape ${showShape(array.shape)}`);
}

/** The scale and the zero point of bytes of `type`, as a kernel's inputs. Call it inside a scope. */
export function scalarsOf(caller: string, { scale, zeroPoint }: Scaling, type: TypeInfo): [NDArray, NDArray] {
  const what = `${caller}: a zero point`;
  checkFloats(`${caller}: a scale`, scale);
  const zero = zeroPoint ? checkSingle(what, checkType(what, zeroPoint, type)) : zeros([], { dtype: type.name });
  return [checkSingle(`${caller}: a scale`, scale), zero];
}

const dynamicQuantizeOp: Op<undefined, readonly Typed[]> = {
  name: "dynamicQuantizeLinear",
  rule: ({ inputs: [x] }) => [packed(TYPES.uint8, x.layout.shape), packed(TYPES.float32, []), packed(TYPES.uint8, [])],
  kernel: ({ inputs: [x], outputs: [y, scale, zeroPoint] }) =>
    kernelsOf(quantized).quantize(x.layout.size, y.address, x.address, scale.address, zeroPoint.address),
};

/** float32 as bytes. Runs of `length` elements take the scales and the zero points in turn. */
const quantizeOp: Op<{ readonly length: number }> = {
  name: "quantizeLinear",
  rule: ({ inputs: [x, , zeroPoints] }) => packed(zeroPoints.type, x.layout.shape),
  kernel: ({ inputs: [x, scales, zeroPoints], outputs: [y], params: { length } }) =>
    // biome-ignore format: the counts, the arrays
    kernelsOf(quantized).quantizeBy(
      x.layout.size / length, length, scales.layout.size,
      y.type.code, y.address, x.address, scales.address, zeroPoints.address,
    ),
};

/** The kernel is slower than a generated loop on runs that are shorter. */
const SHORTEST_RUN = 64;

/** How many neighbouring elements share a scale, if the scales lie along one axis at most; or else zero. */
function runLengthOf({ layout }: NDArray, scales: NDArray): number {
  if (scales.size === 1) return layout.size;
  const axis = scales.layout.shape.indexOf(scales.size);
  const length = axis >= 0 ? sizeOf(layout.shape.slice(axis + 1)) : 0;
  return length >= SHORTEST_RUN ? length : 0;
}

/** ONNX's DynamicQuantizeLinear: float32 as uint8, and then the scale and the zero point that fit its range. */
export function dynamicQuantizeLinear(x: NDArray): NDArray[] {
  const caller = "dynamicQuantizeLinear";
  checkType(`${caller}: x`, x, TYPES.float32);
  return scope(() => {
    const isMoved = hasChannelsLast(x);
    const [y, ...scaling] = apply(
      caller,
      dynamicQuantizeOp,
      [packedAs(isMoved ? channelsLast(x) : x, x.type)],
      undefined,
    );
    return [isMoved ? channelsFirst(y) : y, ...scaling];
  });
}

/**
 * Checks that there is one scale, one for each place along an axis, or one for each block along it. Gives what makes
 * the scale, or the zero point, broadcast to `shape`.
 */
function alignerFor(
  caller: string,
  shape: readonly number[],
  scale: NDArray,
  zeroPoint: NDArray | undefined,
  { axis = 1, blockSize = 0 }: ScalingOptions,
): (array: NDArray) => NDArray {
  checkInteger(`${caller}: blockSize`, blockSize, 0);
  if (scale.size === 1 && (zeroPoint?.size ?? 1) === 1) return (array) => array.reshape([]);
  if (zeroPoint) checkExactly(`${caller}: zeroPoint`, zeroPoint, zeroPoint.type, scale.layout.shape);
  const along = checkAxis(caller, axis, shape.length);
  const extent = shape[along];
  const blocks = Math.ceil(extent / blockSize);
  const expected = blockSize > 0 ? shape.with(along, blocks) : [extent];
  checkExactly(`${caller}: the scale for shape ${showShape(shape)}`, scale, scale.type, expected);
  if (blockSize === 0) return (array) => array.reshape(shape.map((_, each) => (each === along ? extent : 1)));
  const length = Math.min(blockSize, extent);
  // The last block may be short.
  return (array) =>
    broadcastTo(array.reshape(shape.toSpliced(along, 1, blocks, 1)), shape.toSpliced(along, 1, blocks, length))
      .reshape(shape.with(along, blocks * length))
      .slice(...new Array(along).fill(":"), `:${extent}`);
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
  const aligned = alignerFor(caller, x.layout.shape, scale, zeroPoint, options);
  const working = workingType(type);
  return scope(() =>
    keepingChannelsLast(compact(x, aligned(scale), zeroPoint && aligned(zeroPoint)), ([steps, scales, zeroPoints]) => {
      const floats = castTo(working, steps);
      return castTo(type, multiply(zeroPoints ? subtract(floats, castTo(working, zeroPoints)) : floats, scales));
    }),
  );
}

/** ONNX's QuantizeLinear, dividing in the scale's dtype. The result has the zero point's dtype by default, or else uint8. */
export function quantizeLinear(x: NDArray, scale: NDArray, zeroPoint?: NDArray, options: ScalingOptions = {}): NDArray {
  const caller = "quantizeLinear";
  const type = TYPES[options.dtype ?? zeroPoint?.dtype ?? "uint8"];
  checkSteps(`${caller}: the result`, type, zeroPoint);
  const working = workingType(checkFloats(`${caller}: scale`, scale));
  const aligned = alignerFor(caller, x.layout.shape, scale, zeroPoint, options);
  const { range } = options;
  return scope(() =>
    keepingChannelsLast(compact(x, aligned(scale), zeroPoint && aligned(zeroPoint)), ([floats, scales, zeroPoints]) => {
      const length = runLengthOf(floats, scales);
      if (scale.type === TYPES.float32 && type.bytes === 1 && length > 0 && !range) {
        const inputs = [floats, scales].map((array) => packedAs(array, working));
        const zero = zeroPoints ?? zeros(scales.shape, { dtype: type.name });
        return apply(caller, quantizeOp, [...inputs, packedAs(zero, type)], { length });
      }
      const steps = castTo(working, round(divide(castTo(scale.type, floats), scales)));
      const moved = zeroPoints ? add(steps, castTo(working, zeroPoints)) : steps;
      return range ? castTo(type, clip(moved, range.min, range.max)) : saturate(moved, type);
    }),
  );
}
