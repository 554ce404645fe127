// Choice between two operands.
import * as formulas from "../../../build/formulas.js";
import { checkNoMore } from "../../checks.js";
import type { DType } from "../../dtype.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { Promote } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { type OutOptions, outOf } from "../output.js";
import { resultType } from "../promote.js";
import { applyMap, FLAT, type MapOp, mapOp, withOperands } from "./map.js";

/** The condition is the last operand. */
const whereOp: MapOp = mapOp("where", [({ g, c }) => where(c, g, 0), ({ g, c }) => where(c, 0, g), FLAT]);

/** `a` where `condition` is true, or not zero, and `b` elsewhere. */
export function where<A extends ArrayData, B extends ArrayData, D extends DType = Promote<A, B>>(
  condition: ArrayData,
  a: A,
  b: B,
  options?: OutOptions<D>,
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("where", extra);
  return withOperands("where", [a, b, condition], (operands) => {
    const step = { op: formulas.Where, type: resultType(operands.slice(0, 2)) };
    return applyMap("where", whereOp, step, operands, outOf("where", options));
  });
}
