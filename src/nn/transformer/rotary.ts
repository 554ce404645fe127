// Rotary position embedding: pairs of each head's elements are turned by angles that depend on the token's position.
import { transformer } from "../../../build/modules/transformer.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { stepOf } from "../../layout/regions.js";
import { broadcastLayout } from "../../layout/views.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { castTo, checkFloats, checkRank } from "../operands.js";
import { placeOf, withRows } from "./heads.js";

/** Each broadcasts to `[batch, tokens, pairs]`. */
export type Angles = readonly [cosines: NDArray, sines: NDArray];

const CALLER = "rotary";

/** The inputs are `x` and its angles. The params say whether pairs are interleaved. */
const rotateOp: Op<boolean> = {
  name: CALLER,
  rule: ({ inputs: [x] }) => packed(TYPES.float32, x.layout.shape),
  kernel({ inputs: [x, cosines, sines], outputs: [y], params: isInterleaved }) {
    const [batch, heads, tokens, size] = x.layout.shape;
    // biome-ignore format: the extents, the heads, the angles
    kernelsOf(transformer).rotatePairs(
      batch, heads, tokens, size, cosines.layout.shape[2], isInterleaved,
      ...placeOf(y), ...placeOf(x),
      cosines.address, stepOf(cosines, 0), stepOf(cosines, 1), sines.address, stepOf(sines, 0), stepOf(sines, 1),
    );
  },
};

/**
 * Turns the first pairs of `x`, which is `[batch, heads, tokens, size]`. A pair is two neighbours if `isInterleaved`, and
 * otherwise an element from each half of those that are turned.
 */
export function rotate(x: NDArray, angles: Angles, isInterleaved: boolean): NDArray {
  const type = checkFloats("the array to rotate", x);
  const [batch, , tokens, size] = checkRank("the array to rotate", x, 4);
  const pairs = angles[0].layout.shape.at(-1) ?? size;
  if (2 * pairs > size || angles[1].layout.shape.at(-1) !== pairs) {
    const shapes = angles.map(({ shape }) => showShape(shape)).join(" and ");
    throw new NdError("shape", `cosines and sines of shapes ${shapes} do not fit heads of size ${size}`);
  }
  return scope(() => {
    const tables = angles.map((table) =>
      withRows(table).viewBy((base) => broadcastLayout("the angles", base, [batch, tokens, pairs])),
    );
    return castTo(type, apply(CALLER, rotateOp, [withRows(x), ...tables], isInterleaved));
  });
}
