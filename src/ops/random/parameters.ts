// The parameters of distributions: read and checked at the call, and handed to the kernel whenever it runs.
import { checkChoice } from "../../checks.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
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

/** @internal Gives the array that `fill` makes from a generator's next stream. */
export type Source = (caller: string, type: TypeInfo, shape: readonly number[], fill: Draw) => NDArray;

/** @internal The values that a parameter may have, and how an error says so. */
export interface Domain {
  readonly least: number;
  readonly most: number;
  readonly isWhole?: boolean;
  readonly text: string;
}

export const FINITE: Domain = { least: -Number.MAX_VALUE, most: Number.MAX_VALUE, text: "finite" };
export const NOT_NEGATIVE: Domain = { least: 0, most: Number.MAX_VALUE, text: "finite and 0 or more" };
/** A shape divides an exponential variate, and the quotient has to stay finite. */
export const POSITIVE: Domain = { least: 1e-300, most: 1e300, text: "positive, from 1e-300 to 1e300" };
export const CHANCE: Domain = { least: 0, most: 1, text: "from 0 to 1" };
export const COUNT: Domain = { least: 0, most: 2 ** 52, isWhole: true, text: "an integer from 0 to 2 ** 52" };

export function checkFloatType(caller: string, dtype: unknown = "float64"): TypeInfo {
  return TYPES[checkChoice(`${caller}: dtype`, dtype, ["float64", "float32"])];
}

function checkDomain(what: string, values: Float64Array, { least, most, isWhole, text }: Domain): Float64Array {
  for (const value of values) {
    if (!(value >= least && value <= most) || (isWhole && !Number.isInteger(value))) {
      throw new NdError("argument", `${what} must be ${text}, got ${value}`);
    }
  }
  return values;
}

/** @internal A parameter's elements in row-major order, with its shape. `what` names the method and the option. */
export function readParameter(
  what: string,
  value: unknown,
  domain: Domain,
): { values: Float64Array; shape: readonly number[] } {
  if (value === undefined) throw new NdError("argument", `${what} must be given`);
  if (typeof value === "number") return { values: checkDomain(what, Float64Array.of(value), domain), shape: [] };
  return withArray(what, value, (array) => ({
    values: checkDomain(what, numbersOf(array), domain),
    shape: array.shape,
  }));
}

/** @internal The values that, repeated end to end, are the parameter broadcast to `shape`. */
export function cycleOf(what: string, value: unknown, domain: Domain, shape: readonly number[]): Float64Array {
  const { values, shape: own } = readParameter(what, value, domain);
  const { strides, size } = broadcastLayout(what, packedLayout(own), shape);
  if (values.length === 1 || size === 0) return values;
  const varying = strides.findIndex((stride, axis) => stride !== 0 && shape[axis] > 1);
  const period = shape.map((extent, axis) => (axis < varying ? 1 : extent));
  return withParameters(values, (address) =>
    numbersOf(stretch(what, { address, type: TYPES.float64, layout: packedLayout(own) }, period)),
  );
}

/** @internal Lends `use` the address of a copy of `values` in linear memory. */
export function withParameters<T>(values: Float64Array, use: (address: number) => T): T {
  return withTemporary(TYPES.float64, packedLayout([values.length]), ({ address }) => {
    (engine().elements(TYPES.float64, address, values.length) as Float64Array).set(values);
    return use(address);
  });
}
