// An apostrophe in front keeps a cell text, in a spreadsheet and here.
//
// Each test below ignores the apostrophes that a cell already has. So adding one changes no answer, and the reader
// knows exactly which cells to take one from.
import { hasLeadingZero, isMissing, isNumber, isText, isTotalLabel } from "./cells.js";

function withoutApostrophes(cell: string): string {
  return cell.replace(/^'+/, "");
}

/** Whether a spreadsheet might run a cell. */
function isFormula(cell: string): boolean {
  return /^'*([\t\r]|\s*[-+=@\uff0d\uff0b\uff1d\uff20])/.test(cell);
}

function isEscapable(cell: string): boolean {
  const text = withoutApostrophes(cell);
  return isFormula(cell) || !isText(text) || isTotalLabel(text);
}

/** A column in which every cell passes this is read as numbers. */
export function passesForNumber(cell: string): boolean {
  return isMissing(cell) || (isNumber(cell) && !hasLeadingZero(cell));
}

/** `isForced` is for a number, a missing value or the label of a total, where it would be misread. */
export function escapeCell(cell: string, isForced: boolean): string {
  return isForced || isFormula(cell) || (cell[0] === "'" && isEscapable(cell)) ? `'${cell}` : cell;
}

export function unescapeCell(cell: string): string {
  return cell[0] === "'" && isEscapable(cell) ? cell.slice(1) : cell;
}

/** A name is also escaped if it would be trimmed, or would make the header look like data. */
function isEscapableName(name: string): boolean {
  const text = withoutApostrophes(name);
  return isFormula(name) || !isText(text) || text !== text.trim() || /^(#|sep=)/.test(text);
}

export function escapeName(name: string): string {
  return isEscapableName(name) ? `'${name}` : name;
}

/** Undefined for a column with no name. */
export function unescapeName(cell: string): string | undefined {
  if (cell[0] === "'" && isEscapableName(cell)) return cell.slice(1);
  return cell.trim() || undefined;
}
