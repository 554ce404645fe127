// Convolution and its transpose, over one to three spatial axes.

import { layers } from "../../build/modules/layers.js";
import { checkInteger } from "../checks.js";
import type { TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { showShape } from "../layout/layout.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { kernelsOf } from "../runtime/runtime.js";
import { type Activation, type CurveArguments, curveOf } from "./activation.js";
import { checkFloats, checkType, computeFloats, Layer, packedAs, packedIfGiven, workingType } from "./operands.js";
import { type Axis, checkList, Window, type WindowOptions } from "./window.js";

export interface ConvolutionOptions extends WindowOptions {
  groups?: number;
  activation?: Activation;
}

export interface TransposedConvolutionOptions extends ConvolutionOptions {
  outputPadding?: readonly number[];
  /** The spatial extents of the result, which then decide the padding. */
  outputShape?: readonly number[];
}

abstract class Filters extends Layer<{ weights: NDArray; bias?: NDArray }> {
  protected readonly window: Window;
  private readonly caller: string;
  private readonly transposed: boolean;
  private readonly type: TypeInfo;
  private readonly groups: number;
  /** The planes of one group, going in and coming out. */
  private readonly channels: number;
  private readonly filters: number;
  private readonly curve: CurveArguments;

  constructor(transposed: boolean, weights: NDArray, bias: NDArray | undefined, options: ConvolutionOptions) {
    const caller = transposed ? "convTranspose" : "conv";
    const type = checkFloats(`${caller}: weights`, weights);
    const { shape } = weights.layout;
    const groups = checkInteger(`${caller}: groups`, options.groups ?? 1, 1);
    if (shape.length < 3 || weights.size === 0 || shape[0] % groups !== 0) {
      throw new NdError(
        "shape",
        `${caller}: weights of shape ${showShape(shape)} do not make ${groups} groups of kernels`,
      );
    }
    const window = new Window(caller, shape.slice(2), options);
    const [channels, filters] = transposed ? [shape[0] / groups, shape[1]] : [shape[1], shape[0] / groups];
    super(() => ({
      weights: packedAs(weights, workingType(type)),
      bias: packedIfGiven(`${caller}: bias`, bias, type, [groups * filters]),
    }));
    this.window = window;
    this.caller = caller;
    this.transposed = transposed;
    this.type = type;
    this.groups = groups;
    this.channels = channels;
    this.filters = filters;
    this.curve = curveOf(options.activation);
  }

  protected abstract axesFor(shape: readonly number[]): Axis[];

  /** `activation(x * weights + bias)`. */
  run(x: NDArray): NDArray {
    const { caller, type, transposed, groups, channels, filters, curve } = this;
    const { shape } = checkType(`${caller}: x`, x, type).layout;
    const axes = this.axesFor(shape);
    if (shape[1] !== groups * channels) {
      throw new NdError("shape", `${caller}: x must have ${groups * channels} channels, got shape ${showShape(shape)}`);
    }
    const resultShape = [shape[0], groups * filters];
    for (const axis of axes) resultShape.push(transposed ? axis.input : axis.output);
    const { weights, bias } = this.parts;
    using input = packedAs(x, weights.type);
    return computeFloats(type, resultShape, (y) =>
      this.window.withRecord(axes, (window) =>
        // biome-ignore format: the counts, the arrays, the activation
        kernelsOf(layers).convolve(
          y.type.code, Number(transposed), window, shape[0], groups, channels, filters,
          y.address, input.address, weights.address, bias?.address ?? 0,
          curve[0], curve[1], curve[2],
        ),
      ),
    );
  }
}

/** ONNX's Conv. Weights are `[filters, channels / groups, ...kernel]`; packed ones are shared and not copied. */
export class Convolution extends Filters {
  constructor(weights: NDArray, bias?: NDArray, options: ConvolutionOptions = {}) {
    super(false, weights, bias, options);
  }

  protected override axesFor(shape: readonly number[]): Axis[] {
    return this.window.over(shape);
  }
}

/** ONNX's ConvTranspose. Weights are `[channels, filters / groups, ...kernel]`. */
export class TransposedConvolution extends Filters {
  private readonly outputPadding: readonly number[];
  private readonly outputShape: readonly number[] | undefined;

  constructor(weights: NDArray, bias?: NDArray, options: TransposedConvolutionOptions = {}) {
    const rank = Math.max(weights.ndim - 2, 0);
    const outputPadding = checkList("convTranspose: outputPadding", options.outputPadding, rank, 0);
    const outputShape = options.outputShape && checkList("convTranspose: outputShape", options.outputShape, rank, 1);
    super(true, weights, bias, options);
    this.outputPadding = outputPadding;
    this.outputShape = outputShape;
  }

  protected override axesFor(shape: readonly number[]): Axis[] {
    return this.window.transposedOver(shape, this.outputPadding, this.outputShape);
  }
}
