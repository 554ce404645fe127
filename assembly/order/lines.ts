// Work on every line of an array along one axis: lines are taken in batches, and packed as keys.
import { WalkPlan } from "../abi/core";
import { Operand } from "../abi/reduce";
import { copyMatrix } from "../copy/copy";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { typeOf } from "../jobs/plan";
import { forEachChunk, threadCount } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { Axes, addressOf, scratchAddresses, selectAxes } from "../reduce/axes";
import { widthOfType } from "../simd/types";
import { decodeKeys, encodeKeys, keyTypeOf } from "./keys";
import { SPREAD_FROM_KEYS } from "./radix";

const BATCH_KEYS: u32 = 2048;
/** Lines that cross memory are taken several at once, so that the cache lines that they share are read once. */
const CROSSING_LINES: u32 = 8;
export const SEGMENT_KEYS: u32 = 8192;
const SPREAD_FROM_ELEMENTS: u32 = 8192;

export type BatchVisitor = (job: Lines, batch: Batch) => void;

/** Extend it with what a visitor needs, and fill in the fields up to `mergesZeros`. */
@unmanaged
export class Lines {
  length: u32;
  /** Bytes from one element of a line to the next. */
  fromStep: isize;
  toStep: isize;
  descending: bool;
  mergesZeros: bool;
  fromType: i32;
  toType: i32;
  keyType: i32;
  width: u32;
  plan: usize;
  axes: Axes;
  visit: BatchVisitor;
}

/** Several lines only if they are no longer than `SEGMENT_KEYS`. A pitch is the bytes from one line to the next. */
@unmanaged
export class Batch {
  job: Lines;
  lines: u32;
  from: usize;
  fromPitch: isize;
  to: usize;
  toPitch: isize;
  /** Set by the visitor: room for the lines' keys, up to the end of a vector. */
  keys: usize;
}

/** Packs `count` keys of each line, from its `first` on. */
export function loadKeys(batch: Batch, keys: usize, first: u32, count: u32): void {
  const job = batch.job;
  const from = batch.from + first * job.fromStep;
  const pitch = count * job.width;
  copyMatrix(
    batch.lines,
    count,
    job.keyType,
    keys,
    pitch,
    job.width,
    job.fromType,
    from,
    batch.fromPitch,
    job.fromStep,
  );
  encodeKeys(job.keyType, keys, batch.lines * pitch, job.descending, job.mergesZeros);
}

function loadSegment(context: usize, segment: u32): void {
  const batch = changetype<Batch>(context);
  const first = segment * SEGMENT_KEYS;
  loadKeys(batch, batch.keys + first * batch.job.width, first, min(SEGMENT_KEYS, batch.job.length - first));
}

function storeSegment(context: usize, segment: u32): void {
  const batch = changetype<Batch>(context);
  const job = batch.job;
  const first = segment * SEGMENT_KEYS;
  const count = min(SEGMENT_KEYS, job.length - first);
  const keys = batch.keys + first * job.width;
  const pitch = count * job.width;
  const to = batch.to + first * job.toStep;
  decodeKeys(job.keyType, keys, batch.lines * pitch, job.descending);
  copyMatrix(batch.lines, count, job.toType, to, batch.toPitch, job.toStep, job.keyType, keys, pitch, job.width);
}

export function loadLines(batch: Batch): void {
  const length = batch.job.length;
  forEachChunk(loadSegment, changetype<usize>(batch), piecesOf(length, SEGMENT_KEYS), length >= SPREAD_FROM_KEYS);
}

export function storeLines(batch: Batch): void {
  const length = batch.job.length;
  forEachChunk(storeSegment, changetype<usize>(batch), piecesOf(length, SEGMENT_KEYS), length >= SPREAD_FROM_KEYS);
}

function visitBatch(context: usize, index: u32): void {
  const job = changetype<Lines>(context);
  const addresses = scratchAddresses();
  const batch = scratchRecord<Batch>();
  batch.job = job;
  batch.lines = job.axes.locate(index, addresses, job.plan + WalkPlan.Addresses * 4);
  batch.from = addressOf(addresses, Operand.Source);
  batch.to = addressOf(addresses, Operand.Destination);
  batch.fromPitch = job.axes.cut.stride(Operand.Source);
  batch.toPitch = job.axes.cut.stride(Operand.Destination);
  job.visit(job, batch);
}

/** The plan is over the other axes: its source and destination (see `Operand`) are the first element of each line. */
export function forEachBatch(job: Lines, plan: usize, visit: BatchVisitor): void {
  const mark = scratchMark();
  const length = job.length;
  const axes = selectAxes(plan, false);
  job.plan = plan;
  job.axes = axes;
  job.visit = visit;
  job.fromType = typeOf(plan, Operand.Source);
  job.toType = typeOf(plan, Operand.Destination);
  job.keyType = keyTypeOf(job.fromType);
  job.width = u32(widthOfType(job.keyType));
  if (axes.cut.extent < BATCH_KEYS / 16 / length) axes.cut = axes.longest;
  const crosses = length <= SEGMENT_KEYS && abs(axes.cut.stride(Operand.Source)) < abs(job.fromStep);
  const most = max<u32>(BATCH_KEYS / length, crosses ? CROSSING_LINES : 1);
  // Lines in fours fill the vectors of the sorting network.
  axes.cutInto(most, most >= 4 ? 4 : 1);
  // A few long lines are better taken one after another, each on all threads.
  const few = length >= SPREAD_FROM_KEYS && axes.size < threadCount();
  forEachChunk(visitBatch, changetype<usize>(job), axes.pieces, !few && axes.size * length >= SPREAD_FROM_ELEMENTS);
  releaseScratch(mark);
}
