// Packs constant weights once, fusing each layer with the bias, normalization and activation that follow it.
import type { Definition } from "../../graph/definition.js";
import type { Value } from "../../graph/node.js";
import { sameNumbers } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type Dense, dense, describeDense, packDense } from "../../nn/dense.js";
import { workable } from "../../nn/operands.js";
import { multiply } from "../../ops/elementwise/index.js";
import { activationOfGemm, followedBy } from "../ops/fused.js";
import { asRows, gemmOf } from "../ops/layers.js";
import { type Inputs, type Layer, type Work, withWeights } from "../ops/operator.js";
import { Chain } from "./chain.js";
import { perChannel } from "./channels.js";
import { type Draft, type DraftNode, traitsOf } from "./draft.js";
import { type FusedEpilogue, fuseEpilogue } from "./epilogue.js";

// The graph keeps this closure. Made inside a pass, it would keep its draft alive, and with it the whole file.
function runDense(layer: Dense, isGemm: boolean): Work["run"] {
  return ([x, panels, bias]) => scope(() => dense(layer, isGemm ? asRows(x) : x, panels, bias));
}

export function constantOf(array: NDArray | undefined, owner: Definition): Value | undefined {
  return array && { constant: owner.keep(array) };
}

/** Packs a convolution with its epilogue. Its channels are the first axis of the weights, or if transposed the second. */
function packConvolution(chain: Chain, layer: Layer, [weights, bias]: Inputs): ReturnType<Layer["pack"]> {
  const groups = chain.last.attributes.integer("group", 1);
  const isTransposed = chain.last.type === "ConvTranspose";
  const { shape, ndim, dtype } = weights;
  const count = isTransposed ? shape[1] * groups : shape[0];
  const isSound = ndim > 2 && weights.size > 0 && groups > 0 && shape[0] % groups === 0;
  // The layer is the one to report what is wrong.
  if (!isSound || (bias && !sameNumbers(bias.shape, [count]))) return layer.pack([weights, bias]);
  const { factor, shift, activation } = fuseEpilogue(chain, { count, dtype, trailing: ndim - 2, rank: ndim }, bias);
  const byGroup = weights.reshape([groups, shape[0] / groups, shape[1], -1]);
  const factors = factor?.reshape(isTransposed ? [groups, 1, -1, 1] : [groups, -1, 1, 1]);
  return layer.pack([factors ? multiply(byGroup, factors).reshape(shape) : weights, shift as NDArray], activation);
}

function packLayer(draft: Draft, node: DraftNode, layer: Layer, owner: Definition): void {
  const values = layer.weights.map((index) => node.inputs[index]);
  if (!values.every((value) => value === undefined || draft.constants.has(value))) return;
  const weights = values.map((value) => draft.constants.read(value) as NDArray);
  const chain = new Chain(draft, node);
  const isConvolution = node.type === "Conv" || node.type === "ConvTranspose";
  const { packed, run } = isConvolution ? packConvolution(chain, layer, weights) : layer.pack(weights);
  const constants = packed.map((array) => constantOf(array, owner));
  chain.replaceWith(withWeights(layer, node.inputs, constants), run);
}

function packProduct(draft: Draft, node: DraftNode, owner: Definition): void {
  const { attributes, inputs } = node;
  const [x, b, c] = inputs;
  const isGemm = node.type.endsWith("Gemm");
  const { alpha, beta, transA, transB } = gemmOf(attributes);
  const matrix = draft.constants.read(b);
  if (matrix?.ndim !== 2 || matrix.size === 0 || matrix.type.kind !== "float") return;
  if (transA || attributes.flag("transBatchA")) return;
  const weights = transB ? matrix.transpose() : matrix;
  const channels = { count: weights.shape[1], dtype: weights.dtype, trailing: 0, rank: isGemm ? 2 : undefined };
  const addend = perChannel(draft.constants.read(c), channels);
  if (c && !addend) return;
  const bias = addend && beta !== 0 ? multiply(addend, beta) : undefined;
  const chain = new Chain(draft, node);
  // Nothing more can be folded into a layer that ends with an activation of its own.
  const own = activationOfGemm(attributes);
  const { factor, shift, activation }: FusedEpilogue = own
    ? { shift: bias, activation: own.activation }
    : fuseEpilogue(chain, channels, bias);
  const panels = packDense(factor ? multiply(weights, factor) : weights, alpha);
  const packed = [panels, shift && workable(shift)].map((array) => constantOf(array, owner));
  const run = runDense(describeDense("dense", weights, activation), isGemm);
  chain.replaceWith([x, ...packed], own?.activation ? run : followedBy(own, run));
}

const PRODUCTS = ["MatMul", "Gemm", "com.microsoft.FusedMatMul", "com.microsoft.FusedGemm"];

export function packWeights(draft: Draft, node: DraftNode, owner: Definition): void {
  const { layer } = traitsOf(node);
  if (layer) packLayer(draft, node, layer, owner);
  else if (PRODUCTS.includes(node.type)) packProduct(draft, node, owner);
}
