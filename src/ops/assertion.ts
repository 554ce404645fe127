// Checks of an array's elements. They are ops, so that a compiled function or a graph makes them whenever it runs.
import { TYPES } from "../dtype.js";
import type { Op } from "../ndarray/apply.js";
import { packed } from "../ndarray/op.js";

/** @internal An op whose kernel only throws or returns. Its result is empty. */
export function assertionOp<Params = undefined>(name: string, kernel: Op<Params>["kernel"]): Op<Params> {
  return { name, checksElements: true, rule: () => packed(TYPES.bool, [0]), kernel };
}
