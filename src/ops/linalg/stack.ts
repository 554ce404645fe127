// Arrays seen as stacks of matrices: the last axes are each matrix's own, and the leading ones broadcast.
import { NdError } from "../../errors.js";
import type { Region } from "../../layout/overlap.js";
import { restride, stretch } from "../../layout/regions.js";
import type { NDArray } from "../../ndarray/ndarray.js";

/** Kernels count in 32 bits, and a broadcast view can be longer than memory. */
const MAX_SIDE = 2 ** 31;

export function checkSide(caller: string, length: number): number {
  if (length <= MAX_SIDE) return length;
  throw new NdError("limit", `${caller}: a side of a matrix is at most ${MAX_SIDE} long, got ${length}`);
}

/** The first element of each matrix, stretched to the shape `stack`. A matrix has the last `ownAxes` axes. */
export function matrixStartsOf(caller: string, region: Region, ownAxes: number, stack: readonly number[]): Region {
  const { shape, strides } = region.layout;
  const end = shape.length - ownAxes;
  return stretch(caller, restride(region, shape.slice(0, end), strides.slice(0, end)), stack);
}

/** The stride in bytes of the axis that is `fromEnd` from the end, where 1 is the last. */
export function strideFromEnd({ type, layout }: Region, fromEnd: number): number {
  return layout.strides[layout.strides.length - fromEnd] * type.bytes;
}

/** A view with each matrix transposed. */
export function transposeEach(stack: NDArray): NDArray {
  const leading = stack.layout.shape.slice(2).map((_, axis) => axis);
  return stack.transpose([...leading, -1, -2]);
}
