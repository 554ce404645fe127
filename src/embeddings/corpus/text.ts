// Bytes into text, without ever holding the whole.
import { NdError } from "../../errors.js";
import { createDecoder } from "../../io/decoder.js";
import { nameOf, type Source } from "../../io/source.js";
import { readTextBytes } from "./bytes.js";

/** A longer line is handed on in parts, cut between words. */
const LONG_LINE = 1 << 20;
const MAX_UNBROKEN = 1 << 24;
const SPACE = /[^\S\ufeff]/;
/** For a very long line with no space. It is the last resort, since `。` does not end a word for every tokenizer. */
const SPACE_OR_STOP = /[^\S\ufeff]|。/;
/** Strings of this size are collected in the young generation, which keeps the heap small. */
const DECODE_BYTES = 1 << 15;
/** Of the bytes that are offered to `takeBytes` at once. */
const STRETCH_BYTES = 1 << 18;

export const LINE_END: RegExp = /\r\n?|\n/;

/** How bytes become text. */
export interface Decoding {
  readonly encoding: string;
  /** The caller's `skipInvalid`, if it has that option. */
  readonly skipInvalid?: boolean;
  /** Told of the characters that `skipInvalid` drops. */
  readonly onSkipped?: (count: number) => void;
  /**
   * Is offered UTF-8 from between two breaks, in its turn among the passages. If it finds the bytes valid it takes them,
   * so that they need no decoding, and counts their line ends.
   */
  readonly takeBytes?: (bytes: Uint8Array) => LineEnds | undefined;
}

export interface LineEnds {
  lineFeeds: number;
  returns: number;
}

/** Whether a byte is ASCII white space, at which every built-in tokenizer ends a word. */
export function isBreak(byte: number): boolean {
  return byte === 0x20 || (byte >= 0x09 && byte <= 0x0d);
}

function countOf(text: string, character: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}

/** The text before the first invalid character, since a decoder does not say where it failed. */
function validStartOf(bytes: Uint8Array, encoding: string): string {
  const decoder = createDecoder(encoding);
  let text = "";
  try {
    for (const byte of bytes) text += decoder.decode(Uint8Array.of(byte), { stream: true });
  } catch {
    // That was the invalid character.
  }
  return text;
}

class PassageDecoder {
  private readonly decoder: TextDecoder;
  private readonly seen: LineEnds = { lineFeeds: 0, returns: 0 };
  /** The text since the last passage. */
  private open = "";
  private offset = 0;

  constructor(
    private readonly source: Source,
    private readonly decoding: Decoding,
    private readonly unit: "lines" | "words",
  ) {
    this.decoder = createDecoder(decoding.encoding, { fatal: !decoding.skipInvalid });
  }

  /** The passages that these bytes complete. */
  *push(chunk: Uint8Array): Iterable<string> {
    const { takeBytes } = this.decoding;
    if (!takeBytes || this.decoder.encoding !== "utf-8") return yield* this.decodeAll(chunk);
    for (let at = 0; at < chunk.length; at += STRETCH_BYTES) {
      const bytes = chunk.subarray(at, at + STRETCH_BYTES);
      const end = Math.max(bytes.lastIndexOf(0x20), bytes.lastIndexOf(0x0a)) + 1;
      const start = Math.min(bytes.indexOf(0x20) + 1 || end, bytes.indexOf(0x0a) + 1 || end);
      yield* this.decodeAll(bytes.subarray(0, start));
      // An empty passage lets the caller pause within a long line.
      yield start < end ? this.takeOpen() : "";
      const taken = start < end ? takeBytes(bytes.subarray(start, end)) : undefined;
      if (taken) this.count(taken);
      yield* this.decodeAll(bytes.subarray(taken ? end : start));
    }
  }

  *end(): Iterable<string> {
    yield* this.add(this.decode());
    if (this.open !== "") yield `${this.takeOpen()}\n`;
  }

  /** Bytes are also cut after their first line feed, so that a piece either lies in one line or starts with one. */
  private *decodeAll(chunk: Uint8Array): Iterable<string> {
    const unitBytes = this.decoder.encoding.startsWith("utf-16") ? 2 : 1;
    for (let start = 0; start < chunk.length; start += DECODE_BYTES) {
      const bytes = chunk.subarray(start, start + DECODE_BYTES);
      let cut = bytes.indexOf(0x0a) + 1 || bytes.indexOf(0x0d) + 1 || bytes.length;
      cut += (this.offset + cut) % unitBytes;
      yield* this.add(this.decode(bytes.subarray(0, cut)));
      if (cut < bytes.length) yield* this.add(this.decode(bytes.subarray(cut), true));
      this.offset += bytes.length;
    }
  }

  private decode(bytes?: Uint8Array, startsLine = false): string {
    const { encoding, skipInvalid, onSkipped } = this.decoding;
    let text: string;
    try {
      text = this.decoder.decode(bytes, { stream: bytes !== undefined });
    } catch (cause) {
      throw this.refusal(bytes && startsLine ? validStartOf(bytes, encoding) : "", "", cause);
    }
    if (skipInvalid) {
      const kept = text.replaceAll("\ufffd", "").replaceAll("\0", "");
      onSkipped?.(text.length - kept.length);
      return kept;
    }
    if (text.includes("\0")) throw this.refusal(text.slice(0, text.indexOf("\0")), ", where it has a NUL character");
    this.count({ lineFeeds: countOf(text, "\n"), returns: countOf(text, "\r") });
    return text;
  }

  private *add(piece: string): Iterable<string> {
    // Searching backwards is slow, so only the last line is searched for a carriage return. One at the very end may be
    // the first half of a line end.
    let cut = piece.lastIndexOf("\n") + 1;
    cut += piece.slice(cut, -1).lastIndexOf("\r") + 1;
    if (cut === 0 && this.unit === "words" && this.open.length > LONG_LINE)
      cut = piece.search(this.open.length > MAX_UNBROKEN / 4 ? SPACE_OR_STOP : SPACE) + 1;
    if (cut > 0) yield this.takeOpen() + piece.slice(0, cut);
    this.open += piece.slice(cut);
    if (this.open.length > MAX_UNBROKEN) {
      const breaks = this.unit === "lines" ? "line break" : "space or line break";
      throw new NdError("limit", `${nameOf(this.source)} has over ${MAX_UNBROKEN} characters with no ${breaks}`);
    }
  }

  private takeOpen(): string {
    const { open } = this;
    this.open = "";
    return open;
  }

  private count({ lineFeeds, returns }: LineEnds): void {
    this.seen.lineFeeds += lineFeeds;
    this.seen.returns += returns;
  }

  private refusal(before: string, detail: string, cause?: unknown): NdError {
    const { lineFeeds, returns } = this.seen;
    const line = 1 + Math.max(lineFeeds + countOf(before, "\n"), returns + countOf(before, "\r"));
    const fault = `${nameOf(this.source)} is not ${this.decoder.encoding.toUpperCase()} text in line ${line}${detail}`;
    const advice =
      'if it is text in another encoding, name that with the encoding option, as in "windows-1252" or "utf-16le"';
    const wayOn =
      this.decoding.skipInvalid === undefined ? "" : "; if it is only damaged, skipInvalid drops the bad bytes";
    return new NdError("format", `${fault}; ${advice}${wayOn}`, { cause });
  }
}

/**
 * The text of a source in passages that end with a line. With `"words"`, a passage may also end
 * between two words of a very long line, or before bytes that are offered to `takeBytes`.
 */
export async function* readPassages(
  source: Source,
  decoding: Decoding,
  unit: "lines" | "words",
): AsyncIterable<string> {
  const decoder = new PassageDecoder(source, decoding, unit);
  for await (const chunk of readTextBytes(source)) yield* decoder.push(chunk);
  yield* decoder.end();
}

/** The lines of a source that are not blank, trimmed, with their numbers from 1. A string is an encoding. */
export async function* readLines(
  source: Source,
  decoding: Decoding | string,
): AsyncIterable<[line: string, number: number]> {
  const full = typeof decoding === "string" ? { encoding: decoding } : decoding;
  let number = 0;
  for await (const passage of readPassages(source, full, "lines")) {
    for (const line of passage.split(LINE_END).slice(0, -1)) {
      number++;
      if (line.trim() !== "") yield [line.trim(), number];
    }
  }
}
