// A hash table of entries, with linear probing. Each slot holds its entry's hash, so that a search reads only the
// entry that it finds, and a resize reads none. The caller holds the lock.
import { ENTRY_HEADER, Key } from "../abi/stash";
import { allocate, release } from "../heap/allocator";

/** The header of an entry: `ENTRY_HEADER` bytes. */
@unmanaged
export class Entry {
  /** These three are at the offsets of `Header`. */
  expiresAt: f64;
  bytes: u32;
  footprint: u32;
  /** Two links in the list that is ordered by last use. */
  byUse: u64;
  /** In the heap of expiry: its first child, its next sibling, and the sibling before it or else its parent. */
  child: usize;
  sibling: usize;
  previous: usize;
  hash: u32;
}

/** All zero when empty, and then it holds no memory. */
@unmanaged
export class Table {
  slots: usize;
  /** A power of two, and at least twice `count`. */
  capacity: u32;
  count: u32;
}

/** The entry's address, then its hash. */
const SLOT: u32 = 8;
const MIN_CAPACITY: u32 = 16;

// @inline
export function entryAt(address: usize): Entry {
  return changetype<Entry>(address);
}

// @inline
export function keyOf(entry: usize): usize {
  return entry + ENTRY_HEADER;
}

// @inline
export function keySize(key: usize): u32 {
  return load<u32>(key, Key.Size);
}

export function hashKey(key: usize, seed: u64): u32 {
  let state = seed;
  for (let at = key, end = key + keySize(key); at < end; at += 8) {
    state = (state ^ load<u64>(at)) * 0x9e3779b97f4a7c15;
    state = (state ^ (state >> 32)) * 0xd6e8feb86659fd93;
    state ^= state >> 32;
  }
  return u32(state);
}

function sameKey(a: usize, b: usize): bool {
  // The sizes are in the first word, so the shorter key is never overrun.
  for (let at: u32 = 0, size = keySize(a); at < size; at += 8) {
    if (load<u64>(a + at) !== load<u64>(b + at)) return false;
  }
  return true;
}

/** Any index will do: it wraps around. */
// @inline
function slotAt(table: Table, index: u32): usize {
  return table.slots + (index & (table.capacity - 1)) * SLOT;
}

/** The entry with this hash for which `matches(entry, wanted)` holds, or zero. */
// @inline
export function search(table: Table, hash: u32, matches: (entry: usize, wanted: usize) => bool, wanted: usize): usize {
  if (table.count === 0) return 0;
  let slot = slotAt(table, hash);
  for (let index = hash + 1; load<usize>(slot); slot = slotAt(table, index++)) {
    if (load<u32>(slot, 4) === hash && matches(load<usize>(slot), wanted)) break;
  }
  return load<usize>(slot);
}

function hasKey(entry: usize, key: usize): bool {
  return sameKey(keyOf(entry), key);
}

export function find(table: Table, hash: u32, key: usize): usize {
  return search(table, hash, hasKey, key);
}

function place(table: Table, entry: usize, hash: u32): void {
  let index = hash;
  while (load<usize>(slotAt(table, index))) index++;
  store<usize>(slotAt(table, index), entry);
  store<u32>(slotAt(table, index), hash, 4);
}

/** False, with nothing changed, if there is no room. */
function resize(table: Table, capacity: u32): bool {
  const slots = allocate(capacity * SLOT);
  if (!slots) return false;
  memory.fill(slots, 0, capacity * SLOT);
  const old = table.slots;
  const end = old + table.capacity * SLOT;
  table.slots = slots;
  table.capacity = capacity;
  for (let slot = old; slot < end; slot += SLOT) {
    if (load<usize>(slot)) place(table, load<usize>(slot), load<u32>(slot, 4));
  }
  if (old) release(old);
  return true;
}

/** Makes sure that `more` calls of `add` fit. Returns zero, or else the bytes that could not be had. */
export function makeRoom(table: Table, more: u32 = 1): u32 {
  if ((table.count + more) * 2 <= table.capacity) return 0;
  const capacity = max(u32(2) << (32 - clz(table.count + more - 1)), MIN_CAPACITY);
  return resize(table, capacity) ? 0 : capacity * SLOT;
}

/** There is room, and no entry has the same key. */
export function add(table: Table, entry: usize): void {
  place(table, entry, entryAt(entry).hash);
  table.count++;
}

/** Leaves room for one `add`. */
export function remove(table: Table, entry: usize): void {
  let hole = entryAt(entry).hash;
  while (load<usize>(slotAt(table, hole)) !== entry) hole++;
  // Moving later entries back, where their own searches still reach them, leaves no tombstones to slow the table.
  for (let index = hole + 1; load<usize>(slotAt(table, index)); index++) {
    const displacement = (index - load<u32>(slotAt(table, index), 4)) & (table.capacity - 1);
    if (displacement < index - hole) continue;
    store<u64>(slotAt(table, hole), load<u64>(slotAt(table, index)));
    hole = index;
  }
  store<u64>(slotAt(table, hole), 0);
  table.count--;
}

/** Forgets every entry, and releases none. */
export function clear(table: Table): void {
  if (table.slots) release(table.slots);
  memory.fill(changetype<usize>(table), 0, offsetof<Table>());
}

/** Gives back slots that removals have left idle. */
export function trim(table: Table): void {
  if (table.count === 0) {
    clear(table);
  } else if (table.capacity > MIN_CAPACITY && table.count * 16 < table.capacity) {
    resize(table, max(u32(4) << (32 - clz(table.count)), MIN_CAPACITY));
  }
}
