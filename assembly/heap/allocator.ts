// The allocator. All its state is in linear memory under one lock, so any thread may allocate and release.
import { addToBin, BINS_END, blockAt, findFit, HEADER, IN_USE, removeFromBin } from "./bins";
import { growBy, pageCount, recordPageCount } from "./growth";
import { lock, unlock } from "./sync";

const LOCK: usize = BINS_END;
const USED_BYTES: usize = LOCK + 4;
const FIRST_BLOCK: usize = (USED_BYTES + 4 + 15) & ~15;
const MAX_REQUEST: usize = 0xfffe0000;

function endMarker(): usize {
  return (usize(pageCount()) << 16) - HEADER;
}

function setSize(block: usize, size: usize): void {
  blockAt(block).size = size;
  blockAt(block + size).sizeBelow = size;
}

/** Joins a block with its free neighbours and lists the result. */
function makeFree(block: usize, size: usize): void {
  const above = block + size;
  if (blockAt(above).backLink !== IN_USE) {
    removeFromBin(above);
    size += blockAt(above).size;
  }
  const below = block - blockAt(block).sizeBelow;
  if (below !== block && blockAt(below).backLink !== IN_USE) {
    removeFromBin(below);
    size += blockAt(below).size;
    block = below;
  }
  setSize(block, size);
  addToBin(block);
}

/** Turns everything from `block` to the end of the memory into free space. */
function claimUpToEnd(block: usize): void {
  const end = endMarker();
  blockAt(end).size = 0;
  blockAt(end).backLink = IN_USE;
  makeFree(block, end - block);
}

function growToFit(size: usize): usize {
  const end = endMarker();
  const last = blockAt(end - blockAt(end).sizeBelow);
  const missing = last.backLink === IN_USE ? size : size - last.size;
  if (!growBy(u32((missing + 0xffff) >> 16))) return 0;
  claimUpToEnd(end);
  return findFit(size);
}

/** Called once for each memory, before any other thread sees it. */
export function createHeap(): void {
  recordPageCount(memory.size());
  claimUpToEnd(FIRST_BLOCK);
}

/** Returns `bytes` uninitialized bytes, aligned to 16 and with one owner; or zero if there is no room. */
export function allocate(bytes: usize): usize {
  if (bytes > MAX_REQUEST) return 0;
  const size = HEADER + max<usize>((bytes + 15) & ~15, 16);
  lock(LOCK);
  let block = findFit(size);
  if (!block) block = growToFit(size);
  if (block) {
    removeFromBin(block);
    const spare = blockAt(block).size - size;
    if (spare) {
      setSize(block, size);
      setSize(block + size, spare);
      addToBin(block + size);
    }
    blockAt(block).link = 1;
    blockAt(block).backLink = IN_USE;
    store<usize>(USED_BYTES, load<usize>(USED_BYTES) + size);
  }
  unlock(LOCK);
  return block ? block + HEADER : 0;
}

/** For the runtime's own records, which last as long as the memory and are left out of `usedBytes`. */
export function allocateForGood(bytes: usize): usize {
  const address = allocate(bytes);
  if (!address) return 0;
  lock(LOCK);
  store<usize>(USED_BYTES, load<usize>(USED_BYTES) - blockAt(address - HEADER).size);
  unlock(LOCK);
  return address;
}

/** Adds an owner to an allocation. */
export function retain(address: usize): void {
  lock(LOCK);
  blockAt(address - HEADER).link++;
  unlock(LOCK);
}

/** Removes an owner from an allocation, and frees it with the last. */
export function release(address: usize): void {
  const block = blockAt(address - HEADER);
  lock(LOCK);
  if (--block.link === 0) {
    store<usize>(USED_BYTES, load<usize>(USED_BYTES) - block.size);
    makeFree(address - HEADER, block.size);
  }
  unlock(LOCK);
}

export function usedBytes(): f64 {
  return f64(atomic.load<u32>(USED_BYTES));
}

export function reservedBytes(): f64 {
  return f64(pageCount()) * 65536;
}
