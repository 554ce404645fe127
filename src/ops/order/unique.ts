// The distinct elements of an array.

import { checkBoolean, checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { checkAxis, type Integer } from "../../layout/layout.js";
import { type ArrayData, array, full } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { composite } from "../composite.js";
import { equal, logicalAnd, notEqual, subtract } from "../elementwise/index.js";
import { concatenate } from "../shape/join.js";
import { flatnonzero } from "../shape/mask.js";
import { take } from "../shape/take.js";
import { codesOfSlices } from "./slices.js";
import { argsort, searchsorted, sort } from "./sort.js";

/** What `unique` compares, and which arrays it gives besides the values. */
export interface UniqueOptions {
  /** Compares whole slices along this axis, such as the rows for 0. With `null`, the default, it compares elements. */
  axis?: Integer | null;
  /** Adds `indices`: where each value first occurs, in row-major order. */
  returnIndex?: boolean;
  /** Adds `inverse`: for each element, the index of its value. */
  returnInverse?: boolean;
  /** Adds `counts`: how often each value occurs. */
  returnCounts?: boolean;
}

/** The sorted distinct values, and the int64 arrays that were asked for. */
export interface UniqueResult<D extends DType = DType> {
  /** The distinct values, in ascending order. */
  values: NDArray<D>;
  /** Where each value first occurs. */
  indices?: NDArray<"int64">;
  /** Each element's place in `values`. */
  inverse?: NDArray<"int64">;
  /** How often each value occurs. */
  counts?: NDArray<"int64">;
}

/**
 * Those of `indices`, `inverse` and `counts` that the options of `unique` ask for, as properties that are sure to be
 * there.
 */
export type UniqueExtras<Options> = Required<
  Pick<
    UniqueResult,
    | (Options extends { returnIndex: true } ? "indices" : never)
    | (Options extends { returnInverse: true } ? "inverse" : never)
    | (Options extends { returnCounts: true } ? "counts" : never)
  >
>;

const EXTRAS = ["returnIndex", "returnInverse", "returnCounts"] as const;

/** Where each run of equal elements starts. NaN is last, so nothing after one starts a run. */
function startsOfRuns(sorted: NDArray): NDArray {
  const [earlier, later] = [sorted.slice(":-1"), sorted.slice("1:")];
  const differs = notEqual(earlier, later);
  const starts = sorted.type.kind === "float" ? logicalAnd(differs, equal(earlier, earlier)) : differs;
  return flatnonzero(concatenate([full(Math.min(sorted.size, 1), true), starts]));
}

/** Call it inside a scope. */
function distinctElements(a: NDArray, [withIndex, withInverse, withCounts]: readonly boolean[]): UniqueResult {
  const order = withIndex ? argsort(a, { axis: null }) : undefined;
  const sorted = order ? take(a, order) : sort(a, { axis: null });
  const starts = startsOfRuns(sorted);
  const result: UniqueResult = { values: take(sorted, starts) };
  if (order) result.indices = take(order, starts);
  if (withInverse) result.inverse = searchsorted(result.values, a);
  if (withCounts) result.counts = subtract(concatenate([starts, array([BigInt(a.size)])]).slice("1:"), starts);
  return result;
}

/** Call it inside a scope. */
function distinctSlices(a: NDArray, axis: number, [withIndex, ...others]: readonly boolean[]): UniqueResult {
  const result = distinctElements(codesOfSlices(a, axis), [true, ...others]);
  result.values = take(a, result.indices as NDArray, { axis });
  if (!withIndex) delete result.indices;
  return result;
}

/**
 * The distinct elements or slices, sorted, with NaN equal to NaN. With `returnIndex`, `returnInverse` or
 * `returnCounts`, the result is an object of arrays.
 */
export function unique<A extends ArrayData>(
  a: A,
  options?: Pick<UniqueOptions, "axis"> & { returnIndex?: false; returnInverse?: false; returnCounts?: false },
): NDArray<DTypeOf<A>>;
export function unique<A extends ArrayData, Options extends UniqueOptions>(
  a: A,
  options: Options,
): UniqueResult<DTypeOf<A>> & UniqueExtras<Options>;
export function unique(a: ArrayData, options: UniqueOptions = {}, ...extra: []): NDArray | UniqueResult {
  checkNoMore("unique", extra);
  const { axis = null } = checkOptions("unique", options, ["axis", ...EXTRAS]);
  const wanted = EXTRAS.map((name) => options[name] !== undefined && checkBoolean(`unique: ${name}`, options[name]));
  const find = (a: NDArray): NDArray | UniqueResult => {
    const result =
      axis === null ? distinctElements(a, wanted) : distinctSlices(a, checkAxis("unique", axis, a.ndim), wanted);
    return wanted.includes(true) ? result : result.values;
  };
  return composite("unique", { "the array": a }, find);
}
