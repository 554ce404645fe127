// Differences between neighbours.
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { isScalar, TYPES } from "../../dtype.js";
import { checkAxis, type Integer } from "../../layout/layout.js";
import { type ArrayData, full } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { arrayOf, asType, complexComposite, sliceAlong } from "../composite.js";
import { notEqual, subtract } from "../elementwise/index.js";
import { resultType } from "../promote.js";
import { concatenate } from "../shape/join.js";
import { broadcastTo } from "../shape/views.js";

/** Options of `diff`. */
export interface DiffOptions {
  /** How many times to take differences; 1 by default. */
  n?: Integer;
  /** The axis along which to take differences; the last by default. */
  axis?: Integer;
  /** Values to join to the start of `a` beforehand: a scalar, or an array that matches `a` along the other axes. */
  prepend?: ArrayData;
  /** Values to join to the end of `a` beforehand, in the same form as `prepend`. */
  append?: ArrayData;
}

/** @internal Each element less the one before it along an axis. */
export function differences(a: NDArray, axis: number): NDArray {
  using later = sliceAlong(a, axis, "1:");
  using earlier = sliceAlong(a, axis, ":-1");
  return a.type === TYPES.bool ? notEqual(later, earlier) : subtract(later, earlier);
}

/**
 * @internal The signed distances between coordinates, as floats. Integers of 64 bits are subtracted first, so that
 * timestamps in nanoseconds keep their digits, and narrower ones are widened, so that they do not wrap.
 */
export function stepsBetween(coordinates: NDArray, axis: number): NDArray {
  if (coordinates.type.kind === "float") return differences(coordinates, axis);
  return differences(asType(coordinates, TYPES.int64), axis).astype("float64");
}

/** What goes at one end of `a`: nothing, or one array. A scalar does not widen `a`, as it would not in a sum. */
function endOf(name: string, value: unknown, a: NDArray, axis: number): NDArray[] {
  if (value === undefined) return [];
  const shape = a.shape.with(axis, 1);
  if (isScalar(value)) return [full(shape, value, { dtype: resultType([a, value]).name })];
  const end = arrayOf(`diff: ${name}`, value);
  return [end.ndim === 0 ? broadcastTo(end, shape) : end];
}

/**
 * The differences between neighbours along an axis, `a[i + 1] - a[i]`. Integers wrap. For `bool` it is true where they
 * differ.
 */
export function diff<A extends ArrayData>(
  a: A,
  options?: DiffOptions & { prepend?: undefined; append?: undefined },
): NDArray<DTypeOf<A>>;
export function diff(a: ArrayData, options?: DiffOptions): NDArray;
export function diff(a: ArrayData, options: DiffOptions = {}, ...extra: []): NDArray {
  checkNoMore("diff", extra);
  const { n = 1, axis = -1, prepend, append } = checkOptions("diff", options, ["n", "axis", "prepend", "append"]);
  const times = checkInteger("diff: n", n, 0);
  return complexComposite("diff", { a }, (a) => {
    const along = checkAxis("diff", axis, a.ndim);
    if (times === 0) return a.copy();
    const parts = [...endOf("prepend", prepend, a, along), a, ...endOf("append", append, a, along)];
    const joined = parts.length > 1 ? concatenate(parts, { axis: along }) : a;
    // An empty array takes no memory, so its axis may be far too long to shorten one step at a time.
    if (joined.size === 0) return sliceAlong(joined, along, `${times}:`).copy();
    let result = differences(joined, along);
    for (let left = Math.min(times - 1, result.shape[along]); left > 0; left--) {
      using before = result;
      result = differences(before, along);
    }
    return result;
  });
}
