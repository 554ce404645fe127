// The public convolutions.
import { checkChoice, checkInteger, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { type Integer, showShape } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { FloatOf } from "../../ndarray/dtype-of.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { type ConvolutionOptions, convolve } from "../convolution.js";
import { integersPerAxis, type PerAxis, parametersAndOptions, spatialRank, withParameters } from "./arguments.js";

/** Options of `conv`. */
export interface ConvOptions {
  /** The step from one window to the next; 1 by default. */
  stride?: PerAxis;
  /** The zeros at both ends of each axis; none by default. With `"same"`, an extent is only divided by the stride. */
  padding?: PerAxis | "same" | "valid";
  /** The step from one tap of the kernel to the next; 1 by default. */
  dilation?: PerAxis;
  /** How many separate convolutions the channels are split among; 1 by default. */
  groups?: Integer;
}

/** Options of `convTranspose`. All but the last are those of the convolution that it is the transpose of. */
export interface ConvTransposeOptions extends ConvOptions {
  /** What is cut from both ends of each axis of the result; none by default. */
  padding?: PerAxis;
  /** What is added to the end of each axis of the result: less than the stride or the dilation, and none by default. */
  outputPadding?: PerAxis;
}

const OPTIONS = ["stride", "padding", "dilation", "groups"] as const;

/** Convolves the caller's operands, with the options that `optionsFor` gives for their number of spatial axes. */
function convolveData(
  caller: string,
  x: unknown,
  parameters: { weights: unknown; bias: unknown },
  optionsFor: (rank: number) => ConvolutionOptions,
): NDArray {
  return withArray(`${caller}: x`, x, (x) =>
    withParameters(caller, x, parameters, (given, bias) => {
      const rank = spatialRank(caller, x);
      const weights = checkArray(`${caller}: weights`, given);
      if (weights.ndim === x.ndim) return convolve(x, weights, bias, optionsFor(rank));
      const shapes = `${showShape(x.shape)} and ${showShape(weights.shape)}`;
      throw new NdError("shape", `${caller}: x and weights must have as many axes as each other, got shapes ${shapes}`);
    }),
  );
}

function windowOf(caller: string, rank: number, { stride = 1, padding = 0, dilation = 1, groups = 1 }: ConvOptions) {
  const pads = integersPerAxis(`${caller}: padding`, padding, rank, 0);
  return {
    strides: integersPerAxis(`${caller}: stride`, stride, rank, 1),
    dilations: integersPerAxis(`${caller}: dilation`, dilation, rank, 1),
    pads: [...pads, ...pads],
    groups: checkInteger(`${caller}: groups`, groups, 1),
  } satisfies ConvolutionOptions;
}

/**
 * A convolution over 1 to 3 spatial axes, as PyTorch's `conv2d` and its kin, so the kernel is not flipped. `x` is
 * `[batch, channels, ...spatial]`, the weights are `[filters, channels / groups, ...kernel]`, and a bias is `[filters]`.
 */
export function conv<X extends ArrayData>(x: X, weights: ArrayData, options?: ConvOptions): NDArray<FloatOf<X>>;
/** The same, with a bias. */
export function conv<X extends ArrayData>(
  x: X,
  weights: ArrayData,
  bias: ArrayData | null | undefined,
  options?: ConvOptions,
): NDArray<FloatOf<X>>;
export function conv<X extends ArrayData>(x: X, weights: ArrayData, ...rest: unknown[]): NDArray<FloatOf<X>> {
  const [[bias], options] = parametersAndOptions<ConvOptions>("conv", 1, rest);
  const { stride, padding, dilation, groups } = checkOptions("conv", options, OPTIONS);
  return convolveData("conv", x, { weights, bias }, (rank) => {
    if (typeof padding !== "string") return windowOf("conv", rank, options);
    const autoPad = checkChoice("conv: padding", padding, ["same", "valid"]) === "same" ? "SAME_UPPER" : "VALID";
    return { ...windowOf("conv", rank, { stride, dilation, groups }), autoPad };
  });
}

/**
 * The transpose of `conv`, in which a stride enlarges. `x` is `[batch, channels, ...spatial]`, the weights are
 * `[channels, filters / groups, ...kernel]`, and a bias is `[filters]`.
 */
export function convTranspose<X extends ArrayData>(
  x: X,
  weights: ArrayData,
  options?: ConvTransposeOptions,
): NDArray<FloatOf<X>>;
/** The same, with a bias. */
export function convTranspose<X extends ArrayData>(
  x: X,
  weights: ArrayData,
  bias: ArrayData | null | undefined,
  options?: ConvTransposeOptions,
): NDArray<FloatOf<X>>;
export function convTranspose<X extends ArrayData>(x: X, weights: ArrayData, ...rest: unknown[]): NDArray<FloatOf<X>> {
  const caller = "convTranspose";
  const [[bias], options] = parametersAndOptions<ConvTransposeOptions>(caller, 1, rest);
  const { outputPadding: extra = 0 } = checkOptions(caller, options, [...OPTIONS, "outputPadding"]);
  return convolveData(caller, x, { weights, bias }, (rank) => {
    const window = windowOf(caller, rank, options);
    const outputPadding = integersPerAxis(`${caller}: outputPadding`, extra, rank, 0);
    if (outputPadding.some((added, axis) => added >= Math.max(window.strides[axis], window.dilations[axis]))) {
      throw new NdError(
        "argument",
        `${caller}: outputPadding must be less than the stride or the dilation, got ${show(extra)}`,
      );
    }
    return { ...window, transposed: true, outputPadding };
  });
}
