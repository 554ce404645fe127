// Bytes into rows of cells, a block at a time. Papa Parse does the parsing.
import Papa from "papaparse";
import type { NdError } from "../../errors.js";
import type { Cursor } from "../cursor.js";
import { MAX_CSV_COLUMNS, MAX_CSV_ROW_CHARACTERS } from "../limits.js";
import type { Reading } from "../reading.js";
import { isBlank } from "./cells.js";

export interface Dialect {
  delimiter: string;
  /** CRLF is a line feed here, and the carriage return is taken off the row's last cell. */
  newline: "\n" | "\r";
}

/** Rows that are not blank, and the line on which each starts. */
export interface Block {
  rows: string[][];
  lines: number[];
}

/** Few of so small a block's cells are alive at a collection. If many are, V8 enlarges its young generation. */
const PIECE_BYTES = 1 << 14;

export function countOf(sought: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + 1)) count++;
  return count;
}

/** Python's csv module ends lines with two on Windows, unless it is told not to. */
function withoutReturns(cell: string): string {
  let end = cell.length;
  while (cell[end - 1] === "\r") end--;
  return cell.slice(0, end);
}

/** The parser's rows of `text`, which starts on line `first`; and the line that follows them. */
function blockOf(rows: string[][], text: string, first: number, { newline }: Dialect): Block & { next: number } {
  const block = { rows: [] as string[][], lines: [] as number[], next: first };
  // Only quotes can make a row span lines, or a cell differ from its text in the file.
  const rawLines = text.includes('"') ? text.split(newline) : undefined;
  for (const row of rows) {
    const line = block.next++;
    if (rawLines) for (const cell of row) block.next += countOf(newline, cell);
    const lastLine = rawLines?.[block.next - first - 1];
    const last = row[row.length - 1];
    if (last.endsWith("\r") && (lastLine?.endsWith(last) ?? true)) row[row.length - 1] = withoutReturns(last);
    // A lone `""` is how pandas writes a missing value in a table of one column.
    if (row.every(isBlank) && !(row.length === 1 && lastLine?.startsWith('""'))) continue;
    block.rows.push(row);
    block.lines.push(line);
  }
  return block;
}

/** Parses the whole rows in `text`. */
function parse(text: string, isAll: boolean, dialect: Dialect): Papa.ParseResult<string[]> {
  return new Papa.Parser({ ...dialect }).parse(text, 0, !isAll);
}

/** The first rows, with no check: the dialect may yet prove wrong. */
export function sampleOf(text: string, isAll: boolean, line: number, dialect: Dialect): Block {
  return blockOf(parse(text, isAll, dialect).data, text, line, dialect);
}

export class Records {
  /** What is decoded and not yet parsed. */
  text = "";
  /** The line on which `text` starts. */
  line = 1;
  /** Whether `text` reaches the end of the file. */
  isAll = false;
  private readonly decoder: TextDecoder;

  /** `keep` is shown each piece of the file, which lasts only for that call. */
  constructor(
    readonly cursor: Cursor,
    encoding: string,
    private readonly keep?: (piece: Uint8Array) => void,
  ) {
    this.decoder = new TextDecoder(encoding, { fatal: true });
  }

  /** Decodes until `text` is this long. Pieces have one size, so nothing depends on how a source cuts its bytes. */
  *fill(length: number): Reading<void> {
    while (this.text.length < length && !this.isAll) {
      const piece = (yield* this.cursor.peek(PIECE_BYTES)).subarray(0, PIECE_BYTES);
      this.isAll = piece.length < PIECE_BYTES;
      try {
        this.text += this.decoder.decode(piece, { stream: !this.isAll });
      } catch {
        throw this.undecodable(piece);
      }
      this.keep?.(piece);
      this.cursor.advance(piece.length);
    }
  }

  /** Doubles `text`, so that trying a long row again and again is linear work. False if there can be no more. */
  *extend(): Reading<boolean> {
    if (this.isAll || this.text.length > MAX_CSV_ROW_CHARACTERS) return false;
    yield* this.fill(Math.min(this.text.length * 2, MAX_CSV_ROW_CHARACTERS) + 1);
    return true;
  }

  /** Skips everything before a line, without parsing it. */
  *skipTo(line: number, newline: string): Reading<void> {
    while (this.line < line && !(this.isAll && this.text === "")) {
      const end = this.text.indexOf(newline);
      this.text = end < 0 ? "" : this.text.slice(end + 1);
      if (end >= 0) this.line++;
      else yield* this.fill(1);
    }
  }

  /** The next rows, which may be none; or undefined at the end. */
  *next(dialect: Dialect): Reading<Block | undefined> {
    yield* this.fill(PIECE_BYTES / 4);
    do {
      if (this.text === "") return undefined;
      const whole = this.isAll ? this.text : this.text.slice(0, this.text.lastIndexOf(dialect.newline) + 1);
      const { data, errors, meta } = parse(whole, this.isAll, dialect);
      if (errors.length > 0) throw this.misquoted(errors[0], dialect);
      if (data.length > 0) {
        const parsed = this.isAll ? whole : whole.slice(0, meta.cursor);
        const block = blockOf(data, parsed, this.line, dialect);
        this.text = this.text.slice(parsed.length);
        this.line = block.next;
        return block;
      }
    } while (yield* this.extend());
    throw this.overlong();
  }

  checkWidth(cells: number, line: number): void {
    if (cells <= MAX_CSV_COLUMNS) return;
    throw this.cursor.refused("limit", `has ${cells} columns at line ${line}, over the limit of ${MAX_CSV_COLUMNS}`);
  }

  private overlong(): NdError {
    const row = `a row of over ${MAX_CSV_ROW_CHARACTERS} characters at line ${this.line}`;
    return this.cursor.refused("limit", `has ${row}${this.text.includes('"') ? "; a quote may be left open" : ""}`);
  }

  private misquoted({ code, index }: Papa.ParseError, { newline }: Dialect): NdError {
    const fault =
      code === "MissingQuotes"
        ? "a quote opens and never closes"
        : "a quoted cell has a quote in it that is not doubled, or the option delimiter is needed";
    return this.cursor.damaged(fault, `line ${this.line + countOf(newline, this.text.slice(0, index))}`);
  }

  private undecodable(piece: Uint8Array): NdError {
    const { encoding } = this.decoder;
    // The piece may start inside a character, which is no fault.
    const lenient = new TextDecoder(encoding)
      .decode(piece)
      .replace(/^\ufffd{1,3}/, (start) => (this.cursor.position > 0 ? "" : start));
    const line = this.line + countOf("\n", this.text + lenient.split("\ufffd", 1)[0]);
    const advice = 'set the option encoding, such as "windows-1252" or "utf-16le"';
    return this.cursor.damaged(`the text is not ${encoding.toUpperCase()}; ${advice}`, `line ${line}`);
  }
}
