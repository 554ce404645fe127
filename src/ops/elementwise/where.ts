// Choice between two operands.
import * as formulas from "../../../build/formulas.js";
import { checkNoMore } from "../../checks.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { type OutOptions, outOf } from "../output.js";
import { resultType } from "../promote.js";
import { applyMap, checkOperands, FLAT, type MapOp, mapOp, type Operand } from "./map.js";

/** The condition is the last operand. */
const whereOp: MapOp = mapOp("where", [({ g, c }) => where(c, g, 0), ({ g, c }) => where(c, 0, g), FLAT]);

/** `a` where `condition` is true, or not zero, and `b` elsewhere. */
export function where(condition: Operand, a: Operand, b: Operand, options?: OutOptions, ...extra: []): NDArray {
  checkNoMore("where", extra);
  const operands = checkOperands("where", [a, b, condition]);
  return applyMap(
    "where",
    whereOp,
    { op: formulas.Where, type: resultType([a, b]) },
    operands,
    outOf("where", options),
  );
}
