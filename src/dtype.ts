import { TypeCode } from "../assembly/abi/core.js";
import { NdError, show } from "./errors.js";

/** The typed array that holds each dtype's memory. A complex element takes two places in it, the real part first. */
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
  complex128: Float64Array<Memory>;
  complex64: Float32Array<Memory>;
}

/** The type of an array's elements. */
export type DType = RealDType | ComplexDType;

/** The dtypes of complex numbers: pairs of float64, or of float32. */
export type ComplexDType = "complex128" | "complex64";

/** The dtypes of real numbers and truth values. */
export type RealDType =
  FloatDType | "int64" | "int32" | "int16" | "int8" | "uint64" | "uint32" | "uint16" | "uint8" | "bool";

/** The dtypes of real numbers with a fraction. */
export type FloatDType = "float64" | "float32" | "float16";

/** `D`, except that an array of which the compiler knows nothing is presumed to be real. */
export type Presumed<D> = DType extends D ? RealDType : D;

/** Any typed array that can hold an array's elements. */
export type TypedArray =
  | Float64Array
  | Float32Array
  | BigInt64Array
  | Int32Array
  | Int16Array
  | Int8Array
  | BigUint64Array
  | Uint32Array
  | Uint16Array
  | Uint8Array;

/** One element: 64-bit integers are `bigint`, and `bool` is `boolean`. */
export type Scalar = number | bigint | boolean;

// `NDArray` uses its dtype only through the conditional types below, which the compiler relates in both directions.
// So an array of unknown dtype passes for one of any dtype, while two dtypes that are known to differ do not mix.

/** The type of `dtype` on an `NDArray<D>`: `D` itself. */
export type DTypeName<D> = D extends infer Name extends DType ? Name : never;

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

/** One element of `complex64` or `complex128`. */
export interface Complex {
  /** The real part. */
  re: number;
  /** The imaginary part. */
  im: number;
}

interface ContainerClass {
  new (length: number): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
}

export interface TypeInfo {
  readonly name: DType;
  readonly code: TypeCode;
  readonly kind: "float" | "int" | "uint" | "bool" | "complex";
  readonly bytes: number;
  /** The places that one element takes in its `Container`. */
  readonly parts: 1 | 2;
  readonly Container: ContainerClass;
}

function row(name: DType, code: TypeCode, kind: TypeInfo["kind"], Container: ContainerClass): TypeInfo {
  const parts = kind === "complex" ? 2 : 1;
  return { name, code, kind, bytes: parts * Container.BYTES_PER_ELEMENT, parts, Container };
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
  complex128: row("complex128", TypeCode.Complex128, "complex", Float64Array),
  complex64: row("complex64", TypeCode.Complex64, "complex", Float32Array),
};

/** A set of dtypes, with a bit for each code. */
export type DTypeSet = number;

export const ALL_DTYPES: DTypeSet = -1;
export const REAL_DTYPES: DTypeSet = (1 << TypeCode.Complex128) - 1;

export function isAmong(type: TypeInfo, dtypes: DTypeSet): boolean {
  return ((dtypes >> type.code) & 1) === 1;
}

/** The error for a dtype that a function does not take. */
export function unsupportedType(caller: string, type: TypeInfo): NdError {
  const remedy = type.kind === "complex" ? "take real(), imag() or abs() first" : "convert with astype()";
  return new NdError("dtype", `${caller}: ${type.name} is not supported; ${remedy}`);
}

/** For a function that has no meaning for complex numbers, where no op is there to refuse them. */
export function checkReal(caller: string, type: TypeInfo): TypeInfo {
  if (type.kind === "complex") throw unsupportedType(caller, type);
  return type;
}

/** Whether `type` is a float or complex. Only those have fractions, NaN and gradients. */
export function isInexact({ kind }: TypeInfo): boolean {
  return kind === "float" || kind === "complex";
}

/** The dtype of each part of a complex dtype. Any other is its own real part. */
export function partTypeOf(type: TypeInfo): TypeInfo {
  return type === TYPES.complex128 ? TYPES.float64 : type === TYPES.complex64 ? TYPES.float32 : type;
}

/** The smallest complex dtype that NumPy considers to hold `type`. */
export function complexTypeFor(type: TypeInfo): TypeInfo {
  return partTypeOf(type).bytes <= (isInexact(type) ? 4 : 2) ? TYPES.complex64 : TYPES.complex128;
}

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

export function isComplex(value: unknown): value is Complex {
  if (typeof value !== "object" || value === null) return false;
  return typeof (value as Complex).re === "number" && typeof (value as Complex).im === "number";
}

/** The dtype that a JavaScript value has by default. */
export function typeOfScalar(value: Scalar | Complex): TypeInfo {
  if (isComplex(value)) return TYPES.complex128;
  if (typeof value === "boolean") return TYPES.bool;
  if (typeof value === "bigint") return value < 2n ** 63n ? TYPES.int64 : TYPES.uint64;
  return TYPES.float64;
}

/** False only for a value outside the range of an integer dtype. */
export function fitsType(value: Scalar, type: TypeInfo): boolean {
  if (isInexact(type) || type.kind === "bool" || typeof value === "boolean") return true;
  const end = 2 ** (type.bytes * 8 - (type.kind === "int" ? 1 : 0));
  return value < end && value >= (type.kind === "int" ? -end : 0);
}

/**
 * A caller's real value as the number or bigint that `type` stores. As in NumPy 2, an integer dtype drops a fraction but
 * refuses what is out of its range, where a typed array would wrap.
 */
export function checkElement(caller: string, value: unknown, type: TypeInfo): number | bigint {
  if (!isScalar(value)) {
    const expected = type.kind === "complex" ? "a number or { re, im }" : "a number, bigint or boolean";
    const found = isComplex(value) ? "a complex number" : show(value);
    throw new NdError("dtype", `${caller}: an element must be ${expected}, got ${found}`);
  }
  if (isInexact(type)) return Number(value);
  if (type.kind === "bool") return Number(Number(value) !== 0);
  const whole = typeof value === "bigint" ? value : Math.trunc(Number(value));
  if (!fitsType(whole, type)) {
    throw new NdError("dtype", `${caller}: ${show(value)} is out of range for ${type.name}`);
  }
  return type.bytes === 8 ? BigInt(whole) : Number(whole);
}

/** As `checkElement`, for any value: the one number of a real value, or the two of a complex one. */
export function checkParts(caller: string, value: unknown, type: TypeInfo): (number | bigint)[] {
  return type.kind === "complex" && isComplex(value) ? [value.re, value.im] : [checkElement(caller, value, type)];
}

/** Refuses a cast that would drop imaginary parts, of which NumPy only warns. */
export function checkCast(caller: string, from: TypeInfo, to: TypeInfo): TypeInfo {
  if (from.kind !== "complex" || to.kind === "complex" || to.kind === "bool") return to;
  const loss = `a cast from ${from.name} to ${to.name} would drop the imaginary parts`;
  throw new NdError("dtype", `${caller}: ${loss}; take real(), imag() or abs() first`);
}

/** A `same_kind` cast may narrow, but never moves down this order. */
export const KIND_ORDER = { bool: 0, uint: 1, int: 2, float: 3, complex: 4 } as const;

/** Whether NumPy's `same_kind` rule allows the cast. */
export function castsWithinKind(from: TypeInfo, to: TypeInfo): boolean {
  return KIND_ORDER[from.kind] <= KIND_ORDER[to.kind];
}
