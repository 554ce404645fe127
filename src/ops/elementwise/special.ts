// The functions that need more than a row of the table.

import { Op } from "../../../build/operations.js";
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { fitsType, isScalar, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import type { Integer } from "../../layout/layout.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type OutOptions, outOf } from "../output.js";
import { floatTypeFor, resultType } from "../promote.js";
import { apply, checkOperands, type Operand, type Step } from "./apply.js";
import { binary, floating, generalOf, type UnaryFunction, unary } from "./define.js";

function powerRule(type: TypeInfo): Step {
  if (type.kind === "float") return { op: Op.Power, type };
  return { op: Op.IntegerPower, type: type === TYPES.bool ? TYPES.int8 : type };
}

const floatPower = binary("power", powerRule);
const anyPower = generalOf("power", powerRule);

/** Exponents of a float array that have a much cheaper kernel. */
const SHORTCUTS = new Map<Operand, UnaryFunction>([
  [-1, unary("power", floating(Op.Reciprocal))],
  [0.5, unary("power", floating(Op.Sqrt))],
  [2, unary("power", floating(Op.Square))],
  [3, unary("power", floating(Op.Cube))],
]);

function hasNegative(exponent: Operand): boolean {
  if (isScalar(exponent)) return Number(exponent) < 0;
  if (exponent.type.kind !== "int") return false;
  using negative = apply("power", { op: Op.Less, type: exponent.type }, [exponent, 0]);
  return (negative.data as Uint8Array).includes(1);
}

/** `a` to the power `b`. Integers wrap, and their exponents may not be negative. */
export function power(a: Operand, b: Operand, options?: OutOptions, ...extra: []): NDArray {
  checkNoMore("power", extra);
  if (a instanceof NDArray && a.type.kind === "float") {
    return SHORTCUTS.get(b)?.(a, options) ?? floatPower(a, b, options);
  }
  const operands = checkOperands("power", [a, b]);
  const type = resultType(operands);
  if (type.kind === "int" && (isScalar(a) || a.size > 0) && hasNegative(b)) {
    throw new NdError("argument", `power: ${type.name} cannot be raised to a negative power; convert it to a float`);
  }
  return anyPower(operands, outOf("power", options));
}

/** Options of `round`. */
export interface RoundOptions extends OutOptions {
  /** Digits to keep after the point, or if negative to clear before it; 0 by default. */
  decimals?: Integer;
}

/** Rounds to the nearest, and halves to even. */
export function round(a: Operand, options: RoundOptions = {}, ...extra: []): NDArray {
  checkNoMore("round", extra);
  const { decimals = 0, out } = checkOptions("round", options, ["decimals", "out"]);
  const type = resultType(checkOperands("round", [a]));
  const scale = Number(`1e${Math.abs(checkInteger("round: decimals", decimals, -308, 308))}`);
  if (type.kind === "float" || type.kind === "bool") {
    return apply(
      "round",
      { op: Op.Round, type: floatTypeFor(type) },
      decimals < 0 ? [a, 1, scale] : [a, scale, 1],
      out,
    );
  }
  if (decimals >= 0) return apply("round", { op: Op.Copy, type }, [a], out);
  return scope(() => {
    // float64 holds only the last digits of a 64-bit integer. The rest is an even multiple, so ties go the same way.
    const last = fitsType(2 * scale, type) ? apply("round", { op: Op.Mod, type }, [a, 2 * scale]) : a;
    const rounded = apply("round", { op: Op.Round, type: TYPES.float64 }, [last, 1, scale]);
    return apply("round", { op: Op.Add, type }, [apply("round", { op: Op.Subtract, type }, [a, last]), rounded], out);
  });
}

/** Whether a bound lies past the end of an integer dtype, on the side where it limits nothing. */
function isLoose(bound: Operand, type: TypeInfo, side: -1 | 1): boolean {
  return isScalar(bound) && !fitsType(bound, type) && Math.sign(Number(bound)) === side;
}

/** `minimum(maximum(a, min), max)` in one pass. A bound of `null` or `undefined` is no bound. */
export function clip(
  a: Operand,
  min?: Operand | null,
  max?: Operand | null,
  options?: OutOptions,
  ...extra: []
): NDArray {
  checkNoMore("clip", extra);
  const type = resultType(checkOperands("clip", [a, min ?? a, max ?? a]));
  const out = outOf("clip", options);
  const low = min == null || isLoose(min, type, -1) ? undefined : min;
  const high = max == null || isLoose(max, type, 1) ? undefined : max;
  if (low !== undefined && high !== undefined) return apply("clip", { op: Op.Clip, type }, [a, low, high], out);
  return apply("clip", { op: low === undefined ? Op.Minimum : Op.Maximum, type }, [a, low ?? high ?? a], out);
}

/** `a` where `condition` is true, or not zero, and `b` elsewhere. */
export function where(condition: Operand, a: Operand, b: Operand, options?: OutOptions, ...extra: []): NDArray {
  checkNoMore("where", extra);
  const operands = checkOperands("where", [a, b, condition]);
  return apply("where", { op: Op.Where, type: resultType([a, b]) }, operands, outOf("where", options));
}
