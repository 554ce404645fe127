// Protocol buffers by a schema. pbf trusts its input, so lengths, wire types and depth are checked here.
import { PbfReader } from "pbf";
import { messageOf, NdError } from "../errors.js";
import { partOf, reserve, type Span, spanOfBytes } from "./span.js";

/** An integer as the file has it: a bigint only where a number might round. */
export type Integer = number | bigint;

/**
 * `raw32`, `raw64` and `rawVarint` are lists of numbers left in their wire form, as pieces of the input, so that weights
 * go straight to linear memory. A `span` is not read at all.
 */
type Kind = "integer" | "float" | "string" | "bytes" | "span" | "raw32" | "raw64" | "rawVarint" | (() => Schema);

type Field = readonly [name: string, kind: Kind, isList?: boolean];

/** The fields to keep, by number. Others are skipped. */
export type Schema = Readonly<Record<number, Field>>;

type Message = Record<string, unknown>;

const enum Wire {
  Varint = 0,
  Fixed64 = 1,
  Delimited = 2,
  Fixed32 = 5,
}

/** Each subgraph is three messages deeper than its parent. */
const MAX_DEPTH = 100;
/** A field of two bytes can become an object of a hundred, so their number is bounded apart from the file's size. */
const MAX_FIELDS = 1 << 23;
/** Seven bytes hold 49 bits, which a number keeps. */
const EXACT_VARINT_BYTES = 7;

const WIRE_OF_NUMBERS: Readonly<Record<string, Wire>> = {
  integer: Wire.Varint,
  rawVarint: Wire.Varint,
  float: Wire.Fixed32,
  raw32: Wire.Fixed32,
  raw64: Wire.Fixed64,
};

/** A signed 64-bit varint. pbf alone would round it, and turn 2⁶³ − 1 negative. */
function readInteger(reader: PbfReader): Integer {
  const start = reader.pos;
  const rounded = reader.readVarint();
  if (reader.pos - start <= EXACT_VARINT_BYTES) return rounded;
  const bits = reader.buf.subarray(start, reader.pos).reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
  return BigInt.asIntN(64, bits);
}

function damaged(position: number, fault: string): NdError {
  return new NdError("format", `the protobuf is damaged at byte ${position}: ${fault}`);
}

/** Whether a field holds several numbers behind one length. It throws if the wire type does not suit the field. */
function isPackedList([name, kind, isList]: Field, wire: Wire, position: number): boolean {
  const numberWire = typeof kind === "string" ? WIRE_OF_NUMBERS[kind] : undefined;
  if (wire === (numberWire ?? Wire.Delimited)) return false;
  if (isList && wire === Wire.Delimited) return true;
  throw damaged(position, `the field ${name} has wire type ${wire}`);
}

/** The integers of a `rawVarint` field. */
export function* varintsIn(pieces: readonly Uint8Array[]): Iterable<Integer> {
  for (const piece of pieces) {
    const reader = new PbfReader(piece);
    try {
      while (reader.pos < piece.length) yield readInteger(reader);
    } catch (cause) {
      throw new NdError("format", `a list of integers is damaged: ${messageOf(cause)}`, { cause });
    }
  }
}

/** A tag and a length or a number, each a varint of up to ten bytes. */
const FIELD_HEAD_BYTES = 20;
const PAGE_BYTES = 1 << 12;

/** The input as one buffer. That of a file is filled only where it is looked at, and the rest takes no memory. */
class Input {
  readonly bytes: Uint8Array;
  readonly whole: Span;
  /** Fields come in order, so all that is wanted before this has been read. */
  private filledTo: number;

  constructor(source: Uint8Array | Span) {
    const isInMemory = ArrayBuffer.isView(source);
    this.bytes = isInMemory ? source : reserve(source.length);
    this.whole = isInMemory ? spanOfBytes(source) : source;
    this.filledTo = isInMemory ? source.length : 0;
  }

  need(from: number, to: number): void {
    const { bytes, filledTo } = this;
    if (to <= filledTo) return;
    const start = Math.max(from, filledTo);
    this.filledTo = to + PAGE_BYTES;
    this.whole.read(bytes.subarray(start, this.filledTo), start);
  }
}

class Decoder {
  private fieldsLeft = MAX_FIELDS;
  private readonly text = new TextDecoder("utf-8", { ignoreBOM: true });

  constructor(
    private readonly reader: PbfReader,
    private readonly input: Input,
  ) {}

  /** Adds the fields up to `end` to `message`. Without one, they are only checked and counted. */
  fill(message: Message | undefined, schema: Schema, end: number, depth: number): Message | undefined {
    if (depth > MAX_DEPTH) throw new NdError("limit", `messages nest more than ${MAX_DEPTH} deep`);
    const { reader } = this;
    while (reader.pos < end) {
      const tagStart = reader.pos;
      this.input.need(tagStart, tagStart + FIELD_HEAD_BYTES);
      const tag = reader.readVarint();
      const wire: Wire = tag & 7;
      if (tag < 8 || tag >= 2 ** 32) throw damaged(tagStart, "a field has no valid number");
      const valueEnd = this.endOfValue(wire, end);
      const field = schema[tag >>> 3];
      if (field) {
        const isPacked = isPackedList(field, wire, tagStart);
        this.readField(message, field, isPacked, valueEnd, depth);
        if (reader.pos > valueEnd) throw damaged(tagStart, `the field ${field[0]} ends in the middle of a number`);
      }
      reader.pos = valueEnd;
    }
    return message;
  }

  /** Reads the one value up to `end`, or if `isPacked` any number of them. */
  private readField(message: Message | undefined, field: Field, isPacked: boolean, end: number, depth: number): void {
    const [name, kind, isList] = field;
    if (typeof kind === "string" && kind !== "span") this.input.need(this.reader.pos, end);
    if (message && isList) message[name] ??= [];
    while (!isPacked || this.reader.pos < end) {
      if (--this.fieldsLeft < 0) throw new NdError("limit", `the file has more than ${MAX_FIELDS} fields`);
      // A message that is given twice is the two merged.
      const earlier = isList ? undefined : (message?.[name] as Message | undefined);
      const value =
        typeof kind === "function"
          ? this.fill(message && (earlier ?? {}), kind(), end, depth + 1)
          : this.scalar(kind, end, message !== undefined);
      if (message && isList) (message[name] as unknown[]).push(value);
      else if (message) message[name] = value;
      if (!isPacked) break;
    }
  }

  /** Leaves the reader at the start of the value, after any length. */
  private endOfValue(wire: Wire, limit: number): number {
    const { reader } = this;
    const start = reader.pos;
    let end: number;
    if (wire === Wire.Delimited) {
      end = reader.readVarint() + reader.pos;
    } else {
      reader.skip(wire);
      end = reader.pos;
      reader.pos = start;
    }
    if (end > limit)
      throw damaged(start, `a field needs ${end - start} bytes, but ${Math.max(limit - start, 0)} are left`);
    return end;
  }

  private scalar(kind: Kind, end: number, isKept: boolean): unknown {
    const { reader } = this;
    if (kind === "integer") return isKept ? readInteger(reader) : reader.readVarint();
    if (kind === "float") return reader.readFloat();
    const start = reader.pos;
    reader.pos = end;
    if (!isKept) return undefined;
    if (kind === "span") return partOf(this.input.whole, start, end - start);
    const bytes = reader.buf.subarray(start, end);
    return kind === "string" ? this.text.decode(bytes) : bytes;
  }
}

/** The message that `source` holds. Absent fields are undefined, lists too. */
export function decodeMessage(source: Uint8Array | Span, schema: Schema): unknown {
  const input = new Input(source);
  const { bytes } = input;
  const reader = new PbfReader(bytes);
  try {
    // Counting builds nothing, so a file with too many fields is refused before it has filled the heap.
    if (bytes.length > MAX_FIELDS) new Decoder(reader, input).fill(undefined, schema, bytes.length, 0);
    reader.pos = 0;
    return new Decoder(reader, input).fill({}, schema, bytes.length, 0);
  } catch (cause) {
    throw cause instanceof NdError ? cause : damaged(Math.min(reader.pos, bytes.length), messageOf(cause));
  }
}
