// ONNX's tensors and types as arrays and dtypes.
import { type DType, TYPES, type TypedArray, type TypeInfo } from "../dtype.js";
import { NdError, show } from "../errors.js";
import type { Port } from "../graph/signature.js";
import { checkShape, packedLayout, showShape, sizeOf } from "../layout/layout.js";
import { createFilled, type NDArray } from "../ndarray/ndarray.js";
import { packed, type Typed } from "../ndarray/op.js";
import { type NarrowType, narrowTypeOf, widenInto } from "./narrow.js";
import { type Integer, varintsIn } from "./protobuf.js";
import { containersOf, type TensorProto, tensorTypeOf, type ValueInfoProto } from "./schema.js";
import { memoryOf, type Span, spanOfBytes } from "./span.js";

/** By their codes. Those that are not dtypes are here for messages. */
const TYPE_NAMES =
  `undefined float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64
  complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2`.split(
    /\s+/,
  );

export function typeNameOf(code: Integer = 0): string {
  return TYPE_NAMES[Number(code)] ?? `number ${code}`;
}

export function isSupportedType(code: Integer | undefined): boolean {
  const name = typeNameOf(code);
  return (Object.hasOwn(TYPES, name) && !name.startsWith("complex")) || narrowTypeOf(code) !== undefined;
}

/** For a narrow type, the dtype that holds it. */
export function typeOfCode(code: Integer | undefined): TypeInfo {
  const name = typeNameOf(code);
  if (!isSupportedType(code)) throw new NdError("unsupported", `the element type ${name} is not supported`);
  return narrowTypeOf(code)?.holder ?? TYPES[name as DType];
}

/** The declared shape of a graph's input or output. Exporters also write an open extent as -1. */
export function declaredShapeOf(info: ValueInfoProto): Port["shape"] {
  const shape = tensorTypeOf(info)?.shape;
  return shape && (shape.dims ?? []).map(({ extent = -1, name }) => (extent >= 0 ? Number(extent) : name || null));
}

export function portOf(info: ValueInfoProto): Port {
  const code = tensorTypeOf(info)?.dataType;
  const dtype = code ? typeOfCode(code).name : undefined;
  return { name: info.name ?? "", dtype, shape: declaredShapeOf(info), ...containersOf(info) };
}

function bitsOf(code: Integer | undefined): number {
  return narrowTypeOf(code)?.bits ?? typeOfCode(code).bytes * 8;
}

/** Of its raw data. */
export function byteLengthOf({ dims = [], dataType }: TensorProto): number {
  return Math.ceil((sizeOf(dims.map(Number)) * bitsOf(dataType)) / 8);
}

/** By their bytes. A negative integer wraps to the same bits. */
const UNSIGNED: Readonly<Record<number, new (buffer: ArrayBuffer, offset: number, length: number) => TypedArray>> = {
  1: Uint8Array,
  2: Uint16Array,
  4: Uint32Array,
  8: BigUint64Array,
};

function countVarints(pieces: readonly Uint8Array[]): number {
  return pieces.reduce((total, piece) => piece.reduce((count, byte) => count + (byte < 0x80 ? 1 : 0), total), 0);
}

/** A tensor's elements as the bytes that its raw data would be, whichever field holds them. */
interface StoredData {
  readonly length: number;
  readAll(target: Uint8Array): void;
}

function ofSpans(spans: readonly Span[]): StoredData {
  return {
    length: spans.reduce((sum, { length }) => sum + length, 0),
    readAll(target) {
      let next = 0;
      for (const span of spans) {
        span.read(target.subarray(next, next + span.length), 0);
        next += span.length;
      }
    },
  };
}

/** `unit` is what one varint stands for. A float16 is stored as its bits, and elements of 4 or 2 bits a byte at a time. */
function storedDataOf({ rawData, fixedData = [], varintData = [] }: TensorProto, unit: TypeInfo): StoredData {
  if (rawData) return ofSpans([rawData]);
  if (unit === TYPES.float32 || unit === TYPES.float64) return ofSpans(fixedData.map(spanOfBytes));
  const count = countVarints(varintData);
  return {
    length: count * unit.bytes,
    readAll({ buffer, byteOffset }) {
      const elements = new UNSIGNED[unit.bytes](buffer as ArrayBuffer, byteOffset, count);
      let next = 0;
      for (const value of varintsIn(varintData)) elements[next++] = unit.bytes === 8 ? BigInt(value) : Number(value);
    },
  };
}

/** Checks a tensor, and gives a function that reads it, so that weights enter linear memory only when they are needed. */
export function tensorReader(tensor: TensorProto): () => NDArray {
  const what = `the tensor ${show(tensor.name ?? "")}`;
  const type = typeOfCode(tensor.dataType);
  const dims = (tensor.dims ?? []).map(Number);
  if (!dims.every((extent) => Number.isSafeInteger(extent) && extent >= 0)) {
    throw new NdError("format", `${what} has the shape ${show(dims)}`);
  }
  const layout = packedLayout(checkShape(what, dims));
  const narrow = narrowTypeOf(tensor.dataType);
  const stored = storedDataOf(tensor, narrow ? TYPES[narrow.bits === 16 ? "uint16" : "uint8"] : type);
  if (stored.length !== byteLengthOf(tensor)) {
    const count = `${(stored.length * 8) / bitsOf(tensor.dataType)} ${typeNameOf(tensor.dataType)} elements`;
    throw new NdError("format", `${what} has shape ${showShape(dims)}, but data for ${count}`);
  }
  return () => createFilled(type, layout, (array) => fill(array, stored, narrow));
}

/** The raw data of a tensor that has been checked, if they are the very bytes of its array. */
export function rawElementsOf({ dims = [], dataType, rawData }: TensorProto): [Typed, Span] | undefined {
  const type = typeOfCode(dataType);
  if (!rawData || narrowTypeOf(dataType) || type === TYPES.bool) return undefined;
  return [packed(type, dims.map(Number)), rawData];
}

function fill(array: NDArray, stored: StoredData, narrow: NarrowType | undefined): void {
  const target = memoryOf(array);
  const bytes = narrow ? new Uint8Array(stored.length) : target;
  stored.readAll(bytes);
  if (narrow) widenInto(target, bytes, narrow);
  // Kernels rely on true being 1.
  if (array.type === TYPES.bool) target.set(target.map(Math.sign));
}
