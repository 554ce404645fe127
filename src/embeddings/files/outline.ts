// What the start of a vector file says. Text and binary share a header, and GloVe's first row can look like one.
import { pack, showStart, utf8Text } from "../../io/bytes.js";
import type { Cursor } from "../../io/cursor.js";
import type { Reading } from "../../io/reading.js";
import { Byte, isBlank } from "./byte.js";
import { looksLikeValue, parseNumber } from "./decimal.js";
import { fieldsOf, type LineField, MAX_DIM, MOST_BYTES_A_NUMBER, peekLines, skipBlankLines } from "./lines.js";
import type { Outline } from "./table.js";
import type { VectorFormat } from "./write.js";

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

function checkDim(cursor: Cursor, dim: number, line: number): number {
  if (dim > MAX_DIM) throw cursor.refused("limit", `has vectors of ${dim} numbers, over the limit of ${MAX_DIM}`);
  if (dim === 0) throw cursor.damaged("expected vectors of at least one number", `line ${line}`);
  return dim;
}

/** Reads up to the first row, and gives the number of its line. `format` is the caller's word, if any. */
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
  const doubt = isLikeHeader
    ? `line ${line} looks like a header, but is read as a row, since the next is like it`
    : undefined;
  return { outline: { format: "text", dim, headerCount: null, mayBeDl4j: true, doubt }, line };
}
