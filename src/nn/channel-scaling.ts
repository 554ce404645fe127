// A factor and a shift for each channel.

import { layers } from "../../build/modules/layers.js";
import { NdError } from "../errors.js";
import { sameNumbers, showShape, sizeOf } from "../layout/layout.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { kernelsOf } from "../runtime/runtime.js";
import { type Activation, type CurveArguments, curveOf } from "./activation.js";
import { checkExactly, checkFloats, computeFloats, Layer, packedAs, workingType } from "./operands.js";

const CALLER = "scaleChannels";

/** The factors and the shifts have one shape: that of the channels, with or without some of the axes after them. */
export class ChannelScaling extends Layer<{ factors: NDArray; shifts: NDArray }> {
  private readonly curve: CurveArguments;

  constructor(factors: NDArray, shifts: NDArray, activation?: Activation) {
    const type = checkFloats(`${CALLER}: the factors`, factors);
    checkExactly(`${CALLER}: the shifts`, shifts, type, factors.layout.shape);
    super(() => ({ factors: packedAs(factors, workingType(type)), shifts: packedAs(shifts, workingType(type)) }));
    this.curve = curveOf(activation);
  }

  /** `activation(x * factors + shifts)`. A vector has one channel. */
  run(x: NDArray): NDArray {
    const { curve } = this;
    const { shape } = x.layout;
    const type = checkFloats(`${CALLER}: x`, x);
    const extents = this.parts.factors.layout.shape;
    if (!sameNumbers(extents, shape.length > 1 ? shape.slice(1, 1 + Math.max(extents.length, 1)) : [1])) {
      throw new NdError("shape", `a scale of shape ${showShape(extents)} does not fit shape ${showShape(shape)}`);
    }
    using input = packedAs(x, workingType(type));
    using factors = packedAs(this.parts.factors, input.type);
    using shifts = packedAs(this.parts.shifts, input.type);
    const places = sizeOf(shape.slice(1 + extents.length));
    return computeFloats(type, shape, (y) =>
      // biome-ignore format: the counts, the arrays, the activation
      kernelsOf(layers).scaleChannels(
        y.type.code, y.size / places, factors.size, places,
        y.address, input.address, factors.address, shifts.address,
        curve[0], curve[1], curve[2],
      ),
    );
  }
}
