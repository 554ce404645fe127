// A table from a CSV file. Columns are read as numbers until a cell says otherwise. Their text is not kept, so a
// column that proves late to be something else is read again in a second pass, which few files need.
import { checkNoMore } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { type NdError, show, showBytes } from "../../errors.js";
import type { Cursor } from "../cursor.js";
import { readFrom } from "../input.js";
import { MAX_ARRAY_BYTES, MAX_CHARACTERS, MAX_STRINGS } from "../limits.js";
import type { Reading } from "../reading.js";
import { identify, refuseForeign } from "../signatures.js";
import type { Source } from "../source.js";
import { isTotalLabel } from "./cells.js";
import { firstGuess, settleMark } from "./decimal.js";
import { extentOf, findLayout, type TableLayout } from "./layout.js";
import { type CellAt, type Decimal, NumberColumn } from "./numbers.js";
import { ambiguity, type ColumnType, checkSettings, type LoadCsvOptions, type Settings } from "./options.js";
import { type Block, Records } from "./records.js";
import { Replay } from "./replay.js";
import { Table } from "./table.js";
import { TextColumn } from "./text.js";
import { Trimmer } from "./trimmer.js";

interface Column {
  name: string;
  /** Its place in a row. */
  index: number;
  reader: NumberColumn | TextColumn;
}

interface Row {
  cells: readonly string[];
  line: number;
}

/** Between chances to pause, in a wide table. */
const COLUMNS_AT_A_TIME = 256;

function readerOf(type: ColumnType | undefined, decimal: Decimal): Column["reader"] {
  return type === "string" ? new TextColumn() : new NumberColumn(decimal, type);
}

function unfit(cursor: Cursor, name: string, dtype: string, { cell, line }: CellAt): NdError {
  return cursor.refused(
    "format",
    `has ${show(cell)} at line ${line}, in the column ${show(name)}, which ${dtype} cannot hold`,
  );
}

function* chooseColumns(cursor: Cursor, { names, delimiter }: TableLayout, settings: Settings): Reading<Column[]> {
  const { columns: sought, types, isAllText } = settings;
  const known = new Set(names);
  const unknown = [...(sought ?? []), ...types.keys()].find((name) => !known.has(name));
  if (unknown !== undefined) {
    throw cursor.refused("argument", `has no column ${show(unknown)}; its columns are ${show(names)}`);
  }
  const decimal = firstGuess(settings.decimal, delimiter);
  const columns: Column[] = [];
  for (const [index, name] of names.entries()) {
    const type = types.get(name) ?? (isAllText ? "string" : undefined);
    if (sought?.has(name) ?? true) columns.push({ name, index, reader: readerOf(type, decimal) });
    if (index % COLUMNS_AT_A_TIME === 0) yield;
  }
  return columns;
}

/** The rows of a block as the columns take them. Each must have as many cells as the table's first. */
function valuesOf(cursor: Cursor, block: Block, { line, isSpaced, names, width }: TableLayout): Block {
  const values: Block = { rows: [], lines: [] };
  for (let at = 0; at < block.rows.length; at++) {
    const row = block.rows[at];
    if (row.length < width || (row.length > names.length && extentOf(row) > names.length)) {
      if (extentOf(row) === 0) continue;
      const advice =
        "if the table starts or ends elsewhere, or is cut wrongly, set the option header, skipFooter or delimiter";
      const fault = `expected ${row.length < width ? width : names.length} cells, as in line ${line}, but got ${row.length}`;
      throw cursor.damaged(`${fault}; ${advice}`, `line ${block.lines[at]}`);
    }
    values.rows.push(isSpaced ? row.map((cell, index) => (index > 0 && cell[0] === " " ? cell.slice(1) : cell)) : row);
    values.lines.push(block.lines[at]);
  }
  return values;
}

function checkLimits(cursor: Cursor, columns: readonly Column[]): void {
  let [numbers, strings, characters] = [0, 0, 0];
  for (const { reader } of columns) {
    if (reader instanceof TextColumn) {
      strings += reader.cells.length;
      characters += reader.characters;
    } else if (!reader.text) numbers += reader.length;
  }
  const excess =
    (numbers * 8 >= MAX_ARRAY_BYTES && `${showBytes(MAX_ARRAY_BYTES)} of numbers`) ||
    (strings > MAX_STRINGS && `${MAX_STRINGS} cells of text`) ||
    (characters > MAX_CHARACTERS && `${MAX_CHARACTERS} characters of text`);
  if (excess) throw cursor.refused("limit", `has over ${excess}; choose fewer columns with the option columns`);
}

/** One pass through the file, which fills `columns`. Returns the number of rows, and the last of them. */
function* readRows(
  records: Records,
  layout: TableLayout,
  columns: readonly Column[],
  all: readonly Column[],
): Reading<{ count: number; last?: Row }> {
  const { cursor } = records;
  const trimmer = new Trimmer(layout.skipAtStart, layout.skipAtEnd);
  let count = 0;
  let last: Row | undefined;
  yield* records.skipTo(layout.line, layout.newline);
  for (let block = yield* records.next(layout); block; block = yield* records.next(layout)) {
    const values = valuesOf(cursor, trimmer.pass(block), layout);
    if (values.rows.length === 0) continue;
    for (let at = 0; at < columns.length; at++) {
      const column = columns[at];
      const { reader, index, name } = column;
      reader.add(values, index);
      if (reader instanceof NumberColumn && reader.text) {
        if (reader.type) throw unfit(cursor, name, reader.type.name, reader.text);
        if (count === 0) {
          column.reader = new TextColumn();
          column.reader.add(values, index);
        }
      }
      if (at % COLUMNS_AT_A_TIME === 0) yield;
    }
    count += values.rows.length;
    last = { cells: values.rows[values.rows.length - 1], line: values.lines[values.rows.length - 1] };
    checkLimits(cursor, all);
  }
  return { count, last };
}

/** A spreadsheet's row of totals would count in every statistic. Its label and its sums must both give it away. */
function checkNoTotals(cursor: Cursor, columns: readonly Column[], { cells, line }: Row): void {
  const label = cells.find(isTotalLabel);
  if (!label || !columns.some(({ reader }) => reader instanceof NumberColumn && reader.endsWithSum())) return;
  const reason = `line ${line}, ${show(label)}, may be a row of totals, and not values`;
  throw ambiguity(cursor, reason, "skipFooter to 1 to leave it out, or to 0 to keep it");
}

/** Gives a new reader to each column that the first pass read wrongly, and returns those columns. */
function* revise(
  cursor: Cursor,
  columns: readonly Column[],
  { delimiter }: TableLayout,
  settings: Settings,
): Reading<Column[]> {
  const numeric = columns
    .map(({ reader }) => reader)
    .filter((one): one is NumberColumn => one instanceof NumberColumn && !one.text);
  const mark = settings.decimal ?? settleMark(cursor, numeric, delimiter);
  const stale: Column[] = [];
  for (const column of columns) {
    const { reader } = column;
    if (reader instanceof TextColumn) continue;
    const wanted = reader.type ?? settings.numberType ?? (yield* reader.exactType());
    const type = reader.text ? "string" : wanted;
    // The first pass holds float64, from which any float can be had.
    const isHeld = type === reader.type || (type !== "string" && type?.kind === "float");
    if (isHeld && !(reader.examples.either && mark !== reader.decimal.mark)) continue;
    column.reader = readerOf(type, { mark, isCertain: true });
    stale.push(column);
  }
  return stale;
}

function* tableOf(cursor: Cursor, columns: readonly Column[], { numberType }: Settings): Reading<Table> {
  const table = new Table();
  try {
    for (const { name, reader } of columns) {
      if (reader instanceof TextColumn) {
        table.set(name, reader.cells);
      } else {
        const type = reader.type ?? numberType ?? TYPES.float64;
        if (reader.misfit) throw unfit(cursor, name, type.name, reader.misfit);
        table.set(name, yield* reader.toArray(type));
      }
      yield;
    }
    return table;
  } catch (error) {
    table.dispose();
    throw error;
  }
}

function* refuseOtherFormats(cursor: Cursor): Reading<void> {
  const kind = yield* identify(cursor);
  if (kind === "zip") {
    throw cursor.refused(
      "unsupported",
      "is a zip, as an .xlsx or an .npz is, not CSV; unpack it, or save the sheet as CSV",
    );
  }
  if (kind) throw cursor.refused("unsupported", `is in the format ${kind}, not CSV; use load() or loadAll()`);
  // What starts as UTF-16 does is left to the option `encoding`.
  if ((yield* cursor.peek(1))[0] < 0xfe) yield* refuseForeign(cursor);
}

/** @internal */
export function* readTable(cursor: Cursor, settings: Settings): Reading<Table> {
  yield* refuseOtherFormats(cursor);
  cursor.format = "CSV file";
  const replay = new Replay(cursor);
  const records = new Records(cursor, settings.encoding, (piece) => replay.keep(piece));
  const layout = yield* findLayout(records, settings);
  const chosen = yield* chooseColumns(cursor, layout, settings);
  const { count, last } = yield* readRows(records, layout, chosen, chosen);
  if (last && settings.skipFooter === undefined) checkNoTotals(cursor, chosen, last);
  // Spreadsheets save empty columns beside a table, and some programs end each row with a delimiter.
  const columns = chosen.filter(({ name, index, reader }) => {
    return !(layout.unnamed.has(index) && reader.isAllBlank) || settings.columns?.has(name);
  });
  const stale = yield* revise(cursor, columns, layout, settings);
  if (stale.length > 0) {
    const again = new Records(replay.rewind(stale[0].name), settings.encoding);
    if ((yield* readRows(again, layout, stale, columns)).count !== count)
      throw cursor.refused("io", "changed while it was read");
  }
  return yield* tableOf(cursor, columns, settings);
}

/**
 * The columns of a CSV file, from any source, plain or gzip. A column of numbers is a float64 array, with NaN where a
 * cell is empty or NA, and any other is a list of strings. The delimiter, the decimal mark and the header are worked
 * out from the file, and what is ambiguous is an error that names the option to give.
 */
export async function loadCsv(source: Source, options: LoadCsvOptions = {}, ...extra: []): Promise<Table> {
  checkNoMore("loadCsv", extra);
  const settings = checkSettings("loadCsv", options);
  return readFrom("loadCsv", source, (cursor) => readTable(cursor, settings));
}
