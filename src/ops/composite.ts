// What functions that are plain code over others have in common.
import { checkNoMore } from "../checks.js";
import { checkDType, checkReal, TYPES, type TypeInfo } from "../dtype.js";
import { type ErrorCode, NdError } from "../errors.js";
import { conflictError, type Layout, packedLayout, showShape } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { withArray, withArrays } from "../ndarray/arguments.js";
import { isList } from "../ndarray/create.js";
import { apply, NDArray, type Op } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { copyRegion, exportRegion, withTemporary } from "../ndarray/transfer.js";
import { any } from "./reduce/extremes.js";

/** @internal Runs `body` in a scope, on the named arguments as arrays, which must be real. */
export function composite<T>(caller: string, named: Record<string, unknown>, body: (...arrays: NDArray[]) => T): T {
  return complexComposite(caller, named, (...arrays) => {
    for (const { type } of arrays) checkReal(caller, type);
    return body(...arrays);
  });
}

/** @internal As `composite`, for a function that takes complex arrays too. */
export function complexComposite<T>(
  caller: string,
  named: Record<string, unknown>,
  body: (...arrays: NDArray[]) => T,
): T {
  return scope(() => withArrays(caller, named, body));
}

/** @internal An argument as a real array that the current scope owns. */
export function arrayOf(what: string, value: unknown): NDArray {
  return withArray(what, value, (given) => {
    checkReal(what, given.type);
    return given.slice();
  });
}

/** @internal Tells an optional array from the options that may stand in its place. */
export function splitOptional<Options>(caller: string, second: unknown, third: unknown): [unknown, Options] {
  if (second === undefined || second instanceof NDArray || isList(second)) {
    return [second, (third === undefined ? {} : third) as Options];
  }
  checkNoMore(caller, [third]);
  return [undefined, second as Options];
}

/** @internal `a` itself if it has that dtype already. */
export function asType(a: NDArray, type: TypeInfo): NDArray {
  return a.type === type ? a : a.astype(type.name);
}

/** @internal A view of a range of one axis. */
export function sliceAlong(a: NDArray, axis: number, range: string | number): NDArray {
  return a.slice(...Array<string>(axis).fill(":"), range);
}

/** @internal A vector as a view that broadcasts along one of `rank` axes. */
export function layAlong(vector: NDArray, axis: number, rank: number): NDArray {
  return vector.slice(...Array<string | null>(rank).fill(null).with(axis, ":"));
}

/** @internal Refuses anything but a vector, and one of another `length` than is given. */
export function checkVector(what: string, { shape }: Layout, length?: number): void {
  if (shape.length !== 1) throw new NdError("shape", `${what} must have one axis, got shape ${showShape(shape)}`);
  if (length === undefined || shape[0] === length) return;
  throw conflictError(`${what} must have ${length} elements, got ${shape[0]}`, length, shape[0]);
}

/** Gives nothing, and throws if its input is true. */
const refusal: Op<{ readonly code: ErrorCode; readonly reason: string }> = {
  name: "refusal",
  checksElements: true,
  rule: () => packed(TYPES.bool, [0]),
  kernel({ caller, inputs: [isWrong], params }) {
    if (exportRegion(isWrong)[0]) throw new NdError(params.code, `${caller}: ${params.reason}`);
  },
};

/** @internal Throws if an element of `mask` is true, without ending a graph's plan as reading it would. */
export function refuseAny(caller: string, mask: NDArray, reason: string, code: ErrorCode = "argument"): void {
  using isWrong = any(mask);
  apply(caller, refusal, [isWrong], { code, reason }).dispose();
}

/** @internal Lends a kernel the address of the elements, packed in row-major order as `type`. */
export function withPacked(source: Region, type: TypeInfo, use: (address: number) => void): void {
  if (source.type === type && source.layout.isPackedIn("c")) use(source.address);
  else {
    withTemporary(type, packedLayout(source.layout.shape), (copy) => {
      copyRegion("astype", copy, source);
      use(copy.address);
    });
  }
}

/** @internal The option `dtype` of a function that gives only floats, and float64 by default. */
export function checkFloatDType(caller: string, dtype: unknown = "float64"): TypeInfo {
  const type = checkDType(caller, dtype);
  if (type.kind !== "float") throw new NdError("dtype", `${caller}: the dtype must be a float, got ${type.name}`);
  return type;
}
