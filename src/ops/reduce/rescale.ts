// Norms, means and variances whose squares or sums leave the range of a float, although the result does not.
import { Finish, Fold } from "../../../assembly/abi/reduce.js";
import { TYPES } from "../../dtype.js";
import { packedLayout } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { createFilled, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { copyRegion, exportRegion } from "../../ndarray/transfer.js";
import { engine } from "../../runtime/runtime.js";
import { divide, greater, less, maximum, multiply, negative, where } from "../elementwise/index.js";
import { type Pass, Reduction } from "./fold.js";

/** Numbers within this factor of one can be squared and summed, and so can their last digits. */
const SAFE_FLOAT32 = 2 ** 32;
const SAFE_FLOAT64 = 2 ** 300;

function isAllWithin(floats: Region, least: number): boolean {
  const { type, address, layout } = floats;
  const isReadable = layout.isContiguous && type !== TYPES.float16;
  const values = (isReadable ? engine().elements(type, address, layout.size) : exportRegion(floats)) as Float64Array;
  for (let index = 0; index < values.length; index++) {
    if (!(values[index] >= least && values[index] < Infinity)) return false;
  }
  return true;
}

/** The float64 results of a pass over `source`, which has the shape of the reduction's own, with the axes kept. */
function foldLike(reduction: Reduction, source: NDArray, pass: Pass): NDArray {
  const axis = [...source.shape.keys()].filter((each) => reduction.reduces(each));
  const like = new Reduction(reduction.caller, source, { axis, keepDims: true });
  return createFilled(TYPES.float64, packedLayout(like.shape), (results) => like.run(results, pass));
}

/** For each result, the greatest magnitude among its elements that are not NaN. */
function peaksOf(reduction: Reduction, { fold, type }: Pass): NDArray {
  const { source } = reduction;
  if (fold !== Fold.NanSum) return foldLike(reduction, source, { fold: Fold.MaxAbs, type });
  const [least, greatest] = [Fold.NanMin, Fold.NanMax].map((fold) => foldLike(reduction, source, { fold, type }));
  return maximum(negative(least), greatest);
}

/**
 * @internal `reduction.run` for a mean or a sum of squares. If a result may have overflowed or vanished on the way, and
 * the elements bear that out, all are worked out again in float64, from elements scaled by a power of two.
 */
export function runInRange(reduction: Reduction, destination: Region, pass: Pass): void {
  reduction.run(destination, pass);
  const safe = pass.type === TYPES.float32 ? SAFE_FLOAT32 : SAFE_FLOAT64;
  const hasSquares = pass.fold === Fold.SumSquares;
  if (isAllWithin(destination, hasSquares ? 1 / safe : -Number.MAX_VALUE)) return;
  scope(() => {
    const peaks = peaksOf(reduction, pass);
    const isExtreme = (peak: number): boolean => peak > safe || (peak > 0 && peak < 1 / safe);
    if (!(peaks.toTypedArray() as Float64Array).some(isExtreme)) return;
    const up = where(less(peaks, 1 / SAFE_FLOAT64), SAFE_FLOAT64 ** 2, 1);
    const scale = where(greater(peaks, SAFE_FLOAT64), SAFE_FLOAT64 ** -2, up);
    const scaled = foldLike(reduction, multiply(reduction.source, scale), { ...pass, type: TYPES.float64 });
    divide(scaled, scale, { out: scaled });
    // A variance is in the square of the elements' unit.
    if (hasSquares && pass.finish === Finish.Divide) divide(scaled, scale, { out: scaled });
    copyRegion(reduction.caller, destination, scaled.reshape(reduction.shape));
  });
}
