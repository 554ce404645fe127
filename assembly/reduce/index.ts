// Reductions.
// @module reductions
export { reduce, reduceRun } from "./reduce";
export { scan } from "./scan";
export { softmaxRows } from "./softmax";
