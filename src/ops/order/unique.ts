// The distinct elements of an array.
import { checkBoolean, checkNoMore, checkOptions } from "../../checks.js";
import { array, full } from "../../ndarray/create.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { equal, logicalAnd, notEqual, subtract } from "../elementwise/index.js";
import { concatenate } from "../shape/join.js";
import { flatnonzero } from "../shape/mask.js";
import { take } from "../shape/take.js";
import { argsort, searchsorted, sort } from "./sort.js";

/** Which arrays `unique` gives besides the values. */
export interface UniqueOptions {
  /** Adds `indices`: where each value first occurs, in row-major order. */
  returnIndex?: boolean;
  /** Adds `inverse`: for each element, the index of its value. */
  returnInverse?: boolean;
  /** Adds `counts`: how often each value occurs. */
  returnCounts?: boolean;
}

/** The sorted distinct values, and the int64 arrays that were asked for. */
export interface UniqueResult {
  /** In ascending order. */
  values: NDArray;
  /** Where each value first occurs. */
  indices?: NDArray;
  /** Each element's place in `values`. */
  inverse?: NDArray;
  /** How often each value occurs. */
  counts?: NDArray;
}

const UNIQUE_OPTIONS = ["returnIndex", "returnInverse", "returnCounts"] as const;

/** Where each run of equal elements starts. NaN is last, so nothing after one starts a run. */
function startsOfRuns(sorted: NDArray): NDArray {
  const [earlier, later] = [sorted.slice(":-1"), sorted.slice("1:")];
  const differs = notEqual(earlier, later);
  const starts = sorted.type.kind === "float" ? logicalAnd(differs, equal(earlier, earlier)) : differs;
  return flatnonzero(concatenate([full(Math.min(sorted.size, 1), true), starts]));
}

/** The distinct elements, sorted, with one NaN at most. If an option asks for more, it is an object of arrays. */
export function unique(a: NDArray, options?: { [Name in keyof UniqueOptions]?: false }): NDArray;
export function unique(a: NDArray, options: UniqueOptions): UniqueResult;
export function unique(a: NDArray, options: UniqueOptions = {}, ...extra: []): NDArray | UniqueResult {
  checkNoMore("unique", extra);
  checkArray("unique: the array", a);
  checkOptions("unique", options, UNIQUE_OPTIONS);
  const wanted = UNIQUE_OPTIONS.map(
    (name) => options[name] !== undefined && checkBoolean(`unique: ${name}`, options[name]),
  );
  const [withIndex, withInverse, withCounts] = wanted;
  return scope(() => {
    const order = withIndex ? argsort(a, { axis: null }) : undefined;
    const sorted = order ? take(a, order) : sort(a, { axis: null });
    const starts = startsOfRuns(sorted);
    const result: UniqueResult = { values: take(sorted, starts) };
    if (order) result.indices = take(order, starts);
    if (withInverse) result.inverse = searchsorted(result.values, a);
    if (withCounts) result.counts = subtract(concatenate([starts, array([BigInt(a.size)])]).slice("1:"), starts);
    return wanted.includes(true) ? result : result.values;
  });
}
