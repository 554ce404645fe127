// Reductions.
export { reduce } from "./reduce";
export { scan } from "./scan";
export { softmaxRows } from "./softmax";
