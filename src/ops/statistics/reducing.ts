import type { ArrayData } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { composite } from "../composite.js";
import { deliverTo } from "../output.js";
import { axesOf } from "../reduce/fold.js";
import { checkReduction, REDUCE_OPTIONS, type ReduceOptions } from "../reduce/reduction.js";

/** @internal The checked options, to hand on to other reductions. */
export interface Along {
  readonly axis: number[];
  readonly keepDims: boolean;
}

/** @internal Runs `body` in a scope, and delivers its result. `more` names the options besides those of any reduction. */
export function reducing(
  caller: string,
  a: ArrayData,
  options: ReduceOptions,
  more: readonly string[],
  body: (a: NDArray, along: Along) => NDArray,
): NDArray {
  const result = composite(caller, { "the array": a }, (a) => {
    const { reduced, keepDims } = checkReduction(caller, a, options, [...REDUCE_OPTIONS, ...more]);
    return body(a, { axis: axesOf(a.shape, reduced), keepDims });
  });
  return deliverTo(caller, options.out, result);
}
