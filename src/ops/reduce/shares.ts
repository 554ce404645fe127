// Derivatives that go to some of the elements, in equal parts.
import type { NDArray } from "../../ndarray/ndarray.js";
import { divide, equal, maximum, multiply, where } from "../elementwise/index.js";
import type { ReductionContext } from "./reduction.js";
import { sum } from "./sums.js";

/** `g` in equal parts for the `chosen` elements, of which there may be none. */
export function shareAmong(chosen: NDArray, g: NDArray, along: ReductionContext["along"]): NDArray {
  return where(chosen, divide(g, maximum(sum(chosen, { ...along, dtype: g.dtype }), 1)), 0);
}

/** `g` in equal parts for the elements that equal the result. A result of NaN equals none, and gives NaN. */
export function shareAmongTies({ g, a, y, along }: ReductionContext): NDArray {
  const ties = equal(a, y);
  return multiply(ties, divide(g, sum(ties, { ...along, dtype: g.dtype })));
}
