// A table of vectors as it is read, and the account of what had to be dropped or repaired.

import { host } from "#host";
import { show } from "../../errors.js";
import type { Cursor } from "../../io/cursor.js";
import { createDecoder } from "../../io/decoder.js";
import { MAX_CHARACTERS, MAX_STRINGS } from "../../io/limits.js";
import type { Reading } from "../../io/reading.js";
import { Keys } from "../keys.js";
import { type TableExtras, WordVectors } from "../vectors.js";
import type { VectorFormat } from "./formats.js";
import { RowBuffer } from "./rows.js";

/** What a vector file was, and what had to be done about it. */
export interface LoadReport {
  /** The form that the file was read as. */
  format: VectorFormat | "fasttext";
  /** The rows that the header announced, or null if there was none. */
  headerCount: number | null;
  /** The rows that were read, dropped ones included. */
  rows: number;
  /** Rows that were dropped because an earlier row has their key. */
  duplicates: number;
  /** Keys that end in half a character, as word2vec leaves a long one. The half became U+FFFD. */
  invalidUtf8: number;
  /** Rows that `skipInvalid` dropped because their key is not text in the encoding. */
  invalidRows: number;
  /** Keys with a space in them, which in text could also be a row with a field too many. */
  spacedKeys: number;
  /** All of the above that is out of the ordinary, in sentences. It is empty for a clean file. */
  warnings: string[];
}

/** @internal That of a format in which nothing is repaired. */
export function cleanReport(format: LoadReport["format"], headerCount: number, rows: number): LoadReport {
  return { format, headerCount, rows, duplicates: 0, invalidUtf8: 0, invalidRows: 0, spacedKeys: 0, warnings: [] };
}

/** Word vectors that came from a file. */
export class LoadedVectors extends WordVectors {
  /** What the file was, and anything in it that was out of the ordinary. */
  declare readonly report: LoadReport;
}

/** @internal What the first line says, or the first row where there is no header. */
export interface Outline {
  format: LoadReport["format"];
  dim: number;
  headerCount: number | null;
  /** DL4J escapes keys. It never writes word2vec's own header, so under that one every key is taken as it is. */
  mayBeDl4j: boolean;
  /** Whether keys may be in CSV's quotes, as pandas and R write them under column names. */
  mayBeQuoted?: boolean;
  /** A warning, where the start of the file could be read in two ways. */
  warning?: string;
}

/** @internal Which rows to keep, and how to read their keys. */
export interface TableOptions {
  limit?: number;
  encoding?: string;
  skipInvalid?: boolean;
}

type Quirk = "duplicates" | "invalidUtf8" | "invalidRows" | "spacedKeys";

const QUIRKS: Readonly<Record<Quirk, string>> = {
  duplicates: "rows dropped because an earlier row has their key",
  invalidUtf8: "keys whose last UTF-8 character was cut, and became U+FFFD",
  invalidRows: "rows dropped because their key is not valid text",
  spacedKeys: "keys with a space in them",
};

const DL4J_BASE64 = /^B64:((?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?)$/;
const DL4J_SPACE = "_Az92_";
const SHORT_KEY_BYTES = 12;
const QUOTED = /^"((?:[^"]|"")*)"$/;
/** Whole characters beyond ASCII, and then half of one. Text in another encoding does not come out so. */
const CUT_KEY = /^[^\ufffd]*[\u0080-\ufffc][^\ufffd\u0080-\ufffc]*\ufffd$/;

/** @internal */
export class TableBuilder {
  /** The rows read so far, dropped ones included. */
  rowsRead = 0;
  readonly keys: Keys = new Keys();
  private readonly values: RowBuffer;
  private readonly quirks = new Map<Quirk, { count: number; first: string }>();
  private readonly decoder: TextDecoder;
  private readonly limit: number;
  private readonly skipsInvalid: boolean;
  private characters = 0;

  constructor(
    private readonly cursor: Cursor,
    readonly outline: Outline,
    { limit = Infinity, encoding = "utf-8", skipInvalid = false }: TableOptions,
  ) {
    const { dim, headerCount } = outline;
    this.values = new RowBuffer(cursor.subject, dim, headerCount === null ? undefined : Math.min(headerCount, limit));
    this.decoder = createDecoder(encoding, { fatal: true, ignoreBOM: true });
    this.limit = limit;
    this.skipsInvalid = skipInvalid;
  }

  get encoding(): string {
    return this.decoder.encoding;
  }

  get isFull(): boolean {
    return this.keys.size >= this.limit;
  }

  /** Where the next row's values go in `room()`. */
  get next(): number {
    return this.values.next;
  }

  /** Elements with space for one more row. They last until the next allocation. */
  room(): Float32Array {
    return this.values.room();
  }

  /** Call between rows, every few milliseconds. */
  *pause(): Reading<void> {
    yield* this.values.moveInEarly();
    yield;
  }

  /** Bytes as text in the keys' encoding, or undefined if they are not that. */
  textOf(bytes: Uint8Array): string | undefined {
    try {
      return this.decoder.decode(bytes);
    } catch {
      return undefined;
    }
  }

  /** The key that lies in `bytes` from `start` to `end`; undefined if its row is to be skipped. */
  keyOf(bytes: Uint8Array, start: number, end: number): string | undefined {
    // A call to the decoder costs more than all else that a short row needs.
    let key: string | undefined = "";
    let at = start;
    if (end - start <= SHORT_KEY_BYTES) while (at < end && bytes[at] < 0x80) key += String.fromCharCode(bytes[at++]);
    if (at < end) key = this.decode(bytes.subarray(start, end));
    if (this.outline.mayBeQuoted) return key?.replace(QUOTED, (_, inner) => inner.replaceAll('""', '"'));
    if (key === undefined || !this.outline.mayBeDl4j) return key;
    const base64 = key.startsWith("B64:") ? DL4J_BASE64.exec(key) : null;
    if (base64) return this.decode(host.decodeBase64(base64[1]));
    return key.includes(DL4J_SPACE) ? key.replaceAll(DL4J_SPACE, " ") : key;
  }

  /** Keeps the values just written to `room()` under `key`, unless an earlier row has it. */
  add(key: string | undefined): void {
    const { keys } = this;
    if (key !== undefined && keys.add(key)) {
      this.values.keep();
      this.characters += key.length;
    } else if (key !== undefined) this.note("duplicates", key);
    this.rowsRead++;
    if (keys.size > MAX_STRINGS || this.characters > MAX_CHARACTERS) {
      const excess = keys.size > MAX_STRINGS ? `${MAX_STRINGS} keys` : `${MAX_CHARACTERS} characters of keys`;
      throw this.cursor.refused("limit", `has over ${excess}; give a limit to read the first of them`);
    }
  }

  note(quirk: Quirk, key: string): void {
    const seen = this.quirks.get(quirk);
    if (seen) seen.count++;
    else
      this.quirks.set(quirk, {
        count: 1,
        first: `${show(key)} in row ${this.rowsRead + 1}`,
      });
  }

  *finish(extras?: TableExtras): Reading<LoadedVectors> {
    const { format, headerCount, warning } = this.outline;
    const rows = this.rowsRead;
    if (headerCount !== null && rows < headerCount && !this.isFull) {
      const advice =
        rows > 0
          ? `; it may have been cut short, and to read the rows that it has, give a limit of ${this.keys.size}`
          : "";
      throw this.cursor.damaged(
        `expected the ${headerCount} rows that the header announces, but there are ${rows}${advice}`,
        "its end",
      );
    }
    const warnings = [...this.quirks].map(
      ([quirk, { count, first }]) => `${QUIRKS[quirk]}: ${count}, the first being ${first}`,
    );
    if (headerCount !== null && rows > headerCount) {
      warnings.unshift(`rows found and read: ${rows}, where the header announces ${headerCount}`);
    }
    if (warning) warnings.unshift(warning);
    const countOf = (quirk: Quirk): number => this.quirks.get(quirk)?.count ?? 0;
    const counts = {
      duplicates: countOf("duplicates"),
      invalidUtf8: countOf("invalidUtf8"),
      invalidRows: countOf("invalidRows"),
      spacedKeys: countOf("spacedKeys"),
    };
    const matrix = yield* this.values.toMatrix();
    return Object.assign(new LoadedVectors(this.keys, matrix, extras), {
      report: { format, headerCount, rows, ...counts, warnings },
    });
  }

  [Symbol.dispose](): void {
    this.values[Symbol.dispose]();
  }

  private decode(bytes: Uint8Array): string | undefined {
    const text = this.textOf(bytes);
    if (text !== undefined) return text;
    const { encoding } = this.decoder;
    const key = createDecoder(encoding, { ignoreBOM: true }).decode(bytes);
    const isCut = encoding === "utf-8" && CUT_KEY.test(key);
    if (isCut || this.skipsInvalid) {
      this.note(isCut ? "invalidUtf8" : "invalidRows", key);
      return isCut ? key : undefined;
    }
    const fault = `expected a key in ${encoding.toUpperCase()}, got ${show(key)}`;
    const advice =
      'name the encoding with the encoding option, as in "windows-1252", or drop such rows with skipInvalid';
    throw this.cursor.damaged(`${fault}; ${advice}`, `row ${this.rowsRead + 1}`);
  }
}
