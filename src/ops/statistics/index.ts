// The public names of this folder.
export { type AverageOptions, average, ptp } from "./average.js";
export { type CdistOptions, cdist, type DistanceMetric } from "./cdist.js";
export { type CorrcoefOptions, type CovOptions, corrcoef, cov } from "./covariance.js";
export { type Histogram2dOptions, type Histogram2dResult, histogram2d } from "./histogram2d.js";
export * from "./nan.js";
export * from "./nan-quantile.js";
