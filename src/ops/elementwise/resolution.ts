// Type resolution, as NumPy calls it: which formula serves for the operands' dtypes, and in which dtype it is worked.
import * as formulas from "../../../build/formulas.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import type { Formula } from "../../loops/formula.js";
import { floatTypeFor, promoteTypes, quotientTypeFor } from "../promote.js";

/** A formula, and the dtype that its operands are cast to. */
export interface Resolution {
  readonly op: Formula;
  readonly type: TypeInfo;
}

export function resultTypeOf({ op, type }: Resolution): TypeInfo {
  return op.isPredicate ? TYPES.bool : type;
}

/** The condition of `Where` is the one operand that keeps a dtype of its own. */
export function inputTypeOf({ op, type }: Resolution, place: number): TypeInfo {
  return op.isConditional && place === op.arity - 1 ? TYPES.bool : type;
}

/**
 * The resolution for operands whose common dtype is `type`, or undefined if they are refused. `own` are the arrays'
 * dtypes.
 */
export type TypeResolver = (type: TypeInfo, own?: readonly TypeInfo[]) => Resolution | undefined;

/** Keeps the dtype. `forBool` is the formula that stands in for `bool`, or the dtype that it becomes. */
export function numeric(op: Formula, forBool?: Formula | "int8"): TypeResolver {
  return (type) => {
    if (type.kind !== "bool") return { op, type };
    if (forBool === undefined) return undefined;
    return forBool === "int8" ? { op, type: TYPES.int8 } : { op: forBool, type };
  };
}

/** As `numeric`, but refuses floats. */
export function integral(op: Formula, forBool: Formula | "int8"): TypeResolver {
  return (type) => (type.kind === "float" ? undefined : numeric(op, forBool)(type));
}

/** Computes in the smallest float that holds each operand. */
export function floating(op: Formula): TypeResolver {
  return (type, own = []) => ({
    op,
    type: own.length > 1 ? own.map(floatTypeFor).reduce(promoteTypes) : floatTypeFor(type),
  });
}

/** Integers and `bool` become float64. */
export function fractional(op: Formula): TypeResolver {
  return (type) => ({ op, type: quotientTypeFor(type) });
}

/** Integers and `bool` are whole already. */
export function rounding(op: Formula): TypeResolver {
  return (type) => ({ op: type.kind === "float" ? op : formulas.Copy, type });
}

/** Takes each operand as true or false. */
export function logical(op: Formula): TypeResolver {
  return () => ({ op, type: TYPES.bool });
}
