// Python's numbers. An int is a bigint, and a float is a `Float`. A JavaScript number that was put in may be either, and
// stays a number. Arithmetic among them stays out of arrays, so that `x * (1 / 3)` keeps the dtype of `x`.
import { NdError } from "../errors.js";

/** A number that is known to be a float, even if it is whole. */
export class Float {
  constructor(readonly value: number) {}
}

export type PlainNumber = Float | bigint | number | boolean;

/** Far past any dtype, and a bound on the work of `9 ** 9 ** 9`. */
const MAX_BITS = 4096n;

export function isPlainNumber(value: unknown): value is PlainNumber {
  return value instanceof Float || ["bigint", "number", "boolean"].includes(typeof value);
}

function numberOf(value: PlainNumber): number {
  return value instanceof Float ? value.value : Number(value);
}

function isWhole(value: PlainNumber): value is bigint | number | boolean {
  return !(value instanceof Float) && (typeof value !== "number" || Number.isSafeInteger(value));
}

function checkBits(bits: bigint): void {
  if (bits > MAX_BITS) throw new NdError("limit", `an integer has at most ${MAX_BITS} bits`);
}

const bitsOf = (value: bigint): bigint => BigInt((value < 0n ? -value : value).toString(2).length);
const remainder = (a: bigint, b: bigint): bigint => ((a % b) + b) % b;

export function checkSize(integer: bigint): bigint {
  checkBits(bitsOf(integer));
  return integer;
}

/** Undefined where the result is a float. A shift or a power is refused before it is computed, if it would be huge. */
function onIntegers(symbol: string, a: bigint, b: bigint): bigint | undefined {
  if ((symbol === "//" || symbol === "%") && b === 0n) throw new NdError("argument", "an integer is divided by zero");
  if ((symbol === "<<" || symbol === ">>") && b < 0n) throw new NdError("argument", "a shift is by a negative count");
  if (symbol === "<<") checkBits(bitsOf(a) + b);
  if (symbol === "**") checkBits((bitsOf(a) - 1n) * b);
  // biome-ignore format: a table
  switch (symbol) {
    case "+": return a + b;
    case "-": return a - b;
    case "*": return a * b;
    case "//": return (a - remainder(a, b)) / b;
    case "%": return remainder(a, b);
    case "**": return b < 0n ? undefined : a ** b;
    case "&": return a & b;
    case "|": return a | b;
    case "^": return a ^ b;
    case "<<": return a << b;
    case ">>": return a >> b;
    default: return undefined;
  }
}

/** With the sign of `b`, even when it is zero. */
function floatRemainder(a: number, b: number): number {
  const truncated = a % b;
  if (truncated === 0) return b < 0 ? -0 : 0;
  return truncated < 0 !== b < 0 ? truncated + b : truncated;
}

/** As in IEEE 754, and unlike in JavaScript, 1 to any power is 1, and so is -1 to an infinite one. */
function floatPower(a: number, b: number): number {
  return a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b;
}

function onFloats(symbol: string, a: number, b: number): number | undefined {
  // biome-ignore format: a table
  switch (symbol) {
    case "+": return a + b;
    case "-": return a - b;
    case "*": return a * b;
    case "/": return a / b;
    case "//": return b === 0 ? a / b : Math.round((a - floatRemainder(a, b)) / b);
    case "%": return floatRemainder(a, b);
    case "**": return floatPower(a, b);
    default: return undefined;
  }
}

/** Undefined for what is left to the array functions: comparisons, logic on booleans, and mistakes. */
export function arithmetic(symbol: string, a: PlainNumber, b: PlainNumber): PlainNumber | undefined {
  if (typeof a === "boolean" && typeof b === "boolean" && "&|^".includes(symbol)) return undefined;
  const whole = isWhole(a) && isWhole(b) ? onIntegers(symbol, BigInt(a), BigInt(b)) : undefined;
  if (whole !== undefined) return typeof a === "number" || typeof b === "number" ? Number(whole) : checkSize(whole);
  const float = onFloats(symbol, numberOf(a), numberOf(b));
  return float === undefined ? undefined : new Float(float);
}

export function negated(value: PlainNumber): PlainNumber {
  if (value instanceof Float) return new Float(-value.value);
  return typeof value === "number" ? -value : -BigInt(value);
}
