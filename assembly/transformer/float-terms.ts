// Blocks of weights times rows of floats.
import { TILE_ROW_BYTES } from "../blas/kernel";
import { sumLanes } from "../blas/vector";
import { releaseScratch, scratchMark } from "../heap/scratch";
import { relaxedMultiplyAdd } from "../simd/lanes";
import { Blocks, LINE_BYTES, spareZeroPoints, WORD_TERMS, zeroPointsOf } from "./blocks";

/** A block's record is minus the sum of its terms, in a vector's room, and then the terms. */
const RECORD_HEADER: u32 = 16;

/** The bytes that `recordRow` writes. */
export function floatRowBytes(blocks: Blocks): u32 {
  return blocks.count * (RECORD_HEADER + 4 * blocks.size);
}

/** Writes the records of a row of whole blocks. */
export function recordRow(blocks: Blocks, to: usize, x: usize): void {
  const bytes: usize = 4 * blocks.size;
  for (let left = blocks.count; left > 0; left--, x += bytes, to += RECORD_HEADER + bytes) {
    let sums = f32x4.splat(0);
    for (let at: usize = 0; at < bytes; at += 16) {
      const terms = v128.load(x + at);
      sums = f32x4.add(sums, terms);
      v128.store(to + at, terms, RECORD_HEADER);
    }
    store<f32>(to, -sumLanes<f32>(sums));
  }
}

// @inline
function lowestOf(words: v128): v128 {
  return f32x4.convert_i32x4_s(v128.and(words, i32x4.splat(15)));
}

/** Σ scale (w - zero) x = scale (Σ w x - zero Σ x), for four columns. */
// @inline
function addBlock(dots: v128, scales: usize, zeros: usize, record: usize, sums: usize): void {
  const centred = relaxedMultiplyAdd<f32>(v128.load(zeros), v128.load32_splat(record), dots);
  v128.store(sums, relaxedMultiplyAdd<f32>(centred, v128.load(scales), v128.load(sums)));
}

/** Adds one row times a panel to the line at `sums`. */
export function sumFloatRow(blocks: Blocks, block: usize, record: usize, sums: usize): void {
  const mark = scratchMark();
  const spare = spareZeroPoints();
  const planeBytes = blocks.planeBytes;
  for (let left = blocks.count * blocks.planes; left > 0; left--, block += planeBytes) {
    let dots0 = f32x4.splat(0);
    let dots1 = dots0;
    let dots2 = dots0;
    let dots3 = dots0;
    let terms = record + RECORD_HEADER;
    for (let line = block + blocks.headerBytes; line !== block + planeBytes; line += LINE_BYTES) {
      let words0 = v128.load(line);
      let words1 = v128.load(line, 16);
      let words2 = v128.load(line, 32);
      let words3 = v128.load(line, 48);
      const end = terms + 4 * WORD_TERMS;
      do {
        const term = v128.load32_splat(terms);
        dots0 = relaxedMultiplyAdd<f32>(lowestOf(words0), term, dots0);
        dots1 = relaxedMultiplyAdd<f32>(lowestOf(words1), term, dots1);
        dots2 = relaxedMultiplyAdd<f32>(lowestOf(words2), term, dots2);
        dots3 = relaxedMultiplyAdd<f32>(lowestOf(words3), term, dots3);
        words0 = i32x4.shr_u(words0, 4);
        words1 = i32x4.shr_u(words1, 4);
        words2 = i32x4.shr_u(words2, 4);
        words3 = i32x4.shr_u(words3, 4);
        terms += 4;
      } while (terms !== end);
    }
    const zeros = zeroPointsOf(blocks.zeroPoints, block, spare);
    addBlock(dots0, block, zeros, record, sums);
    addBlock(dots1, block + 16, zeros + 16, record, sums + 16);
    addBlock(dots2, block + 32, zeros + 32, record, sums + 32);
    addBlock(dots3, block + 48, zeros + 48, record, sums + 48);
    if (blocks.planes === 1 || left & 1) record = terms;
  }
  releaseScratch(mark);
}

/**
 * Writes `depth` of a panel's rows, from `start` on, as two of the panels that `multiplyStrip` reads. Both numbers are
 * multiples of a word's terms.
 */
export function dequantizePanel(blocks: Blocks, panel: usize, start: u32, depth: u32, to: usize): void {
  const mark = scratchMark();
  const spare = spareZeroPoints();
  for (let row = start; row < start + depth; row += WORD_TERMS, to += WORD_TERMS * TILE_ROW_BYTES) {
    let block = panel + (row / blocks.size) * blocks.planes * blocks.planeBytes;
    const line = blocks.headerBytes + ((row % blocks.size) / WORD_TERMS) * LINE_BYTES;
    for (let plane: u32 = 0; plane < blocks.planes; plane++, block += blocks.planeBytes) {
      const zeroPoints = zeroPointsOf(blocks.zeroPoints, block, spare);
      for (let offset: usize = 0; offset < LINE_BYTES; offset += 16) {
        const scales = v128.load(block + offset);
        const zeros = v128.load(zeroPoints + offset);
        let words = v128.load(block + line + offset);
        let at = to + (offset / TILE_ROW_BYTES) * depth * TILE_ROW_BYTES + (offset % TILE_ROW_BYTES);
        for (const end = at + WORD_TERMS * TILE_ROW_BYTES; at !== end; at += TILE_ROW_BYTES) {
          const weights = f32x4.mul(f32x4.sub(lowestOf(words), zeros), scales);
          v128.store(at, plane ? f32x4.add(weights, v128.load(at)) : weights);
          words = i32x4.shr_u(words, 4);
        }
      }
    }
  }
  releaseScratch(mark);
}
