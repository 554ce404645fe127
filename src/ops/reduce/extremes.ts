// The least and greatest elements, and where they are.

import { Fold } from "../../../assembly/abi/reduce.js";
import { checkNoMore } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { equal } from "../elementwise/index.js";
import { comparedAs } from "./fold.js";
import { checkReduction, type ReduceOptions, type ReductionOp, reduce, reductionOp } from "./reduction.js";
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

/** The least element, or NaN if there is one. */
export function min(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("min", extra);
  return reduce(minOp, a, checkReduction("min", a, options), a.type);
}

/** The greatest element, or NaN if there is one. */
export function max(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("max", extra);
  return reduce(maxOp, a, checkReduction("max", a, options), a.type);
}

/** The least element that is not NaN, or NaN if all are. */
export function nanmin(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("nanmin", extra);
  return reduce(nanminOp, a, checkReduction("nanmin", a, options), a.type);
}

/** The greatest element that is not NaN, or NaN if all are. */
export function nanmax(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("nanmax", extra);
  return reduce(nanmaxOp, a, checkReduction("nanmax", a, options), a.type);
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

/** Whether some element is not zero. */
export function any(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("any", extra);
  return reduce(anyOp, a, checkReduction("any", a, options), TYPES.bool);
}

/** Whether no element is zero. */
export function all(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("all", extra);
  return reduce(allOp, a, checkReduction("all", a, options), TYPES.bool);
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
export function argmin(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("argmin", extra);
  return reduce(argminOp, a, checkReduction("argmin", a, options), TYPES.int64);
}

/** The int64 index of the first greatest element, or of the first NaN. Over several axes it counts in row-major order. */
export function argmax(a: NDArray, options: ReduceOptions = {}, ...extra: []): NDArray {
  checkNoMore("argmax", extra);
  return reduce(argmaxOp, a, checkReduction("argmax", a, options), TYPES.int64);
}
