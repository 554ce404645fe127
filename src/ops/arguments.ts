// Checks of the arguments that several families of functions take.
import { checkNoMore } from "../checks.js";
import { checkDType, type TypeInfo } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { checkShape, conflictError, type Integer, type Layout, showShape } from "../layout/layout.js";
import { withEach } from "../ndarray/arguments.js";
import { isList } from "../ndarray/create.js";
import { NDArray } from "../ndarray/ndarray.js";

/** A shape: a list with the length of each axis, or one length for a vector. */
export type ShapeLike = readonly Integer[] | Integer;

/** @internal Lends `use` the one or more arrays that a list stands for. */
export function withList<T>(caller: string, list: unknown, use: (arrays: NDArray[]) => T): T {
  if (!Array.isArray(list) || list.length === 0) {
    throw new NdError("argument", `${caller}: expected a list of one or more arrays, got ${show(list)}`);
  }
  return withEach((place) => `${caller}: item ${place}`, list, use);
}

/** @internal Tells an optional array from the options that may stand in its place. */
export function splitOptional<Options>(caller: string, second: unknown, third: unknown): [unknown, Options] {
  if (second === undefined || second instanceof NDArray || isList(second)) {
    return [second, (third === undefined ? {} : third) as Options];
  }
  checkNoMore(caller, [third]);
  return [undefined, second as Options];
}

/** @internal Refuses anything but a vector, and one of another `length` than is given. */
export function checkVector(what: string, { shape }: Layout, length?: number): void {
  if (shape.length !== 1) throw new NdError("shape", `${what} must have one axis, got shape ${showShape(shape)}`);
  if (length === undefined || shape[0] === length) return;
  throw conflictError(`${what} must have ${length} elements, got ${shape[0]}`, length, shape[0]);
}

/** @internal The shape of a matrix, from the side of a square or from `[rows, columns]`. */
export function checkMatrixSize(caller: string, size: unknown): number[] {
  const shape = checkShape(caller, Array.isArray(size) ? size : [size, size]);
  if (shape.length === 2) return shape;
  throw new NdError("shape", `${caller}: expected a size or [rows, columns], got ${show(size)}`);
}

/** @internal The option `dtype` of a function that gives only floats, and float64 by default. */
export function checkFloatDType(caller: string, dtype: unknown = "float64"): TypeInfo {
  const type = checkDType(caller, dtype);
  if (type.kind !== "float") throw new NdError("dtype", `${caller}: the dtype must be a float, got ${type.name}`);
  return type;
}
