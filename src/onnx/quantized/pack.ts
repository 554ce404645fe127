// Packs the weights of integer products, and fuses them with their way back to floats.
import type { Definition } from "../../graph/definition.js";
import type { Value } from "../../graph/node.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { type Dense, describeDense } from "../../nn/dense.js";
import { packQuantizedDense, quantizedDense } from "../../nn/quantized-dense.js";
import { multiply } from "../../ops/elementwise/index.js";
import type { Work } from "../ops/operator.js";
import { Chain, type Channels } from "../passes/chain.js";
import { type Draft, type DraftNode, otherInput } from "../passes/draft.js";
import { constantOf } from "../passes/pack.js";
import { typeNameOf } from "../tensor.js";

// The graph keeps this closure. Made inside the pass, it would keep the draft alive, and with it the whole file.
function runQuantized(layer: Dense): Work["run"] {
  return ([a, zeroPoint, panels, inputScale, scales, bias]) =>
    quantizedDense(layer, a, zeroPoint, panels, inputScale && { inputScale, scales, bias });
}

/** Whether `value` is known to have one element and no axes. */
function isSingle(draft: Draft, value: Value | undefined): boolean {
  const producer = draft.producerOf(value);
  if (producer?.type === "DynamicQuantizeLinear") return value !== producer.outputs[0];
  return draft.constants.read(value)?.ndim === 0;
}

/** Fuses the chain with `Cast(sums) * (inputScale * weightScale)`, which is how quantizers return to floats. */
function fuseRescaling(draft: Draft, chain: Chain, channels: Channels): [Value, NDArray] | undefined {
  const cast = chain.consumer;
  if (cast?.type !== "Cast" || typeNameOf(cast.attributes.integer("to")) !== "float32") return undefined;
  const product = draft.consumerOf(cast);
  const scales = product?.type === "Mul" ? draft.producerOf(otherInput(product, cast)) : undefined;
  if (!product || scales?.type !== "Mul") return undefined;
  for (const [inputScale, weightScale] of [scales.inputs, scales.inputs.toReversed()]) {
    const vector = isSingle(draft, inputScale) && chain.channelConstant(weightScale, channels);
    if (!vector) continue;
    chain.fuseWith(cast, product);
    return [inputScale as Value, vector];
  }
  return undefined;
}

export function packQuantizedProduct(draft: Draft, node: DraftNode, owner: Definition): void {
  if (node.type !== "MatMulInteger") return;
  const [a, b, aZeroPoint, bZeroPoint] = node.inputs;
  const weights = draft.constants.read(b);
  const zeroPoint = draft.constants.read(bZeroPoint);
  if (weights?.ndim !== 2 || weights.size === 0) return;
  if ((bZeroPoint && !zeroPoint) || (aZeroPoint && !isSingle(draft, aZeroPoint))) return;
  const channels: Channels = { count: weights.shape[1], dtype: "float32", trailing: 0 };
  const chain = new Chain(draft, node);
  const inputs = [a, aZeroPoint, constantOf(packQuantizedDense(weights, zeroPoint), owner)];
  const rescaling = fuseRescaling(draft, chain, channels);
  if (rescaling) {
    const [inputScale, weightScale] = rescaling;
    chain.fuseAffines(channels);
    chain.fuseActivation();
    const scales = chain.factor ? multiply(weightScale, chain.factor) : weightScale;
    inputs.push(inputScale, constantOf(scales, owner), constantOf(chain.bias, owner));
  }
  chain.replaceWith(inputs, runQuantized(describeDense("matMulInteger", weights, chain.activation)));
}
