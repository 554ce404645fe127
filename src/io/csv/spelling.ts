// How cells spell numbers, and how text is marked so that it stays text. Reading and writing share these rules.

export type DecimalMark = "." | ",";

/** As spreadsheets, pandas, R and databases write it. */
const MISSING =
  /^(|NA|N\/A|n\/a|#(N\/A|DIV\/0!|NUM!|VALUE!|REF!|NAME\?|NULL!)|<NA>|[-+]?(NaN|nan|NAN)|NULL|null|None)$/;
const INFINITY = /^[-+]?inf(inity)?$/i;
const INTEGER = /^[-+]?\d+$/;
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

/** The number in a cell as JavaScript spells it, or undefined if it is none with this mark. */
export function respell(cell: string, mark: DecimalMark): string | undefined {
  const text = inAscii(cell);
  const parts = NUMBERS[mark].exec(text);
  if (!parts) return INFINITY.test(text) ? `${text[0] === "-" ? "-" : ""}Infinity` : undefined;
  const [, sign, whole, fraction, exponent = ""] = parts;
  return sign + (whole.replace(/\D/g, "") || "0") + (fraction === undefined ? "" : `.${fraction}`) + exponent;
}

/** Whether what `respell` gave has neither a fraction nor an exponent. */
export function isSpeltAsInteger(spelling: string): boolean {
  return INTEGER.test(spelling);
}

/** Whether a cell is a number with either mark. */
export function isNumber(cell: string): boolean {
  return (respell(cell, ".") ?? respell(cell, ",")) !== undefined;
}

export function isText(cell: string): boolean {
  return !isMissing(cell) && !isNumber(cell);
}

// A spreadsheet shows a cell that starts with an apostrophe as text. Each test below looks past the apostrophes that a
// cell already has, so adding one changes no answer, and a reader knows exactly which cells to take one from.

function bare(cell: string): string {
  return cell.replace(/^'+/, "");
}

/** Whether a spreadsheet might run a cell. */
function isFormula(cell: string): boolean {
  return /^'*([\t\r]|\s*[-+=@\uff0d\uff0b\uff1d\uff20])/.test(cell);
}

/** Whether a cell needs the apostrophe, or has only apostrophes, as the first of a row of blank cells does. */
function isMarkable(cell: string): boolean {
  return isFormula(cell) || isBlank(bare(cell));
}

/** A column of text in which every cell passes this would be read as numbers, so all its cells are marked. */
export function passesForNumber(cell: string): boolean {
  const text = bare(cell);
  return isMissing(text) || (isNumber(text) && !hasLeadingZero(text));
}

/** `isForced` is for a cell of such a column, and for the first cell of a row that would otherwise be blank. */
export function markCell(cell: string, isForced: boolean): string {
  return isForced || (isMarkable(cell) && (cell[0] === "'" || isFormula(cell))) ? `'${cell}` : cell;
}

export function unmarkCell(cell: string, isForced: boolean): string {
  return cell[0] === "'" && (isForced || isMarkable(cell)) ? cell.slice(1) : cell;
}

/** A name is also marked if it would be trimmed, or would make the header look like data. */
function needsMarkAsName(name: string): boolean {
  const text = bare(name);
  return isFormula(name) || !isText(text) || text !== text.trim() || /^(#|sep=)/.test(text);
}

export function markName(name: string): string {
  return needsMarkAsName(name) ? `'${name}` : name;
}

/** Undefined for a column with no name. */
export function unmarkName(cell: string): string | undefined {
  if (cell[0] === "'" && needsMarkAsName(cell)) return cell.slice(1);
  return cell.trim() || undefined;
}

/** Whether cells are 0, 1, 2 and so on, which is what pandas calls columns that have no names. */
export function countsFromZero(cells: readonly string[]): boolean {
  return cells.every((cell, index) => cell === String(index));
}
