// The element types of tensors, and the arrays that hold them.
import { TYPES, type TypedArray, typeOfTypedArray } from "../dtype.js";
import { NdError, show } from "../errors.js";

/** What holds the elements of each type. A byte holds two 4-bit elements, the first in its low half. */
export interface DataTypeMap {
  /** 32-bit floats. */
  float32: Float32Array;
  /** 64-bit floats. */
  float64: Float64Array;
  /** A `Float16Array` where the host has that class, and elsewhere the bits. */
  float16: Uint16Array;
  /** Signed bytes. */
  int8: Int8Array;
  /** Signed 16-bit integers. */
  int16: Int16Array;
  /** Signed 32-bit integers. */
  int32: Int32Array;
  /** Signed 64-bit integers. */
  int64: BigInt64Array;
  /** Bytes. */
  uint8: Uint8Array;
  /** Unsigned 16-bit integers. */
  uint16: Uint16Array;
  /** Unsigned 32-bit integers. */
  uint32: Uint32Array;
  /** Unsigned 64-bit integers. */
  uint64: BigUint64Array;
  /** Zeros and ones. */
  bool: Uint8Array;
  /** Pairs of signed 4-bit integers. */
  int4: Int8Array;
  /** Pairs of unsigned 4-bit integers. */
  uint4: Uint8Array;
  /** Text, which no model here takes. */
  string: string[];
}

/** The type of a tensor's elements. */
export type TensorType = keyof DataTypeMap;

/** The elements of a tensor of any type. */
export type TensorData = DataTypeMap[TensorType];

/** One element of a tensor. */
export type ElementOfTensor<T extends TensorType> = T extends "string"
  ? string
  : T extends "bool"
    ? boolean
    : T extends "int64" | "uint64"
      ? bigint
      : number;

interface Container {
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
  from(values: readonly unknown[]): TypedArray;
  readonly name: string;
}

/** @internal */
export function isFourBit(type: string): boolean {
  return type === "int4" || type === "uint4";
}

/** `Float16Array` is looked up at each use, since a program may bring its own after this module has loaded. */
function containerOf(type: unknown): Container {
  if (type === "float16") return (globalThis as { Float16Array?: Container }).Float16Array ?? Uint16Array;
  if (type === "int4" || type === "uint4") return Uint8Array;
  const info = typeof type === "string" && Object.hasOwn(TYPES, type) ? TYPES[type as "bool"] : undefined;
  if (info === undefined || info.kind === "complex") throw new NdError("dtype", `Tensor: unknown type ${show(type)}`);
  return info.Container as unknown as Container;
}

/** @internal The same bytes in the class that a tensor of `type` shows them in. */
export function viewAs(type: TensorType, bits: TypedArray): TypedArray {
  const Container = containerOf(type);
  return bits instanceof Container ? bits : new Container(bits.buffer, bits.byteOffset, (bits as TypedArray).length);
}

/** @internal The type of a tensor that is made from `data` alone. */
export function inferType(data: unknown): TensorType {
  const first = Array.isArray(data) ? typeof data[0] : undefined;
  if (first === "string") return "string";
  if (first === "boolean") return "bool";
  const type = typeOfTypedArray(data);
  if (type !== undefined) return type.name as TensorType;
  throw new NdError("argument", `Tensor: cannot tell the type of ${show(data)}; give it first, as in "float32"`);
}

function fromList(type: TensorType, list: readonly unknown[]): TypedArray {
  const Container = containerOf(type);
  if (isFourBit(type) || (type === "float16" && Container === Uint16Array)) {
    throw new NdError("dtype", `Tensor: ${type} cannot be made from a list; give its bits in a ${Container.name}`);
  }
  return Container.from(type === "int64" || type === "uint64" ? list.map((value) => BigInt(value as number)) : list);
}

/** @internal Whether `data` is a typed array, of any realm, in which the elements of `type` may lie. */
export function holds(type: TensorType, data: unknown): data is TypedArray {
  if (data instanceof containerOf(type)) return true;
  const found = typeOfTypedArray(data)?.name;
  if (type === "float16") return found === "float16" || found === "uint16";
  if (data instanceof Uint8ClampedArray) return type === "uint8";
  if (type === "bool" || isFourBit(type)) return found === "uint8" || (type === "int4" && found === "int8");
  return found === type;
}

/** @internal What a tensor of `type` keeps of `data`: the very array, if that is of the right class. */
export function checkData(type: TensorType, data: unknown): TensorData {
  if (type === "string") {
    if (Array.isArray(data)) return data;
    throw new NdError("dtype", `Tensor: the data of a string tensor must be a list, got ${show(data)}`);
  }
  if (Array.isArray(data)) return fromList(type, data);
  if (!holds(type, data))
    throw new NdError("dtype", `Tensor: the data of ${type} must be a ${containerOf(type).name}, got ${show(data)}`);
  if (data instanceof Uint8ClampedArray) return new Uint8Array(data);
  return type === "float16" ? viewAs(type, data) : data;
}

/** @internal The number of elements that `dims` gives, which `length` places of data must hold. */
export function checkSize(caller: string, type: TensorType, dims: unknown, length: number): number {
  if (!Array.isArray(dims) || !dims.every((extent) => Number.isSafeInteger(extent) && extent >= 0)) {
    throw new NdError("shape", `${caller}: dims must be a list of integers of at least 0, got ${show(dims)}`);
  }
  const size: number = dims.reduce((product, extent) => product * extent, 1);
  if (length === (isFourBit(type) ? Math.ceil(size / 2) : size)) return size;
  throw new NdError("shape", `${caller}: dims ${show(dims)} have ${size} elements, but the data has length ${length}`);
}
