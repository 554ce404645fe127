// The frequency of each term of a spectrum, and the order of the terms.

import { checkFinite, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import type { FloatDType } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, type Integer } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkFloatDType } from "../arguments.js";
import { asType } from "../composite.js";
import { arange } from "../create/ranges.js";
import { multiply } from "../elementwise/index.js";
import { roll } from "../shape/repeat.js";

/** Options of `fftfreq` and `rfftfreq`. */
export interface FrequencyOptions<D extends FloatDType = FloatDType> {
  /** The spacing of the samples, which is one over their rate. It is 1 by default. */
  d?: number;
  /** The float dtype of the result; float64 by default. */
  dtype?: D;
}

/** Options of `fftshift` and `ifftshift`. */
export interface ShiftOptions {
  /** The axes to shift; all by default. */
  axes?: Integer | readonly Integer[];
}

/** `cyclesOf` gives the cycles that each term makes in the whole signal. */
function frequencies(
  caller: string,
  n: Integer,
  options: FrequencyOptions,
  cyclesOf: (length: number) => NDArray,
): NDArray {
  const length = checkInteger(`${caller}: n`, n, 1);
  const { d = 1, dtype } = checkOptions(caller, options, ["d", "dtype"]);
  if (checkFinite(`${caller}: d`, d) === 0)
    throw new NdError("argument", `${caller}: d, the spacing, must not be zero`);
  const type = checkFloatDType(caller, dtype);
  return scope(() => asType(multiply(cyclesOf(length), 1 / (length * d)), type));
}

/** The frequency of each term of an `fft` of `n` samples, in cycles for each unit of `d`: zero, positive, then negative. */
export function fftfreq<D extends FloatDType = "float64">(
  n: Integer,
  options: FrequencyOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("fftfreq", extra);
  return frequencies("fftfreq", n, options, (length) => {
    const fromZero = Math.ceil(length / 2);
    return roll(arange(fromZero - length, fromZero), fromZero);
  });
}

/** The frequency of each term of an `rfft` of `n` samples, in cycles for each unit of `d`. */
export function rfftfreq<D extends FloatDType = "float64">(
  n: Integer,
  options: FrequencyOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("rfftfreq", extra);
  return frequencies("rfftfreq", n, options, (length) => arange(Math.floor(length / 2) + 1));
}

function rollByHalves(caller: string, given: ArrayData, options: ShiftOptions, direction: 1 | -1): NDArray {
  const { axes } = checkOptions(caller, options, ["axes"]);
  return withArray(`${caller}: the array`, given, (a) => {
    const named = axes === undefined ? a.shape.keys() : Array.isArray(axes) ? axes : [axes];
    const axis = Array.from(named, (each) => checkAxis(caller, each, a.ndim));
    const shifts = axis.map((each) => direction * Math.floor(a.shape[each] / 2));
    return roll(a, shifts, { axis });
  });
}

/** A copy of a spectrum with its frequencies in ascending order, so that zero is in the middle. */
export function fftshift<A extends ArrayData>(a: A, options: ShiftOptions = {}, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("fftshift", extra);
  return rollByHalves("fftshift", a, options, 1);
}

/** The inverse of `fftshift`, from which it differs on an axis of odd length. */
export function ifftshift<A extends ArrayData>(a: A, options: ShiftOptions = {}, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("ifftshift", extra);
  return rollByHalves("ifftshift", a, options, -1);
}
