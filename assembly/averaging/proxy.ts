// The averaging proxy: each key's private copies of the rows of a table that it has written.
// A key is used by one thread at a time; different keys need no lock between them.
import { Fault } from "../abi/core";
import { copyBytes, copyRun } from "../copy/run";
import { allocate } from "../heap/allocator";
import { fail } from "../host";
import { widthOfType } from "../simd/types";
import { Entry, ROW_INDEX_BYTES, RowIndex } from "./row-index";

/** A row of the table is `runs` strided runs, at offsets listed after this record's indexes. A copy is packed. */
@unmanaged
export class ProxyRecord {
  type: i32;
  table: usize;
  rowStride: isize;
  runs: u32;
  runLength: u32;
  runStride: isize;
  rowBytes: usize;
  /** Whether a row of the table is laid out as a copy is. */
  isPacked: bool;
  keys: u32;
  indexes: usize;

  /** The index of a key's copies. The one after the last key's is the collapse's own. */
  @inline index(key: u32): RowIndex {
    return changetype<RowIndex>(this.indexes + key * ROW_INDEX_BYTES);
  }

  @inline runOffsets(): usize {
    return this.indexes + (this.keys + 1) * ROW_INDEX_BYTES;
  }

  @inline original(row: u32): usize {
    return this.table + row * this.rowStride;
  }

  /** Copies a row of the table to packed elements of `type`. */
  readRow(row: u32, type: i32, to: usize): void {
    const width = widthOfType(type);
    for (let run: u32 = 0; run < this.runs; run++, to += this.runLength * width) {
      const from = this.original(row) + load<usize>(this.runOffsets() + run * 4);
      copyRun(this.runLength, type, to, width, this.type, from, this.runStride);
    }
  }

  /** The reverse of `readRow`. */
  writeRow(row: u32, type: i32, from: usize): void {
    const width = widthOfType(type);
    for (let run: u32 = 0; run < this.runs; run++, from += this.runLength * width) {
      const to = this.original(row) + load<usize>(this.runOffsets() + run * 4);
      copyRun(this.runLength, this.type, to, this.runStride, type, from, width);
    }
  }
}

/** A proxy with one owner; releasing it frees its copies too. Fill in `proxyRunOffsets` before any other use. */
export function createProxy(
  keys: u32,
  type: i32,
  table: usize,
  rowStride: isize,
  runs: u32,
  runLength: u32,
  runStride: isize,
): usize {
  const indexBytes = (keys + 1) * ROW_INDEX_BYTES;
  const bytes = u64(offsetof<ProxyRecord>() + ROW_INDEX_BYTES + indexBytes) + u64(runs) * 4;
  const address = allocate(usize(min<u64>(bytes, u32.MAX_VALUE)));
  if (!address) fail(Fault.OutOfMemory, f64(bytes));
  const proxy = changetype<ProxyRecord>(address);
  proxy.type = type;
  proxy.table = table;
  proxy.rowStride = rowStride;
  proxy.runs = runs;
  proxy.runLength = runLength;
  proxy.runStride = runStride;
  proxy.rowBytes = runs * runLength * widthOfType(type);
  proxy.isPacked = runs === 1 && runStride === isize(widthOfType(type));
  proxy.keys = keys;
  proxy.indexes = (address + offsetof<ProxyRecord>() + ROW_INDEX_BYTES - 1) & ~(ROW_INDEX_BYTES - 1);
  memory.fill(proxy.indexes, 0, indexBytes);
  return address;
}

/** Where the byte offset of each of a row's runs goes. */
export function proxyRunOffsets(address: usize): usize {
  return changetype<ProxyRecord>(address).runOffsets();
}

/** The address of a key's copy of a row, or zero if it has none. */
export function findCopy(address: usize, row: u32, key: u32): usize {
  const entry = changetype<ProxyRecord>(address).index(key).find(row);
  return entry ? changetype<Entry>(entry).payload : 0;
}

/** Makes sure that a key can take `more` copies without failing. */
export function reserveCopies(address: usize, key: u32, more: u32): void {
  const proxy = changetype<ProxyRecord>(address);
  const index = proxy.index(key);
  index.reserve(address, index.count + more, (proxy.rowBytes + 15) & ~15);
}

/** The address of a key's copy of a row, which is made if there is none. It is good until the next collapse. */
export function writeableCopy(address: usize, row: u32, key: u32): usize {
  const proxy = changetype<ProxyRecord>(address);
  const index = proxy.index(key);
  const count = index.count;
  if (count === index.capacity) {
    const existing = findCopy(address, row, key);
    if (existing) return existing;
    reserveCopies(address, key, 1);
  }
  const copy = index.findOrAdd(row).payload;
  if (index.count === count) return copy;
  if (proxy.isPacked) copyBytes(copy, proxy.original(row), proxy.rowBytes);
  else proxy.readRow(row, proxy.type, copy);
  return copy;
}

export function copyCount(address: usize, key: u32): u32 {
  return changetype<ProxyRecord>(address).index(key).count;
}

/** The row of a key's `ordinal`-th copy. */
export function copiedRow(address: usize, key: u32, ordinal: u32): u32 {
  return changetype<ProxyRecord>(address).index(key).entry(ordinal).row;
}
