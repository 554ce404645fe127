// NumPy's string arrays, in which every string is padded with zeros to one width.
import { NdError, show } from "../errors.js";
import { validUtf8Text, viewOf } from "./bytes.js";
import { offsetOf, type StoredStrings } from "./entry.js";
import { MAX_ARRAY_BYTES, MAX_CHARACTERS, MAX_STRINGS, overLimit } from "./limits.js";
import type { Reading } from "./reading.js";

const PIECE_BYTES = 1 << 20;
/** Few enough to pass as arguments. */
const POINTS_AT_A_TIME = 4096;

function fromUtf32(bytes: Uint8Array, isLittleEndian: boolean): string | undefined {
  const view = viewOf(bytes);
  let end = bytes.length;
  while (end > 0 && view.getInt32(end - 4) === 0) end -= 4;
  let text = "";
  for (let at = 0; at < end; ) {
    const points: number[] = [];
    for (; at < end && points.length < POINTS_AT_A_TIME; at += 4) points.push(view.getUint32(at, isLittleEndian));
    if (points.some((point) => point > 0x10ffff)) return undefined;
    text += String.fromCodePoint(...points);
  }
  return text;
}

function fromUtf8(padded: Uint8Array): string | undefined {
  return validUtf8Text(padded.subarray(0, padded.findLastIndex((byte) => byte !== 0) + 1));
}

/** A flat list in row-major order, whatever the shape. */
export function* readStrings({ cursor, layout, width, encoding }: StoredStrings): Reading<string[]> {
  const { size } = layout;
  if (size > MAX_STRINGS) throw cursor.refused("limit", `has ${size} strings, over the limit of ${MAX_STRINGS}`);
  if (size * width > MAX_ARRAY_BYTES || (size > 0 && width > MAX_CHARACTERS)) {
    const limit = width > MAX_CHARACTERS ? overLimit(width, MAX_CHARACTERS) : overLimit(size * width, MAX_ARRAY_BYTES);
    throw cursor.refused("limit", `has strings that take ${limit}`);
  }
  const strings: string[] = [];
  let characters = 0;
  while (strings.length < size) {
    const count = Math.min(size - strings.length, Math.ceil(PIECE_BYTES / width));
    const start = cursor.position;
    const piece = yield* cursor.take(count * width, `${count} strings`);
    for (let index = 0; index < count; index++) {
      const bytes = piece.subarray(index * width, (index + 1) * width);
      const text = encoding === "utf-8" ? fromUtf8(bytes) : fromUtf32(bytes, encoding === "utf-32le");
      if (text === undefined) {
        throw cursor.damaged(
          `expected string ${strings.length} to be ${encoding.toUpperCase()}`,
          start + index * width,
        );
      }
      strings.push(text);
      characters += text.length;
    }
    if (characters > MAX_CHARACTERS) throw cursor.refused("limit", `has over ${MAX_CHARACTERS} characters of strings`);
  }
  return layout.isPackedIn("c") ? strings : strings.map((_, index) => strings[offsetOf(layout, index)]);
}

/** A private copy of a caller's list. What NumPy would change, or `readStrings` refuse, is refused here. */
export function checkStrings(what: string, list: unknown): string[] {
  if (!Array.isArray(list)) throw new NdError("argument", `${what} must be a list of strings, got ${show(list)}`);
  const bad = list.findIndex((text) => typeof text !== "string" || text.endsWith("\0"));
  if (bad >= 0) {
    const fault =
      typeof list[bad] === "string"
        ? "ends in U+0000, which NumPy takes for padding"
        : "is not one; make numbers an array with array()";
    throw new NdError("argument", `${what} must hold only strings, but item ${bad}, ${show(list[bad])}, ${fault}`);
  }
  const width = widthOf(list) * 4;
  const characters = list.reduce((total, text) => total + text.length, 0);
  if (
    list.length > MAX_STRINGS ||
    characters > MAX_CHARACTERS ||
    width > MAX_CHARACTERS ||
    list.length * width > MAX_ARRAY_BYTES
  ) {
    throw new NdError(
      "limit",
      `${what} is too large to read back: ${list.length} strings, each padded to ${width} bytes`,
    );
  }
  return [...list];
}

/** The code points of the longest string, and at least one, as in NumPy. */
export function widthOf(strings: readonly string[]): number {
  let width = 1;
  for (const text of strings) {
    if (text.length <= width) continue;
    let points = 0;
    for (const _ of text) points++;
    width = Math.max(width, points);
  }
  return width;
}

/** The strings as little-endian UTF-32, each padded to `width` code points. */
export function* stringPieces(strings: readonly string[], width: number): Iterable<Uint8Array> {
  const step = Math.ceil(PIECE_BYTES / (width * 4));
  for (let from = 0; from < strings.length; from += step) {
    const some = strings.slice(from, from + step);
    const points = new Uint32Array(some.length * width);
    some.forEach((text, index) => {
      let at = index * width;
      for (const character of text) points[at++] = character.codePointAt(0) as number;
    });
    yield new Uint8Array(points.buffer);
  }
}
