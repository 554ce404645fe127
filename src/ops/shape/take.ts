// Reading elements by index along an axis.
import { checkNoMore, checkOptions } from "../../checks.js";
import { type Integer, sizeOf } from "../../layout/layout.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import type { OutOptions } from "../output.js";
import { alongAxis } from "./flatten.js";
import { gather } from "./gather.js";
import { checkIndices, type Indices, withIntegers } from "./indices.js";
import { ELEMENTS, SLICES, selectedShape } from "./selection.js";

/** Options of `take`, `takeAlongAxis`, `compress` and `repeat`. */
export interface TakeOptions extends OutOptions {
  /** With `null` the indices count the elements in row-major order. */
  axis?: Integer | null;
}

/**
 * The slices at `indices` along an axis, whose place the indices' axes take. By default the indices count the elements
 * in row-major order. Negative ones count from the end.
 */
export function take(a: NDArray, indices: Indices, options: TakeOptions = {}, ...extra: []): NDArray {
  checkNoMore("take", extra);
  checkArray("take: the array", a);
  const { axis = null, out } = checkOptions("take", options, ["axis", "out"]);
  return withIntegers("take: the indices", indices, (integers) =>
    alongAxis("take", a, axis, (source, along) => {
      checkIndices("take", integers, source.layout.shape, along);
      return gather("take", source, integers, { selector: SLICES, axis: along }, out);
    }),
  );
}

/** One element for each index, along an axis (the last by default), as `argsort` and `topk` give them. */
export function takeAlongAxis(a: NDArray, indices: Indices, options: TakeOptions = {}, ...extra: []): NDArray {
  checkNoMore("takeAlongAxis", extra);
  const caller = "takeAlongAxis";
  checkArray(`${caller}: the array`, a);
  const { axis = -1, out } = checkOptions(caller, options, ["axis", "out"]);
  return withIntegers(`${caller}: the indices`, indices, (integers) =>
    alongAxis(caller, a, axis, (source, along) => {
      const selection = { selector: ELEMENTS, axis: along };
      const shape = selectedShape(caller, source.layout.shape, integers.layout.shape, selection);
      if (sizeOf(shape) > 0) checkIndices(caller, integers, source.layout.shape, along);
      return gather(caller, source, integers, selection, out);
    }),
  );
}
