// Arrays seen as stacks of matrices: the last axes are each matrix's own, and the leading ones broadcast.
import { NdError } from "../../errors.js";
import { Layout } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { broadcastLayout } from "../../layout/views.js";

/** Kernels count in 32 bits, and a broadcast view can be longer than memory. */
const MAX_SIDE = 2 ** 31;

export function checkSide(caller: string, length: number): number {
  if (length <= MAX_SIDE) return length;
  throw new NdError("limit", `${caller}: a side of a matrix is at most ${MAX_SIDE} long, got ${length}`);
}

/** The first element of each matrix, stretched to the shape `stack`. A matrix has the last `ownAxes` axes. */
export function cornersOf(caller: string, region: Region, ownAxes: number, stack: readonly number[]): Region {
  const { address, type, layout } = region;
  const end = layout.shape.length - ownAxes;
  const leading = new Layout(layout.shape.slice(0, end), layout.strides.slice(0, end), "c");
  return { address, type, layout: broadcastLayout(caller, leading, stack) };
}

/** The stride in bytes of the axis that is `fromEnd` from the end, where 1 is the last. */
export function strideFromEnd({ type, layout }: Region, fromEnd: number): number {
  return layout.strides[layout.strides.length - fromEnd] * type.bytes;
}
