// Rows of text: a key, and then numbers.
import { type NdError, show } from "../../errors.js";
import type { Cursor } from "../../io/cursor.js";
import type { Reading } from "../../io/reading.js";
import { Byte, isBlank } from "./byte.js";
import { looksLikeValue, parseNumber, readDecimals } from "./decimal.js";
import { checkRowBytes, fieldsOf, peekLines, STEP_BYTES } from "./lines.js";
import type { TableBuilder } from "./table.js";

const INTEGER = /^-?\d+$/;
/** Enough to tell a column of values from one of keys. */
const SAMPLED_KEYS = 10_000;

/** Whether the keys are really a matrix's first column. Integers alone are ids. */
function areValues(keys: Iterable<string>): boolean {
  let values = 0;
  for (const key of keys) {
    if (parseNumber(key) === undefined) return false;
    if (!INTEGER.test(key)) values++;
  }
  return values > 1;
}

class TextRows {
  /** The rows whose key ends in what could be a value. Under a header, which gives the width, an integer could not. */
  private numberedKeys = 0;

  constructor(
    private readonly cursor: Cursor,
    private readonly table: TableBuilder,
    private line: number,
  ) {}

  *read(): Reading<void> {
    const { cursor, table } = this;
    let lastRowEnd = cursor.position;
    while (!table.isFull) {
      const bytes = yield* peekLines(cursor);
      if (bytes.length === 0) break;
      const before = table.rowsRead;
      let at = 0;
      while (at < bytes.length && !table.isFull) {
        at = this.readRows(bytes, at, Math.min(at + STEP_BYTES, bytes.length));
        yield* table.pause();
      }
      cursor.advance(at);
      if (table.rowsRead > before) lastRowEnd = cursor.position;
      checkRowBytes(cursor, cursor.position - lastRowEnd);
    }
    if (table.rowsRead > 1 && this.numberedKeys === table.rowsRead) {
      throw cursor.damaged(`expected a key and ${table.outline.dim} numbers, but there are more`, "every row");
    }
    if (table.outline.headerCount === null && areValues(table.keys.list.slice(0, SAMPLED_KEYS))) {
      throw cursor.damaged("expected a key, but there are only numbers, as in a bare matrix", "every row");
    }
  }

  /** Reads the rows that start before `end`, and returns where the next starts. */
  private readRows(bytes: Uint8Array, start: number, end: number): number {
    let at = start;
    for (; at < end && !this.table.isFull; this.line++) at = this.readPlainRow(bytes, at) || this.readAnyRow(bytes, at);
    return at;
  }

  /** Nearly every row: one word and plain decimals. Returns where the next line starts, or 0 for any other row. */
  private readPlainRow(bytes: Uint8Array, start: number): number {
    const { table } = this;
    let keyEnd = start;
    while (bytes[keyEnd] > Byte.Space) keyEnd++;
    if (keyEnd === start) return 0;
    let end = readDecimals(bytes, keyEnd, table.room(), table.next, table.outline.dim);
    if (end < 0) return 0;
    while (isBlank(bytes[end])) end++;
    if (bytes[end] !== Byte.LineFeed) return 0;
    table.add(table.keyOf(bytes, start, keyEnd));
    return end + 1;
  }

  /** The last fields are the numbers, and all before them is the key. */
  private readAnyRow(bytes: Uint8Array, start: number): number {
    const { table } = this;
    const { dim } = table.outline;
    const fields = fieldsOf(this.cursor, bytes, start);
    let next = fields.length > 0 ? fields[fields.length - 1].end : start;
    while (bytes[next++] !== Byte.LineFeed);
    if (fields.length === 0) return next;
    const words = fields.slice(0, -dim);
    const hasBlankKey = fields.length === dim && fields[0].start > start;
    if (words.length === 0 && !hasBlankKey) throw this.wrongRow(`but ${show(fields[0].text)} has ${fields.length - 1}`);

    const values = table.room();
    fields.slice(-dim).forEach(({ text }, index) => {
      const value = parseNumber(text);
      if (value === undefined) throw this.wrongRow(`but ${show(text)} is not a number`);
      values[table.next + index] = value;
    });
    const [keyStart, keyEnd] = hasBlankKey
      ? [start, fields[0].start - 1]
      : [words[0].start, words[words.length - 1].end];
    const key = table.keyOf(bytes, keyStart, keyEnd);
    if (words.length > 1 && key !== undefined && !(table.outline.mayBeQuoted && words[0].text.startsWith('"'))) {
      if (words.slice(1).some(({ text }) => looksLikeValue(text))) {
        throw this.wrongRow(`but the line has ${fields.length} fields, and ${show(key)} is no likely key`);
      }
      const { text } = words[words.length - 1];
      if (parseNumber(text) !== undefined && !(table.outline.headerCount !== null && INTEGER.test(text)))
        this.numberedKeys++;
      table.note("spacedKeys", key);
    }
    table.add(key);
    return next;
  }

  private wrongRow(fault: string): NdError {
    const { outline, rowsRead } = this.table;
    return this.cursor.damaged(
      `expected a key and ${outline.dim} numbers, ${fault}`,
      `line ${this.line} (row ${rowsRead + 1})`,
    );
  }
}

/** Reads rows until they end or the table is full. `line` is the number of the line that comes next. */
export function readTextRows(cursor: Cursor, table: TableBuilder, line: number): Reading<void> {
  cursor.format = "word-vector text file";
  return new TextRows(cursor, table, line).read();
}
