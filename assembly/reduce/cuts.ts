// How a reduction is cut up. Results are taken in groups, and a group's elements in blocks. A few blocks in a row make
// a part. The cuts depend on the plan alone, so the result is the same on any number of threads.
import { TypeCode } from "../abi/core";
import { BLOCK_BYTES, Finish, Fold, Operand } from "../abi/reduce";
import { typeOf } from "../jobs/plan";
import { piecesOf } from "../jobs/walk";
import { Axes, makeStridesPositive, selectAxes, spacingOf } from "./axes";
import { joinerOf } from "./folds";

const GROUP_BYTES: u32 = 4096;
/** With lines side by side, a block has at least this many rows, so that totals are seldom loaded and stored. */
const LEAST_ROWS: u32 = 8;
/** A block smaller than this costs more to locate than to gather. */
const SMALL_BLOCK: u32 = 128;
/** Lines no longer than this cost more to reduce one by one than to transpose. */
const SHORT_LINE: u32 = 6;
const BLOCKS_PER_PART: u32 = 16;
export const CHUNK_BYTES: u32 = 131072;
/** Room before a run of totals, for a block's tail. */
export const MARGIN: u32 = 16;

@unmanaged
export class Reduction {
  plan: usize;
  fold: Fold;
  /** The fold that finds each result's center, or `Fold.None`. */
  about: Fold;
  finish: Finish;
  divisor: f64;
  /** The type in which blocks are folded, and its bytes. */
  type: i32;
  width: u32;

  // `planReduction` works these out.
  kept: Axes;
  reduced: Axes;
  along: bool;
  blocks: u32;
  blocksPerPart: u32;
  parts: u32;
  /** Every part of every group. */
  units: u32;
  unitsPerChunk: u32;
  /** The bytes from one run of totals to the next. */
  slab: u32;

  // With several parts, each fold is a pass of its own over all of them.
  pass: Fold;
  /** The totals of each unit, and the centers of each group. */
  partials: usize;
  centers: usize;

  @inline totalTypeOf(fold: Fold): i32 {
    return fold === Fold.FindFirst ? TypeCode.Uint32 : this.type;
  }
}

/** Whether the loops can read the source where it lies. */
export function isReadInPlace(job: Reduction): bool {
  const fast = (job.along ? job.reduced : job.kept).cut.stride(Operand.Source);
  return typeOf(job.plan, Operand.Source) === job.type && fast === isize(job.width);
}

/** Whether a block passes through a buffer, and so must fit the cache. */
export function isBuffered(job: Reduction): bool {
  return job.fold === Fold.SumExp || !isReadInPlace(job);
}

/** Chooses the two axes that a block spans, which of them the loops run along, and its size. */
function cutBlocks(job: Reduction): void {
  const kept = job.kept;
  const reduced = job.reduced;
  if (kept.cut.extent * reduced.cut.extent < SMALL_BLOCK) {
    if (kept.longest.extent * reduced.cut.extent > kept.cut.extent * reduced.longest.extent) kept.cut = kept.longest;
    else reduced.cut = reduced.longest;
  }
  const short = reduced.cut.extent <= SHORT_LINE && kept.cut.extent >= SMALL_BLOCK;
  job.along = kept.count === 0 || (spacingOf(reduced.cut) < spacingOf(kept.cut) && !short);
  // An extreme has no rounding to bound, so a line that is read where it lies needs no cuts within a part.
  const isWhole = job.along && isReadInPlace(job) && joinerOf(job.fold) !== Fold.Sum && job.fold !== Fold.Product;
  job.blocksPerPart = isWhole && reduced.cut.extent > (BLOCKS_PER_PART * BLOCK_BYTES) / job.width ? 1 : BLOCKS_PER_PART;
  const elements = ((BLOCKS_PER_PART / job.blocksPerPart) * BLOCK_BYTES) / job.width;
  const lines = GROUP_BYTES / job.width;
  if (job.along) {
    reduced.cutInto(elements, 64 / job.width);
    // Whole lines that are read once, where they lie, need not fit a cache together.
    const isReadOnce = reduced.pieces === 1 && job.about === Fold.None && !isBuffered(job);
    kept.cutInto(min(max(elements, isReadOnce ? CHUNK_BYTES / job.width : 0) / reduced.piece, lines), 1);
  } else {
    kept.cutInto(lines, 64 / job.width);
    reduced.cutInto(max(elements / kept.piece, LEAST_ROWS) & ~3, 4);
  }
}

export function planReduction(job: Reduction): void {
  makeStridesPositive(job.plan);
  job.kept = selectAxes(job.plan, false);
  job.reduced = selectAxes(job.plan, true);
  cutBlocks(job);
  const groupBytes = job.kept.piece * job.width;
  job.blocks = job.reduced.pieces;
  job.parts = piecesOf(job.blocks, job.blocksPerPart);
  job.units = job.kept.pieces * job.parts;
  job.unitsPerChunk = piecesOf(CHUNK_BYTES, groupBytes * job.reduced.piece * min(job.blocks, job.blocksPerPart));
  job.slab = MARGIN + ((groupBytes + 15) & ~15);
}
