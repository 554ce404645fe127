// CSV files in the commands: their flags, how one is recognized, and how columns become arrays and back.
import { type Command, InvalidArgumentError } from "commander";
import { NdError, show } from "../errors.js";
import { utf8Text } from "../io/bytes.js";
import type { LoadCsvOptions } from "../io/csv/options.js";
import type { Table } from "../io/csv/table.js";
import type { Cursor } from "../io/cursor.js";
import { type Members, NamedArrays } from "../io/named.js";
import type { Reading } from "../io/reading.js";
import type { Storable } from "../io/save.js";
import { packedLayout } from "../layout/layout.js";
import { NDArray } from "../ndarray/ndarray.js";
import { copyRegion } from "../ndarray/transfer.js";

/** How to read a table. `--encoding` is shared with word vectors. */
export type TableFlags = Omit<LoadCsvOptions, "encoding">;

const FLAGS = ["columns", "dtype", "delimiter", "decimal", "header"] as const;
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
    .option("--header <line>", "the line of a CSV file's header, or true or false", parseHeader);
}

/** One of those flags that was given. */
export function givenTableFlag(flags: TableFlags): string | undefined {
  const name = FLAGS.find((flag) => flags[flag] !== undefined);
  return name && `--${name}`;
}

/** Neither a table nor word vectors have a signature. But every line of vectors ends in a blank and a number. */
export function* looksLikeTable(cursor: Cursor, file: string): Reading<boolean> {
  if (/\.csv(\.gz)?$/i.test(file)) return true;
  const [line] = utf8Text((yield* cursor.peek(HEAD_BYTES)).subarray(0, HEAD_BYTES)).split(/[\r\n]/, 1);
  const hasDelimiter = /[,;]/.test(line) || /\.tsv(\.gz)?$/i.test(file);
  return hasDelimiter && !line.includes("\0") && !/[ \t][-+.\d][-+.\de]*$/i.test(line.slice(-100).trimEnd());
}

/** The columns of numbers side by side. */
export function matrixOf(columns: ReadonlyMap<string, NDArray>): NDArray {
  const [[firstName, first]] = columns;
  for (const [name, { dtype }] of columns) {
    if (dtype === first.dtype) continue;
    const clash = `${show(firstName)} is ${first.dtype} and ${show(name)} is ${dtype}`;
    throw new NdError("dtype", `convert: one array has one dtype, but ${clash}; give --columns, or convert to .npz`);
  }
  const matrix = NDArray.allocate(first.type, packedLayout([first.size, columns.size]));
  [...columns.values()].forEach((column, index) => {
    using target = matrix.slice(":", index);
    copyRegion("convert", target, column);
  });
  return matrix;
}

export function membersOfTable(table: Table): Pick<Members, "arrays" | "strings" | "names"> {
  const members = { arrays: new NamedArrays(), strings: new Map<string, string[]>(), names: [...table.keys()] };
  for (const [name, column] of table) {
    if (column instanceof NDArray) members.arrays.set(name, column);
    else members.strings.set(name, column);
  }
  return members;
}

/** Members as a table, in which a matrix gives the columns `name.0`, `name.1` and so on. They are views of it. */
export function columnsOf(members: ReadonlyMap<string, Storable>): Map<string, Storable> {
  const columns = [...members].flatMap(([name, member]): [string, Storable][] =>
    member instanceof NDArray && member.ndim === 2
      ? Array.from({ length: member.shape[1] }, (_, index) => [`${name}.${index}`, member.slice(":", index)])
      : [[name, member]],
  );
  const table = new Map(columns);
  const repeated = columns.find(([name, column]) => table.get(name) !== column);
  if (repeated) throw new NdError("argument", `convert: two columns would be called ${show(repeated[0])}`);
  return table;
}
