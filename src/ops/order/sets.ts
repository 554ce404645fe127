// Arrays as sets of their elements.

import { checkBoolean, checkNoMore, checkOptions } from "../../checks.js";
import { type ArrayData, full } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import type { CommonOf, DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { composite } from "../composite.js";
import { equal, notEqual } from "../elementwise/index.js";
import { promoteTypes } from "../promote.js";
import { gather } from "../shape/gather.js";
import { concatenate } from "../shape/join.js";
import { booleanMask } from "../shape/mask.js";
import { SLICES } from "../shape/selection.js";
import { searchsorted, sort } from "./sort.js";
import { unique } from "./unique.js";

/** Whether each element is among the ascending `members`, or with `invert` whether it is not. Call it inside a scope. */
function membership(a: NDArray, members: NDArray, invert: boolean): NDArray {
  if (members.size === 0) return full(a.shape, invert);
  // Without the last member to search, an element past them all is compared with that one.
  const places = searchsorted(members.slice(":-1"), a);
  return (invert ? notEqual : equal)(gather("isin", members, places, { selector: SLICES, axis: 0 }), a);
}

/** For each element of `a`, whether it equals one of `values`. NaN equals none. */
export function isin(
  a: ArrayData,
  values: ArrayData,
  options: { invert?: boolean } = {},
  ...extra: []
): NDArray<"bool"> {
  checkNoMore("isin", extra);
  const { invert = false } = checkOptions("isin", options, ["invert"]);
  checkBoolean("isin: invert", invert);
  return composite("isin", { a, values }, (elements, members) =>
    withoutGradient(() => membership(elements, sort(members, { axis: null }), invert)),
  );
}

/** Lends `use` the distinct elements of each array, in order, inside a scope. */
function withSets(caller: string, a: unknown, b: unknown, use: (a: NDArray, b: NDArray) => NDArray): NDArray {
  return composite(caller, { a, b }, (one, other) => use(unique(one), unique(other)));
}

function difference(a: NDArray, b: NDArray): NDArray {
  return booleanMask(a, membership(a, b, true));
}

/** The distinct elements that are in either array, sorted. */
export function union1d<A extends ArrayData, B extends ArrayData>(a: A, b: B, ...extra: []): NDArray<CommonOf<A, B>> {
  checkNoMore("union1d", extra);
  return composite("union1d", { a, b }, (...both): NDArray => unique(concatenate(both, { axis: null })));
}

/** The distinct elements that are in both arrays, sorted. */
export function intersect1d<A extends ArrayData, B extends ArrayData>(
  a: A,
  b: B,
  ...extra: []
): NDArray<CommonOf<A, B>> {
  checkNoMore("intersect1d", extra);
  return withSets("intersect1d", a, b, (one, other) =>
    booleanMask(one, membership(one, other, false)).astype(promoteTypes(one.type, other.type).name),
  );
}

/** The distinct elements of `a` that are not in `b`, sorted. */
export function setdiff1d<A extends ArrayData>(a: A, b: ArrayData, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("setdiff1d", extra);
  return withSets("setdiff1d", a, b, difference);
}

/** The distinct elements that are in just one of the arrays, sorted. */
export function setxor1d<A extends ArrayData, B extends ArrayData>(a: A, b: B, ...extra: []): NDArray<CommonOf<A, B>> {
  checkNoMore("setxor1d", extra);
  return withSets("setxor1d", a, b, (one, other) =>
    sort(concatenate([difference(one, other), difference(other, one)])),
  );
}
