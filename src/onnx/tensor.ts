// ONNX's tensors and types as arrays and dtypes.
import { type DType, TYPES, type TypeInfo } from "../dtype.js";
import { NdError, show } from "../errors.js";
import type { Port } from "../graph/signature.js";
import { checkShape, packedLayout, showShape, sizeOf } from "../layout/layout.js";
import { createFilled, type NDArray } from "../ndarray/ndarray.js";
import { engine } from "../runtime/runtime.js";
import { type Integer, integersIn } from "./protobuf.js";
import type { TensorProto, ValueInfoProto } from "./schema.js";

/** By their codes. Those that are not dtypes are here for messages. */
const TYPE_NAMES =
  `undefined float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64
  complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2`.split(
    /\s+/,
  );

export function typeNameOf(code: Integer = 0): string {
  return TYPE_NAMES[Number(code)] ?? `number ${code}`;
}

export function isDType(code: Integer | undefined): boolean {
  return Object.hasOwn(TYPES, typeNameOf(code));
}

export function typeOfCode(code: Integer | undefined): TypeInfo {
  const name = typeNameOf(code);
  if (!isDType(code)) throw new NdError("unsupported", `the element type ${name} is not supported`);
  return TYPES[name as DType];
}

/** The declared shape of a graph's input or output. Exporters also write an open extent as -1. */
export function declaredShapeOf({ type }: ValueInfoProto): Port["shape"] {
  const shape = type?.tensor?.shape;
  return shape && (shape.dims ?? []).map(({ extent = -1, name }) => (extent >= 0 ? Number(extent) : name || null));
}

export function portOf(info: ValueInfoProto): Port {
  const { name = "", type } = info;
  const code = type?.tensor?.dataType;
  return { name, dtype: code ? typeOfCode(code).name : undefined, shape: declaredShapeOf(info) };
}

export function byteLengthOf({ dims = [], dataType }: TensorProto): number {
  return sizeOf(dims.map(Number)) * typeOfCode(dataType).bytes;
}

function countVarints(pieces: readonly Uint8Array[]): number {
  return pieces.reduce((total, piece) => piece.reduce((count, byte) => count + (byte < 0x80 ? 1 : 0), total), 0);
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
  const hasFixedField = type === TYPES.float32 || type === TYPES.float64;
  const pieces = tensor.rawData ? [tensor.rawData] : hasFixedField ? (tensor.fixedData ?? []) : undefined;
  const { varintData = [] } = tensor;
  const count = pieces ? pieces.reduce((sum, piece) => sum + piece.length, 0) / type.bytes : countVarints(varintData);
  if (count !== layout.size) {
    throw new NdError("format", `${what} has shape ${showShape(dims)}, but data for ${count} ${type.name} elements`);
  }

  const fill = ({ address }: NDArray): void => {
    const bytes = engine().elements(TYPES.uint8, address, count * type.bytes) as Uint8Array;
    let next = 0;
    if (pieces) {
      for (const piece of pieces) {
        bytes.set(piece, next);
        next += piece.length;
      }
    } else {
      // float16 is stored as its bits, which is what its container holds.
      const elements = engine().elements(type, address, count);
      for (const value of integersIn(varintData)) elements[next++] = type.bytes === 8 ? BigInt(value) : Number(value);
    }
    // Kernels rely on true being 1.
    if (type === TYPES.bool) bytes.set(bytes.map(Math.sign));
  };
  return () => createFilled(type, layout, fill);
}
