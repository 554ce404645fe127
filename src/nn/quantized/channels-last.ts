// Integer layers keep an image's channels last in memory. What they give is a view with the axes in their usual order,
// so a layer that follows takes it as it lies, and anything else sees an array with strides. Call these inside a scope.
import { quantized } from "../../../build/modules/quantized.js";
import { checkAxis, sizeOf } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { concatenate } from "../../ops/shape/index.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { packedAs } from "../operands.js";

/** `[images, channels, ...spatial]` as a view of `[images, ...spatial, channels]`. */
export function channelsLast(x: NDArray): NDArray {
  return x.transpose(x.layout.shape.map((_, axis) => (axis === 0 ? 0 : axis === x.ndim - 1 ? 1 : axis + 1)));
}

export function channelsFirst(x: NDArray): NDArray {
  return x.transpose(x.layout.shape.map((_, axis) => (axis === 0 ? 0 : axis === 1 ? x.ndim - 1 : axis - 1)));
}

const moveOp: Op = {
  name: "moveChannelsLast",
  rule: ({
    inputs: [
      {
        type,
        layout: { shape },
      },
    ],
  }) => packed(type, [shape[0], ...shape.slice(2), shape[1]]),
  kernel({ inputs: [x], outputs: [y] }) {
    const [images, channels, ...spatial] = x.layout.shape;
    kernelsOf(quantized).moveChannelsLast(images, channels, sizeOf(spatial), y.address, x.address);
  },
};

/** `channelsLast` of bytes, and packed. */
export function pixelsOf(caller: string, x: NDArray): NDArray {
  const view = channelsLast(x);
  const isMoved = x.layout.isPackedIn("c") && !view.layout.isPackedIn("c");
  return isMoved ? apply(caller, moveOp, [x], undefined) : packedAs(view, x.type);
}

export function hasChannelsLast({ layout: { shape, strides, size } }: NDArray): boolean {
  return shape.length > 2 && shape[1] > 1 && strides[1] === 1 && size > shape[0] * shape[1];
}

/** An elementwise function of `operands`, which broadcast. Its result has its channels last if a largest of them has. */
export function keepingChannelsLast(
  operands: readonly NDArray[],
  compute: (operands: readonly NDArray[]) => NDArray,
): NDArray {
  const leader = operands.find(hasChannelsLast);
  if (!leader || operands.some((other) => other.ndim > leader.ndim || other.size > leader.size)) {
    return compute(operands);
  }
  const moved = (x: NDArray): NDArray =>
    channelsLast(x.reshape([...new Array(leader.ndim - x.ndim).fill(1), ...x.shape]));
  return channelsFirst(compute(operands.map((x) => (x.ndim > 0 ? moved(x) : x))));
}

/** As `concatenate`, or a `join` like it, but the result has its channels last if any part has. */
export function concatenateKeepingChannelsLast(
  parts: readonly NDArray[],
  axis: number,
  join = (parts: readonly NDArray[], axis: number): NDArray => concatenate(parts, { axis }),
): NDArray {
  const { ndim } = parts[0];
  if (!parts.some(hasChannelsLast) || parts.some((part) => part.ndim !== ndim)) return join(parts, axis);
  const along = checkAxis("concatenate", axis, ndim);
  const moved = along === 0 ? 0 : along === 1 ? ndim - 1 : along - 1;
  return channelsFirst(join(parts.map(channelsLast), moved));
}
