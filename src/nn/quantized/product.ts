// Products of quantized matrices. Call these inside a scope.
import { Terms } from "../../../assembly/abi/quantized.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { showShape, sizeOf } from "../../layout/layout.js";
import { broadcastShapes } from "../../layout/views.js";
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { add, divide, multiply, round, subtract } from "../../ops/elementwise/index.js";
import { multiplyAs } from "../../ops/linalg/matmul.js";
import { broadcastTo } from "../../ops/shape/index.js";
import type { Activation } from "../activation.js";
import { castTo, checkType, saturate } from "../operands.js";
import { checkBytes } from "../quantize.js";
import {
  applyLayer,
  type IntegerLayer,
  type Operands,
  type PackedLayer,
  type Packing,
  packPanels,
  repaysBounds,
} from "./layer.js";

const CALLER = "matMulInteger";

/** A list of the scales or zero points of rows is made a column. */
function byRow(array: NDArray): NDArray {
  if (array.size === 1) return array.reshape([]);
  return array.ndim === 1 ? array.reshape([array.size, 1]) : array;
}

/** What the kernel makes of its sums, for operands that differ from row to row. */
function finish(sums: NDArray, operands: Operands, activation: Activation | undefined): NDArray {
  const { x, xScale, wScale, offsets, biases, yScale, yZero } = operands;
  const stretched = (array: NDArray): NDArray => broadcastTo(array.size === 1 ? array.reshape([]) : array, sums.shape);
  const floats = (array: NDArray): NDArray => castTo(TYPES.float32, stretched(array));
  const totals = offsets ? add(sums, stretched(checkType(`${CALLER}: the bias`, offsets, TYPES.int32))) : sums;
  if (!xScale || !wScale) return totals;
  const scaled = multiply(floats(totals), multiply(floats(byRow(xScale)), floats(wScale)));
  const shifted = biases ? add(scaled, floats(biases)) : scaled;
  const y = activation ? activation.apply(shifted) : shifted;
  if (!yScale) return castTo(wScale.type, y);
  const steps = round(divide(y, floats(byRow(yScale))));
  return saturate(yZero ? add(steps, floats(byRow(yZero))) : steps, (yZero ?? x).type);
}

/**
 * The product with `groups` matrices that are packed. `perColumn` gives an operand an element for each of their columns.
 * There is an `x` for each.
 */
function multiplyPacked(
  packing: Packing,
  operands: Operands,
  activation: Activation | undefined,
  perColumn: (array: NDArray | undefined) => NDArray | undefined = (array) => array,
): NDArray {
  const { x, xScale, xZero, w, wScale, offsets, biases, yScale, yZero } = operands;
  const isSingle = (array: NDArray | undefined): boolean => !array || array.size === 1;
  const isRow = (array: NDArray | undefined): boolean => !array || (array.shape.at(-2) ?? 1) === 1;
  if ([xScale, xZero, yScale, yZero].every(isSingle) && [wScale, offsets, biases].every(isRow)) {
    const columns = { wScale: perColumn(wScale), offsets: perColumn(offsets), biases: perColumn(biases) };
    return applyLayer(CALLER, packing, undefined, { ...operands, ...columns }, activation);
  }
  checkBytes(`${CALLER}: x`, x, xZero);
  const sums = applyLayer(CALLER, packing, undefined, { x, w });
  if (!xZero) return finish(sums, operands, activation);
  // Σ (x - xZero) w = Σ x w - xZero Σ w
  const ones = full(x.ndim > 1 ? x.layout.shape.with(-2, 1) : x.shape, 1, { dtype: "uint8" });
  const totals = applyLayer(CALLER, packing, undefined, { x: ones, w });
  const zeroPoints = broadcastTo(castTo(TYPES.int32, byRow(xZero)), sums.shape);
  return finish(subtract(sums, multiply(zeroPoints, totals)), operands, activation);
}

function checkDepth({ shape }: NDArray, weights: readonly number[]): void {
  if (shape.at(-1) === weights[weights.length - 2]) return;
  throw new NdError("shape", `${CALLER}: shapes ${showShape(shape)} and ${showShape(weights)} do not multiply`);
}

function productOf(packing: Packing): IntegerLayer {
  return (operands, activation) => {
    checkDepth(operands.x, [packing.depth, packing.columns]);
    return multiplyPacked(packing, operands, activation);
  };
}

/** Undefined unless `w` is one matrix with elements. Weights that are `isLasting` are used many times. */
export function packMatrix(w: NDArray, wZero: NDArray | undefined, isLasting: boolean): PackedLayer | undefined {
  if (w.ndim !== 2 || w.size === 0) return undefined;
  const [depth, columns] = w.layout.shape;
  const packing = {
    terms: Terms.Rows,
    groups: 1,
    depth,
    columns,
    isBounded: isLasting && repaysBounds(depth, columns),
  };
  const panels = packPanels(CALLER, packing, w, wZero);
  return { panels, channels: { count: columns, trailing: 0 }, run: productOf(packing) };
}

function multiplyStacks(operands: Operands, activation: Activation | undefined): NDArray {
  const { x, w, wZero } = operands;
  checkDepth(x, w.shape);
  const [rows, depth, columns] = [x.shape.at(-2) ?? 1, ...w.shape.slice(-2)];
  const stack = broadcastShapes(CALLER, [x.layout.shape.slice(0, -2), w.layout.shape.slice(0, -2)]);
  const perColumn = (array: NDArray | undefined): NDArray | undefined =>
    array && array.size > 1 ? broadcastTo(array, [...stack, 1, columns]) : array;
  const packing = { terms: Terms.Rows, groups: sizeOf(stack), depth, columns, isBounded: false };
  const panels = packPanels(CALLER, packing, broadcastTo(w, [...stack, depth, columns]), perColumn(wZero));
  const stacked = { ...operands, x: broadcastTo(x, [...stack, rows, depth]), w: panels };
  const y = multiplyPacked(packing, stacked, activation, perColumn);
  return x.ndim > 1 ? y : y.reshape([...stack, columns]);
}

/**
 * As `matmul`, for weights that are not packed. The scale and the zero point of `x`, and those of the result, may have
 * an element for each row.
 */
export function multiplyIntegers(operands: Operands, activation?: Activation): NDArray {
  const { x, xZero, w, wZero } = operands;
  checkBytes(`${CALLER}: x`, x, xZero);
  checkBytes(`${CALLER}: the weights`, w, wZero);
  if (x.size === 0 || w.size === 0 || x.ndim === 0 || w.ndim === 0) {
    // There is nothing to add up, and `matmul` knows the shape or the fault.
    return finish(multiplyAs(CALLER, TYPES.int32, x, w), operands, activation);
  }
  if (w.ndim > 2) return multiplyStacks(operands, activation);
  const { panels, run } = packMatrix(w.ndim === 2 ? w : w.reshape([w.size, 1]), wZero, false) as PackedLayer;
  const y = run({ ...operands, w: panels }, activation);
  return w.ndim === 2 ? y : y.reshape(y.shape.slice(0, -1));
}
