// Only in the checked build: guards around each allocation, and poison in every byte that has no value yet or any more.
//
// A guarded region is its length, a guard, the payload, and a guard up to the region's end. Free space holds poison,
// or zeros if it has never been used. Damage is recorded rather than thrown, since it is found under the heap's lock.
import { BINS_END, blockAt, FREE_HEADER, GUARD, HEADER } from "./bins";
import { CHECKED } from "./checked";

/** A NaN as a float of any width, mostly a signalling one, so that even adding to it shows. As an address, far out. */
const POISON: u64 = 0x7ff47da57fa57da5;
/** Larger regions only get their guards, since poison would make the host back every page. */
const MOST_POISONED: usize = 1 << 26;

const FIRST_DAMAGE: usize = BINS_END;
/** Set once a larger region has been freed, after which free space may hold anything. */
const HAS_STALE_BYTES: usize = FIRST_DAMAGE + 4;
export const GUARDS_END: usize = CHECKED ? HAS_STALE_BYTES + 4 : BINS_END;

// @inline
function poisonAt(address: usize): u8 {
  return u8(POISON >> ((address & 7) * 8));
}

/** `end` is a multiple of 8. */
export function poison(start: usize, end: usize): void {
  for (; start & 7; start++) store<u8>(start, poisonAt(start));
  for (; start < end; start += 8) store<u64>(start, POISON);
}

function recordDamage(address: usize): void {
  atomic.cmpxchg<u32>(FIRST_DAMAGE, 0, address);
}

function checkPoison(start: usize, end: usize): void {
  for (; start < end; start++) if (load<u8>(start) !== poisonAt(start)) recordDamage(start);
}

function lengthOf(payload: usize): usize {
  return load<usize>(payload - GUARD);
}

/** Guards `bytes` at `payload`, and poisons all but the first `kept` of them. */
export function guard(payload: usize, kept: usize, bytes: usize, end: usize): void {
  store<usize>(payload - GUARD, bytes);
  poison(payload - GUARD + 4, payload);
  poison(payload + (bytes - kept > MOST_POISONED ? bytes : kept), end);
}

function checkGuards(payload: usize, end: usize): void {
  if (lengthOf(payload) > end - payload) recordDamage(payload - GUARD);
  else checkPoison(payload + lengthOf(payload), end);
  checkPoison(payload - GUARD + 4, payload);
}

function checkUnused(start: usize, end: usize): void {
  if (end - start > MOST_POISONED || load<bool>(HAS_STALE_BYTES)) return;
  for (; start < end; start += 8) if (load<u64>(start) !== POISON && load<u64>(start) !== 0) recordDamage(start);
}

function poisonUnused(start: usize, end: usize): void {
  if (end - start > MOST_POISONED) store<bool>(HAS_STALE_BYTES, true);
  else poison(start, end);
}

/** For a block that has just left the free space. */
export function guardBlock(block: usize, bytes: usize): void {
  checkUnused(block + FREE_HEADER, block + blockAt(block).size);
  guard(block + HEADER, 0, bytes, block + blockAt(block).size);
}

/** For a block that is about to be resized to hold `bytes` in `size`. */
export function moveGuard(block: usize, bytes: usize, size: usize): void {
  const end = block + blockAt(block).size;
  checkGuards(block + HEADER, end);
  if (block + size < end) poisonUnused(block + size, end);
  guard(block + HEADER, min(lengthOf(block + HEADER), bytes), bytes, block + size);
}

/** For a block that is about to be freed. */
export function poisonBlock(block: usize): void {
  checkGuards(block + HEADER, block + blockAt(block).size);
  poisonUnused(block + FREE_HEADER, block + blockAt(block).size);
}

/** For the regions of a scratch stack that are about to be released. */
export function poisonScratch(start: usize, top: usize): void {
  while (start < top) {
    const end = min(start + 2 * GUARD + lengthOf(start + GUARD), top);
    checkGuards(start + GUARD, end);
    poison(start, end);
    start = end;
  }
}

/** Checks every block from `block` on. Returns the first address that has ever been found damaged, or zero. */
export function checkBlocks(block: usize): usize {
  for (; blockAt(block).size && !load<usize>(FIRST_DAMAGE); block += blockAt(block).size) {
    const end = block + blockAt(block).size;
    if (blockAt(end).sizeBelow !== blockAt(block).size) recordDamage(end);
    else if (blockAt(block).isFree()) checkUnused(block + FREE_HEADER, end);
    else checkGuards(block + HEADER, end);
  }
  return load<usize>(FIRST_DAMAGE);
}
