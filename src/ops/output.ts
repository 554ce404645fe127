// Where a result goes: into a new array, or into the caller's `out`.
import { checkOptions } from "../checks.js";
import type { DType } from "../dtype.js";
import { apply } from "../ndarray/apply.js";
import { copyOp } from "../ndarray/copy.js";
import { checkHolds } from "../ndarray/destination.js";
import { checkWritable, type NDArray } from "../ndarray/ndarray.js";

/** Options of any function that can write into an array of yours. */
export interface OutOptions<D extends DType = DType> {
  /**
   * An array to write the result into and return. It has the result's shape, and a dtype of the same kind or a higher
   * one. It may be any writable view, and may overlap the inputs.
   */
  out?: NDArray<D>;
}

/** @internal The `out` of options that may hold nothing else. */
export function outOf(caller: string, options: OutOptions | undefined): NDArray | undefined {
  return options === undefined ? undefined : checkOptions(caller, options, ["out"]).out;
}

/** @internal Takes over the result of a composite function: gives it, or else `out` with its elements. */
export function deliverTo(caller: string, out: unknown, result: NDArray): NDArray {
  if (out === undefined) return result;
  using source = result;
  const target = checkWritable(`${caller}: out`, out);
  checkHolds(caller, target, source, false);
  return apply(caller, copyOp, [source], { type: target.type, order: "c" }, target);
}
