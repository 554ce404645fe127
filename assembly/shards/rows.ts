// A float32 row travels as `dim` int8 and a float32 scale, by which its largest element is 127 or -127. Tables and
// lists are packed, at any alignment and apart from each other. Nothing outside them is touched.
import { ProxyRecord, reserveCopies, writeableCopy } from "../averaging/proxy";

/** 1.5 * 2^23. A small float32 plus this is rounded to an integer, whose low byte is that of the sum's bits. */
const ROUNDER: f32 = 12582912;

/** The largest magnitude. Bits compare as magnitudes do, and put NaN above all. */
// @inline
function peakOf(row: usize, dim: u32): f32 {
  let peaks = i32x4.splat(0);
  let at: u32 = 0;
  for (; at + 4 <= dim; at += 4) peaks = i32x4.max_s(peaks, f32x4.abs(v128.load(row + at * 4)));
  peaks = i32x4.max_s(peaks, v128.shuffle<i32>(peaks, peaks, 2, 3, 0, 1));
  let peak = max(i32x4.extract_lane(peaks, 0), i32x4.extract_lane(peaks, 1));
  for (; at < dim; at++) peak = max(peak, reinterpret<i32>(abs(load<f32>(row + at * 4))));
  return reinterpret<f32>(peak);
}

/** Quantises `count` rows of `table`: those in the int32 list `rows`, or the first if that is zero. */
export function quantizeRows(to: usize, scales: usize, table: usize, rows: usize, count: u32, dim: u32): void {
  const rounder = f32x4.splat(ROUNDER);
  for (let index: u32 = 0; index < count; index++, to += dim) {
    const row = table + (rows ? load<u32>(rows + index * 4) : index) * dim * 4;
    const peak = peakOf(row, dim);
    const inverse: f32 = peak > 0 ? 127 / peak : 0;
    store<f32>(scales + index * 4, peak / 127);
    let at: u32 = 0;
    for (; at + 4 <= dim; at += 4) {
      const sums = f32x4.add(f32x4.mul(v128.load(row + at * 4), f32x4.splat(inverse)), rounder);
      v128.store32_lane(to + at, i8x16.shuffle(sums, sums, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12), 0);
    }
    for (; at < dim; at++) store<i8>(to + at, reinterpret<i32>(load<f32>(row + at * 4) * inverse + ROUNDER));
  }
}

// @inline
function addRow(row: usize, scale: f32, from: usize, dim: u32): void {
  let at: u32 = 0;
  for (; at + 4 <= dim; at += 4) {
    const wide = i32x4.extend_low_i16x8_s(i16x8.extend_low_i8x16_s(v128.load32_zero(from + at)));
    const change = f32x4.mul(f32x4.convert_i32x4_s(wide), f32x4.splat(scale));
    v128.store(row + at * 4, f32x4.add(v128.load(row + at * 4), change));
  }
  for (; at < dim; at++) store<f32>(row + at * 4, load<f32>(row + at * 4) + f32(load<i8>(from + at)) * scale);
}

/** Adds `sign` times each of `count` quantised rows to the first rows of `table`. */
export function addRows(table: usize, sign: f32, from: usize, scales: usize, count: u32, dim: u32): void {
  for (let index: u32 = 0; index < count; index++) {
    addRow(table + index * dim * 4, sign * load<f32>(scales + index * 4), from + index * dim, dim);
  }
}

/**
 * Adds each of `count` quantised rows to the key's copy of its row in the int32 list `rows`. The proxy's table is
 * float32, and has all those rows. It fails, if at all, before anything is added.
 */
export function addChanges(proxy: usize, key: u32, rows: usize, from: usize, scales: usize, count: u32): void {
  const dim = u32(changetype<ProxyRecord>(proxy).rowBytes / 4);
  reserveCopies(proxy, key, count);
  for (let index: u32 = 0; index < count; index++) {
    const copy = writeableCopy(proxy, load<u32>(rows + index * 4), key);
    addRow(copy, load<f32>(scales + index * 4), from + index * dim, dim);
  }
}
