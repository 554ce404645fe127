// Rows of word2vec binary: a key, a space, and little-endian floats.
import { show } from "../../errors.js";
import { viewOf } from "../../io/bytes.js";
import type { Cursor } from "../../io/cursor.js";
import type { Reading } from "../../io/reading.js";
import { Byte, isBlank } from "./byte.js";
import { checkRowBytes, WINDOW_BYTES } from "./lines.js";
import type { Table } from "./table.js";

/** The floats are not aligned, and hosts copy such bytes to shared memory one at a time. */
function copyFloats(source: DataView, start: number, values: Float32Array, first: number, count: number): void {
  for (let index = 0; index < count; index++) values[first + index] = source.getFloat32(start + index * 4, true);
}

class BinaryRows {
  /** The C program ends each vector with a line feed, and gensim does not. The first row tells which. */
  private hasLineFeeds = false;

  constructor(
    private readonly cursor: Cursor,
    private readonly table: Table,
  ) {}

  *read(): Reading<void> {
    const { cursor, table } = this;
    for (let wanted = WINDOW_BYTES; !table.isFull; ) {
      const bytes = yield* cursor.peek(wanted);
      const used = this.readWholeRows(bytes);
      cursor.advance(used);
      if (bytes.length < wanted) {
        const rest = bytes.subarray(used);
        if (table.isFull || rest.every((byte) => byte === Byte.LineFeed || isBlank(byte))) return;
        throw cursor.damaged(`expected a key and ${table.outline.dim * 4} bytes, but it ends first`, this.place(0));
      }
      if (used > 0) continue;
      checkRowBytes(cursor, wanted);
      wanted *= 2;
    }
  }

  /** Returns how many bytes they took. */
  private readWholeRows(bytes: Uint8Array): number {
    const { table } = this;
    const { dim } = table.outline;
    const view = viewOf(bytes);
    const lastSpace = bytes.length - dim * 4 - 1;
    let used = 0;
    while (!table.isFull) {
      let start = used;
      while (start <= lastSpace && bytes[start] === Byte.LineFeed) start++;
      let end = start;
      while (end <= lastSpace && bytes[end] !== Byte.Space && bytes[end] !== Byte.LineFeed && bytes[end] !== 0) end++;
      if (end > lastSpace) break;
      const key = table.keyOf(bytes, start, end);
      if (table.rowsRead === 1) this.hasLineFeeds = start > used;
      // Nothing else shows that the rows have slipped out of step.
      if (bytes[end] !== Byte.Space || (this.hasLineFeeds && start === used)) {
        const causes = "an earlier key may have a space in it, or the header's dim may be wrong";
        throw this.cursor.damaged(`expected the start of a row, got ${show(key)}; ${causes}`, this.place(used));
      }
      copyFloats(view, end + 1, table.room(), table.next, dim);
      table.add(key);
      used = end + 1 + dim * 4;
    }
    return used;
  }

  private place(offset: number): string {
    return `byte ${this.cursor.position + offset} (row ${this.table.rowsRead + 1})`;
  }
}

/** Reads rows until they end or the table is full. */
export function readBinaryRows(cursor: Cursor, table: Table): Reading<void> {
  cursor.format = "word2vec binary file";
  return new BinaryRows(cursor, table).read();
}
