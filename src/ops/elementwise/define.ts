// Turns a row of the table into a function, which checks its arguments and applies its op.
import { checkNoMore } from "../../checks.js";
import type { TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { apply, NDArray } from "../../ndarray/ndarray.js";
import { type OutOptions, outOf } from "../output.js";
import { resultType } from "../promote.js";
import { applyMap, checkOperands, type Derivatives, type MapOp, mapOp, type Operand } from "./map.js";
import type { Step, StepRule } from "./step.js";
import { checkNoWrap } from "./wrapping.js";

/** A function of each element of an array. */
export type UnaryFunction = (a: Operand, options?: OutOptions) => NDArray;

/** A function of each pair of elements, after broadcasting and promotion. */
export type BinaryFunction = (a: Operand, b: Operand, options?: OutOptions) => NDArray;

/** @internal What a function does with checked operands that need promoting or converting. */
export type General = (op: MapOp, operands: readonly Operand[], out: NDArray | undefined) => NDArray;

/** @internal */
export function promoting(stepRule: StepRule): General {
  return (op, operands, out) => {
    const type = resultType(operands);
    const step = stepRule(
      type,
      operands.flatMap((operand) => (operand instanceof NDArray ? operand.type : [])),
    );
    if (step === undefined) {
      throw new NdError("dtype", `${op.name}: ${type.name} is not supported; convert with astype()`);
    }
    checkNoWrap(op.name, step, operands);
    return applyMap(op.name, op, step, operands, out);
  };
}

/** `stepRule`, worked out once for each dtype. */
function remembered(stepRule: StepRule): StepRule {
  const steps: (Step | undefined)[] = [];
  return (type) => (steps[type.code] ??= stepRule(type));
}

/** Whether an operand beside an array of `type` can go to the op just as it is. */
function isReady(operand: unknown, type: TypeInfo): operand is NDArray | number {
  if (operand instanceof NDArray) return operand.type === type && !operand.isDisposed;
  return typeof operand === "number" && type.kind === "float";
}

/** @internal */
export function unary(name: string, stepRule: StepRule, derivatives?: Derivatives): UnaryFunction {
  const op = mapOp(name, derivatives);
  const stepFor = remembered(stepRule);
  const general = promoting(stepRule);
  return (a, options, ...extra: []) => {
    if (extra.length > 0) checkNoMore(name, extra);
    const out = outOf(name, options);
    const step = a instanceof NDArray && !a.isDisposed && stepFor(a.type);
    return step ? apply(name, op, [a], step, out) : general(op, checkOperands(name, [a]), out);
  };
}

/** @internal */
export function binary(
  name: string,
  stepRule: StepRule,
  derivatives?: Derivatives,
  general: General = promoting(stepRule),
): BinaryFunction {
  const op = mapOp(name, derivatives);
  const stepFor = remembered(stepRule);
  return (a, b, options, ...extra: []) => {
    if (extra.length > 0) checkNoMore(name, extra);
    const out = outOf(name, options);
    const type = a instanceof NDArray ? a.type : b instanceof NDArray ? b.type : undefined;
    const step = type && isReady(a, type) && isReady(b, type) && stepFor(type);
    return step && step.type === type
      ? apply(name, op, [a, b], step, out)
      : general(op, checkOperands(name, [a, b]), out);
  };
}
