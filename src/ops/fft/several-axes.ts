// Fourier transforms over several axes, which are taken one at a time.
import { RealSide } from "../../../assembly/abi/fft.js";
import { checkInteger, checkNoMore, checkOptions, unwrapBigInt } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkAxis, type Integer } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { ComplexOf, PartOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { deliverTo, type OutOptions } from "../output.js";
import {
  checkLimit,
  checkNorm,
  type FftNorm,
  FORWARD,
  FORWARD_FROM_REAL,
  INVERSE,
  INVERSE_TO_REAL,
  signalLength,
  spectrumTypeOf,
  type TransformKind,
  transformAlong,
} from "./transform.js";

/** Options of the Fourier transforms over several axes. */
export interface FftnOptions<D extends DType = DType> extends OutOptions<D> {
  /** The signal's length along each of `axes`, as `n` is for one. -1 stands for the length that the input has. */
  s?: readonly Integer[];
  /**
   * The axes to transform. For the functions that end in 2 the default is the last two. For the others it is the last
   * `s.length`, or all if there is no `s`.
   */
  axes?: readonly Integer[];
  /** How the result is scaled; `"backward"` by default. */
  norm?: FftNorm;
}

interface AxisTransform {
  readonly kind: TransformKind;
  readonly axis: number;
  readonly n: number | undefined;
}

const LAST_TWO = [-2, -1];

function checkList(what: string, list: unknown): unknown[] {
  if (Array.isArray(list)) return Array.from(list);
  throw new NdError("argument", `${what} must be a list of integers, got ${show(list)}`);
}

/** In NumPy's order. The real side belongs to the last axis that is named, which so goes first or last. */
function transformsOf(
  caller: string,
  kind: TransformKind,
  { shape }: NDArray,
  s: unknown,
  axes: unknown,
): AxisTransform[] {
  const lengths = s === undefined ? s : checkList(`${caller}: s`, s);
  const named =
    axes === undefined ? (lengths ?? shape).map((_, at, all) => at - all.length) : checkList(`${caller}: axes`, axes);
  if (lengths && lengths.length !== named.length) {
    throw new NdError("argument", `${caller}: s is ${show(s)}, but needs a length for each of the axes ${show(named)}`);
  }
  const transforms = named.map((given, at): AxisTransform => {
    const axis = checkAxis(caller, given, shape.length);
    const isLast = at === named.length - 1;
    const keepsLength = unwrapBigInt(lengths?.[at]) === -1;
    const n = keepsLength ? shape[axis] : lengths && checkInteger(`${caller}: a length in s`, lengths[at], 1);
    return { kind: isLast ? kind : kind.isInverse ? INVERSE : FORWARD, axis, n };
  });
  return kind.realSide === RealSide.Output ? transforms : transforms.reverse();
}

/** Each partial result is freed as soon as the next is there. */
function runTransforms(
  caller: string,
  a: NDArray,
  transforms: readonly AxisTransform[],
  norm: FftNorm,
  out: unknown,
): NDArray {
  let result = a;
  for (const [at, { kind, axis, n }] of transforms.entries()) {
    using _partial = at > 0 ? result : undefined;
    result = transformAlong(caller, kind, result, axis, n, norm, at === transforms.length - 1 ? out : undefined);
  }
  return result;
}

function transform(
  caller: string,
  kind: TransformKind,
  given: ArrayData,
  options: FftnOptions,
  extra: [],
  usualAxes?: number[],
): NDArray {
  checkNoMore(caller, extra);
  const { s, axes = usualAxes, norm, out } = checkOptions(caller, options, ["s", "axes", "norm", "out"]);
  const checkedNorm = checkNorm(caller, norm);
  return withArray(`${caller}: the array`, given, (a) => {
    const transforms = transformsOf(caller, kind, a, s, axes);
    for (const { kind, axis, n } of transforms) checkLimit(caller, signalLength(a.layout, { ...kind, axis, n }));
    if (transforms.length > 0) return runTransforms(caller, a, transforms, checkedNorm, out);
    if (kind.realSide !== RealSide.Neither) throw new NdError("shape", `${caller}: there is no axis to transform`);
    return deliverTo(caller, out, a.astype(spectrumTypeOf(a.type).name));
  });
}

/** The discrete Fourier transform over several axes, by default all. */
export function fftn<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftnOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("fftn", FORWARD, a, options, extra);
}

/** `fftn`, by default over the last two axes. */
export function fft2<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftnOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("fft2", FORWARD, a, options, extra, LAST_TWO);
}

/** The inverse of `fftn`. */
export function ifftn<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftnOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("ifftn", INVERSE, a, options, extra);
}

/** `ifftn`, by default over the last two axes. */
export function ifft2<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftnOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("ifft2", INVERSE, a, options, extra, LAST_TWO);
}

/** The `fftn` of a real signal, with only the first `n / 2 + 1` terms along the last of `axes`. */
export function rfftn<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftnOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("rfftn", FORWARD_FROM_REAL, a, options, extra);
}

/** `rfftn`, by default over the last two axes. */
export function rfft2<A extends ArrayData, D extends DType = ComplexOf<A>>(
  a: A,
  options: FftnOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("rfft2", FORWARD_FROM_REAL, a, options, extra, LAST_TWO);
}

/** The inverse of `rfftn`. Pass `s` if the signal had an odd length along the last of `axes`. */
export function irfftn<A extends ArrayData, D extends DType = PartOf<ComplexOf<A>>>(
  a: A,
  options: FftnOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("irfftn", INVERSE_TO_REAL, a, options, extra);
}

/** `irfftn`, by default over the last two axes. */
export function irfft2<A extends ArrayData, D extends DType = PartOf<ComplexOf<A>>>(
  a: A,
  options: FftnOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  return transform("irfft2", INVERSE_TO_REAL, a, options, extra, LAST_TWO);
}
