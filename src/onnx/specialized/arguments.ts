// Checks that the operators of this family share.
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Attributes } from "../attributes.js";

/** The one element of an input, with or without axes. */
export function numberIn(name: string, array: NDArray): number {
  if (array.size === 1) return Number(array.item());
  throw new NdError("shape", `${name} must be one number, got shape ${showShape(array.shape)}`);
}

/** An attribute that counts something. Without a fallback it is required. */
export function countOf(attributes: Attributes, name: string, most: number, fallback?: number): number {
  const count = attributes.integer(name, fallback);
  if (count >= 1 && count <= most) return count;
  throw new NdError(count < 1 ? "format" : "limit", `${name} must be from 1 to ${most}, got ${count}`);
}

export function checkRank(name: string, array: NDArray, least: number, most = least): NDArray {
  if (array.ndim >= least && array.ndim <= most) return array;
  const expected = least === most ? least : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
  throw new NdError("shape", `${name} must have ${expected} axes, got shape ${showShape(array.shape)}`);
}

/** The shape that puts `count` elements along `axis` of `rank` axes, and broadcasts along the others. */
export function along(axis: number, rank: number, count = -1): number[] {
  return new Array<number>(rank).fill(1).with(axis, count);
}
