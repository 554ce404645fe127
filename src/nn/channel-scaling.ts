// A factor and a shift for each channel. It is elementwise, so a plan fuses it with its neighbours.
import { NdError } from "../errors.js";
import { sameNumbers, showShape } from "../layout/layout.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { add, multiply } from "../ops/elementwise/index.js";
import { castTo, checkExactly, checkFloats, workingType } from "./operands.js";

const CALLER = "scaleChannels";

/**
 * `x * factors + shifts`. The factors and the shifts have one shape: that of the channels, with or without some of the
 * axes after them. A vector has one channel.
 */
export function scaleChannels(x: NDArray, factors: NDArray, shifts: NDArray): NDArray {
  const [{ shape }, extents] = [x.layout, factors.layout.shape];
  checkExactly(`${CALLER}: the shifts`, shifts, checkFloats(`${CALLER}: the factors`, factors), extents);
  const type = checkFloats(`${CALLER}: x`, x);
  if (!sameNumbers(extents, shape.length > 1 ? shape.slice(1, 1 + Math.max(extents.length, 1)) : [1])) {
    throw new NdError("shape", `a scale of shape ${showShape(extents)} does not fit shape ${showShape(shape)}`);
  }
  const aligned = shape.slice(1).map((_, axis) => extents[axis] ?? 1);
  return scope(() => {
    const floats = (array: NDArray): NDArray => castTo(workingType(type), array);
    return castTo(type, add(multiply(floats(x), floats(factors).reshape(aligned)), floats(shifts).reshape(aligned)));
  });
}
