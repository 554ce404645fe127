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
import { type Layer, type Work, withWeights } from "../ops/operator.js";
import { Chain, perChannel } from "./chain.js";
import { type Draft, type DraftNode, traitsOf } from "./draft.js";

// The graph keeps this closure. Made inside a pass, it would keep its draft alive, and with it the whole file.
function runDense(layer: Dense, isGemm: boolean): Work["run"] {
  return ([x, panels, bias]) => scope(() => dense(layer, isGemm ? asRows(x) : x, panels, bias));
}

export function constantOf(array: NDArray | undefined, owner: Definition): Value | undefined {
  return array && { constant: owner.keep(array) };
}

/** The factor goes along the axis of output channels: the first, or the second within each group if transposed. */
function foldIntoConvolution(node: DraftNode, chain: Chain, weights: NDArray): NDArray {
  const groups = node.attributes.integer("group", 1);
  const isTransposed = node.type === "ConvTranspose";
  const { shape, ndim, dtype } = weights;
  const count = isTransposed ? shape[1] * groups : shape[0];
  const isSound = ndim > 2 && weights.size > 0 && groups > 0 && shape[0] % groups === 0;
  // The layer is the one to report what is wrong.
  if (!isSound || (chain.bias && !sameNumbers(chain.bias.shape, [count]))) return weights;
  chain.fuseAffines({ count, dtype, trailing: ndim - 2, rank: ndim });
  chain.fuseActivation();
  if (chain.factor === undefined) return weights;
  const factor = chain.factor.reshape(isTransposed ? [groups, 1, -1, 1] : [groups, -1, 1, 1]);
  return multiply(weights.reshape([groups, shape[0] / groups, shape[1], -1]), factor).reshape(shape);
}

function packLayer(draft: Draft, node: DraftNode, layer: Layer, owner: Definition): void {
  const values = layer.weights.map((index) => node.inputs[index]);
  if (!values.every((value) => value === undefined || draft.constants.has(value))) return;
  let weights = values.map((value) => draft.constants.read(value) as NDArray);
  const chain = new Chain(draft, node, weights[1]);
  if (node.type === "Conv" || node.type === "ConvTranspose") {
    weights = [foldIntoConvolution(node, chain, weights[0]), chain.bias as NDArray];
  } else if (node.type === "BatchNormalization") {
    chain.fuseActivation();
  }
  const { packed, run } = layer.pack(weights, chain.activation);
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
  const bias = perChannel(draft.constants.read(c), channels);
  if (c && !bias) return;
  const chain = new Chain(draft, node, bias && beta !== 0 ? multiply(bias, beta) : undefined);
  // Nothing more can be folded into a layer that ends with an activation of its own.
  const own = activationOfGemm(attributes);
  if (!own) {
    chain.fuseAffines(channels);
    chain.fuseActivation();
  }
  const scaled = chain.factor ? multiply(weights, chain.factor) : weights;
  const packed = [packDense(scaled, alpha), chain.bias && workable(chain.bias)].map((array) =>
    constantOf(array, owner),
  );
  const run = runDense(describeDense("dense", weights, own?.activation ?? chain.activation), isGemm);
  chain.replaceWith([x, ...packed], own?.activation ? run : followedBy(own, run));
}

const PRODUCTS = ["MatMul", "Gemm", "com.microsoft.FusedMatMul", "com.microsoft.FusedGemm"];

export function packWeights(draft: Draft, node: DraftNode, owner: Definition): void {
  const { layer } = traitsOf(node);
  if (layer) packLayer(draft, node, layer, owner);
  else if (PRODUCTS.includes(node.type)) packProduct(draft, node, owner);
}
