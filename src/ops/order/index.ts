// The public names of this folder.

export { digitize } from "./digitize.js";
export {
  type BincountOptions,
  type BinEdgesOf,
  bincount,
  type HistogramOptions,
  type HistogramResult,
  histogram,
} from "./histogram.js";
export { lexsort } from "./lexsort.js";
export { argpartition, partition } from "./partition.js";
export {
  median,
  percentile,
  type QuantileMethod,
  type QuantileOf,
  type QuantileOptions,
  quantile,
} from "./quantile.js";
export { intersect1d, isin, setdiff1d, setxor1d, union1d } from "./sets.js";
export { argsort, type SearchOptions, type SortOptions, searchsorted, sort, type TopkOptions, topk } from "./sort.js";
export { type UniqueExtras, type UniqueOptions, type UniqueResult, unique } from "./unique.js";
