// Where the table starts in a file, and what its columns are called.
import { show } from "../../errors.js";
import type { Reading } from "../reading.js";
import { countsFromZero, isBlank, isMissing, isNumber, isText } from "./cells.js";
import { delimiterOf, modeOf, newlineOf } from "./delimiter.js";
import { unescapeName } from "./escaping.js";
import { ambiguity, type Settings } from "./options.js";
import { type Block, countOf, type Dialect, type Records, sampleOf } from "./records.js";

export interface TableLayout extends Dialect {
  /** The line of the table's first row. */
  line: number;
  /** How many rows are not values, at the table's start (the header among them) and at its end. */
  skipAtStart: number;
  skipAtEnd: number;
  /** Whether the header has a space after each delimiter, which is then no part of a cell. */
  isSpaced: boolean;
  /** One for each cell of the first row. A column that the file does not name is called by its position. */
  names: string[];
  unnamed: ReadonlySet<number>;
  /** The cells that every row must have. The first row may have blank ones after them. */
  width: number;
}

const SAMPLE_CHARACTERS = 1 << 15;
const SAMPLE_ROWS = 200;
/** The cells of a row that say what kind of row it is. */
const SAMPLE_CELLS = 1000;
/** Excel reads such a first line as naming the delimiter. */
const DELIMITER_HINT = /^"?sep=([^"\r\n])"?[\r\n]/;

type Row = readonly string[];

/** How many cells there are up to the last that is not blank. */
export function extentOf(row: Row): number {
  return row.findLastIndex((cell) => !isBlank(cell)) + 1;
}

/** Whether a row has text above a column of numbers, as only a header does. */
function headsNumbers(row: Row, below: readonly Row[]): boolean {
  return row.some((cell, index) => {
    if (!isText(cell)) return false;
    const cells = below.map((other) => other[index] ?? "");
    return !cells.some(isText) && !cells.every(isMissing);
  });
}

function isAllNames(row: Row): boolean {
  return row.some(isText) && !row.some(isNumber);
}

function isComment(row: Row): boolean {
  return row[0][0] === "#" && isText(row[0]);
}

/** Whether there is a blank line above a row. */
function isSetApart({ rows, lines }: Block, at: number): boolean {
  return lines[at] > lines[at - 1] + 1 && !rows[at - 1].some((cell) => /[\r\n]/.test(cell));
}

/** The index of the first row that is as wide as most. Titles and notes above a table are narrower than it is. */
function firstWideRow(rows: readonly Row[]): number {
  const extents = rows.map(extentOf);
  const hasColumns = modeOf(rows.map((row) => row.length)).mode > 1 || extents[rows.length - 1] > 1;
  const width = Math.max(modeOf(extents).mode, hasColumns ? 2 : 1);
  // Comments may be of any width. But a header may start with "#" too, and so may values, such as "#ff0000".
  const comments = rows.findIndex((row) => !(isComment(row) && /^#(\s|$)/.test(row[0])));
  const from = comments > 0 && headsNumbers(rows[comments], rows.slice(comments + 1)) ? comments : comments - 1;
  return Math.max(
    extents.findIndex((extent, at) => at >= from && extent >= width),
    0,
  );
}

/** The index of the table's first row. */
function startOf(records: Records, sample: Block, { header }: Settings): number {
  const { rows, lines } = sample;
  const start = firstWideRow(rows);
  if (start === 0) return 0;
  const [above, first] = [rows.slice(0, start), rows[start]];
  const areTitles = above.every((row) => isComment(row) || (extentOf(row) <= 1 && !isNumber(row[0])));
  const isAboveNumbers = headsNumbers(first, rows.slice(start + 1));
  if (isAllNames(first) && (areTitles || isAboveNumbers || isSetApart(sample, start))) return start;
  if (!areTitles) return 0;
  if (isAboveNumbers || header !== undefined || isSetApart(sample, start) || above.every(isComment)) return start;
  const reason = `line ${lines[start - 1]} may be a title, or a header with too few names`;
  throw ambiguity(records.cursor, reason, "header to the header's line, or to false if there is none");
}

/** A title as wide as the table gives itself away only by the blank line and the real header under it. */
function checkNoLaterHeader(records: Records, sample: Block): void {
  const { rows, lines } = sample;
  const later = rows.findIndex((row, at) => at > 0 && (!isAllNames(row) || isSetApart(sample, at)));
  if (later < 0 || !isAllNames(rows[later]) || !headsNumbers(rows[later], rows.slice(later + 1))) return;
  throw ambiguity(records.cursor, `the header may be line ${lines[0]} or line ${lines[later]}`, "header to its line");
}

/** A row of units under the header, or a second row of names, would turn the numbers below it into text. */
function checkNoSecondHeader(records: Records, { rows: [, second, ...below], lines }: Block): void {
  if (!second || !isAllNames(second) || !headsNumbers(second, below)) return;
  const remedy = `skipAfterHeader to 1 to leave it out or to 0 to keep it, or header to ${lines[1]} if it has the names`;
  throw ambiguity(records.cursor, `line ${lines[1]}, ${show(second)}, may be units or names, and not values`, remedy);
}

function isHeader(records: Records, sample: Block): boolean {
  const [first, ...below] = sample.rows;
  // Years may be names, but a row with fractions is as likely to be values, one of them mistyped.
  if (headsNumbers(first, below) && !first.some((cell) => isNumber(cell) && /[.,]/.test(cell))) return true;
  if (isAllNames(first)) {
    checkNoLaterHeader(records, sample);
    return true;
  }
  // pandas leaves the name of its index blank.
  const hasCorner = isBlank(first[0]) && first.length > 1;
  if (hasCorner && countsFromZero(first.slice(1))) return true;
  const mayBeNames = hasCorner ? below.every((row) => !isBlank(row[0])) : countsFromZero(first);
  if (!first.some(isText) && !mayBeNames) return false;
  const reason = `line ${sample.lines[0]}, ${show(first)}, may be the names of the columns or the first values`;
  throw ambiguity(records.cursor, reason, "header to true or false");
}

/** A name that is taken gets ".1", ".2" and so on, as in pandas. */
function distinct(names: readonly string[]): string[] {
  const taken = new Set(names);
  const repeats = new Map<string, number>();
  return names.map((name) => {
    let count = repeats.get(name) ?? 0;
    while (count > 0 && taken.has(`${name}.${count}`)) count++;
    repeats.set(name, count + 1);
    const own = count === 0 ? name : `${name}.${count}`;
    taken.add(own);
    return own;
  });
}

/** Decodes enough to hold several rows, however long they are. */
function* fillSample(records: Records): Reading<void> {
  yield* records.fill(SAMPLE_CHARACTERS);
  const hasRows = (): boolean => Math.max(countOf("\n", records.text), countOf("\r", records.text)) > 3;
  while (!hasRows()) if (!(yield* records.extend())) return;
}

/** Skips what the options or the file itself say is not part of the table. */
function* findDialect(records: Records, settings: Settings): Reading<Dialect> {
  yield* fillSample(records);
  if (records.text.includes("\0")) {
    const advice = 'if it is UTF-16, set the option encoding to "utf-16le"';
    throw records.cursor.refused("format", `is not text, since it has zero bytes; ${advice}`);
  }
  const newline = newlineOf(records.text);
  const hint = DELIMITER_HINT.exec(records.text)?.[1];
  yield* records.skipTo(typeof settings.header === "number" ? settings.header : hint ? 2 : 1, newline);
  yield* fillSample(records);
  return { newline, delimiter: settings.delimiter ?? hint ?? delimiterOf(records, newline, settings) };
}

/** The first rows that are not blank, of which there is at least one. */
function* firstRows(records: Records, dialect: Dialect, { header, skipFooter = 0 }: Settings): Reading<Block> {
  for (;;) {
    const { rows, lines } = sampleOf(records.text, records.isAll, records.line, dialect);
    const count = Math.max(rows.length - (records.isAll ? skipFooter : 0), 1);
    if (rows.length > 0) return { rows: rows.slice(0, Math.min(count, SAMPLE_ROWS)), lines };
    // Blank lines are skipped. A first row that has not ended needs more text, or else parsing will say its fault.
    const hasBlankLines = records.text.includes(dialect.newline) && !records.text.includes('"');
    const isExtended = !hasBlankLines && (yield* records.extend());
    if (!isExtended && !(yield* records.next(dialect))) {
      throw records.cursor.refused("format", typeof header === "number" ? `has no row at line ${header}` : "is empty");
    }
    yield* fillSample(records);
  }
}

/** `sample` starts at the table's first row. */
function hasHeaderIn(records: Records, sample: Block, { header, skipAfterHeader, isAllText }: Settings): boolean {
  if (skipAfterHeader) return true;
  const hasHeader = header === undefined ? isHeader(records, sample) : header !== false;
  if (hasHeader && skipAfterHeader === undefined && !isAllText) checkNoSecondHeader(records, sample);
  return hasHeader;
}

function nameIn(cell: string, index: number): string | undefined {
  // NumPy's savetxt starts its header with "# ".
  return unescapeName(index === 0 ? cell.replace(/^# (?=\S+$)/, "") : cell);
}

/** Leaves `records` at or before the table's first row. */
export function* findLayout(records: Records, settings: Settings): Reading<TableLayout> {
  const dialect = yield* findDialect(records, settings);
  yield;
  const head = yield* firstRows(records, dialect, settings);
  yield;
  const rows = head.rows.map((row) => row.slice(0, SAMPLE_CELLS));
  const start = typeof settings.header === "number" ? 0 : startOf(records, { rows, lines: head.lines }, settings);
  const [first, line] = [head.rows[start], head.lines[start]];
  records.checkWidth(first.length, line);
  const hasHeader = hasHeaderIn(records, { rows: rows.slice(start), lines: head.lines.slice(start) }, settings);
  yield;
  const given = first.map((cell, index) => (hasHeader ? nameIn(cell, index) : undefined));
  yield;
  return {
    ...dialect,
    line,
    skipAtStart: Number(hasHeader) + (settings.skipAfterHeader ?? 0),
    skipAtEnd: settings.skipFooter ?? 0,
    isSpaced: hasHeader && first.length > 1 && first.slice(1).every((cell) => cell[0] === " "),
    names: distinct(given.map((name, index) => name ?? String(index))),
    unnamed: new Set([...given.keys()].filter((index) => given[index] === undefined)),
    width: extentOf(first),
  };
}
