// The options of `loadCsv`, checked and copied at the call.
import { checkChoice, checkInteger, checkOptions, isRecord } from "../../checks.js";
import { checkDType, checkReal, type DType, type TypeInfo } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import type { Cursor } from "../cursor.js";
import { createDecoder } from "../decoder.js";
import type { DecimalMark } from "./cells.js";

/** Options of `loadCsv`. What is not given is worked out from the file. */
export interface LoadCsvOptions {
  /** The names of the columns to read. The others are skipped. */
  columns?: readonly string[];
  /** The dtype of every column of numbers; or, by name, what particular columns must be. */
  dtype?: DType | "string" | Readonly<Record<string, DType | "string">>;
  /** The character between cells. */
  delimiter?: string;
  /** The character before a number's fraction. */
  decimal?: "." | ",";
  /** Whether the table's first row names the columns; or the line that does, counted from 1. */
  header?: boolean | number;
  /** How many rows right under the header to leave out, such as a row of units. */
  skipAfterHeader?: number;
  /** How many rows at the end to leave out, such as a row of totals or a note. Blank rows do not count. */
  skipFooter?: number;
  /** A name that `TextDecoder` knows. The default is UTF-8. */
  encoding?: string;
}

/** @internal */
export type ColumnType = TypeInfo | "string";

/** @internal */
export interface Settings {
  columns?: ReadonlySet<string>;
  /** Of the columns of numbers that `types` does not name. */
  numberType?: TypeInfo;
  /** Whether the columns that `types` does not name are text, whatever they hold. */
  isAllText: boolean;
  types: ReadonlyMap<string, ColumnType>;
  delimiter?: string;
  decimal?: DecimalMark;
  header?: boolean | number;
  skipAfterHeader?: number;
  skipFooter?: number;
  encoding: string;
}

const OPTIONS = [
  "columns",
  "dtype",
  "delimiter",
  "decimal",
  "header",
  "skipAfterHeader",
  "skipFooter",
  "encoding",
] as const;
/** The rows of a footer are held back as the file is read. */
const MAX_SKIPPED_ROWS = 100;

/** @internal The error for a file that can be read in two ways. `remedy` starts with the option that settles it. */
export function ambiguity(cursor: Cursor, reason: string, remedy: string): NdError {
  return cursor.refused("format", `is ambiguous: ${reason}; set the option ${remedy}`);
}

function checkSkipped(what: string, count: unknown): number | undefined {
  return count === undefined ? undefined : checkInteger(what, count, 0, MAX_SKIPPED_ROWS);
}

function checkType(caller: string, dtype: unknown): ColumnType {
  return dtype === "string" ? dtype : checkReal(caller, checkDType(caller, dtype));
}

/** @internal */
export function checkSettings(caller: string, options: LoadCsvOptions): Settings {
  const { columns, dtype, delimiter, decimal, header, encoding = "utf-8" } = checkOptions(caller, options, OPTIONS);
  if (columns !== undefined && (!Array.isArray(columns) || [...columns].some((name) => typeof name !== "string"))) {
    throw new NdError("argument", `${caller}: columns must be a list of names, got ${show(columns)}`);
  }
  if (delimiter !== undefined && (typeof delimiter !== "string" || !/^[^"\r\n\ufeff]$/.test(delimiter))) {
    const rule = "be one character, and neither a quote nor a line's end";
    throw new NdError("argument", `${caller}: delimiter must ${rule}, got ${show(delimiter)}`);
  }
  const skipAfterHeader = checkSkipped(`${caller}: skipAfterHeader`, options.skipAfterHeader);
  if (skipAfterHeader && header === false) {
    throw new NdError("argument", `${caller}: skipAfterHeader needs a header, but header is false`);
  }
  const isByName = isRecord(dtype);
  return {
    columns: columns && new Set(columns),
    numberType:
      isByName || dtype === undefined || dtype === "string" ? undefined : checkReal(caller, checkDType(caller, dtype)),
    isAllText: dtype === "string",
    types: new Map(Object.entries(isByName ? dtype : {}).map(([name, type]) => [name, checkType(caller, type)])),
    delimiter,
    decimal: decimal === undefined ? undefined : checkChoice<DecimalMark>(`${caller}: decimal`, decimal, [".", ","]),
    header:
      header === undefined || typeof header === "boolean"
        ? header
        : checkInteger(`${caller}: header, if it is not true or false,`, header, 1),
    skipAfterHeader,
    skipFooter: checkSkipped(`${caller}: skipFooter`, options.skipFooter),
    encoding: createDecoder(encoding, {}, caller).encoding,
  };
}
