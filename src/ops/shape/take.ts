// Reading elements by index along an axis.
import { checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { type Integer, sizeOf } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { OutOptions } from "../output.js";
import { alongAxis } from "./flatten.js";
import { gather } from "./gather.js";
import { checkIndices, type Indices, withIntegers } from "./indices.js";
import { ELEMENTS, SLICES, selectedShape } from "./selection.js";

/** Options of `take`, `takeAlongAxis`, `compress` and `repeat`. */
export interface TakeOptions<D extends DType = DType> extends OutOptions<D> {
  /** The axis to work along. With `null` the indices count the elements in row-major order. */
  axis?: Integer | null;
}

/**
 * Selects the slices at `indices` along an axis. In the result, the axes of `indices` replace that axis. With no
 * `axis`, the indices count the elements in row-major order. Negative indices count from the end.
 */
export function take<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  indices: Indices,
  options: TakeOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("take", extra);
  return withArray("take: the array", a, (a) => {
    const { axis = null, out } = checkOptions("take", options, ["axis", "out"]);
    return withIntegers("take: the indices", indices, (integers) =>
      alongAxis("take", a, axis, (source, along) => {
        checkIndices("take", integers, source.layout.shape, along);
        return gather("take", source, integers, { selector: SLICES, axis: along }, out);
      }),
    );
  });
}

/**
 * Selects one element for each index, along an axis that is the last by default. `indices` has as many axes as `a`, as
 * the indices from `argsort` and `topk` do.
 */
export function takeAlongAxis<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  indices: Indices,
  options: TakeOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("takeAlongAxis", extra);
  return withArray("takeAlongAxis: the array", a, (a) => {
    const caller = "takeAlongAxis";
    const { axis = -1, out } = checkOptions(caller, options, ["axis", "out"]);
    return withIntegers(`${caller}: the indices`, indices, (integers) =>
      alongAxis(caller, a, axis, (source, along) => {
        const selection = { selector: ELEMENTS, axis: along };
        const shape = selectedShape(caller, source.layout.shape, integers.layout.shape, selection);
        if (sizeOf(shape) > 0) checkIndices(caller, integers, source.layout.shape, along);
        return gather(caller, source, integers, selection, out);
      }),
    );
  });
}
