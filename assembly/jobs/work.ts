// How kernels share their work among threads. Work is counted in float32 multiply-adds, or in what takes as long.

import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, threadCount } from "./pool";
import { piecesOf } from "./walk";

/** About eight microseconds. Layers follow each other closely, so the workers are usually still awake. */
const CHUNK_WORK: u64 = 200_000;

/** How many threads `work` is worth. */
// @inline
export function threadsFor(work: u64): u32 {
  return work >= 2 * CHUNK_WORK ? threadCount() : 1;
}

// @inline
export function roundUp(count: u32, unit: u32): u32 {
  return piecesOf(count, unit) * unit;
}

/** The size of even blocks that cover `total`: a multiple of `unit`, about `most` at most, and as many for each thread. */
export function blockSize(total: u32, most: u32, unit: u32, threads: u32): u32 {
  return roundUp(piecesOf(total, roundUp(piecesOf(total, most), threads)), unit);
}

/** Does the items from `first` up to `end`. Its scratch is released when it returns. */
export type RangeTask = (context: usize, first: u32, end: u32) => void;

@unmanaged
class Ranges {
  task: RangeTask;
  context: usize;
  items: u32;
  size: u32;
}

function runRange(context: usize, chunk: u32): void {
  const job = changetype<Ranges>(context);
  const first = chunk * job.size;
  job.task(job.context, first, first + min(job.size, job.items - first));
}

/** Covers `items` independent items, at least one, that each take `work`. */
export function forEachRange(task: RangeTask, context: usize, items: u32, work: u64): void {
  const mark = scratchMark();
  const job = scratchRecord<Ranges>();
  const threads = threadsFor(work * items);
  job.task = task;
  job.context = context;
  job.items = items;
  job.size = blockSize(items, u32((4 * CHUNK_WORK) / (work + 1)) + 1, 1, threads);
  forEachChunk(runRange, changetype<usize>(job), piecesOf(items, job.size), threads > 1);
  releaseScratch(mark);
}
