// Many rows at once: their mean, and adding to them all.
//
// Rows are `bytes` of packed `T` at any alignment, and `rows` lists the addresses of `count` of them, at least one.
import { addToColumn, loadColumn, storeColumn } from "./columns";

/** Eight vectors stay in registers while the rows go by. */
const TILE_BYTES: usize = 128;

// @inline
function averageColumn<T>(to: usize, rows: usize, end: usize, at: usize, share: v128, isWhole: bool): void {
  let sum = i32x4.splat(0);
  for (; rows < end; rows += 4) sum = v128.add<T>(sum, loadColumn<T>(load<usize>(rows) + at, isWhole));
  storeColumn<T>(to + at, v128.mul<T>(sum, share), isWhole);
}

/** `to` = (sum of the rows) * (1 / count), where `to` is apart from them. A division would cost as much as the sum. */
export function averageRows<T>(to: usize, rows: usize, count: u32, bytes: usize): void {
  const share = v128.splat<T>(<T>1 / <T>count);
  const end = rows + count * 4;
  let at: usize = 0;
  for (; at + TILE_BYTES <= bytes; at += TILE_BYTES) {
    const first = load<usize>(rows) + at;
    let s0 = v128.load(first);
    let s1 = v128.load(first, 16);
    let s2 = v128.load(first, 32);
    let s3 = v128.load(first, 48);
    let s4 = v128.load(first, 64);
    let s5 = v128.load(first, 80);
    let s6 = v128.load(first, 96);
    let s7 = v128.load(first, 112);
    for (let next = rows + 4; next < end; next += 4) {
      const row = load<usize>(next) + at;
      s0 = v128.add<T>(s0, v128.load(row));
      s1 = v128.add<T>(s1, v128.load(row, 16));
      s2 = v128.add<T>(s2, v128.load(row, 32));
      s3 = v128.add<T>(s3, v128.load(row, 48));
      s4 = v128.add<T>(s4, v128.load(row, 64));
      s5 = v128.add<T>(s5, v128.load(row, 80));
      s6 = v128.add<T>(s6, v128.load(row, 96));
      s7 = v128.add<T>(s7, v128.load(row, 112));
    }
    v128.store(to + at, v128.mul<T>(s0, share));
    v128.store(to + at, v128.mul<T>(s1, share), 16);
    v128.store(to + at, v128.mul<T>(s2, share), 32);
    v128.store(to + at, v128.mul<T>(s3, share), 48);
    v128.store(to + at, v128.mul<T>(s4, share), 64);
    v128.store(to + at, v128.mul<T>(s5, share), 80);
    v128.store(to + at, v128.mul<T>(s6, share), 96);
    v128.store(to + at, v128.mul<T>(s7, share), 112);
  }
  for (; at + 16 <= bytes; at += 16) averageColumn<T>(to, rows, end, at, share, true);
  for (; at < bytes; at += sizeof<T>()) averageColumn<T>(to, rows, end, at, share, false);
}

// @inline
function spreadColumn<T>(error: usize, rows: usize, end: usize, at: usize, isWhole: bool): void {
  const e = loadColumn<T>(error + at, isWhole);
  for (; rows < end; rows += 4) addToColumn<T>(load<usize>(rows) + at, e, isWhole);
}

/** Adds `error`, which is apart from the rows, to each of them as often as it is listed. */
export function addToRows<T>(error: usize, rows: usize, count: u32, bytes: usize): void {
  const end = rows + count * 4;
  let at: usize = 0;
  for (; at + TILE_BYTES <= bytes; at += TILE_BYTES) {
    const e0 = v128.load(error + at);
    const e1 = v128.load(error + at, 16);
    const e2 = v128.load(error + at, 32);
    const e3 = v128.load(error + at, 48);
    const e4 = v128.load(error + at, 64);
    const e5 = v128.load(error + at, 80);
    const e6 = v128.load(error + at, 96);
    const e7 = v128.load(error + at, 112);
    for (let next = rows; next < end; next += 4) {
      const row = load<usize>(next) + at;
      addToColumn<T>(row, e0, true);
      addToColumn<T>(row + 16, e1, true);
      addToColumn<T>(row + 32, e2, true);
      addToColumn<T>(row + 48, e3, true);
      addToColumn<T>(row + 64, e4, true);
      addToColumn<T>(row + 80, e5, true);
      addToColumn<T>(row + 96, e6, true);
      addToColumn<T>(row + 112, e7, true);
    }
  }
  for (; at + 16 <= bytes; at += 16) spreadColumn<T>(error, rows, end, at, true);
  for (; at < bytes; at += sizeof<T>()) spreadColumn<T>(error, rows, end, at, false);
}
