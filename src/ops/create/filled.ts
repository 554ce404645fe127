// Arrays of one value, or of none yet.
import { checkNoMore, checkOptions } from "../../checks.js";
import { checkDType, type Scalar, TYPES } from "../../dtype.js";
import { checkOrder, checkShape, type Integer } from "../../layout/layout.js";
import { type CreateOptions, createFull } from "../../ndarray/create.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { generate } from "./generate.js";

/** A new array of ones, float64 by default. */
export function ones(shape: readonly Integer[] | Integer, options: CreateOptions = {}, ...extra: []): NDArray {
  checkNoMore("ones", extra);
  return createFull("ones", shape, 1, options, TYPES.float64);
}

function createEmpty(caller: string, shape: unknown, options: CreateOptions): NDArray {
  const { dtype = "float64", order = "c" } = checkOptions(caller, options, ["dtype", "order"]);
  const result = packed(checkDType(caller, dtype), checkShape(caller, shape), checkOrder(caller, order));
  return generate(caller, result, () => {});
}

/** A new array whose elements are whatever its memory last held; float64 by default. */
export function empty(shape: readonly Integer[] | Integer, options: CreateOptions = {}, ...extra: []): NDArray {
  checkNoMore("empty", extra);
  return createEmpty("empty", shape, options);
}

function optionsLike(caller: string, a: NDArray, options: CreateOptions): CreateOptions {
  checkArray(`${caller}: the array`, a);
  const { dtype = a.dtype, order = a.order } = checkOptions(caller, options, ["dtype", "order"]);
  return { dtype, order };
}

function createLike(caller: string, a: NDArray, value: Scalar, options: CreateOptions): NDArray {
  const like = optionsLike(caller, a, options);
  return createFull(caller, a.layout.shape, value, like, a.type);
}

/** `empty` with the shape of `a`, and by default its dtype and order. */
export function emptyLike(a: NDArray, options: CreateOptions = {}, ...extra: []): NDArray {
  checkNoMore("emptyLike", extra);
  const like = optionsLike("emptyLike", a, options);
  return createEmpty("emptyLike", a.layout.shape, like);
}

/** `zeros` with the shape of `a`, and by default its dtype and order. */
export function zerosLike(a: NDArray, options: CreateOptions = {}, ...extra: []): NDArray {
  checkNoMore("zerosLike", extra);
  return createLike("zerosLike", a, 0, options);
}

/** `ones` with the shape of `a`, and by default its dtype and order. */
export function onesLike(a: NDArray, options: CreateOptions = {}, ...extra: []): NDArray {
  checkNoMore("onesLike", extra);
  return createLike("onesLike", a, 1, options);
}

/** `full` with the shape of `a`, and by default its dtype and order. */
export function fullLike(a: NDArray, value: Scalar, options: CreateOptions = {}, ...extra: []): NDArray {
  checkNoMore("fullLike", extra);
  return createLike("fullLike", a, value, options);
}
