// Layers that read images at places which are themselves computed, and the choice among overlapping boxes. Arrays are
// packed in C order and apart from each other, and a `type` is the `TypeCode` of float32 or float64. No count is zero.
// Any coordinate is safe, NaN too. No result depends on the thread count.
// @module vision relaxed
export { convolveDeformed } from "./deform";
export { sampleGrid } from "./grid";
export { poolRegions } from "./regions";
export { suppressBoxes } from "./suppress";
