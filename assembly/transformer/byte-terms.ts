// Blocks of weights times rows that are rounded to bytes. The integer sums are exact, and the same in both builds.
//
// A row is rounded a step at a time: 32 terms, or 16 if the blocks are no multiple of that. A step's record is its
// scale, minus the sum of its integers, and then the integers, arranged for `operandOf`.
import { sumLanes } from "../blas/vector";
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { maximum, relaxedMultiplyAdd } from "../simd/lanes";
import { Blocks, LINE_BYTES, spareZeroPoints, WORD_TERMS, zeroPointsOf } from "./blocks";

const LONG_STEP: u32 = 32;
const SHORT_STEP: u32 = 16;
const RECORD_HEADER: u32 = 8;
/** The relaxed build has a product of bytes. The plain one multiplies 16-bit lanes. */
const TERM_BYTES: u32 = ASC_FEATURE_RELAXED_SIMD ? 1 : 2;
const WORD_BYTES: u32 = WORD_TERMS * TERM_BYTES;
/** A vector of words makes this many operands, each of which meets four bytes of terms. */
const OPERANDS: u32 = WORD_BYTES / 4;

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
    // Bytes u and v are one 16-bit lane, and u a + v b = (u + 256 v) a + v (b - 256 a).
    const pairs = v128.shuffle<u16>(terms, terms, 0, 4, 2, 6, 1, 5, 3, 7);
    v128.store(to, i16x8.sub(pairs, i16x8.shl(i64x2.shl(pairs, 32), 8)));
  }
}

/**
 * `dots` plus each 32-bit lane of an operand times the terms that every lane of `terms` has. In the relaxed build a lane
 * is two 16-bit sums, which have just room for a step.
 */
// @inline
function addDot(dots: v128, operand: v128, terms: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return i16x8.add(dots, i16x8.relaxed_dot_i8x16_i7x16_s(terms, operand));
  return i32x4.add(dots, i32x4.dot_i16x8_s(operand, terms));
}

/** One of the operands that words make: the low or the high halves of their bytes, and then, if plain, every other byte. */
// @inline
function operandOf(words: v128, index: u32): v128 {
  const nibbles = v128.and(index < OPERANDS / 2 ? words : i16x8.shr_u(words, 4), i8x16.splat(15));
  return ASC_FEATURE_RELAXED_SIMD || index % 2 === 0 ? nibbles : i16x8.shr_u(nibbles, 8);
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

/** Σ scale (w - zero) a = scale (Σ w a - zero Σ a), for four columns. */
// @inline
function scaled(dots: v128, scales: v128, zeros: v128, record: usize, sums: v128): v128 {
  const products = f32x4.convert_i32x4_s(ASC_FEATURE_RELAXED_SIMD ? i32x4.dot_i16x8_s(dots, i16x8.splat(1)) : dots);
  const centred = relaxedMultiplyAdd<f32>(zeros, v128.load32_splat(record, 4), products);
  return relaxedMultiplyAdd<f32>(centred, f32x4.mul(scales, v128.load32_splat(record)), sums);
}

// @inline
function addStep(a: v128, b: v128, c: v128, d: v128, block: usize, zeros: usize, record: usize, sums: usize): void {
  const first = scaled(a, v128.load(block), v128.load(zeros), record, v128.load(sums));
  const second = scaled(b, v128.load(block, 16), v128.load(zeros, 16), record, v128.load(sums, 16));
  const third = scaled(c, v128.load(block, 32), v128.load(zeros, 32), record, v128.load(sums, 32));
  const fourth = scaled(d, v128.load(block, 48), v128.load(zeros, 48), record, v128.load(sums, 48));
  v128.store(sums, first);
  v128.store(sums, second, 16);
  v128.store(sums, third, 32);
  v128.store(sums, fourth, 48);
}

// @inline
function addWord(dots: v128, words: v128, terms0: v128, terms1: v128, terms2: v128, terms3: v128): v128 {
  dots = addDot(addDot(dots, operandOf(words, 0), terms0), operandOf(words, 1), terms1);
  return OPERANDS === 2 ? dots : addDot(addDot(dots, operandOf(words, 2), terms2), operandOf(words, 3), terms3);
}

/** One step of one row, from the lines of words up to `end`. */
// @inline
function sumRow(line: usize, end: usize, block: usize, zeros: usize, record: usize, sums: usize): void {
  let a = i32x4.splat(0);
  let b = a;
  let c = a;
  let d = a;
  let terms = record + RECORD_HEADER;
  do {
    const terms0 = v128.load32_splat(terms);
    const terms1 = v128.load32_splat(terms, 4);
    const terms2 = OPERANDS > 2 ? v128.load32_splat(terms, 8) : terms0;
    const terms3 = OPERANDS > 2 ? v128.load32_splat(terms, 12) : terms0;
    a = addWord(a, v128.load(line), terms0, terms1, terms2, terms3);
    b = addWord(b, v128.load(line, 16), terms0, terms1, terms2, terms3);
    c = addWord(c, v128.load(line, 32), terms0, terms1, terms2, terms3);
    d = addWord(d, v128.load(line, 48), terms0, terms1, terms2, terms3);
    terms += WORD_BYTES;
    line += LINE_BYTES;
  } while (line !== end);
  addStep(a, b, c, d, block, zeros, record, sums);
}

/** Writes a line for each operand of the lines of words up to `end`. */
function spreadOperands(to: usize, line: usize, end: usize): void {
  for (; line !== end; line += LINE_BYTES, to += OPERANDS * LINE_BYTES) {
    for (let at: usize = 0; at < LINE_BYTES; at += 16) {
      const words = v128.load(line + at);
      v128.store(to + at, operandOf(words, 0));
      v128.store(to + at, operandOf(words, 1), LINE_BYTES);
      if (OPERANDS === 2) continue;
      v128.store(to + at, operandOf(words, 2), 2 * LINE_BYTES);
      v128.store(to + at, operandOf(words, 3), 3 * LINE_BYTES);
    }
  }
}

/** One step of pairs of rows, whose records have `bytes` each, from the lines that `spreadOperands` wrote. */
function sumPairs(
  pairs: u32,
  bytes: u32,
  operands: usize,
  block: usize,
  zeros: usize,
  upper: usize,
  sums: usize,
): void {
  for (; pairs > 0; pairs--, upper += 2 * bytes, sums += 2 * LINE_BYTES) {
    const lower = upper + bytes;
    let a0 = i32x4.splat(0);
    let b0 = a0;
    let c0 = a0;
    let d0 = a0;
    let a1 = a0;
    let b1 = a0;
    let c1 = a0;
    let d1 = a0;
    let line = operands;
    let terms = upper + RECORD_HEADER;
    do {
      const terms0 = v128.load32_splat(terms);
      const terms1 = v128.load32_splat(terms + bytes);
      let operand = v128.load(line);
      a0 = addDot(a0, operand, terms0);
      a1 = addDot(a1, operand, terms1);
      operand = v128.load(line, 16);
      b0 = addDot(b0, operand, terms0);
      b1 = addDot(b1, operand, terms1);
      operand = v128.load(line, 32);
      c0 = addDot(c0, operand, terms0);
      c1 = addDot(c1, operand, terms1);
      operand = v128.load(line, 48);
      d0 = addDot(d0, operand, terms0);
      d1 = addDot(d1, operand, terms1);
      terms += 4;
      line += LINE_BYTES;
    } while (terms !== lower);
    addStep(a0, b0, c0, d0, block, zeros, upper, sums);
    addStep(a1, b1, c1, d1, block, zeros, lower, sums + LINE_BYTES);
  }
}

/** Adds to `sums`, a line for each row, the rows times a panel. Each step has the records of all the rows together. */
export function sumByteRows(blocks: Blocks, block: usize, rows: u32, records: usize, sums: usize): void {
  const mark = scratchMark();
  const bytes = recordBytes(blocks);
  const stepBytes = (stepOf(blocks) / WORD_TERMS) * LINE_BYTES;
  const planeBytes = blocks.planeBytes;
  const spare = spareZeroPoints();
  const operands = scratch(OPERANDS * stepBytes);
  for (let left = blocks.count * blocks.planes; left > 0; left--, block += planeBytes) {
    const zeros = zeroPointsOf(blocks.zeroPoints, block, spare);
    let record = records;
    for (
      let line = block + blocks.headerBytes;
      line !== block + planeBytes;
      line += stepBytes, record += rows * bytes
    ) {
      if (rows & 1) sumRow(line, line + stepBytes, block, zeros, record, sums);
      if (rows === 1) continue;
      spreadOperands(operands, line, line + stepBytes);
      sumPairs(rows / 2, bytes, operands, block, zeros, record + (rows & 1) * bytes, sums + (rows & 1) * LINE_BYTES);
    }
    if (blocks.planes === 1 || left & 1) records = record;
  }
  releaseScratch(mark);
}
