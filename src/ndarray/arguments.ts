// Wherever an array is read, a list, a typed array or a scalar may stand for it.
import { type DType, isComplex, isScalar } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { type ArrayData, array, isList } from "./create.js";
import { checkArray, NDArray } from "./ndarray.js";

function temporaryOf(what: string, value: unknown, dtype?: DType): NDArray {
  if (!isList(value) && !isScalar(value) && !isComplex(value)) {
    throw new NdError("argument", `${what} must be an ndwasm array, a list or a typed array, got ${show(value)}`);
  }
  try {
    return array(value as ArrayData, { dtype });
  } catch (cause) {
    if (!(cause instanceof NdError)) throw cause;
    throw new NdError(cause.code, `${what}: ${cause.message.replace(/^array: /, "")}`, { cause });
  }
}

/**
 * @internal Lends `use` the caller's array, checked, or a temporary one that `array` makes of the caller's values. `use`
 * may return a view of it, but not the array itself. `what` names the function and the argument, and `dtype` is the temporary's.
 */
export function withArray<T>(what: string, value: unknown, use: (array: NDArray) => T, dtype?: DType): T {
  if (value instanceof NDArray) return use(checkArray(what, value));
  // Not `using`, which the build turns into work at the top of the function, for arrays too.
  const temporary = temporaryOf(what, value, dtype);
  try {
    return use(temporary);
  } finally {
    temporary.dispose();
  }
}

/**
 * @internal As `withArray`, for several values. `nameOf` names the function and the argument at a place. What `isKept`
 * picks out, such as an option that is absent, is passed on as it is.
 */
export function withEach<T, Kept = never>(
  nameOf: (place: number) => string,
  values: readonly unknown[],
  use: (arrays: (NDArray | Kept)[]) => T,
  isKept?: (value: unknown) => value is Kept,
): T {
  const arrays: (NDArray | Kept)[] = [];
  try {
    for (const value of values) {
      if (value instanceof NDArray) arrays.push(value.isDisposed ? checkArray(nameOf(arrays.length), value) : value);
      else arrays.push(isKept?.(value) ? value : temporaryOf(nameOf(arrays.length), value));
    }
    return use(arrays);
  } finally {
    for (let place = arrays.length - 1; place >= 0; place--) {
      const lent = arrays[place];
      if (lent instanceof NDArray && lent !== values[place]) lent.dispose();
    }
  }
}

/** @internal As `withArray`, for arguments by their names: `withArrays("solve", { a, b }, (a, b) => ...)`. */
export function withArrays<T>(caller: string, named: Record<string, unknown>, use: (...arrays: NDArray[]) => T): T {
  const nameOf = (place: number): string => `${caller}: ${Object.keys(named)[place]}`;
  return withEach(nameOf, Object.values(named), (arrays) => use(...arrays));
}
