// float32 values as decimal text, straight to and from bytes: a string for each would take most of the time.

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;

/** The powers of ten that a double holds exactly. */
const POWERS = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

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
  if (value < 0 || Object.is(value, -0)) target[at++] = MINUS;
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
    if (index === point) target[index--] = POINT;
    target[index] = ZERO + (rest % 10);
    rest = (rest / 10) | 0;
  }
  return end;
}
