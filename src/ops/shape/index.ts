// The public names of this folder.

export {
  atleast1d,
  atleast2d,
  atleast3d,
  block,
  broadcastArrays,
  columnStack,
  dstack,
  rot90,
  unstack,
} from "./arrange.js";
export {
  gridIndices as indices,
  oneHot,
  type RavelIndexOptions,
  ravelMultiIndex,
  unravelIndex,
} from "./coordinates.js";
export { diagonal, type TraceOptions, trace } from "./diagonal.js";
export { append, type EditOptions, insert, remove as delete, trimZeros } from "./edit.js";
export type { Indices } from "./indices.js";
export { type ConcatenateOptions, concatenate, hstack, type JoinOptions, stack, vstack } from "./join.js";
export { argwhere, booleanMask, compress, flatnonzero, nonzero } from "./mask.js";
export { type PadOptions, type PerSide, pad } from "./pad.js";
export { repeat, roll, tile } from "./repeat.js";
export { putAlongAxis, scatterAdd } from "./scatter.js";
export { select } from "./select.js";
export { type TakeOptions, take, takeAlongAxis } from "./take.js";
export { type TriangleOptions, tri, tril, trilIndices, triu, triuIndices } from "./triangles.js";
export { arraySplit, broadcastTo, expandDims, flip, moveaxis, ravel, split, squeeze, swapaxes } from "./views.js";
export { type SlidingWindowOptions, slidingWindowView } from "./windows.js";
