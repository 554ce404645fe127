// A hash table that numbers byte strings in the order of their arrival, with eight bytes of value for each.
//
// A key of up to 15 bytes is its own entry: the bytes, zeros, and the length. The entry of a longer one has its digest,
// the address of its bytes, and its length under `LONG`. Entries never move. A slot is zero, or an entry's number plus
// one under five bits of its hash, and slots are probed in a line.
//
// Any number of threads may `find` while one does `add`, which writes the slot last and needs room reserved for it.
// Wherever a key is read, 15 bytes beyond it must be readable.
import { Fault } from "../abi/core";
import { MAX_ENTRIES, PAGE_ENTRIES } from "../abi/text";
import { copyBytes } from "../copy/run";
import { allocateWith } from "../heap/allocator";
import { fail } from "../host";

const ENTRY_BYTES: u32 = 16;
const VALUE_BYTES: u32 = 8;
const LONGEST_SHORT_KEY: u32 = 15;
const LONG: u32 = 1 << 31;
const NUMBER_BITS: u32 = 27;
const LEAST_ARENA_BYTES: u32 = 16384;
/** Where the list of pages starts, after the fields below. */
const PAGES: usize = 256;

/** What makes an ASCII capital small. Zero in its place takes a key as it is. */
export const CASE_BIT: u8 = 0x20;

/** The first `length` of 16 bytes, with `caseBit` added to ASCII capitals, and then zeros. */
// @inline
function loadKey(address: usize, length: u32, caseBit: u8): v128 {
  const bytes = v128.load(address);
  const isCapital = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(0x41)), i8x16.splat(26));
  const places = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const isWithin = i8x16.lt_s(places, i8x16.splat(i8(min<u32>(length, 16))));
  return v128.and(v128.or(bytes, v128.and(isCapital, i8x16.splat(caseBit))), isWithin);
}

// @inline
function shortEntry(address: usize, length: u32, caseBit: u8): v128 {
  return i8x16.replace_lane(loadKey(address, length, caseBit), 15, i8(length));
}

// @inline
function mix(state: u64): u64 {
  return (state ^ (state >> 32)) * 0x9e3779b97f4a7c15;
}

// @inline
function hashOf(digest: u64): u32 {
  return u32(mix(digest) >> 32);
}

@unmanaged
export class Dictionary {
  /** Random, so that no text can be made to collide. No result depends on it. */
  secret: v128;
  slots: usize;
  slotBits: u32;
  pageCount: u32;
  /** Keeps what `add` writes off the cache line that `find` reads. */
  gap0: v128;
  gap1: v128;
  gap2: v128;
  gap3: v128;
  /** What is left of the latest block for long keys. */
  arena: usize;
  arenaEnd: usize;
  arenaTotal: f64;
  size: u32;

  @inline pageOf(index: u32): usize {
    return load<usize>(changetype<usize>(this) + (index / PAGE_ENTRIES) * 4, PAGES);
  }

  @inline entryAt(index: u32): usize {
    return this.pageOf(index) + (index % PAGE_ENTRIES) * ENTRY_BYTES;
  }

  /** Values lie apart from entries, so that one thread's counting does not take cache lines from those that search. */
  @inline valueAt(index: u32): usize {
    return this.pageOf(index) + PAGE_ENTRIES * ENTRY_BYTES + (index % PAGE_ENTRIES) * VALUE_BYTES;
  }

  /** For a dictionary whose values are float64 counts. */
  @inline count(index: u32, times: f64): void {
    const value = this.valueAt(index);
    store<f64>(value, load<f64>(value) + times);
  }

  @inline lengthOf(index: u32): u32 {
    const last = load<u32>(this.entryAt(index), 12);
    return last & LONG ? last ^ LONG : last >> 24;
  }

  @inline keyOf(index: u32): usize {
    const entry = this.entryAt(index);
    return load<u32>(entry, 12) & LONG ? load<usize>(entry, 8) : entry;
  }

  /** The number of a key, or -1. */
  @inline find(address: usize, length: u32, caseBit: u8): i32 {
    if (length > LONGEST_SHORT_KEY) return this.findLong(address, length, caseBit);
    const entry = shortEntry(address, length, caseBit);
    const hash = hashOf(this.digestOf(entry));
    let slot = this.firstSlot(hash);
    while (true) {
      const index = this.candidateAt(slot, hash);
      slot = this.nextSlot(slot);
      if (index < 0) return -1;
      if (index < MAX_ENTRIES && !v128.any_true(v128.xor(v128.load(this.entryAt(index)), entry))) return index;
    }
  }

  /** Adds a key that it lacks. */
  add(address: usize, length: u32, caseBit: u8, value: u64): u32 {
    const index = this.size++;
    const entry = this.entryAt(index);
    if (length > LONGEST_SHORT_KEY) {
      const copy = this.take(length);
      for (let at: u32 = 0; at < length; at += 16) v128.store(copy + at, loadKey(address + at, length - at, caseBit));
      store<u64>(entry, this.longDigestOf(copy, length, 0));
      store<usize>(entry, copy, 8);
      store<u32>(entry, length | LONG, 12);
    } else {
      v128.store(entry, shortEntry(address, length, caseBit));
    }
    store<u64>(this.valueAt(index), value);
    atomic.store<u32>(this.freeSlotFor(index), this.slotValueOf(index));
    return index;
  }

  /** The number of a key, which is added with a value of zero if it is new. */
  intern(address: usize, length: u32, caseBit: u8): u32 {
    const index = this.find(address, length, caseBit);
    return index >= 0 ? index : this.add(address, length, caseBit, 0);
  }

  /** Some of the reserved bytes. */
  @inline take(bytes: u32): usize {
    this.arena += bytes;
    return this.arena - bytes;
  }

  @inline freeSlotFor(index: u32): usize {
    let slot = this.firstSlot(this.hashAt(index));
    while (load<u32>(this.slots + slot * 4)) slot = this.nextSlot(slot);
    return this.slots + slot * 4;
  }

  @inline slotValueOf(index: u32): u32 {
    return (this.hashAt(index) << NUMBER_BITS) | (index + 1);
  }

  /** NH, a universal hash: (x0 + s0)(x1 + s1) + (x2 + s2)(x3 + s3), over 32-bit words. */
  @inline private digestOf(bytes: v128): u64 {
    const sums = i32x4.add(bytes, this.secret);
    const low = u64(i64x2.extract_lane(sums, 0));
    const high = u64(i64x2.extract_lane(sums, 1));
    return u64(u32(low)) * (low >> 32) + u64(u32(high)) * (high >> 32);
  }

  private longDigestOf(address: usize, length: u32, caseBit: u8): u64 {
    let digest = u64(length);
    for (let at: u32 = 0; at < length; at += 16) {
      digest = mix(mix(digest + this.digestOf(loadKey(address + at, length - at, caseBit))));
    }
    return digest;
  }

  @inline private hashAt(index: u32): u32 {
    const entry = this.entryAt(index);
    return hashOf(load<u32>(entry, 12) & LONG ? load<u64>(entry) : this.digestOf(v128.load(entry)));
  }

  @inline private firstSlot(hash: u32): u32 {
    return hash >> (32 - this.slotBits);
  }

  @inline private nextSlot(slot: u32): u32 {
    return (slot + 1) & ((1 << this.slotBits) - 1);
  }

  /** A slot's entry; -1 if it is empty, and `MAX_ENTRIES` if its hash is another. */
  @inline private candidateAt(slot: u32, hash: u32): i32 {
    const held = atomic.load<u32>(this.slots + slot * 4);
    if (held === 0) return -1;
    return min<u32>((held ^ (hash << NUMBER_BITS)) - 1, MAX_ENTRIES);
  }

  private findLong(address: usize, length: u32, caseBit: u8): i32 {
    const hash = hashOf(this.longDigestOf(address, length, caseBit));
    let slot = this.firstSlot(hash);
    while (true) {
      const index = this.candidateAt(slot, hash);
      slot = this.nextSlot(slot);
      if (index < 0) return -1;
      if (index === MAX_ENTRIES || this.lengthOf(index) !== length) continue;
      const key = this.keyOf(index);
      let differences = i32x4.splat(0);
      for (let at: u32 = 0; at < length; at += 16) {
        const held = loadKey(key + at, length - at, 0);
        differences = v128.or(differences, v128.xor(held, loadKey(address + at, length - at, caseBit)));
      }
      if (!v128.any_true(differences)) return index;
    }
  }
}

/** An empty dictionary in an allocation of `DICTIONARY_BYTES`, with which its pages are freed. It needs `setSlots`. */
export function createDictionary(address: usize, secretLow: u64, secretHigh: u64): void {
  memory.fill(address, 0, PAGES);
  changetype<Dictionary>(address).secret = i64x2(secretLow, secretHigh);
}

export function dictionarySize(address: usize): u32 {
  return changetype<Dictionary>(address).size;
}

/** What its entries and long keys take. */
export function dictionaryBytes(address: usize): f64 {
  const dictionary = changetype<Dictionary>(address);
  return f64(dictionary.size) * (ENTRY_BYTES + VALUE_BYTES) + dictionary.arenaTotal;
}

function allocatePart(owner: usize, bytes: f64): usize {
  const address = allocateWith(owner, usize(bytes));
  if (!address) fail(Fault.OutOfMemory, bytes);
  return address;
}

/** Makes room for so many more entries, and for so many bytes of their keys. The slots are the caller's concern. */
export function reserveEntries(address: usize, entries: f64, bytes: f64): void {
  const dictionary = changetype<Dictionary>(address);
  const wanted = entries + dictionary.size;
  if (wanted > MAX_ENTRIES) fail(Fault.OutOfMemory, wanted * (ENTRY_BYTES + VALUE_BYTES));
  while (dictionary.pageCount * PAGE_ENTRIES < u32(wanted)) {
    const page = allocatePart(address, PAGE_ENTRIES * (ENTRY_BYTES + VALUE_BYTES));
    store<usize>(address + dictionary.pageCount++ * 4, page, PAGES);
  }
  if (bytes <= f64(dictionary.arenaEnd - dictionary.arena)) return;
  // Twice what is asked for, so that less is abandoned than is used.
  const room = max<f64>(2 * bytes, LEAST_ARENA_BYTES);
  dictionary.arena = allocatePart(address, room + 16);
  dictionary.arenaEnd = dictionary.arena + usize(room);
  dictionary.arenaTotal += room;
}

/** Gives it `2 ** bits` slots, which are zero. It finds only the entries that `placeEntries` has then placed. */
export function setSlots(address: usize, slots: usize, bits: u32): void {
  const dictionary = changetype<Dictionary>(address);
  dictionary.slots = slots;
  dictionary.slotBits = bits;
}

export function placeEntries(address: usize, from: u32, to: u32): void {
  const dictionary = changetype<Dictionary>(address);
  for (let index = from; index < to; index++) store<u32>(dictionary.freeSlotFor(index), dictionary.slotValueOf(index));
}

/** Those of the following entries in its page come next. */
export function valueAddress(address: usize, index: u32): usize {
  return changetype<Dictionary>(address).valueAt(index);
}

/** Adds each of `count` float64 to the count of the entry whose number is in the same place in `numbers`. */
export function addCounts(address: usize, numbers: usize, amounts: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    changetype<Dictionary>(address).count(load<u32>(numbers + index * 4), load<f64>(amounts + index * 8));
  }
}

/**
 * Replaces each of `count` u32 in `ends` with the number of a key, or -1. The keys lie end to end from `keys`, and
 * those u32 are their ends. With `adds`, a new key is added, in room that has been reserved.
 */
export function lookUpKeys(address: usize, keys: usize, ends: usize, count: u32, adds: bool): void {
  const dictionary = changetype<Dictionary>(address);
  for (let index: u32 = 0, start: u32 = 0; index < count; index++) {
    const length = load<u32>(ends + index * 4) - start;
    const key = keys + start;
    store<i32>(ends + index * 4, adds ? dictionary.intern(key, length, 0) : dictionary.find(key, length, 0));
    start += length;
  }
}

/**
 * The reverse of `lookUpKeys`: writes the keys of `count` numbers end to end, and replaces each number with its key's
 * end. Returns their bytes. With `keys` zero it only measures them.
 */
export function spellKeys(address: usize, numbers: usize, count: u32, keys: usize): f64 {
  const dictionary = changetype<Dictionary>(address);
  let end: u32 = 0;
  for (let at = numbers; at < numbers + count * 4; at += 4) {
    const index = load<u32>(at);
    const length = dictionary.lengthOf(index);
    end += length;
    if (!keys) continue;
    copyBytes(keys + end - length, dictionary.keyOf(index), length);
    store<u32>(at, end);
  }
  return end;
}
