// The micro-kernels of integer layers. One instruction multiplies pairs of 16-bit terms and adds each pair, so both
// operands keep neighbouring terms together.
import { loadBytes, zipHigh, zipLow } from "./bytes";
import { PANEL_COLUMNS } from "./weights";

/** A strip has eight 16-bit terms of each of this many rows in turn. */
export const STRIP_ROWS: u32 = 4;
/** From a row's eight terms to its next. */
export const STRIP_STEP: u32 = STRIP_ROWS * 16;

/** Writes one row of a strip, filled up with zeros to a multiple of 16 terms: `depth` bytes, each less `zero`. */
// @inline
export function widenRow(to: usize, from: usize, depth: u32, zero: i32, flip: i32): void {
  const flips = i8x16.splat(i8(flip));
  const zeros = i16x8.splat(i16(zero));
  const none = i32x4.splat(0);
  for (let at: u32 = 0; at < depth; at += 16, to += 2 * STRIP_STEP) {
    const bytes = v128.xor(loadBytes(from + at, depth - at, u8(zero ^ flip)), flips);
    v128.store(to, i16x8.sub(zipLow(bytes, none), zeros));
    v128.store(to, i16x8.sub(zipHigh(bytes, none), zeros), STRIP_STEP);
  }
}

// @inline
export function addPairs(sums: v128, terms: v128, weights: v128): v128 {
  return i32x4.add(sums, i32x4.dot_i16x8_s(terms, weights));
}

/**
 * Writes `STRIP_ROWS` rows of int32 sums, `pitch` bytes apart: `starts`, which has one for each column, plus the
 * products of `pairs` pairs of a strip's terms with `panels` panels, which start `panelStep` bytes apart. Weights are
 * `i8` or `i16`. Neither count is zero.
 */
export function multiplyStrip<T>(
  panels: u32,
  pairs: u32,
  strip: usize,
  weights: usize,
  panelStep: usize,
  starts: usize,
  sums: usize,
  pitch: usize,
): void {
  const isWide = sizeof<T>() === 2;
  for (; panels > 0; panels--, weights += panelStep, starts += PANEL_COLUMNS * 4, sums += PANEL_COLUMNS * 4) {
    let low0 = v128.load(starts);
    let high0 = v128.load(starts, 16);
    let low1 = low0;
    let high1 = high0;
    let low2 = low0;
    let high2 = high0;
    let low3 = low0;
    let high3 = high0;
    // As in the float micro-kernel, the branches keep V8 from loading more at once than the registers hold.
    for (let a = strip, at = weights, left = pairs; ; a += STRIP_STEP, at += 64 * sizeof<T>(), left -= 4) {
      let low = isWide ? v128.load(at, 0) : v128.load8x8_s(at, 0);
      let high = isWide ? v128.load(at, 16) : v128.load8x8_s(at, 8);
      let terms = v128.load32_splat(a, 0);
      low0 = addPairs(low0, terms, low);
      high0 = addPairs(high0, terms, high);
      terms = v128.load32_splat(a, 16);
      low1 = addPairs(low1, terms, low);
      high1 = addPairs(high1, terms, high);
      terms = v128.load32_splat(a, 32);
      low2 = addPairs(low2, terms, low);
      high2 = addPairs(high2, terms, high);
      terms = v128.load32_splat(a, 48);
      low3 = addPairs(low3, terms, low);
      high3 = addPairs(high3, terms, high);
      if (left === 1) break;

      low = isWide ? v128.load(at, 32) : v128.load8x8_s(at, 16);
      high = isWide ? v128.load(at, 48) : v128.load8x8_s(at, 24);
      terms = v128.load32_splat(a, 4);
      low0 = addPairs(low0, terms, low);
      high0 = addPairs(high0, terms, high);
      terms = v128.load32_splat(a, 20);
      low1 = addPairs(low1, terms, low);
      high1 = addPairs(high1, terms, high);
      terms = v128.load32_splat(a, 36);
      low2 = addPairs(low2, terms, low);
      high2 = addPairs(high2, terms, high);
      terms = v128.load32_splat(a, 52);
      low3 = addPairs(low3, terms, low);
      high3 = addPairs(high3, terms, high);
      if (left === 2) break;

      low = isWide ? v128.load(at, 64) : v128.load8x8_s(at, 32);
      high = isWide ? v128.load(at, 80) : v128.load8x8_s(at, 40);
      terms = v128.load32_splat(a, 8);
      low0 = addPairs(low0, terms, low);
      high0 = addPairs(high0, terms, high);
      terms = v128.load32_splat(a, 24);
      low1 = addPairs(low1, terms, low);
      high1 = addPairs(high1, terms, high);
      terms = v128.load32_splat(a, 40);
      low2 = addPairs(low2, terms, low);
      high2 = addPairs(high2, terms, high);
      terms = v128.load32_splat(a, 56);
      low3 = addPairs(low3, terms, low);
      high3 = addPairs(high3, terms, high);
      if (left === 3) break;

      low = isWide ? v128.load(at, 96) : v128.load8x8_s(at, 48);
      high = isWide ? v128.load(at, 112) : v128.load8x8_s(at, 56);
      terms = v128.load32_splat(a, 12);
      low0 = addPairs(low0, terms, low);
      high0 = addPairs(high0, terms, high);
      terms = v128.load32_splat(a, 28);
      low1 = addPairs(low1, terms, low);
      high1 = addPairs(high1, terms, high);
      terms = v128.load32_splat(a, 44);
      low2 = addPairs(low2, terms, low);
      high2 = addPairs(high2, terms, high);
      terms = v128.load32_splat(a, 60);
      low3 = addPairs(low3, terms, low);
      high3 = addPairs(high3, terms, high);
      if (left === 4) break;
    }
    v128.store(sums, low0);
    v128.store(sums, high0, 16);
    v128.store(sums + pitch, low1);
    v128.store(sums + pitch, high1, 16);
    v128.store(sums + 2 * pitch, low2);
    v128.store(sums + 2 * pitch, high2, 16);
    v128.store(sums + 3 * pitch, low3);
    v128.store(sums + 3 * pitch, high3, 16);
  }
}

/** The same for the one row of a strip that starts at `row`, and weights that are bytes. */
export function multiplyRow(
  panels: u32,
  pairs: u32,
  row: usize,
  weights: usize,
  panelStep: usize,
  starts: usize,
  sums: usize,
): void {
  for (; panels > 0; panels--, weights += panelStep, starts += PANEL_COLUMNS * 4, sums += PANEL_COLUMNS * 4) {
    let low = v128.load(starts);
    let high = v128.load(starts, 16);
    for (let a = row, at = weights, left = pairs; ; a += STRIP_STEP, at += 64, left -= 4) {
      let terms = v128.load32_splat(a, 0);
      low = addPairs(low, terms, v128.load8x8_s(at, 0));
      high = addPairs(high, terms, v128.load8x8_s(at, 8));
      if (left === 1) break;
      terms = v128.load32_splat(a, 4);
      low = addPairs(low, terms, v128.load8x8_s(at, 16));
      high = addPairs(high, terms, v128.load8x8_s(at, 24));
      if (left === 2) break;
      terms = v128.load32_splat(a, 8);
      low = addPairs(low, terms, v128.load8x8_s(at, 32));
      high = addPairs(high, terms, v128.load8x8_s(at, 40));
      if (left === 3) break;
      terms = v128.load32_splat(a, 12);
      low = addPairs(low, terms, v128.load8x8_s(at, 48));
      high = addPairs(high, terms, v128.load8x8_s(at, 56));
      if (left === 4) break;
    }
    v128.store(sums, low);
    v128.store(sums, high, 16);
  }
}
