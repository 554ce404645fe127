// The value of an ordinary cell. Short ones are worked out here, since a call of `Number` costs more than parsing them.

const enum Code {
  Minus = 45,
  Point = 46,
  Zero = 48,
}

/** This many digits make an exact integer, and one division of exact operands rounds properly. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS }, (_, power) => Number(`1e${power}`));

/** A few digits around one point, from `start` on; or NaN for anything else. */
function magnitudeOf(cell: string, start: number): number {
  if (cell.length - start > EXACT_DIGITS) return Number.NaN;
  let digits = 0;
  let point = -1;
  for (let at = start; at < cell.length; at++) {
    const code = cell.charCodeAt(at);
    if ((code - Code.Zero) >>> 0 <= 9) digits = digits * 10 + (code - Code.Zero);
    else if (code === Code.Point && point < 0) point = at;
    else return Number.NaN;
  }
  return point < 0 ? digits : digits / POWERS_OF_TEN[cell.length - point - 1];
}

/** What `Number` gives, or NaN for a cell that needs a closer look, as "", "0x10", "007" and integers past 2^53 do. */
export function plainValue(cell: string): number {
  if (cell === "") return Number.NaN;
  const start = Number(cell.charCodeAt(0) === Code.Minus);
  const first = cell.charCodeAt(start) - Code.Zero;
  const isPlain =
    first === 0 ? cell.length === start + 1 || cell.charCodeAt(start + 1) === Code.Point : first > 0 && first <= 9;
  if (!isPlain) return Number.NaN;
  const magnitude = magnitudeOf(cell, start);
  const value = Number.isNaN(magnitude) ? Number(cell) : magnitude * (1 - 2 * start);
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : Number.NaN;
}
