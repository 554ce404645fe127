// Sums of exponentials, measured from the greatest element so that they cannot overflow.

import { Finish, Fold, SOFTMAX_ROW_BYTES } from "../../../assembly/abi/reduce.js";
import { reductions } from "../../../build/modules/reductions.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { divide, exp, log, subtract } from "../elementwise/index.js";
import { type OutOptions, produce } from "../output.js";
import { quotientTypeFor } from "../promote.js";
import { max } from "./extremes.js";
import { type Axes, type ReduceOptions, Reduction, workingFloat } from "./fold.js";
import { sum } from "./sums.js";

/** Options of `softmax` and `logSoftmax`. */
export interface SoftmaxOptions extends OutOptions {
  /** The axes over which the results add up to one; the last by default. */
  axis?: Axes;
}

/** `log(sum(exp(a)))`, without overflow. */
export function logsumexp(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("logsumexp", extra);
  const reduction = new Reduction("logsumexp", a, options);
  const pass = { fold: Fold.SumExp, about: Fold.Max, type: workingFloat(a.type), finish: Finish.Log };
  return reduction.produce(quotientTypeFor(a.type), -Infinity, (destination) => reduction.run(destination, pass));
}

/** The general way: a few passes over the whole array, all within `result`. */
function normalizeInPasses(logarithmic: boolean, a: NDArray, axis: Axes, result: NDArray): void {
  const dtype = workingFloat(a.type).name;
  const peaks = max(a, { axis, keepDims: true }).astype(dtype);
  exp(subtract(a, peaks, { out: result }), { out: result });
  const totals = sum(result, { axis, keepDims: true, dtype });
  if (logarithmic) subtract(subtract(a, peaks, { out: result }), log(totals), { out: result });
  else divide(result, totals, { out: result });
}

function normalize(caller: string, logarithmic: boolean, a: NDArray, options: SoftmaxOptions): NDArray {
  const { axis = -1, out } = checkOptions(caller, options, ["axis", "out"]);
  const reduction = new Reduction(caller, a, { axis });
  const { count } = reduction;
  const { shape, size } = a.layout;
  const type = quotientTypeFor(a.type);
  const hasRows = shape.every((_, each) => each === 0 || reduction.reduces(each) || !reduction.reduces(each - 1));
  const fused =
    a.type === workingFloat(a.type) && hasRows && a.layout.isPackedIn("c") && count * type.bytes <= SOFTMAX_ROW_BYTES;
  return produce(caller, out, { type, shape, inputs: [a], writer: fused ? "packed" : "strided" }, (destination) => {
    if (fused)
      kernelsOf(reductions).softmaxRows(logarithmic, type.code, destination.address, a.address, size / count, count);
    else if (destination instanceof NDArray) scope(() => normalizeInPasses(logarithmic, a, axis, destination));
    else scope(() => copyRegion(caller, destination, normalize(caller, logarithmic, a, { axis })));
  });
}

/** `exp(a) / sum(exp(a))`, without overflow. Integers and bools give float64. */
export function softmax(a: NDArray, options: SoftmaxOptions = {}, ...extra: []): NDArray {
  checkNoMore("softmax", extra);
  return normalize("softmax", false, a, options);
}

/** The logarithm of `softmax`, accurate where that would underflow. */
export function logSoftmax(a: NDArray, options: SoftmaxOptions = {}, ...extra: []): NDArray {
  checkNoMore("logSoftmax", extra);
  return normalize("logSoftmax", true, a, options);
}
