// Copies in which the source runs down the columns that the destination runs across.
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { copyBytes } from "./run";

const LINE_BYTES: u32 = 64;
/** Rows at a multiple of this pitch compete for a few sets of the cache. */
const CONFLICTING_PITCH: isize = 1024;
/** A staged patch, which is this much of each line of the source and of the destination. */
const STAGED_ROWS: u32 = 64;
const STAGED_ROW_BYTES: u32 = 256;

/** Transposes one 4×4 block. `to` and `from` are its corners; a pitch is the bytes from one packed line to the next. */
// @inline
function transposeBlock<T>(to: usize, toPitch: isize, from: usize, fromPitch: isize): void {
  const from1 = from + fromPitch;
  const from2 = from1 + fromPitch;
  const from3 = from2 + fromPitch;
  const to1 = to + toPitch;
  const to2 = to1 + toPitch;
  const to3 = to2 + toPitch;
  if (sizeof<T>() === 8) {
    transposePairs(to, to1, v128.load(from), v128.load(from1));
    transposePairs(to + 16, to1 + 16, v128.load(from2), v128.load(from3));
    transposePairs(to2, to3, v128.load(from, 16), v128.load(from1, 16));
    transposePairs(to2 + 16, to3 + 16, v128.load(from2, 16), v128.load(from3, 16));
  } else if (sizeof<T>() === 4) {
    const a = v128.load(from);
    const b = v128.load(from1);
    const c = v128.load(from2);
    const d = v128.load(from3);
    transposePairs(to, to1, v128.shuffle<u32>(a, b, 0, 4, 1, 5), v128.shuffle<u32>(c, d, 0, 4, 1, 5));
    transposePairs(to2, to3, v128.shuffle<u32>(a, b, 2, 6, 3, 7), v128.shuffle<u32>(c, d, 2, 6, 3, 7));
  } else if (sizeof<T>() === 2) {
    const ab = v128.shuffle<u16>(v128.load64_zero(from), v128.load64_zero(from1), 0, 8, 1, 9, 2, 10, 3, 11);
    const cd = v128.shuffle<u16>(v128.load64_zero(from2), v128.load64_zero(from3), 0, 8, 1, 9, 2, 10, 3, 11);
    const upper = v128.shuffle<u32>(ab, cd, 0, 4, 1, 5);
    const lower = v128.shuffle<u32>(ab, cd, 2, 6, 3, 7);
    v128.store64_lane(to, upper, 0);
    v128.store64_lane(to1, upper, 1);
    v128.store64_lane(to2, lower, 0);
    v128.store64_lane(to3, lower, 1);
  } else {
    const lines = i32x4(load<i32>(from), load<i32>(from1), load<i32>(from2), load<i32>(from3));
    const block = i8x16.shuffle(lines, lines, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    v128.store32_lane(to, block, 0);
    v128.store32_lane(to1, block, 1);
    v128.store32_lane(to2, block, 2);
    v128.store32_lane(to3, block, 3);
  }
}

// @inline
function transposePairs(first: usize, second: usize, a: v128, b: v128): void {
  v128.store(first, v128.shuffle<u64>(a, b, 0, 2));
  v128.store(second, v128.shuffle<u64>(a, b, 1, 3));
}

/** Takes `band` rows at a time. */
function transposeAs<T>(
  band: u32,
  rows: u32,
  columns: u32,
  to: usize,
  toPitch: isize,
  from: usize,
  fromPitch: isize,
): void {
  const width = sizeof<T>();
  for (let top: u32 = 0; top < rows; top += band) {
    const bottom = min(top + band, rows);
    for (let column: u32 = 0; column < columns; column += 4) {
      for (let row = top; row < bottom; row += 4) {
        transposeBlock<T>(
          to + row * toPitch + column * width,
          toPitch,
          from + column * fromPitch + row * width,
          fromPitch,
        );
      }
    }
  }
}

function transposeDirectly(
  width: usize,
  band: u32,
  rows: u32,
  columns: u32,
  to: usize,
  toPitch: isize,
  from: usize,
  fromPitch: isize,
): void {
  if (width === 8) transposeAs<u64>(band, rows, columns, to, toPitch, from, fromPitch);
  else if (width === 4) transposeAs<u32>(band, rows, columns, to, toPitch, from, fromPitch);
  else if (width === 2) transposeAs<u16>(band, rows, columns, to, toPitch, from, fromPitch);
  else transposeAs<u8>(band, rows, columns, to, toPitch, from, fromPitch);
}

/**
 * `to[row][column] = from[column][row]` for elements of `width` bytes, packed along the last index on both sides.
 * `rows` and `columns` are multiples of four: the edges are the caller's. The two are apart.
 */
export function transposeBlocks(
  width: usize,
  rows: u32,
  columns: u32,
  to: usize,
  toPitch: isize,
  from: usize,
  fromPitch: isize,
): void {
  if (toPitch % CONFLICTING_PITCH !== 0) {
    // A band uses up each source cache line at once: at a power-of-two pitch it would be evicted before a second pass.
    transposeDirectly(width, LINE_BYTES / u32(width), rows, columns, to, toPitch, from, fromPitch);
    return;
  }
  // The lines of a band would evict each other half written. So a patch is staged, reading the source a few lines at a
  // time, and is then written a row at a time.
  const mark = scratchMark();
  const pitch = STAGED_ROW_BYTES + LINE_BYTES;
  const staged = scratch(STAGED_ROWS * pitch);
  const widest = STAGED_ROW_BYTES / u32(width);
  for (let top: u32 = 0; top < rows; top += STAGED_ROWS) {
    const height = min(STAGED_ROWS, rows - top);
    for (let left: u32 = 0; left < columns; left += widest) {
      const across = min(widest, columns - left);
      transposeDirectly(width, height, height, across, staged, pitch, from + left * fromPitch + top * width, fromPitch);
      for (let row: u32 = 0; row < height; row++) {
        copyBytes(to + (top + row) * toPitch + left * width, staged + row * pitch, across * width);
      }
    }
  }
  releaseScratch(mark);
}
