// Evenly spaced values.

import { ramps } from "../../../build/modules/ramps.js";
import { checkBoolean, checkFinite, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { checkDType, checkElement, type DType, type TypeInfo } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import type { Integer } from "../../layout/layout.js";
import { writeElement } from "../../ndarray/elements.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { checkFloatDType } from "../arguments.js";
import { generate } from "./generate.js";

/** The dtype that `arange` gives by default: int64 if any argument is a bigint, and otherwise float64. */
export type ArangeOf<A, B = A, C = A> = A extends bigint
  ? "int64"
  : B extends bigint
    ? "int64"
    : C extends bigint
      ? "int64"
      : "float64";

/** Options of `arange`. */
export interface RangeOptions<D extends DType = DType> {
  /** The type of the elements. */
  dtype?: D;
}

/** Options of `linspace`. */
export interface LinspaceOptions<D extends DType = DType> extends RangeOptions<D> {
  /** Whether the last value is `stop`, as it is by default, or one step short of it. */
  endpoint?: boolean;
}

/** @internal `count` values from `start`, `step` apart, worked out in float64 and cast to `type`. */
export function ramp(caller: string, type: TypeInfo, count: number, start: number, step: number): NDArray {
  return generate(caller, packed(type, [count]), ({ address }) =>
    kernelsOf(ramps).floatRamp(type.code, count, address, start, step),
  );
}

function checkBound(what: string, value: unknown): number | bigint {
  return typeof value === "bigint" ? value : checkFinite(what, value);
}

function integerRange(type: TypeInfo, bounds: readonly (number | bigint)[]): NDArray {
  if (type.kind === "bool" || !bounds.every((bound) => Number.isInteger(Number(bound)))) {
    throw new NdError("dtype", `arange: ${type.name} cannot hold a range with start, stop and step ${show(bounds)}`);
  }
  const [start, stop, step] = bounds.map(BigInt);
  const count = Math.max(0, Number((stop - start + step - (step > 0n ? 1n : -1n)) / step));
  if (count > 0) for (const end of [start, start + BigInt(count - 1) * step]) checkElement("arange", end, type);
  return generate("arange", packed(type, [count]), ({ address }) =>
    kernelsOf(ramps).integerRamp(type.code, count, address, start, step),
  );
}

/**
 * The values from 0, or `start`, up to but not including `stop`. As in `array`, numbers give float64 and bigints int64.
 */
export function arange<Stop extends number | bigint, D extends DType = ArangeOf<Stop>>(
  stop: Stop,
  options?: RangeOptions<D>,
): NDArray<NoInfer<D>>;
export function arange<
  Start extends number | bigint,
  Stop extends number | bigint,
  D extends DType = ArangeOf<Start, Stop>,
>(start: Start, stop: Stop, options?: RangeOptions<D>): NDArray<NoInfer<D>>;
export function arange<
  Start extends number | bigint,
  Stop extends number | bigint,
  Step extends number | bigint,
  D extends DType = ArangeOf<Start, Stop, Step>,
>(start: Start, stop: Stop, step: Step, options?: RangeOptions<D>): NDArray<NoInfer<D>>;
export function arange(...values: unknown[]): NDArray {
  checkNoMore("arange", values.slice(4));
  const given = values.slice(0, values.findLastIndex((value) => value !== undefined) + 1);
  const options = given.length > 3 || typeof given.at(-1) === "object" ? (given.pop() as RangeOptions) : {};
  const fallback = given.some((value) => typeof value === "bigint") ? "int64" : "float64";
  const { dtype = fallback } = checkOptions("arange", options, ["dtype"]);
  const type = checkDType("arange", dtype);
  const [first = 0, last, stride = 1] = given.length === 1 ? [0, given[0]] : given;
  const bounds = [
    checkBound("arange: start", first),
    checkBound("arange: stop", last),
    checkBound("arange: step", stride),
  ];
  const [start, stop, step] = bounds.map(Number);
  if (step === 0) throw new NdError("argument", "arange: step must not be 0");
  if (type.kind !== "float") return integerRange(type, bounds);
  const count = Math.max(0, Math.ceil((stop - start) / step));
  // NumPy steps by the distance between the first two values, and so gets these very bits.
  return ramp("arange", type, count, start, start + step - start);
}

/** `count` evenly spaced floats from `start` to `stop`, float64 by default. */
export function linspace<D extends DType = "float64">(
  start: number,
  stop: number,
  count: Integer = 50,
  options: LinspaceOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("linspace", extra);
  const { dtype, endpoint = true } = checkOptions("linspace", options, ["dtype", "endpoint"]);
  const type = checkFloatDType("linspace", dtype);
  const span = checkFinite("linspace: stop", stop) - checkFinite("linspace: start", start);
  const length = checkInteger("linspace: count", count, 0);
  const steps = length - Number(checkBoolean("linspace: endpoint", endpoint));
  const step = checkFinite("linspace: stop - start", span) / Math.max(steps, 1);
  return generate("linspace", packed(type, [length]), ({ address }) => {
    kernelsOf(ramps).floatRamp(type.code, length, address, start, step);
    if (endpoint && length > 1) writeElement(type, address + (length - 1) * type.bytes, stop);
  });
}
