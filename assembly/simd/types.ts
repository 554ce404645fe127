// Element types as kernels see them.
import { TypeCode } from "../abi/core";

/** Stands for float16 in generic code. WebAssembly has no such type, so it is only ever loaded and stored. */
@unmanaged
export class f16 {}

// @inline
export function isHalf<T>(): bool {
  return isReference<T>();
}

/** The bytes in one element of `T`. */
// @inline
export function widthOf<T>(): usize {
  return isReference<T>() ? 2 : sizeof<T>();
}

/** Two bits for each `TypeCode` but the widest: the logarithm of its width. */
// biome-ignore format: a table
const WIDTH_LOGS: i32 =
  (3 << (2 * TypeCode.Float64)) | (3 << (2 * TypeCode.Int64)) | (3 << (2 * TypeCode.Uint64)) |
  (3 << (2 * TypeCode.Complex64)) |
  (2 << (2 * TypeCode.Float32)) | (2 << (2 * TypeCode.Int32)) | (2 << (2 * TypeCode.Uint32)) |
  (1 << (2 * TypeCode.Float16)) | (1 << (2 * TypeCode.Int16)) | (1 << (2 * TypeCode.Uint16));

/** The bytes in one element of a `TypeCode`. */
// @inline
export function widthOfType(type: i32): usize {
  return type === TypeCode.Complex128 ? 16 : 1 << ((WIDTH_LOGS >> (2 * type)) & 3);
}

// @inline
export function isComplexType(type: i32): bool {
  return type >= TypeCode.Complex128;
}

/** The `TypeCode` of each part of a complex one. */
// @inline
export function partOfType(type: i32): i32 {
  return type === TypeCode.Complex128 ? TypeCode.Float64 : TypeCode.Float32;
}

/** The `TypeCode` of `f32` or `f64`. */
// @inline
export function floatTypeOf<T>(): i32 {
  return sizeof<T>() === 8 ? TypeCode.Float64 : TypeCode.Float32;
}
