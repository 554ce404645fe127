// Blocks of weights times rows that are rounded to bytes. The integer sums are exact, and the same in both builds.
//
// A row is rounded a step at a time: 32 terms, or 16 if the blocks are no multiple of that. A step's record is its
// scale, minus the sum of its integers, and then the integers, arranged for `dotNibbles`.
import { sumLanes } from "../blas/vector";
import { maximum, relaxedMultiplyAdd } from "../simd/lanes";
import { Blocks, LINE_BYTES, WORD_TERMS, zeroPointsOf } from "./blocks";

const LONG_STEP: u32 = 32;
const SHORT_STEP: u32 = 16;
const RECORD_HEADER: u32 = 8;
/** The relaxed build has a product of bytes. The plain one multiplies 16-bit lanes. */
const TERM_BYTES: u32 = ASC_FEATURE_RELAXED_SIMD ? 1 : 2;
const WORD_BYTES: u32 = WORD_TERMS * TERM_BYTES;

// @inline
function stepOf(blocks: Blocks): u32 {
  return blocks.size % LONG_STEP ? SHORT_STEP : LONG_STEP;
}

/** The bytes of one record. */
// @inline
export function recordBytes(blocks: Blocks): u32 {
  return RECORD_HEADER + stepOf(blocks) * TERM_BYTES;
}

/** The bytes of all the records of a row. */
export function byteRowBytes(blocks: Blocks): u32 {
  return blocks.count * (blocks.size / stepOf(blocks)) * recordBytes(blocks);
}

/** Eight 16-bit integers: first those that meet the low halves of a word's bytes, and then those for the high halves. */
// @inline
function storeTerms(to: usize, terms: v128): void {
  if (ASC_FEATURE_RELAXED_SIMD) {
    v128.store64_lane(to, i8x16.shuffle(terms, terms, 0, 4, 8, 12, 2, 6, 10, 14, 0, 0, 0, 0, 0, 0, 0, 0), 0);
  } else {
    const pairs = v128.shuffle<u16>(terms, terms, 0, 4, 2, 6, 1, 5, 3, 7);
    v128.store(to, i16x8.sub(pairs, i16x8.shl(i64x2.shl(pairs, 32), 8)));
  }
}

/**
 * Each 32-bit lane's four bytes, which are below 16, times four terms. In the relaxed build the result is two 16-bit
 * sums for each lane, and eight such can be added before they overflow.
 */
// @inline
function dotNibbles(nibbles: v128, terms: usize): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return i16x8.relaxed_dot_i8x16_i7x16_s(v128.load32_splat(terms), nibbles);
  // With bytes u and v as one lane, u a + v b = (u + 256 v) a + v (b - 256 a), and `storeTerms` wrote those factors.
  const whole = i32x4.dot_i16x8_s(nibbles, v128.load32_splat(terms));
  return i32x4.add(whole, i32x4.dot_i16x8_s(i16x8.shr_u(nibbles, 8), v128.load32_splat(terms + 4)));
}

// @inline
function addDots(a: v128, b: v128): v128 {
  return ASC_FEATURE_RELAXED_SIMD ? i16x8.add(a, b) : i32x4.add(a, b);
}

// @inline
function dotWord(low: v128, high: v128, record: usize, word: u32): v128 {
  const terms = record + (RECORD_HEADER + word * WORD_BYTES);
  return addDots(dotNibbles(low, terms), dotNibbles(high, terms + WORD_BYTES / 2));
}

/** Dividing, where a reciprocal could overflow. A step of zeros gives NaN, which becomes 0. */
// @inline
function rounded(x: v128, greatest: v128): v128 {
  return i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(f32x4.div(x, greatest), f32x4.splat(127))));
}

/** Writes the records of a row of whole blocks, `pitch` bytes apart. A step with a NaN or an infinity makes NaN. */
export function roundRow(blocks: Blocks, to: usize, pitch: usize, x: usize): void {
  const stepBytes: usize = 4 * stepOf(blocks);
  for (const end = x + 4 * blocks.count * blocks.size; x !== end; x += stepBytes, to += pitch) {
    // The bits of magnitudes are in the order of the magnitudes, with NaN last.
    let greatest = i32x4.splat(0);
    for (let at: usize = 0; at < stepBytes; at += 16) greatest = maximum<i32>(greatest, f32x4.abs(v128.load(x + at)));
    greatest = maximum<i32>(greatest, v128.shuffle<u32>(greatest, greatest, 2, 3, 0, 1));
    greatest = maximum<i32>(greatest, v128.shuffle<u32>(greatest, greatest, 1, 0, 3, 2));
    let sums = i32x4.splat(0);
    for (let at: usize = 0, terms = to + RECORD_HEADER; at < stepBytes; at += 32, terms += WORD_BYTES) {
      const first = rounded(v128.load(x + at), greatest);
      const second = rounded(v128.load(x + at, 16), greatest);
      sums = i32x4.add(sums, i32x4.add(first, second));
      storeTerms(terms, i16x8.narrow_i32x4_s(first, second));
    }
    store<f32>(to, f32x4.extract_lane(greatest, 0) / 127);
    store<f32>(to, f32(-sumLanes<i32>(sums)), 4);
  }
}

/** One step of four columns. Its weights stay in registers while the rows' records go by. */
// @inline
function sumStep(isLong: bool, words: usize, scales: v128, zeros: v128, record: usize, end: usize, sums: usize): void {
  const mask = i8x16.splat(15);
  const word0 = v128.load(words);
  const word1 = v128.load(words, LINE_BYTES);
  const word2 = isLong ? v128.load(words, 2 * LINE_BYTES) : word0;
  const word3 = isLong ? v128.load(words, 3 * LINE_BYTES) : word0;
  const low0 = v128.and(word0, mask);
  const high0 = v128.and(i16x8.shr_u(word0, 4), mask);
  const low1 = v128.and(word1, mask);
  const high1 = v128.and(i16x8.shr_u(word1, 4), mask);
  const low2 = v128.and(word2, mask);
  const high2 = v128.and(i16x8.shr_u(word2, 4), mask);
  const low3 = v128.and(word3, mask);
  const high3 = v128.and(i16x8.shr_u(word3, 4), mask);
  do {
    let dots = addDots(dotWord(low0, high0, record, 0), dotWord(low1, high1, record, 1));
    if (isLong) dots = addDots(dots, addDots(dotWord(low2, high2, record, 2), dotWord(low3, high3, record, 3)));
    if (ASC_FEATURE_RELAXED_SIMD) dots = i32x4.dot_i16x8_s(dots, i16x8.splat(1));
    // Σ (w - zero) a = Σ w a - zero Σ a
    const centred = relaxedMultiplyAdd<f32>(zeros, v128.load32_splat(record, 4), f32x4.convert_i32x4_s(dots));
    v128.store(sums, relaxedMultiplyAdd<f32>(centred, f32x4.mul(scales, v128.load32_splat(record)), v128.load(sums)));
    sums += LINE_BYTES;
    record += RECORD_HEADER + (isLong ? LONG_STEP : SHORT_STEP) * TERM_BYTES;
  } while (record !== end);
}

// @inline
function sumSteps(isLong: bool, blocks: Blocks, block: usize, rows: u32, records: usize, sums: usize): void {
  const kind = blocks.zeroPoints;
  const headerBytes = blocks.headerBytes;
  const planeBytes = blocks.planeBytes;
  const planes = blocks.planes;
  const pitch = rows * recordBytes(blocks);
  const stepBytes = ((isLong ? LONG_STEP : SHORT_STEP) / WORD_TERMS) * LINE_BYTES;
  for (let left = blocks.count * planes; left > 0; left--, block += planeBytes) {
    let record = records;
    for (let words = block + headerBytes; words !== block + planeBytes; words += stepBytes, record += pitch) {
      for (let offset: usize = 0; offset < LINE_BYTES; offset += 16) {
        const zeros = zeroPointsOf(kind, block, offset);
        sumStep(isLong, words + offset, v128.load(block + offset), zeros, record, record + pitch, sums + offset);
      }
    }
    if (planes === 1 || left & 1) records = record;
  }
}

/** Adds to `sums`, a line for each row, the rows times a panel. Each step has the records of all the rows together. */
export function sumByteRows(blocks: Blocks, panel: usize, rows: u32, records: usize, sums: usize): void {
  if (stepOf(blocks) === LONG_STEP) sumSteps(true, blocks, panel, rows, records, sums);
  else sumSteps(false, blocks, panel, rows, records, sums);
}
