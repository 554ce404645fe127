// The allocator. All its state is in linear memory under one lock, so any thread may allocate and release.
//
// Nothing is called while the lock is held: all is inlined. Any call can find the stack full, when the user's own
// recursion has run away, and the heap would be left half changed. Hosts interrupt loops too, so only `findFit` has one.
import { addToBin, blockAt, FREE_HEADER, findFit, GUARD, HEADER, IN_USE, removeFromBin } from "./bins";
import { CHECKED } from "./checked";
import { growBy, pageCount, recordPageCount } from "./growth";
import { guardBlock, moveGuard, poison, poisonBlock } from "./guards";
import { isRefused, mustGrow, SABOTAGE_END } from "./sabotage";
import { lock, unlock } from "./sync";

export const HEAP_LOCK: usize = SABOTAGE_END;
const USED_BYTES: usize = HEAP_LOCK + 4;
export const FIRST_BLOCK: usize = (USED_BYTES + 4 + 15) & ~15;
const MAX_REQUEST: usize = 0xfffe0000;

// @inline
function endMarker(): usize {
  return (usize(pageCount()) << 16) - FREE_HEADER;
}

// @inline
function setSize(block: usize, size: usize): void {
  blockAt(block).size = size;
  blockAt(block + size).sizeBelow = size;
}

/** Joins a block with its free neighbours and lists the result. */
// @inline
function makeFree(block: usize, size: usize): void {
  const above = block + size;
  if (blockAt(above).isFree()) {
    removeFromBin(above);
    size += blockAt(above).size;
    if (CHECKED) poison(above, above + FREE_HEADER);
  }
  const below = block - blockAt(block).sizeBelow;
  if (below !== block && blockAt(below).isFree()) {
    removeFromBin(below);
    size += blockAt(below).size;
    if (CHECKED) poison(block, block + FREE_HEADER);
    block = below;
  }
  setSize(block, size);
  addToBin(block);
}

/** Turns everything from `block` to the end of the memory into free space. */
// @inline
function claimUpToEnd(block: usize): void {
  const end = endMarker();
  blockAt(end).size = 0;
  blockAt(end).backLink = IN_USE;
  makeFree(block, end - block);
}

/** The free block at the end of the heap, grown to at least `size` bytes; or zero if it cannot be. */
// @inline
function topToFit(size: usize): usize {
  const end = endMarker();
  const last = end - blockAt(end).sizeBelow;
  const present = blockAt(last).isFree() ? end - last : 0;
  if (present >= size) return last;
  if (!growBy(u32((size - present + 0xffff) >> 16))) return 0;
  claimUpToEnd(end);
  return endMarker() - blockAt(endMarker()).sizeBelow;
}

// @inline
function blockSizeFor(bytes: usize): usize {
  return HEADER + max<usize>((bytes + 15) & ~15, 16) + GUARD;
}

/** Gives `size` of the `reach` unlisted bytes at `block` to that block, and lists the rest as free. */
// @inline
function carve(block: usize, size: usize, reach: usize): void {
  setSize(block, size);
  if (reach === size) return;
  setSize(block + size, reach - size);
  addToBin(block + size);
}

// @inline
function countUsed(change: usize): void {
  store<usize>(USED_BYTES, load<usize>(USED_BYTES) + change);
}

/** Called once for each memory, before any other thread sees it. */
export function createHeap(): void {
  recordPageCount(memory.size());
  claimUpToEnd(FIRST_BLOCK);
}

/** Returns `bytes` uninitialized bytes, aligned to 16 and with one owner; or zero if there is no room. */
export function allocate(bytes: usize): usize {
  if (bytes > MAX_REQUEST || (CHECKED && isRefused(false))) return 0;
  const size = blockSizeFor(bytes);
  lock(HEAP_LOCK);
  let block = CHECKED && mustGrow(endMarker()) ? 0 : findFit(size);
  if (!block) block = topToFit(size);
  if (block) {
    removeFromBin(block);
    carve(block, size, blockAt(block).size);
    blockAt(block).link = 1;
    blockAt(block).backLink = IN_USE;
    countUsed(size);
    if (CHECKED) guardBlock(block, bytes);
  }
  unlock(HEAP_LOCK);
  return block ? block + HEADER : 0;
}

/** For the runtime's own records, which last as long as their thread and are left out of `usedBytes`. */
export function allocatePermanent(bytes: usize): usize {
  const address = allocate(bytes);
  if (!address) return 0;
  lock(HEAP_LOCK);
  countUsed(-blockAt(address - HEADER).size);
  unlock(HEAP_LOCK);
  return address;
}

/** Like `allocate`, for memory with no owners of its own: it is freed along with the allocation at `parent`. */
export function allocateWith(parent: usize, bytes: usize): usize {
  const address = allocate(bytes);
  if (!address) return 0;
  lock(HEAP_LOCK);
  blockAt(address - HEADER).backLink = blockAt(parent - HEADER).backLink;
  blockAt(parent - HEADER).backLink = (address - HEADER) | IN_USE;
  unlock(HEAP_LOCK);
  return address;
}

/**
 * Makes an allocation hold `bytes` without moving it. Shrinking always works. Growing needs free space above, and the
 * memory does not grow for it while there is a hole that the caller could move to.
 */
export function resize(address: usize, bytes: usize): bool {
  if (bytes > MAX_REQUEST) return false;
  const size = blockSizeFor(bytes);
  const block = address - HEADER;
  const before = blockAt(block).size;
  if (CHECKED && size > before && isRefused(false)) return false;
  lock(HEAP_LOCK);
  const above = block + before;
  let reach = before + (blockAt(above).isFree() ? blockAt(above).size : 0);
  const end = endMarker();
  if (reach < size && block + reach === end && !findFit(size) && growBy(u32((size - reach + 0xffff) >> 16))) {
    claimUpToEnd(end);
    reach = endMarker() - block;
  }
  if (reach >= size) {
    if (reach > before) removeFromBin(above);
    if (CHECKED && reach > before) poison(above, above + FREE_HEADER);
    if (CHECKED) moveGuard(block, bytes, size);
    carve(block, size, reach);
    countUsed(size - before);
  }
  unlock(HEAP_LOCK);
  return reach >= size;
}

/** Frees what came from `allocatePermanent`. */
export function releasePermanent(address: usize): void {
  lock(HEAP_LOCK);
  if (CHECKED) poisonBlock(address - HEADER);
  makeFree(address - HEADER, blockAt(address - HEADER).size);
  unlock(HEAP_LOCK);
}

/** Adds an owner to an allocation. */
export function retain(address: usize): void {
  lock(HEAP_LOCK);
  blockAt(address - HEADER).link++;
  unlock(HEAP_LOCK);
}

/** Removes an owner from an allocation, and frees it with the last. */
export function release(address: usize): void {
  let block = address - HEADER;
  do {
    // What `allocateWith` chained to a block has that block as its one owner.
    let next: usize = 0;
    lock(HEAP_LOCK);
    if (--blockAt(block).link === 0) {
      next = blockAt(block).backLink ^ IN_USE;
      countUsed(-blockAt(block).size);
      if (CHECKED) poisonBlock(block);
      makeFree(block, blockAt(block).size);
    }
    unlock(HEAP_LOCK);
    block = next;
  } while (block);
}

/** What an allocation of the caller's counts for in `usedBytes`. It takes no lock, since only an owner resizes. */
export function blockBytes(address: usize): f64 {
  return f64(blockAt(address - HEADER).size);
}

export function usedBytes(): f64 {
  return f64(atomic.load<u32>(USED_BYTES));
}

export function reservedBytes(): f64 {
  return f64(pageCount()) * 65536;
}
