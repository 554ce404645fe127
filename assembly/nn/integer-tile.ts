// The micro-kernel of products of bytes, and the layouts that it reads. One instruction multiplies pairs of 16-bit
// terms and adds each pair, so both operands keep neighbouring terms together.
import { TILE_ROWS } from "../blas/kernel";
import { sumLanes } from "../blas/vector";

/** Columns in a tile, and in a panel of weights. */
export const TILE_COLUMNS: u32 = 8;
/** The depth is filled up with zeros to a multiple of this. */
export const DEPTH_UNIT: u32 = 4;

/** Up to eight bytes in the low half of a vector, followed by copies of `fill`. */
// @inline
function loadBytes(from: usize, count: u32, fill: u64): v128 {
  if (count >= 8) return v128.load64_zero(from);
  let bytes = fill;
  for (; count > 0; count--) bytes = (bytes << 8) | load<u8>(from + count - 1);
  return i64x2.splat(bytes);
}

/**
 * Writes a panel of `columns` columns: for each pair of rows, each column's two bytes. Unsigned ones are made signed by
 * taking 128 away. They stay bytes because widening them in the kernel costs less than loading twice as much.
 */
export function packPanel(depth: u32, columns: u32, signed: bool, to: usize, from: usize, pitch: usize): void {
  const flip = i8x16.splat(signed ? 0 : -128);
  for (let row: u32 = 0; row < depth || row % DEPTH_UNIT; row += 2, from += 2 * pitch, to += 2 * TILE_COLUMNS) {
    const upper = loadBytes(from, row < depth ? columns : 0, 0);
    const lower = loadBytes(from + pitch, row + 1 < depth ? columns : 0, 0);
    const pairs = v128.shuffle<u8>(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    v128.store(to, v128.xor(pairs, flip));
  }
}

/**
 * Writes one row of a strip, less its zero point, as 16-bit terms, and returns their sum. A strip has `DEPTH_UNIT` terms
 * of each of its `TILE_ROWS` rows in turn.
 */
export function widenRow(depth: u32, signed: bool, zero: i32, to: usize, from: usize): i32 {
  const step = TILE_ROWS * DEPTH_UNIT * 2;
  const zeros = i16x8.splat(i16(zero));
  const fill = i64x2.extract_lane(i8x16.splat(i8(zero)), 0);
  let sums = i32x4.splat(0);
  for (let at: u32 = 0; at < depth; at += 8, to += 2 * step) {
    const bytes = loadBytes(from + at, depth - at, fill);
    const terms = i16x8.sub(signed ? i16x8.extend_low_i8x16_s(bytes) : i16x8.extend_low_i8x16_u(bytes), zeros);
    sums = i32x4.add(sums, i32x4.extadd_pairwise_i16x8_s(terms));
    v128.store64_lane(to, terms, 0);
    if (at + DEPTH_UNIT < depth) v128.store64_lane(to + step, terms, 1);
  }
  return sumLanes<i32>(sums);
}

// @inline
function addPairs(sums: v128, factors: v128, weights: v128): v128 {
  return i32x4.add(sums, i32x4.dot_i16x8_s(factors, weights));
}

/**
 * Writes the int32 products of a strip with `panels` panels, as `TILE_ROWS` rows that are `pitch` bytes apart. `depth`
 * is a multiple of `DEPTH_UNIT`. Unless `tall`, only the first two rows are worked out.
 */
export function multiplyBytes(
  tall: bool,
  panels: u32,
  depth: u32,
  strip: usize,
  b: usize,
  c: usize,
  pitch: usize,
): void {
  for (; panels > 0; panels--, c += TILE_COLUMNS * 4) {
    let low0 = i32x4.splat(0);
    let high0 = low0;
    let low1 = low0;
    let high1 = low0;
    let low2 = low0;
    let high2 = low0;
    let low3 = low0;
    let high3 = low0;
    // As in the float micro-kernel, the branches keep V8 from loading more at once than the registers hold.
    for (let a = strip, end = b + depth * TILE_COLUMNS; ; ) {
      let low = v128.load8x8_s(b);
      let high = v128.load8x8_s(b, 8);
      let factors: v128;
      if (tall) {
        factors = v128.load32_splat(a, 16);
        low2 = addPairs(low2, factors, low);
        high2 = addPairs(high2, factors, high);
        factors = v128.load32_splat(a, 24);
        low3 = addPairs(low3, factors, low);
        high3 = addPairs(high3, factors, high);
      }
      factors = v128.load32_splat(a);
      low0 = addPairs(low0, factors, low);
      high0 = addPairs(high0, factors, high);
      factors = v128.load32_splat(a, 8);
      low1 = addPairs(low1, factors, low);
      high1 = addPairs(high1, factors, high);
      if (b === end) break;

      low = v128.load8x8_s(b, 16);
      high = v128.load8x8_s(b, 24);
      if (tall) {
        factors = v128.load32_splat(a, 20);
        low2 = addPairs(low2, factors, low);
        high2 = addPairs(high2, factors, high);
        factors = v128.load32_splat(a, 28);
        low3 = addPairs(low3, factors, low);
        high3 = addPairs(high3, factors, high);
      }
      factors = v128.load32_splat(a, 4);
      low0 = addPairs(low0, factors, low);
      high0 = addPairs(high0, factors, high);
      factors = v128.load32_splat(a, 12);
      low1 = addPairs(low1, factors, low);
      high1 = addPairs(high1, factors, high);
      a += 32;
      b += 32;
      if (b === end) break;
    }
    v128.store(c, low0);
    v128.store(c, high0, 16);
    v128.store(c + pitch, low1);
    v128.store(c + pitch, high1, 16);
    v128.store(c + 2 * pitch, low2);
    v128.store(c + 2 * pitch, high2, 16);
    v128.store(c + 3 * pitch, low3);
    v128.store(c + 3 * pitch, high3, 16);
  }
}
