// What composite functions have in common. They are written with other functions, and so need no kernel or gradient.

import { checkReal, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { apply } from "../ndarray/apply.js";
import { withArray, withArrays } from "../ndarray/arguments.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { exportRegion } from "../ndarray/transfer.js";
import { withList } from "./arguments.js";
import { assertionOp } from "./assertion.js";
import { onBehalfOf } from "./behalf.js";
import { any } from "./reduce/extremes.js";

/** @internal Runs `body` in a scope, on the named arguments as arrays, which must be real. Its errors name `caller`. */
export function composite<T>(caller: string, named: Record<string, unknown>, body: (...arrays: NDArray[]) => T): T {
  return complexComposite(caller, named, (...arrays) => {
    for (const { type } of arrays) checkReal(caller, type);
    return body(...arrays);
  });
}

/** @internal As `composite`, for a function that takes complex arrays too. */
export function complexComposite<T>(
  caller: string,
  named: Record<string, unknown>,
  body: (...arrays: NDArray[]) => T,
): T {
  return onBehalfOf(caller, () => scope(() => withArrays(caller, named, body)));
}

/** @internal As `complexComposite`, for a function whose argument is a list of arrays. */
export function listComposite<T>(caller: string, list: unknown, body: (arrays: NDArray[]) => T): T {
  return onBehalfOf(caller, () => scope(() => withList(caller, list, body)));
}

/** @internal An argument as a real array that the current scope owns. */
export function arrayOf(what: string, value: unknown): NDArray {
  return withArray(what, value, (given) => {
    checkReal(what, given.type);
    return given.slice();
  });
}

/** @internal `a` itself if it has that dtype already. */
export function asType(a: NDArray, type: TypeInfo): NDArray {
  return a.type === type ? a : a.astype(type.name);
}

/** @internal A view of a range of one axis. */
export function sliceAlong(a: NDArray, axis: number, range: string | number): NDArray {
  return a.slice(...Array<string>(axis).fill(":"), range);
}

/** @internal A vector as a view that broadcasts along one of `rank` axes. */
export function layAlong(vector: NDArray, axis: number, rank: number): NDArray {
  return vector.slice(...Array<string | null>(rank).fill(null).with(axis, ":"));
}

const refusal = assertionOp<string>("refusal", ({ caller, inputs: [isWrong], params: reason }) => {
  if (exportRegion(isWrong)[0]) throw new NdError("argument", `${caller}: ${reason}`);
});

/** @internal Throws if an element of `mask` is true, without ending a graph's plan as reading it would. */
export function refuseAny(caller: string, mask: NDArray, reason: string): void {
  using isWrong = any(mask);
  apply(caller, refusal, [isWrong], reason).dispose();
}
