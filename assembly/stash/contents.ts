// One stash's entries: found by key, evicted by last use, expired by age. The caller holds the lock.
import { release } from "../heap/allocator";
import { now } from "../host";
import { withEntry, withoutEntry } from "./expiry";
import { add, clear, Entry, entryAt, keyOf, keySize, remove, Table } from "./table";

/** A place in a circular list. A list's own head is one too, so there are no ends to test for. */
@unmanaged
class Link {
  next: Link;
  previous: Link;
}

@unmanaged
export class Stash extends Table {
  /** Never used twice in one memory, unlike an address. */
  id: u32;
  /** The head of the list, which begins with the entry that is next to be evicted. */
  byUse: u64;
  /** The heap of the entries that expire. */
  soonest: usize;
  maxBytes: f64;
  maxEntries: f64;
  maxFootprint: f64;
  ttlMs: f64;
  bytes: usize;
  footprint: f64;
  keyBytes: usize;
  hits: f64;
  misses: f64;
  evictions: f64;
  expirations: f64;
}

// @inline
function useLink<T>(owner: T): Link {
  return changetype<Link>(changetype<usize>(owner) + offsetof<T>("byUse"));
}

function append(head: Link, link: Link): void {
  link.next = head;
  link.previous = head.previous;
  head.previous.next = link;
  head.previous = link;
}

function unlink(link: Link): void {
  link.previous.next = link.next;
  link.next.previous = link.previous;
}

function empty(head: Link): void {
  head.next = head;
  head.previous = head;
}

/** The stash is not empty. */
// @inline
export function leastRecentlyUsed(stash: Stash): usize {
  return changetype<usize>(useLink(stash).next) - offsetof<Entry>("byUse");
}

/** Meaningless after the last entry, so count them. */
// @inline
export function usedAfter(entry: usize): usize {
  return changetype<usize>(useLink(entryAt(entry)).next) - offsetof<Entry>("byUse");
}

/** Releases every entry. It also readies a stash that is all zero. */
export function dropAll(stash: Stash): void {
  for (let left = stash.count, entry = leastRecentlyUsed(stash); left > 0; left--) {
    const next = usedAfter(entry);
    release(entry);
    entry = next;
  }
  clear(stash);
  empty(useLink(stash));
  stash.soonest = 0;
  stash.footprint = 0;
  stash.bytes = 0;
  stash.keyBytes = 0;
}

export function drop(stash: Stash, entry: usize): void {
  remove(stash, entry);
  unlink(useLink(entryAt(entry)));
  if (entryAt(entry).expiresAt !== Infinity) stash.soonest = withoutEntry(stash.soonest, entry);
  stash.footprint -= entryAt(entry).footprint;
  stash.bytes -= entryAt(entry).bytes;
  stash.keyBytes -= keySize(keyOf(entry));
  release(entry);
}

export function dropExpired(stash: Stash): void {
  if (!stash.soonest) return;
  for (const time = now(); stash.soonest && entryAt(stash.soonest).expiresAt <= time; stash.expirations++) {
    drop(stash, stash.soonest);
  }
}

export function markUsed(stash: Stash, entry: usize): void {
  unlink(useLink(entryAt(entry)));
  append(useLink(stash), useLink(entryAt(entry)));
}

function hasRoomFor(stash: Stash, entry: Entry): bool {
  return (
    f64(stash.count) < stash.maxEntries &&
    f64(stash.bytes) + f64(entry.bytes) <= stash.maxBytes &&
    stash.footprint + f64(entry.footprint) <= stash.maxFootprint
  );
}

/** Takes over an entry that would fit alone, and evicts others until it does. The table has room, and not its key. */
export function admit(stash: Stash, address: usize): void {
  const entry = entryAt(address);
  for (; !hasRoomFor(stash, entry); stash.evictions++) drop(stash, leastRecentlyUsed(stash));
  if (Number.isNaN(entry.expiresAt)) entry.expiresAt = stash.ttlMs === Infinity ? Infinity : now() + stash.ttlMs;
  if (entry.expiresAt !== Infinity) stash.soonest = withEntry(stash.soonest, address);
  add(stash, address);
  append(useLink(stash), useLink(entry));
  stash.footprint += entry.footprint;
  stash.bytes += entry.bytes;
  stash.keyBytes += keySize(keyOf(address));
}
