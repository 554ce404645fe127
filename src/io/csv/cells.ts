// What a cell is: a number, a missing value or text. Reading and writing share these rules.

export type DecimalMark = "." | ",";

/** As spreadsheets, pandas, R and databases write it. */
const MISSING =
  /^(|NA|N\/A|n\/a|#(N\/A|DIV\/0!|NUM!|VALUE!|REF!|NAME\?|NULL!)|<NA>|[-+]?(NaN|nan|NAN)|NULL|null|None)$/;
const INFINITY = /^[-+]?inf(inity)?$/i;
const INTEGER = /^[-+]?\d+$/;
const TOTAL = /^((grand )?total[se]?|totaal|sum|summe|gesamt|итого|合计|合計):?$/i;
const LEADING_ZERO = /^[-+]?0\d/;

/** A number with this mark: its sign, its whole part, which may be in groups of three, its fraction and exponent. */
const NUMBERS: Readonly<Record<DecimalMark, RegExp>> = {
  ".": /^([-+]?)(?=\.?\d)(\d*|[1-9]\d{0,2}(?:[, '\u2019\u00a0\u202f]\d{3}){1,9})(?:\.(\d*))?(e[-+]?\d+)?$/i,
  ",": /^([-+]?)(?=,?\d)(\d*|[1-9]\d{0,2}(?:[. '\u2019\u00a0\u202f]\d{3}){1,9})(?:,(\d+))?(e[-+]?\d+)?$/i,
};

/** With no padding, and with plain digits and signs for the typographic and the full-width ones. */
function inAscii(cell: string): string {
  return cell.trim().replace(/[\u2212\uff0b-\uff19]/g, (one) => (one === "\u2212" ? "-" : one.normalize("NFKC")));
}

/** "(5)" and "5-" as "-5". They may as well be a label or a range, so only a column that must be numbers asks. */
export function withLeadingMinus(cell: string): string {
  const [, bracketed, trailed] = /^(?:\((.+)\)|(.+)-)$/.exec(cell.trim()) ?? [];
  return (bracketed ?? trailed) ? `-${bracketed ?? trailed}` : cell;
}

export function isBlank(cell: string): boolean {
  return cell.trim() === "";
}

export function isMissing(cell: string): boolean {
  return MISSING.test(cell.trim());
}

/** Whether a cell starts as "007" does, which makes it an id. */
export function hasLeadingZero(cell: string): boolean {
  return LEADING_ZERO.test(inAscii(cell));
}

/** The number in a cell as a JavaScript literal, or undefined if it is none with this mark. */
export function normalizeNumber(cell: string, mark: DecimalMark): string | undefined {
  const text = inAscii(cell);
  const parts = NUMBERS[mark].exec(text);
  if (!parts) return INFINITY.test(text) ? `${text[0] === "-" ? "-" : ""}Infinity` : undefined;
  const [, sign, whole, fraction, exponent = ""] = parts;
  return sign + (whole.replace(/\D/g, "") || "0") + (fraction === undefined ? "" : `.${fraction}`) + exponent;
}

/** Whether what `normalizeNumber` gave has neither a fraction nor an exponent. */
export function isIntegerLiteral(spelling: string): boolean {
  return INTEGER.test(spelling);
}

/** Whether a cell is a number with either mark. */
export function isNumber(cell: string): boolean {
  return (normalizeNumber(cell, ".") ?? normalizeNumber(cell, ",")) !== undefined;
}

export function isText(cell: string): boolean {
  return !isMissing(cell) && !isNumber(cell);
}

/** Whether a cell is what a spreadsheet's row of totals is usually called. */
export function isTotalLabel(cell: string): boolean {
  return TOTAL.test(cell.trim());
}

/** Whether cells are 0, 1, 2 and so on, which is what pandas calls columns that have no names. */
export function countsFromZero(cells: readonly string[]): boolean {
  return cells.every((cell, index) => cell === String(index));
}
