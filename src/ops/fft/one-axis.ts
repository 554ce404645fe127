// Fourier transforms along one axis.
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { checkAxis, type Integer } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { ComplexOf, PartOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { OutOptions } from "../output.js";
import {
  checkNorm,
  type FftNorm,
  FORWARD,
  FORWARD_FROM_REAL,
  FORWARD_TO_REAL,
  INVERSE,
  INVERSE_FROM_REAL,
  INVERSE_TO_REAL,
  type TransformKind,
  transformAlong,
} from "./transform.js";

/** Options of the Fourier transforms along one axis. */
export interface FftOptions<D extends DType = DType> extends OutOptions<D> {
  /** The length of the signal. The input is cut short, or followed by zeros, to fit it. */
  n?: Integer;
  /** The axis to transform; the last by default. */
  axis?: Integer;
  /** How the result is scaled; `"backward"` by default. */
  norm?: FftNorm;
}

function transform(caller: string, kind: TransformKind, given: ArrayData, options: FftOptions, extra: []): NDArray {
  checkNoMore(caller, extra);
  const { n, axis = -1, norm, out } = checkOptions(caller, options, ["n", "axis", "norm", "out"]);
  const length = n === undefined ? n : checkInteger(`${caller}: n`, n, 1);
  return withArray(`${caller}: the array`, given, (a) =>
    transformAlong(caller, kind, a, checkAxis(caller, axis, a.ndim), length, checkNorm(caller, norm), out),
  );
}

/** The discrete Fourier transform, `X[k] = Σ a[j] exp(-2πi jk / n)`. Any length takes time in proportion to n log n. */
export function fft<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("fft", FORWARD, a, options, extra);
}

/** The inverse of `fft`. */
export function ifft<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("ifft", INVERSE, a, options, extra);
}

/** The first `n / 2 + 1` terms of the `fft` of a real signal. The others are their conjugates. */
export function rfft<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("rfft", FORWARD_FROM_REAL, a, options, extra);
}

/** The inverse of `rfft`. From `m` terms it gives `2 (m - 1)` samples, so pass `n` for a signal of odd length. */
export function irfft<A extends ArrayData, D extends DType = PartOf<ComplexOf<A>>>(
  a: A,
  options: FftOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("irfft", INVERSE_TO_REAL, a, options, extra);
}

/** The real spectrum of a signal with Hermitian symmetry, from its first `m` points. `n` is `2 (m - 1)` by default. */
export function hfft<A extends ArrayData, D extends DType = PartOf<ComplexOf<A>>>(
  a: A,
  options: FftOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("hfft", FORWARD_TO_REAL, a, options, extra);
}

/** The inverse of `hfft`. */
export function ihfft<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("ihfft", INVERSE_FROM_REAL, a, options, extra);
}
