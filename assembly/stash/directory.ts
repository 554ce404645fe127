// The stashes of one memory, by name, and the one lock over them all.
//
// A handle is a stash's id above the hash of its name. It owns nothing and is looked up at every use, so a thread
// may keep one past the stash's end, or exit without a word.
import { Fault } from "../abi/core";
import { ENTRY_HEADER } from "../abi/stash";
import { allocate, release } from "../heap/allocator";
import { stashRoot } from "../heap/growth";
import { releaseAllScratch } from "../heap/scratch";
import { lock, unlock } from "../heap/sync";
import { fail } from "../host";
import { dropAll, dropExpired, Stash } from "./contents";
import { add, entryAt, find, hashKey, keyOf, keySize, makeRoom, remove, search, Table, trim } from "./table";

/** Its entries have names for keys and stashes for values. */
@unmanaged
class Directory extends Table {
  lockWord: i32;
  /** Random, so that no choice of keys is slow every time. */
  seed: u64;
  lastId: u32;
}

// @inline
function directory(): Directory {
  return changetype<Directory>(stashRoot());
}

function lockStashes(): void {
  lock(stashRoot() + offsetof<Directory>("lockWord"));
}

/** Ends a kernel: gives up the lock, and the key that came from `stashKeySpace`. */
function unlockStashes(): void {
  unlock(stashRoot() + offsetof<Directory>("lockWord"));
  releaseAllScratch();
}

/** Ends a kernel that could not allocate `bytes`, and does not return. */
export function leaveOutOfMemory(bytes: usize): void {
  unlockStashes();
  fail(Fault.OutOfMemory, f64(bytes));
}

export function hashOf(key: usize): u32 {
  return hashKey(key, directory().seed);
}

function stashIn(listing: usize): Stash {
  return changetype<Stash>(keyOf(listing) + keySize(keyOf(listing)));
}

function hasId(listing: usize, id: usize): bool {
  return stashIn(listing).id === u32(id);
}

function listingOf(handle: u64): usize {
  return search(directory(), u32(handle), hasId, usize(handle >> 32));
}

/** Takes the lock and drops what has expired. If the stash has been disposed, returns null without the lock. */
export function enter(handle: u64): Stash | null {
  lockStashes();
  const listing = listingOf(handle);
  if (!listing) {
    unlockStashes();
    return null;
  }
  dropExpired(stashIn(listing));
  return stashIn(listing);
}

export function leave(stash: Stash): void {
  trim(stash);
  unlockStashes();
}

function createListing(name: usize): usize {
  const size = ENTRY_HEADER + keySize(name) + offsetof<Stash>();
  const listing = allocate(size);
  if (!listing || makeRoom(directory())) {
    if (listing) release(listing);
    leaveOutOfMemory(size);
  }
  memory.fill(listing, 0, size);
  memory.copy(keyOf(listing), name, keySize(name));
  entryAt(listing).hash = hashOf(name);
  add(directory(), listing);
  const stash = stashIn(listing);
  stash.id = ++directory().lastId;
  dropAll(stash);
  return listing;
}

/** The handle of the stash with this name, made with these limits if there is none. `random` is in [0, 1). */
export function openStash(
  name: usize,
  maxBytes: f64,
  maxFootprint: f64,
  maxEntries: f64,
  ttlMs: f64,
  random: f64,
): u64 {
  lockStashes();
  if (directory().count === 0) directory().seed = reinterpret<u64>(random);
  let listing = find(directory(), hashOf(name), name);
  if (!listing) {
    listing = createListing(name);
    const stash = stashIn(listing);
    stash.maxBytes = maxBytes;
    stash.maxFootprint = maxFootprint;
    stash.maxEntries = maxEntries;
    stash.ttlMs = ttlMs;
  }
  const handle = (u64(stashIn(listing).id) << 32) | u64(entryAt(listing).hash);
  unlockStashes();
  return handle;
}

export function stashExists(name: usize): bool {
  lockStashes();
  const listing = find(directory(), hashOf(name), name);
  unlockStashes();
  return listing !== 0;
}

/** Does nothing if the stash has gone already. */
export function disposeStash(handle: u64): void {
  lockStashes();
  const listing = listingOf(handle);
  if (listing) {
    dropAll(stashIn(listing));
    remove(directory(), listing);
    release(listing);
    trim(directory());
  }
  unlockStashes();
}
