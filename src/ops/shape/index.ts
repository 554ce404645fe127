// The public names of this folder.
export type { Indices } from "./indices.js";
export { type ConcatenateOptions, concatenate, hstack, type JoinOptions, stack, vstack } from "./join.js";
export { argwhere, booleanMask, compress, flatnonzero, nonzero } from "./mask.js";
export { type PadOptions, type PerSide, pad } from "./pad.js";
export { repeat, roll, tile } from "./repeat.js";
export { putAlongAxis, scatterAdd } from "./scatter.js";
export { type TakeOptions, take, takeAlongAxis } from "./take.js";
export { arraySplit, broadcastTo, expandDims, flip, moveaxis, ravel, split, squeeze, swapaxes } from "./views.js";
export { type SlidingWindowOptions, slidingWindowView } from "./windows.js";
