// Whole slices of an array as single numbers, which compare as the slices do.
import { sizeOf } from "../../layout/layout.js";
import { zeros } from "../../ndarray/create.js";
import { withoutGradient } from "../../ndarray/dispatch.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { add, multiply } from "../elementwise/table.js";
import { concatenate } from "../shape/join.js";
import { moveaxis } from "../shape/views.js";
import { searchsorted, sort } from "./sort.js";

/** For each element, how many are less. */
function ranksOf(a: NDArray): NDArray {
  using sorted = sort(a, { axis: null });
  return searchsorted(sorted, a);
}

/** Each round joins neighbouring columns as two digits of one number, so all the rounds cost as much as two sorts. */
function codesOfRows(rows: NDArray): NDArray {
  const [count, width] = rows.layout.shape;
  if (width === 0) return zeros(count);
  if (width === 1) return rows.reshape(count);
  using halved = scope((): NDArray => {
    const ranks = ranksOf(rows);
    const pairs = add(multiply(ranks.slice(":", ":-1:2"), rows.size), ranks.slice(":", "1::2"));
    return width % 2 === 0 ? pairs : concatenate([pairs, ranks.slice(":", "-1:")], { axis: 1 });
  });
  return codesOfRows(halved);
}

/** @internal A number for each slice along `axis`. They have the order of the slices' elements, read in row-major order. */
export function codesOfSlices(a: NDArray, axis: number): NDArray {
  const { shape } = a.layout;
  const rows = (): NDArray => moveaxis(a, axis, 0).reshape(shape[axis], sizeOf(shape.toSpliced(axis, 1)));
  return withoutGradient(() => scope(() => codesOfRows(rows())));
}
