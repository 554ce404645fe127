// The indices that sort a line, or those of its first few. Ties keep their order.
import { TypeCode } from "../abi/core";
import { copyMatrix } from "../copy/copy";
import { copyBytes, copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { varyingBits } from "./keys";
import { Batch, forEachBatch, Lines, loadKeys, loadLines, SEGMENT_KEYS } from "./lines";
import { sortKeys } from "./radix";

/** Candidates beyond twice the number wanted, so that a small selection is not pruned at every step. */
const SPARE_CANDIDATES: u32 = 8;

@unmanaged
class Ordering extends Lines {
  wanted: u32;
}

/**
 * Writes the 64-bit indices that sort `keys`. Each index rides in the low bits of its key. If that pushes out bits of
 * the keys, each run that ties without them is sorted again, on those.
 */
function orderKeys<K>(order: usize, keys: usize, spare: usize, count: u32): void {
  const varying = u64(varyingBits<K>(keys, count)) | 1;
  const shared = clz(varying);
  const indexBits = u64(32 - clz(count));
  const indexMask = (u64(1) << indexBits) - 1;
  for (let index: u32 = 0; index < count; index++) {
    store<u64>(order + index * 8, ((u64(load<K>(keys + index * sizeof<K>())) << shared) & ~indexMask) | index);
  }
  sortKeys(8, order, spare, count, 0, count);

  const end = order + count * 8;
  if (sizeof<K>() === 8 && shared < indexBits) {
    for (let run = order, next = order + 8; run < end; run = next, next += 8) {
      while (next < end && (load<u64>(run) ^ load<u64>(next)) <= indexMask) next += 8;
      if (next === run + 8) continue;
      for (let at = run; at < next; at += 8) {
        const index = load<u64>(at) & indexMask;
        store<u64>(at, ((load<u64>(keys + usize(index) * 8) << shared) << (64 - indexBits)) | index);
      }
      sortKeys(8, run, spare, u32(next - run) / 8, 0, u32(next - run) / 8);
    }
  }
  for (let at = order; at < end; at += 8) store<u64>(at, load<u64>(at) & indexMask);
}

function orderBatch(lines: Lines, batch: Batch): void {
  const job = changetype<Ordering>(lines);
  const length = job.length;
  const direct =
    job.wanted === length && job.toStep === 8 && (batch.lines === 1 || batch.toPitch === isize(length * 8));
  const orders = direct ? batch.to : scratch(u64(length) * batch.lines * 8);
  const spare = scratch(u64(length) * 8);
  batch.keys = scratch(u64(length) * batch.lines * job.width);
  loadLines(batch);
  for (let first: u32 = 0; first < batch.lines * length; first += length) {
    if (job.width === 8) orderKeys<u64>(orders + first * 8, batch.keys + first * 8, spare, length);
    else orderKeys<u32>(orders + first * 8, batch.keys + first * 4, spare, length);
  }
  if (direct) return;
  const type = TypeCode.Int64;
  copyMatrix(batch.lines, job.wanted, type, batch.to, batch.toPitch, job.toStep, type, orders, length * 8, 8);
}

/** The least keys so far, with their 32-bit indices. Among equal keys, indices ascend. */
@unmanaged
class Candidates {
  keys: usize;
  indices: usize;
  order: usize;
  spare: usize;
  count: u32;
  wanted: u32;
  /** Whether they have been pruned yet, so that the last one wanted is the key to beat. */
  bounded: bool;
}

// @inline
function capacityFor(wanted: u32): u32 {
  return 2 * wanted + SPARE_CANDIDATES;
}

function reorder<T>(items: usize, best: Candidates): void {
  for (let place: u32 = 0; place < best.wanted; place++) {
    store<T>(best.spare + place * sizeof<T>(), load<T>(items + load<u32>(best.order + place * 8) * sizeof<T>()));
  }
  copyBytes(items, best.spare, best.wanted * sizeof<T>());
}

function prune<K>(best: Candidates): void {
  orderKeys<K>(best.order, best.keys, best.spare, best.count);
  reorder<K>(best.keys, best);
  reorder<u32>(best.indices, best);
  best.count = best.wanted;
  best.bounded = true;
}

/** The first of `keys` that is below `bound`, or `end`. */
// @inline
function firstBelow<K>(keys: usize, end: usize, bound: K): usize {
  // Only high words are compared, which is enough to rule most keys out.
  const limit = sizeof<K>() === 8 ? i64x2.splat(i64(bound) & ~i64(u32.MAX_VALUE)) : i32x4.splat(i32(bound));
  const ignored = sizeof<K>() === 8 ? i64x2.splat(u32.MAX_VALUE) : i32x4.splat(0);
  let at = keys;
  for (; at + 32 <= end; at += 32) {
    const least = v128.or(i32x4.min_u(v128.load(at), v128.load(at, 16)), ignored);
    if (v128.any_true(i32x4.le_u(least, limit))) break;
  }
  while (at < end && load<K>(at) >= bound) at += sizeof<K>();
  return at;
}

function offer<K>(best: Candidates, keys: usize, count: u32, firstIndex: u32): void {
  const end = keys + count * sizeof<K>();
  for (let at = keys; at < end; at += sizeof<K>()) {
    if (best.bounded) at = firstBelow<K>(at, end, load<K>(best.keys + (best.wanted - 1) * sizeof<K>()));
    if (at === end) return;
    store<K>(best.keys + best.count * sizeof<K>(), load<K>(at));
    store<u32>(best.indices + best.count * 4, firstIndex + u32(at - keys) / sizeof<K>());
    if (++best.count === capacityFor(best.wanted)) prune<K>(best);
  }
}

function selectBatch(lines: Lines, batch: Batch): void {
  const job = changetype<Ordering>(lines);
  const capacity = u64(capacityFor(job.wanted));
  const best = scratchRecord<Candidates>();
  best.keys = scratch(capacity * job.width);
  best.indices = scratch(capacity * 4);
  best.order = scratch(capacity * 8);
  best.spare = scratch(capacity * 8);
  best.wanted = job.wanted;
  const segment = batch.lines > 1 ? job.length : min(job.length, SEGMENT_KEYS / 4);
  const keys = scratch(batch.lines * segment * job.width);
  for (let first: u32 = 0; first < job.length; first += segment) {
    const count = min(segment, job.length - first);
    loadKeys(batch, keys, first, count);
    for (let line: u32 = 0; line < batch.lines; line++) {
      if (first === 0) {
        best.count = 0;
        best.bounded = false;
      }
      if (job.width === 8) offer<u64>(best, keys + line * count * 8, count, first);
      else offer<u32>(best, keys + line * count * 4, count, first);
      if (first + count < job.length) continue;
      if (job.width === 8) prune<u64>(best);
      else prune<u32>(best);
      copyRun(
        job.wanted,
        TypeCode.Int64,
        batch.to + line * batch.toPitch,
        job.toStep,
        TypeCode.Uint32,
        best.indices,
        4,
      );
    }
  }
}

/** Writes the first `wanted` int64 indices that sort each line (see `forEachBatch`). Both arrays have elements. */
export function argsortLines(
  plan: usize,
  length: u32,
  fromStep: isize,
  toStep: isize,
  descending: bool,
  wanted: u32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Ordering>();
  job.length = length;
  job.fromStep = fromStep;
  job.toStep = toStep;
  job.descending = descending;
  job.mergesZeros = true;
  job.wanted = wanted;
  forEachBatch(job, plan, wanted + SPARE_CANDIDATES < length / 6 ? selectBatch : orderBatch);
  releaseScratch(mark);
}
