// Columns, or a plain array, as CSV: commas, decimal points, line feeds and UTF-8.
import { TYPES, type TypedArray, type TypeInfo } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { hasLoneSurrogate, utf8Bytes } from "../bytes.js";
import { MAX_CHARACTERS, MAX_CSV_COLUMNS, MAX_CSV_ROW_CHARACTERS, MAX_STRINGS } from "../limits.js";
import { countsFromZero, isBlank, isMissing, isNumber, isTotalLabel } from "./cells.js";
import { escapeCell, escapeName, passesForNumber } from "./escaping.js";

type Column = NDArray | readonly string[];

/** Gives the text of the cell at an index. */
type Formatter = (index: number) => string;

const PIECE_CHARACTERS = 1 << 15;
const CELLS_AT_A_TIME = 1 << 12;
const PAUSE = new Uint8Array(0);

/** A private copy of a caller's list. */
export function checkTextColumn(what: string, list: readonly unknown[]): string[] {
  if (list.length > MAX_STRINGS) throw new NdError("limit", `${what} has over ${MAX_STRINGS} strings`);
  const bad = list.findIndex((text) => typeof text !== "string");
  if (bad < 0) return list.slice() as string[];
  const fault = `item ${bad}, ${show(list[bad])}, is not one; make numbers an array with array()`;
  throw new NdError("argument", `${what} must hold only strings, but ${fault}`);
}

/** Quotes hide whatever a reader might take for another delimiter, or for the start of a web page or a binary file. */
function quoted(cell: string): string {
  return /[",;|<\p{Cc}]/u.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

function formatFloat64(value: number): string {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return Object.is(value, -0) ? "-0" : String(value);
  // An empty cell would do for NaN too, but a row of them would be an empty row.
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value < 0 ? "-inf" : "inf";
  // In full it would look like an integer that must not be rounded.
  return value.toExponential();
}

/** The fewest digits that restore it. Any decimal of under six is the one of six without its last zeros. */
function formatFloat32(value: number): string {
  for (let digits = 6; digits <= 9 && value !== 0; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return formatFloat64(short);
  }
  return formatFloat64(value);
}

/** Copies the elements now. */
function formatterOf(caller: string, array: NDArray): Formatter {
  const type: TypeInfo = array.type;
  if (!["float", "int", "uint", "bool"].includes(type.kind)) {
    throw new NdError("dtype", `${caller}: CSV cannot hold ${type.name}`);
  }
  const values: TypedArray = array.toTypedArray();
  if (type.kind !== "float") return (index) => String(values[index]);
  const format = type === TYPES.float32 ? formatFloat32 : formatFloat64;
  return (index) => format(values[index] as number);
}

function* encodeRows(caller: string, count: number, rowAt: (row: number) => string): Iterable<Uint8Array> {
  let text = "";
  for (let row = 0; row < count; row++) {
    const line = rowAt(row);
    if (line.length >= MAX_CSV_ROW_CHARACTERS) {
      throw new NdError(
        "limit",
        `${caller}: a row of over ${MAX_CSV_ROW_CHARACTERS} characters could not be read back`,
      );
    }
    text += `${line}\n`;
    if (text.length < PIECE_CHARACTERS && row < count - 1) continue;
    yield utf8Bytes(text);
    text = "";
  }
}

function checkWidth(caller: string, width: number): void {
  if (width === 0) throw new NdError("argument", `${caller}: CSV needs at least one column`);
  if (width <= MAX_CSV_COLUMNS) return;
  throw new NdError("limit", `${caller}: ${width} columns are over the limit of ${MAX_CSV_COLUMNS} for CSV`);
}

function plainPieces(caller: string, array: NDArray): Iterable<Uint8Array> {
  const [count, width = 1] = array.shape;
  if (array.ndim < 1 || array.ndim > 2 || array.size === 0) {
    const expected = "an array of one or two axes that is not empty";
    throw new NdError("shape", `${caller}: CSV holds ${expected}, got shape ${showShape(array.shape)}`);
  }
  checkWidth(caller, width);
  const format = formatterOf(caller, array);
  return encodeRows(caller, count, (row) => {
    const cells: string[] = [];
    for (let column = 0; column < width; column++) cells.push(format(row * width + column));
    // A first row of 0, 1, 2 would pass for pandas' names.
    if (row === 0 && countsFromZero(cells)) cells[0] = "0.0";
    return cells.join(",");
  });
}

/** Checks the text of a column, with pauses, and returns whether all of it would be read as numbers. */
function* surveyText(
  what: string,
  cells: readonly string[],
  total: { characters: number },
): Generator<Uint8Array, boolean> {
  let isNumeric = true;
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    if (cell.includes("\0") || hasLoneSurrogate(cell)) {
      throw new NdError("argument", `${what} has U+0000 or a lone surrogate in item ${row}, which CSV cannot hold`);
    }
    // One more for the apostrophe that it may get.
    total.characters += cell.length + 1;
    if (total.characters > MAX_CHARACTERS) {
      throw new NdError("limit", `${what} takes the table past ${MAX_CHARACTERS} characters, too many to read back`);
    }
    isNumeric &&= passesForNumber(cell);
    if (row % CELLS_AT_A_TIME === 0) yield PAUSE;
  }
  return isNumeric;
}

/** The row of a number that has no other number above it, and no text but in the first row; or else -1. */
function firstNumberIn(cells: readonly string[]): number {
  if (isNumber(escapeCell(cells[0], false))) return -1;
  const row = cells.findIndex((cell, at) => at > 0 && !isMissing(cell));
  return row > 0 && isNumber(cells[row]) ? row : -1;
}

/** Escapes what would be misread: a column as numbers, its first cell as a unit, or its last as a total's label. */
function formatterOfText(cells: readonly string[], isNumeric: boolean, mayPassForUnits: boolean): Formatter {
  const firstNumber = mayPassForUnits ? firstNumberIn(cells) : -1;
  return (row) => {
    const isForced = isNumeric || row === firstNumber || (row === cells.length - 1 && isTotalLabel(cells[row]));
    return quoted(escapeCell(cells[row], isForced));
  };
}

function* tablePieces(
  caller: string,
  count: number,
  columns: ReadonlyMap<string, Formatter | readonly string[]>,
): Iterable<Uint8Array> {
  const all = [...columns.values()];
  const mayPassForUnits = count > 1 && !all.some((column) => typeof column === "function" && isNumber(column(0)));
  const total = { characters: 0 };
  const formatters: Formatter[] = [];
  for (const [name, column] of columns) {
    if (typeof column === "function") {
      formatters.push(column);
    } else {
      const isNumeric = yield* surveyText(`${caller}: ${show(name)}`, column, total);
      formatters.push(formatterOfText(column, isNumeric, mayPassForUnits));
    }
  }
  yield* encodeRows(caller, 1, () => Array.from(columns.keys(), (name) => quoted(escapeName(name))).join(","));
  yield* encodeRows(caller, count, (row) => {
    const cells = formatters.map((format) => format(row));
    // A reader would skip a row of blank cells.
    const isBlankRow = all.every((column) => typeof column !== "function" && isBlank(column[row]));
    if (isBlankRow) cells[0] = quoted(escapeCell((all[0] as readonly string[])[row], true));
    return cells.join(",");
  });
}

function lengthOf(caller: string, name: string, column: Column): number {
  if (!(column instanceof NDArray)) return column.length;
  if (column.ndim === 1) return column.size;
  throw new NdError(
    "shape",
    `${caller}: the column ${show(name)} must have one axis, got shape ${showShape(column.shape)}`,
  );
}

/** The file holds the values that the arrays have now. Lists must be the writer's own. */
export function csvPieces(caller: string, contents: Column | ReadonlyMap<string, Column>): Iterable<Uint8Array> {
  if (contents instanceof NDArray) return plainPieces(caller, contents);
  // With no header, the first string would be taken for one.
  const columns = Array.isArray(contents) ? [["arr_0", contents] as const] : [...(contents as Map<string, Column>)];
  checkWidth(caller, columns.length);
  const count = lengthOf(caller, columns[0][0], columns[0][1]);
  for (const [name, column] of columns) {
    const length = lengthOf(caller, name, column);
    if (length === count) continue;
    const lengths = `${show(columns[0][0])} has ${count} rows and ${show(name)} has ${length}`;
    throw new NdError("shape", `${caller}: the columns of a table must be equally long, but ${lengths}`);
  }
  if (columns.filter(([, column]) => Array.isArray(column)).length * count > MAX_STRINGS) {
    throw new NdError("limit", `${caller}: the table has over ${MAX_STRINGS} cells of text, too many to read back`);
  }
  const take = (column: Column): Formatter | readonly string[] =>
    column instanceof NDArray ? formatterOf(caller, column) : column;
  return tablePieces(caller, count, new Map(columns.map(([name, column]) => [name, take(column)])));
}
