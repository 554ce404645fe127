// Uniform and normal floats, and uniform integers. Each element depends only on its index and its parameters.
import { random } from "../../../build/modules/random.js";
import { checkOptions } from "../../checks.js";
import { checkDType, checkElement, type DType, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkShape } from "../../layout/layout.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { kernelsOf } from "../../runtime/runtime.js";
import type { DistributionOptions, RandomFloatDType } from "./distributions.js";
import {
  checkFloatType,
  countPairs,
  type Draw,
  FINITE,
  forEachPair,
  NOT_NEGATIVE,
  pairsOf,
  readCycle,
  readIntegerCycle,
  type Source,
  withParameters,
} from "./parameters.js";

/** Options of a generator's `uniform`. */
export interface UniformOptions<D extends RandomFloatDType = RandomFloatDType> extends DistributionOptions<D> {
  /** The least value; 0 by default. */
  low?: ArrayData;
  /** Every value is below this; 1 by default. */
  high?: ArrayData;
}

/** Options of a generator's `normal`. */
export interface NormalOptions<D extends RandomFloatDType = RandomFloatDType> extends DistributionOptions<D> {
  /** The mean; 0 by default. */
  loc?: ArrayData;
  /** The standard deviation; 1 by default. */
  scale?: ArrayData;
}

/** Options of a generator's `integers`. */
export interface IntegersOptions<D extends DType = DType> {
  /** The least value; 0 by default. */
  low?: ArrayData;
  /** Every value is below this. */
  high: ArrayData;
  /** The integer dtype of the result; int64 by default. */
  dtype?: D;
}

/** @internal A draw by one of the kernels that take pairs of parameters. */
export function fillBy(
  kernel: "randomUniform" | "randomNormal" | "randomIntegers",
  pairs: Float64Array | BigUint64Array,
): Draw {
  return (key, { type, layout, address }) =>
    withParameters(pairs, (given) =>
      kernelsOf(random)[kernel](key, type.code, layout.size, address, given, pairs.length / 2),
    );
}

function checkInterval(low: number, high: number, type: TypeInfo): void {
  if (high < low) throw new NdError("argument", `uniform: high must not be below low, got ${high} and ${low}`);
  const least = type.bytes === 4 ? Math.fround(low) : low;
  if (high - low === Infinity || !Number.isFinite(least)) {
    throw new NdError("argument", `uniform: ${type.name} cannot span the range from low ${low} to high ${high}`);
  }
}

/** @internal */
export function drawUniform(source: Source, shape: unknown, options: UniformOptions): NDArray {
  const { low = 0, high = 1, dtype } = checkOptions("uniform", options, ["low", "high", "dtype"]);
  const type = checkFloatType("uniform", dtype);
  const extents = checkShape("uniform", shape);
  const lows = readCycle("uniform: low", low, FINITE, extents);
  const highs = readCycle("uniform: high", high, FINITE, extents);
  forEachPair(lows, highs, (low, high) => checkInterval(low, high, type));
  return source("uniform", type, extents, fillBy("randomUniform", pairsOf(lows, highs)));
}

/** @internal */
export function drawNormal(source: Source, shape: unknown, options: NormalOptions): NDArray {
  const { loc = 0, scale = 1, dtype } = checkOptions("normal", options, ["loc", "scale", "dtype"]);
  const type = checkFloatType("normal", dtype);
  const extents = checkShape("normal", shape);
  const means = readCycle("normal: loc", loc, FINITE, extents);
  const deviations = readCycle("normal: scale", scale, NOT_NEGATIVE, extents);
  return source("normal", type, extents, fillBy("randomNormal", pairsOf(means, deviations)));
}

/** @internal */
export function drawIntegers(source: Source, shape: unknown, options: IntegersOptions): NDArray {
  const { low = 0, high, dtype = "int64" } = checkOptions("integers", options, ["low", "high", "dtype"]);
  const type = checkDType("integers", dtype);
  if (type.kind !== "int" && type.kind !== "uint") {
    throw new NdError("dtype", `integers: the dtype must be an integer, got ${type.name}`);
  }
  const extents = checkShape("integers", shape);
  const lows = readIntegerCycle("integers: low", low, extents);
  const highs = readIntegerCycle("integers: high", high, extents);
  const ranges = new BigUint64Array(2 * countPairs(lows, highs));
  forEachPair(lows, highs, (low, high, set) => {
    if (low >= high) throw new NdError("argument", `integers: high must be above low, got ${high} and ${low}`);
    for (const extreme of [low, high - 1n]) checkElement("integers", extreme, type);
    ranges[2 * set] = low;
    ranges[2 * set + 1] = high - low;
  });
  return source("integers", type, extents, fillBy("randomIntegers", ranges));
}
