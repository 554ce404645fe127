// The modified Bessel functions of the first kind.
import * as formulas from "../../../build/formulas.js";
import { checkNoMore } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { applyMap, FLAT, type MapOp, mapOp } from "../elementwise/map.js";
import { add, multiply } from "../elementwise/table.js";
import { type OutOptions, outOf } from "../output.js";
import { quotientTypeFor } from "../promote.js";

// Iₙ′ = (Iₙ₋₁ + Iₙ₊₁) / 2, and I₋ₙ = Iₙ
const besselOp: MapOp = /* @__PURE__ */ mapOp("i0", [
  ({ g, a, b = 0 }) => {
    const [below, above] = [-1, 1].map((step) => bessel(a as NDArray, Math.abs((b as number) + step)));
    return multiply(multiply(g, 0.5), add(below, above));
  },
  FLAT,
]);

function bessel(a: NDArray, order: number, out?: NDArray): NDArray {
  const type = quotientTypeFor(a.type);
  if (order === 0) return applyMap("i0", besselOp, { op: formulas.I0, type }, [a], out);
  return applyMap("i0", besselOp, { op: formulas.BesselI, type }, [a, order], out);
}

/** The modified Bessel function of the first kind, of order zero. Integers give float64. */
export function i0<A extends ArrayData, D extends DType = QuotientOf<A>>(
  a: A,
  options?: OutOptions<D>,
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("i0", extra);
  return withArray("i0: the array", a, (a) => bessel(a, 0, outOf("i0", options)));
}
