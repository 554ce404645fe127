// Sums and counts.

import { Fold } from "../../../assembly/abi/reduce.js";
import { checkNoMore } from "../../checks.js";
import { castsWithinKind, checkDType, type DType, isInexact, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { SumOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { isnan, where } from "../elementwise/index.js";
import { workingFloat } from "./fold.js";
import {
  checkReduction,
  REDUCE_OPTIONS,
  type ReduceOptions,
  type Reducer,
  type ReductionOp,
  type ReductionSpec,
  reduce,
  reduceData,
  reductionOp,
} from "./reduction.js";

/** Options of the reductions that accumulate, such as `sum`, `prod` and `mean`. */
export interface SumOptions<D extends DType = DType> extends ReduceOptions<D> {
  /** The dtype of the result. The arithmetic is done in at least this precision. */
  dtype?: D;
}

/** @internal */
export const SUM_OPTIONS: readonly string[] = /* @__PURE__ */ (() => [...REDUCE_OPTIONS, "dtype"])();

/** @internal The dtype of a sum or product of `source`: integers widen to 64 bits unless the caller names a dtype. */
export function sumTypeOf(caller: string, source: TypeInfo, dtype: unknown): TypeInfo {
  if (dtype === undefined) return isInexact(source) ? source : source.kind === "uint" ? TYPES.uint64 : TYPES.int64;
  const type = checkDType(caller, dtype);
  if (type.kind === "bool" || (isInexact(source) && !castsWithinKind(source, type))) {
    throw new NdError("dtype", `${caller}: a total of ${source.name} cannot be ${type.name}; use astype first`);
  }
  return type;
}

/** @internal The type in which a sum or product is worked out. Wrapping arithmetic is the same signed or unsigned. */
export function accumulatorOf({ source, result }: ReductionSpec): TypeInfo {
  return result.kind === "float" ? workingFloat(result) : source === TYPES.uint64 ? source : TYPES.int64;
}

/** @internal */
export function fuseTotal(fold: "sum" | "prod"): Reducer["fuse"] {
  return (spec) => (loop) =>
    loop.cast(loop.fold(fold, accumulatorOf(spec), loop.input(0, accumulatorOf(spec))), spec.result);
}

/** @internal */
export function total(op: ReductionOp, a: ArrayData, options: SumOptions): NDArray {
  return withArray(`${op.name}: the array`, a, (a) =>
    reduce(op, a, checkReduction(op.name, a, options, SUM_OPTIONS), sumTypeOf(op.name, a.type, options.dtype)),
  );
}

const sumOp = /* @__PURE__ */ reductionOp("sum", {
  empty: 0,
  isLinear: true,
  pass: (spec) => ({ fold: Fold.Sum, type: accumulatorOf(spec) }),
  fuse: /* @__PURE__ */ fuseTotal("sum"),
  derivative: ({ g }) => g,
});

/**
 * The sum of the elements. Floats are added pairwise, which keeps rounding errors small. Integers and bools give 64-bit
 * integers, which wrap.
 */
export function sum<A extends ArrayData, D extends DType = SumOf<A>>(
  a: A,
  options: SumOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("sum", extra);
  return total(sumOp, a, options);
}

const nansumOp = /* @__PURE__ */ reductionOp("nansum", {
  empty: 0,
  pass: (spec) => ({ fold: spec.source.kind === "float" ? Fold.NanSum : Fold.Sum, type: accumulatorOf(spec) }),
  derivative: ({ g, a }) => where(isnan(a), 0, g),
});

/** As `sum`, with NaN counted as zero. */
export function nansum<A extends ArrayData, D extends DType = SumOf<A>>(
  a: A,
  options: SumOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nansum", extra);
  return total(nansumOp, a, options);
}

const countOp = /* @__PURE__ */ reductionOp("countNonzero", {
  empty: 0,
  pass: ({ source }) => ({ fold: Fold.CountNonzero, type: source.kind === "float" ? TYPES.float64 : TYPES.int64 }),
  fuse: () => (loop) => loop.fold("sum", TYPES.int64, loop.cast(loop.input(0, TYPES.bool), TYPES.int64)),
});

/** How many elements are not zero, as int64. NaN is not zero. */
export function countNonzero<D extends DType = "int64">(
  a: ArrayData,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("countNonzero", extra);
  return reduceData(countOp, a, options, () => TYPES.int64);
}
