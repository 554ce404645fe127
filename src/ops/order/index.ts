// The public names of this folder.
export { type BincountOptions, bincount, type HistogramOptions, histogram } from "./histogram.js";
export { median, percentile, type QuantileOptions, quantile } from "./quantile.js";
export { argsort, type SearchOptions, type SortOptions, searchsorted, sort, type TopkOptions, topk } from "./sort.js";
export { type UniqueOptions, type UniqueResult, unique } from "./unique.js";
