// The public names of this folder.
export { all, any, argmax, argmin, max, min, nanmax, nanmin } from "./extremes.js";
export type { Axes, ReduceOptions } from "./fold.js";
export { type NormOptions, norm } from "./norm.js";
export { cumprod, cumsum, type ScanOptions } from "./scan.js";
export { logSoftmax, logsumexp, type SoftmaxOptions, softmax } from "./softmax.js";
export {
  countNonzero,
  mean,
  nanmean,
  nansum,
  prod,
  type SumOptions,
  std,
  sum,
  type VarianceOptions,
  variance as var,
} from "./sums.js";
