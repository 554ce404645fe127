// The layers of neural networks. Arrays are packed in C order and apart from each other, unless a kernel says
// otherwise, and a `type` is the `TypeCode` of float32 or float64. No result depends on the thread count.
// @module layers relaxed
export { activate } from "./activation";
export { applyDense, denseBytes, packDense } from "./dense";
export { locateMaxima } from "./locate";
export { normalizeRows } from "./normalize";
export { resampleAxis } from "./resample";
export { convolve, foldBlocks, pool } from "./spatial";
