// Numbers in place of NaN and the infinities.
import * as formulas from "../../../build/formulas.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import { checkElement, type DType, isInexact, TYPES, type TypeInfo } from "../../dtype.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { composite } from "../composite.js";
import { isinf, isnan, where } from "../elementwise/index.js";
import { applyMap, FLAT, mapOp, type Operand } from "../elementwise/map.js";
import { deliverTo, type OutOptions } from "../output.js";

/** Options of `nanToNum`. */
export interface NanToNumOptions<D extends DType = DType> extends OutOptions<D> {
  /** What NaN becomes; 0 by default. */
  nan?: number;
  /** What Infinity becomes; by default the greatest number of the dtype. */
  posInf?: number;
  /** What -Infinity becomes; by default the least number of the dtype. */
  negInf?: number;
}

const replaceNanOp = /* @__PURE__ */ mapOp("replaceNan", [
  ({ g, a }) => where(isnan(a), 0, g),
  ({ g, a }) => where(isnan(a), g, 0),
]);
const replaceInfinitiesOp = /* @__PURE__ */ mapOp("replaceInfinities", [
  ({ g, a }) => where(isinf(a), 0, g),
  FLAT,
  FLAT,
]);

/** @internal `a`, with `value` in place of each NaN. One that is not of floats is given back itself. */
export function replaceNan(a: NDArray, value: Operand): NDArray {
  if (!isInexact(a.type)) return a;
  return applyMap("nanToNum", replaceNanOp, { op: formulas.ReplaceNan, type: a.type }, [a, value]);
}

function greatestOf({ bytes }: TypeInfo): number {
  return bytes === 2 ? 65504 : bytes === 4 ? (2 - 2 ** -23) * 2 ** 127 : Number.MAX_VALUE;
}

/** A copy of `a` with numbers in place of NaN and the infinities. */
export function nanToNum<A extends ArrayData, D extends DType = DTypeOf<A>>(
  a: A,
  options: NanToNumOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("nanToNum", extra);
  checkOptions("nanToNum", options, ["nan", "posInf", "negInf", "out"]);
  const result = composite("nanToNum", { a }, (a) => {
    const { type } = a;
    const { nan = 0, posInf = greatestOf(type), negInf = -greatestOf(type) } = options;
    for (const [name, value] of Object.entries({ nan, posInf, negInf })) {
      checkElement(`nanToNum: ${name}`, value, TYPES.float64);
    }
    if (type.kind !== "float") return a.copy();
    const resolved = { op: formulas.ReplaceInfinities, type };
    const bounded = applyMap("nanToNum", replaceInfinitiesOp, resolved, [a, posInf, negInf]);
    // An infinity that was made NaN stays so.
    return Number.isNaN(posInf) || Number.isNaN(negInf) ? where(isnan(a), nan, bounded) : replaceNan(bounded, nan);
  });
  return deliverTo("nanToNum", options.out, result);
}
