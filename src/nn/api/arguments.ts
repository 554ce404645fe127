// Arguments that the public layers share. The files of this folder turn PyTorch's conventions into the layers' own.
import { WINDOW_AXES } from "../../../assembly/abi/nn.js";
import { checkInteger, checkNoMore, isRecord } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { type Integer, showShape } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { MAX_EXTENT } from "../window.js";

/** One value for all the spatial axes, or a list with one for each. */
export type PerAxis<T = Integer> = T | readonly T[];

/** `what` names the function and the argument. */
export function perAxis(what: string, value: unknown, rank: number): unknown[] {
  if (!Array.isArray(value)) return new Array(rank).fill(value);
  if (value.length === rank) return [...value];
  throw new NdError("argument", `${what} must be one number or a list of ${rank}, got ${show(value)}`);
}

export function integersPerAxis(what: string, value: unknown, rank: number, least: number): number[] {
  return perAxis(what, value, rank).map((each) => checkInteger(what, each, least, MAX_EXTENT));
}

/** The number of axes of `x` after its images and channels. */
export function spatialRank(caller: string, x: NDArray): number {
  const rank = x.ndim - 2;
  if (rank >= 1 && rank <= WINDOW_AXES) return rank;
  const expected = `[batch, channels] and then 1 to ${WINDOW_AXES} spatial axes`;
  throw new NdError("shape", `${caller}: x must have ${expected}, got shape ${showShape(x.shape)}`);
}

/**
 * Lends `use` a layer's parameters, by their names. A layer has one dtype, so a list takes that of the input
 * `x`. A parameter that is null or undefined is left out.
 */
export function withParameters(
  caller: string,
  x: NDArray,
  named: Record<string, unknown>,
  use: (...parameters: (NDArray | undefined)[]) => NDArray,
): NDArray {
  const entries = Object.entries(named);
  const lend = (lent: (NDArray | undefined)[]): NDArray => {
    if (lent.length === entries.length) return use(...lent);
    const [name, value] = entries[lent.length];
    if (value == null) return lend([...lent, undefined]);
    return withArray(
      `${caller}: ${name}`,
      value,
      (each) => lend([...lent, each]),
      Array.isArray(value) ? x.dtype : undefined,
    );
  };
  return lend([]);
}

/** Splits the last arguments of a call: up to `most` optional parameters, and options after any number of them. */
export function parametersAndOptions<Options extends object>(
  caller: string,
  most: number,
  rest: readonly unknown[],
): [parameters: unknown[], options: Options] {
  const early = rest.slice(0, most).findIndex((value) => isRecord(value) && !(value instanceof NDArray));
  const count = early < 0 ? most : early;
  const [options = {}, ...extra] = rest.slice(count);
  checkNoMore(caller, extra);
  return [rest.slice(0, count), options as Options];
}
