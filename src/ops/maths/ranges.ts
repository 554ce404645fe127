// Values that are evenly spaced on a logarithmic scale.

import { checkBoolean, checkFinite, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import type { DType, TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import type { Integer } from "../../layout/layout.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkFloatDType } from "../arguments.js";
import { asType } from "../composite.js";
import { linspace } from "../create/ranges.js";
import { negative, power } from "../elementwise/index.js";
import { concatenate } from "../shape/join.js";

/** Options of `geomspace`. */
export interface GeomspaceOptions<D extends DType = DType> {
  /** The type of the elements, a float; float64 by default. */
  dtype?: D;
  /** Whether the last value is at `stop`, as it is by default, or one step short of it. */
  endpoint?: boolean;
}

/** Options of `logspace`. */
export interface LogspaceOptions<D extends DType = DType> extends GeomspaceOptions<D> {
  /** The base of the powers; 10 by default. */
  base?: number;
}

interface Spacing {
  readonly type: TypeInfo;
  readonly length: number;
  readonly endpoint: boolean;
}

function checkSpacing(caller: string, start: number, stop: number, count: Integer, options: GeomspaceOptions): Spacing {
  const { dtype, endpoint = true } = options;
  checkFinite(`${caller}: start`, start);
  checkFinite(`${caller}: stop`, stop);
  checkFinite(`${caller}: stop - start`, stop - start);
  return {
    type: checkFloatDType(caller, dtype),
    length: checkInteger(`${caller}: count`, count, 0),
    endpoint: checkBoolean(`${caller}: endpoint`, endpoint),
  };
}

/** `count` powers of `base`, whose exponents are evenly spaced from `start` to `stop`. */
export function logspace<D extends DType = "float64">(
  start: number,
  stop: number,
  count: Integer = 50,
  options: LogspaceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("logspace", extra);
  const { base = 10 } = checkOptions("logspace", options, ["dtype", "endpoint", "base"]);
  const { type, length, endpoint } = checkSpacing("logspace", start, stop, count, options);
  checkFinite("logspace: base", base);
  return scope(() => asType(power(base, linspace(start, stop, length, { endpoint })), type));
}

/** `count` floats from `start` to `stop`, each a constant multiple of the one before. Both ends are exact. */
export function geomspace<D extends DType = "float64">(
  start: number,
  stop: number,
  count: Integer = 50,
  options: GeomspaceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("geomspace", extra);
  checkOptions("geomspace", options, ["dtype", "endpoint"]);
  const { type, length, endpoint } = checkSpacing("geomspace", start, stop, count, options);
  if (Math.sign(start) * Math.sign(stop) !== 1) {
    throw new NdError("argument", `geomspace: start and stop must be on one side of zero, got ${start} and ${stop}`);
  }
  return scope(() => {
    const exponents = linspace(Math.log10(Math.abs(start)), Math.log10(Math.abs(stop)), length, { endpoint });
    const sizes = power(10, exponents.slice(endpoint ? "1:-1" : "1:"));
    const inner = start < 0 ? negative(sizes) : sizes;
    const ends = [length > 0 ? [start] : [], endpoint && length > 1 ? [stop] : []];
    return asType(concatenate([array(ends[0]), inner, array(ends[1])]), type);
  });
}
