// Turns a row of the table into a function: which dtypes it takes, and which kernel serves each.

import { Op } from "../../../build/operations.js";
import { checkNoMore } from "../../checks.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { type OutOptions, outOf } from "../output.js";
import { floatTypeFor, promoteTypes, quotientTypeFor, resultType } from "../promote.js";
import { apply, checkOperands, type Operand, type Step } from "./apply.js";
import { applyPacked } from "./packed.js";
import { checkNoWrap } from "./wrapping.js";

/** A function of each element of an array. */
export type UnaryFunction = (a: Operand, options?: OutOptions) => NDArray;

/** A function of each pair of elements, after broadcasting and promotion. */
export type BinaryFunction = (a: Operand, b: Operand, options?: OutOptions) => NDArray;

/** @internal The kernel for operands whose common dtype is `type`, or undefined if they are refused. */
export type Rule = (type: TypeInfo, operands?: readonly Operand[]) => Step | undefined;

/** @internal Keeps the dtype. `forBool` is the operation that stands in for `bool`, or the dtype that it becomes. */
export function numeric(op: Op, forBool?: Op | "int8"): Rule {
  return (type) => {
    if (type.kind !== "bool") return { op, type };
    if (forBool === undefined) return undefined;
    return forBool === "int8" ? { op, type: TYPES.int8 } : { op: forBool, type };
  };
}

/** @internal As `numeric`, but refuses floats. */
export function integral(op: Op, forBool: Op | "int8"): Rule {
  return (type) => (type.kind === "float" ? undefined : numeric(op, forBool)(type));
}

/** @internal Computes in the smallest float that holds each operand. */
export function floating(op: Op): Rule {
  return (type, [a, b] = []) => {
    if (!(a instanceof NDArray && b instanceof NDArray)) return { op, type: floatTypeFor(type) };
    return { op, type: promoteTypes(floatTypeFor(a.type), floatTypeFor(b.type)) };
  };
}

/** @internal Integers and `bool` become float64. */
export function fractional(op: Op): Rule {
  return (type) => ({ op, type: quotientTypeFor(type) });
}

/** @internal Integers and `bool` are whole already. */
export function rounding(op: Op): Rule {
  return (type) => ({ op: type.kind === "float" ? op : Op.Copy, type });
}

/** @internal Takes each operand as true or false. */
export function logical(op: Op): Rule {
  return () => ({ op, type: TYPES.bool });
}

/** @internal What a function does with checked operands that the packed path has passed over. */
export type General = (operands: readonly Operand[], out: NDArray | undefined) => NDArray;

/** @internal */
export function generalOf(name: string, rule: Rule): General {
  return (operands, out) => {
    const type = resultType(operands);
    const step = rule(type, operands);
    if (step === undefined) throw new NdError("dtype", `${name}: ${type.name} is not supported; convert with astype()`);
    checkNoWrap(name, step, operands);
    return apply(name, step, operands, out);
  };
}

/** `rule`, worked out once for each dtype. */
function remembered(rule: Rule): Rule {
  const steps: (Step | undefined)[] = [];
  return (type) => (steps[type.code] ??= rule(type));
}

/** @internal */
export function unary(name: string, rule: Rule): UnaryFunction {
  const stepFor = remembered(rule);
  const general = generalOf(name, rule);
  return (a, options, ...extra: []) => {
    checkNoMore(name, extra);
    const out = outOf(name, options);
    const step = a instanceof NDArray ? stepFor(a.type) : undefined;
    return (step && applyPacked(step, a as NDArray, a, a, out)) ?? general(checkOperands(name, [a]), out);
  };
}

/** @internal */
export function binary(name: string, rule: Rule, general: General = generalOf(name, rule)): BinaryFunction {
  const stepFor = remembered(rule);
  return (a, b, options, ...extra: []) => {
    checkNoMore(name, extra);
    const out = outOf(name, options);
    const model = a instanceof NDArray ? a : b instanceof NDArray ? b : undefined;
    const step = model && stepFor(model.type);
    return (step && applyPacked(step, model, a, b, out)) ?? general(checkOperands(name, [a, b]), out);
  };
}
