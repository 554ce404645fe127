// The diagonals of matrices.
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { NdError } from "../../errors.js";
import { checkAxis, type Integer } from "../../layout/layout.js";
import { diagonalLayout } from "../../layout/views.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf, SumOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { sum } from "../reduce/sums.js";

/** Options of `trace` and `diagonal`. */
export interface TraceOptions {
  /** Which diagonal: 0, the default, is the main one, and positive ones lie above it. */
  offset?: Integer;
  /** The axis of the rows, 0 by default. */
  axis1?: Integer;
  /** The axis of the columns, 1 by default. */
  axis2?: Integer;
}

function diagonalOf(caller: string, a: NDArray, options: TraceOptions): NDArray {
  const { offset = 0, axis1 = 0, axis2 = 1 } = checkOptions(caller, options, ["offset", "axis1", "axis2"]);
  const k = checkInteger(`${caller}: offset`, offset, -Number.MAX_SAFE_INTEGER);
  const [rows, columns] = [axis1, axis2].map((axis) => checkAxis(caller, axis, a.ndim));
  if (rows === columns) throw new NdError("index", `${caller}: axis1 and axis2 are both axis ${rows}`);
  return a.viewBy((base) => diagonalLayout(base, k, rows, columns));
}

/**
 * A writable view of a diagonal of a matrix. With more axes, `axis1` and `axis2` say which two form the matrices, and
 * the diagonal becomes the last axis of the result.
 */
export function diagonal<A extends ArrayData>(a: A, options: TraceOptions = {}, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("diagonal", extra);
  return withArray("diagonal: the array", a, (a) => diagonalOf("diagonal", a, options));
}

/** The sum along the diagonal that `diagonal` gives for the same options. Its dtype is that of `sum`. */
export function trace<A extends ArrayData>(a: A, options: TraceOptions = {}, ...extra: []): NDArray<SumOf<A>> {
  checkNoMore("trace", extra);
  return withArray<NDArray>("trace: a", a, (a) => {
    using elements = diagonalOf("trace", a, options);
    return sum(elements, { axis: -1 });
  });
}
