// The record of an elementwise op where an operand or the result is complex.
import {
  ALL_DTYPES,
  type Complex,
  checkElement,
  complexTypeFor,
  isComplex,
  isInexact,
  isScalar,
  type Scalar,
  TYPES,
  type TypeInfo,
} from "../../dtype.js";
import { NdError } from "../../errors.js";
import { SCALAR_LAYOUT } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { fillOp } from "../../ndarray/copy.js";
import { NDArray } from "../../ndarray/ndarray.js";
import type { Immediate, Typed } from "../../ndarray/op.js";
import { broadcastResult } from "../elementwise/broadcast.js";
import type { ComplexFormula } from "./expression.js";
import { type ComplexResolution, resultTypeOf, runComplexFormula } from "./kernel.js";

/** @internal */
export type ComplexOp = Op<ComplexResolution, Typed, Immediate>;

/** @internal An operand that has been checked. */
export type AnyOperand = NDArray | Scalar | Complex;

/** @internal */
export function complexOp(name: string, gradient?: ComplexOp["gradient"]): ComplexOp {
  return {
    name,
    dtypes: ALL_DTYPES,
    writer: "elementwise",
    rule: ({ caller, inputs, params }) => broadcastResult(caller, inputs, resultTypeOf(params)),
    kernel: runComplexFormula,
    gradient,
  };
}

/** @internal */
export function isComplexOperand(operand: unknown): boolean {
  return operand instanceof NDArray ? operand.type.kind === "complex" : isComplex(operand);
}

/** @internal NumPy's dtype for a complex result. Scalars are weak, so it is complex64 only beside narrow floats. */
export function complexResultType(operands: readonly AnyOperand[]): TypeInfo {
  const types = operands.flatMap((operand) => (operand instanceof NDArray ? operand.type : []));
  const isNarrow = types.some(isInexact) && types.every((type) => complexTypeFor(type) === TYPES.complex64);
  return isNarrow ? TYPES.complex64 : TYPES.complex128;
}

/** @internal */
export function applyComplex(
  op: ComplexOp,
  formula: ComplexFormula,
  operands: readonly AnyOperand[],
  out: NDArray | undefined,
  caller: string = op.name,
): NDArray {
  const condition = formula.isConditional ? operands[operands.length - 1] : undefined;
  if (isComplexOperand(condition))
    throw new NdError("dtype", `${caller}: the condition cannot be complex; compare it with notEqual()`);
  const type = complexResultType(condition === undefined ? operands : operands.slice(0, -1));
  const typeAt = (place: number): TypeInfo =>
    formula.isConditional && place === operands.length - 1 ? TYPES.bool : type;
  const inputs: (NDArray | number)[] = [];
  try {
    for (const [place, operand] of operands.entries()) {
      if (operand instanceof NDArray) inputs.push(operand);
      else if (isScalar(operand)) inputs.push(Number(checkElement(caller, operand, typeAt(place))));
      else inputs.push(apply(caller, fillOp, [operand.re, operand.im], { type, layout: SCALAR_LAYOUT }));
    }
    return apply(caller, op, inputs, { op: formula, type }, out);
  } finally {
    inputs.forEach((input, place) => {
      if (input instanceof NDArray && input !== operands[place]) input.dispose();
    });
  }
}
