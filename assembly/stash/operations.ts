// What a thread can do to a stash. Each is atomic, and none touches a value: an entry is filled before it is put and
// never written afterwards, so its readers need only keep it allocated. Each may answer `Gone`.
import { Answer, KEY_LIST_HEADER, Measure } from "../abi/stash";
import { allocate, retain } from "../heap/allocator";
import { scratch } from "../heap/scratch";
import { admit, drop, dropAll, leastRecentlyUsed, markUsed, Stash, usedAfter } from "./contents";
import { enter, hashOf, leave, leaveOutOfMemory } from "./directory";
import { entryAt, find, keyOf, keySize, makeRoom } from "./table";

/** Room for the key or name of the very next call. It is scratch, so a full memory does not stop a `deleteEntry`. */
export function stashKeySpace(bytes: u32): usize {
  return scratch(bytes);
}

/** Sets an entry's hash, and gives the entry that has its key now, or zero. */
// @inline
function findReplaced(stash: Stash, entry: usize): usize {
  entryAt(entry).hash = hashOf(keyOf(entry));
  return find(stash, entryAt(entry).hash, keyOf(entry));
}

/**
 * Takes over `entry`, which has its `Header`, key and value and would fit alone, if it answers `Yes`. Unless it
 * `replaces`, it answers `No` for a key that has an entry.
 */
export function putEntry(handle: u64, entry: usize, replaces: bool): usize {
  const stash = enter(handle);
  if (!stash) return Answer.Gone;
  const replaced = findReplaced(stash, entry);
  if (replaced && !replaces) {
    leave(stash);
    return Answer.No;
  }
  if (replaced) drop(stash, replaced);
  const lacking = makeRoom(stash);
  if (lacking) leaveOutOfMemory(lacking);
  admit(stash, entry);
  leave(stash);
  return Answer.Yes;
}

/** As `putEntry` for all or none of `count` entries. `list` has their addresses. */
export function putEntries(handle: u64, list: usize, count: u32): usize {
  const stash = enter(handle);
  if (!stash) return Answer.Gone;
  const lacking = makeRoom(stash, count);
  if (lacking) leaveOutOfMemory(lacking);
  for (const end = list + count * 4; list < end; list += 4) {
    const replaced = findReplaced(stash, load<usize>(list));
    if (replaced) drop(stash, replaced);
    admit(stash, load<usize>(list));
  }
  leave(stash);
  return Answer.Yes;
}

/** The key's entry, marked as used and with the caller as one more owner; or `No`. */
export function borrowEntry(handle: u64, key: usize): usize {
  const stash = enter(handle);
  if (!stash) return Answer.Gone;
  const entry = find(stash, hashOf(key), key);
  if (entry) {
    retain(entry);
    markUsed(stash, entry);
    stash.hits++;
  } else {
    stash.misses++;
  }
  leave(stash);
  return entry;
}

/** A count and then every entry, least recently used first. The caller owns the list, and shares each entry. */
export function borrowEntries(handle: u64): usize {
  const stash = enter(handle);
  if (!stash) return Answer.Gone;
  const bytes = 4 * (stash.count + 1);
  const list = allocate(bytes);
  if (!list) leaveOutOfMemory(bytes);
  store<u32>(list, stash.count);
  for (let to = list + 4, entry = leastRecentlyUsed(stash); to < list + bytes; to += 4, entry = usedAfter(entry)) {
    retain(entry);
    store<usize>(to, entry);
  }
  leave(stash);
  return list;
}

export function hasEntry(handle: u64, key: usize): usize {
  const stash = enter(handle);
  if (!stash) return Answer.Gone;
  const entry = find(stash, hashOf(key), key);
  leave(stash);
  return entry ? Answer.Yes : Answer.No;
}

export function deleteEntry(handle: u64, key: usize): usize {
  const stash = enter(handle);
  if (!stash) return Answer.Gone;
  const entry = find(stash, hashOf(key), key);
  if (entry) drop(stash, entry);
  leave(stash);
  return entry ? Answer.Yes : Answer.No;
}

export function purgeStash(handle: u64): usize {
  const stash = enter(handle);
  if (!stash) return Answer.Gone;
  dropAll(stash);
  leave(stash);
  return Answer.Yes;
}

/** A list of the keys, least recently used first, for the caller to release. */
export function listStashKeys(handle: u64): usize {
  const stash = enter(handle);
  if (!stash) return Answer.Gone;
  const list = allocate(KEY_LIST_HEADER + stash.keyBytes);
  if (!list) leaveOutOfMemory(KEY_LIST_HEADER + stash.keyBytes);
  store<u32>(list, stash.count);
  let to = list + KEY_LIST_HEADER;
  for (let left = stash.count, entry = leastRecentlyUsed(stash); left > 0; left--, entry = usedAfter(entry)) {
    memory.copy(to, keyOf(entry), keySize(keyOf(entry)));
    to += keySize(keyOf(entry));
  }
  leave(stash);
  return list;
}

/** Negative if the stash has been disposed. */
export function measureStash(handle: u64, measure: i32): f64 {
  const stash = enter(handle);
  if (!stash) return -1;
  let figure = f64(stash.count);
  if (measure === Measure.Bytes) figure = f64(stash.bytes);
  else if (measure === Measure.Hits) figure = stash.hits;
  else if (measure === Measure.Misses) figure = stash.misses;
  else if (measure === Measure.Evictions) figure = stash.evictions;
  else if (measure === Measure.Expirations) figure = stash.expirations;
  else if (measure === Measure.MaxEntries) figure = stash.maxEntries;
  else if (measure === Measure.MaxBytes) figure = stash.maxBytes;
  else if (measure === Measure.TtlMs) figure = stash.ttlMs;
  leave(stash);
  return figure;
}
