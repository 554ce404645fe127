// The public names of this folder.
export { Aggregate, type AggregateLimits } from "./aggregate.js";
export { Batch } from "./batch.js";
export { type ExecuteOptions, execute } from "./execute.js";
export { Axpy, type AxpyOptions, Dot, type DotOptions, Gemm, type GemmOptions } from "./linear.js";
export {
  Cbow,
  type CbowOptions,
  HierarchicSoftmax,
  type HierarchicSoftmaxOptions,
  type IntegerList,
  SkipGram,
  type SkipGramOptions,
  type StepOptions,
} from "./steps.js";
