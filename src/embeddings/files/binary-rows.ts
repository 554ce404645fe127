// Rows of word2vec binary: a key, a space, and little-endian floats.
import { show } from "../../errors.js";
import { utf8Text, viewOf } from "../../io/bytes.js";
import type { Cursor } from "../../io/cursor.js";
import type { Reading } from "../../io/reading.js";
import { Byte, isBlank } from "./byte.js";
import { checkRowBytes, STEP_BYTES, WINDOW_BYTES } from "./lines.js";
import type { TableBuilder } from "./table.js";

/** The floats are not aligned, and hosts copy such bytes to shared memory one at a time. */
function copyFloats(source: DataView, start: number, values: Float32Array, first: number, count: number): void {
  for (let index = 0; index < count; index++) values[first + index] = source.getFloat32(start + index * 4, true);
}

/** How far past its first space a key is followed, and how much of the next key is looked at. */
const LOOKAHEAD_BYTES = 128;
const CONTROL = /\p{Cc}/u;

/** Vectors hold numbers within this many powers of two of 1. Text, or floats read out of step, has any exponent. */
const PLAUSIBLE_EXPONENT = 32;

/** The greatest distance from 1, in powers of two, among floats that are finite and not zero. */
function widestExponent(source: DataView, start: number, count: number): number {
  let widest = 0;
  for (let index = 0; index < count; index++) {
    const exponent = Math.abs(Math.log2(Math.abs(source.getFloat32(start + index * 4, true))));
    if (exponent > widest && exponent < Infinity) widest = exponent;
  }
  return widest;
}

/** The next space, if only what could be text lies before it; otherwise -1. */
function nextSpace(bytes: Uint8Array, start: number, end: number): number {
  for (let at = start; at < end && bytes[at] >= Byte.Space; at++) if (bytes[at] === Byte.Space) return at;
  return -1;
}

class BinaryRows {
  /** The C program ends each vector with a line feed, and gensim does not. The first row tells which. */
  private hasLineFeeds = false;
  private hasSpacedKeys = false;

  constructor(
    private readonly cursor: Cursor,
    private readonly table: TableBuilder,
  ) {}

  *read(): Reading<void> {
    const { cursor, table } = this;
    for (let wanted = WINDOW_BYTES; !table.isFull; ) {
      const bytes = yield* cursor.peek(wanted);
      const isLast = bytes.length < wanted;
      let used = 0;
      for (let before = -1; used > before; yield* table.pause()) {
        before = used;
        used = this.readWholeRows(bytes, used, isLast);
      }
      cursor.advance(used);
      if (isLast) {
        const rest = bytes.subarray(used);
        if (table.isFull || rest.every((byte) => byte === Byte.LineFeed || isBlank(byte))) return;
        throw cursor.damaged(`expected a key and ${table.outline.dim * 4} bytes, but it ends first`, this.place(0));
      }
      if (used > 0) continue;
      checkRowBytes(cursor, wanted);
      wanted *= 2;
    }
  }

  /** Reads a step's worth of rows from `first` on, and returns where they end. */
  private readWholeRows(bytes: Uint8Array, first: number, isLast: boolean): number {
    const { table } = this;
    const { dim } = table.outline;
    const view = viewOf(bytes);
    const lastSpace = bytes.length - dim * 4 - 1 - (isLast ? 0 : 2 * LOOKAHEAD_BYTES);
    let used = first;
    while (!table.isFull && used < first + STEP_BYTES) {
      let start = used;
      while (start <= lastSpace && bytes[start] === Byte.LineFeed) start++;
      let end = start;
      while (end <= lastSpace && bytes[end] !== Byte.Space && bytes[end] !== Byte.LineFeed && bytes[end] !== 0) end++;
      if (end > lastSpace) break;
      if (table.rowsRead === 1) this.hasLineFeeds = start > used;
      // Nothing else shows that the rows have slipped out of step.
      if (bytes[end] !== Byte.Space || (this.hasLineFeeds && start === used)) {
        const causes = "an earlier key may have a space in it, or the header's dim may be wrong";
        throw this.cursor.damaged(
          `expected the start of a row, got ${show(utf8Text(bytes.subarray(start, end)))}; ${causes}`,
          this.place(used),
        );
      }
      const firstSpace = end;
      end = this.endOfKey(bytes, view, firstSpace);
      const key = table.keyOf(bytes, start, end);
      this.hasSpacedKeys ||= end > firstSpace;
      if (end > firstSpace && key !== undefined) table.note("spacedKeys", key);
      copyFloats(view, end + 1, table.room(), table.next, dim);
      table.add(key);
      used = end + 1 + dim * 4;
    }
    return used;
  }

  /**
   * gensim writes keys with spaces in them, and only the sense of what follows says where one ends. It is at its first
   * space unless the row then makes no sense. Once the file has shown such keys, it is where the row makes most sense.
   */
  private endOfKey(bytes: Uint8Array, view: DataView, firstSpace: number): number {
    const { dim } = this.table.outline;
    let last = Math.min(firstSpace + LOOKAHEAD_BYTES, bytes.length - dim * 4);
    if (nextSpace(bytes, firstSpace + 1, last) < 0) return firstSpace;
    const needsLineFeed =
      this.table.rowsRead > 0 ? this.hasLineFeeds : bytes[firstSpace + 1 + dim * 4] === Byte.LineFeed;
    let [best, least] = [firstSpace, PLAUSIBLE_EXPONENT];
    for (
      let space = firstSpace;
      space >= 0 && this.isText(bytes, firstSpace, space);
      space = nextSpace(bytes, space + 1, last)
    ) {
      const rowEnd = space + 1 + dim * 4;
      const widest = this.mayFollowRow(bytes, rowEnd, needsLineFeed) ? widestExponent(view, space + 1, dim) : Infinity;
      if (widest >= least) continue;
      if (space === firstSpace && !this.hasSpacedKeys) break;
      [best, least] = [space, widest];
      // A space past this row ends the next key, whose row makes sense too.
      last = Math.min(last, rowEnd);
    }
    return best;
  }

  /** Whether what starts at `start` is the end of the file, or the start of a row. */
  private mayFollowRow(bytes: Uint8Array, start: number, needsLineFeed: boolean): boolean {
    if (start === bytes.length) return true;
    if (bytes[start] === Byte.LineFeed) return needsLineFeed || this.table.rowsRead === 0 || start + 1 === bytes.length;
    if (needsLineFeed) return false;
    const end = Math.min(start + LOOKAHEAD_BYTES, bytes.length);
    const space = nextSpace(bytes, start, end);
    return space > start && this.isText(bytes, start, space);
  }

  private isText(bytes: Uint8Array, start: number, end: number): boolean {
    const text = this.table.textOf(bytes.subarray(start, end));
    return text !== undefined && !CONTROL.test(text);
  }

  private place(offset: number): string {
    return `byte ${this.cursor.position + offset} (row ${this.table.rowsRead + 1})`;
  }
}

/** Reads rows until they end or the table is full. */
export function readBinaryRows(cursor: Cursor, table: TableBuilder): Reading<void> {
  cursor.format = "word2vec binary file";
  return new BinaryRows(cursor, table).read();
}
