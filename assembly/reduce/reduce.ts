// The one driver of reductions. Threads fold parts (see cuts.ts), and a group's parts are joined as a tree. A group of
// one part finds its centers and its results at one go, while its elements are in the cache.
import { WalkPlan } from "../abi/core";
import { Finish, Fold, Operand } from "../abi/reduce";
import { copyMatrix } from "../copy/copy";
import { copyBytes, copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { typeOf } from "../jobs/plan";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { widthOfType } from "../simd/types";
import { addressOf, scratchAddresses } from "./axes";
import { Block, foldBlock } from "./block";
import { CHUNK_BYTES, isBuffered, isReadInPlace, MARGIN, planReduction, Reduction } from "./cuts";
import { joinerOf } from "./folds";
import { exponentiate, subtractFromLines } from "./lines";
import { finishTotals, keepFinite, startTotals } from "./totals";

const PARTS_PER_JOIN: u32 = 16;
const SPREAD_FROM_BYTES: u64 = 524288;

function scratchBlock(job: Reduction): Block {
  const block = scratchRecord<Block>();
  block.totals = scratch(job.slab) + MARGIN;
  block.centers = scratch(job.slab);
  block.along = job.along;
  block.positionStep = u32(job.reduced.cut.stride(Operand.Positions));
  if (job.fold === Fold.SumSquares) startTotals(Fold.Sum, job.type, block.centers, job.slab);
  return block;
}

/** Locates a group's operands, and gives `block` its lines and any centers that are kept for them. */
function openGroup(job: Reduction, group: u32, addresses: usize, block: Block): void {
  block.lines = job.kept.locate(group, addresses, job.plan + WalkPlan.Addresses * 4);
  if (job.centers) block.centers = job.centers + group * job.slab;
}

function finishBlock(finish: Finish, divisor: f64, width: u32, block: Block): void {
  if (finish === Finish.None) return;
  if (width === 8) finishTotals<f64>(finish, divisor, block.totals, block.centers, block.lines * width);
  else finishTotals<f32>(finish, divisor, block.totals, block.centers, block.lines * width);
}

/** Turns a group's totals of `fold` into its centers or its results. */
function closeGroup(job: Reduction, fold: Fold, addresses: usize, block: Block): void {
  const width = job.width;
  if (fold === job.fold) {
    finishBlock(job.finish, job.divisor, width, block);
    const to = addressOf(addresses, Operand.Destination);
    const stride = job.kept.cut.stride(Operand.Destination);
    copyRun(block.lines, typeOf(job.plan, Operand.Destination), to, stride, job.totalTypeOf(fold), block.totals, width);
    return;
  }
  if (fold === Fold.Sum) finishBlock(Finish.Divide, f64(job.reduced.size), width, block);
  copyBytes(block.centers, block.totals, block.lines * width);
  if (job.fold !== Fold.SumExp) return;
  if (width === 8) keepFinite<f64>(block.centers, block.lines * width);
  else keepFinite<f32>(block.centers, block.lines * width);
}

/** Points `block` at its elements: where they lie if the loops can read them there, or else cast into `buffer`. */
function stage(job: Reduction, block: Block, from: usize, buffer: usize): void {
  const width = job.width;
  const type = typeOf(job.plan, Operand.Source);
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

/** Makes `block`'s totals those of one part of the group at `group`. `isStaged` if it holds the only block already. */
function foldPart(
  job: Reduction,
  fold: Fold,
  part: u32,
  group: usize,
  block: Block,
  buffer: usize,
  isStaged: bool,
): void {
  const mark = scratchMark();
  const place = scratchAddresses();
  const first = part * job.blocksPerPart;
  startTotals(joinerOf(fold), job.totalTypeOf(fold), block.totals, block.lines * job.width);
  for (let index = first; index < min(first + job.blocksPerPart, job.blocks); index++) {
    if (!isStaged) {
      block.length = job.reduced.locate(index, place, group);
      block.position = u32(addressOf(place, Operand.Positions));
      stage(job, block, addressOf(place, Operand.Source), buffer);
    }
    if (fold !== Fold.SumExp) foldBlock(fold, job.type, block);
    else if (job.width === 8) sumExponentials<f64>(job, block, buffer);
    else sumExponentials<f32>(job, block, buffer);
  }
  releaseScratch(mark);
}

function foldUnits(context: usize, chunk: u32): void {
  const job = changetype<Reduction>(context);
  const block = scratchBlock(job);
  const group = scratchAddresses();
  const buffer = scratch(isBuffered(job) ? job.kept.piece * job.reduced.piece * job.width : 0);
  const centered = job.about !== Fold.None;
  const first = chunk * job.unitsPerChunk;
  for (let unit = first; unit < first + min(job.unitsPerChunk, job.units - first); unit++) {
    openGroup(job, unit / job.parts, group, block);
    if (job.parts > 1) {
      block.totals = job.partials + unit * job.slab;
      foldPart(job, job.pass, unit % job.parts, group, block, buffer, false);
      continue;
    }
    if (centered) {
      foldPart(job, job.about, 0, group, block, buffer, false);
      closeGroup(job, job.about, group, block);
    }
    foldPart(job, job.fold, 0, group, block, buffer, centered && job.blocks === 1);
    closeGroup(job, job.fold, group, block);
  }
}

function joinParts(context: usize, group: u32): void {
  const job = changetype<Reduction>(context);
  const block = scratchBlock(job);
  const addresses = scratchAddresses();
  openGroup(job, group, addresses, block);
  const lines = block.lines;
  const type = job.totalTypeOf(job.pass);
  const totals = job.partials + group * job.parts * job.slab;
  block.lines = (lines * job.width) / u32(widthOfType(type));
  block.along = false;
  for (let gap: u32 = 1; gap < job.parts; gap *= PARTS_PER_JOIN) {
    block.pitch = gap * job.slab;
    for (let part: u32 = 0; part + gap < job.parts; part += gap * PARTS_PER_JOIN) {
      block.totals = totals + part * job.slab;
      block.from = block.totals + block.pitch;
      block.length = min(piecesOf(job.parts - part, gap), PARTS_PER_JOIN) - 1;
      foldBlock(joinerOf(job.pass), type, block);
    }
  }
  block.lines = lines;
  block.totals = totals;
  closeGroup(job, job.pass, addresses, block);
}

function runPass(job: Reduction, fold: Fold): void {
  const context = changetype<usize>(job);
  const spread = u64(job.kept.size) * job.reduced.size * job.width >= SPREAD_FROM_BYTES;
  job.pass = fold;
  forEachChunk(foldUnits, context, piecesOf(job.units, job.unitsPerChunk), spread);
  if (job.parts > 1) forEachChunk(joinParts, context, job.kept.pieces, job.units * job.slab >= CHUNK_BYTES);
}

/**
 * Folds a plan's source into its destination (see `Operand`), working in `type`, and casting on the way in and out.
 * Each result's center is its fold `about`, or the mean if that is `Fold.Sum`, or zero if `Fold.None`. The source has
 * elements, and is apart from the destination.
 */
export function reduce(plan: usize, fold: i32, about: i32, type: i32, finish: i32, divisor: f64): void {
  const mark = scratchMark();
  const job = scratchRecord<Reduction>();
  job.plan = plan;
  job.fold = fold;
  job.about = about;
  job.finish = finish;
  job.divisor = divisor;
  job.type = type;
  job.width = u32(widthOfType(type));
  job.centers = 0;
  planReduction(job);
  if (job.parts > 1) {
    job.partials = scratch(u64(job.units) * job.slab) + MARGIN;
    if (about !== Fold.None) {
      job.centers = scratch(u64(job.kept.pieces) * job.slab);
      runPass(job, about);
    }
  }
  runPass(job, fold);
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
