// The module's exports. Addresses reach JavaScript as signed integers, so callers apply `>>> 0`.

export { copyArray, moveBytes } from "./copy/copy";
export { allocate, allocateForGood, createHeap, release, reservedBytes, retain, usedBytes } from "./heap/allocator";
export { setWaiting } from "./heap/sync";
export { closePool, createPool, joinPool, onlineWorkers, recover, serve, setThreads } from "./jobs/pool";
export { doubleToHalf, halfToFloat } from "./simd/half";
