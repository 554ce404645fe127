// Arguments that are lists of arrays.
import { NdError, show } from "../../errors.js";
import { withEach } from "../../ndarray/arguments.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";

/** @internal Lends `use` the one or more arrays that a list stands for, inside a scope. `what` names the function. */
export function withList<T>(what: string, list: unknown, use: (arrays: NDArray[]) => T): T {
  if (!Array.isArray(list) || list.length === 0) {
    throw new NdError("argument", `${what}: expected a list of one or more arrays, got ${show(list)}`);
  }
  return withEach(
    (place) => `${what}: item ${place}`,
    list,
    (arrays) => scope(() => use(arrays)),
  );
}
