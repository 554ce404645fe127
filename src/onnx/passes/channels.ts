// Constants that have an element for each channel of a layer's result.
import { sizeOf } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { broadcastTo } from "../../ops/shape/index.js";

/** Where the channels are in a layer's result. */
export interface Channels {
  readonly count: number;
  readonly dtype: NDArray["dtype"];
  /** How many axes come after theirs. */
  readonly trailing: number;
  /** That of the result, if it is known at load. */
  readonly rank?: number;
}

/** `constant` as one element for each channel, if that is how it broadcasts against the result. */
export function perChannel(constant: NDArray | undefined, channels: Channels): NDArray | undefined {
  if (constant?.dtype !== channels.dtype || constant.ndim > (channels.rank ?? constant.ndim)) return undefined;
  const extent = constant.shape.at(-1 - channels.trailing) ?? 1;
  if (extent !== sizeOf(constant.shape) || (extent !== 1 && extent !== channels.count)) return undefined;
  return broadcastTo(constant.reshape([extent]), [channels.count]).copy();
}
