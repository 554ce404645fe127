// The step of Horner's rule.
import * as formulas from "../../../build/formulas.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { applyMap, mapOp, type Operand } from "../elementwise/map.js";
import { multiply } from "../elementwise/table.js";
import { resultType } from "../promote.js";

const multiplyAddOp = /* @__PURE__ */ mapOp("multiplyAdd", [
  ({ g, b }) => multiply(g, b),
  ({ g, a }) => multiply(g, a),
  ({ g }) => g,
]);

/** @internal `a * b + c` in one pass, rounded twice, for real operands that are not all `bool`. */
export function multiplyAdd(a: Operand, b: Operand, c: Operand): NDArray {
  return applyMap("multiplyAdd", multiplyAddOp, { op: formulas.MultiplyAdd, type: resultType([a, b, c]) }, [a, b, c]);
}
