// The core module's exports, for JavaScript and for the other modules. Only the core holds state.
// Addresses reach JavaScript as signed integers, so callers apply `>>> 0`.

export { copyArray, copyMatrix, moveBytes } from "./copy/copy";
export { copyRun } from "./copy/run";
export {
  allocate,
  allocatePermanent,
  allocateWith,
  blockBytes,
  createHeap,
  release,
  releasePermanent,
  reservedBytes,
  resize,
  retain,
  usedBytes,
} from "./heap/allocator";
export { stashRoot } from "./heap/growth";
export { releaseAllScratch, releaseScratch, scratch, scratchMark } from "./heap/scratch";
export { lock, setWaiting, unlock } from "./heap/sync";
export {
  closePool,
  createPool,
  joinPool,
  onlineWorkers,
  recover,
  serve,
  setThreads,
  showProgress,
  spreadJob,
  threadCount,
} from "./jobs/pool";
export { doubleToHalf, halfToFloat } from "./simd/half";
