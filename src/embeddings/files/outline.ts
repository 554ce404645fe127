// What the start of a vector file says. Text and binary share a header, and GloVe's first row can look like one.
import { pack, showStart, utf8Text } from "../../io/bytes.js";
import type { Cursor } from "../../io/cursor.js";
import type { Reading } from "../../io/reading.js";
import { Byte, isBlank } from "./byte.js";
import { looksLikeValue, parseNumber } from "./decimal.js";
import type { VectorFormat } from "./formats.js";
import {
  fieldsOf,
  type LineField,
  MAX_DIM,
  MOST_BYTES_A_NUMBER,
  peekLines,
  skipBlankLines,
  WINDOW_BYTES,
} from "./lines.js";
import type { Outline } from "./table.js";

const SAMPLE_BYTES = 4096;
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];

/** How many fields at the end of a row are numbers. The first field is a key, whatever it looks like. */
function countValues(fields: readonly LineField[]): number {
  return fields.length - 1 - fields.findLastIndex(({ text }, index) => index === 0 || parseNumber(text) === undefined);
}

/** The fields of the first `count` lines that are not blank. */
function firstLines(cursor: Cursor, bytes: Uint8Array, count: number): LineField[][] {
  const ended = pack("little", [bytes, [1, Byte.LineFeed]]);
  const lines: LineField[][] = [];
  for (let at = 0; at < ended.length && lines.length < count; at = ended.indexOf(Byte.LineFeed, at) + 1) {
    const fields = fieldsOf(cursor, ended, at);
    if (fields.length > 0) lines.push(fields);
  }
  return lines;
}

/** The format of `rest`, which follows a line of `width` integers; or undefined if that line is itself a row. */
function formatAfter(
  cursor: Cursor,
  rest: Uint8Array,
  width: number,
  dim: number,
  isText: boolean,
): VectorFormat | undefined {
  const sample = rest.subarray(0, SAMPLE_BYTES);
  const hasControls = sample.some((byte) => byte < Byte.Space && byte !== Byte.LineFeed && !isBlank(byte));
  // The sample may end within a character.
  const hasBadUtf8 = (sample.length < SAMPLE_BYTES ? /\ufffd/ : /\ufffd./s).test(utf8Text(sample));
  // Keys can put either in text, so rows that parse outweigh them. A very short binary vector can parse by chance.
  const lines = firstLines(cursor, rest, dim <= 2 ? 3 : 1);
  const areRows = lines.every((line) => countValues(line) >= dim);
  if (!isText && !areRows && width === 2 && (hasControls || hasBadUtf8)) return "binary";
  const [fields = []] = lines;
  const isLikeFirstLine = fields.length === width && countValues(fields) === width - 1 && width !== dim + 1;
  return isLikeFirstLine ? undefined : "text";
}

/** What people call the column of keys. */
const KEY_COLUMN = /^("")?$|^"?(words?|tokens?|terms?|keys?|index|ids?|items?|labels?|names?)"?$/i;

/**
 * Whether `first` names the columns of `row`, as pandas and R write them; the keys' column may have no name. Names that
 * count from 0 or 1 could also be a vector, so they need more to go on.
 */
function areColumnNames(first: readonly LineField[], row: readonly LineField[], isIndented: boolean): boolean {
  const dim = countValues(row);
  const hasLabel = first.length === dim + 1;
  if (dim < 1 || !(hasLabel || first.length === dim)) return false;
  const names = first.slice(-dim).map(({ text }) => text);
  const isLabelled = hasLabel && KEY_COLUMN.test(first[0].text);
  const countsFrom = (start: number): boolean => names.every((name, index) => name === String(start + index));
  if (names.every((name) => /^"?[a-z_]*\d+"?$/i.test(name) && parseNumber(name) === undefined)) return true;
  if (names.every((name) => /^"?\p{L}/u.test(name) && parseNumber(name) === undefined)) return isLabelled;
  if (!hasLabel) return countsFrom(0) && (isIndented || dim > 3);
  const hasFractions = row.slice(-dim).some(({ text }) => text.includes("."));
  return countsFrom(0)
    ? (isLabelled && dim > 1) || (hasFractions && (isLabelled || dim > 2))
    : countsFrom(1) && isLabelled && hasFractions;
}

function checkDim(cursor: Cursor, dim: number, line: number): number {
  if (dim > MAX_DIM) throw cursor.refused("limit", `has vectors of ${dim} numbers, over the limit of ${MAX_DIM}`);
  if (dim === 0) throw cursor.damaged("expected vectors of at least one number", `line ${line}`);
  return dim;
}

/** Reads up to the first row, and gives the number of its line. `format` is the caller's option, if any. */
export function* readOutline(
  cursor: Cursor,
  format: VectorFormat | undefined,
): Reading<{ outline: Outline; line: number }> {
  const head = yield* cursor.peek(BYTE_ORDER_MARK.length);
  if (BYTE_ORDER_MARK.every((byte, index) => head[index] === byte)) cursor.advance(BYTE_ORDER_MARK.length);
  const line = 1 + (yield* skipBlankLines(cursor));
  const lines = yield* peekLines(cursor);
  const fields = lines.length > 0 ? fieldsOf(cursor, lines, 0) : [];
  const lineBytes = lines.indexOf(Byte.LineFeed) + 1;
  const content = lines.subarray(fields[0]?.start, fields.at(-1)?.end);
  const found = content.length === 0 ? "but it is empty" : `got ${showStart(content)}`;
  const hasReturn = content.includes(Byte.Return) && !content.includes(0);

  const mayBeNames =
    format !== "binary" &&
    !hasReturn &&
    fields.slice(1).every(({ text }, index) => /^\D/.test(text) || Number(text) <= index + 1);
  const [, row = []] = mayBeNames ? firstLines(cursor, yield* cursor.peek(WINDOW_BYTES), 2) : [];
  if (areColumnNames(fields, row, fields[0]?.start > 0)) {
    cursor.advance(lineBytes);
    const warning = `line ${line} is read as the names of the columns, and skipped`;
    const dim = checkDim(cursor, countValues(row), line);
    return {
      outline: { format: "text", dim, headerCount: null, mayBeDl4j: false, mayBeQuoted: true, warning },
      line: line + 1,
    };
  }

  const isLikeHeader = (fields.length === 2 || fields.length === 3) && fields.every(({ text }) => /^\d+$/.test(text));
  if (isLikeHeader) {
    const [headerCount, dim] = fields.map(({ text }) => Number(text));
    const end = lineBytes + Math.min(dim, MAX_DIM) * MOST_BYTES_A_NUMBER + SAMPLE_BYTES;
    const rest = (yield* cursor.peek(end)).subarray(lineBytes, end);
    const rowFormat = format === "binary" ? format : formatAfter(cursor, rest, fields.length, dim, format === "text");
    if (rowFormat) {
      cursor.advance(lineBytes);
      const outline = {
        format: rowFormat,
        dim: checkDim(cursor, dim, line),
        headerCount,
        mayBeDl4j: fields.length === 3,
      };
      return { outline, line: line + 1 };
    }
  }
  if (hasReturn) throw cursor.damaged("expected lines that end in a line feed, not a carriage return", `line ${line}`);
  // Counting from the first likely value lets the row's reader name a bad one among them.
  const firstValue = fields.findIndex(({ text }, index) => index > 0 && looksLikeValue(text));
  const values = firstValue < 0 ? 0 : fields.length - firstValue;
  const dim = countValues(fields) > 0 && format !== "binary" ? Math.max(countValues(fields), values) : 0;
  if (dim === 0) {
    const row = format === "binary" ? "" : ", or a key and numbers with spaces between them";
    throw cursor.damaged(`expected "count dim"${row}, ${found}`, `line ${line}`);
  }
  checkDim(cursor, dim, line);
  const warning = isLikeHeader
    ? `line ${line} looks like a header, but is read as a row, since the next is like it`
    : undefined;
  return { outline: { format: "text", dim, headerCount: null, mayBeDl4j: true, warning }, line };
}
