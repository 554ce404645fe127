// What `inspect` says about each family of file: facts for --json, and the same facts as lines.
import { type Complex, isComplex, partTypeOf, type Scalar, TYPES, type TypeInfo } from "../dtype.js";
import { MAX_DECIMAL_BYTES, writeDecimal } from "../embeddings/files/decimal.js";
import type { LoadedVectors } from "../embeddings/files/table.js";
import { show } from "../errors.js";
import { utf8Text } from "../io/bytes.js";
import type { Table } from "../io/csv/table.js";
import { describeElements, readArray } from "../io/elements.js";
import { type Entry, namesOf, offsetOf, type StoredArray, storedBytes } from "../io/entry.js";
import type { Walk } from "../io/named.js";
import type { Reading } from "../io/reading.js";
import { readStrings } from "../io/strings.js";
import { packedLayout, showShape, sizeOf } from "../layout/layout.js";
import type { NDArray } from "../ndarray/ndarray.js";
import type { VectorIndex } from "../search/vector-index.js";

export interface Description {
  facts: { format: string; [fact: string]: unknown };
  /** The first is a summary. */
  lines: string[];
}

/** What JSON's numbers cannot hold exactly is a string. */
type Value = number | boolean | string;

type MemberFacts = { dtype: string; shape: readonly number[]; order?: string; values: Value[] } | { skipped: string };

const SHOWN_VALUES = 6;

function shownValue(element: Scalar | Complex, type: TypeInfo): Value {
  if (isComplex(element)) {
    const [re, im] = [element.re, element.im].map((part) => String(shownValue(part, partTypeOf(type))));
    return `${re}${im.startsWith("-") ? "" : "+"}${im}j`;
  }
  if (typeof element === "boolean") return element;
  if (Object.is(element, -0)) return "-0";
  if (typeof element === "bigint") return Number.isSafeInteger(Number(element)) ? Number(element) : String(element);
  if (!Number.isFinite(element)) return String(element);
  if (type.kind !== "float" || type === TYPES.float64) return element;
  const digits = new Uint8Array(MAX_DECIMAL_BYTES);
  return Number(utf8Text(digits.subarray(0, writeDecimal(digits, 0, element))));
}

function shownValues(vector: NDArray): Value[] {
  return Array.from({ length: Math.min(vector.size, SHOWN_VALUES) }, (_, at) =>
    shownValue(vector.get([at]), vector.type),
  );
}

/** Reads only those elements, so that a file larger than the memory can be looked at. */
function* firstValues(stored: StoredArray): Reading<Value[]> {
  const { cursor, layout } = stored;
  const start = cursor.position;
  const offsets = Array.from({ length: Math.min(layout.size, SHOWN_VALUES) }, (_, index) => offsetOf(layout, index));
  const values = new Map<number, Value>();
  for (const offset of new Set(offsets.toSorted((a, b) => a - b))) {
    yield* cursor.skipTo(start + offset * storedBytes(stored), describeElements(stored));
    using one = yield* readArray({ ...stored, count: 1, layout: packedLayout([]) });
    values.set(offset, shownValue(one.item(), stored.type));
  }
  return offsets.map((offset) => values.get(offset) as Value);
}

function* factsOf(entry: Entry): Reading<MemberFacts> {
  if (entry.kind === "other") return { skipped: entry.reason };
  const { shape } = entry.stored.layout;
  if (entry.kind === "strings")
    return { dtype: "string", shape, values: (yield* readStrings(entry.stored)).slice(0, SHOWN_VALUES) };
  const { type, isBfloat16, order } = entry.stored;
  return { dtype: isBfloat16 ? "bfloat16" : type.name, shape, order, values: yield* firstValues(entry.stored) };
}

function listed(values: readonly Value[], total: number): string {
  return [...values, ...(total > values.length ? ["…"] : [])].join(" ");
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function cellsOf(member: MemberFacts & { name: string }): string[] {
  if ("skipped" in member) return [member.name, `(${member.skipped})`];
  const { name, dtype, shape, order = "", values } = member;
  return [name, dtype, showShape(shape), order, listed(dtype === "string" ? values.map(show) : values, sizeOf(shape))];
}

/** Every cell but a row's last is padded to its column's width. */
function aligned(rows: readonly string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (let column = 0; column < row.length - 1; column++)
      widths[column] = Math.max(widths[column] ?? 0, row[column].length);
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export function* describeArrays(walk: Walk): Reading<Description> {
  const found: { place: number; member: MemberFacts & { name: string } }[] = [];
  const { format, metadata = {} } = yield* walk(function* (entry) {
    const facts = yield* factsOf(entry);
    for (const name of namesOf(entry)) found.push({ place: entry.place ?? found.length, member: { name, ...facts } });
  });
  const members = found.sort((a, b) => a.place - b.place).map(({ member }) => member);
  const table = members.length > 0 ? [["name", "dtype", "shape", "order", "values"], ...members.map(cellsOf)] : [];
  const notes = Object.entries(metadata).map(([key, text]) => `metadata ${show(key)}: ${show(text)}`);
  const summary = `${format}, ${counted(members.length, "member")}`;
  return { facts: { format, members, metadata }, lines: [summary, ...aligned(table), ...notes] };
}

export function describeTable(loaded: Table): Description {
  using table = loaded;
  const members = Array.from(table, ([name, column]) => {
    if (Array.isArray(column))
      return { name, dtype: "string", shape: [column.length], values: column.slice(0, SHOWN_VALUES) };
    return { name, dtype: column.dtype, shape: column.shape, values: shownValues(column) };
  });
  const rows = members[0]?.shape[0] ?? 0;
  const cells = members.map(cellsOf).map(([name, dtype, , , values]) => [name, dtype, values]);
  return {
    facts: { format: "csv", rows, members },
    lines: [
      `csv, ${counted(rows, "row")}, ${counted(members.length, "column")}`,
      ...aligned([["name", "dtype", "values"], ...cells]),
    ],
  };
}

/** The first values of a vector, which it takes over. */
function shownRow(key: string, vector: NDArray): { key: string; values: Value[] } {
  using row = vector;
  return { key, values: shownValues(row) };
}

export function describeIndex(loaded: VectorIndex): Description {
  using index = loaded;
  const { size, dim, metric, isExact } = index;
  const rows = index
    .keys()
    .slice(0, SHOWN_VALUES)
    .map((key) => shownRow(key, index.get(key)));
  const summary = `index (${metric}, ${isExact ? "exact" : "approximate"}), ${counted(size, "key")}, ${counted(dim, "dimension")}`;
  return {
    facts: { format: "index", size, dim, metric, isExact, rows },
    lines: [summary, ...aligned(rows.map(({ key, values }) => [show(key), listed(values, dim)]))],
  };
}

export function describeVectors(loaded: LoadedVectors): Description {
  using vectors = loaded;
  const { size, dim, report, matrix } = vectors;
  const rows = vectors.keys.slice(0, SHOWN_VALUES).map((key, row) => shownRow(key, matrix.slice(row)));
  const summary = `word vectors (${report.format}), ${counted(size, "key")}, float32 ${showShape(matrix.shape)}`;
  const table = rows.map(({ key, values }) => [show(key), listed(values, dim)]);
  return {
    facts: { format: "word-vectors", size, dim, dtype: matrix.dtype, rows, report },
    lines: [summary, ...aligned(table), ...report.warnings.map((warning) => `warning: ${warning}`)],
  };
}
