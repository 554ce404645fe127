// The least and greatest elements, and where they are.

import { Fold } from "../../../assembly/abi/reduce.js";
import { checkNoMore } from "../../checks.js";
import { type DType, TYPES } from "../../dtype.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { equal } from "../elementwise/index.js";
import { comparedAs } from "./fold.js";
import { type ReduceOptions, type ReductionOp, reduceData, reductionOp } from "./reduction.js";
import { shareAmong, shareAmongTies } from "./shares.js";

function extremeOp(name: "min" | "max", fold: Fold): ReductionOp {
  return reductionOp(name, {
    pass: ({ source }) => ({ fold, type: comparedAs(source) }),
    fuse:
      ({ source }) =>
      (loop) =>
        loop.fold(name, source, loop.input(0, source)),
    derivative: shareAmongTies,
  });
}

function nanExtremeOp(name: string, ofFloats: Fold, ofIntegers: Fold): ReductionOp {
  return reductionOp(name, {
    pass: ({ source }) => ({ fold: source.kind === "float" ? ofFloats : ofIntegers, type: comparedAs(source) }),
    derivative: ({ g, a, y, along }) => shareAmong(equal(a, y), g, along),
  });
}

const minOp = /* @__PURE__ */ extremeOp("min", Fold.Min);
const maxOp = /* @__PURE__ */ extremeOp("max", Fold.Max);
const nanminOp = /* @__PURE__ */ nanExtremeOp("nanmin", Fold.NanMin, Fold.Min);
const nanmaxOp = /* @__PURE__ */ nanExtremeOp("nanmax", Fold.NanMax, Fold.Max);

/** The least element, or NaN if any element is NaN. */
export function min<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("min", extra);
  return reduceData(minOp, a, options, (type) => type);
}

/** The greatest element, or NaN if any element is NaN. */
export function max<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("max", extra);
  return reduceData(maxOp, a, options, (type) => type);
}

/** The least element that is not NaN, or NaN if all are. */
export function nanmin<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanmin", extra);
  return reduceData(nanminOp, a, options, (type) => type);
}

/** The greatest element that is not NaN, or NaN if all are. */
export function nanmax<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanmax", extra);
  return reduceData(nanmaxOp, a, options, (type) => type);
}

function truthOp(name: "any" | "all", fold: Fold): ReductionOp {
  return reductionOp(name, {
    empty: name === "all",
    pass: () => ({ fold, type: TYPES.bool }),
    fuse: () => (loop) => loop.fold(name, TYPES.bool, loop.input(0, TYPES.bool)),
  });
}

const anyOp = /* @__PURE__ */ truthOp("any", Fold.Max);
const allOp = /* @__PURE__ */ truthOp("all", Fold.Min);

/** Whether any element is true, or not zero. The result is a `bool` array, so call `item()` to test it in an `if`. */
export function any<D extends DType = "bool">(
  a: ArrayData,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("any", extra);
  return reduceData(anyOp, a, options, () => TYPES.bool);
}

/** Whether every element is true, or not zero. The result is a `bool` array, so call `item()` to test it in an `if`. */
export function all<D extends DType = "bool">(
  a: ArrayData,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("all", extra);
  return reduceData(allOp, a, options, () => TYPES.bool);
}

function placeOp(name: "argmin" | "argmax", about: Fold): ReductionOp {
  return reductionOp(name, {
    pass({ source }) {
      const compared = comparedAs(source);
      return { fold: Fold.FindFirst, about, type: compared.bytes < 4 ? TYPES.int32 : compared };
    },
    fuse: ({ source }, axes) =>
      axes.length === 1 ? (loop) => loop.fold(name, TYPES.int64, loop.input(0, source)) : undefined,
  });
}

const argminOp = /* @__PURE__ */ placeOp("argmin", Fold.Min);
const argmaxOp = /* @__PURE__ */ placeOp("argmax", Fold.Max);

/** The int64 index of the first least element, or of the first NaN. Over several axes it counts in row-major order. */
export function argmin<D extends DType = "int64">(
  a: ArrayData,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("argmin", extra);
  return reduceData(argminOp, a, options, () => TYPES.int64);
}

/** The int64 index of the first greatest element, or of the first NaN. Over several axes it counts in row-major order. */
export function argmax<D extends DType = "int64">(
  a: ArrayData,
  options: ReduceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("argmax", extra);
  return reduceData(argmaxOp, a, options, () => TYPES.int64);
}
