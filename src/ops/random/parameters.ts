// The parameters of distributions: read and checked at the call, and handed to the kernel whenever it runs.

import { checkChoice } from "../../checks.js";
import { checkReal, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { packedLayout } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { stretch } from "../../layout/regions.js";
import { broadcastLayout } from "../../layout/views.js";
import { withArray } from "../../ndarray/arguments.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { withTemporary } from "../../ndarray/transfer.js";
import { engine } from "../../runtime/runtime.js";
import { numbersOf } from "../shape/indices.js";

/** @internal Fills a packed result from the stream of `key`. */
export type Draw = (key: bigint, result: Region, inputs: readonly Region[]) => void;

/** @internal Gives the array that `fill` makes from a generator's next stream, and from any `inputs`. */
export type Source = (
  caller: string,
  type: TypeInfo,
  shape: readonly number[],
  fill: Draw,
  inputs?: NDArray[],
) => NDArray;

/** @internal The values that a parameter may have, and how an error says so. */
export interface Domain {
  readonly least: number;
  readonly most: number;
  readonly isInteger?: boolean;
  readonly text: string;
}

export const FINITE: Domain = { least: -Number.MAX_VALUE, most: Number.MAX_VALUE, text: "finite" };
export const NOT_NEGATIVE: Domain = { least: 0, most: Number.MAX_VALUE, text: "finite and 0 or more" };
/** A shape divides an exponential variate, and the quotient has to stay finite. */
export const POSITIVE: Domain = { least: 1e-300, most: 1e300, text: "positive, from 1e-300 to 1e300" };
export const PROBABILITY: Domain = { least: 0, most: 1, text: "from 0 to 1" };
export const COUNT: Domain = { least: 0, most: 2 ** 52, isInteger: true, text: "an integer from 0 to 2 ** 52" };

export function checkFloatType(caller: string, dtype: unknown = "float64"): TypeInfo {
  return TYPES[checkChoice(`${caller}: dtype`, dtype, ["float64", "float32"])];
}

export function checkBigInt(what: string, value: unknown): bigint {
  if (typeof value === "bigint" || Number.isInteger(value)) return BigInt(value as number | bigint);
  throw new NdError("argument", `${what} must be an integer, got ${show(value)}`);
}

function checkDomain(what: string, values: Iterable<number>, { least, most, isInteger, text }: Domain): void {
  for (const value of values) {
    if (!(value >= least && value <= most) || (isInteger && !Number.isInteger(value))) {
      throw new NdError("argument", `${what} must be ${text}, got ${value}`);
    }
  }
}

/** @internal A parameter's elements in row-major order, with its shape. `what` names the method and the option. */
export function readParameter(
  what: string,
  value: unknown,
  domain: Domain,
): { values: Float64Array; shape: readonly number[] } {
  if (value === undefined) throw new NdError("argument", `${what} must be given`);
  return withArray(what, value, (array) => {
    const values = numbersOf(array);
    checkDomain(what, values, domain);
    return { values, shape: array.shape };
  });
}

/** The values that, repeated end to end, are `values` of the shape `own` broadcast to `shape`. */
function cycleOf(what: string, values: Float64Array, own: readonly number[], shape: readonly number[]): Float64Array {
  const { strides, size } = broadcastLayout(what, packedLayout(own), shape);
  if (values.length === 1) return values;
  if (size === 0) return values.subarray(0, 0);
  const varying = strides.findIndex((stride, axis) => stride !== 0 && shape[axis] > 1);
  const period = shape.map((extent, axis) => (axis < varying ? 1 : extent));
  return withParameters(values, (address) =>
    numbersOf(stretch(what, { address, type: TYPES.float64, layout: packedLayout(own) }, period)),
  );
}

/** @internal A parameter's values for the elements of `shape`, which take them in turn and then begin again. */
export function readCycle(what: string, value: unknown, domain: Domain, shape: readonly number[]): ArrayLike<number> {
  if (typeof value === "number") {
    checkDomain(what, [value], domain);
    return [value];
  }
  const { values, shape: own } = readParameter(what, value, domain);
  return cycleOf(what, values, own, shape);
}

/** @internal As `readCycle`, for integers of any size. */
export function readIntegerCycle(what: string, value: unknown, shape: readonly number[]): bigint[] {
  if (typeof value !== "object") return [checkBigInt(what, value)];
  return withArray(what, value, (array) => {
    checkReal(what, array.type);
    const values = Array.from<number | bigint, bigint>(array.toTypedArray(), (each) => checkBigInt(what, each));
    return Array.from(cycleOf(what, Float64Array.from(values.keys()), array.shape, shape), (place) => values[place]);
  });
}

/** @internal Visits the pairs that two cycles make, until both begin again. One's length divides the other's. */
export function forEachPair<T>(
  first: ArrayLike<T>,
  second: ArrayLike<T>,
  visit: (a: T, b: T, set: number) => void,
): void {
  const sets = countPairs(first, second);
  for (let set = 0; set < sets; set++) visit(first[set % first.length], second[set % second.length], set);
}

/** @internal How many pairs `forEachPair` visits. */
export function countPairs(first: ArrayLike<unknown>, second: ArrayLike<unknown>): number {
  return first.length === 0 || second.length === 0 ? 0 : Math.max(first.length, second.length);
}

/** @internal The pairs that two cycles make, one after another, as the kernels take them. */
export function pairsOf(first: ArrayLike<number>, second: ArrayLike<number>): Float64Array {
  const pairs = new Float64Array(2 * countPairs(first, second));
  forEachPair(first, second, (a, b, set) => {
    pairs[2 * set] = a;
    pairs[2 * set + 1] = b;
  });
  return pairs;
}

/** @internal Lends `use` the address of a copy of `values` in linear memory. */
export function withParameters<T>(values: Float64Array | BigUint64Array, use: (address: number) => T): T {
  const type = values instanceof Float64Array ? TYPES.float64 : TYPES.uint64;
  return withTemporary(type, packedLayout([values.length]), ({ address }) => {
    (engine().elements(type, address, values.length) as Float64Array).set(values as Float64Array);
    return use(address);
  });
}
