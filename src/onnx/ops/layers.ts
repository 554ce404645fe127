// Products, convolutions, pools and the other layers of networks.
import { NdError } from "../../errors.js";
import { sameNumbers, showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type ConvolutionOptions, checkFilters, convolve } from "../../nn/convolution.js";
import { castTo, checkType, workable } from "../../nn/operands.js";
import { averagePool, maxPool, maxPoolWithIndices, type PoolOptions } from "../../nn/pool.js";
import { resize } from "../../nn/resize.js";
import type { WindowOptions } from "../../nn/window.js";
import { add, multiply } from "../../ops/elementwise/index.js";
import { matmul } from "../../ops/linalg/index.js";
import { broadcastTo } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import {
  castLike,
  type Layer,
  layered,
  type NodeContext,
  numbersIn,
  type Operators,
  operator,
  type Work,
} from "./operator.js";

export function windowOf(attributes: Attributes): WindowOptions {
  return {
    strides: attributes.integers("strides"),
    dilations: attributes.integers("dilations"),
    pads: attributes.integers("pads"),
    autoPad: attributes.choice("auto_pad", ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]),
  };
}

export function poolOf(attributes: Attributes): PoolOptions {
  const kernelShape = attributes.integers("kernel_shape");
  if (kernelShape === undefined) throw new NdError("format", "the attribute kernel_shape is missing");
  return { ...windowOf(attributes), kernelShape, ceilMode: attributes.flag("ceil_mode") };
}

/** The options of any kind of convolution, for the weights that it turns out to have. */
export function filtersOf(attributes: Attributes): (weights: NDArray) => ConvolutionOptions {
  const options = { ...windowOf(attributes), groups: attributes.integer("group", 1) };
  const kernelShape = attributes.integers("kernel_shape");
  return ({ shape }) => {
    if (!kernelShape || sameNumbers(kernelShape, shape.slice(2))) return options;
    const shapes = `${showShape(kernelShape)}, but the weights have shape ${showShape(shape)}`;
    throw new NdError("shape", `kernel_shape is ${shapes}`);
  };
}

/** float16 weights are widened once. */
export function convolutionLayer(optionsFor: (weights: NDArray) => ConvolutionOptions): Layer {
  return {
    weights: [1, 2],
    pack([weights, bias], activation) {
      const options = { ...optionsFor(weights), activation };
      const { type } = weights;
      const what = options.transposed ? "convTranspose: x" : "conv: x";
      checkFilters(weights, bias, options);
      return {
        packed: [workable(weights), bias && workable(bias)],
        run: ([x, w, b]) => scope(() => castTo(type, convolve(workable(checkType(what, x, type)), w, b, options))),
      };
    },
  };
}

function transposedConvolution({ attributes }: NodeContext): Layer {
  const optionsFor = filtersOf(attributes);
  const [outputPadding, extents] = [attributes.integers("output_padding"), attributes.integers("output_shape")];
  return convolutionLayer((weights) => {
    // Some exporters write the whole shape, with the images and the channels.
    const outputShape = extents?.length === weights.ndim ? extents.slice(2) : extents;
    return { ...optionsFor(weights), transposed: true, outputPadding, outputShape };
  });
}

export function checkTwoAxes(name: string, matrix: NDArray): NDArray {
  if (matrix.ndim !== 2) throw new NdError("shape", `${name} must be a matrix, got shape ${showShape(matrix.shape)}`);
  return matrix;
}

/** Gemm's first input. ONNX Runtime takes a vector for one row. Call it inside a scope. */
export function asRows(a: NDArray): NDArray {
  return a.ndim === 1 ? a.reshape([1, a.size]) : checkTwoAxes("A", a);
}

export function gemmOf(attributes: Attributes): { alpha: number; beta: number; transA: boolean; transB: boolean } {
  return {
    alpha: attributes.float("alpha", 1),
    beta: attributes.float("beta", 1),
    transA: attributes.flag("transA"),
    transB: attributes.flag("transB"),
  };
}

export function gemm({ attributes }: NodeContext): Work["run"] {
  const { alpha, beta, transA, transB } = gemmOf(attributes);
  const times = (a: NDArray, factor: number): NDArray => (factor === 1 ? a : multiply(a, factor));
  return ([given, b, c]) =>
    scope(() => {
      const a = asRows(given);
      checkTwoAxes("B", b);
      const product = times(matmul(transA ? a.transpose() : a, transB ? b.transpose() : b), alpha);
      return castLike(a, c && beta !== 0 ? add(product, broadcastTo(times(c, beta), product.shape)) : product);
    });
}

/** An empty tensor stands for an absent one. */
function optionalList(name: string, list: NDArray | undefined): number[] | undefined {
  return list?.size ? numbersIn(name, list) : undefined;
}

/** Upsample, and Resize before opset 11. */
function upsample({ attributes }: NodeContext): Work["run"] {
  const mode = attributes.choice("mode", ["nearest", "linear"]);
  const scales = attributes.floats("scales");
  const options = { mode, coordinateMode: "asymmetric", nearestMode: "simple", copiesSameShape: true } as const;
  return (inputs) => resize(inputs[0], { ...options, scales: scales ?? optionalList("scales", inputs[1]) });
}

function resizing(node: NodeContext): Work["run"] {
  if (node.opset < 11) return upsample(node);
  const { attributes } = node;
  const options = {
    mode: attributes.choice("mode", ["nearest", "linear", "cubic"]),
    axes: attributes.integers("axes"),
    coordinateMode: attributes.string("coordinate_transformation_mode", "half_pixel"),
    nearestMode: attributes.string("nearest_mode", "round_prefer_floor"),
    aspectPolicy: attributes.string("keep_aspect_ratio_policy", "stretch"),
    cubicCoefficient: attributes.float("cubic_coeff_a", -0.75),
    excludeOutside: attributes.flag("exclude_outside"),
    extrapolationValue: attributes.float("extrapolation_value", 0),
    antialias: attributes.flag("antialias"),
    copiesSameShape: true,
  };
  return ([x, roi, scales, sizes]) =>
    resize(x, {
      ...options,
      roi: optionalList("roi", roi),
      scales: optionalList("scales", scales),
      sizes: optionalList("sizes", sizes),
    });
}

function maxPooling({ attributes, outputCount }: NodeContext): Work["run"] {
  const options = poolOf(attributes);
  const columnMajor = attributes.flag("storage_order");
  if (outputCount === 1) return (inputs) => maxPool(inputs[0], options);
  return (inputs) => maxPoolWithIndices(inputs[0], { ...options, columnMajor });
}

export function layerOperators(): Operators {
  return {
    AveragePool: operator(7, 1, ({ attributes }) => {
      const options = { ...poolOf(attributes), countIncludePad: attributes.flag("count_include_pad") };
      return (inputs) => averagePool(inputs[0], options);
    }),
    Conv: operator(1, [2, 3], ({ attributes }) => layered(convolutionLayer(filtersOf(attributes)))),
    ConvTranspose: operator(1, [2, 3], (node) => layered(transposedConvolution(node))),
    Gemm: operator(7, [2, 3], gemm),
    MatMul: operator(1, 2, () => (inputs) => matmul(inputs[0], inputs[1])),
    MaxPool: operator(1, 1, maxPooling, 2),
    Resize: operator(10, [1, 4], resizing),
    Upsample: operator(7, [1, 2], upsample),
  };
}
