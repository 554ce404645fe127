// What is known at load of a QuantizeLinear or DequantizeLinear node.
import { TYPES, type TypeInfo } from "../../dtype.js";
import type { Value } from "../../graph/node.js";
import { isByteType } from "../../nn/quantize.js";
import { type Draft, type DraftNode, traitsOf } from "../passes/draft.js";
import { scalingOptionsOf } from "./linear.js";

/** A QuantizeLinear or a DequantizeLinear between float32 and integers, with constant scales and zero points. */
export interface Quantizer {
  readonly node: DraftNode;
  /** Of the integers. */
  readonly type: TypeInfo;
  /** All are above zero. */
  readonly scales: Float32Array;
  readonly zeroPoints: readonly number[];
  /** Along which they change, if there are several. */
  readonly axis: number;
}

/** The dtypes of the results of QuantizeLinear, for a DequantizeLinear that has no zero point to tell by. */
const typesOfBytes = new WeakMap<Value, TypeInfo>();

export function isOfType(node: DraftNode | undefined, type: string): node is DraftNode {
  return node?.type === type || node?.type === `com.microsoft.${type}`;
}

function quantizerOf(draft: Draft, node: DraftNode, typeWithout: () => TypeInfo | undefined): Quantizer | undefined {
  const [scale, zeroPoint] = [1, 2].map((place) => draft.constants.read(node.inputs[place]));
  const { axis = 1, blockSize } = scalingOptionsOf(node.attributes);
  if (scale?.type !== TYPES.float32 || scale.ndim > 1 || blockSize || traitsOf(node).narrowType) return undefined;
  if (node.inputs[2] && zeroPoint?.size !== scale.size) return undefined;
  const type = zeroPoint?.type ?? typeWithout();
  const scales = scale.toTypedArray() as Float32Array;
  if (!type || !scales.every((each) => each > 0 && each < Infinity)) return undefined;
  return {
    node,
    type,
    scales,
    zeroPoints: Array.from<number | bigint, number>(zeroPoint?.toTypedArray() ?? [0], Number),
    axis,
  };
}

/** What gives `value`, if that is a DequantizeLinear. */
export function dequantizerOf(draft: Draft, value: Value | undefined): Quantizer | undefined {
  const node = draft.producerOf(value);
  if (!isOfType(node, "DequantizeLinear") || (scalingOptionsOf(node.attributes).dtype ?? "float32") !== "float32") {
    return undefined;
  }
  const integers = node.inputs[0] as Value;
  return quantizerOf(draft, node, () => typesOfBytes.get(integers) ?? draft.constants.read(integers)?.type);
}

export function ofSingleBytes(quantizer: Quantizer | undefined): Quantizer | undefined {
  return quantizer && isByteType(quantizer.type) && quantizer.scales.length === 1 ? quantizer : undefined;
}

/** `node`, if it is a QuantizeLinear to bytes with one scale. */
export function asQuantizer(draft: Draft, node: DraftNode | undefined): Quantizer | undefined {
  if (!isOfType(node, "QuantizeLinear") || node.attributes.integer("precision", 0) > 1) return undefined;
  const { dtype } = scalingOptionsOf(node.attributes);
  const quantizer = ofSingleBytes(quantizerOf(draft, node, () => TYPES[dtype ?? "uint8"]));
  if (!quantizer || (dtype && dtype !== quantizer.type.name)) return undefined;
  typesOfBytes.set(node.outputs[0] as Value, quantizer.type);
  return quantizer;
}

export function areSame(one: Quantizer, other: Quantizer): boolean {
  return one.type === other.type && one.scales[0] === other.scales[0] && one.zeroPoints[0] === other.zeroPoints[0];
}

/** The integers, the scale and the zero point that a DequantizeLinear reads. */
export function inputsOf({ node: { inputs } }: Quantizer): (Value | undefined)[] {
  return [inputs[0], inputs[1], inputs[2]];
}

export function byteNearest(value: number, { type, scales, zeroPoints }: Quantizer): number {
  const steps = Math.fround(value / scales[0]);
  const nearest = Math.abs(steps % 1) === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  const least = type === TYPES.int8 ? -128 : 0;
  return Math.min(Math.max(nearest + zeroPoints[0], least), least + 255);
}

/** Whether a bias is in the units of a layer's int32 sums, as quantizers make it. */
export function isScaledLikeSums(bias: Quantizer, x: Quantizer, w: Quantizer): boolean {
  if (bias.type !== TYPES.int32 || bias.zeroPoints.some(Boolean)) return false;
  const count = Math.max(bias.scales.length, w.scales.length);
  const ratioAt = (at: number): number => bias.scales[at % bias.scales.length] / w.scales[at % w.scales.length];
  return Array.from({ length: count }, (_, at) => ratioAt(at) / x.scales[0]).every(
    (ratio) => Math.abs(ratio - 1) < 1e-6,
  );
}
