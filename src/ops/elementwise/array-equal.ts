// Equality of whole arrays.
import { checkBoolean, checkNoMore, checkOptions } from "../../checks.js";
import { sameNumbers } from "../../layout/layout.js";
import { withArrays } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import { scope } from "../../ndarray/scope.js";
import { equal, isnan, logicalAnd, logicalOr } from "./table.js";

/** Whether two arrays have the same shape and equal elements, whatever their dtypes. NaN equals NaN only with `equalNan`. */
export function arrayEqual(a: ArrayData, b: ArrayData, options: { equalNan?: boolean } = {}, ...extra: []): boolean {
  checkNoMore("arrayEqual", extra);
  const { equalNan = false } = checkOptions("arrayEqual", options, ["equalNan"]);
  checkBoolean("arrayEqual: equalNan", equalNan);
  return withArrays("arrayEqual", { a, b }, (a, b) => {
    if (!sameNumbers(a.layout.shape, b.layout.shape)) return false;
    using same = scope(() => (equalNan ? logicalOr(equal(a, b), logicalAnd(isnan(a), isnan(b))) : equal(a, b)));
    return !(same.elements as Uint8Array).includes(0);
  });
}
