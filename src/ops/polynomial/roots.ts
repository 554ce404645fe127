// Where a polynomial is zero.

import { checkNoMore } from "../../checks.js";
import { type ArrayData, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { checkVector } from "../arguments.js";
import { composite, refuseAny } from "../composite.js";
import { eye } from "../create/grids.js";
import { eigvals } from "../eigen/eig.js";
import { divide, isfinite, logicalNot, negative, notEqual } from "../elementwise/index.js";
import { vstack } from "../shape/join.js";

/** The roots of the polynomial `p`, as complex128 and in no particular order. A repeated root is listed each time. */
export function roots(p: ArrayData, ...extra: []): NDArray<"complex128"> {
  checkNoMore("roots", extra);
  return composite("roots", { p }, (given) => {
    checkVector("roots: p", given.layout);
    refuseAny("roots", logicalNot(isfinite(given)), "the coefficients must be finite");
    const first = notEqual(given, 0).toTypedArray().indexOf(1);
    const degree = first < 0 ? 0 : given.size - 1 - first;
    if (degree === 0) return zeros(0, { dtype: "complex128" });
    // They are the eigenvalues of the companion matrix.
    const p = given.slice(`${first}:`).astype("float64");
    return eigvals(vstack([divide(p.slice("1:"), negative(p.slice(0))), eye([degree - 1, degree])]));
  });
}
