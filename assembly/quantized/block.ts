// Some columns of an integer layer's weights, and the choice of a micro-kernel for each strip of rows that goes by.
import { scratch, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { roundUp } from "../jobs/work";
import { loadBytes } from "./bytes";
import { Job } from "./job";
import { NarrowStrip, narrowStripOf } from "./narrow";
import { multiplyRow, multiplyStrip, STRIP_ROWS, widenRow } from "./tile";
import { PANEL_COLUMNS, widenPanels } from "./weights";

/** A block of so many rows repays widening its weights beforehand, if there are no more of them than the next. */
const ROWS_TO_WIDEN: u32 = 40;
const MOST_WIDENED: u32 = 65536;

/** The narrow way is given up once so many more strips have been too large for it than not. */
const MOST_MISSES: i32 = 3;

/** Takes the weights' zero points out of a row of sums: each one times the total of the row's terms. */
function correctRow(job: Job, row: usize, column: u32, columns: u32, sums: usize): void {
  const depth = job.weights.depth;
  const flips = i8x16.splat(i8(job.flip));
  let lanes = i32x4.splat(0);
  for (let at: u32 = 0; at < depth; at += 16) {
    const bytes = v128.xor(loadBytes(row + at, depth - at, u8(job.flip)), flips);
    lanes = i32x4.add(lanes, i32x4.extadd_pairwise_i16x8_s(i16x8.extadd_pairwise_i8x16_u(bytes)));
  }
  lanes = i32x4.add(lanes, v128.shuffle<u64>(lanes, lanes, 1, 0));
  const totals = i32x4.splat(i32x4.extract_lane(lanes, 0) + i32x4.extract_lane(lanes, 1) - depth * job.zero);
  const zeros = job.weights.zeros + column * 4;
  for (let at: usize = 0; at < columns * 4; at += 16) {
    v128.store(sums + at, i32x4.sub(v128.load(sums + at), i32x4.mul(totals, v128.load(zeros + at))));
  }
}

@unmanaged
export class Block {
  job: Job;
  /** The first, among the weights' padded columns. */
  column: u32;
  columns: u32;
  /** How many bytes of a row may be read. */
  depth: u32;
  strip: usize;
  narrow: NarrowStrip | null;
  misses: i32;
  widens: bool;
  /** The widened weights, once they have been needed. */
  wide: usize;

  /** Writes the sums of `count` rows of bytes, in whole strips and in whole multiples of 16 columns at most. */
  multiply(count: u32, rows: usize, rowPitch: usize, sums: usize, pitch: usize): void {
    const job = this.job;
    for (
      let left = i32(count);
      left > 0;
      left -= STRIP_ROWS, rows += STRIP_ROWS * rowPitch, sums += STRIP_ROWS * pitch
    ) {
      const height = min<u32>(STRIP_ROWS, left);
      const isCentred = this.multiplyOneStrip(height, rows, rowPitch, sums, pitch);
      for (let row: u32 = 0; !isCentred && job.weights.hasZeros && row < height; row++) {
        correctRow(job, rows + row * rowPitch, this.column, this.columns, sums + row * pitch);
      }
    }
  }

  /** Gives whether the weights were less their zero points. */
  @inline private multiplyOneStrip(height: u32, rows: usize, rowPitch: usize, sums: usize, pitch: usize): bool {
    const job = this.job;
    const weights = job.weights;
    const panels = piecesOf(this.columns, PANEL_COLUMNS);
    const starts = job.starts + this.column * 4;
    const narrow = this.narrow;
    if (ASC_FEATURE_RELAXED_SIMD && narrow && height > 2 && this.misses < MOST_MISSES) {
      const fits = narrow.fill(rows, rowPitch, height);
      this.misses += fits ? -1 : 1;
      if (fits) {
        narrow.multiply(this.column, panels, starts, sums, pitch);
        return false;
      }
    }
    const strip = this.strip;
    const pairs = piecesOf(weights.depth, 2);
    const step = weights.panelBytes;
    for (let row: u32 = 0; row < height; row++)
      widenRow(strip + row * 16, rows + row * rowPitch, this.depth, job.zero, job.flip);
    if (height > 2 && this.widens) {
      if (!this.wide) this.wide = widenPanels(weights, this.column, panels);
      multiplyStrip<i16>(panels, pairs, strip, this.wide, 2 * step, starts, sums, pitch);
      return true;
    }
    const panel = weights.panelAt(this.column);
    if (height > 2) multiplyStrip<i8>(panels, pairs, strip, panel, step, starts, sums, pitch);
    for (let row: u32 = 0; height <= 2 && row < height; row++) {
      multiplyRow(panels, pairs, strip + row * 16, panel, step, starts, sums + row * pitch);
    }
    return false;
  }
}

/** A record in this thread's scratch, for a block that `rows` rows will go by. */
export function blockOf(job: Job, column: u32, columns: u32, rows: u32, depth: u32): Block {
  const block = scratchRecord<Block>();
  block.job = job;
  block.column = column;
  block.columns = columns;
  block.depth = depth;
  block.strip = scratch(u64(roundUp(depth, 16)) * 2 * STRIP_ROWS);
  block.narrow = null;
  if (ASC_FEATURE_RELAXED_SIMD && job.weights.isBounded) {
    block.narrow = narrowStripOf(job.weights, block.strip, job.zero, job.flip);
  }
  block.misses = 0;
  block.widens = rows >= ROWS_TO_WIDEN && u64(depth) * columns <= MOST_WIDENED;
  block.wide = 0;
  return block;
}
