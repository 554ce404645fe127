// float32 values as decimal text, straight to and from bytes: a string for each would take most of the time.
import { Byte } from "./byte.js";

/** The last power of ten that a double holds exactly. */
const MAX_EXACT_POWER = 22;
const POWERS = Float64Array.from({ length: 64 }, (_, power) => Number(`1e${power}`));

/** The most bytes that `writeDecimal` writes. */
export const MAX_DECIMAL_BYTES = 16;

function writeAscii(target: Uint8Array, start: number, text: string): number {
  for (let index = 0; index < text.length; index++) target[start + index] = text.charCodeAt(index);
  return start + text.length;
}

function spellUnusual(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : "inf";
  if (value === 0) return "0";
  let decimals = 0;
  while (Math.fround(Number(value.toExponential(decimals))) !== value) decimals++;
  return value.toExponential(decimals);
}

/** Writes the shortest decimal that reads back as the float32 `value`, and returns where it ends. */
export function writeDecimal(target: Uint8Array, start: number, value: number): number {
  let at = start;
  if (value < 0 || Object.is(value, -0)) target[at++] = Byte.Minus;
  const magnitude = Math.abs(value);
  if (!(magnitude >= 1e-5 && magnitude < 1e6)) return writeAscii(target, at, spellUnusual(magnitude));

  // Six significant digits are tried first: any shorter decimal that would do is that one without its last zeros.
  let places = 0;
  while (magnitude * POWERS[places] < 1e5) places++;
  let digits = Math.round(magnitude * POWERS[places]);
  while (Math.fround(digits / POWERS[places]) !== magnitude) digits = Math.round(magnitude * POWERS[++places]);
  let rest = digits | 0;
  for (; places > 0 && rest % 10 === 0; places--) rest = (rest / 10) | 0;

  let count = places + 1;
  while (rest >= POWERS[count]) count++;
  const end = at + count + (places > 0 ? 1 : 0);
  const point = places > 0 ? end - places - 1 : -1;
  for (let index = end - 1; index >= at; index--) {
    if (index === point) target[index--] = Byte.Point;
    target[index] = Byte.Zero + (rest % 10);
    rest = (rest / 10) | 0;
  }
  return end;
}

/** Wider than the rounding errors of 22 digits and a power of ten, and far narrower than a float32's step. */
const RELATIVE_ERROR = 2 ** -48;

/**
 * Reads `count` plain decimals, each after spaces or tabs, into `values` from `first` on. Returns where they end; or
 * -1 for anything else, and for what only `parseNumber` can round properly. A line feed must follow them in `bytes`.
 */
export function readDecimals(
  bytes: Uint8Array,
  start: number,
  values: Float32Array,
  first: number,
  count: number,
): number {
  let at = start;
  let byte = bytes[at];
  for (let index = first, end = first + count; index < end; index++) {
    if (byte !== Byte.Space && byte !== Byte.Tab) return -1;
    do byte = bytes[++at];
    while (byte === Byte.Space || byte === Byte.Tab);
    // Signs are random, so a branch on them would be mispredicted half the time.
    const isNegative = +(byte === Byte.Minus);
    at += isNegative;
    const digitsStart = at;
    let digits = 0;
    for (byte = bytes[at]; (byte - Byte.Zero) >>> 0 < 10; byte = bytes[++at]) digits = digits * 10 + (byte - Byte.Zero);
    if (at === digitsStart) return -1;
    let places = 0;
    if (byte === Byte.Point) {
      const point = at;
      for (byte = bytes[++at]; (byte - Byte.Zero) >>> 0 < 10; byte = bytes[++at])
        digits = digits * 10 + (byte - Byte.Zero);
      places = at - point - 1;
    }
    if (byte === Byte.LowerE || byte === Byte.UpperE) {
      const sign = bytes[++at];
      if (sign === Byte.Minus || sign === Byte.Plus) at++;
      const exponentStart = at;
      let exponent = 0;
      for (byte = bytes[at]; (byte - Byte.Zero) >>> 0 < 10; byte = bytes[++at])
        exponent = exponent * 10 + (byte - Byte.Zero);
      if (at === exponentStart || at - exponentStart > 3) return -1;
      places += sign === Byte.Minus ? exponent : -exponent;
    }
    if (places < 0 || places >= POWERS.length || digits >= 1e22) return -1;
    const magnitude = digits / POWERS[places];
    // One division of exact operands rounds properly. Otherwise the error matters only very near a tie.
    const isExact = digits < 2 ** 53 && places <= MAX_EXACT_POWER;
    if (!isExact && Math.fround(magnitude * (1 - RELATIVE_ERROR)) !== Math.fround(magnitude * (1 + RELATIVE_ERROR)))
      return -1;
    values[index] = magnitude * (1 - 2 * isNegative);
  }
  return at;
}

/** A number as C, Python or Java prints it, or undefined. `Number` alone would also take "" and "0x10". */
export function parseNumber(text: string): number | undefined {
  if (/^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text)) return Number(text);
  if (/^[-+]?inf(inity)?$/i.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  return /^[-+]?nan$/i.test(text) ? Number.NaN : undefined;
}

/** Whether a field is more likely a vector's value, as "0.25" and "-1" are, than the end of "route 66" or "web 2.0". */
export function looksLikeValue(text: string): boolean {
  return /^(?![1-9]\d*\.\d\d?$)[[(]?(-\d|-?\d*\.\d|\d+e[-+]\d)/i.test(text);
}
