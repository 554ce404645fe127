// Non-maximum suppression: of boxes that overlap, the one with the best score is kept.
import { vision } from "../../../build/modules/vision.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { sameNumbers, showShape } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { array, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { checkFloats, packedAs } from "../operands.js";

const CALLER = "nonMaxSuppression";

export interface Suppression {
  /** For each image and class. */
  readonly most: number;
  /** Whether a box is a centre and a size, and not two opposite corners. */
  readonly isCentred: boolean;
  /** The intersection over union above which a box gives way to a better one. */
  readonly greatestOverlap: number;
  /** What a score must be above, if anything. */
  readonly floor?: number;
}

/** Gives, for each image and class, the count of the boxes kept and then their indices. The rest of a row is unset. */
const suppressOp: Op<Suppression> = {
  name: CALLER,
  rule: ({ inputs: [, scores], params }) => packed(TYPES.int32, scores.layout.shape.with(2, params.most + 1)),
  kernel({ inputs: [boxes, scores], outputs: [chosen], params: { most, isCentred, greatestOverlap, floor = NaN } }) {
    const [images, classes, count] = scores.layout.shape;
    // biome-ignore format: the counts, the method, the arrays
    kernelsOf(vision).suppressBoxes(
      images, classes, count, most,
      Number(isCentred), greatestOverlap, floor,
      chosen.address, boxes.address, scores.address,
    );
  },
};

/** The kernel's result as a row of the image, the class and the index for each box. */
function triplesOf(chosen: NDArray): NDArray {
  const [images, classes, pitch] = chosen.layout.shape;
  const lists = chosen.elements as Int32Array;
  let total = 0;
  for (let start = 0; start < lists.length; start += pitch) total += lists[start];
  const triples = new Int32Array(3 * total);
  for (let list = 0, to = 0; list < images * classes; list++) {
    for (let rank = 1; rank <= lists[list * pitch]; rank++) {
      triples[to++] = Math.floor(list / classes);
      triples[to++] = list % classes;
      triples[to++] = lists[list * pitch + rank];
    }
  }
  return array(triples, { shape: [total, 3] }).astype("int64");
}

/** ONNX's NonMaxSuppression, in float32. `boxes` are `[images, count, 4]`, and `scores` `[images, classes, count]`. */
export function suppressBoxes(boxes: NDArray, scores: NDArray, options: Suppression): NDArray {
  checkFloats(`${CALLER}: the boxes`, boxes);
  checkFloats(`${CALLER}: the scores`, scores);
  const [images, , count] = scores.layout.shape;
  if (scores.ndim !== 3 || !sameNumbers(boxes.shape, [images, count, 4])) {
    const shapes = `${showShape(boxes.shape)} do not fit scores of shape ${showShape(scores.shape)}`;
    throw new NdError("shape", `${CALLER}: boxes of shape ${shapes}`);
  }
  if (!(options.greatestOverlap >= 0 && options.greatestOverlap <= 1)) {
    throw new NdError("argument", `${CALLER}: iou_threshold must be from 0 to 1, got ${options.greatestOverlap}`);
  }
  if (options.most <= 0 || scores.size === 0) return zeros([0, 3], { dtype: "int64" });
  return scope(() => {
    const inputs = [boxes, scores].map((floats) => packedAs(floats, TYPES.float32));
    return triplesOf(apply(CALLER, suppressOp, inputs, { ...options, most: Math.min(options.most, count) }));
  });
}
