// Packs the constant weights of integer layers, and fuses each with its way back to floats and with what follows that.
import type { Definition } from "../../graph/definition.js";
import type { Value } from "../../graph/node.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { Role } from "../../nn/quantized/layer.js";
import { multiply } from "../../ops/elementwise/index.js";
import { Chain } from "../passes/chain.js";
import type { Channels } from "../passes/channels.js";
import { type Draft, type DraftNode, otherInput } from "../passes/draft.js";
import { fuseEpilogue } from "../passes/epilogue.js";
import { constantOf } from "../passes/pack.js";
import { typeNameOf } from "../tensor.js";
import { byRole, type IntegerWork, runOf } from "./layers.js";

/** Whether `value` is known to have one element and no axes. */
function isSingle(draft: Draft, value: Value | undefined): boolean {
  const producer = draft.producerOf(value);
  if (producer?.type === "DynamicQuantizeLinear") return value !== producer.outputs[0];
  return draft.constants.read(value)?.ndim === 0;
}

/** Fuses the chain with `Cast(sums) * (xScale * wScale)`, which is how quantizers return to floats. */
function fuseRescaling(draft: Draft, chain: Chain, channels: Channels): [Value, NDArray] | undefined {
  const cast = chain.consumer;
  if (cast?.type !== "Cast" || typeNameOf(cast.attributes.integer("to")) !== "float32") return undefined;
  const product = draft.consumerOf(cast);
  const scales = product?.type === "Mul" ? draft.producerOf(otherInput(product, cast)) : undefined;
  if (!product || scales?.type !== "Mul") return undefined;
  for (const [xScale, wScale] of [scales.inputs, scales.inputs.toReversed()]) {
    const vector = isSingle(draft, xScale) && chain.channelConstant(wScale, channels);
    if (!vector) continue;
    chain.append(cast, product);
    return [xScale as Value, vector];
  }
  return undefined;
}

/** The constant, if it is a list of float32 with one element, or one for each channel. */
function channelList(draft: Draft, value: Value | undefined, { count }: Channels): NDArray | undefined {
  const list = draft.constants.read(value);
  return list?.dtype === "float32" && list.ndim < 2 && (list.size === 1 || list.size === count) ? list : undefined;
}

export function packIntegerLayer(draft: Draft, node: DraftNode, owner: Definition): void {
  const { spec } = node.work as Partial<IntegerWork>;
  if (!spec) return;
  const { wZero, ...values } = byRole(spec.roles, node.inputs);
  const w = draft.constants.read(values.w);
  if (!w || (wZero && !draft.constants.has(wZero))) return;
  const packed = spec.method.pack(w, draft.constants.read(wZero));
  if (!packed) return;
  values.w = constantOf(packed.panels, owner);

  const channels: Channels = { ...packed.channels, dtype: "float32" };
  const chain = new Chain(draft, node);
  const bias = channelList(draft, values.biases, channels);
  let scales = channelList(draft, values.wScale, channels);
  if (!values.wScale) [values.xScale, scales] = fuseRescaling(draft, chain, channels) ?? [];
  let { activation } = spec;
  // The result is floats, and its scales and any bias are constants.
  if (scales && !values.yScale && (bias || !values.biases)) {
    const epilogue = fuseEpilogue(chain, channels, bias);
    values.wScale = constantOf(epilogue.factor ? multiply(scales, epilogue.factor) : scales, owner);
    values.biases = constantOf(epilogue.shift, owner);
    activation = epilogue.activation;
  }
  chain.replaceWith(Object.values(values), runOf(packed.run, Object.keys(values) as Role[], activation));
}
