// Choice among many operands.

import { checkNoMore, checkOptions } from "../../checks.js";
import { isScalar, type Scalar, TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { withEach } from "../../ndarray/arguments.js";
import { type ArrayData, array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { listComposite } from "../composite.js";
import { where } from "../elementwise/where.js";
import { resultType } from "../promote.js";

/** At each place, the choice whose bool condition is the first to hold there, or else `default`, which is 0. */
export function select(
  conditions: readonly ArrayData[],
  choices: readonly ArrayData[],
  options: { default?: ArrayData } = {},
  ...extra: []
): NDArray {
  checkNoMore("select", extra);
  const { default: fallback = 0 } = checkOptions("select", options, ["default"]);
  return listComposite("select", conditions, (masks) => {
    if (!Array.isArray(choices) || choices.length !== masks.length) {
      throw new NdError("argument", `select: expected a list of ${masks.length} choices, got ${show(choices)}`);
    }
    const odd = masks.find(({ type }) => type !== TYPES.bool);
    if (odd) throw new NdError("dtype", `select: a condition must be bool, got ${odd.dtype}`);
    const nameOf = (place: number): string => (place < masks.length ? `select: choice ${place}` : "select: default");
    const choose = (operands: (NDArray | Scalar)[]): NDArray =>
      masks.reduceRight(
        (later, mask, place) => {
          using _spent = later;
          return where(mask, operands[place], later);
        },
        array(operands[masks.length], { dtype: resultType(operands).name }),
      );
    return withEach(nameOf, [...choices, fallback], choose, isScalar);
  });
}
