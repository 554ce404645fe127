// Products, convolutions, pools and the other layers of networks.
import { NdError } from "../../errors.js";
import { sameNumbers, showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import type { Activation } from "../../nn/activation.js";
import { type ConvolutionOptions, checkFilters, convolve } from "../../nn/convolution.js";
import { type LstmOptions, lstm, packLstm } from "../../nn/lstm.js";
import { castTo, checkType, workable } from "../../nn/operands.js";
import { averagePool, maxPool, maxPoolWithIndices, type PoolOptions } from "../../nn/pool.js";
import { resize } from "../../nn/resize.js";
import type { WindowOptions } from "../../nn/window.js";
import { add, multiply } from "../../ops/elementwise/index.js";
import { det, einsum, matmul } from "../../ops/linalg/index.js";
import { broadcastTo } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import { activationNamed } from "./activations.js";
import {
  castLike,
  layered,
  MANY,
  type NodeContext,
  numbersIn,
  type Operators,
  operator,
  type Work,
  widened,
} from "./operator.js";

function windowOf(attributes: Attributes): WindowOptions {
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
function convolutionLayer(optionsFor: (weights: NDArray) => ConvolutionOptions): Work {
  return layered({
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
  });
}

function transposedConvolution({ attributes }: NodeContext): Work {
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

export function gemmOf(attributes: Attributes): { alpha: number; beta: number; transA: boolean; transB: boolean } {
  return {
    alpha: attributes.float("alpha", 1),
    beta: attributes.float("beta", 1),
    transA: attributes.flag("transA"),
    transB: attributes.flag("transB"),
  };
}

function gemm({ attributes }: NodeContext): Work["run"] {
  const { alpha, beta, transA, transB } = gemmOf(attributes);
  const times = (a: NDArray, factor: number): NDArray => (factor === 1 ? a : multiply(a, factor));
  return ([a, b, c]) =>
    scope(() => {
      checkTwoAxes("A", a);
      checkTwoAxes("B", b);
      const product = times(matmul(transA ? a.transpose() : a, transB ? b.transpose() : b), alpha);
      return castLike(a, c && beta !== 0 ? add(product, broadcastTo(times(c, beta), product.shape)) : product);
    });
}

/** Each takes the next of `activation_alpha` and `activation_beta` only if it has such a parameter. */
function recurrentActivations(attributes: Attributes): Activation[] | undefined {
  const lists = {
    alpha: attributes.floats("activation_alpha")?.slice(),
    beta: attributes.floats("activation_beta")?.slice(),
  };
  return attributes
    .strings("activations")
    ?.map((name) => activationNamed(name, (parameter, fallback) => lists[parameter]?.shift() ?? fallback));
}

function recurrence({ attributes }: NodeContext): Work {
  // The weights' shape says the same.
  attributes.ignore("hidden_size");
  const options: LstmOptions = {
    direction: attributes.choice("direction", ["forward", "reverse", "bidirectional"]),
    batchFirst: attributes.flag("layout"),
    clip: attributes.has("clip") ? attributes.float("clip") : undefined,
    inputForget: attributes.flag("input_forget"),
    activations: recurrentActivations(attributes),
  };
  return layered({
    weights: [1, 2, 3, 7],
    pack(weights) {
      const [layer, packed] = packLstm(weights[0], weights[1], weights[2], weights[3], options);
      return {
        packed,
        run: ([x, w, r, bias, lengths, h, c, peepholes]) => lstm(layer, [w, r, bias, peepholes], x, lengths, h, c),
      };
    },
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
  const options = { mode, coordinateMode: "asymmetric", nearestMode: "simple" } as const;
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
    Conv: operator(1, [2, 3], ({ attributes }) => convolutionLayer(filtersOf(attributes))),
    ConvTranspose: operator(1, [2, 3], transposedConvolution),
    Det: operator(
      11,
      1,
      () =>
        ([a]) =>
          scope(() => castLike(a, det(widened(a)))),
    ),
    Einsum: operator(12, [1, MANY], ({ attributes }) => {
      const equation = attributes.string("equation");
      return (inputs) => einsum(equation, ...inputs);
    }),
    Gemm: operator(7, [2, 3], gemm),
    LSTM: operator(7, [3, 8], recurrence, 3),
    MatMul: operator(1, 2, () => (inputs) => matmul(inputs[0], inputs[1])),
    MaxPool: operator(1, 1, maxPooling, 2),
    Resize: operator(10, [1, 4], resizing),
    Upsample: operator(7, [1, 2], upsample),
  };
}
