// A matrix of weights that are quantized in blocks along its depth, laid out in the order in which products read it.
//
// A panel is 16 columns, one block after another. A block is 16 scales, then 16 zero points unless they are all 8, then
// lines of 16 words. A word holds eight successive weights of one column, the first in its lowest four bits. Each lane
// of a vector is thus a column, and no sum crosses lanes.
//
// Weights of 2 bits are widened to 4. One of 8 bits is `low + 16 high`, so its block is stored as two planes: blocks of
// 4 bits that meet the same terms, the second with 16 times the scale.
import { PANEL_COLUMNS, ZeroPoints } from "../abi/transformer";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";

export const WORD_TERMS: u32 = 8;
/** A 32-bit value for each column of a panel. */
export const LINE_BYTES: u32 = 4 * PANEL_COLUMNS;

@unmanaged
export class Blocks {
  address: usize;
  depth: u32;
  /** The weights of one column in a block: a multiple of 16. */
  size: u32;
  planes: u32;
  zeroPoints: ZeroPoints;

  /** Along the depth. The last may reach past it. */
  @inline get count(): u32 {
    return piecesOf(this.depth, this.size);
  }

  @inline get headerBytes(): u32 {
    return LINE_BYTES + this.zeroPoints * PANEL_COLUMNS;
  }

  @inline get planeBytes(): u32 {
    return this.headerBytes + (this.size / WORD_TERMS) * LINE_BYTES;
  }

  @inline get panelBytes(): u32 {
    return this.count * this.planes * this.planeBytes;
  }

  /** The first block of the panel that has `column`. */
  @inline panelOf(column: u32): usize {
    return this.address + (column / PANEL_COLUMNS) * this.panelBytes;
  }
}

/** A record in this thread's scratch. */
export function blocksAt(address: usize, depth: u32, size: u32, bits: u32, zeroPoints: ZeroPoints): Blocks {
  const blocks = scratchRecord<Blocks>();
  blocks.address = address;
  blocks.depth = depth;
  blocks.size = size;
  blocks.planes = bits > 4 ? 2 : 1;
  blocks.zeroPoints = zeroPoints;
  return blocks;
}

/** A line in this thread's scratch, for `zeroPointsOf`. */
export function spareZeroPoints(): usize {
  const line = scratch(LINE_BYTES);
  for (let at: usize = 0; at < LINE_BYTES; at += 16) v128.store(line + at, f32x4.splat(8));
  return line;
}

/** The address of a block's zero points as floats, which may be `spare`. */
// @inline
export function zeroPointsOf(kind: ZeroPoints, block: usize, spare: usize): usize {
  if (kind === ZeroPoints.Bytes) {
    const low = v128.load8x8_u(block, LINE_BYTES);
    const high = v128.load8x8_u(block, LINE_BYTES + 8);
    v128.store(spare, f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_u(low)));
    v128.store(spare, f32x4.convert_i32x4_s(i32x4.extend_high_i16x8_u(low)), 16);
    v128.store(spare, f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_u(high)), 32);
    v128.store(spare, f32x4.convert_i32x4_s(i32x4.extend_high_i16x8_u(high)), 48);
  }
  return kind === ZeroPoints.Floats ? block + LINE_BYTES : spare;
}

/** The bytes that `packBlocks` writes for each panel. */
export function bytesOfPanel(depth: u32, size: u32, bits: u32, zeroPoints: ZeroPoints): u32 {
  const mark = scratchMark();
  const bytes = blocksAt(0, depth, size, bits, zeroPoints).panelBytes;
  releaseScratch(mark);
  return bytes;
}

/** One plane of the eight weights at `from`. */
// @inline
function wordAt(from: usize, bits: u32, plane: u32): u32 {
  if (bits === 4) return load<u32>(from);
  if (bits === 2) {
    let spread = u32(load<u16>(from));
    spread = (spread | (spread << 8)) & 0x00ff00ff;
    spread = (spread | (spread << 4)) & 0x0f0f0f0f;
    return (spread | (spread << 2)) & 0x33333333;
  }
  let gathered = (load<u64>(from) >> (4 * plane)) & 0x0f0f0f0f_0f0f0f0f;
  gathered = (gathered | (gathered >> 4)) & 0x00ff00ff_00ff00ff;
  gathered = (gathered | (gathered >> 8)) & 0x0000ffff_0000ffff;
  return u32(gathered | (gathered >> 16));
}

/**
 * Packs weights of 2, 4 or 8 bits. Each source has a row for each column. `weights` has whole blocks, lowest bits first.
 * `scales` has a float for each block. `zeros` has a float for each block too if `zeroPoints` is `Floats`. If it is
 * `Bytes`, they are `bits` wide in rows of whole bytes, or `zeros` is zero for the middle of the range.
 */
export function packBlocks(
  depth: u32,
  columns: u32,
  size: u32,
  bits: u32,
  zeroPoints: ZeroPoints,
  to: usize,
  weights: usize,
  scales: usize,
  zeros: usize,
): void {
  const mark = scratchMark();
  const blocks = blocksAt(to, depth, size, bits, zeroPoints);
  const count = blocks.count;
  if (columns % PANEL_COLUMNS) memory.fill(blocks.panelOf(columns), 0, blocks.panelBytes);
  for (let column: u32 = 0; column < columns; column++) {
    const lane = column % PANEL_COLUMNS;
    let block = blocks.panelOf(column);
    for (let index: u32 = 0; index < count; index++, weights += (size / 8) * bits) {
      const place = 4 * (column * count + index);
      let zero: u32 = 1 << (bits - 1);
      if (zeros && zeroPoints === ZeroPoints.Bytes) {
        const byte = u32(load<u8>(zeros + column * piecesOf(count * bits, 8) + (index * bits) / 8));
        zero = (byte >> ((index * bits) % 8)) & ((1 << bits) - 1);
      }
      for (let plane: u32 = 0; plane < blocks.planes; plane++) {
        const factor: f32 = plane ? 16 : 1;
        store<f32>(block + 4 * lane, load<f32>(scales + place) * factor);
        if (zeroPoints === ZeroPoints.Bytes) store<u8>(block + lane, (zero >> (4 * plane)) & 15, LINE_BYTES);
        if (zeroPoints === ZeroPoints.Floats) {
          store<f32>(block + 4 * lane, plane + 1 < blocks.planes ? 0 : load<f32>(zeros + place) / factor, LINE_BYTES);
        }
        block += blocks.headerBytes;
        for (let word: u32 = 0; word < size / WORD_TERMS; word++, block += LINE_BYTES) {
          store<u32>(block + 4 * lane, wordAt(weights + word * bits, bits, plane));
        }
      }
    }
  }
  releaseScratch(mark);
}
