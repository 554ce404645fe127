// Products, convolutions, pools, normalizations and the other layers of networks.
import { NdError, show } from "../../errors.js";
import { packedLayout, sameNumbers, showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import * as nn from "../../nn/index.js";
import { add, divide, multiply, sqrt, subtract } from "../../ops/elementwise/index.js";
import { matmul } from "../../ops/linalg/index.js";
import { broadcastTo, stack } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import { typeOfCode } from "../tensor.js";
import {
  castLike,
  type Inputs,
  layered,
  type NodeContext,
  numbersIn,
  type Operators,
  operator,
  type Work,
} from "./operator.js";

function windowOf(attributes: Attributes): nn.WindowOptions {
  return {
    strides: attributes.integers("strides"),
    dilations: attributes.integers("dilations"),
    pads: attributes.integers("pads"),
    autoPad: attributes.choice("auto_pad", ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]),
  };
}

function poolOf(attributes: Attributes): nn.PoolOptions {
  const kernelShape = attributes.integers("kernel_shape");
  if (kernelShape === undefined) throw new NdError("format", "the attribute kernel_shape is missing");
  return { ...windowOf(attributes), kernelShape, ceilMode: attributes.flag("ceil_mode") };
}

function convolution(
  attributes: Attributes,
  Kind: typeof nn.Convolution | typeof nn.TransposedConvolution,
  extra: object = {},
): Work {
  const options = { ...windowOf(attributes), groups: attributes.integer("group", 1), ...extra };
  const kernelShape = attributes.integers("kernel_shape");
  return layered({
    weights: [1, 2],
    prepare([weights, bias], activation) {
      if (kernelShape && !sameNumbers(kernelShape, weights.shape.slice(2))) {
        const shapes = `${showShape(kernelShape)}, but the weights have shape ${showShape(weights.shape)}`;
        throw new NdError("shape", `kernel_shape is ${shapes}`);
      }
      return new Kind(weights, bias, { ...options, activation });
    },
    apply: (layer, inputs) => layer.run(inputs[0]),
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

/** In inference it is `x * factor + shift` for each channel. `prepare` gives those two as the rows of a matrix. */
function batchNormalization({ attributes, outputCount }: NodeContext): Work {
  attributes.ignore("momentum");
  if (attributes.flag("training_mode") || outputCount > 1) {
    throw new NdError("unsupported", "the training mode is not supported");
  }
  if (!attributes.flag("spatial", true)) throw new NdError("unsupported", "spatial = 0 is not supported");
  const epsilon = attributes.float("epsilon", 1e-5);
  return layered({
    weights: [1, 2, 3, 4],
    prepare: (weights) =>
      scope(() => {
        if (weights.some(({ shape }) => !sameNumbers(shape, [weights[0].size]))) {
          const shapes = weights.map(({ shape }) => showShape(shape)).join(", ");
          throw new NdError("shape", `scale, bias, mean and variance must be vectors of one length, got ${shapes}`);
        }
        const [scale, bias, mean, variance] = weights.map((vector) => vector.astype("float64"));
        const factor = divide(scale, sqrt(add(variance, epsilon)));
        const rows = stack([factor, subtract(bias, multiply(mean, factor))]);
        return weights[0].dtype === "float64" ? rows : rows.astype("float32");
      }),
    apply: (rows, [x]) =>
      scope(() => {
        const channels = rows.shape[1];
        if ((x.shape[1] ?? 1) !== channels) {
          throw new NdError("shape", `expected ${channels} channels, got shape ${showShape(x.shape)}`);
        }
        const layout = packedLayout([channels, ...x.shape.slice(2).fill(1)]);
        const scaled = multiply(x, rows.view(layout));
        return castLike(x, add(scaled, rows.view(layout, channels), { out: scaled }));
      }),
  });
}

/** Each takes the next of `activation_alpha` and `activation_beta` only if it has such a parameter. */
function recurrentActivations(attributes: Attributes): nn.Activation[] | undefined {
  const alphas = [...(attributes.floats("activation_alpha") ?? [])];
  const betas = [...(attributes.floats("activation_beta") ?? [])];
  return attributes.strings("activations")?.map((name) => {
    const kind = name.toLowerCase();
    if (kind === "relu" || kind === "tanh" || kind === "sigmoid") return { kind };
    if (kind === "leakyrelu") return { kind: "leakyRelu", alpha: alphas.shift() ?? 0.01 };
    if (kind === "hardsigmoid")
      return { kind: "hardSigmoid", alpha: alphas.shift() ?? 0.2, beta: betas.shift() ?? 0.5 };
    throw new NdError("unsupported", `the activation ${show(name)} is not supported`);
  });
}

function lstm({ attributes }: NodeContext): Work {
  // The weights' shape says the same.
  attributes.ignore("hidden_size");
  const options = {
    direction: attributes.choice("direction", ["forward", "reverse", "bidirectional"]),
    batchFirst: attributes.flag("layout"),
    clip: attributes.has("clip") ? attributes.float("clip") : undefined,
    inputForget: attributes.flag("input_forget"),
    activations: recurrentActivations(attributes),
  };
  return layered({
    weights: [1, 2, 3, 7],
    prepare: ([w, r, bias, peepholes]) => new nn.Lstm(w, r, bias, peepholes, options),
    apply: (layer, inputs) => layer.run(inputs[0], inputs[4], inputs[5], inputs[6]),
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
  const options = { mode, coordinateMode: "asymmetric", nearestMode: "floor" } as const;
  return (inputs) => nn.resize(inputs[0], { ...options, scales: scales ?? optionalList("scales", inputs[1]) });
}

function resize(node: NodeContext): Work["run"] {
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
    nn.resize(x, {
      ...options,
      roi: optionalList("roi", roi),
      scales: optionalList("scales", scales),
      sizes: optionalList("sizes", sizes),
    });
}

function layerNormalization({ attributes, outputCount }: NodeContext): Work["run"] {
  if (attributes.integer("stash_type", 1) !== 1) throw new NdError("unsupported", "stash_type must be float32");
  const options = { axis: attributes.integer("axis", -1), epsilon: attributes.float("epsilon", 1e-5) };
  const normalize = outputCount > 1 ? nn.layerNormalizationWithStatistics : nn.layerNormalization;
  return ([x, scale, bias]) => normalize(x, scale, bias, options);
}

function maxPool({ attributes, outputCount }: NodeContext): Work["run"] {
  const options = poolOf(attributes);
  const columnMajor = attributes.flag("storage_order");
  if (outputCount === 1) return (inputs) => nn.maxPool(inputs[0], options);
  return (inputs) => nn.maxPoolWithIndices(inputs[0], { ...options, columnMajor });
}

function dequantize({ attributes }: NodeContext): Work["run"] {
  const code = attributes.integer("output_dtype", 0);
  const options = {
    axis: attributes.integer("axis", 1),
    blockSize: attributes.integer("block_size", 0) || undefined,
    dtype: code === 0 ? undefined : typeOfCode(code).name,
  };
  return ([x, scale, zeroPoint]) => nn.dequantizeLinear(x, scale, zeroPoint, options);
}

export function layerOperators(): Operators {
  return {
    AveragePool: operator(7, 1, ({ attributes }) => {
      const options = { ...poolOf(attributes), countIncludePad: attributes.flag("count_include_pad") };
      return (inputs) => nn.averagePool(inputs[0], options);
    }),
    BatchNormalization: operator(7, 5, batchNormalization, 5),
    Conv: operator(1, [2, 3], ({ attributes }) => convolution(attributes, nn.Convolution)),
    ConvTranspose: operator(1, [2, 3], ({ attributes }) =>
      convolution(attributes, nn.TransposedConvolution, {
        outputPadding: attributes.integers("output_padding"),
        outputShape: attributes.integers("output_shape"),
      }),
    ),
    DequantizeLinear: operator(10, [2, 3], dequantize),
    DynamicQuantizeLinear: operator(11, 1, () => (inputs: Inputs) => nn.dynamicQuantizeLinear(inputs[0]), 3),
    Gemm: operator(7, [2, 3], gemm),
    LayerNormalization: operator(17, [2, 3], layerNormalization, 3),
    LSTM: operator(7, [3, 8], lstm, 3),
    MatMul: operator(1, 2, () => (inputs) => matmul(inputs[0], inputs[1])),
    MatMulInteger: operator(10, [2, 4], () => (inputs) => nn.matMulInteger(inputs[0], inputs[1], inputs[2], inputs[3])),
    MaxPool: operator(1, 1, maxPool, 2),
    Resize: operator(10, [1, 4], resize),
    Upsample: operator(7, [1, 2], upsample),
  };
}
