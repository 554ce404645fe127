// The public names of this folder.
export { all, any, argmax, argmin, max, min, nanmax, nanmin } from "./extremes.js";
export type { Axes } from "./fold.js";
export { mean, nanmean, std, type VarianceOptions, variance as var } from "./moments.js";
export { type NormOptions, norm } from "./norm.js";
export { prod } from "./product.js";
export type { ReduceOptions } from "./reduction.js";
export { cumprod, cumsum, type ScanOptions } from "./scan.js";
export { logSoftmax, logsumexp, type SoftmaxOptions, softmax } from "./softmax.js";
export { countNonzero, nansum, type SumOptions, sum } from "./sums.js";
