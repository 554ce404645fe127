// Indices in other forms: one for each axis, one for the whole array, or a row with a single one in it.

import { Access } from "../../../assembly/abi/indexing.js";
import { checkChoice, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { checkDType, type DType, TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkOrder, checkShape, type Integer, type Order, showShape, sizeOf } from "../../layout/layout.js";
import { broadcastShapes } from "../../layout/views.js";
import { apply } from "../../ndarray/apply.js";
import { full } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import type { ShapeLike } from "../arguments.js";
import { assertionOp } from "../assertion.js";
import { onBehalfOf } from "../behalf.js";
import { arange } from "../create/ranges.js";
import { add, clip, floorDivide, mod, multiply, subtract } from "../elementwise/index.js";
import { scatter } from "./gather.js";
import { extremesOf, type Indices, withIntegers } from "./indices.js";
import { stack } from "./join.js";
import { ELEMENTS } from "./selection.js";
import { broadcastTo } from "./views.js";

/** Options of `ravelMultiIndex`. */
export interface RavelIndexOptions {
  /** What becomes of an index outside its axis, which is an error by default. */
  mode?: "raise" | "wrap" | "clip";
  /** The order in which the elements are counted; `"c"` by default. */
  order?: Order;
}

/** Refuses an index that is negative or reaches `end`. */
const boundsCheck = assertionOp<{ readonly end: number; readonly of: string }>(
  "boundsCheck",
  ({ caller, inputs: [indices], params: { end, of } }) => {
    for (const index of indices.layout.size > 0 ? extremesOf(indices) : []) {
      if (Number(index) < 0 || Number(index) >= end) {
        throw new NdError("index", `${caller}: index ${index} is out of range for ${of}`);
      }
    }
  },
);

/** The indices as int64, which are checked if there are `bounds`. Call it inside a scope. */
function int64Indices(caller: string, indices: unknown, bounds?: { end: number; of: string }): NDArray {
  return withIntegers(`${caller}: the indices`, indices, (integers) => {
    if (bounds) apply(caller, boundsCheck, [integers], bounds);
    return integers.type === TYPES.int64 ? integers.slice() : integers.astype("int64");
  });
}

/** The extents, and the axes from the slowest to the fastest. */
function checkGrid(caller: string, shape: unknown, order: unknown = "c"): { extents: number[]; axes: number[] } {
  const extents = checkShape(caller, shape);
  if (extents.length === 0 || !Number.isSafeInteger(sizeOf(extents))) {
    throw new NdError("shape", `${caller}: the shape needs an axis, and under 2 ** 53 elements, got ${show(shape)}`);
  }
  const axes = [...extents.keys()];
  return { extents, axes: checkOrder(caller, order) === "c" ? axes : axes.reverse() };
}

/** Converts flat indices, such as `argmax` gives, into int64 indices along each axis of `shape`. */
export function unravelIndex(
  indices: Indices,
  shape: ShapeLike,
  options: { order?: Order } = {},
  ...extra: []
): NDArray<"int64">[] {
  checkNoMore("unravelIndex", extra);
  const { extents, axes } = checkGrid("unravelIndex", shape, checkOptions("unravelIndex", options, ["order"]).order);
  return scope(() => {
    let places = int64Indices("unravelIndex", indices, { end: sizeOf(extents), of: `shape ${showShape(extents)}` });
    const coordinates: NDArray[] = [];
    for (const axis of axes.slice(1).reverse()) {
      const slower: NDArray = floorDivide(places, extents[axis]);
      coordinates[axis] = subtract(places, multiply(slower, extents[axis]));
      places = slower;
    }
    coordinates[axes[0]] = axes.length > 1 ? places : places.copy();
    return coordinates;
  });
}

/** Converts indices along each axis of `shape` into flat int64 indices. It is the inverse of `unravelIndex`. */
export function ravelMultiIndex(
  indices: readonly Indices[],
  shape: ShapeLike,
  options: RavelIndexOptions = {},
  ...extra: []
): NDArray<"int64"> {
  const caller = "ravelMultiIndex";
  checkNoMore(caller, extra);
  const { mode = "raise", order } = checkOptions(caller, options, ["mode", "order"]);
  const { extents, axes } = checkGrid(caller, shape, order);
  checkChoice(`${caller}: mode`, mode, ["raise", "wrap", "clip"]);
  if (!Array.isArray(indices) || indices.length !== extents.length) {
    const needs = `a list with the indices for each axis of shape ${showShape(extents)}`;
    throw new NdError("argument", `${caller}: expected ${needs}, got ${show(indices)}`);
  }
  return scope(() => {
    const coordinates = extents.map((end, axis): NDArray => {
      const bounds = { end, of: `axis ${axis} of shape ${showShape(extents)}` };
      if (mode === "raise" || end === 0) return int64Indices(caller, indices[axis], bounds);
      const given = int64Indices(caller, indices[axis]);
      return mode === "wrap" ? mod(given, end) : clip(given, 0, end - 1);
    });
    broadcastShapes(
      caller,
      coordinates.map(({ layout }) => layout.shape),
    );
    const slowest = coordinates[axes[0]];
    if (axes.length === 1) return slowest.copy();
    return axes
      .slice(1)
      .reduce((places, axis): NDArray => add(multiply(places, extents[axis]), coordinates[axis]), slowest);
  });
}

/** For each axis of `shape`, the index along it of every element, stacked along a new first axis. It is int64 by default. */
export function gridIndices<D extends DType = "int64">(
  shape: ShapeLike,
  options: { dtype?: D } = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("indices", extra);
  const { dtype = "int64" } = checkOptions("indices", options, ["dtype"]);
  const { extents } = checkGrid("indices", shape);
  const alongAxis = (extent: number, axis: number): NDArray => {
    const line = onBehalfOf("indices", () => arange(extent, { dtype }));
    return broadcastTo(line.reshape(extents.map(() => 1).with(axis, extent)), extents);
  };
  return scope((): NDArray => stack(extents.map(alongAxis)));
}

/** Each index as a row of `classes` zeros with a one at that index, along a new last axis. It is float64 by default. */
export function oneHot<D extends DType = "float64">(
  indices: Indices,
  classes: Integer,
  options: { dtype?: D } = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("oneHot", extra);
  const { dtype = "float64" } = checkOptions("oneHot", options, ["dtype"]);
  const end = checkInteger("oneHot: the number of classes", classes, 0, 2 ** 31 - 1);
  const { name } = checkDType("oneHot", dtype);
  return scope(() => {
    const places = int64Indices("oneHot", indices, { end, of: `${end} classes` });
    const [zero, one] = [0, 1].map((value) => full([], value, { dtype: name }));
    const zeros = broadcastTo(zero, [...places.shape, end]);
    return scatter("oneHot", Access.Put, zeros, places.slice("...", null), one, {
      selector: ELEMENTS,
      axis: places.ndim,
    });
  });
}
