// The module's exports. Addresses reach JavaScript as signed integers, so callers apply `>>> 0`.

export { runBatch } from "./aggregates/batch";
export * from "./averaging/index";
export * from "./blas/index";
export { copyArray, moveBytes } from "./copy/copy";
export * from "./elementwise/index";
export * from "./embeddings/index";
export {
  allocate,
  allocateForGood,
  blockBytes,
  createHeap,
  release,
  releaseForGood,
  reservedBytes,
  resize,
  retain,
  usedBytes,
} from "./heap/allocator";
export { setWaiting } from "./heap/sync";
export * from "./indexing/index";
export { closePool, createPool, joinPool, onlineWorkers, recover, serve, setThreads } from "./jobs/pool";
export * from "./linalg/index";
export * from "./nn/index";
export * from "./order/index";
export * from "./random/index";
export * from "./reduce/index";
export { doubleToHalf, halfToFloat } from "./simd/half";
export * from "./stash/index";
