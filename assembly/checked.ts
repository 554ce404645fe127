// What the build for tests exports besides.
import { FIRST_BLOCK, HEAP_LOCK } from "./heap/allocator";
import { checkBlocks } from "./heap/guards";
import { scratchMark } from "./heap/scratch";
import { lock, unlock } from "./heap/sync";

export { forceGrowth, refuseRequests, stopRefusing } from "./heap/sabotage";

/** The first address found damaged since the memory was made, or zero. */
export function findDamage(): usize {
  lock(HEAP_LOCK);
  const address = checkBlocks(FIRST_BLOCK);
  unlock(HEAP_LOCK);
  return address;
}

/** The same between any two calls, unless a kernel has kept some scratch. */
export function scratchLevel(): u64 {
  return scratchMark();
}
