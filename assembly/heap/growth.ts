// The memory's size, which threads learn of at different times.
import { CHECKED } from "./checked";

/** The first address past static data. Every instantiation rewrites static data, so shared state starts here. */
const PAGE_COUNT: usize = (__heap_base + 63) & ~63;

/** A cache line, zero at first, where every thread finds the stashes. */
const STASH_ROOT: usize = PAGE_COUNT + 64;

/** Where the allocator's own record may begin. */
export const CONTROL_BASE: usize = STASH_ROOT + 64;

/** One page short of 4 GiB, so that an address just past a block never wraps to zero. */
const MAX_PAGES: u32 = 65535;

/** Only the core knows where static data ends. */
export function stashRoot(): usize {
  return STASH_ROOT;
}

// @inline
export function pageCount(): u32 {
  return atomic.load<u32>(PAGE_COUNT);
}

// @inline
export function recordPageCount(pages: u32): void {
  atomic.store<u32>(PAGE_COUNT, pages);
}

/**
 * Call before touching memory that another thread allocated. V8 checks `memory.copy` and atomics against a size
 * that it caches for each thread, and would trap on a valid address; growing by nothing refreshes it.
 */
// @inline
export function seeGrowth(): void {
  if (u32(memory.size()) < pageCount()) memory.grow(0);
}

/** Adds at least `pages`, and more when it can, since each growth interrupts every thread. Hold the heap's lock. */
// @inline
export function growBy(pages: u32): bool {
  const present = pageCount();
  if (pages > MAX_PAGES - present) return false;
  let added = CHECKED ? pages : min(max(pages, max<u32>(present >> 3, 16)), MAX_PAGES - present);
  if (memory.grow(added) < 0) {
    added = pages;
    if (memory.grow(added) < 0) return false;
  }
  recordPageCount(present + added);
  return true;
}
