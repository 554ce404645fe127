export * from "./aggregates/index.js";
export * from "./averaging/index.js";
export type {
  Complex,
  ComplexDType,
  DataOf,
  DType,
  DTypeName,
  ElementOf,
  FloatDType,
  RealDType,
  Scalar,
  TypedArray,
  TypedArrayOf,
} from "./dtype.js";
export { type ErrorCode, NdError } from "./errors.js";
export * from "./expr/index.js";
export * from "./graph/index.js";
export * from "./io/index.js";
export type { Integer, Order } from "./layout/layout.js";
export type { SliceSpec } from "./layout/views.js";
export { copyTo } from "./ndarray/copy-to.js";
export { type ArrayData, type ArrayOptions, array, type CreateOptions, full, zeros } from "./ndarray/create.js";
export type {
  CommonOf,
  ComplexOf,
  DTypeOf,
  FloatOf,
  PartOf,
  Promote,
  QuotientOf,
  ReplaceDType,
  SumOf,
} from "./ndarray/dtype-of.js";
export { type Index, NDArray, type Nested } from "./ndarray/ndarray.js";
export { keep, type Resource, scope } from "./ndarray/scope.js";
export * from "./ops/index.js";
export * from "./ops/random/index.js";
export {
  type Configuration,
  configure,
  info,
  type MemoryInfo,
  memory,
  type RuntimeInfo,
  shutdown,
} from "./runtime/runtime.js";
export * from "./sharing/index.js";
export * from "./stash/index.js";
export * from "./transforms/index.js";
