// safetensors: a length, a JSON header, and little-endian row-major tensors with no byte between them.
import { isRecord } from "../checks.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { messageOf, NdError, show } from "../errors.js";
import { packedLayout, showShape, sizeOf } from "../layout/layout.js";
import { pack, utf8Bytes, validUtf8Text, viewOf } from "./bytes.js";
import type { Cursor } from "./cursor.js";
import { checkStoredShape, type Entry, storedBytes, type Visit } from "./entry.js";
import { checkJsonSize, keysInOrder } from "./json.js";
import { MAX_SAFETENSORS_HEADER_BYTES, overLimit } from "./limits.js";
import type { Outgoing } from "./outgoing.js";
import type { Reading } from "./reading.js";

/** The free text that a safetensors file may carry. */
export type Metadata = Record<string, string>;

const METADATA_KEY = "__metadata__";
const LENGTH_BYTES = 8;

function nameOfType({ kind, bytes }: TypeInfo): string | undefined {
  if (kind === "complex") return undefined;
  return kind === "bool" ? "BOOL" : `${kind[0].toUpperCase()}${bytes * 8}`;
}

/** @internal */
export function isMetadata(value: unknown): value is Metadata {
  return isRecord(value) && Object.values(value).every((text) => typeof text === "string");
}

function* readHeader(cursor: Cursor): Reading<Map<string, unknown>> {
  const length = Number(viewOf(yield* cursor.take(LENGTH_BYTES, "the header's length")).getBigUint64(0, true));
  if (length > MAX_SAFETENSORS_HEADER_BYTES) {
    throw cursor.refused("limit", `has a safetensors header of ${overLimit(length, MAX_SAFETENSORS_HEADER_BYTES)}`);
  }
  const text = validUtf8Text(yield* cursor.take(length, "the header"));
  if (text === undefined) throw cursor.damaged("expected a header in UTF-8", LENGTH_BYTES);
  checkJsonSize(cursor.subject, text);
  try {
    const header = JSON.parse(text);
    return new Map([...keysInOrder(text)].map((name) => [name, header[name]]));
  } catch (error) {
    throw cursor.damaged(`expected a header in JSON: ${messageOf(error)}`, LENGTH_BYTES);
  }
}

/** `start` and `end` count from the end of the header. */
function tensorOf(
  cursor: Cursor,
  name: string,
  fields: unknown,
  place: number,
): { entry: Entry; start: number; end: number } {
  const { dtype, shape, data_offsets: offsets } = Object(fields);
  const [start, end] = Array.isArray(offsets) && offsets.length === 2 ? offsets : [];
  if (typeof dtype !== "string" || !Number.isSafeInteger(start) || !Number.isSafeInteger(end) || start > end) {
    throw cursor.damaged(`expected ${show(name)} to have a dtype and two rising data_offsets`, LENGTH_BYTES);
  }
  const layout = packedLayout(checkStoredShape(cursor, shape, LENGTH_BYTES));
  const isBfloat16 = dtype === "BF16";
  const type = isBfloat16 ? TYPES.float32 : Object.values(TYPES).find((one) => nameOfType(one) === dtype);
  if (!type) {
    const reason = `has dtype ${show(dtype)}, which no array here can hold`;
    return { entry: { name, place, kind: "other", reason }, start, end };
  }
  const stored = { cursor, type, isBfloat16, count: layout.size, layout, order: layout.order };
  const bytes = layout.size * storedBytes(stored);
  if (end - start !== bytes) {
    const tensor = `${show(name)}, ${dtype} of shape ${showShape(layout.shape)}`;
    throw cursor.damaged(`expected ${tensor}, to span ${bytes} bytes, not ${end - start}`, LENGTH_BYTES);
  }
  return { entry: { name, place, kind: "array", stored }, start, end };
}

/** @internal Visits the tensors as they lie in the file, so that a stream will do. */
export function* visitSafetensors(cursor: Cursor, visit: Visit): Reading<Metadata> {
  cursor.format = "safetensors file";
  const header = yield* readHeader(cursor);
  const metadata = header.get(METADATA_KEY) ?? {};
  if (!isMetadata(metadata)) throw cursor.damaged(`expected ${METADATA_KEY} to hold only strings`, LENGTH_BYTES);
  header.delete(METADATA_KEY);
  const tensors: ReturnType<typeof tensorOf>[] = [];
  for (const [name, fields] of header) {
    tensors.push(tensorOf(cursor, name, fields, tensors.length));
    yield;
  }
  tensors.sort((a, b) => a.start - b.start || a.end - b.end);
  let covered = 0;
  for (const { entry, start, end } of tensors) {
    if (start !== covered) {
      throw cursor.damaged(`expected ${show(entry.name)} to start at offset ${covered}, not ${start}`, LENGTH_BYTES);
    }
    covered = end;
  }
  cursor.checkHolds(covered, "the tensors");
  const base = cursor.position;
  for (const { entry, end } of tensors) {
    yield* visit(entry);
    yield* cursor.skipTo(base + end, `the rest of ${show(entry.name)}`);
  }
  yield* cursor.checkAtEnd();
  return metadata;
}

/** @internal The arrays are in C order. */
export function* safetensorsPieces(
  caller: string,
  arrays: ReadonlyMap<string, Outgoing>,
  metadata: Metadata | undefined,
): Iterable<Uint8Array> {
  if (arrays.has(METADATA_KEY))
    throw new NdError("argument", `${caller}: safetensors reserves the name ${METADATA_KEY}`);
  // With the widest elements first, every tensor is aligned for readers that map the file.
  const laidOut = [...arrays].sort(([, a], [, b]) => b.type.bytes - a.type.bytes);
  const offsets = new Map<string, number[]>();
  let end = 0;
  for (const [name, { shape, type }] of laidOut) {
    if (type.kind === "complex") {
      throw new NdError("dtype", `${caller}: safetensors cannot hold ${show(name)}, which is ${type.name}; use .npz`);
    }
    const start = end;
    end += sizeOf(shape) * type.bytes;
    offsets.set(name, [start, end]);
  }
  // An object would put a name like "2" first.
  const field = (name: string, value: unknown): string => `${JSON.stringify(name)}:${JSON.stringify(value)}`;
  const tensors = [...arrays].map(([name, { type, shape }]) =>
    field(name, { dtype: nameOfType(type), shape, data_offsets: offsets.get(name) }),
  );
  const header = `{${[...(metadata ? [field(METADATA_KEY, metadata)] : []), ...tensors].join()}}`;
  const json = utf8Bytes(checkJsonSize(`${caller}: the header`, header));
  const padding = utf8Bytes(" ".repeat(-json.length & 7));
  if (json.length > MAX_SAFETENSORS_HEADER_BYTES) {
    throw new NdError(
      "limit",
      `${caller}: the header would take ${overLimit(json.length, MAX_SAFETENSORS_HEADER_BYTES)}`,
    );
  }
  yield pack("little", [[LENGTH_BYTES, json.length + padding.length], json, padding]);
  for (const [, array] of laidOut) yield* array.pieces;
}
