// Sampling images at a grid of coordinates.
import { Interpolation, type Outside } from "../../../assembly/abi/vision.js";
import { vision } from "../../../build/modules/vision.js";
import { NdError } from "../../errors.js";
import { showShape, sizeOf } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { castTo, checkFloats, packedAs, workingType } from "../operands.js";
import { checkImages, laidOutFor } from "./images.js";

const CALLER = "gridSample";

export interface GridSampling {
  readonly interpolation: Interpolation;
  readonly outside: Outside;
  /** Whether -1 and 1 are the centres of the corner pixels, and not their outer edges. */
  readonly alignCorners: boolean;
}

const gridSampleOp: Op<GridSampling> = {
  name: CALLER,
  rule: ({ inputs: [x, grid] }) => packed(x.type, [...x.layout.shape.slice(0, 2), ...grid.layout.shape.slice(1, -1)]),
  kernel({ inputs: [x, grid], outputs: [y], params: { interpolation, outside, alignCorners } }) {
    const [images, channels, ...spatial] = x.layout.shape;
    const [depth, height, width] = [1, 1, ...spatial].slice(-3);
    // biome-ignore format: the method, the extents, the counts, the arrays
    kernelsOf(vision).sampleGrid(
      y.type.code, interpolation, outside, Number(alignCorners),
      spatial.length, depth, height, width,
      images, channels, Number(!x.layout.isPackedIn("c")), sizeOf(y.layout.shape.slice(2)),
      y.address, x.address, grid.address,
    );
  },
};

/** ONNX's GridSample. `grid` is `[images, ...places, axes]`, with the coordinate along the last axis of `x` first. */
export function gridSample(x: NDArray, grid: NDArray, sampling: GridSampling): NDArray {
  checkImages(CALLER, x, 1, 3);
  checkFloats(`${CALLER}: the grid`, grid);
  const rank = x.ndim - 2;
  if (grid.ndim !== x.ndim || grid.shape[0] !== x.shape[0] || grid.shape.at(-1) !== rank) {
    const shapes = `${showShape(grid.shape)} does not fit images of shape ${showShape(x.shape)}`;
    throw new NdError("shape", `${CALLER}: a grid of shape ${shapes}`);
  }
  const { interpolation } = sampling;
  const taps = (interpolation === Interpolation.Nearest ? 1 : interpolation === Interpolation.Linear ? 2 : 4) ** rank;
  return scope(() => {
    const inputs = [laidOutFor(x, (taps * grid.size) / rank), packedAs(grid, workingType(x.type))];
    return castTo(x.type, apply(CALLER, gridSampleOp, inputs, sampling));
  });
}
