// Lines rearranged about the element of one rank, by quickselect.
import { TypeCode } from "../abi/core";
import { copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { Batch, forEachBatch, Lines, loadLines, storeLines } from "./lines";

/** Sampled pivots may go over a line this many times. After that the range of the keys is halved, which no input slows. */
const SAMPLED_PASSES: i64 = 8;

@unmanaged
class Partition extends Lines {
  rank: u32;
  givesIndices: bool;
}

/** Moves the keys below `bound`, or with `orEqual` up to it, to the front, with no branch on them. Gives their end. */
// @inline
function split<K>(keys: usize, indices: usize, first: u32, end: u32, bound: K, orEqual: bool): u32 {
  let front = first;
  for (let at = first; at < end; at++) {
    const key = load<K>(keys + at * sizeof<K>());
    store<K>(keys + at * sizeof<K>(), load<K>(keys + front * sizeof<K>()));
    store<K>(keys + front * sizeof<K>(), key);
    if (indices) {
      const index = load<u32>(indices + at * 4);
      store<u32>(indices + at * 4, load<u32>(indices + front * 4));
      store<u32>(indices + front * 4, index);
    }
    front += u32(orEqual ? key <= bound : key < bound);
  }
  return front;
}

function medianOfThree<K>(keys: usize, first: u32, end: u32): K {
  const quarter = (end - first) / 4;
  const a = load<K>(keys + (first + quarter) * sizeof<K>());
  const b = load<K>(keys + (first + (end - first) / 2) * sizeof<K>());
  const c = load<K>(keys + (end - 1 - quarter) * sizeof<K>());
  return max<K>(min<K>(a, b), min<K>(max<K>(a, b), c));
}

function middleOfRange<K>(keys: usize, first: u32, end: u32): K {
  let least = <K>-1;
  let greatest = <K>0;
  for (let at = first; at < end; at++) {
    least = min<K>(least, load<K>(keys + at * sizeof<K>()));
    greatest = max<K>(greatest, load<K>(keys + at * sizeof<K>()));
  }
  return <K>(least + (greatest - least) / 2);
}

/** `indices`, unless zero, are `u32` that move with the keys. */
function quickselect<K>(keys: usize, indices: usize, length: u32, rank: u32): void {
  let first: u32 = 0;
  let end = length;
  for (let budget = SAMPLED_PASSES * length; end - first > 1; budget -= end - first) {
    const pivot = budget > 0 ? medianOfThree<K>(keys, first, end) : middleOfRange<K>(keys, first, end);
    let cut = split<K>(keys, indices, first, end, pivot, false);
    if (cut === first) {
      // The pivot is the least key, so its copies are set apart.
      cut = split<K>(keys, indices, first, end, pivot, true);
      if (rank < cut) return;
    }
    if (rank < cut) end = cut;
    else first = cut;
  }
}

function partitionBatch(lines: Lines, batch: Batch): void {
  const job = changetype<Partition>(lines);
  const length = job.length;
  const indices = job.givesIndices ? scratch(u64(length) * 4) : 0;
  batch.keys = scratch(u64(length) * job.width * batch.lines);
  loadLines(batch);
  for (let line: u32 = 0; line < batch.lines; line++) {
    const keys = batch.keys + line * length * job.width;
    if (indices) for (let at: u32 = 0; at < length; at++) store<u32>(indices + at * 4, at);
    if (job.width === 8) quickselect<u64>(keys, indices, length, job.rank);
    else quickselect<u32>(keys, indices, length, job.rank);
    if (indices)
      copyRun(length, TypeCode.Int64, batch.to + line * batch.toPitch, job.toStep, TypeCode.Uint32, indices, 4);
  }
  if (!indices) storeLines(batch);
}

/**
 * Writes each line (see `forEachBatch`) with the element of `rank` where a sort would put it, none greater before it and
 * none less after it; or the int64 indices of that very arrangement. The arrays have elements, and are apart.
 */
export function partitionLines(
  plan: usize,
  length: u32,
  fromStep: isize,
  toStep: isize,
  rank: u32,
  givesIndices: bool,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Partition>();
  job.length = length;
  job.fromStep = fromStep;
  job.toStep = toStep;
  job.descending = false;
  job.mergesZeros = false;
  job.rank = rank;
  job.givesIndices = givesIndices;
  forEachBatch(job, plan, partitionBatch);
  releaseScratch(mark);
}
