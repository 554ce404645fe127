// NumPy's string arrays, in which every string is padded with zeros to one width.
import { NdError, show } from "../errors.js";
import { validUtf8Text, viewOf } from "./bytes.js";
import { offsetOf, type StoredStrings } from "./entry.js";
import { MAX_ARRAY_BYTES, MAX_CHARACTERS, MAX_STRINGS, overLimit } from "./limits.js";
import type { Reading } from "./reading.js";

const PIECE_BYTES = 1 << 18;
/** Few enough to pass as arguments. */
const POINTS_AT_A_TIME = 4096;

function* fromUtf32(bytes: Uint8Array, isLittleEndian: boolean): Reading<string | undefined> {
  const view = viewOf(bytes);
  let end = bytes.length;
  while (end > 0 && view.getInt32(end - 4) === 0) end -= 4;
  let text = "";
  for (let at = 0; at < end; ) {
    const points: number[] = [];
    for (; at < end && points.length < POINTS_AT_A_TIME; at += 4) points.push(view.getUint32(at, isLittleEndian));
    if (points.some((point) => point > 0x10ffff)) return undefined;
    text += String.fromCodePoint(...points);
    if (at < end) yield;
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
      const text = encoding === "utf-8" ? fromUtf8(bytes) : yield* fromUtf32(bytes, encoding === "utf-32le");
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

function countPoints(text: string): number {
  let points = 0;
  for (const _ of text) points++;
  return points;
}

/** The code points of the longest string, and at least one, as in NumPy. */
function widthOf(strings: readonly string[]): number {
  return strings.reduce((width, text) => (text.length > width ? Math.max(width, countPoints(text)) : width), 1);
}

/** What the writer of a .npy file needs of a list of strings. */
export interface OutgoingStrings {
  count: number;
  /** The code points that each is padded to. */
  width: number;
  /** Little-endian UTF-32. */
  pieces: Iterable<Uint8Array>;
}

function toUtf32(strings: readonly string[], width: number): Uint8Array {
  const points = new Uint32Array(strings.length * width);
  strings.forEach((text, index) => {
    let at = index * width;
    for (const character of text) points[at++] = character.codePointAt(0) as number;
  });
  return new Uint8Array(points.buffer);
}

export function outgoingStrings(strings: readonly string[]): OutgoingStrings {
  const width = widthOf(strings);
  function* pieces(): Iterable<Uint8Array> {
    const step = Math.ceil(PIECE_BYTES / (width * 4));
    for (let from = 0; from < strings.length; from += step) yield toUtf32(strings.slice(from, from + step), width);
  }
  return { count: strings.length, width, pieces: pieces() };
}

/** A list of one string, which is put together from parts and is never whole in memory. */
export class LongString implements OutgoingStrings {
  readonly count = 1;
  width = 0;
  private readonly parts: string[] = [];

  /** `what` is what a message calls it. */
  constructor(private readonly what: string) {}

  /** A part must not end in the middle of a surrogate pair. */
  append(part: string): void {
    this.parts.push(part);
    this.width += countPoints(part);
    if (this.width * 4 > MAX_CHARACTERS) {
      throw new NdError("limit", `${this.what} is too large to read back: over ${MAX_CHARACTERS / 4} characters`);
    }
  }

  get pieces(): Iterable<Uint8Array> {
    return this.encodeParts();
  }

  private *encodeParts(): Iterable<Uint8Array> {
    for (const part of this.parts) yield toUtf32([part], countPoints(part));
  }
}
