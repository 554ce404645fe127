// The micro-kernel of every matrix product.
import { multiplyAdd, relaxedMultiplyAdd } from "../simd/lanes";

/** A tile of sums is this many rows of two vectors. With its operands it fills the vector registers of x64. */
export const TILE_ROWS: u32 = 4;
export const TILE_ROW_BYTES: u32 = 32;

// @inline
function addRow<T>(c: usize, low: v128, high: v128, beta: v128): void {
  v128.store(c, multiplyAdd<T>(beta, v128.load(c), low));
  v128.store(c, multiplyAdd<T>(beta, v128.load(c, 16), high), 16);
}

// @inline
function setRow(c: usize, low: v128, high: v128): void {
  v128.store(c, low);
  v128.store(c, high, 16);
}

/** A row of a tile at the edge of `c`, where only `bytes` of it may be left. */
// @inline
function storeEdge<T>(c: usize, bytes: usize, sums: v128, high: v128, keeps: bool, beta: v128): void {
  if (bytes >= 16) {
    v128.store(c, keeps ? multiplyAdd<T>(beta, v128.load(c), sums) : sums);
    sums = high;
    c += 16;
  }
  if (bytes >= 32) {
    v128.store(c, keeps ? multiplyAdd<T>(beta, v128.load(c), sums) : sums);
    return;
  }
  if (bytes & 8) {
    v128.store64_lane(c, keeps ? multiplyAdd<T>(beta, v128.load64_zero(c), sums) : sums, 0);
    sums = v128.shuffle<u64>(sums, sums, 1, 1);
    c += 8;
  }
  if (sizeof<T>() === 4 && bytes & 4) {
    v128.store32_lane(c, keeps ? multiplyAdd<T>(beta, v128.load32_zero(c), sums) : sums, 0);
  }
}

/**
 * `c = alpha a b + beta c` for a strip of 1 to `TILE_ROWS` rows, one tile after another. All is of type `T`.
 *
 * - `a` is `rows` by `depth` and `c` is `rows` by `columns`. Their rows are contiguous and a pitch in bytes apart.
 * - `b` is `depth` by `columns`, in panels as `packPanels` makes them, which start `panelStep` bytes apart.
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
  panelStep: usize,
  beta: T,
  c: usize,
  cPitch: isize,
): void {
  // A missing row repeats the one above, and its sums are dropped.
  const secondRow = rows > 1 ? aPitch : 0;
  const fourthRow = rows > 3 ? aPitch : 0;
  const tall = rows > 2;
  const scales = alpha !== 1;
  const keeps = beta !== 0;
  for (let bytes = columns * sizeof<T>(); ; bytes -= TILE_ROW_BYTES, b += panelStep, c += TILE_ROW_BYTES) {
    let low0 = i32x4.splat(0);
    let high0 = low0;
    let low1 = low0;
    let high1 = low0;
    let low2 = low0;
    let high2 = low0;
    let low3 = low0;
    let high3 = low0;
    let a0 = a;
    let a1 = a0 + secondRow;
    let a2 = a1 + aPitch;
    let a3 = a2 + fourthRow;

    // V8 does all the loads between two branches before any of the arithmetic. The branches inside this unrolled loop
    // therefore do more than skip work: they are what keeps the sums in registers.
    for (let at = b, terms = depth; ; at += 4 * TILE_ROW_BYTES, terms -= 4) {
      let low = v128.load(at);
      let high = v128.load(at, 16);
      let factor: v128;
      if (tall) {
        factor = v128.load_splat<T>(a2);
        low2 = relaxedMultiplyAdd<T>(factor, low, low2);
        high2 = relaxedMultiplyAdd<T>(factor, high, high2);
        factor = v128.load_splat<T>(a3);
        low3 = relaxedMultiplyAdd<T>(factor, low, low3);
        high3 = relaxedMultiplyAdd<T>(factor, high, high3);
      }
      factor = v128.load_splat<T>(a0);
      low0 = relaxedMultiplyAdd<T>(factor, low, low0);
      high0 = relaxedMultiplyAdd<T>(factor, high, high0);
      factor = v128.load_splat<T>(a1);
      low1 = relaxedMultiplyAdd<T>(factor, low, low1);
      high1 = relaxedMultiplyAdd<T>(factor, high, high1);
      if (terms === 1) break;

      low = v128.load(at, 32);
      high = v128.load(at, 48);
      if (tall) {
        factor = v128.load_splat<T>(a2, sizeof<T>());
        low2 = relaxedMultiplyAdd<T>(factor, low, low2);
        high2 = relaxedMultiplyAdd<T>(factor, high, high2);
        factor = v128.load_splat<T>(a3, sizeof<T>());
        low3 = relaxedMultiplyAdd<T>(factor, low, low3);
        high3 = relaxedMultiplyAdd<T>(factor, high, high3);
      }
      factor = v128.load_splat<T>(a0, sizeof<T>());
      low0 = relaxedMultiplyAdd<T>(factor, low, low0);
      high0 = relaxedMultiplyAdd<T>(factor, high, high0);
      factor = v128.load_splat<T>(a1, sizeof<T>());
      low1 = relaxedMultiplyAdd<T>(factor, low, low1);
      high1 = relaxedMultiplyAdd<T>(factor, high, high1);
      if (terms === 2) break;

      low = v128.load(at, 64);
      high = v128.load(at, 80);
      if (tall) {
        factor = v128.load_splat<T>(a2, 2 * sizeof<T>());
        low2 = relaxedMultiplyAdd<T>(factor, low, low2);
        high2 = relaxedMultiplyAdd<T>(factor, high, high2);
        factor = v128.load_splat<T>(a3, 2 * sizeof<T>());
        low3 = relaxedMultiplyAdd<T>(factor, low, low3);
        high3 = relaxedMultiplyAdd<T>(factor, high, high3);
      }
      factor = v128.load_splat<T>(a0, 2 * sizeof<T>());
      low0 = relaxedMultiplyAdd<T>(factor, low, low0);
      high0 = relaxedMultiplyAdd<T>(factor, high, high0);
      factor = v128.load_splat<T>(a1, 2 * sizeof<T>());
      low1 = relaxedMultiplyAdd<T>(factor, low, low1);
      high1 = relaxedMultiplyAdd<T>(factor, high, high1);
      if (terms === 3) break;

      low = v128.load(at, 96);
      high = v128.load(at, 112);
      if (tall) {
        factor = v128.load_splat<T>(a2, 3 * sizeof<T>());
        low2 = relaxedMultiplyAdd<T>(factor, low, low2);
        high2 = relaxedMultiplyAdd<T>(factor, high, high2);
        factor = v128.load_splat<T>(a3, 3 * sizeof<T>());
        low3 = relaxedMultiplyAdd<T>(factor, low, low3);
        high3 = relaxedMultiplyAdd<T>(factor, high, high3);
      }
      factor = v128.load_splat<T>(a0, 3 * sizeof<T>());
      low0 = relaxedMultiplyAdd<T>(factor, low, low0);
      high0 = relaxedMultiplyAdd<T>(factor, high, high0);
      factor = v128.load_splat<T>(a1, 3 * sizeof<T>());
      low1 = relaxedMultiplyAdd<T>(factor, low, low1);
      high1 = relaxedMultiplyAdd<T>(factor, high, high1);
      if (terms === 4) break;
      a0 += 4 * sizeof<T>();
      a1 += 4 * sizeof<T>();
      a2 += 4 * sizeof<T>();
      a3 += 4 * sizeof<T>();
    }

    if (scales) {
      const factor = v128.splat<T>(alpha);
      low0 = v128.mul<T>(low0, factor);
      high0 = v128.mul<T>(high0, factor);
      low1 = v128.mul<T>(low1, factor);
      high1 = v128.mul<T>(high1, factor);
      low2 = v128.mul<T>(low2, factor);
      high2 = v128.mul<T>(high2, factor);
      low3 = v128.mul<T>(low3, factor);
      high3 = v128.mul<T>(high3, factor);
    }
    const weight = v128.splat<T>(beta);
    if (rows < TILE_ROWS || bytes < TILE_ROW_BYTES) {
      storeEdge<T>(c, bytes, low0, high0, keeps, weight);
      if (rows > 1) storeEdge<T>(c + cPitch, bytes, low1, high1, keeps, weight);
      if (rows > 2) storeEdge<T>(c + 2 * cPitch, bytes, low2, high2, keeps, weight);
      if (rows > 3) storeEdge<T>(c + 3 * cPitch, bytes, low3, high3, keeps, weight);
    } else if (keeps) {
      addRow<T>(c, low0, high0, weight);
      addRow<T>(c + cPitch, low1, high1, weight);
      addRow<T>(c + 2 * cPitch, low2, high2, weight);
      addRow<T>(c + 3 * cPitch, low3, high3, weight);
    } else {
      setRow(c, low0, high0);
      setRow(c + cPitch, low1, high1);
      setRow(c + 2 * cPitch, low2, high2);
      setRow(c + 3 * cPitch, low3, high3);
    }
    if (bytes <= TILE_ROW_BYTES) return;
  }
}
