// Choice between two operands.
import * as formulas from "../../../build/formulas.js";
import { checkNoMore } from "../../checks.js";
import type { DType } from "../../dtype.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { Promote } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import * as complex from "../complex/formulas.js";
import { applyComplex, type ComplexOp, complexOp } from "../complex/map.js";
import { type OutOptions, outOf } from "../output.js";
import { resultType } from "../promote.js";
import { applyMap, type Derivatives, FLAT, gradientFrom, type MapOp, mapOp, withOperands } from "./map.js";

/** The condition is the last operand. */
const DERIVATIVES: Derivatives = [({ g, c }) => where(c, g, 0), ({ g, c }) => where(c, 0, g), FLAT];
const whereOp: MapOp = mapOp("where", DERIVATIVES);
const complexWhereOp: ComplexOp = /* @__PURE__ */ complexOp("where", /* @__PURE__ */ gradientFrom(DERIVATIVES));

/** `a` where `condition` is true, or not zero, and `b` elsewhere. */
export function where<A extends ArrayData, B extends ArrayData, D extends DType = Promote<A, B>>(
  condition: ArrayData,
  a: A,
  b: B,
  options?: OutOptions<D>,
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("where", extra);
  return withOperands(
    "where",
    [a, b, condition],
    (operands) => {
      const resolved = { op: formulas.Where, type: resultType(operands.slice(0, 2)) };
      return applyMap("where", whereOp, resolved, operands, outOf("where", options));
    },
    (operands) => applyComplex(complexWhereOp, complex.Where, operands, outOf("where", options)),
  );
}
