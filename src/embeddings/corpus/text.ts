// Bytes into text, without ever holding the whole.
import { NdError, show } from "../../errors.js";
import { nameOf, readInflated, type Source } from "../../io/source.js";

/** A longer line is handed on in parts, cut between words. */
const LONG_LINE = 1 << 20;
const MAX_UNBROKEN = 1 << 24;
const BETWEEN_WORDS = /[\s。]/;
/** Strings of this size die young, which keeps the heap small. */
const DECODE_BYTES = 1 << 15;

export const LINE_END: RegExp = /\r\n?|\n/;

export function createDecoder(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch (cause) {
    throw new NdError("argument", `unknown encoding ${show(encoding)}; try "windows-1252" or "utf-16le"`, { cause });
  }
}

async function* readText(source: Source, encoding: string): AsyncIterable<string> {
  const decoder = createDecoder(encoding);
  let offset = 0;
  const decode = (bytes?: Uint8Array): string => {
    const place = bytes ? `between bytes ${offset} and ${offset + bytes.length}` : "at its end";
    offset += bytes?.length ?? 0;
    const refusal = (detail: string, cause?: unknown): NdError => {
      const fault = `${nameOf(source)} is not ${decoder.encoding.toUpperCase()} text ${place}${detail}`;
      const advice = 'name that with the encoding option, as in "windows-1252" or "utf-16le"';
      return new NdError("format", `${fault}; if it is text in another encoding, ${advice}`, { cause });
    };
    let text: string;
    try {
      text = decoder.decode(bytes, { stream: bytes !== undefined });
    } catch (cause) {
      throw refusal("", cause);
    }
    if (text.includes("\0")) throw refusal(", where it has a NUL character");
    return text;
  };
  for await (const chunk of readInflated(source)) {
    for (let start = 0; start < chunk.length; start += DECODE_BYTES)
      yield decode(chunk.subarray(start, start + DECODE_BYTES));
  }
  yield decode();
}

/**
 * The text of a source, plain or gzip, in passages that end with a line. With `"words"`, a passage may also end
 * between two words of a very long line.
 */
export async function* readPassages(source: Source, encoding: string, unit: "lines" | "words"): AsyncIterable<string> {
  let open = "";
  for await (const piece of readText(source, encoding)) {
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

/** The lines of a source that are not blank, trimmed, with their numbers from 1. */
export async function* readLines(source: Source, encoding: string): AsyncIterable<[line: string, number: number]> {
  let number = 0;
  for await (const passage of readPassages(source, encoding, "lines")) {
    for (const line of passage.split(LINE_END).slice(0, -1)) {
      number++;
      if (line.trim() !== "") yield [line.trim(), number];
    }
  }
}
