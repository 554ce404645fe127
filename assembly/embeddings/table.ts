// A table as one thread uses it for a while: where each row is to be worked on, and getting it into the cache.
import { Setting } from "../abi/training";
import { writeableCopy } from "../averaging/proxy";
import { copyBytes } from "../copy/run";
import { scratch, scratchRecord } from "../heap/scratch";
import { mergeRow } from "./merge";
import { TrainingPlan } from "./plan";

const CACHE_LINE: usize = 64;
/** The most rows that are fetched together. */
const FETCHED_ROWS: u32 = 256;

/** Reads a byte of each of a row's cache lines but the first. */
// @inline
function touchAfterFirstLine(row: usize, bytes: usize): u32 {
  const last = row + bytes - 1;
  let seen: u32 = load<u8>(last);
  let at = row + CACHE_LINE;
  for (; at + 2 * CACHE_LINE < last; at += 3 * CACHE_LINE) {
    seen |= load<u8>(at) | load<u8>(at, CACHE_LINE) | load<u8>(at, 2 * CACHE_LINE);
  }
  for (; at < last; at += CACHE_LINE) seen |= load<u8>(at);
  return seen;
}

@unmanaged
export class Table {
  rows: usize;
  rowBytes: usize;
  /** The averaging proxy through which rows are written under `key`, or zero. */
  proxy: usize;
  key: u32;
  /** The hot rows are used so often that they stay in the cache. */
  firstHot: u32;
  hotCount: u32;
  /** Where the first hot row is worked on: in the table, or in a private copy. */
  hotRows: usize;
  /** Room for the addresses of `FETCHED_ROWS` rows. */
  fetched: usize;

  @inline private home(row: u32): usize {
    return this.rows + row * this.rowBytes;
  }

  setHotRows(first: u32, count: u32): void {
    this.firstHot = first;
    this.hotCount = count;
    this.hotRows = this.home(first);
  }

  /**
   * Threads without proxies would do little but take the hot rows from each other's caches. Each works on its own copy
   * for a while instead, which is followed by a second copy that stays as the rows began.
   */
  takeHotRows(): void {
    const bytes = this.hotCount * this.rowBytes;
    this.hotRows = scratch(u64(bytes) * 2);
    copyBytes(this.hotRows, this.home(this.firstHot), bytes);
    copyBytes(this.hotRows + bytes, this.hotRows, bytes);
  }

  putHotRowsBack(threads: u32): void {
    const bytes = this.hotCount * this.rowBytes;
    for (let at: usize = 0; at < bytes; at += this.rowBytes) {
      mergeRow(this.home(this.firstHot) + at, this.hotRows + at, this.hotRows + bytes + at, this.rowBytes, threads);
    }
  }

  /** Replaces each of `count` row numbers in a list with the address at which to work on that row. */
  locate(list: usize, count: u32): void {
    const end = list + count * 4;
    if (this.proxy) {
      for (; list < end; list += 4) store<usize>(list, writeableCopy(this.proxy, load<u32>(list), this.key));
      return;
    }
    const toHot = this.hotRows - this.home(this.firstHot);
    for (; list + 16 <= end; list += 16) {
      const rows = v128.load(list);
      const isHot = i32x4.lt_u(i32x4.sub(rows, i32x4.splat(this.firstHot)), i32x4.splat(this.hotCount));
      const homes = i32x4.add(i32x4.splat(this.rows), i32x4.mul(rows, i32x4.splat(this.rowBytes)));
      v128.store(list, i32x4.add(homes, v128.and(i32x4.splat(toHot), isHot)));
    }
    for (; list < end; list += 4) {
      const row = load<u32>(list);
      store<usize>(list, this.home(row) + toHot * u32(row - this.firstHot < this.hotCount));
    }
  }

  /** `locate`, for rows that are about to be used: it first brings them into the cache. */
  fetch(list: usize, count: u32): void {
    for (let first: u32 = 0; first < count; first += FETCHED_ROWS) {
      this.touch(list + first * 4, min(FETCHED_ROWS, count - first));
    }
    this.locate(list, count);
  }

  /**
   * Much of training's time goes in cache misses. WebAssembly cannot prefetch, but loads that nothing waits for miss
   * together, not one after another. Each row's first line goes first, so that their pages are looked up at once.
   */
  private touch(list: usize, count: u32): void {
    const first = this.fetched;
    const rows = this.rows;
    const rowBytes = this.rowBytes;
    const firstHot = this.firstHot;
    const hotCount = this.hotCount;
    let end = first;
    for (const listEnd = list + count * 4; list < listEnd; list += 4) {
      const row = load<u32>(list);
      store<usize>(end, rows + row * rowBytes);
      end += u32(row - firstHot >= hotCount) * 4;
    }
    let seen: u32 = 0;
    for (let at = first; at < end; at += 4) seen |= load<u8>(load<usize>(at));
    for (let at = first; at < end; at += 4) seen |= touchAfterFirstLine(load<usize>(at), rowBytes);
    // A compiler may drop loads whose values go nowhere.
    store<u32>(first, seen);
  }
}

/** In scratch, with no hot rows. `table` and `proxy` name the settings that hold its addresses. */
export function createTable(plan: TrainingPlan, table: u32, proxy: u32, key: u32): Table {
  const created = scratchRecord<Table>();
  created.rows = plan.get(table);
  created.rowBytes = plan.get(Setting.Dim) * 4;
  created.proxy = plan.get(proxy);
  created.key = key;
  created.fetched = scratch(FETCHED_ROWS * 4);
  created.setHotRows(0, 0);
  return created;
}
