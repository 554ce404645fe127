// Products at twice the speed, for rows whose terms are mostly small, as those of transformers are. Only the relaxed
// build has them.
//
// The relaxed dot product multiplies 16 pairs of bytes at once, and is the same on every host if one side has 7 bits.
// So each term is clamped to the 128 values around zero, and the few that this changes are put right afterwards.
// Its sums have 16 bits, and wrap. By Cauchy and Schwarz, a slice adds at most the norm of its terms times that of its
// weights, so the slices are cut into runs whose true sums must fit, and each run is added to the 32-bit sums.
import { scratch, scratchRecord } from "../heap/scratch";
import { loadBytes, zipHighWords, zipLowWords } from "./bytes";
import { addPairs, STRIP_ROWS, STRIP_STEP } from "./tile";
import { PANEL_COLUMNS, SLICE, Weights } from "./weights";

/** Below 2^15 by more than the rounding of the bounds. */
const MOST_IN_RUN: f32 = 32700;
/** It keeps that rounding small. */
const MOST_SLICES: u32 = 1024;
/** An outlier takes as long as about ten terms, so with more than this in each slice of a strip little would be gained. */
const OUTLIERS_IN_SLICE: u32 = 3;

/** A term that was clamped. */
@unmanaged
class Outlier {
  row: u32;
  place: u32;
  /** What is missing from it. */
  excess: i32;
}

// @inline
function addBytePairs(sums: v128, weights: v128, terms: v128): v128 {
  return i16x8.add(sums, i16x8.relaxed_dot_i8x16_i7x16_s(weights, terms));
}

// @inline
function addRun(to: usize, from: usize, first: v128, second: v128): void {
  v128.store(to, i32x4.add(v128.load(from), i32x4.extend_low_i16x8_s(first)));
  v128.store(to, i32x4.add(v128.load(from, 16), i32x4.extend_high_i16x8_s(first)), 16);
  v128.store(to, i32x4.add(v128.load(from, 32), i32x4.extend_low_i16x8_s(second)), 32);
  v128.store(to, i32x4.add(v128.load(from, 48), i32x4.extend_high_i16x8_s(second)), 48);
}

/** A strip in which each pair of 7-bit terms is written twice, where a wide one has two 16-bit terms. */
@unmanaged
export class NarrowStrip {
  weights: Weights;
  terms: usize;
  flip: i32;
  /** The unsigned byte that stands for zero, and the least that is kept as it is. */
  zero: i32;
  least: i32;
  /** The slice before which each run ends. */
  ends: usize;
  outliers: usize;
  outlierCount: u32;

  /** Takes in `count` rows that are `pitch` bytes apart. False if their terms are too large. */
  fill(rows: usize, pitch: usize, count: u32): bool {
    const slices = this.weights.paddedDepth / SLICE;
    const most = f32x4.splat(MOST_IN_RUN);
    const none = f32x4.splat(0);
    let bounds = none;
    let ends = this.ends;
    let length: u32 = 0;
    this.outlierCount = 0;
    for (let slice: u32 = 0; slice < slices; slice++, length++) {
      const a = this.fillSlice(slice, 0, rows);
      const b = this.fillSlice(slice, 1, rows + pitch);
      const c = this.fillSlice(slice, 2, rows + 2 * pitch);
      const d = this.fillSlice(slice, 3, rows + (count - 1) * pitch);
      const ab = i32x4.add(v128.shuffle<u32>(a, b, 0, 4, 1, 5), v128.shuffle<u32>(a, b, 2, 6, 3, 7));
      const cd = i32x4.add(v128.shuffle<u32>(c, d, 0, 4, 1, 5), v128.shuffle<u32>(c, d, 2, 6, 3, 7));
      const squares = i32x4.add(v128.shuffle<u64>(ab, cd, 0, 2), v128.shuffle<u64>(ab, cd, 1, 3));
      const norms = f32x4.sqrt(f32x4.convert_i32x4_s(squares));
      const added = f32x4.mul(norms, v128.load32_splat(this.weights.norms + slice * 4));
      if (this.outlierCount > OUTLIERS_IN_SLICE * slices) return false;
      bounds = f32x4.add(bounds, added);
      if (!v128.any_true(f32x4.gt(bounds, most)) && length < MOST_SLICES) continue;
      if (v128.any_true(f32x4.gt(added, most))) return false;
      store<u32>(ends, slice);
      ends += 4;
      bounds = added;
      length = 0;
    }
    store<u32>(ends, slices);
    return true;
  }

  /** Gives four numbers whose sum is that of the squares of the clamped terms. */
  @inline private fillSlice(slice: u32, row: u32, from: usize): v128 {
    const place = slice * SLICE;
    const given = loadBytes(from + place, this.weights.depth - place, u8(this.zero ^ this.flip));
    const bytes = v128.xor(given, i8x16.splat(i8(this.flip)));
    const least = i8x16.splat(i8(this.least));
    const terms = i8x16.min_u(i8x16.sub_sat_u(bytes, least), i8x16.splat(127));
    const to = this.terms + slice * 2 * STRIP_STEP + row * 16;
    v128.store(to, zipLowWords(terms, terms));
    v128.store(to, zipHighWords(terms, terms), STRIP_STEP);
    const kept = i8x16.add(terms, least);
    for (let lanes = i8x16.bitmask(i8x16.eq(kept, bytes)) ^ 0xffff; lanes; lanes &= lanes - 1) {
      const outlier = this.outlierAt(this.outlierCount++);
      outlier.row = row;
      outlier.place = place + ctz(lanes);
      const above = (i32(load<u8>(from + outlier.place)) ^ this.flip) - this.least;
      outlier.excess = above < 0 ? above : above - 127;
    }
    const sizes = i8x16.abs(i8x16.sub(kept, i8x16.splat(i8(this.zero))));
    return i32x4.extadd_pairwise_i16x8_s(i16x8.relaxed_dot_i8x16_i7x16_s(sizes, sizes));
  }

  @inline private outlierAt(index: u32): Outlier {
    return changetype<Outlier>(this.outliers + index * offsetof<Outlier>());
  }

  /** As `multiplyStrip`, for the panels from `column` on. Their count is made even. */
  multiply(column: u32, panels: u32, starts: usize, sums: usize, pitch: usize): void {
    for (let left: u32 = 0; left < panels * PANEL_COLUMNS; left += 2 * PANEL_COLUMNS) {
      this.multiplyTile(column + left, starts + left * 4, sums + left * 4, pitch);
    }
    const panelBytes = this.weights.panelBytes;
    for (let index: u32 = 0; index < this.outlierCount; index++) {
      const outlier = this.outlierAt(index);
      const terms = i32x4.splat((outlier.excess & 0xffff) << (16 * (outlier.place & 1)));
      let at = this.weights.panelAt(column) + (outlier.place >> 1) * 16;
      for (let to = sums + outlier.row * pitch, end = to + panels * 32; to < end; to += 32, at += panelBytes) {
        v128.store(to, addPairs(v128.load(to), terms, v128.load8x8_s(at)));
        v128.store(to, addPairs(v128.load(to, 16), terms, v128.load8x8_s(at, 8)), 16);
      }
    }
  }

  private multiplyTile(column: u32, starts: usize, sums: usize, pitch: usize): void {
    const weights = this.weights;
    const slices = weights.paddedDepth / SLICE;
    const prefixes = weights.prefixesAt(column);
    const nextPrefixes = prefixes + weights.prefixBytes;
    // Every term is this much too large, so a run starts from minus that many times the sum of its weights.
    const shift = i16x8.splat(i16(this.least - this.zero));
    let a = this.terms;
    let at = weights.panelAt(column);
    let next = at + weights.panelBytes;
    let startsPitch: usize = 0;
    for (let ends = this.ends, start: u32 = 0; start < slices; ends += 4, starts = sums, startsPitch = pitch) {
      const end = load<u32>(ends);
      let first0 = i16x8.mul(shift, i16x8.sub(v128.load(prefixes + end * 16), v128.load(prefixes + start * 16)));
      let second0 = i16x8.mul(
        shift,
        i16x8.sub(v128.load(nextPrefixes + end * 16), v128.load(nextPrefixes + start * 16)),
      );
      let first1 = first0;
      let second1 = second0;
      let first2 = first0;
      let second2 = second0;
      let first3 = first0;
      let second3 = second0;
      const stop = at + (end - start) * SLICE * PANEL_COLUMNS;
      do {
        let first = v128.load(at, 0);
        let second = v128.load(next, 0);
        let terms = v128.load32_splat(a, 0);
        first0 = addBytePairs(first0, first, terms);
        second0 = addBytePairs(second0, second, terms);
        terms = v128.load32_splat(a, 16);
        first1 = addBytePairs(first1, first, terms);
        second1 = addBytePairs(second1, second, terms);
        terms = v128.load32_splat(a, 32);
        first2 = addBytePairs(first2, first, terms);
        second2 = addBytePairs(second2, second, terms);
        terms = v128.load32_splat(a, 48);
        first3 = addBytePairs(first3, first, terms);
        second3 = addBytePairs(second3, second, terms);

        first = v128.load(at, 16);
        second = v128.load(next, 16);
        terms = v128.load32_splat(a, 4);
        first0 = addBytePairs(first0, first, terms);
        second0 = addBytePairs(second0, second, terms);
        terms = v128.load32_splat(a, 20);
        first1 = addBytePairs(first1, first, terms);
        second1 = addBytePairs(second1, second, terms);
        terms = v128.load32_splat(a, 36);
        first2 = addBytePairs(first2, first, terms);
        second2 = addBytePairs(second2, second, terms);
        terms = v128.load32_splat(a, 52);
        first3 = addBytePairs(first3, first, terms);
        second3 = addBytePairs(second3, second, terms);

        first = v128.load(at, 32);
        second = v128.load(next, 32);
        terms = v128.load32_splat(a, 8);
        first0 = addBytePairs(first0, first, terms);
        second0 = addBytePairs(second0, second, terms);
        terms = v128.load32_splat(a, 24);
        first1 = addBytePairs(first1, first, terms);
        second1 = addBytePairs(second1, second, terms);
        terms = v128.load32_splat(a, 40);
        first2 = addBytePairs(first2, first, terms);
        second2 = addBytePairs(second2, second, terms);
        terms = v128.load32_splat(a, 56);
        first3 = addBytePairs(first3, first, terms);
        second3 = addBytePairs(second3, second, terms);

        first = v128.load(at, 48);
        second = v128.load(next, 48);
        terms = v128.load32_splat(a, 12);
        first0 = addBytePairs(first0, first, terms);
        second0 = addBytePairs(second0, second, terms);
        terms = v128.load32_splat(a, 28);
        first1 = addBytePairs(first1, first, terms);
        second1 = addBytePairs(second1, second, terms);
        terms = v128.load32_splat(a, 44);
        first2 = addBytePairs(first2, first, terms);
        second2 = addBytePairs(second2, second, terms);
        terms = v128.load32_splat(a, 60);
        first3 = addBytePairs(first3, first, terms);
        second3 = addBytePairs(second3, second, terms);
        a += STRIP_STEP;
        at += 64;
        next += 64;
      } while (at !== stop);
      addRun(sums, starts, first0, second0);
      addRun(sums + pitch, starts + startsPitch, first1, second1);
      addRun(sums + 2 * pitch, starts + 2 * startsPitch, first2, second2);
      addRun(sums + 3 * pitch, starts + 3 * startsPitch, first3, second3);
      start = end;
    }
  }
}

/** A record in this thread's scratch, for bounded weights. `terms` has room for a strip. `zero` is unsigned. */
export function narrowStripOf(weights: Weights, terms: usize, zero: i32, flip: i32): NarrowStrip {
  const strip = scratchRecord<NarrowStrip>();
  const slices = weights.paddedDepth / SLICE;
  strip.weights = weights;
  strip.terms = terms;
  strip.flip = flip;
  strip.zero = zero;
  strip.least = min(max(zero - 64, 0), 128);
  strip.ends = scratch(slices * 4);
  strip.outliers = scratch(u64(OUTLIERS_IN_SLICE * slices + STRIP_ROWS * SLICE) * offsetof<Outlier>());
  return strip;
}
