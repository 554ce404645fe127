// The lesser and the greater of two operands.
import * as formulas from "../../../build/formulas.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { type Binary, binary } from "./define.js";
import type { Derivatives, Operand } from "./map.js";
import { numeric } from "./resolution.js";
import { equal, multiply } from "./table.js";
import { where } from "./where.js";

/** @internal `g` where `own` alone is the extreme `y`, and half of it at a tie. */
export function shareOfExtreme(g: NDArray, own: Operand, other: Operand, y: NDArray): NDArray {
  return where(equal(own, y), where(equal(other, y), multiply(g, 0.5), g), 0);
}

/** @internal */
export const EXTREME_DERIVATIVES: Derivatives = [
  ({ g, a, b, y }) => shareOfExtreme(g, a, b, y),
  ({ g, a, b, y }) => shareOfExtreme(g, b, a, y),
];

/** The lesser of each pair, or NaN if either is. */
export const minimum: Binary<"same"> = binary(
  "minimum",
  numeric(formulas.Minimum, formulas.LogicalAnd),
  EXTREME_DERIVATIVES,
);
/** The greater of each pair, or NaN if either is. */
export const maximum: Binary<"same"> = binary(
  "maximum",
  numeric(formulas.Maximum, formulas.LogicalOr),
  EXTREME_DERIVATIVES,
);
