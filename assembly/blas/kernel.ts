// The micro-kernel of every matrix product.
import { multiplyAdd } from "./vector";

/** A tile of sums is this many rows of two vectors. With its operands it fills the vector registers of x64. */
export const TILE_ROWS: u32 = 4;
export const TILE_ROW_BYTES: u32 = 32;

// @inline
function storeSums<T>(c: usize, bytes: usize, low: v128, high: v128, alpha: T, beta: T): void {
  low = v128.mul<T>(low, v128.splat<T>(alpha));
  high = v128.mul<T>(high, v128.splat<T>(alpha));
  if (bytes < TILE_ROW_BYTES) {
    storePartial<T>(c, bytes, low, high, beta);
    return;
  }
  if (beta !== 0) {
    low = multiplyAdd<T>(low, v128.splat<T>(beta), v128.load(c));
    high = multiplyAdd<T>(high, v128.splat<T>(beta), v128.load(c, 16));
  }
  v128.store(c, low);
  v128.store(c, high, 16);
}

// @inline
function storePartial<T>(c: usize, bytes: usize, sums: v128, high: v128, beta: T): void {
  const scale = v128.splat<T>(beta);
  if (bytes & 16) {
    v128.store(c, beta !== 0 ? multiplyAdd<T>(sums, scale, v128.load(c)) : sums);
    sums = high;
    c += 16;
  }
  if (bytes & 8) {
    v128.store64_lane(c, beta !== 0 ? multiplyAdd<T>(sums, scale, v128.load64_zero(c)) : sums, 0);
    sums = v128.shuffle<u64>(sums, sums, 1, 1);
    c += 8;
  }
  if (sizeof<T>() === 4 && bytes & 4) {
    v128.store32_lane(c, beta !== 0 ? multiplyAdd<T>(sums, scale, v128.load32_zero(c)) : sums, 0);
  }
}

/**
 * `c = alpha a b + beta c` for a strip of 1 to `TILE_ROWS` rows, one tile after another. All is of type `T`.
 *
 * - `a` is `rows` by `depth` and `c` is `rows` by `columns`. Their rows are contiguous and a pitch in bytes apart.
 * - `b` is `depth` by `columns`, in panels that start `panelStep` bytes apart. A panel's rows are `bPitch` apart, and all
 *   `TILE_ROW_BYTES` of each are read. `packPanels` makes such panels; a row-major matrix of whole tiles already is.
 * - `depth` is at least 1. Each sum adds its terms in order, so an element's bits do not depend on its place in a tile.
 * - With `beta` zero `c` is not read. Nothing outside `a` and `c` is touched. Any alignment; `c` is apart from the rest.
 *
 * The strip is still in the nearest cache on return, which is the moment to apply a bias or an activation to it.
 */
export function multiplyStrip<T>(
  rows: u32,
  columns: u32,
  depth: u32,
  alpha: T,
  a: usize,
  aPitch: isize,
  b: usize,
  bPitch: isize,
  panelStep: usize,
  beta: T,
  c: usize,
  cPitch: isize,
): void {
  const tall = rows > 2;
  for (let bytes = columns * sizeof<T>(); ; bytes -= TILE_ROW_BYTES, b += panelStep, c += TILE_ROW_BYTES) {
    // A missing row repeats the one above, and its sums are dropped.
    let a0 = a;
    let a1 = rows > 1 ? a0 + aPitch : a0;
    let a2 = a1 + aPitch;
    let a3 = rows > 3 ? a2 + aPitch : a2;
    let low0 = i32x4.splat(0);
    let high0 = low0;
    let low1 = low0;
    let high1 = low0;
    let low2 = low0;
    let high2 = low0;
    let low3 = low0;
    let high3 = low0;

    // V8 does all the loads between two branches before any of the arithmetic. The branches inside this unrolled loop
    // therefore do more than skip work: they are what keeps the sums in registers.
    for (let at = b, terms = depth; ; ) {
      let low = v128.load(at);
      let high = v128.load(at, 16);
      let factor: v128;
      if (tall) {
        factor = v128.load_splat<T>(a2);
        low2 = multiplyAdd<T>(low2, factor, low);
        high2 = multiplyAdd<T>(high2, factor, high);
        factor = v128.load_splat<T>(a3);
        low3 = multiplyAdd<T>(low3, factor, low);
        high3 = multiplyAdd<T>(high3, factor, high);
      }
      factor = v128.load_splat<T>(a0);
      low0 = multiplyAdd<T>(low0, factor, low);
      high0 = multiplyAdd<T>(high0, factor, high);
      factor = v128.load_splat<T>(a1);
      low1 = multiplyAdd<T>(low1, factor, low);
      high1 = multiplyAdd<T>(high1, factor, high);
      at += bPitch;
      if (--terms === 0) break;

      low = v128.load(at);
      high = v128.load(at, 16);
      if (tall) {
        factor = v128.load_splat<T>(a2, sizeof<T>());
        low2 = multiplyAdd<T>(low2, factor, low);
        high2 = multiplyAdd<T>(high2, factor, high);
        factor = v128.load_splat<T>(a3, sizeof<T>());
        low3 = multiplyAdd<T>(low3, factor, low);
        high3 = multiplyAdd<T>(high3, factor, high);
      }
      factor = v128.load_splat<T>(a0, sizeof<T>());
      low0 = multiplyAdd<T>(low0, factor, low);
      high0 = multiplyAdd<T>(high0, factor, high);
      factor = v128.load_splat<T>(a1, sizeof<T>());
      low1 = multiplyAdd<T>(low1, factor, low);
      high1 = multiplyAdd<T>(high1, factor, high);
      at += bPitch;
      if (--terms === 0) break;

      low = v128.load(at);
      high = v128.load(at, 16);
      if (tall) {
        factor = v128.load_splat<T>(a2, 2 * sizeof<T>());
        low2 = multiplyAdd<T>(low2, factor, low);
        high2 = multiplyAdd<T>(high2, factor, high);
        factor = v128.load_splat<T>(a3, 2 * sizeof<T>());
        low3 = multiplyAdd<T>(low3, factor, low);
        high3 = multiplyAdd<T>(high3, factor, high);
      }
      factor = v128.load_splat<T>(a0, 2 * sizeof<T>());
      low0 = multiplyAdd<T>(low0, factor, low);
      high0 = multiplyAdd<T>(high0, factor, high);
      factor = v128.load_splat<T>(a1, 2 * sizeof<T>());
      low1 = multiplyAdd<T>(low1, factor, low);
      high1 = multiplyAdd<T>(high1, factor, high);
      at += bPitch;
      if (--terms === 0) break;

      low = v128.load(at);
      high = v128.load(at, 16);
      if (tall) {
        factor = v128.load_splat<T>(a2, 3 * sizeof<T>());
        low2 = multiplyAdd<T>(low2, factor, low);
        high2 = multiplyAdd<T>(high2, factor, high);
        factor = v128.load_splat<T>(a3, 3 * sizeof<T>());
        low3 = multiplyAdd<T>(low3, factor, low);
        high3 = multiplyAdd<T>(high3, factor, high);
      }
      factor = v128.load_splat<T>(a0, 3 * sizeof<T>());
      low0 = multiplyAdd<T>(low0, factor, low);
      high0 = multiplyAdd<T>(high0, factor, high);
      factor = v128.load_splat<T>(a1, 3 * sizeof<T>());
      low1 = multiplyAdd<T>(low1, factor, low);
      high1 = multiplyAdd<T>(high1, factor, high);
      at += bPitch;
      if (--terms === 0) break;

      a0 += 4 * sizeof<T>();
      a1 += 4 * sizeof<T>();
      a2 += 4 * sizeof<T>();
      a3 += 4 * sizeof<T>();
    }
    storeSums<T>(c, bytes, low0, high0, alpha, beta);
    if (rows > 1) storeSums<T>(c + cPitch, bytes, low1, high1, alpha, beta);
    if (rows > 2) storeSums<T>(c + 2 * cPitch, bytes, low2, high2, alpha, beta);
    if (rows > 3) storeSums<T>(c + 3 * cPitch, bytes, low3, high3, alpha, beta);
    if (bytes <= TILE_ROW_BYTES) return;
  }
}
