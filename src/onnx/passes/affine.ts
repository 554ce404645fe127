// Nodes that only scale and shift each channel of a layer's result, by constants.
import { sameNumbers, sizeOf } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { broadcastTo } from "../../ops/shape/index.js";
import type { Constants } from "../constants.js";
import { affineOf } from "../ops/normalizations.js";
import type { DraftNode } from "./draft.js";

/** Where the channels are in a layer's result. */
export interface Channels {
  readonly count: number;
  readonly dtype: NDArray["dtype"];
  /** How many axes come after theirs. */
  readonly trailing: number;
  /** That of the result, if it is known at load. */
  readonly rank?: number;
}

/** `x * factor + shift`, with an element for each channel. */
export interface Affine {
  readonly factor?: NDArray;
  readonly shift?: NDArray;
}

/** `constant` as one element for each channel, if that is how it broadcasts against the result. */
export function perChannel(constant: NDArray | undefined, channels: Channels): NDArray | undefined {
  if (constant?.dtype !== channels.dtype || constant.ndim > (channels.rank ?? constant.ndim)) return undefined;
  const extent = constant.shape.at(-1 - channels.trailing) ?? 1;
  if (extent !== sizeOf(constant.shape) || (extent !== 1 && extent !== channels.count)) return undefined;
  return broadcastTo(constant.reshape([extent]), [channels.count]).copy();
}

/** What a batch normalization does, if its statistics are constant and its channels are the layer's. */
export function normalizationAsAffine(node: DraftNode, constants: Constants, channels: Channels): Affine | undefined {
  const { count, dtype, trailing, rank } = channels;
  const statistics = node.inputs.slice(1);
  const isOnSecondAxis = rank === trailing + 2;
  if (!isOnSecondAxis || !statistics.every((value) => constants.has(value))) return undefined;
  const arrays = statistics.map((value) => constants.read(value) as NDArray);
  const [factor, shift] = affineOf(node.attributes.float("epsilon", 1e-5), arrays);
  return sameNumbers(factor.shape, [count]) ? { factor: factor.astype(dtype), shift: shift.astype(dtype) } : undefined;
}

/** An infinite factor would turn weights of zero into NaN. */
export function isFoldable({ factor }: Affine): boolean {
  return factor === undefined || (factor.toArray() as number[]).every(Number.isFinite);
}
