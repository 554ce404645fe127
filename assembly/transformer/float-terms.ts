// Blocks of weights times rows of floats.
import { TILE_ROW_BYTES } from "../blas/kernel";
import { sumLanes } from "../blas/vector";
import { relaxedMultiplyAdd } from "../simd/lanes";
import { Blocks, LINE_BYTES, WORD_TERMS, zeroPointsOf } from "./blocks";

/** A block's record is minus the sum of its terms, in a vector's room, and then the terms. */
const RECORD_HEADER: u32 = 16;

/** The bytes that `scaleRow` writes. */
export function floatRowBytes(blocks: Blocks): u32 {
  return blocks.count * (RECORD_HEADER + 4 * blocks.size);
}

/**
 * Writes the records of a row of whole blocks. `sumFloatRow` masks four weights out of half a word without shifting
 * them, which leaves them 1, 16, 256 and 4096 times too large, so their terms are made as much smaller.
 */
export function scaleRow(blocks: Blocks, to: usize, x: usize): void {
  const bytes: usize = 4 * blocks.size;
  for (let left = blocks.count; left > 0; left--, x += bytes, to += RECORD_HEADER + bytes) {
    let sums = f32x4.splat(0);
    for (let at: usize = 0; at < bytes; at += 16) {
      const terms = v128.load(x + at);
      sums = f32x4.add(sums, terms);
      v128.store(to + at, f32x4.mul(terms, f32x4(1, 1.0 / 16, 1.0 / 256, 1.0 / 4096)), RECORD_HEADER);
    }
    store<f32>(to, -sumLanes<f32>(sums));
  }
}

// @inline
function addMasked(words: v128, mask: v128, term: v128, sum: v128): v128 {
  return relaxedMultiplyAdd<f32>(f32x4.convert_i32x4_s(v128.and(words, mask)), term, sum);
}

/** Σ scale (w - zero) x = scale (Σ w x - zero Σ x) */
// @inline
function addBlock(blocks: Blocks, block: usize, offset: usize, dots: v128, record: usize, sums: usize): void {
  const zeros = zeroPointsOf(blocks.zeroPoints, block, offset);
  const centred = relaxedMultiplyAdd<f32>(zeros, v128.load32_splat(record), dots);
  v128.store(sums + offset, relaxedMultiplyAdd<f32>(centred, v128.load(block + offset), v128.load(sums + offset)));
}

/** Adds one row times a panel to the line at `sums`. */
export function sumFloatRow(blocks: Blocks, block: usize, record: usize, sums: usize): void {
  const headerBytes = blocks.headerBytes;
  const planeBytes = blocks.planeBytes;
  for (let left = blocks.count * blocks.planes; left > 0; left--, block += planeBytes) {
    let dots0 = f32x4.splat(0);
    let dots1 = dots0;
    let dots2 = dots0;
    let dots3 = dots0;
    let terms = record + RECORD_HEADER;
    for (let line = block + headerBytes; line !== block + planeBytes; line += LINE_BYTES) {
      let words0 = v128.load(line);
      let words1 = v128.load(line, 16);
      let words2 = v128.load(line, 32);
      let words3 = v128.load(line, 48);
      for (const end = terms + 4 * WORD_TERMS; ; ) {
        let mask = i32x4.splat(0xf);
        let term = v128.load32_splat(terms);
        dots0 = addMasked(words0, mask, term, dots0);
        dots1 = addMasked(words1, mask, term, dots1);
        dots2 = addMasked(words2, mask, term, dots2);
        dots3 = addMasked(words3, mask, term, dots3);
        mask = i32x4.shl(mask, 4);
        term = v128.load32_splat(terms, 4);
        dots0 = addMasked(words0, mask, term, dots0);
        dots1 = addMasked(words1, mask, term, dots1);
        dots2 = addMasked(words2, mask, term, dots2);
        dots3 = addMasked(words3, mask, term, dots3);
        mask = i32x4.shl(mask, 4);
        term = v128.load32_splat(terms, 8);
        dots0 = addMasked(words0, mask, term, dots0);
        dots1 = addMasked(words1, mask, term, dots1);
        dots2 = addMasked(words2, mask, term, dots2);
        dots3 = addMasked(words3, mask, term, dots3);
        mask = i32x4.shl(mask, 4);
        term = v128.load32_splat(terms, 12);
        dots0 = addMasked(words0, mask, term, dots0);
        dots1 = addMasked(words1, mask, term, dots1);
        dots2 = addMasked(words2, mask, term, dots2);
        dots3 = addMasked(words3, mask, term, dots3);
        terms += 16;
        if (terms === end) break;
        words0 = i32x4.shr_u(words0, 16);
        words1 = i32x4.shr_u(words1, 16);
        words2 = i32x4.shr_u(words2, 16);
        words3 = i32x4.shr_u(words3, 16);
      }
    }
    addBlock(blocks, block, 0, dots0, record, sums);
    addBlock(blocks, block, 16, dots1, record, sums);
    addBlock(blocks, block, 32, dots2, record, sums);
    addBlock(blocks, block, 48, dots3, record, sums);
    if (blocks.planes === 1 || left & 1) record = terms;
  }
}

/**
 * Writes `depth` of a panel's rows, from `start` on, as two of the panels that `multiplyStrip` reads. Both numbers are
 * multiples of a word's terms.
 */
export function dequantizePanel(blocks: Blocks, panel: usize, start: u32, depth: u32, to: usize): void {
  for (let row = start; row < start + depth; row += WORD_TERMS, to += WORD_TERMS * TILE_ROW_BYTES) {
    let block = panel + (row / blocks.size) * blocks.planes * blocks.planeBytes;
    const line = blocks.headerBytes + ((row % blocks.size) / WORD_TERMS) * LINE_BYTES;
    for (let plane: u32 = 0; plane < blocks.planes; plane++, block += blocks.planeBytes) {
      for (let offset: usize = 0; offset < LINE_BYTES; offset += 16) {
        const scales = v128.load(block + offset);
        const zeros = zeroPointsOf(blocks.zeroPoints, block, offset);
        let words = v128.load(block + line + offset);
        let at = to + (offset / TILE_ROW_BYTES) * depth * TILE_ROW_BYTES + (offset % TILE_ROW_BYTES);
        for (const end = at + WORD_TERMS * TILE_ROW_BYTES; at !== end; at += TILE_ROW_BYTES) {
          const weights = f32x4.mul(f32x4.sub(f32x4.convert_i32x4_s(v128.and(words, i32x4.splat(15))), zeros), scales);
          v128.store(at, plane ? f32x4.add(weights, v128.load(at)) : weights);
          words = i32x4.shr_u(words, 4);
        }
      }
    }
  }
}
