// Images as the sampling kernels take them.
import { NdError } from "../../errors.js";
import { showShape, sizeOf } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { moveaxis } from "../../ops/shape/index.js";
import { checkFloats, workable } from "../operands.js";
import { checkPlane, untouched } from "../window.js";

/** Refuses all but floats of `[images, channels, ...spatial]` that have pixels, along `least` to `most` axes. */
export function checkImages(caller: string, x: NDArray, least: number, most = least): void {
  checkFloats(`${caller}: x`, x);
  const spatial = x.layout.shape.slice(2);
  if (spatial.length < least || spatial.length > most || spatial.includes(0)) {
    const expected = `${least === most ? least : `${least} to ${most}`} spatial axes, none of them empty`;
    throw new NdError("shape", `${caller}: x must have ${expected}, got shape ${showShape(x.shape)}`);
  }
  checkPlane(caller, spatial.map(untouched));
}

/** The shape is unchanged, but the channels of each pixel lie side by side. Call it inside a scope. */
export function withChannelsLast(x: NDArray): NDArray {
  return moveaxis(workable(moveaxis(x, 1, -1)), -1, 1);
}

/** Kernels load a whole cache line of channels at once. */
const FEWEST_CHANNELS = 16;
/** Moving an element costs about as much as is saved on this many reads of it. */
const READS_TO_REPAY = 2;

/** `x` in its working type, with its channels last if `taps` reads of each channel repay that. Call it inside a scope. */
export function laidOutFor(x: NDArray, taps: number): NDArray {
  const [images, channels, ...spatial] = x.layout.shape;
  const isRepaid = channels >= FEWEST_CHANNELS && taps >= READS_TO_REPAY * images * sizeOf(spatial);
  return isRepaid ? withChannelsLast(x) : workable(x);
}
