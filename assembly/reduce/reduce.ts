// The one driver of reductions. Results are taken in groups, and a group's elements in blocks that fit the cache. A
// few blocks in a row make a part, and the parts are joined as a tree. The cuts depend on the plan alone, so the
// result is the same on any number of threads.
import { Plan, TypeCode } from "../abi/core";
import { BLOCK_BYTES, Finish, Fold, Operand } from "../abi/reduce";
import { copyMatrix } from "../copy/copy";
import { copyBytes, copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { widthOfType } from "../simd/types";
import { Axes, addressOf, faceForward, scratchAddresses, selectAxes, spacingOf } from "./axes";
import { Block, foldBlock } from "./block";
import { joinerOf } from "./folds";
import { exponentiate, subtractFromLines } from "./lines";
import { finishTotals, keepFinite, startTotals } from "./totals";

const GROUP_BYTES: u32 = 4096;
/** With lines side by side, a block has at least this many rows, so that totals are seldom loaded and stored. */
const LEAST_ROWS: u32 = 8;
/** A block smaller than this costs more to locate than to gather. */
const SMALL_BLOCK: u32 = 128;
/** Lines no longer than this cost more to collapse one by one than to transpose. */
const SHORT_LINE: u32 = 6;
const BLOCKS_PER_PART: u32 = 16;
const PARTS_PER_JOIN: u32 = 16;
const CHUNK_BYTES: u32 = 131072;
const SPREAD_FROM_BYTES: u64 = 524288;
/** Room before a run of totals, for a block's tail. */
const MARGIN: u32 = 16;

@unmanaged
class Reduction {
  plan: usize;
  fold: Fold;
  finish: Finish;
  divisor: f64;
  /** The type in which blocks are folded, its bytes, and the type of their totals. */
  type: i32;
  width: u32;
  totalType: i32;
  kept: Axes;
  reduced: Axes;
  along: bool;
  blocks: u32;
  blocksPerPart: u32;
  parts: u32;
  /** Every part of every group. */
  units: u32;
  unitsPerChunk: u32;
  /** The totals of each unit, if there are several parts, and the bytes from one unit's to the next. */
  partials: usize;
  slab: u32;

  @inline typeOf(operand: Operand): i32 {
    return load<i32>(this.plan + operand * 4, Plan.Types * 4);
  }
}

/** Locates a group's operands, and gives `block` its lines and their centers. */
function openGroup(job: Reduction, group: u32, addresses: usize, block: Block): void {
  block.lines = job.kept.locate(group, addresses, job.plan + Plan.Addresses * 4);
  const bytes = block.lines * job.width;
  if (load<i32>(job.plan, Plan.Operands * 4) <= Operand.Centers) {
    if (job.fold === Fold.SumSquares) startTotals(Fold.Sum, job.type, block.centers, bytes);
    return;
  }
  const centers = addressOf(addresses, Operand.Centers);
  const stride = job.kept.cut.stride(Operand.Centers);
  copyRun(block.lines, job.type, block.centers, job.width, job.typeOf(Operand.Centers), centers, stride);
  if (job.fold !== Fold.SumExp) return;
  if (job.width === 8) keepFinite<f64>(block.centers, bytes);
  else keepFinite<f32>(block.centers, bytes);
}

function finishBlock(finish: Finish, divisor: f64, width: u32, block: Block): void {
  if (finish === Finish.None) return;
  if (width === 8) finishTotals<f64>(finish, divisor, block.totals, block.centers, block.lines * width);
  else finishTotals<f32>(finish, divisor, block.totals, block.centers, block.lines * width);
}

function closeGroup(job: Reduction, addresses: usize, block: Block): void {
  finishBlock(job.finish, job.divisor, job.width, block);
  const to = addressOf(addresses, Operand.Destination);
  const stride = job.kept.cut.stride(Operand.Destination);
  copyRun(block.lines, job.typeOf(Operand.Destination), to, stride, job.totalType, block.totals, job.width);
}

/** Whether the loops can read the source where it lies. */
function isReadInPlace(job: Reduction): bool {
  const fast = (job.along ? job.reduced : job.kept).cut.stride(Operand.Source);
  return job.typeOf(Operand.Source) === job.type && fast === isize(job.width);
}

/** Points `block` at its elements: where they lie if the loops can read them there, or else cast into `buffer`. */
function stage(job: Reduction, block: Block, from: usize, buffer: usize): void {
  const width = job.width;
  const type = job.typeOf(Operand.Source);
  const fast = (job.along ? job.reduced : job.kept).cut.stride(Operand.Source);
  const slow = (job.along ? job.kept : job.reduced).cut.stride(Operand.Source);
  block.from = from;
  block.pitch = slow;
  if (isReadInPlace(job)) return;
  const rows = job.along ? block.lines : block.length;
  const columns = job.along ? block.length : block.lines;
  block.from = buffer;
  block.pitch = columns * width;
  if (slow === fast * isize(columns)) copyRun(rows * columns, job.type, block.from, width, type, from, fast);
  else copyMatrix(rows, columns, job.type, block.from, block.pitch, width, type, from, slow, fast);
}

function sumExponentials<T>(job: Reduction, block: Block, buffer: usize): void {
  subtractFromLines<T>(block, block.centers, buffer);
  exponentiate<T>(block, buffer, buffer);
  foldBlock(Fold.Sum, job.type, block);
}

function scratchBlock(job: Reduction): Block {
  const block = scratchRecord<Block>();
  block.totals = scratch(job.slab) + MARGIN;
  block.centers = scratch(job.slab);
  block.along = job.along;
  block.positionStep = u32(job.reduced.cut.stride(Operand.Positions));
  return block;
}

function foldParts(context: usize, chunk: u32): void {
  const job = changetype<Reduction>(context);
  const block = scratchBlock(job);
  const group = scratchAddresses();
  const place = scratchAddresses();
  const buffers = job.fold === Fold.SumExp || !isReadInPlace(job);
  const buffer = scratch(buffers ? job.kept.piece * job.reduced.piece * job.width : 0);
  const firstUnit = chunk * job.unitsPerChunk;
  for (let unit = firstUnit; unit < firstUnit + min(job.unitsPerChunk, job.units - firstUnit); unit++) {
    if (job.parts > 1) block.totals = job.partials + unit * job.slab;
    openGroup(job, unit / job.parts, group, block);
    startTotals(joinerOf(job.fold), job.totalType, block.totals, block.lines * job.width);
    const first = (unit % job.parts) * job.blocksPerPart;
    for (let index = first; index < min(first + job.blocksPerPart, job.blocks); index++) {
      block.length = job.reduced.locate(index, place, group);
      block.position = u32(addressOf(place, Operand.Positions));
      stage(job, block, addressOf(place, Operand.Source), buffer);
      if (job.fold !== Fold.SumExp) foldBlock(job.fold, job.type, block);
      else if (job.width === 8) sumExponentials<f64>(job, block, buffer);
      else sumExponentials<f32>(job, block, buffer);
    }
    if (job.parts === 1) closeGroup(job, group, block);
  }
}

function joinParts(context: usize, group: u32): void {
  const job = changetype<Reduction>(context);
  const block = scratchBlock(job);
  const addresses = scratchAddresses();
  openGroup(job, group, addresses, block);
  const lines = block.lines;
  const totals = job.partials + group * job.parts * job.slab;
  block.lines = (lines * job.width) / u32(widthOfType(job.totalType));
  block.along = false;
  for (let gap: u32 = 1; gap < job.parts; gap *= PARTS_PER_JOIN) {
    block.pitch = gap * job.slab;
    for (let part: u32 = 0; part + gap < job.parts; part += gap * PARTS_PER_JOIN) {
      block.totals = totals + part * job.slab;
      block.from = block.totals + block.pitch;
      block.length = min(piecesOf(job.parts - part, gap), PARTS_PER_JOIN) - 1;
      foldBlock(joinerOf(job.fold), job.totalType, block);
    }
  }
  block.lines = lines;
  block.totals = totals;
  closeGroup(job, addresses, block);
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
  const isWhole = job.along && isReadInPlace(job) && (job.fold === Fold.Min || job.fold === Fold.Max);
  job.blocksPerPart = isWhole && reduced.cut.extent > (BLOCKS_PER_PART * BLOCK_BYTES) / job.width ? 1 : BLOCKS_PER_PART;
  const elements = ((BLOCKS_PER_PART / job.blocksPerPart) * BLOCK_BYTES) / job.width;
  const lines = GROUP_BYTES / job.width;
  if (job.along) {
    reduced.cutInto(elements, 64 / job.width);
    kept.cutInto(min(elements / reduced.piece, lines), 1);
  } else {
    kept.cutInto(lines, 64 / job.width);
    reduced.cutInto(max(elements / kept.piece, LEAST_ROWS) & ~3, 4);
  }
}

/**
 * Folds a plan's source into its destination (see `Operand`), working in `type`, and casting on the way in and out.
 * The source has elements, and is apart from the destination.
 */
export function reduce(plan: usize, fold: i32, type: i32, finish: i32, divisor: f64): void {
  const mark = scratchMark();
  const job = scratchRecord<Reduction>();
  job.plan = plan;
  job.fold = fold;
  job.finish = finish;
  job.divisor = divisor;
  job.type = type;
  job.width = u32(widthOfType(type));
  job.totalType = fold === Fold.FindFirst ? TypeCode.Uint32 : type;
  faceForward(plan);
  job.kept = selectAxes(plan, false);
  job.reduced = selectAxes(plan, true);
  cutBlocks(job);

  const groups = job.kept.pieces;
  const groupBytes = job.kept.piece * job.width;
  job.blocks = job.reduced.pieces;
  job.parts = piecesOf(job.blocks, job.blocksPerPart);
  job.units = groups * job.parts;
  job.unitsPerChunk = piecesOf(CHUNK_BYTES, groupBytes * job.reduced.piece * min(job.blocks, job.blocksPerPart));
  job.slab = MARGIN + ((groupBytes + 15) & ~15);
  if (job.parts > 1) job.partials = scratch(u64(job.units) * job.slab) + MARGIN;

  const spread = u64(job.kept.size) * job.reduced.size * job.width >= SPREAD_FROM_BYTES;
  forEachChunk(foldParts, changetype<usize>(job), piecesOf(job.units, job.unitsPerChunk), spread);
  if (job.parts > 1) forEachChunk(joinParts, changetype<usize>(job), groups, job.units * job.slab >= CHUNK_BYTES);
  releaseScratch(mark);
}

/** `reduce` with no plan, casts or centers, of one packed run of at most `BLOCK_BYTES`. */
export function reduceRun(to: usize, from: usize, length: u32, fold: i32, type: i32, finish: i32, divisor: f64): void {
  const mark = scratchMark();
  const width = u32(widthOfType(type));
  const block = scratchRecord<Block>();
  block.totals = scratch(32);
  block.centers = block.totals + 16;
  block.from = from;
  block.lines = 1;
  block.length = length;
  block.along = true;
  startTotals(joinerOf(fold), type, block.totals, width);
  v128.store(block.centers, i32x4.splat(0));
  foldBlock(fold, type, block);
  finishBlock(finish, divisor, width, block);
  copyBytes(to, block.totals, width);
  releaseScratch(mark);
}
