// The positions of the true elements of a run, in two steps so that the caller can allocate in between.
import { TypeCode } from "../abi/core";
import { MASK_CHUNK } from "../abi/indexing";
import { copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";

const SPREAD_FROM_ELEMENTS: u32 = 131072;

@unmanaged
class Mask {
  starts: usize;
  to: usize;
  type: i32;
  from: usize;
  stride: isize;
  count: u32;
}

// @inline
function truthOf16(at: usize, shift: u64): u64 {
  return u64(i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(0))) ^ 0xffff) << shift;
}

function scanChunk(context: usize, chunk: u32): void {
  const job = changetype<Mask>(context);
  const first = chunk * MASK_CHUNK;
  const count = min<u32>(MASK_CHUNK, job.count - first);
  const bytes = scratch(count + 64);
  copyRun(count, TypeCode.Bool, bytes, 1, job.type, job.from + first * job.stride, job.stride);
  memory.fill(bytes + count, 0, 64);
  const lists = job.to !== 0;
  let to = job.to + load<u32>(job.starts + chunk * 4) * 8;
  let found: u64 = 0;
  for (let offset: u32 = 0; offset < count; offset += 64) {
    const at = bytes + offset;
    let bits = truthOf16(at, 0) | truthOf16(at + 16, 16) | truthOf16(at + 32, 32) | truthOf16(at + 48, 48);
    found += popcnt(bits);
    if (lists) for (; bits; bits &= bits - 1, to += 8) store<u64>(to, u64(first + offset) + ctz(bits));
  }
  if (!lists) store<u32>(job.starts + chunk * 4, u32(found));
}

/** Given the `starts` that `countTrue` wrote, writes the packed int64 positions to `to`. */
export function listTrue(to: usize, starts: usize, type: i32, from: usize, stride: isize, count: u32): void {
  const mark = scratchMark();
  const job = scratchRecord<Mask>();
  job.starts = starts;
  job.to = to;
  job.type = type;
  job.from = from;
  job.stride = stride;
  job.count = count;
  forEachChunk(scanChunk, changetype<usize>(job), piecesOf(count, MASK_CHUNK), count >= SPREAD_FROM_ELEMENTS);
  releaseScratch(mark);
}

/** Counts the true among one or more elements, and writes to `starts` how many come before each `MASK_CHUNK`. */
export function countTrue(starts: usize, type: i32, from: usize, stride: isize, count: u32): f64 {
  listTrue(0, starts, type, from, stride, count);
  let total: u32 = 0;
  for (let at = starts; at < starts + piecesOf(count, MASK_CHUNK) * 4; at += 4) {
    const found = load<u32>(at);
    store<u32>(at, total);
    total += found;
  }
  return f64(total);
}
