// The packed weights of an integer layer. They stay bytes, since widening them in a kernel costs less than loading
// twice as much. The layout is the same in every build.
import { TypeCode } from "../abi/core";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { forEachRange, roundUp } from "../jobs/work";
import { flipOf, loadHalf, zipLow } from "./bytes";

/** Columns in a panel. It has, for each pair of rows, each column's two signed bytes: one vector. */
export const PANEL_COLUMNS: u32 = 8;
/** Rows in a slice, which is what bounds are kept for. */
export const SLICE: u32 = 16;
const HEADER_BYTES: u32 = 16;

/** A matrix for each group, filled up with zeros to `paddedDepth` by `paddedColumns`. */
@unmanaged
export class Weights {
  groups: u32;
  depth: u32;
  columns: u32;
  paddedDepth: u32;
  paddedColumns: u32;
  /** Whether there are `prefixes` and `norms`. */
  isBounded: bool;
  address: usize;

  /** Whether any of `zeros` is not 0. */
  @inline get hasZeros(): bool {
    return load<u32>(this.address) !== 0;
  }

  /** An int32 for each padded column: its zero point, as a signed byte's. */
  @inline get zeros(): usize {
    return this.address + HEADER_BYTES;
  }

  /** An int32 for each padded column: the sum of its weights, each less the zero point. */
  @inline get totals(): usize {
    return this.zeros + this.groups * this.paddedColumns * 4;
  }

  @inline get panelBytes(): usize {
    return this.paddedDepth * PANEL_COLUMNS;
  }

  /** Columns are counted through the padded groups. */
  @inline panelAt(column: u32): usize {
    return this.totals + this.groups * this.paddedColumns * 4 + column * this.paddedDepth;
  }

  @inline get prefixBytes(): usize {
    return (this.paddedDepth / SLICE + 1) * 16;
  }

  /** For a panel: before each slice and after the last, the low 16 bits of each column's sum so far. */
  @inline prefixesAt(column: u32): usize {
    return this.panelAt(this.groups * this.paddedColumns) + (column / PANEL_COLUMNS) * this.prefixBytes;
  }

  /** A float32 for each slice: the greatest Euclidean norm of any column in it. */
  @inline get norms(): usize {
    return this.prefixesAt(this.groups * this.paddedColumns);
  }
}

/** A record in this thread's scratch. */
export function weightsAt(address: usize, groups: u32, depth: u32, columns: u32, isBounded: bool): Weights {
  const weights = scratchRecord<Weights>();
  weights.groups = groups;
  weights.depth = depth;
  weights.columns = columns;
  weights.paddedDepth = roundUp(depth, isBounded ? SLICE : 2);
  weights.paddedColumns = roundUp(columns, isBounded ? 2 * PANEL_COLUMNS : PANEL_COLUMNS);
  weights.isBounded = isBounded;
  weights.address = address;
  return weights;
}

/** The bytes that `packIntegerWeights` writes. */
export function packedIntegerBytes(groups: u32, depth: u32, columns: u32, isBounded: i32): f64 {
  const mark = scratchMark();
  const weights = weightsAt(0, groups, depth, columns, isBounded !== 0);
  const panels = f64(groups) * (weights.paddedColumns / PANEL_COLUMNS);
  const bounds = isBounded ? panels * weights.prefixBytes + (weights.paddedDepth / SLICE) * 4 : 0;
  const bytes = panels * PANEL_COLUMNS * (f64(weights.paddedDepth) + 8) + bounds + HEADER_BYTES;
  releaseScratch(mark);
  return bytes;
}

@unmanaged
class Packing {
  weights: Weights;
  from: usize;
  /** What makes the given bytes signed. */
  flip: u8;
}

/** Packs a slice of one panel, from `rows` rows of `columns` bytes, and gives each column's sum. */
// @inline
function packSlice(to: usize, pairs: u32, from: usize, pitch: usize, rows: u32, columns: u32, flip: u8): v128 {
  const fill = u64(flip) * 0x0101010101010101;
  const flips = i8x16.splat(flip);
  const isWhole = rows >= SLICE && columns >= PANEL_COLUMNS;
  let sums = i16x8.splat(0);
  for (let row: u32 = 0; row < 2 * pairs; row += 2, from += 2 * pitch, to += 16) {
    const upper = isWhole ? v128.load64_zero(from) : i64x2.splat(loadHalf(from, row < rows ? columns : 0, fill));
    const lower = isWhole
      ? v128.load64_zero(from + pitch)
      : i64x2.splat(loadHalf(from + pitch, row + 1 < rows ? columns : 0, fill));
    const bytes = v128.xor(zipLow(upper, lower), flips);
    v128.store(to, bytes);
    sums = i16x8.add(sums, i16x8.extadd_pairwise_i8x16_s(bytes));
  }
  return sums;
}

/** An item is this many columns of one group, so that whole cache lines are read. */
const PACKED_COLUMNS: u32 = 64;

function packColumns(context: usize, first: u32, end: u32): void {
  const job = changetype<Packing>(context);
  const weights = job.weights;
  const depth = weights.depth;
  const columns = weights.columns;
  const along = piecesOf(weights.paddedColumns, PACKED_COLUMNS);
  for (let item = first; item < end; item++) {
    const group = item / along;
    const start = (item % along) * PACKED_COLUMNS;
    const stop = min(start + PACKED_COLUMNS, weights.paddedColumns);
    for (let top: u32 = 0; top < depth; top += SLICE) {
      const pairs = min(SLICE, weights.paddedDepth - top) / 2;
      for (let left = start; left < stop; left += PANEL_COLUMNS) {
        const column = group * weights.paddedColumns + left;
        const to = weights.panelAt(column) + top * PANEL_COLUMNS;
        const from = job.from + (group * depth + top) * columns + left;
        const sums = packSlice(to, pairs, from, columns, depth - top, max(columns, left) - left, job.flip);
        const totals = weights.totals + column * 4;
        v128.store(totals, i32x4.add(v128.load(totals), i32x4.extend_low_i16x8_s(sums)));
        v128.store(totals, i32x4.add(v128.load(totals, 16), i32x4.extend_high_i16x8_s(sums)), 16);
      }
    }
  }
}

function measurePanel(weights: Weights, column: u32): void {
  let from = weights.panelAt(column);
  let prefixes = weights.prefixesAt(column);
  let sums = i16x8.splat(0);
  v128.store(prefixes, sums);
  for (let norm = weights.norms, end = norm + (weights.paddedDepth / SLICE) * 4; norm < end; norm += 4) {
    let low = i32x4.splat(0);
    let high = low;
    for (const stop = from + SLICE * PANEL_COLUMNS; from < stop; from += 16) {
      low = i32x4.add(low, i32x4.dot_i16x8_s(v128.load8x8_s(from), v128.load8x8_s(from)));
      high = i32x4.add(high, i32x4.dot_i16x8_s(v128.load8x8_s(from, 8), v128.load8x8_s(from, 8)));
      sums = i16x8.add(sums, i16x8.extadd_pairwise_i8x16_s(v128.load(from)));
    }
    prefixes += 16;
    v128.store(prefixes, sums);
    const four = i32x4.max_s(low, high);
    const two = i32x4.max_s(four, v128.shuffle<u64>(four, four, 1, 0));
    const squares = max(i32x4.extract_lane(two, 0), i32x4.extract_lane(two, 1));
    store<f32>(norm, max(load<f32>(norm), sqrt(f32(squares))));
  }
}

/** Packs `groups` by `depth` by `columns` bytes. `zeros` is an int32 for each column of each group. No extent is zero. */
export function packIntegerWeights(
  groups: u32,
  depth: u32,
  columns: u32,
  isBounded: i32,
  to: usize,
  type: TypeCode,
  from: usize,
  zeros: usize,
): void {
  const mark = scratchMark();
  const weights = weightsAt(to, groups, depth, columns, isBounded !== 0);
  const job = scratchRecord<Packing>();
  job.weights = weights;
  job.from = from;
  job.flip = u8(128 - flipOf(type));
  memory.fill(to, 0, weights.panelAt(0) - to);
  for (let group: u32 = 0; group < groups; group++) {
    for (let at = group * weights.paddedColumns * 4, end = at + columns * 4; at < end; at += 4, zeros += 4) {
      const zero = load<i32>(zeros) - job.flip;
      store<i32>(weights.zeros + at, zero);
      store<i32>(weights.totals + at, -zero * depth);
      if (zero) store<u32>(to, 1);
    }
  }
  const items = groups * piecesOf(weights.paddedColumns, PACKED_COLUMNS);
  forEachRange(packColumns, changetype<usize>(job), items, u64(depth) * min(columns, PACKED_COLUMNS) * 3);
  if (isBounded) {
    memory.fill(weights.norms, 0, (weights.paddedDepth / SLICE) * 4);
    for (let column: u32 = 0; column < groups * weights.paddedColumns; column += PANEL_COLUMNS) {
      measurePanel(weights, column);
    }
  }
  releaseScratch(mark);
}

/** The zero points of four columns, each twice in 16 bits, as half of a panel's vector is once it is widened. */
// @inline
export function pairedZeros(weights: Weights, column: u32): v128 {
  const zeros = v128.load(weights.zeros + column * 4);
  return v128.shuffle<u16>(zeros, zeros, 0, 0, 2, 2, 4, 4, 6, 6);
}

/** A copy in scratch of `panels` panels from `column` on, with 16-bit weights that are less their zero points. */
export function widenPanels(weights: Weights, column: u32, panels: u32): usize {
  const wide = scratch(2 * panels * weights.panelBytes);
  let from = weights.panelAt(column);
  for (let to = wide; panels > 0; panels--, column += PANEL_COLUMNS) {
    const lowZeros = pairedZeros(weights, column);
    const highZeros = pairedZeros(weights, column + 4);
    for (const end = from + weights.panelBytes; from < end; from += 16, to += 32) {
      v128.store(to, i16x8.sub(v128.load8x8_s(from), lowZeros));
      v128.store(to, i16x8.sub(v128.load8x8_s(from, 8), highZeros), 16);
    }
  }
  return wide;
}
