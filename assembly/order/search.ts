// Binary search of many values in step: there is no branch to mispredict, and their cache misses overlap.
import { TypeCode } from "../abi/core";
import { copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { gatherRun } from "../indexing/runs";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { widthOfType } from "../simd/types";
import { encodeKeys, keyTypeOf } from "./keys";

export const SEARCH_BLOCK: u32 = 512;
const SPREAD_FROM_VALUES: u32 = 2048;

/** An ascending run of elements, to be compared with values in the key type `type`. */
@unmanaged
export class Sorted {
  type: i32;
  elementType: i32;
  elements: usize;
  step: isize;
  length: u32;
  /** Whether a value goes after the elements that equal it. */
  right: bool;
}

function advance<K>(places: usize, probes: usize, keys: usize, count: u32, distance: u32, right: bool): void {
  for (let index: u32 = 0; index < count; index++) {
    const probe = load<K>(probes + index * sizeof<K>());
    const key = load<K>(keys + index * sizeof<K>());
    const passes = u32(right ? probe <= key : probe < key);
    store<u32>(places + index * 4, load<u32>(places + index * 4) + (distance & -passes));
  }
}

/** Writes the 32-bit places of up to `SEARCH_BLOCK` packed values of `sorted.type`, which it turns into keys. */
export function searchBlock(sorted: Sorted, places: usize, values: usize, count: u32): void {
  const mark = scratchMark();
  const type = sorted.type;
  const width = widthOfType(type);
  const elementWidth = widthOfType(sorted.elementType);
  const probes = scratch(count * width);
  const elements = sorted.elementType === type ? probes : scratch(count * elementWidth);
  encodeKeys(type, values, count * width, false, true);
  memory.fill(places, 0, count * 4);
  for (let left = sorted.length; left > 0; left >>= 1) {
    const distance = left - (left >> 1);
    const probed = sorted.elements + (distance - 1) * sorted.step;
    gatherRun(elementWidth, count, elements, elementWidth, probed, 0, places, sorted.step);
    if (elements !== probes) copyRun(count, type, probes, width, sorted.elementType, elements, elementWidth);
    encodeKeys(type, probes, count * width, false, true);
    if (width === 8) advance<u64>(places, probes, values, count, distance, sorted.right);
    else advance<u32>(places, probes, values, count, distance, sorted.right);
  }
  releaseScratch(mark);
}

@unmanaged
class Search extends Sorted {
  to: usize;
  valueType: i32;
  values: usize;
  valueStep: isize;
  count: u32;
}

function searchChunk(context: usize, chunk: u32): void {
  const job = changetype<Search>(context);
  const first = chunk * SEARCH_BLOCK;
  const count = min(SEARCH_BLOCK, job.count - first);
  const values = scratch(count * 8);
  const places = scratch(count * 4);
  const from = job.values + first * job.valueStep;
  copyRun(count, job.type, values, widthOfType(job.type), job.valueType, from, job.valueStep);
  searchBlock(job, places, values, count);
  copyRun(count, TypeCode.Int64, job.to + first * 8, 8, TypeCode.Uint32, places, 4);
}

/** Writes the packed int64 places of one or more values, compared with the elements as `commonType`. */
export function searchSorted(
  to: usize,
  commonType: i32,
  right: bool,
  elementType: i32,
  elements: usize,
  step: isize,
  length: u32,
  valueType: i32,
  values: usize,
  valueStep: isize,
  count: u32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Search>();
  job.to = to;
  job.type = keyTypeOf(commonType);
  job.right = right;
  job.elementType = elementType;
  job.elements = elements;
  job.step = step;
  job.length = length;
  job.valueType = valueType;
  job.values = values;
  job.valueStep = valueStep;
  job.count = count;
  forEachChunk(searchChunk, changetype<usize>(job), piecesOf(count, SEARCH_BLOCK), count >= SPREAD_FROM_VALUES);
  releaseScratch(mark);
}
