// Many short lines, sorted side by side: each lies down one lane, and a fixed network of exchanges has no branch to miss.
import { TypeCode } from "../abi/core";
import { copyMatrix } from "../copy/copy";
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { lessThan } from "../simd/lanes";
import { sortKeys } from "./radix";

/** The network's work for each key grows with the length, so longer lines are left to the radix sort. */
const NETWORK_LINE_BYTES: u32 = 2048;

/** Puts the lesser keys of two vectors in the first. */
// @inline
function exchange<K>(first: usize, second: usize): void {
  const a = v128.load(first);
  const b = v128.load(second);
  if (sizeof<K>() === 4) {
    v128.store(first, i32x4.min_u(a, b));
    v128.store(second, i32x4.max_u(a, b));
  } else {
    const change = v128.and(v128.xor(a, b), lessThan<u64>(b, a));
    v128.store(first, v128.xor(a, change));
    v128.store(second, v128.xor(b, change));
  }
}

/** Exchanges every other run of `run` bytes, from `keys` on, with what lies `gap` further, as far as `end`. */
// @inline
function exchangeRuns<K>(keys: usize, end: usize, run: usize, gap: usize): void {
  for (let start = keys; start + gap < end; start += 2 * run) {
    const stop = min(start + run, end - gap);
    let at = start;
    do {
      exchange<K>(at, at + gap);
      at += 16;
    } while (at !== stop);
  }
}

/** Batcher's merge exchange, down the columns of two or more rows. `pitch` is a whole number of vectors. */
function sortColumns<K>(keys: usize, rows: u32, pitch: usize): void {
  const half: usize = pitch << (31 - clz(rows - 1));
  const end = keys + rows * pitch;
  for (let run = half; run >= pitch; run >>= 1) {
    exchangeRuns<K>(keys, end, run, run);
    for (let reach = half; reach > run; reach >>= 1) exchangeRuns<K>(keys + run, end, run, reach - run);
  }
}

/** `sortKeys` for each of some packed lines. */
export function sortEachLine(
  width: u32,
  keys: usize,
  spare: usize,
  lines: u32,
  length: u32,
  first: u32,
  end: u32,
): void {
  const bytes = length * width;
  if (lines * width < 16 || length < 2 || bytes > NETWORK_LINE_BYTES) {
    for (let line: u32 = 0; line < lines; line++) sortKeys(width, keys + line * bytes, spare, length, first, end);
    return;
  }
  const mark = scratchMark();
  const type = width === 8 ? TypeCode.Uint64 : TypeCode.Uint32;
  const pitch = (lines * width + 15) & ~15;
  const columns = scratch(length * pitch);
  copyMatrix(length, lines, type, columns, pitch, width, type, keys, width, bytes);
  if (width === 8) sortColumns<u64>(columns, length, pitch);
  else sortColumns<u32>(columns, length, pitch);
  copyMatrix(lines, length, type, keys, bytes, width, type, columns, width, pitch);
  releaseScratch(mark);
}
