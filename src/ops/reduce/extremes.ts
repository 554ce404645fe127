// The least and greatest elements, and where they are.

import { Fold } from "../../../assembly/abi/reduce.js";
import { checkNoMore } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { Layout } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { comparedAs, type ReduceOptions, Reduction } from "./fold.js";

function extreme(caller: string, ofFloats: Fold, ofIntegers: Fold, a: NDArray, options: ReduceOptions): NDArray {
  const reduction = new Reduction(caller, a, options);
  const pass = { fold: a.type.kind === "float" ? ofFloats : ofIntegers, type: comparedAs(a.type) };
  return reduction.produce(a.type, undefined, (destination) => reduction.run(destination, pass));
}

/** The least element, or NaN if there is one. */
export function min(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("min", extra);
  return extreme("min", Fold.Min, Fold.Min, a, options);
}

/** The greatest element, or NaN if there is one. */
export function max(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("max", extra);
  return extreme("max", Fold.Max, Fold.Max, a, options);
}

/** The least element that is not NaN, or NaN if all are. */
export function nanmin(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("nanmin", extra);
  return extreme("nanmin", Fold.NanMin, Fold.Min, a, options);
}

/** The greatest element that is not NaN, or NaN if all are. */
export function nanmax(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("nanmax", extra);
  return extreme("nanmax", Fold.NanMax, Fold.Max, a, options);
}

function truth(caller: string, fold: Fold, a: NDArray, options: ReduceOptions): NDArray {
  const reduction = new Reduction(caller, a, options);
  const type = TYPES.bool;
  return reduction.produce(type, fold === Fold.Min, (destination) => reduction.run(destination, { fold, type }));
}

/** Whether some element is not zero. */
export function any(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("any", extra);
  return truth("any", Fold.Max, a, options);
}

/** Whether no element is zero. */
export function all(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("all", extra);
  return truth("all", Fold.Min, a, options);
}

/** A region of no memory, whose addresses count the reduced elements in row-major order. */
function positionsOf(reduction: Reduction): Region {
  const { shape } = reduction.source.layout;
  const strides = shape.slice();
  for (let axis = shape.length - 1, stride = 1; axis >= 0; axis--) {
    strides[axis] = reduction.reduces(axis) ? stride : 0;
    if (reduction.reduces(axis)) stride *= shape[axis];
  }
  return { address: 0, type: TYPES.uint8, layout: new Layout(shape, strides, "c") };
}

function placeOfExtreme(caller: string, fold: Fold, a: NDArray, options: ReduceOptions): NDArray {
  const reduction = new Reduction(caller, a, options);
  const compared = comparedAs(a.type);
  const type = compared.bytes < 4 ? TYPES.int32 : compared;
  const pass = { fold: Fold.FindFirst, about: fold, type, positions: positionsOf(reduction) };
  return reduction.produce(TYPES.int64, undefined, (destination) => reduction.run(destination, pass));
}

/** The int64 index of the first least element, or of the first NaN. Over several axes it counts in row-major order. */
export function argmin(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("argmin", extra);
  return placeOfExtreme("argmin", Fold.Min, a, options);
}

/** The int64 index of the first greatest element, or of the first NaN. Over several axes it counts in row-major order. */
export function argmax(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("argmax", extra);
  return placeOfExtreme("argmax", Fold.Max, a, options);
}
