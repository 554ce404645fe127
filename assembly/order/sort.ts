// Sorted lines, and their quantiles.
import { TypeCode } from "../abi/core";
import { copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { widthOfType } from "../simd/types";
import { decodeKeys } from "./keys";
import { Batch, forEachBatch, Lines, loadLines, storeLines } from "./lines";
import { sortEachLine } from "./network";

function sortBatch(job: Lines, batch: Batch): void {
  const bytes = u64(job.length) * job.width;
  const holdsKeys = job.toStep === isize(job.width) && widthOfType(job.toType) === job.width;
  const spare = holdsKeys ? batch.to : scratch(bytes);
  batch.keys = scratch(bytes * batch.lines);
  loadLines(batch);
  sortEachLine(job.width, batch.keys, spare, batch.lines, job.length, 0, job.length);
  storeLines(batch);
}

/** Sorts each line (see `forEachBatch`). The arrays have elements, and are apart. */
export function sortLines(plan: usize, length: u32, fromStep: isize, toStep: isize, descending: bool): void {
  const mark = scratchMark();
  const job = scratchRecord<Lines>();
  job.length = length;
  job.fromStep = fromStep;
  job.toStep = toStep;
  job.descending = descending;
  job.mergesZeros = false;
  forEachBatch(job, plan, sortBatch);
  releaseScratch(mark);
}

@unmanaged
class Quantiles extends Lines {
  ranks: usize;
  count: u32;
  /** The places that the ranks touch. */
  first: u32;
  end: u32;
}

/** NaN has the greatest key. */
function holdsNaN<K>(keys: usize, count: u32): bool {
  const greatest = i32x4.splat(-1);
  const end = keys + count * sizeof<K>();
  let found = i32x4.splat(0);
  let at = keys;
  for (; at + 16 <= end; at += 16) found = v128.or(found, v128.eq<K>(v128.load(at), greatest));
  for (; at < end; at += sizeof<K>()) if (load<K>(at) === <K>-1) return true;
  return v128.any_true(found);
}

/** Measures from the nearer end, as NumPy does, unless the gap is infinite or the point is halfway. */
// @inline
function interpolate(low: f64, high: f64, fraction: f64): f64 {
  const gap = high - low;
  if (gap === 0) return low;
  if (fraction === 0.5 || !Number.isFinite(gap)) return low * (1 - fraction) + high * fraction;
  return fraction < 0.5 ? low + gap * fraction : high - gap * (1 - fraction);
}

function quantileBatch(lines: Lines, batch: Batch): void {
  const job = changetype<Quantiles>(lines);
  const width = job.width;
  const spare = scratch(u64(job.length) * width);
  const lows = scratch(batch.lines * 8);
  const highs = scratch(batch.lines * 8);
  const pitch = job.length * width;
  batch.keys = scratch(u64(pitch) * batch.lines);
  loadLines(batch);
  for (let keys = batch.keys; keys < batch.keys + batch.lines * pitch; keys += pitch) {
    const isFloat = job.keyType === TypeCode.Float64 || job.keyType === TypeCode.Float32;
    if (isFloat && (width === 8 ? holdsNaN<u64>(keys, job.length) : holdsNaN<u32>(keys, job.length))) {
      memory.fill(keys, 255, pitch);
    }
  }
  sortEachLine(width, batch.keys, spare, batch.lines, job.length, job.first, job.end);
  decodeKeys(job.keyType, batch.keys, batch.lines * pitch, false);

  for (let index: u32 = 0, to = batch.to; index < job.count; index++, to += job.toStep) {
    const rank = load<f64>(job.ranks + index * 8);
    const fraction = rank - floor(rank);
    const low = batch.keys + u32(rank) * width;
    if (fraction === 0) {
      copyRun(batch.lines, job.toType, to, batch.toPitch, job.keyType, low, pitch);
      continue;
    }
    copyRun(batch.lines, TypeCode.Float64, lows, 8, job.keyType, low, pitch);
    copyRun(batch.lines, TypeCode.Float64, highs, 8, job.keyType, low + width, pitch);
    for (let at: usize = 0; at < batch.lines * 8; at += 8) {
      store<f64>(lows + at, interpolate(load<f64>(lows + at), load<f64>(highs + at), fraction));
    }
    copyRun(batch.lines, job.toType, to, batch.toPitch, TypeCode.Float64, lows, 8);
  }
}

/**
 * Writes each line's value at `count` ranks, float64 from 0 to `length - 1`, interpolating between neighbors. A line
 * that holds NaN gives NaN. The arrays have elements, and are apart.
 */
export function quantileLines(
  plan: usize,
  length: u32,
  fromStep: isize,
  toStep: isize,
  ranks: usize,
  count: u32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Quantiles>();
  job.length = length;
  job.fromStep = fromStep;
  job.toStep = toStep;
  job.descending = false;
  job.mergesZeros = false;
  job.ranks = ranks;
  job.count = count;
  job.first = length;
  job.end = 0;
  for (let at = ranks; at < ranks + count * 8; at += 8) {
    job.first = min(job.first, u32(load<f64>(at)));
    job.end = max(job.end, u32(ceil(load<f64>(at))) + 1);
  }
  forEachBatch(job, plan, quantileBatch);
  releaseScratch(mark);
}
