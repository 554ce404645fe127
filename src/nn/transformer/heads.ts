// Arrays of `[batch, heads, tokens, size]`, as attention and its helpers take them. Call these inside a scope.

import { TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { Layout, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { checkRank } from "../operands.js";

/** The layout of `[batch, tokens, heads × size]` as heads. */
export function headsLayout({ shape, strides }: Layout, heads: number): Layout {
  const size = shape[2] / heads;
  return new Layout([shape[0], heads, shape[1], size], [strides[0], size * strides[2], strides[1], strides[2]], "c");
}

/** A view of `[batch, tokens, heads × size]` as heads. `what` names the array. */
export function splitHeads(what: string, x: NDArray, heads: number): NDArray {
  const shape = checkRank(what, x, 3);
  if (heads > 0 && shape[2] % heads === 0) return x.view(headsLayout(x.layout, heads));
  throw new NdError("shape", `${what} of shape ${showShape(shape)} does not split into ${heads} heads`);
}

/** A view of `count` places along an axis, from `start` on, which the caller has checked. */
export function partAlong(x: NDArray, axis: number, start: number, count: number): NDArray {
  const { shape, strides } = x.layout;
  return x.view(new Layout(shape.with(axis, count), strides, "c"), start * strides[axis]);
}

/** `x` itself if it has that type and its last axis is contiguous, and otherwise a copy. */
export function withRows(x: NDArray, type: TypeInfo = TYPES.float32): NDArray {
  const { shape, strides } = x.layout;
  const last = shape.length - 1;
  return x.type === type && (strides[last] === 1 || shape[last] === 1) ? x : x.copyAs(type, "c");
}

/** How a kernel is told of heads: their address, and the bytes between batches, heads and rows. */
export function placeOf(heads: Region | undefined): [number, number, number, number] {
  if (heads === undefined) return [0, 0, 0, 0];
  const { strides } = heads.layout;
  const { bytes } = heads.type;
  return [heads.address, strides[0] * bytes, strides[1] * bytes, strides[2] * bytes];
}
