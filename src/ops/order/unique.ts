// The distinct elements of an array.
import { checkBoolean, checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { withArray } from "../../ndarray/arguments.js";
import { type ArrayData, array, full } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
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
export interface UniqueResult<D extends DType = DType> {
  /** In ascending order. */
  values: NDArray<D>;
  /** Where each value first occurs. */
  indices?: NDArray<"int64">;
  /** Each element's place in `values`. */
  inverse?: NDArray<"int64">;
  /** How often each value occurs. */
  counts?: NDArray<"int64">;
}

/** The parts of a result that `Options` are known to ask for, and which are therefore there. */
type AskedOf<Options> = Required<
  Pick<
    UniqueResult,
    | (Options extends { returnIndex: true } ? "indices" : never)
    | (Options extends { returnInverse: true } ? "inverse" : never)
    | (Options extends { returnCounts: true } ? "counts" : never)
  >
>;

const UNIQUE_OPTIONS = ["returnIndex", "returnInverse", "returnCounts"] as const;

/** Where each run of equal elements starts. NaN is last, so nothing after one starts a run. */
function startsOfRuns(sorted: NDArray): NDArray {
  const [earlier, later] = [sorted.slice(":-1"), sorted.slice("1:")];
  const differs = notEqual(earlier, later);
  const starts = sorted.type.kind === "float" ? logicalAnd(differs, equal(earlier, earlier)) : differs;
  return flatnonzero(concatenate([full(Math.min(sorted.size, 1), true), starts]));
}

/** The distinct elements, sorted, with one NaN at most. If an option asks for more, it is an object of arrays. */
export function unique<A extends ArrayData>(
  a: A,
  options?: { [Name in keyof UniqueOptions]?: false },
): NDArray<DTypeOf<A>>;
export function unique<A extends ArrayData, Options extends UniqueOptions>(
  a: A,
  options: Options,
): UniqueResult<DTypeOf<A>> & AskedOf<Options>;
export function unique(a: ArrayData, options: UniqueOptions = {}, ...extra: []): NDArray | UniqueResult {
  checkNoMore("unique", extra);
  checkOptions("unique", options, UNIQUE_OPTIONS);
  const wanted = UNIQUE_OPTIONS.map(
    (name) => options[name] !== undefined && checkBoolean(`unique: ${name}`, options[name]),
  );
  const [withIndex, withInverse, withCounts] = wanted;
  const find = (a: NDArray): NDArray | UniqueResult => {
    const order = withIndex ? argsort(a, { axis: null }) : undefined;
    const sorted = order ? take(a, order) : sort(a, { axis: null });
    const starts = startsOfRuns(sorted);
    const result: UniqueResult = { values: take(sorted, starts) };
    if (order) result.indices = take(order, starts);
    if (withInverse) result.inverse = searchsorted(result.values, a);
    if (withCounts) result.counts = subtract(concatenate([starts, array([BigInt(a.size)])]).slice("1:"), starts);
    return wanted.includes(true) ? result : result.values;
  };
  return scope(() => withArray("unique: the array", a, find));
}
