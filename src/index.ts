export type { DType, Scalar, TypedArray } from "./dtype.js";
export { type ErrorCode, NdError } from "./errors.js";
export type { Source } from "./io/source.js";
export type { Order } from "./layout/layout.js";
export type { SliceSpec } from "./layout/views.js";
export { type ArrayData, type ArrayOptions, array, type CreateOptions, copyTo, full, zeros } from "./ndarray/create.js";
export { NDArray, type Nested } from "./ndarray/ndarray.js";
export { scope } from "./ndarray/scope.js";
export {
  type Configuration,
  configure,
  info,
  type MemoryInfo,
  memory,
  type RuntimeInfo,
  shutdown,
} from "./runtime/runtime.js";
