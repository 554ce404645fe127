// Views with more axes or turned ones, and the ways of joining that are built on them.

import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { checkAxes, checkAxis, type Integer, MAX_RANK } from "../../layout/layout.js";
import { broadcastShapes } from "../../layout/views.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { onBehalfOf } from "../behalf.js";
import { complexComposite, listComposite } from "../composite.js";
import { concatenate } from "./join.js";
import { broadcastTo, flip, split, squeeze, swapaxes } from "./views.js";

/** @internal A view with leading axes of one added, up to `rank`. */
export function withRank(a: NDArray, rank: number): NDArray {
  return a.slice(...Array<null>(Math.max(rank - a.ndim, 0)).fill(null));
}

function withDepth(a: NDArray): NDArray {
  using matrix = withRank(a, 2);
  return a.ndim > 2 ? a.slice() : matrix.slice("...", null);
}

/** A view with at least one axis. */
export function atleast1d<A extends ArrayData>(a: A, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("atleast1d", extra);
  return withArray("atleast1d: the array", a, (given) => withRank(given, 1));
}

/** A view with at least two axes. A vector becomes a row. */
export function atleast2d<A extends ArrayData>(a: A, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("atleast2d", extra);
  return withArray("atleast2d: the array", a, (given) => withRank(given, 2));
}

/** A view with at least three axes. A vector becomes a row, and a matrix gains a last axis. */
export function atleast3d<A extends ArrayData>(a: A, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("atleast3d", extra);
  return withArray("atleast3d: the array", a, withDepth);
}

/** Read-only views of a list of arrays, all stretched to their common shape. */
export function broadcastArrays(arrays: readonly ArrayData[], ...extra: []): NDArray[] {
  checkNoMore("broadcastArrays", extra);
  return listComposite("broadcastArrays", arrays, (given) => {
    const shape = broadcastShapes(
      "broadcastArrays",
      given.map(({ layout }) => layout.shape),
    );
    return given.map((a) => broadcastTo(a, shape));
  });
}

/** A view turned by `k` right angles, from the first of two axes towards the second: anticlockwise by default. */
export function rot90<A extends ArrayData>(
  a: A,
  options: { k?: Integer; axes?: readonly [Integer, Integer] } = {},
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("rot90", extra);
  const { k = 1, axes = [0, 1] } = checkOptions("rot90", options, ["k", "axes"]);
  const turns = ((checkInteger("rot90: k", k, -Number.MAX_SAFE_INTEGER) % 4) + 4) % 4;
  return withArray("rot90: the array", a, (given): NDArray => {
    const plane = checkAxes("rot90", axes, given.ndim);
    if (plane.length !== 2) throw new NdError("argument", `rot90: expected two axes, got ${show(axes)}`);
    const [from, towards] = plane;
    const reversed = [[], [towards], plane, [from]][turns];
    return scope(() => {
      const flipped = flip(given, { axis: reversed });
      return turns % 2 === 0 ? flipped : swapaxes(flipped, from, towards);
    });
  });
}

/** A view for each index of an axis, the first by default: the reverse of `stack`. */
export function unstack<A extends ArrayData>(
  a: A,
  options: { axis?: Integer } = {},
  ...extra: []
): NDArray<DTypeOf<A>>[] {
  checkNoMore("unstack", extra);
  const { axis: given = 0 } = checkOptions("unstack", options, ["axis"]);
  return complexComposite("unstack", { "the array": a }, (stacked): NDArray[] => {
    const axis = checkAxis("unstack", given, stacked.ndim);
    const count = stacked.layout.shape[axis];
    return count === 0 ? [] : split(stacked, count, { axis }).map((part) => squeeze(part, { axis }));
  });
}

/** Joins arrays along the second axis, taking vectors as columns. */
export function columnStack(arrays: readonly ArrayData[], ...extra: []): NDArray {
  checkNoMore("columnStack", extra);
  const asColumns = (a: NDArray): NDArray => (a.ndim < 2 ? a.reshape(a.size, 1) : a);
  return listComposite("columnStack", arrays, (parts) => concatenate(parts.map(asColumns), { axis: 1 }));
}

/** Joins arrays along the third axis, as the channels of an image are. Each is first taken as by `atleast3d`. */
export function dstack(arrays: readonly ArrayData[], ...extra: []): NDArray {
  checkNoMore("dstack", extra);
  return listComposite("dstack", arrays, (parts) => concatenate(parts.map(withDepth), { axis: 2 }));
}

/** Joins the blocks that are `depth` lists deep, the innermost lists along the last axis. Call it inside a scope. */
function joinBlocks(blocks: unknown, depth: number): NDArray {
  if (Array.isArray(blocks) !== depth > 0 || (Array.isArray(blocks) && blocks.length === 0)) {
    throw new NdError("shape", `block: every block must be as many lists deep as the first, got ${show(blocks)}`);
  }
  if (!Array.isArray(blocks)) return withArray("block: a block", blocks, (a) => a.slice());
  const parts = Array.from(blocks, (each) => joinBlocks(each, depth - 1));
  const rank = parts.reduce((most, { ndim }) => Math.max(most, ndim), depth);
  const blocksOfOneRank = parts.map((part) => withRank(part, rank));
  return concatenate(blocksOfOneRank, { axis: -depth });
}

/**
 * An array put together from nested lists of blocks, as `block([[a, b], [c, d]])` is. A JavaScript list is always read
 * as a level of nesting, so give each block as an array, a typed array or a number.
 */
export function block(blocks: readonly ArrayData[], ...extra: []): NDArray {
  checkNoMore("block", extra);
  let depth = 0;
  for (let first: unknown = blocks; Array.isArray(first) && depth < MAX_RANK; first = first[0]) depth++;
  if (depth === 0) throw new NdError("argument", `block: expected a list of blocks, got ${show(blocks)}`);
  return onBehalfOf("block", () => scope(() => joinBlocks(blocks, depth)));
}
