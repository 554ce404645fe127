// Small things done to bytes.
import { NdError, show, showBytes } from "../errors.js";

/** A buffer as long as all the pieces together. */
export function bufferFor(caller: string, pieces: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const length = pieces.reduce((total, piece) => total + piece.length, 0);
  try {
    return new Uint8Array(length);
  } catch (cause) {
    throw new NdError("out_of_memory", `${caller}: the host refused a buffer of ${showBytes(length)}`, { cause });
  }
}

/** All the pieces of a file in one buffer. */
export function joinBytes(caller: string, pieces: Iterable<Uint8Array>): Uint8Array<ArrayBuffer> {
  const held = [...pieces];
  const whole = bufferFor(caller, held);
  let end = 0;
  for (const piece of held) {
    whole.set(piece, end);
    end += piece.length;
  }
  return whole;
}

/** Small pieces, gathered into a large one. */
export class ByteQueue {
  length = 0;
  private pieces: Uint8Array[] = [];

  add(piece: Uint8Array): void {
    if (piece.length > 0) this.pieces.push(piece);
    this.length += piece.length;
  }

  /** All that was added, which it then forgets. */
  take(): Uint8Array {
    const whole = this.pieces.length === 1 ? this.pieces[0] : joinBytes("writing", this.pieces);
    this.pieces = [];
    this.length = 0;
    return whole;
  }
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Reverses the bytes of each element. Only integers are moved, so every NaN keeps its bits. */
export function swapBytes(bytes: Uint8Array, width: number): void {
  const view = viewOf(bytes);
  const { length } = bytes;
  if (width === 2) for (let at = 0; at < length; at += 2) view.setUint16(at, view.getUint16(at), true);
  if (width === 4) for (let at = 0; at < length; at += 4) view.setInt32(at, view.getInt32(at), true);
  if (width !== 8) return;
  for (let at = 0; at < length; at += 8) {
    const upper = view.getInt32(at);
    view.setInt32(at, view.getInt32(at + 4), true);
    view.setInt32(at + 4, upper, true);
  }
}

const encoder = new TextEncoder();

export function utf8Bytes(text: string): Uint8Array {
  return encoder.encode(text);
}

const forgiving = new TextDecoder("utf-8", { ignoreBOM: true });
const strict = new TextDecoder("utf-8", { ignoreBOM: true, fatal: true });

/** Invalid bytes become U+FFFD, and a leading U+FEFF is kept. `bytes` must not lie in shared memory. */
export function utf8Text(bytes: Uint8Array): string {
  return forgiving.decode(bytes);
}

/** As `utf8Text`, but undefined for invalid bytes. */
export function validUtf8Text(bytes: Uint8Array): string | undefined {
  try {
    return strict.decode(bytes);
  } catch {
    return undefined;
  }
}

/** The start of a file as a message shows it: as text if it is text. */
export function showStart(bytes: Uint8Array): string {
  const start = bytes.subarray(0, 256);
  if (start.every((byte) => byte >= 9)) return show(utf8Text(start));
  return `the bytes ${[...start.subarray(0, 8)].map((byte) => byte.toString(16).padStart(2, "0")).join(" ")}`;
}

/** Whether UTF-8 cannot hold `text`. */
export function hasLoneSurrogate(text: string): boolean {
  return /\p{Surrogate}/u.test(text);
}

/** An unsigned integer of so many bytes. */
export type Field = readonly [bytes: 1 | 2 | 4 | 8, value: number];

/** A record of integers and raw bytes, one after another. */
export function pack(order: "little" | "big", fields: readonly (Field | Uint8Array)[]): Uint8Array {
  const bytes = new Uint8Array(
    fields.reduce((total, field) => total + (ArrayBuffer.isView(field) ? field.length : field[0]), 0),
  );
  let end = 0;
  for (const field of fields) {
    if (ArrayBuffer.isView(field)) {
      bytes.set(field, end);
      end += field.length;
      continue;
    }
    const [width, value] = field;
    for (let place = 0, rest = value; place < width; place++, rest = Math.floor(rest / 256)) {
      bytes[end + (order === "little" ? place : width - 1 - place)] = rest;
    }
    end += width;
  }
  return bytes;
}
