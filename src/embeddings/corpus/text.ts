// Bytes into text, without ever holding the whole.
import { NdError } from "../../errors.js";
import { createDecoder } from "../../io/decoder.js";
import { nameOf, type Source } from "../../io/source.js";
import { readTextBytes } from "./bytes.js";

/** A longer line is handed on in parts, cut between words. */
const LONG_LINE = 1 << 20;
const MAX_UNBROKEN = 1 << 24;
const BETWEEN_WORDS = /[^\S\ufeff]|。/;
/** Strings of this size die young, which keeps the heap small. */
const DECODE_BYTES = 1 << 15;

export const LINE_END: RegExp = /\r\n?|\n/;

/** How bytes become text. */
export interface Decoding {
  readonly encoding: string;
  /** The caller's `skipInvalid`, if it has that option. */
  readonly skipInvalid?: boolean;
  /** Told of the characters that `skipInvalid` drops. */
  readonly onSkipped?: (count: number) => void;
}

function countOf(text: string, character: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}

/** Each chunk is also cut after its first line feed, so that a piece either lies in one line or starts with one. */
async function* readPieces(source: Source, unitBytes: number): AsyncIterable<[bytes: Uint8Array, startsLine: boolean]> {
  let offset = 0;
  for await (const chunk of readTextBytes(source)) {
    for (let start = 0; start < chunk.length; start += DECODE_BYTES) {
      const bytes = chunk.subarray(start, start + DECODE_BYTES);
      let cut = bytes.indexOf(0x0a) + 1 || bytes.indexOf(0x0d) + 1 || bytes.length;
      cut += (offset + cut) % unitBytes;
      yield [bytes.subarray(0, cut), false];
      if (cut < bytes.length) yield [bytes.subarray(cut), true];
      offset += bytes.length;
    }
  }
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

async function* readText(source: Source, { encoding, skipInvalid, onSkipped }: Decoding): AsyncIterable<string> {
  const decoder = createDecoder(encoding, { fatal: !skipInvalid });
  let [lineFeeds, returns] = [0, 0];
  const refusal = (before: string, detail: string, cause?: unknown): NdError => {
    const line = 1 + Math.max(lineFeeds + countOf(before, "\n"), returns + countOf(before, "\r"));
    const fault = `${nameOf(source)} is not ${decoder.encoding.toUpperCase()} text in line ${line}${detail}`;
    const advice =
      'if it is text in another encoding, name that with the encoding option, as in "windows-1252" or "utf-16le"';
    const wayOn = skipInvalid === undefined ? "" : "; if it is only damaged, skipInvalid drops the bad bytes";
    return new NdError("format", `${fault}; ${advice}${wayOn}`, { cause });
  };
  const decode = (bytes?: Uint8Array, startsLine = false): string => {
    let text: string;
    try {
      text = decoder.decode(bytes, { stream: bytes !== undefined });
    } catch (cause) {
      throw refusal(bytes && startsLine ? validStartOf(bytes, encoding) : "", "", cause);
    }
    if (skipInvalid) {
      const kept = text.replaceAll("\ufffd", "").replaceAll("\0", "");
      onSkipped?.(text.length - kept.length);
      return kept;
    }
    if (text.includes("\0")) throw refusal(text.slice(0, text.indexOf("\0")), ", where it has a NUL character");
    lineFeeds += countOf(text, "\n");
    returns += countOf(text, "\r");
    return text;
  };
  for await (const piece of readPieces(source, decoder.encoding.startsWith("utf-16") ? 2 : 1)) yield decode(...piece);
  yield decode();
}

/**
 * The text of a source in passages that end with a line. With `"words"`, a passage may also end
 * between two words of a very long line.
 */
export async function* readPassages(
  source: Source,
  decoding: Decoding,
  unit: "lines" | "words",
): AsyncIterable<string> {
  let open = "";
  for await (const piece of readText(source, decoding)) {
    // A carriage return at the very end may be the first half of a line end.
    let cut = Math.max(piece.lastIndexOf("\n"), piece.slice(0, -1).lastIndexOf("\r")) + 1;
    if (cut === 0 && unit === "words" && open.length > LONG_LINE) cut = piece.search(BETWEEN_WORDS) + 1;
    if (cut > 0) yield open + piece.slice(0, cut);
    open = cut > 0 ? piece.slice(cut) : open + piece;
    if (open.length > MAX_UNBROKEN) {
      const breaks = unit === "lines" ? "line break" : "space or line break";
      throw new NdError("limit", `${nameOf(source)} has over ${MAX_UNBROKEN} characters with no ${breaks}`);
    }
  }
  if (open !== "") yield `${open}\n`;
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
