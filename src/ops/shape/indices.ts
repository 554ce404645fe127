// Arguments that are indices or counts: arrays of integers, or plain lists.
import { TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { type ArrayData, array } from "../../ndarray/create.js";
import { checkArray, NDArray } from "../../ndarray/ndarray.js";
import { rangeOf } from "../reduce/fold.js";

/** An array of any integer dtype, or whole numbers: one, a typed array or nested lists. */
export type Indices = ArrayData;

/** @internal Lends `use` an array, or a temporary one made from plain values. `what` names the function and argument. */
export function withArray<T>(what: string, value: unknown, use: (array: NDArray) => T): T {
  if (value instanceof NDArray) return use(checkArray(what, value));
  let made: NDArray;
  try {
    made = array(value as ArrayData);
  } catch (cause) {
    throw cause instanceof NdError ? new NdError(cause.code, `${what}: ${cause.message}`, { cause }) : cause;
  }
  try {
    return use(made);
  } finally {
    made.dispose();
  }
}

/** @internal As `withArray`, for whole numbers. Those from plain values may be held as floats. */
export function withIntegers<T>(what: string, value: unknown, use: (integers: NDArray) => T): T {
  return withArray(what, value, (integers) => {
    if (integers.type === TYPES.bool || (integers.type.kind === "float" && integers === value)) {
      throw new NdError("dtype", `${what} must be integers, got ${integers.dtype}`);
    }
    const floats = integers.type.kind === "float" ? (integers.data as Float64Array) : [];
    for (let index = 0; index < floats.length; index++) {
      if (!Number.isInteger(floats[index]))
        throw new NdError("index", `${what} must be integers, got ${show(floats[index])}`);
    }
    return use(integers);
  });
}

/** @internal Refuses indices that are out of range for an axis. Negative ones count from its end. */
export function checkIndices(caller: string, indices: NDArray, shape: readonly number[], axis: number): void {
  if (indices.size === 0) return;
  const extent = shape[axis];
  for (const index of rangeOf(caller, indices)) {
    if (Number(index) < -extent || Number(index) >= extent) {
      throw new NdError(
        "index",
        `${caller}: index ${index} is out of range for axis ${axis} of shape ${showShape(shape)}`,
      );
    }
  }
}
