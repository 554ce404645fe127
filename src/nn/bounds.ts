// A check of integers that is part of a plan, so that it needs no elements until the plan runs.
import { TYPES } from "../dtype.js";
import { NdError } from "../errors.js";
import { apply, type Op } from "../ndarray/apply.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { extremesOf } from "../ops/shape/indices.js";

/** Gives nothing. */
const boundsCheck: Op<{ readonly greatest: number }> = {
  name: "boundsCheck",
  checksElements: true,
  rule: () => packed(TYPES.bool, [0]),
  kernel({ caller, inputs: [integers], params: { greatest } }) {
    const wrong = extremesOf(integers).find((extreme) => Number(extreme) < 0 || Number(extreme) > greatest);
    if (wrong !== undefined) throw new NdError("argument", `${caller} must be from 0 to ${greatest}, got ${wrong}`);
  },
};

/** Refuses all but integers from 0 to `greatest`, before any later op reads them. */
export function checkUpTo(what: string, integers: NDArray, greatest: number): NDArray {
  const { kind, name } = integers.type;
  if (kind !== "int" && kind !== "uint") throw new NdError("dtype", `${what} must be integers, got ${name}`);
  if (integers.size > 0) apply(what, boundsCheck, [integers], { greatest }).dispose();
  return integers;
}
