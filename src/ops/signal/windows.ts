// Windows, which taper a stretch of a signal before it is transformed or made a filter.

import { checkBoolean, checkFinite, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { NdError } from "../../errors.js";
import type { Integer } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkFloatDType } from "../arguments.js";
import { asType } from "../composite.js";
import { arange, ones } from "../create/index.js";
import { abs, add, cos, divide, multiply, sqrt, square, subtract } from "../elementwise/index.js";
import { i0 } from "../maths/bessel.js";

/** Options of the windows, such as `hanning`. */
export interface WindowOptions<D extends DType = DType> {
  /** The type of the elements, a float; float64 by default. */
  dtype?: D;
  /**
   * Gives the periodic form that a spectrogram needs, which is the window of `length + 1` without its last element. By
   * default the window is symmetric.
   */
  periodic?: boolean;
}

/** The Bessel function of a greater `beta` overflows. */
const GREATEST_BETA = 700;

/** `shape` is the window as a function of places from -1 to 1, which are exactly symmetric. */
function windowOf(caller: string, length: Integer, options: WindowOptions, shape: (x: NDArray) => NDArray): NDArray {
  const { dtype, periodic = false } = checkOptions(caller, options, ["dtype", "periodic"]);
  const type = checkFloatDType(caller, dtype);
  const count = checkInteger(`${caller}: length`, length, 0);
  const steps = checkBoolean(`${caller}: periodic`, periodic) ? count : count - 1;
  if (count <= 1) return ones(count, { dtype: type.name });
  return scope(() => asType(shape(divide(arange(-steps, 2 * count - steps, 2), steps)), type));
}

function cosine(x: NDArray): NDArray {
  return cos(multiply(x, Math.PI));
}

/** The Hann window: a raised cosine that falls to zero at both ends. */
export function hanning<D extends DType = "float64">(
  length: Integer,
  options: WindowOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("hanning", extra);
  return windowOf("hanning", length, options, (x) => multiply(add(cosine(x), 1), 0.5));
}

/** The Hamming window: a raised cosine that falls to 0.08 at both ends. */
export function hamming<D extends DType = "float64">(
  length: Integer,
  options: WindowOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("hamming", extra);
  return windowOf("hamming", length, options, (x) => add(multiply(cosine(x), 0.46), 0.54));
}

/** The Blackman window, of two cosines, which leaks less than `hanning` and is wider. */
export function blackman<D extends DType = "float64">(
  length: Integer,
  options: WindowOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("blackman", extra);
  return windowOf("blackman", length, options, (x) => {
    // 0.42 + 0.5 cos πx + 0.08 cos 2πx, in factors, so that it never rounds to below zero.
    const wave = cosine(x);
    return multiply(add(wave, 1), add(multiply(wave, 0.16), 0.34));
  });
}

/** The Bartlett window: a triangle that falls to zero at both ends. */
export function bartlett<D extends DType = "float64">(
  length: Integer,
  options: WindowOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("bartlett", extra);
  return windowOf("bartlett", length, options, (x) => subtract(1, abs(x)));
}

/** The Kaiser window. A `beta` of 0 gives a rectangle, and a greater one leaks less: 8.6 is like `blackman`. */
export function kaiser<D extends DType = "float64">(
  length: Integer,
  beta: number,
  options: WindowOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("kaiser", extra);
  if (Math.abs(checkFinite("kaiser: beta", beta)) > GREATEST_BETA) {
    throw new NdError("argument", `kaiser: beta must be at most ${GREATEST_BETA} in magnitude, got ${beta}`);
  }
  return windowOf("kaiser", length, options, (x) => divide(i0(multiply(sqrt(subtract(1, square(x))), beta)), i0(beta)));
}
