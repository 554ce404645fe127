// A factor and a shift for each channel.
import { layers } from "../../build/modules/layers.js";
import { NdError } from "../errors.js";
import { sameNumbers, showShape, sizeOf } from "../layout/layout.js";
import { apply, type NDArray, type Op } from "../ndarray/ndarray.js";
import { packed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { kernelsOf } from "../runtime/runtime.js";
import { type Epilogue, NO_EPILOGUE } from "./activation.js";
import { castTo, checkExactly, checkFloats, packedAs, workingType } from "./operands.js";

const CALLER = "scaleChannels";

const scaleChannelsOp: Op<Epilogue> = {
  name: CALLER,
  rule({ inputs: [x, factors] }) {
    const [{ shape }, extents] = [x.layout, factors.layout.shape];
    const channels = shape.length > 1 ? shape.slice(1, 1 + Math.max(extents.length, 1)) : [1];
    if (sameNumbers(extents, channels)) return packed(x.type, shape);
    throw new NdError("shape", `a scale of shape ${showShape(extents)} does not fit shape ${showShape(shape)}`);
  },
  kernel({ inputs: [x, factors, shifts], outputs: [y], params: { curve, alpha, beta } }) {
    const places = sizeOf(x.layout.shape.slice(1 + factors.layout.shape.length));
    // biome-ignore format: the counts, the arrays, the activation
    kernelsOf(layers).scaleChannels(
      y.type.code, y.layout.size / places, factors.layout.size, places,
      y.address, x.address, factors.address, shifts.address,
      curve, alpha, beta,
    );
  },
};

/**
 * `activation(x * factors + shifts)`. The factors and the shifts have one shape: that of the channels, with or without
 * some of the axes after them. A vector has one channel.
 */
export function scaleChannels(x: NDArray, factors: NDArray, shifts: NDArray, activation = NO_EPILOGUE): NDArray {
  checkExactly(`${CALLER}: the shifts`, shifts, checkFloats(`${CALLER}: the factors`, factors), factors.layout.shape);
  const type = checkFloats(`${CALLER}: x`, x);
  return scope(() => {
    const inputs = [x, factors, shifts].map((array) => packedAs(array, workingType(type)));
    return castTo(type, apply(CALLER, scaleChannelsOp, inputs, activation));
  });
}
