import { TypeCode } from "../assembly/abi/core.js";
import { NdError, show } from "./errors.js";

/** The typed array that holds each dtype's memory. */
interface Containers<Memory extends ArrayBufferLike = ArrayBufferLike> {
  float64: Float64Array<Memory>;
  float32: Float32Array<Memory>;
  float16: Uint16Array<Memory>;
  int64: BigInt64Array<Memory>;
  int32: Int32Array<Memory>;
  int16: Int16Array<Memory>;
  int8: Int8Array<Memory>;
  uint64: BigUint64Array<Memory>;
  uint32: Uint32Array<Memory>;
  uint16: Uint16Array<Memory>;
  uint8: Uint8Array<Memory>;
  bool: Uint8Array<Memory>;
}

/** The type of an array's elements. */
export type DType = RealDType;

/** The dtypes of real numbers and truth values. */
export type RealDType =
  FloatDType | "int64" | "int32" | "int16" | "int8" | "uint64" | "uint32" | "uint16" | "uint8" | "bool";

/** The dtypes of real numbers with a fraction. */
export type FloatDType = "float64" | "float32" | "float16";

/** `D`, except that an array of which the compiler knows nothing is presumed to be real. */
export type Presumed<D> = DType extends D ? RealDType : D;

/** Any typed array that can hold an array's elements. */
export type TypedArray = Containers[DType];

/** One element: 64-bit integers are `bigint`, and `bool` is `boolean`. */
export type Scalar = number | bigint | boolean;

// `NDArray` uses its dtype only through the conditional types below, which the compiler relates in both directions.
// So an array of unknown dtype passes for one of any dtype, while two dtypes that are known to differ do not mix.

/** The name of a dtype, as `dtype` gives it. */
export type NameOf<D> = D extends infer Name extends DType ? Name : never;

/** One element of a dtype, as `item` gives it. */
export type ElementOf<D> = [D] extends [infer Name] ? ElementFor<Presumed<Name>> : never;

type ElementFor<D> = D extends "bool" ? boolean : D extends "int64" | "uint64" ? bigint : number;

/** The typed array over a dtype's memory, as `data` gives it. */
export type DataOf<D> = D extends infer Name extends DType ? Containers[Name] : never;

/** The typed array that `toTypedArray` gives for a dtype. */
export type TypedArrayOf<D> = [D] extends [infer Name extends DType]
  ? Listable<Containers<ArrayBuffer>[Name extends "float16" ? "float32" : Name]>
  : never;

/** `Array.from` finds no element type for a typed array that may hold numbers or bigints, unless it is told. */
type Listable<T> = [T] extends [Iterable<number>] | [Iterable<bigint>] ? T : T & Iterable<number | bigint>;

interface ContainerClass {
  new (length: number): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

export interface TypeInfo {
  readonly name: DType;
  readonly code: TypeCode;
  readonly kind: "float" | "int" | "uint" | "bool";
  readonly bytes: number;
  readonly Container: ContainerClass;
}

function row(name: DType, code: TypeCode, kind: TypeInfo["kind"], Container: ContainerClass): TypeInfo {
  return { name, code, kind, bytes: Container.BYTES_PER_ELEMENT, Container };
}

export const TYPES: Readonly<Record<DType, TypeInfo>> = {
  float64: row("float64", TypeCode.Float64, "float", Float64Array),
  float32: row("float32", TypeCode.Float32, "float", Float32Array),
  float16: row("float16", TypeCode.Float16, "float", Uint16Array),
  int64: row("int64", TypeCode.Int64, "int", BigInt64Array),
  int32: row("int32", TypeCode.Int32, "int", Int32Array),
  int16: row("int16", TypeCode.Int16, "int", Int16Array),
  int8: row("int8", TypeCode.Int8, "int", Int8Array),
  uint64: row("uint64", TypeCode.Uint64, "uint", BigUint64Array),
  uint32: row("uint32", TypeCode.Uint32, "uint", Uint32Array),
  uint16: row("uint16", TypeCode.Uint16, "uint", Uint16Array),
  uint8: row("uint8", TypeCode.Uint8, "uint", Uint8Array),
  bool: row("bool", TypeCode.Bool, "bool", Uint8Array),
};

export function checkDType(caller: string, dtype: unknown): TypeInfo {
  if (typeof dtype === "string" && Object.hasOwn(TYPES, dtype)) return TYPES[dtype as DType];
  throw new NdError(
    "dtype",
    `${caller}: unknown dtype ${show(dtype)}; the dtypes are ${Object.keys(TYPES).join(", ")}`,
  );
}

/** The dtype of a typed array from any realm, or undefined for anything else. */
export function typeOfTypedArray(value: unknown): TypeInfo | undefined {
  if (!ArrayBuffer.isView(value)) return undefined;
  const dtype = (value as TypedArray)[Symbol.toStringTag].replace(/^Big|(Clamped)?Array$/g, "").toLowerCase();
  return TYPES[dtype as DType];
}

export function isScalar(value: unknown): value is Scalar {
  return typeof value === "number" || typeof value === "bigint" || typeof value === "boolean";
}

/** The dtype that a JavaScript value has by default. */
export function typeOfScalar(value: Scalar): TypeInfo {
  if (typeof value === "boolean") return TYPES.bool;
  if (typeof value === "bigint") return value < 2n ** 63n ? TYPES.int64 : TYPES.uint64;
  return TYPES.float64;
}

/** False only for a value outside the range of an integer dtype. */
export function fitsType(value: Scalar, type: TypeInfo): boolean {
  if (type.kind === "float" || type.kind === "bool" || typeof value === "boolean") return true;
  const end = 2 ** (type.bytes * 8 - (type.kind === "int" ? 1 : 0));
  return value < end && value >= (type.kind === "int" ? -end : 0);
}

/**
 * A caller's value as the number or bigint that `type` stores. As in NumPy 2, an integer dtype drops a fraction but
 * refuses what is out of its range, where a typed array would wrap.
 */
export function checkElement(caller: string, value: unknown, type: TypeInfo): number | bigint {
  if (!isScalar(value)) {
    throw new NdError("dtype", `${caller}: an element must be a number, bigint or boolean, got ${show(value)}`);
  }
  if (type.kind === "float") return Number(value);
  if (type.kind === "bool") return Number(Number(value) !== 0);
  const whole = typeof value === "bigint" ? value : Math.trunc(Number(value));
  if (!fitsType(whole, type)) {
    throw new NdError("dtype", `${caller}: ${show(value)} is out of range for ${type.name}`);
  }
  return type.bytes === 8 ? BigInt(whole) : Number(whole);
}

/** A `same_kind` cast may narrow, but never moves down this order. */
export const KIND_ORDER = { bool: 0, uint: 1, int: 2, float: 3 } as const;

/** Whether NumPy's `same_kind` rule allows the cast. */
export function castsWithinKind(from: TypeInfo, to: TypeInfo): boolean {
  return KIND_ORDER[from.kind] <= KIND_ORDER[to.kind];
}
