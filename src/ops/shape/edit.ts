// Copies with slices added or taken out.

import { Access } from "../../../assembly/abi/indexing.js";
import { checkChoice, checkNoMore, checkOptions } from "../../checks.js";
import { castsWithinKind, isScalar } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkIndex, type Integer } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import { type ArrayData, array, full } from "../../ndarray/create.js";
import type { DTypeOf, Promote } from "../../ndarray/dtype-of.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { checkVector } from "../arguments.js";
import { complexComposite, sliceAlong } from "../composite.js";
import { arange } from "../create/ranges.js";
import { argsort } from "../order/sort.js";
import { resultType } from "../promote.js";
import { withRank } from "./arrange.js";
import { alongAxis } from "./flatten.js";
import { gather, scatter } from "./gather.js";
import { type Indices, numbersOf, withIntegers } from "./indices.js";
import { concatenate } from "./join.js";
import { flatnonzero } from "./mask.js";
import { SLICES } from "./selection.js";
import { broadcastTo, moveaxis } from "./views.js";

/** Options of `append`, `insert` and `delete`. */
export interface EditOptions {
  /** The axis to change. With `null`, the default, the elements are taken in row-major order, as one axis. */
  axis?: Integer | null;
}

/** Lends `use` the array along its axis, and the indices as numbers with their rank, inside a scope. */
function editing(
  caller: string,
  given: unknown,
  indices: Indices,
  options: EditOptions,
  use: (a: NDArray, axis: number, places: Float64Array, rank: number) => NDArray,
): NDArray {
  const { axis = null } = checkOptions(caller, options, ["axis"]);
  const [places, rank] =
    typeof indices === "number" && Number.isInteger(indices)
      ? [Float64Array.of(indices), 0]
      : withIntegers(`${caller}: the indices`, indices, (integers) => [numbersOf(integers), integers.ndim] as const);
  return complexComposite(caller, { "the array": given }, (whole) =>
    alongAxis(caller, whole, axis, (a, along) => use(a, along, places, rank)),
  );
}

/** A copy with `values` joined to its end. One number takes the array's dtype, as it does in arithmetic. */
export function append<A extends ArrayData, B extends ArrayData>(
  a: A,
  values: B,
  options: EditOptions = {},
  ...extra: []
): NDArray<Promote<A, B>> {
  checkNoMore("append", extra);
  const { axis = null } = checkOptions("append", options, ["axis"]);
  return complexComposite("append", { a, values }, (start, given): NDArray => {
    const end = isScalar(values) ? array(values, { dtype: resultType([start, values]).name }) : given;
    return concatenate([start, end], { axis });
  });
}

/** The values in the array's dtype. Plain ones may be whole numbers for an array of integers. Call it inside a scope. */
function insertedValues(a: NDArray, values: ArrayData): NDArray {
  return withArray("insert: the values", values, (given) => {
    const isPlain = !(values instanceof NDArray);
    const isInteger = a.type.kind.endsWith("int");
    if (isPlain && isInteger && numbersOf(given).every(Number.isInteger)) {
      return array(values, { dtype: a.dtype });
    }
    if (castsWithinKind(given.type, a.type)) return given.astype(a.dtype);
    throw new NdError("dtype", `insert: an array of ${a.dtype} cannot hold values of ${given.dtype}`);
  });
}

/** For each slice of the result, which it is of the array's `extent` slices and then the inserted ones. */
function mergedOrder(extent: number, places: Float64Array): NDArray {
  // A new slice lies half a place before its index, and a stable sort keeps those of one index in turn.
  return argsort(concatenate([arange(extent), places.map((place) => place - 0.5)]));
}

/**
 * A copy with `values` inserted before each of `indices` along an axis. `values` broadcasts to one slice for each
 * index. At a single index, any number of slices can be inserted.
 */
export function insert<A extends ArrayData>(
  a: A,
  indices: Indices,
  values: ArrayData,
  options: EditOptions = {},
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("insert", extra);
  return editing("insert", a, indices, options, (source, axis, given, rank) => {
    const { shape } = source.layout;
    if (rank > 1) throw new NdError("shape", `insert: the indices must have at most one axis, got ${rank}`);
    const places = given.map((index) => (index === shape[axis] ? index : checkIndex("insert", index, shape, axis)));
    const lifted = withRank(insertedValues(source, values), shape.length);
    // One index, not in a list, stands for a whole slice: the values then list such slices along their first axis.
    const slices = rank === 0 ? moveaxis(lifted, 0, axis) : lifted;
    const count = places.length === 1 ? slices.layout.shape[axis] : places.length;
    const added = broadcastTo(slices, shape.with(axis, count));
    if (places.length !== 1) {
      const joined = concatenate([source, added], { axis });
      return gather("insert", joined, mergedOrder(shape[axis], places), { selector: SLICES, axis });
    }
    const [before, after] = [`:${places[0]}`, `${places[0]}:`].map((range) => sliceAlong(source, axis, range));
    return concatenate([before, added, after], { axis });
  });
}

/** A copy without the slices at `indices`. Negative ones count from the end. */
export function remove<A extends ArrayData>(
  a: A,
  indices: Indices,
  options: EditOptions = {},
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("delete", extra);
  return editing("delete", a, indices, options, (source, axis, given) => {
    const { shape } = source.layout;
    const places = given.map((index) => checkIndex("delete", index, shape, axis));
    if (places.length === 1) {
      const parts = [`:${places[0]}`, `${places[0] + 1}:`].map((range) => sliceAlong(source, axis, range));
      return concatenate(parts, { axis });
    }
    const isKept = scatter("delete", Access.Put, full(shape[axis], true), array(places), array(false), {
      selector: SLICES,
      axis: 0,
    });
    return gather("delete", source, flatnonzero(isKept), { selector: SLICES, axis });
  });
}

/** It looks at ever longer beginnings, so its time follows the zeros and not the whole vector. */
function leadingZeros(vector: NDArray): number {
  for (let length = 256; ; length *= 8) {
    using beginning = vector.slice(`:${length}`);
    using places = flatnonzero(beginning);
    if (places.size > 0) return Number(places.get(0));
    if (length >= vector.size) return vector.size;
  }
}

/** A view of a vector without the zeros at its front (`"f"`), its back (`"b"`) or, by default, both. */
export function trimZeros<A extends ArrayData>(
  a: A,
  options: { trim?: "fb" | "f" | "b" } = {},
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("trimZeros", extra);
  const { trim = "fb" } = checkOptions("trimZeros", options, ["trim"]);
  checkChoice("trimZeros: trim", trim, ["fb", "f", "b"]);
  return withArray("trimZeros: the array", a, (vector): NDArray => {
    checkVector("trimZeros: the array", vector.layout);
    using reversed = vector.slice("::-1");
    const start = trim === "b" ? 0 : leadingZeros(vector);
    return vector.slice(`${start}:${vector.size - (trim === "f" ? 0 : leadingZeros(reversed))}`);
  });
}
