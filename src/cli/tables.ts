// CSV files in the commands: their flags, and how one is recognized.
import { type Command, InvalidArgumentError } from "commander";
import { utf8Text } from "../io/bytes.js";
import type { LoadCsvOptions } from "../io/csv/options.js";
import type { Cursor } from "../io/cursor.js";
import type { Reading } from "../io/reading.js";
import { parseNumber } from "./arguments.js";

/** How to read a table. `--encoding` is shared with word vectors. */
export type TableFlags = Omit<LoadCsvOptions, "encoding">;

const FLAGS = ["columns", "dtype", "delimiter", "decimal", "header", "skipAfterHeader", "skipFooter"] as const;
const HEAD_BYTES = 1 << 16;

function parseHeader(text: string): boolean | number {
  if (text === "true" || text === "false") return text === "true";
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected true, false or a line's number.");
}

export function withTableFlags(command: Command): Command {
  return command
    .option("--columns <names>", "read only these columns of a CSV file, with commas between", (text) =>
      text.split(","),
    )
    .option("--dtype <dtype>", "the dtype of a CSV file's numbers (default: float64)")
    .option("--delimiter <character>", "the character between a CSV file's cells, or tab", (text) =>
      text === "tab" ? "\t" : text,
    )
    .option("--decimal <mark>", "a CSV file's decimal mark: . or ,")
    .option("--header <line>", "the line of a CSV file's header, or true or false", parseHeader)
    .option("--skip-after-header <n>", "leave out this many rows under a CSV file's header", parseNumber)
    .option("--skip-footer <n>", "leave out this many rows at a CSV file's end", parseNumber);
}

/** Those flags alone, as options of `loadCsv`. */
export function tableOptionsOf(flags: TableFlags): TableFlags {
  return Object.fromEntries(FLAGS.map((name) => [name, flags[name]]));
}

/** One of those flags that was given. */
export function givenTableFlag(flags: TableFlags): string | undefined {
  const name = FLAGS.find((flag) => flags[flag] !== undefined);
  return name && `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}

/** Neither a table nor word vectors have a signature. But every line of vectors ends in a blank and a number. */
export function* looksLikeTable(cursor: Cursor, file: string): Reading<boolean> {
  if (/\.csv(\.gz)?$/i.test(file)) return true;
  const [line] = utf8Text((yield* cursor.peek(HEAD_BYTES)).subarray(0, HEAD_BYTES)).split(/[\r\n]/, 1);
  const hasDelimiter = /[,;]/.test(line) || /\.tsv(\.gz)?$/i.test(file);
  return hasDelimiter && !line.includes("\0") && !/[ \t][-+.\d][-+.\de]*$/i.test(line.slice(-100).trimEnd());
}
