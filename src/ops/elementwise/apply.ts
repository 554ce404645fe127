// Runs a kernel over operands of any shapes, strides and dtypes.

import { OpTrait } from "../../../assembly/abi/elementwise.js";
import { elementwise } from "../../../build/modules/elementwise.js";
import { Op } from "../../../build/operations.js";
import { checkElement, isScalar, type Scalar, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { type Order, packedLayout, SCALAR_LAYOUT } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { stretch } from "../../layout/regions.js";
import { broadcastShapes } from "../../layout/views.js";
import { writeElement } from "../../ndarray/elements.js";
import { checkArray, NDArray } from "../../ndarray/ndarray.js";
import { withTemporary } from "../../ndarray/transfer.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { produce } from "../output.js";

/** An array, or a scalar that stands for every element. */
export type Operand = NDArray | Scalar;

/** @internal A kernel: an operation, and the dtype that its sources are cast to. */
export interface Step {
  readonly op: Op;
  readonly type: TypeInfo;
}

const SCALAR_SLOTS = packedLayout([3]);

/** @internal */
export function checkOperands(caller: string, operands: readonly unknown[]): Operand[] {
  return operands.map((operand) => {
    if (isScalar(operand)) return operand;
    if (operand instanceof NDArray) return checkArray(`${caller}: an operand`, operand);
    throw new NdError("argument", `${caller}: an operand must be an ndwasm array or a scalar, got ${show(operand)}`);
  });
}

/** @internal */
export function resultTypeOf({ op, type }: Step): TypeInfo {
  return op & OpTrait.Predicate ? TYPES.bool : type;
}

/** Column-major if every operand with an order to speak of is, so that nothing is transposed for nothing. */
function orderOf(arrays: readonly NDArray[]): Order {
  const ordered = arrays.filter(({ layout }) => layout.size > 1 && !layout.shape.includes(layout.size));
  return ordered.length > 0 && ordered.every(({ order }) => order === "f") ? "f" : "c";
}

/** As in NumPy, operands broadcast to a larger `out`. Any other misfit is for `produce` to report. */
function shapeWith(out: unknown, shape: readonly number[]): readonly number[] {
  if (!(out instanceof NDArray)) return shape;
  const added = out.ndim - shape.length;
  const fits = added >= 0 && shape.every((extent, axis) => extent === 1 || extent === out.layout.shape[axis + added]);
  return fits ? out.layout.shape : shape;
}

/** @internal `operands` have been checked. Scalars must fit the step's dtype. */
export function apply(caller: string, step: Step, operands: readonly Operand[], out?: NDArray): NDArray {
  const arrays = operands.filter((operand) => operand instanceof NDArray);
  const shape = shapeWith(
    out,
    broadcastShapes(
      caller,
      arrays.map(({ layout }) => layout.shape),
    ),
  );
  const typeAt = (index: number): TypeInfo => (step.op === Op.Where && index === 2 ? TYPES.bool : step.type);
  const values = operands.map((operand, index) =>
    isScalar(operand) ? checkElement(caller, operand, typeAt(index)) : operand,
  );
  const result = {
    type: resultTypeOf(step),
    shape,
    order: orderOf(arrays),
    inputs: arrays,
    writer: "elementwise",
  } as const;

  const write = (destination: Region, slots: number): void => {
    const sources = values.map((value, index): Region => {
      if (value instanceof NDArray) return stretch(caller, value, shape);
      const slot = { address: slots + index * 8, type: typeAt(index), layout: SCALAR_LAYOUT };
      writeElement(slot.type, slot.address, value);
      return stretch(caller, slot, shape);
    });
    kernelsOf(elementwise).applyStrided(engine().plan([destination, ...sources]), step.op, step.type.code);
  };
  return produce(caller, out, result, (destination) => {
    if (arrays.length === operands.length) write(destination, 0);
    else withTemporary(TYPES.float64, SCALAR_SLOTS, ({ address }) => write(destination, address));
  });
}
