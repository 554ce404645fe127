// Pooling regions of interest, each into a fixed grid of bins.
import { RegionPooling } from "../../../assembly/abi/vision.js";
import { vision } from "../../../build/modules/vision.js";
import { TYPES } from "../../dtype.js";
import { rangeAlong } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { rangesFor } from "../../ndarray/split.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { checkUpTo } from "../bounds.js";
import { castTo, checkExactly, packedAs, workable } from "../operands.js";
import { checkImages, laidOutFor } from "./images.js";

const CALLER = "poolRegions";
/** Of a bin, roughly: they depend on the boxes. */
const USUAL_TAPS = 9;

export interface RegionOptions {
  readonly pooling: RegionPooling;
  readonly rows: number;
  readonly columns: number;
  /** Pixels in a unit of the boxes. */
  readonly scale: number;
  /** Whether a pixel's centre is at a half. If not, no box is less than a pixel long. */
  readonly isHalfPixel: boolean;
  /** Samples along each axis of a bin, or zero for one in each pixel. */
  readonly ratio: number;
}

const poolRegionsOp: Op<RegionOptions> = {
  name: CALLER,
  rule: ({ inputs: [x, boxes], params: { rows, columns } }) =>
    packed(x.type, [boxes.layout.shape[0], x.layout.shape[1], rows, columns]),
  kernel({ inputs: [x, boxes, images], outputs: [y], params: { pooling, rows, columns, scale, isHalfPixel, ratio } }) {
    const [, channels, height, width] = x.layout.shape;
    // biome-ignore format: the method, the counts, the arrays
    kernelsOf(vision).poolRegions(
      y.type.code, pooling, Number(isHalfPixel), ratio, scale,
      y.layout.shape[0], channels, Number(!x.layout.isPackedIn("c")), height, width, rows, columns,
      y.address, x.address, boxes.address, images.address,
    );
  },
  split(call) {
    const [[x, ...perRegion], [y]] = [call.inputs, call.outputs];
    // A tap takes as long as several multiply-adds of a product.
    return rangesFor(8 * USUAL_TAPS * y.layout.size, y.layout.shape[0], 1).map((range) => ({
      ...call,
      inputs: [x, ...perRegion.map((rows) => rangeAlong(rows, 0, ...range))],
      outputs: [rangeAlong(y, 0, ...range)],
    }));
  },
};

/** ONNX's RoiAlign and MaxRoiPool. A box is its left, top, right and bottom, in the image that `images` names. */
export function poolRegions(x: NDArray, boxes: NDArray, images: NDArray, options: RegionOptions): NDArray {
  checkImages(CALLER, x, 2);
  const count = boxes.shape[0] ?? 1;
  checkExactly(`${CALLER}: the boxes`, boxes, x.type, [count, 4]);
  const what = `${CALLER}: the boxes' images`;
  checkUpTo(what, checkExactly(what, images, images.type, [count]), x.shape[0] - 1);
  // Only means are taken a line of channels at a time.
  const taps = options.pooling === RegionPooling.Mean ? USUAL_TAPS * count * options.rows * options.columns : 0;
  return scope(() => {
    const inputs = [laidOutFor(x, taps), workable(boxes), packedAs(images, TYPES.int32)];
    return castTo(x.type, apply(CALLER, poolRegionsOp, inputs, options));
  });
}
