// Reductions.
// @module reductions static=4096
export { reduce, reduceRun } from "./reduce";
export { scan } from "./scan";
export { softmaxRows } from "./softmax";
