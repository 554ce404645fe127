// JavaScript cannot tell 127.0 from 127, so a number beside 8- or 16-bit integers may be meant as a float. Where the
// two readings give different values it is refused. A bigint can only be an integer, and wraps.

import { fitsType, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import type { Region } from "../../layout/overlap.js";
import { apply } from "../../ndarray/apply.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { exportRegion } from "../../ndarray/transfer.js";
import { assertionOp } from "../assertion.js";
import type { Operand } from "./map.js";
import type { Resolution } from "./resolution.js";

/** The formulas that can wrap, as they are without a limit. Going by name keeps their code out of a bundle. */
const EXACT: Partial<Record<string, (a: number, b: number) => number>> = {
  Add: (a, b) => a + b,
  Subtract: (a, b) => a - b,
  Multiply: (a, b) => a * b,
  FloorDivide: (a, b) => (b === 0 ? 0 : Math.floor(a / b)),
  IntegerPower: (a, b) => a ** b,
  LeftShift: (a, b) => (a === 0 || b < 0 ? 0 : a * 2 ** b),
};

/** @internal Whether `value` is a number that narrow integers would take as one of their own. */
export function mayWrapUnasked(type: TypeInfo, value: unknown): value is number {
  const isNarrow = type.bytes <= 2 && (type.kind === "int" || type.kind === "uint");
  return isNarrow && typeof value === "number" && fitsType(value, type);
}

/** @internal Refuses the `result` to which `number` has led, unless `type` holds it. */
export function checkFits(caller: string, type: TypeInfo, number: number, result: number): void {
  if (fitsType(result, type)) return;
  throw new NdError(
    "dtype",
    `${caller}: the number ${number} gives ${result}, which ${type.name} cannot hold; ` +
      `convert the array first, as with astype("float32"), or write ${number}n for a result that wraps`,
  );
}

/** Each operation's results of greatest magnitude come from the array's extremes, or from a divisor of -1. */
function criticalElements(array: Region): number[] {
  const elements = exportRegion(array) as Int16Array;
  let [least, greatest] = [elements[0], elements[0]];
  for (let index = 1; index < elements.length; index++) {
    least = Math.min(least, elements[index]);
    greatest = Math.max(greatest, elements[index]);
  }
  return least < -1 && elements.includes(-1) ? [least, greatest, -1] : [least, greatest];
}

/** Throws if `resultOf` an element is out of the range of `type`. */
const wrapCheck = assertionOp<{ type: TypeInfo; number: number; resultOf(element: number): number }>(
  "wrapCheck",
  ({ caller, inputs: [array], params: { type, number, resultOf } }) => {
    for (const element of criticalElements(array)) checkFits(caller, type, number, resultOf(element));
  },
);

/** @internal */
export function checkNoWrap(caller: string, { op, type }: Resolution, [a, b]: readonly Operand[]): void {
  const exact = EXACT[op.name];
  const [array, number] = a instanceof NDArray ? [a, b] : [b, a];
  if (!exact || !mayWrapUnasked(type, number) || !(array instanceof NDArray) || array.size === 0) return;
  const resultOf = (element: number): number => (array === a ? exact(element, number) : exact(number, element));
  apply(caller, wrapCheck, [array], { type, number, resultOf }).dispose();
}
