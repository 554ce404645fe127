// Reductions.
// @module reductions
export { scatterOfPair } from "./pair";
export { reduce, reduceRun } from "./reduce";
export { scan } from "./scan";
export { softmaxRows } from "./softmax";
