// The public pools.
import { Pooling } from "../../../assembly/abi/nn.js";
import { checkBoolean, checkNoMore, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf, FloatOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { checkFloats } from "../operands.js";
import { applyPool, checkOrdered } from "../pool.js";
import { type Axis, Window } from "../window.js";
import { integersPerAxis, type PerAxis, spatialRank } from "./arguments.js";

/** Options of `maxPool`. */
export interface MaxPoolOptions {
  /** The step from one window to the next; the window's size by default. */
  stride?: PerAxis;
  /** The places added at both ends of each axis: at most half the window, and none by default. */
  padding?: PerAxis;
  /** The step from one element of a window to the next; 1 by default. */
  dilation?: PerAxis;
  /** Whether a last window that overhangs the end is taken too; false by default. */
  ceilMode?: boolean;
}

/** Options of `averagePool`. */
export interface AveragePoolOptions extends Omit<MaxPoolOptions, "dilation"> {
  /** Whether the padding counts, as zeros; true by default. */
  countIncludePad?: boolean;
}

function axesOf(caller: string, x: NDArray, kernelSize: PerAxis, options: MaxPoolOptions): Axis[] {
  const { stride = kernelSize, padding = 0, dilation = 1, ceilMode = false } = options;
  const rank = spatialRank(caller, x);
  const kernel = integersPerAxis(`${caller}: kernelSize`, kernelSize, rank, 1);
  const pads = integersPerAxis(`${caller}: padding`, padding, rank, 0);
  if (pads.some((pad, axis) => 2 * pad > kernel[axis])) {
    throw new NdError(
      "argument",
      `${caller}: padding must be at most half of ${show(kernelSize)}, got ${show(padding)}`,
    );
  }
  const window = new Window(caller, kernel, {
    strides: integersPerAxis(`${caller}: stride`, stride, rank, 1),
    dilations: integersPerAxis(`${caller}: dilation`, dilation, rank, 1),
    pads: [...pads, ...pads],
  });
  const axes = window.over(x.layout.shape, checkBoolean(`${caller}: ceilMode`, ceilMode) ? { ceilMode } : undefined);
  if (axes.every(({ input, output }) => input > 0 && output > 0)) return axes;
  throw new NdError("shape", `${caller}: a window of ${show(kernelSize)} does not fit shape ${showShape(x.shape)}`);
}

/**
 * The greatest element of each window of `[batch, channels, ...spatial]`, or NaN if any is. Padding is never chosen.
 * The gradient goes to the first of equal elements.
 */
export function maxPool<X extends ArrayData>(
  x: X,
  kernelSize: PerAxis,
  options: MaxPoolOptions = {},
  ...extra: []
): NDArray<DTypeOf<X>> {
  checkNoMore("maxPool", extra);
  return withArray("maxPool: x", x, (x) => {
    checkOptions("maxPool", options, ["stride", "padding", "dilation", "ceilMode"]);
    return applyPool("maxPool", Pooling.Maximum, axesOf("maxPool", checkOrdered(x), kernelSize, options), x);
  });
}

/** The mean of each window of `[batch, channels, ...spatial]`. */
export function averagePool<X extends ArrayData>(
  x: X,
  kernelSize: PerAxis,
  options: AveragePoolOptions = {},
  ...extra: []
): NDArray<FloatOf<X>> {
  checkNoMore("averagePool", extra);
  return withArray("averagePool: x", x, (x) => {
    const caller = "averagePool";
    const { countIncludePad = true } = checkOptions(caller, options, [
      "stride",
      "padding",
      "ceilMode",
      "countIncludePad",
    ]);
    const pooling = checkBoolean(`${caller}: countIncludePad`, countIncludePad) ? Pooling.PaddedMean : Pooling.Mean;
    checkFloats(`${caller}: x`, x);
    return applyPool(caller, pooling, axesOf(caller, x, kernelSize, options), x);
  });
}
