// One stash's entries: found by key, evicted by last use, expired by age. The caller holds the lock.
import { release } from "../heap/allocator";
import { now } from "../host";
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
  /** The heads of the two lists. Each begins with the entry that is next to go. */
  byUse: u64;
  byAge: u64;
  maxBytes: f64;
  ttlMs: f64;
  bytes: usize;
  keyBytes: usize;
}

// @inline
function useLink<T>(owner: T): Link {
  return changetype<Link>(changetype<usize>(owner) + offsetof<T>("byUse"));
}

// @inline
function ageLink<T>(owner: T): Link {
  return changetype<Link>(changetype<usize>(owner) + offsetof<T>("byAge"));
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
  empty(ageLink(stash));
  stash.bytes = 0;
  stash.keyBytes = 0;
}

export function drop(stash: Stash, entry: usize): void {
  remove(stash, entry);
  unlink(useLink(entryAt(entry)));
  unlink(ageLink(entryAt(entry)));
  stash.bytes -= entryAt(entry).bytes;
  stash.keyBytes -= keySize(keyOf(entry));
  release(entry);
}

export function dropExpired(stash: Stash): void {
  if (stash.ttlMs === Infinity) return;
  const time = now();
  while (stash.count > 0) {
    const oldest = changetype<usize>(ageLink(stash).next) - offsetof<Entry>("byAge");
    if (entryAt(oldest).expiresAt > time) return;
    drop(stash, oldest);
  }
}

export function markUsed(stash: Stash, entry: usize): void {
  unlink(useLink(entryAt(entry)));
  append(useLink(stash), useLink(entryAt(entry)));
}

/** Takes over an entry of at most `maxBytes`, and evicts others until it fits. The table has room, and not its key. */
export function admit(stash: Stash, address: usize): void {
  const entry = entryAt(address);
  while (f64(stash.bytes) + f64(entry.bytes) > stash.maxBytes) drop(stash, leastRecentlyUsed(stash));
  if (stash.ttlMs !== Infinity) entry.expiresAt = now() + stash.ttlMs;
  add(stash, address);
  append(useLink(stash), useLink(entry));
  append(ageLink(stash), ageLink(entry));
  stash.bytes += entry.bytes;
  stash.keyBytes += keySize(keyOf(address));
}
