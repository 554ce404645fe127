// The sort of long lines: most significant digit first, on keys. Each pass skips the bits that its keys share and takes about as
// many as would leave one key in a bucket, so the time is linear whatever the input. Insertion finishes the job.
import { copyBytes } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, threadCount } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { varyingBits } from "./keys";

const SMALL_BUCKET: u32 = 20;
/** The widest digit of a pass that should be the last, and of one that cannot be. */
const LAST_DIGIT_BITS: u32 = 13;
const DIGIT_BITS: u32 = 11;
export const SPREAD_FROM_KEYS: u32 = 32768;
const CHUNKS_PER_THREAD: u32 = 8;

/** One pass, which scatters `keys` into buckets in `spare`. */
@unmanaged
class Pass {
  keys: usize;
  spare: usize;
  /** `keys` or `spare`: where the sorted keys belong. */
  target: usize;
  count: u32;
  /** The places that must come out right, as addresses in the first pass's target. */
  wantedFrom: usize;
  wantedTo: usize;
  width: u32;
  shift: u32;
  buckets: u32;
  /** For each segment of the keys and each bucket: a count, then where the next key goes. */
  tables: usize;
  segmentKeys: u32;
  /** The last table, which finally holds where each bucket ends. */
  ends: usize;
  chunkKeys: u32;
  /** A bucket above this is left for all the threads to share. */
  largeBucket: u32;
}

/** The last two keys stay in registers and are passed without a branch; after a pass, few keys have further to go. */
function insertionSort<K>(to: usize, from: usize, count: u32): void {
  const width = sizeof<K>();
  let last = load<K>(from);
  if (count > 1) {
    const second = load<K>(from, sizeof<K>());
    let previous = min(last, second);
    last = max(last, second);
    const end: usize = (count - 2) * width;
    for (let at: usize = 0; at < end; at += width) {
      const next = load<K>(from + at, 2 * sizeof<K>());
      const lower = min(last, next);
      const key = min(previous, lower);
      last = max(last, next);
      previous = max(previous, lower);
      let place = to + at;
      for (; place > to && load<K>(place - width) > key; place -= width) store<K>(place, load<K>(place - width));
      store<K>(place, key);
    }
    store<K>(to + end, previous);
  }
  store<K>(to + (count - 1) * width, last);
}

function countDigits<K>(table: usize, from: usize, end: usize, shift: u32, mask: u32): void {
  for (let at = from; at < end; at += sizeof<K>()) {
    const slot = table + ((u32(load<K>(at) >> <K>shift) & mask) << 2);
    store<u32>(slot, load<u32>(slot) + 1);
  }
}

function scatterKeys<K>(table: usize, from: usize, end: usize, shift: u32, mask: u32, to: usize): void {
  for (let at = from; at < end; at += sizeof<K>()) {
    const key = load<K>(at);
    const slot = table + ((u32(key >> <K>shift) & mask) << 2);
    const place = load<u32>(slot);
    store<u32>(slot, place + 1);
    store<K>(to + place * sizeof<K>(), key);
  }
}

// @inline
function visitSegment(scatters: bool, pass: Pass, segment: u32): void {
  const table = pass.tables + segment * pass.buckets * 4;
  const from = pass.keys + segment * pass.segmentKeys * pass.width;
  const end = pass.keys + min((segment + 1) * pass.segmentKeys, pass.count) * pass.width;
  if (scatters) {
    if (pass.width === 8) scatterKeys<u64>(table, from, end, pass.shift, pass.buckets - 1, pass.spare);
    else scatterKeys<u32>(table, from, end, pass.shift, pass.buckets - 1, pass.spare);
    return;
  }
  for (let at = table; at < table + pass.buckets * 4; at += 16) v128.store(at, i32x4.splat(0));
  if (pass.width === 8) countDigits<u64>(table, from, end, pass.shift, pass.buckets - 1);
  else countDigits<u32>(table, from, end, pass.shift, pass.buckets - 1);
}

function countSegment(context: usize, segment: u32): void {
  visitSegment(false, changetype<Pass>(context), segment);
}

function scatterSegment(context: usize, segment: u32): void {
  visitSegment(true, changetype<Pass>(context), segment);
}

/** Turns one table's counts into starts, four at a time. Returns whether any is above `SMALL_BUCKET`. */
function startBuckets(table: usize, buckets: u32): bool {
  const zero = i32x4.splat(0);
  let before = zero;
  let largest = zero;
  for (let at = table; at < table + buckets * 4; at += 16) {
    const counts = v128.load(at);
    const pairs = i32x4.add(counts, i64x2.shl(counts, 32));
    const sums = i32x4.add(pairs, v128.shuffle<u32>(pairs, zero, 4, 4, 1, 1));
    v128.store(at, i32x4.add(before, i32x4.sub(sums, counts)));
    before = i32x4.add(before, v128.shuffle<u32>(sums, sums, 3, 3, 3, 3));
    largest = i32x4.max_u(largest, counts);
  }
  return v128.any_true(i32x4.gt_s(largest, i32x4.splat(SMALL_BUCKET)));
}

function startSegments(pass: Pass): void {
  let start: u32 = 0;
  for (let bucket: u32 = 0; bucket < pass.buckets; bucket++) {
    for (let slot = pass.tables + bucket * 4; slot <= pass.ends + bucket * 4; slot += pass.buckets * 4) {
      const count = load<u32>(slot);
      store<u32>(slot, start);
      start += count;
    }
  }
}

/** Sorts the scattered keys from `start` to `end`: one bucket, or by insertion a run of small ones. */
function sortScattered(pass: Pass, start: u32, end: u32, inserts: bool): void {
  const offset = start * pass.width;
  const target = pass.target + offset;
  if (start === end || target >= pass.wantedTo || pass.target + end * pass.width <= pass.wantedFrom) return;
  if (!inserts) {
    sortInto(pass.width, target, pass.spare + offset, pass.keys + offset, end - start, pass.wantedFrom, pass.wantedTo);
  } else if (pass.width === 8) {
    insertionSort<u64>(target, pass.spare + offset, end - start);
  } else {
    insertionSort<u32>(target, pass.spare + offset, end - start);
  }
}

/** Sorts the buckets that start within the chunk's share of the keys. */
function sortBuckets(context: usize, chunk: u32): void {
  const pass = changetype<Pass>(context);
  const first = chunk * pass.chunkKeys;
  const limit = min(first + pass.chunkKeys, pass.count);
  let slot = pass.ends;
  let start: u32 = 0;
  for (; start < first; slot += 4) start = load<u32>(slot);
  let unsorted = start;
  for (; start < limit; slot += 4) {
    const end = load<u32>(slot);
    if (end - start > SMALL_BUCKET) {
      sortScattered(pass, unsorted, start, true);
      if (end - start <= pass.largeBucket) sortScattered(pass, start, end, false);
      unsorted = end;
    }
    start = end;
  }
  sortScattered(pass, unsorted, start, true);
}

function runSerialPass(pass: Pass): void {
  pass.tables = scratch(pass.buckets * 4);
  pass.ends = pass.tables;
  pass.segmentKeys = pass.count;
  pass.chunkKeys = pass.count;
  pass.largeBucket = pass.count;
  countSegment(changetype<usize>(pass), 0);
  const recurses = startBuckets(pass.tables, pass.buckets);
  scatterSegment(changetype<usize>(pass), 0);
  if (recurses) sortBuckets(changetype<usize>(pass), 0);
  else sortScattered(pass, 0, pass.count, true);
}

function runParallelPass(pass: Pass, threads: u32): void {
  const context = changetype<usize>(pass);
  const segments = min(threads, pass.count / (SPREAD_FROM_KEYS / 2));
  pass.tables = scratch(segments * pass.buckets * 4);
  pass.ends = pass.tables + (segments - 1) * pass.buckets * 4;
  pass.segmentKeys = piecesOf(pass.count, segments);
  pass.chunkKeys = piecesOf(pass.count, threads * CHUNKS_PER_THREAD);
  pass.largeBucket = max(pass.count / threads, SPREAD_FROM_KEYS);
  forEachChunk(countSegment, context, segments, true);
  startSegments(pass);
  forEachChunk(scatterSegment, context, segments, true);
  forEachChunk(sortBuckets, context, piecesOf(pass.count, pass.chunkKeys), true);
  for (let slot = pass.ends, start: u32 = 0; start < pass.count; start = load<u32>(slot), slot += 4) {
    if (load<u32>(slot) - start > pass.largeBucket) sortScattered(pass, start, load<u32>(slot), false);
  }
}

function sortInto(
  width: u32,
  target: usize,
  keys: usize,
  spare: usize,
  count: u32,
  wantedFrom: usize,
  wantedTo: usize,
): void {
  const varying = width === 8 ? varyingBits<u64>(keys, count) : u64(varyingBits<u32>(keys, count));
  if (!varying) {
    if (target !== keys) copyBytes(target, keys, count * width);
    return;
  }
  const top = 64 - u32(clz(varying));
  const enough = u32(32 - clz(count - 1));
  const bits = max<u32>(min(enough > LAST_DIGIT_BITS ? DIGIT_BITS : enough, top - u32(ctz(varying))), 2);
  const mark = scratchMark();
  const pass = scratchRecord<Pass>();
  pass.keys = keys;
  pass.spare = spare;
  pass.target = target;
  pass.count = count;
  pass.wantedFrom = wantedFrom;
  pass.wantedTo = wantedTo;
  pass.width = width;
  pass.shift = max(top, bits) - bits;
  pass.buckets = 1 << bits;
  if (count >= SPREAD_FROM_KEYS && threadCount() > 1) runParallelPass(pass, threadCount());
  else runSerialPass(pass);
  releaseScratch(mark);
}

/**
 * Sorts one or more packed keys of `width` bytes in place, using as many at `spare`. Only the places from `first` to
 * before `end` are sure to be right; the others may hold anything.
 */
export function sortKeys(width: u32, keys: usize, spare: usize, count: u32, first: u32, end: u32): void {
  if (count > SMALL_BUCKET) sortInto(width, keys, keys, spare, count, keys + first * width, keys + end * width);
  else if (width === 8) insertionSort<u64>(keys, keys, count);
  else insertionSort<u32>(keys, keys, count);
}
