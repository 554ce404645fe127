// Arrays of one value, or of none yet.
import { checkNoMore, checkOptions } from "../../checks.js";
import { ALL_DTYPES, type Complex, checkDType, type DType, type Scalar, TYPES } from "../../dtype.js";
import { checkOrder, checkShape, type Integer } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import { type ArrayData, type CreateOptions, createFull } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed, type Typed } from "../../ndarray/op.js";

/** A new array of ones, float64 by default. */
export function ones<D extends DType = "float64">(
  shape: readonly Integer[] | Integer,
  options: CreateOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("ones", extra);
  return createFull("ones", shape, 1, options, TYPES.float64);
}

const emptyOp: Op<Typed> = { name: "empty", dtypes: ALL_DTYPES, rule: ({ params }) => params, kernel() {} };

function createEmpty(caller: string, shape: unknown, options: CreateOptions): NDArray {
  const { dtype = "float64", order = "c" } = checkOptions(caller, options, ["dtype", "order"]);
  const result = packed(checkDType(caller, dtype), checkShape(caller, shape), checkOrder(caller, order));
  return apply(caller, emptyOp, [], result);
}

/** A new array whose elements are whatever its memory last held; float64 by default. */
export function empty<D extends DType = "float64">(
  shape: readonly Integer[] | Integer,
  options: CreateOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("empty", extra);
  return createEmpty("empty", shape, options);
}

function optionsLike(caller: string, a: NDArray, options: CreateOptions): CreateOptions {
  const { dtype = a.dtype, order = a.order } = checkOptions(caller, options, ["dtype", "order"]);
  return { dtype, order };
}

function createLike(caller: string, a: ArrayData, value: Scalar | Complex, options: CreateOptions): NDArray {
  return withArray(`${caller}: the array`, a, (a) =>
    createFull(caller, a.layout.shape, value, optionsLike(caller, a, options), a.type),
  );
}

/** `empty` with the shape of `a`, and by default its dtype and order. */
export function emptyLike<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: CreateOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("emptyLike", extra);
  return withArray("emptyLike: the array", a, (a) =>
    createEmpty("emptyLike", a.layout.shape, optionsLike("emptyLike", a, options)),
  );
}

/** `zeros` with the shape of `a`, and by default its dtype and order. */
export function zerosLike<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: CreateOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("zerosLike", extra);
  return createLike("zerosLike", a, 0, options);
}

/** `ones` with the shape of `a`, and by default its dtype and order. */
export function onesLike<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: CreateOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("onesLike", extra);
  return createLike("onesLike", a, 1, options);
}

/** `full` with the shape of `a`, and by default its dtype and order. */
export function fullLike<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  value: Scalar | Complex,
  options: CreateOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("fullLike", extra);
  return createLike("fullLike", a, value, options);
}
