// The lines of a text file, as bytes.
import { showBytes } from "../../errors.js";
import { pack, utf8Text } from "../../io/bytes.js";
import type { Cursor } from "../../io/cursor.js";
import type { Reading } from "../../io/reading.js";
import { Byte, isBlank } from "./byte.js";

/** Of a line or of a binary row; and of the blank lines that may come before one. */
export const MAX_ROW_BYTES = 1 << 24;
/** What a number may take in text, with its space. */
export const MOST_BYTES_A_NUMBER = 32;
export const MAX_DIM: number = MAX_ROW_BYTES / MOST_BYTES_A_NUMBER;
/** Leaves room for a key of many words. */
const MAX_FIELDS = MAX_DIM + 1024;
export const WINDOW_BYTES = 1 << 20;
/** Rows are read about this many bytes at a time, which even the slowest kind of row takes milliseconds over. */
export const STEP_BYTES = 1 << 15;

export function checkRowBytes(cursor: Cursor, bytes: number): void {
  if (bytes < MAX_ROW_BYTES) return;
  throw cursor.refused(
    "limit",
    `has no complete row of word vectors in ${showBytes(MAX_ROW_BYTES)} near byte ${cursor.position}`,
  );
}

/** Whole lines that come next, left unread; none at the end. A last line is given the line feed that it lacks. */
export function* peekLines(cursor: Cursor): Reading<Uint8Array> {
  for (let wanted = WINDOW_BYTES; ; wanted *= 2) {
    const bytes = yield* cursor.peek(wanted);
    const end = bytes.lastIndexOf(Byte.LineFeed) + 1;
    if (end > 0 || bytes.length === 0) return bytes.subarray(0, end);
    if (bytes.length < wanted) return pack("little", [bytes, [1, Byte.LineFeed]]);
    checkRowBytes(cursor, wanted);
  }
}

/** Reads past blank lines, and returns how many there were. */
export function* skipBlankLines(cursor: Cursor): Reading<number> {
  const start = cursor.position;
  let count = 0;
  for (;;) {
    const bytes = yield* cursor.peek(WINDOW_BYTES);
    let lineStart = 0;
    for (let at = 0; isBlank(bytes[at]) || bytes[at] === Byte.LineFeed; at++) {
      if (bytes[at] !== Byte.LineFeed) continue;
      lineStart = at + 1;
      count++;
    }
    if (lineStart === 0) return count;
    cursor.advance(lineStart);
    checkRowBytes(cursor, cursor.position - start);
  }
}

/** A run of bytes between blanks. */
export interface LineField {
  start: number;
  end: number;
  text: string;
}

/** The fields of the line that starts at `start` and ends in a line feed. */
export function fieldsOf(cursor: Cursor, bytes: Uint8Array, start: number): LineField[] {
  const fields: LineField[] = [];
  for (let at = start; bytes[at] !== Byte.LineFeed; ) {
    const from = at;
    while (!isBlank(bytes[at]) && bytes[at] !== Byte.LineFeed) at++;
    if (at > from) fields.push({ start: from, end: at, text: utf8Text(bytes.subarray(from, at)) });
    else at++;
    if (fields.length > MAX_FIELDS)
      throw cursor.refused("limit", `has a row longer than the limit of ${MAX_DIM} numbers`);
  }
  return fields;
}
