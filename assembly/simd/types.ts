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

/** The bytes in one element of a `TypeCode`. */
export function widthOfType(type: i32): usize {
  switch (type) {
    case TypeCode.Float64:
    case TypeCode.Int64:
    case TypeCode.Uint64:
      return 8;
    case TypeCode.Float32:
    case TypeCode.Int32:
    case TypeCode.Uint32:
      return 4;
    case TypeCode.Float16:
    case TypeCode.Int16:
    case TypeCode.Uint16:
      return 2;
    default:
      return 1;
  }
}

/** The `TypeCode` of `f32` or `f64`. */
// @inline
export function floatTypeOf<T>(): i32 {
  return sizeof<T>() === 8 ? TypeCode.Float64 : TypeCode.Float32;
}
