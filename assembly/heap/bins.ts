// Blocks, and the free lists that sort them by size (two-level segregated fit: every operation but one is O(1)).
import { CHECKED } from "./checked";
import { CONTROL_BASE } from "./growth";

/** The header before each payload. Blocks tile the heap, and one of size zero ends it. */
@unmanaged
export class Block {
  /** Including this header; a multiple of 16. */
  size: usize;
  /** The size of the block just below, or zero for the first. */
  sizeBelow: usize;
  /** In use: the number of owners. Free: the next block in its list. */
  link: usize;
  /** In use: `IN_USE` plus the next block that is freed with this one, if any. Free: the previous block in its list. */
  backLink: usize;

  @inline isFree(): bool {
    return !(this.backLink & IN_USE);
  }
}

/** The least guard on each side of a payload. */
export const GUARD: usize = CHECKED ? 16 : 0;
export const FREE_HEADER: usize = offsetof<Block>();
export const HEADER: usize = FREE_HEADER + GUARD;
/** No block has an odd address, so the lowest bit of a link is spare. */
export const IN_USE: usize = 1;

/** Each power of two is a row, split into 32 bins. */
const BIN_BITS: u32 = 5;
const ROWS: u32 = 24;
const ROW_MAP: usize = CONTROL_BASE;
const BIN_MAPS: usize = ROW_MAP + 4;
const HEADS: usize = BIN_MAPS + ROWS * 4;
/** Blocks from this size up are large. */
const LARGE: usize = 1 << 16;
/** The lowest large hole that has been listed since the last one was taken, or zero. */
const LOW_HOLE: usize = HEADS + (ROWS << BIN_BITS) * 4;
export const BINS_END: usize = LOW_HOLE + 4;

// @inline
export function blockAt(address: usize): Block {
  return changetype<Block>(address);
}

// @inline
function binOf(size: usize): u32 {
  const units = u32(size >> 4);
  if (units < 1 << BIN_BITS) return units;
  const shift = 31 - clz(units) - BIN_BITS;
  return (shift << BIN_BITS) + (units >> shift);
}

/**
 * The free block at the end of the heap is in no list, and is used last. It alone can grow, and a small block cut from
 * it would stay above a large one for good, so that the large one's place could never be joined to it.
 */
// @inline
function isTop(block: usize): bool {
  return blockAt(block + blockAt(block).size).size === 0;
}

// @inline
export function addToBin(block: usize): void {
  blockAt(block).backLink = 0;
  if (isTop(block)) return;
  const low = load<usize>(LOW_HOLE);
  if (blockAt(block).size >= LARGE && (!low || block < low)) store<usize>(LOW_HOLE, block);
  const bin = binOf(blockAt(block).size);
  const row = bin >> BIN_BITS;
  const first = load<usize>(HEADS + bin * 4);
  blockAt(block).link = first;
  if (first) blockAt(first).backLink = block;
  store<usize>(HEADS + bin * 4, block);
  store<u32>(BIN_MAPS + row * 4, load<u32>(BIN_MAPS + row * 4) | (1 << (bin & 31)));
  store<u32>(ROW_MAP, load<u32>(ROW_MAP) | (1 << row));
}

// @inline
export function removeFromBin(block: usize): void {
  if (isTop(block)) return;
  if (block === load<usize>(LOW_HOLE)) store<usize>(LOW_HOLE, 0);
  const next = blockAt(block).link;
  const previous = blockAt(block).backLink;
  if (next) blockAt(next).backLink = previous;
  if (previous) {
    blockAt(previous).link = next;
    return;
  }
  const bin = binOf(blockAt(block).size);
  store<usize>(HEADS + bin * 4, next);
  if (next) return;
  const row = bin >> BIN_BITS;
  const remaining = load<u32>(BIN_MAPS + row * 4) & ~(1 << (bin & 31));
  store<u32>(BIN_MAPS + row * 4, remaining);
  if (!remaining) store<u32>(ROW_MAP, load<u32>(ROW_MAP) & ~(1 << row));
}

/** A listed block of at least `size` bytes, or zero if there is none. */
// @inline
function findGoodFit(size: usize): usize {
  const bin = binOf(size);
  let candidate = load<usize>(HEADS + bin * 4);
  if (candidate && blockAt(candidate).size >= size) return candidate;

  let row = bin >> BIN_BITS;
  let larger = load<u32>(BIN_MAPS + row * 4) & (u32(-2) << (bin & 31));
  const higherRows = load<u32>(ROW_MAP) & (u32(-2) << row);
  if (!larger && higherRows) {
    row = ctz(higherRows);
    larger = load<u32>(BIN_MAPS + row * 4);
  }
  if (larger) return load<usize>(HEADS + ((row << BIN_BITS) + ctz(larger)) * 4);

  // The alternative may be to grow the memory for good, which is worth a search of the one list that may still fit.
  while (candidate && blockAt(candidate).size < size) candidate = blockAt(candidate).link;
  return candidate;
}

/**
 * The listed block to cut `size` bytes from, or zero. Small blocks that no small hole fits gather at the bottom of the
 * heap: the best fit is often what a large block has just left over, where one would part two large holes later.
 */
// @inline
export function findFit(size: usize): usize {
  const fit = findGoodFit(size);
  const low = load<usize>(LOW_HOLE);
  return size < LARGE && low && blockAt(fit).size >= LARGE ? min(low, fit) : fit;
}
