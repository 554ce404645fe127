// Arguments that the public layers share. The files of this folder turn PyTorch's conventions into the layers' own.
import { WINDOW_AXES } from "../../../assembly/abi/nn.js";
import { checkInteger, checkNoMore, isRecord } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { type Integer, showShape } from "../../layout/layout.js";
import { checkArray, NDArray } from "../../ndarray/ndarray.js";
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
  const rank = checkArray(`${caller}: x`, x).ndim - 2;
  if (rank >= 1 && rank <= WINDOW_AXES) return rank;
  const expected = `[batch, channels] and then 1 to ${WINDOW_AXES} spatial axes`;
  throw new NdError("shape", `${caller}: x must have ${expected}, got shape ${showShape(x.shape)}`);
}

/** Splits the last arguments of a call: the optional arrays that are `named`, and options after any number of them. */
export function arraysAndOptions<Options extends object>(
  caller: string,
  named: readonly string[],
  rest: readonly unknown[],
): [arrays: (NDArray | undefined)[], options: Options] {
  const early = rest.slice(0, named.length).findIndex((value) => isRecord(value) && !(value instanceof NDArray));
  const count = early < 0 ? named.length : early;
  const arrays = rest
    .slice(0, count)
    .map((value, at) => (value == null ? undefined : checkArray(`${caller}: ${named[at]}`, value)));
  const [options = {}, ...extra] = rest.slice(count);
  checkNoMore(caller, extra);
  return [arrays, options as Options];
}
