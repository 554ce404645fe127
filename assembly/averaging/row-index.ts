// A hash table from row numbers to entries that is emptied in constant time, however large it has grown.
import { Fault } from "../abi/core";
import { allocateWith } from "../heap/allocator";
import { fail } from "../host";

@unmanaged
export class Entry {
  row: u32;
  /** The slot that points here. A slot counts only if its entry points back, so slots never need clearing. */
  slot: u32;
  /** The address of this entry's bytes, which outlasts every growth and emptying of the index. */
  payload: usize;
  /** For the index's user. */
  next: usize;
}

/** All zeros is an empty index. It is used by one thread at a time, and has a cache line to itself. */
@unmanaged
export class RowIndex {
  count: u32;
  /** Zero or a power of two. There are twice as many slots. */
  capacity: u32;
  entries: usize;
  slots: usize;

  @inline entry(index: u32): Entry {
    return changetype<Entry>(this.entries + index * offsetof<Entry>());
  }

  /** The entry that `slot` points to, or zero if the slot is free. */
  @inline private occupant(slot: u32): usize {
    const index = load<u32>(this.slots + slot * 4);
    return index < this.count && this.entry(index).slot === slot ? changetype<usize>(this.entry(index)) : 0;
  }

  /** The slot that has `row`, or else the free one where it belongs. */
  @inline private slotFor(row: u32): u32 {
    let slot = (row * 0x9e3779b1) >> clz(this.capacity);
    for (let entry = this.occupant(slot); entry && changetype<Entry>(entry).row !== row; entry = this.occupant(slot)) {
      slot = (slot + 1) & (this.capacity * 2 - 1);
    }
    return slot;
  }

  /** The entry of `row`, or zero. */
  @inline find(row: u32): usize {
    return this.count ? this.occupant(this.slotFor(row)) : 0;
  }

  /** The entry of `row`, added if there is none, which shows in `count`. There must be room for one more. */
  @inline findOrAdd(row: u32): Entry {
    const slot = this.slotFor(row);
    const found = this.occupant(slot);
    if (found) return changetype<Entry>(found);
    const entry = this.entry(this.count);
    entry.row = row;
    entry.slot = slot;
    store<u32>(this.slots + slot * 4, this.count++);
    return entry;
  }

  /** Makes room for `wanted` entries with `payloadBytes` each, in memory that lives as long as `owner`. */
  reserve(owner: usize, wanted: u32, payloadBytes: usize): void {
    if (wanted <= this.capacity) return;
    const capacity = u64(1) << (64 - clz(u64(wanted) - 1));
    const indexBytes = (capacity * (offsetof<Entry>() + 8) + 15) & ~15;
    const bytes = indexBytes + (capacity - this.capacity) * payloadBytes;
    const block = allocateWith(owner, usize(min<u64>(bytes, u32.MAX_VALUE)));
    if (!block) fail(Fault.OutOfMemory, f64(bytes));

    const known = this.capacity;
    memory.copy(block, this.entries, known * offsetof<Entry>());
    this.capacity = u32(capacity);
    this.entries = block;
    this.slots = block + this.capacity * offsetof<Entry>();
    for (let index = known; index < this.capacity; index++) {
      this.entry(index).payload = block + usize(indexBytes) + (index - known) * payloadBytes;
    }
    const count = this.count;
    for (this.count = 0; this.count < count; ) this.findOrAdd(this.entry(this.count).row);
  }
}

export const ROW_INDEX_BYTES: usize = 64;
