// Convolution and its transpose, over one to three spatial axes. Their gradients are convolutions too.
import { layers } from "../../build/modules/layers.js";
import { checkInteger } from "../checks.js";
import { NdError } from "../errors.js";
import { conflictError, showShape, sizeOf } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { apply, type Op } from "../ndarray/apply.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { sum } from "../ops/reduce/index.js";
import { flip, swapaxes } from "../ops/shape/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { type Epilogue, NO_EPILOGUE } from "./activation.js";
import { type Part, splitConvolution, withPackedBand } from "./convolution-parts.js";
import { castTo, checkExactly, checkFloats, checkType, compact, workable } from "./operands.js";
import { type Axis, checkList, checkPlane, Window, type WindowOptions, withWindowRecord } from "./window.js";

export interface ConvolutionOptions extends WindowOptions {
  groups?: number;
  activation?: Epilogue;
  /** Weights are then `[channels, filters / groups, ...kernel]`, and not `[filters, channels / groups, ...kernel]`. */
  transposed?: boolean;
  /** Only if transposed. */
  outputPadding?: readonly number[];
  /** Only if transposed: the spatial extents of the result, which then decide the padding. */
  outputShape?: readonly number[];
}

export interface Convolution extends Part {
  readonly transposed: boolean;
  readonly groups: number;
  /** If transposed, those of the convolution that it is the transpose of. */
  readonly axes: readonly Axis[];
  readonly activation?: Epilogue;
}

/** How many times the work of a transposed convolution its plain form may take, and still be the quicker. */
const MAX_GROWTH = 2;
/** With fewer, the plain form leaves the rows of its tiles empty, unless it is depthwise. */
const FEWEST_CHANNELS = 4;

/** The planes of one group, going in and coming out. */
function planesOf([first, second]: readonly number[], groups: number, transposed: boolean): [number, number] {
  return transposed ? [first / groups, second] : [second, first / groups];
}

/** The inputs are `x`, the weights and perhaps a bias. */
const activatedOp: Op<Convolution> = {
  name: "conv",
  rule({ caller, inputs: [x, weights], params: { transposed, groups, axes } }) {
    const { shape } = x.layout;
    const [channels, filters] = planesOf(weights.layout.shape, groups, transposed).map((count) => groups * count);
    if (shape[1] !== channels) {
      const message = `${caller}: x must have ${channels} channels, got shape ${showShape(shape)}`;
      throw conflictError(message, shape[1], channels);
    }
    checkPlane(caller, axes);
    return packed(x.type, [shape[0], filters, ...axes.map((axis) => (transposed ? axis.input : axis.output))]);
  },
  kernel({ caller, inputs: [x, weights, bias], outputs: [y], params }) {
    const { transposed, groups, axes, activation, wholeAxes, share = [0, 1] } = params;
    const [channels, filters] = planesOf(weights.layout.shape, groups, transposed);
    const { curve, alpha, beta } = activation ?? NO_EPILOGUE;
    const run = (to: Region, from: Region, whole?: number): void =>
      withWindowRecord(axes, (window) =>
        // biome-ignore format: the part, the counts, the arrays, the activation
        kernelsOf(layers).convolve(
          y.type.code, Number(transposed), window, whole ?? window, share[0], share[1],
          x.layout.shape[0], groups, channels, filters,
          to.address, from.address, weights.address, bias?.address ?? 0,
          curve, alpha, beta,
        ),
      );
    if (wholeAxes)
      withWindowRecord(wholeAxes, (whole) => withPackedBand(caller, y, x, (to, from) => run(to, from, whole)));
    else run(y, x);
  },
  split: splitConvolution,
};

/** Without an activation it is linear in each input. */
const linearOp: Op<Convolution> = {
  name: "conv",
  rule: (call) => activatedOp.rule(call),
  kernel: (call) => activatedOp.kernel(call),
  split: splitConvolution,
  gradient({ caller, inputs: [x, weights], params }, [g]) {
    if (g.size === 0) return [];
    return [
      () => applyTranspose(caller, params, g, weights),
      () => (params.transposed ? correlate(caller, params, g, x) : correlate(caller, params, x, g)),
      () => sum(g, { axis: [0, ...params.axes.map((_, at) => at + 2)] }),
    ];
  },
};

/**
 * The gradient of `x`. Without strides, the transpose of a convolution is a convolution too, by weights that are flipped
 * and whose channels and filters change places. That form has the faster kernels.
 */
function applyTranspose(caller: string, convolution: Convolution, g: NDArray, weights: NDArray): NDArray {
  const { transposed, groups, axes } = convolution;
  const mirrored = axes.map((axis) => {
    const reach = (axis.kernel - 1) * axis.dilation;
    return { ...axis, input: axis.output, output: axis.input, before: reach - axis.before, after: reach - axis.after };
  });
  const isPlain = mirrored.every(({ stride, before, after }) => stride === 1 && before >= 0 && after >= 0);
  const growth = sizeOf(axes.map(({ input, output }) => input / output));
  const [filters, channels, ...kernel] = weights.layout.shape;
  const isQuicker = growth <= MAX_GROWTH && (channels >= FEWEST_CHANNELS || filters === groups);
  if (transposed || !isPlain || !isQuicker) {
    return applyConvolution(caller, { transposed: !transposed, groups, axes }, g, weights);
  }
  const flipped = flip(weights, { axis: kernel.map((_, at) => at + 2) });
  const exchanged = swapaxes(flipped.reshape([groups, filters / groups, channels, ...kernel]), 1, 2);
  const mirror = { transposed: false, groups, axes: mirrored };
  return applyConvolution(caller, mirror, g, exchanged.reshape([groups * channels, filters / groups, ...kernel]));
}

/**
 * The gradient of the weights: dw[f, c, k] = Σ g[n, f, o] x[n, c, o stride + k dilation] over n and o. That is a
 * convolution of `x` by `g`, in which images and channels change places, as do outputs and taps.
 */
function correlate(caller: string, { groups, axes }: Convolution, x: NDArray, g: NDArray): NDArray {
  const [images, channels, ...spatial] = x.layout.shape;
  const grouped = x.reshape([images, groups, channels / groups, ...spatial]);
  const byChannel = swapaxes(grouped, 0, 2).reshape([channels / groups, groups * images, ...spatial]);
  const exchanged = axes.map((axis) => {
    const { output, kernel, stride, dilation } = axis;
    return { ...axis, output: kernel, kernel: output, stride: dilation, dilation: stride };
  });
  const convolution = { transposed: false, groups, axes: exchanged };
  return swapaxes(applyConvolution(caller, convolution, byChannel, swapaxes(g, 0, 1)), 0, 1);
}

/** For operands that are known to fit. The result is in their working type. Call it inside a scope. */
export function applyConvolution(
  caller: string,
  convolution: Convolution,
  x: NDArray,
  weights: NDArray,
  bias?: NDArray,
): NDArray {
  return apply(
    caller,
    convolution.activation ? activatedOp : linearOp,
    compact(x, weights, bias).map(workable),
    convolution,
  );
}

function callerOf({ transposed }: ConvolutionOptions): string {
  return transposed ? "convTranspose" : "conv";
}

/** Checks all that does not depend on the input, and gives the convolution for an input of any shape. */
export function checkFilters(
  weights: NDArray,
  bias: NDArray | undefined,
  options: ConvolutionOptions,
): (shape: readonly number[]) => Convolution {
  const { transposed = false, activation } = options;
  const caller = callerOf(options);
  const type = checkFloats(`${caller}: weights`, weights);
  const { shape } = weights.layout;
  const groups = checkInteger(`${caller}: groups`, options.groups ?? 1, 1);
  if (shape.length < 3 || weights.size === 0 || shape[0] % groups !== 0) {
    throw new NdError(
      "shape",
      `${caller}: weights of shape ${showShape(shape)} do not make ${groups} groups of kernels`,
    );
  }
  const rank = shape.length - 2;
  const window = new Window(caller, shape.slice(2), options);
  const extra = checkList(`${caller}: outputPadding`, options.outputPadding, rank, 0);
  const extents = options.outputShape && checkList(`${caller}: outputShape`, options.outputShape, rank, 1);
  if (bias) checkExactly(`${caller}: bias`, bias, type, [groups * planesOf(shape, groups, transposed)[1]]);
  return (input) => {
    const axes = transposed ? window.transposedOver(input, extra, extents) : window.over(input);
    return { transposed, groups, axes, activation };
  };
}

/** ONNX's Conv and ConvTranspose, and then the activation. */
export function convolve(x: NDArray, weights: NDArray, bias?: NDArray, options: ConvolutionOptions = {}): NDArray {
  const caller = callerOf(options);
  const convolutionFor = checkFilters(weights, bias, options);
  const { type, layout } = checkType(`${caller}: x`, x, weights.type);
  return scope(() => castTo(type, applyConvolution(caller, convolutionFor(layout.shape), x, weights, bias)));
}
