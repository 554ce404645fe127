// JavaScript cannot tell 127.0 from 127, so a number beside 8- or 16-bit integers may be meant as a float. Where the
// two readings give different values it is refused. A bigint can only be an integer, and wraps.
import { Op } from "../../../build/operations.js";
import { fitsType, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { rangeOf } from "../reduce/fold.js";
import { apply, type Operand, type Step } from "./apply.js";

/** The operations that can wrap, as they are without a limit. */
const EXACT: Partial<Record<Op, (a: number, b: number) => number>> = {
  [Op.Add]: (a, b) => a + b,
  [Op.Subtract]: (a, b) => a - b,
  [Op.Multiply]: (a, b) => a * b,
  [Op.FloorDivide]: (a, b) => (b === 0 ? 0 : Math.floor(a / b)),
  [Op.IntegerPower]: (a, b) => a ** b,
  [Op.LeftShift]: (a, b) => (a === 0 || b < 0 ? 0 : a * 2 ** b),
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

/** @internal Each operation's results of greatest magnitude come from the array's extremes, or from a divisor of -1. */
export function checkNoWrap(caller: string, { op, type }: Step, [a, b]: readonly Operand[]): void {
  const exact = EXACT[op];
  const [array, number] = a instanceof NDArray ? [a, b] : [b, a];
  if (!exact || !mayWrapUnasked(type, number) || !(array instanceof NDArray) || array.size === 0) return;
  const elements = rangeOf(caller, array).map(Number);
  if (op === Op.FloorDivide && array === b && type.kind === "int" && !fitsType(-number, type)) {
    using negates = apply(caller, { op: Op.Equal, type }, [array, -1]);
    if (rangeOf(caller, negates)[1]) elements.push(-1);
  }
  for (const element of elements) {
    checkFits(caller, type, number, array === a ? exact(element, number) : exact(number, element));
  }
}
