// The stream of ND4J's `Nd4j.write`: two big-endian buffer records, the shape information and then the data.
import { type DType, TYPES } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { Layout, MAX_RANK, packedLayout, showShape, sizeOf } from "../layout/layout.js";
import { type Field, pack, swapBytes, utf8Bytes, utf8Text, viewOf } from "./bytes.js";
import type { Cursor } from "./cursor.js";
import { describeElements } from "./elements.js";
import { checkStoredShape, type Entry, storedBytes } from "./entry.js";
import type { Outgoing } from "./outgoing.js";
import type { Reading } from "./reading.js";

const CURRENT_MODE = "MIXED_DATA_TYPES";

/** The bytes of a record's count, in each generation of the format. */
const COUNT_BYTES = new Map<string, 4 | 8>([
  ["HEAP", 4],
  ["DIRECT", 4],
  ["JAVACPP", 4],
  ["LONG_SHAPE", 8],
  [CURRENT_MODE, 8],
]);

const SPARSE = 2;
const EMPTY = 8;
const UNSIGNED = 1 << 23;

/** Each dtype's name in a data record, and its bits in the "extras" word of the shape information. */
const ND4J_TYPES: Readonly<Partial<Record<DType, readonly [name: string, extras: number]>>> = {
  float64: ["DOUBLE", 1 << 14],
  float32: ["FLOAT", 1 << 13],
  float16: ["HALF", 1 << 12],
  int64: ["LONG", 1 << 18],
  int32: ["INT", 1 << 17],
  int16: ["SHORT", 1 << 16],
  int8: ["BYTE", 1 << 15],
  uint64: ["UINT64", UNSIGNED | (1 << 18)],
  uint32: ["UINT32", UNSIGNED | (1 << 17)],
  uint16: ["UINT16", UNSIGNED | (1 << 16)],
  uint8: ["UBYTE", UNSIGNED | (1 << 15)],
  bool: ["BOOL", 1 << 19],
};

/** The parts of a `DataSet`, in their order, with their bits in its first byte. */
export const DATASET_PARTS = [
  ["features", 1],
  ["labels", 2],
  ["featuresMask", 8],
  ["labelsMask", 16],
] as const;
export const LABELS_ARE_FEATURES = 4;
/** A Java object stream follows the arrays, and runs to the end. */
export const HAS_EXAMPLE_METADATA = 32;

function* readString(cursor: Cursor, what: string): Reading<string> {
  const length = viewOf(yield* cursor.take(2, what)).getUint16(0);
  return utf8Text(yield* cursor.take(length, what));
}

function* readIntegers(cursor: Cursor, count: number, width: 4 | 8, what: string): Reading<number[]> {
  const view = viewOf(yield* cursor.take(count * width, what));
  return Array.from({ length: count }, (_, index) =>
    width === 4 ? view.getInt32(index * 4) : Number(view.getBigInt64(index * 8)),
  );
}

/** Reads a buffer record up to its elements. */
function* openRecord(cursor: Cursor): Reading<{ mode: string; count: number; typeName: string }> {
  const start = cursor.position;
  const mode = yield* readString(cursor, "an allocation mode");
  const width = COUNT_BYTES.get(mode);
  if (!width) throw cursor.damaged(`expected an allocation mode such as ${CURRENT_MODE}, got ${show(mode)}`, start);
  const [count] = yield* readIntegers(cursor, 1, width, "a count");
  if (count < 0) throw cursor.damaged(`expected a count of elements, got ${count}`, cursor.position - width);
  return { mode, count, typeName: yield* readString(cursor, "a type's name") };
}

function* readShapeInformation(
  cursor: Cursor,
): Reading<{ shape: number[]; strides: number[]; extras: number; order: "c" | "f" }> {
  const start = cursor.position;
  const { mode, count, typeName } = yield* openRecord(cursor);
  if (typeName !== "INT" && typeName !== "LONG") {
    throw cursor.damaged(`expected shape information of type INT or LONG, got ${show(typeName)}`, start);
  }
  if (count > 2 * MAX_RANK + 4) {
    throw cursor.refused("limit", `has an array of ${Math.ceil(count / 2) - 2} axes, over the limit of ${MAX_RANK}`);
  }
  const words = yield* readIntegers(cursor, count, typeName === "INT" ? 4 : 8, "the shape information");
  // Some releases pad a scalar's record, so the last three words are taken from its end.
  const [rank] = words;
  const [extras, , letter] = words.slice(-3);
  const isWhole = rank >= 0 && (count === 2 * rank + 4 || (rank === 0 && count === 6));
  if (!isWhole || (letter !== 99 && letter !== 102)) {
    throw cursor.damaged(`expected a rank, a shape, strides, two more words and an order, got ${show(words)}`, start);
  }
  return {
    shape: checkStoredShape(cursor, words.slice(1, rank + 1), start),
    strides: words.slice(rank + 1, 2 * rank + 1),
    // Older generations kept an offset here, which was already applied.
    extras: mode === CURRENT_MODE ? extras : 0,
    order: letter === 99 ? "c" : "f",
  };
}

/** Reads up to the elements. */
export function* openNd4j(cursor: Cursor, name: string): Reading<Entry> {
  cursor.format = "ND4J stream";
  const { shape: declared, strides, extras, order } = yield* readShapeInformation(cursor);
  const start = cursor.position;
  const { count, typeName } = yield* openRecord(cursor);
  if (typeName === "COMPRESSED") {
    const codec = show(yield* readString(cursor, "a codec's name"));
    return { name, kind: "other", reason: `is compressed with ND4J's codec ${codec}; decompress it before saving` };
  }
  if (typeName === "UTF8") return { name, kind: "other", reason: "holds ND4J's UTF8 strings, not numbers" };
  if (extras & SPARSE) return { name, kind: "other", reason: "is a sparse ND4J array; save a dense one instead" };
  const isBfloat16 = typeName === "BFLOAT16";
  const type = isBfloat16 ? TYPES.float32 : Object.values(TYPES).find((one) => ND4J_TYPES[one.name]?.[0] === typeName);
  if (!type) throw cursor.damaged(`expected a type such as FLOAT, got ${show(typeName)}`, start);

  // ND4J's own empty array has no axes.
  const shape = extras & EMPTY && declared.length === 0 ? [0] : declared;
  const size = sizeOf(shape);
  // An axis of one element may have any stride.
  const steps = shape.map((extent, axis) => (extent > 1 && size > 0 ? strides[axis] : 0));
  const reach = steps.reduce((last, step, axis) => last + step * (shape[axis] - 1), 1);
  if (size > count || steps.some((step) => step < 0) || (size > 0 && reach > count)) {
    const needs = `shape ${showShape(shape)} with strides ${showShape(strides)}`;
    throw cursor.damaged(`expected the elements of ${needs}, but the data record has ${count}`, start);
  }
  const stored = { cursor, type, isBigEndian: true, isBfloat16, count, layout: new Layout(shape, steps, order), order };
  cursor.checkHolds(count * storedBytes(stored), describeElements(stored));
  return { name, kind: "array", stored };
}

function recordStart(count: number, typeName: string): (Field | Uint8Array)[] {
  return [[2, CURRENT_MODE.length], utf8Bytes(CURRENT_MODE), [8, count], [2, typeName.length], utf8Bytes(typeName)];
}

/** The form that ND4J has written since 1.0.0-beta4. */
export function* nd4jPieces({ type, shape, order, pieces }: Outgoing): Iterable<Uint8Array> {
  const size = sizeOf(shape);
  const known = ND4J_TYPES[type.name];
  if (!known) throw new NdError("dtype", `ND4J's format has no ${type.name}; use .npy, or save real() and imag()`);
  const [typeName, extras] = known;
  // ND4J gives a row or a column a stride of one along both axes.
  const strides = shape.length === 2 && shape.includes(1) ? [1, 1] : packedLayout(shape, order).strides;
  const words = [shape.length, ...shape, ...strides, extras | (size === 0 ? EMPTY : 0), 1, order.charCodeAt(0)];
  const information = words.map((word): Field => [8, word]);
  yield pack("big", [...recordStart(words.length, "LONG"), ...information, ...recordStart(size, typeName)]);
  for (const piece of pieces) {
    swapBytes(piece, type.bytes);
    yield piece;
  }
}
