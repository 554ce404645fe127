// Non-maximum suppression. Candidates come off a heap, best first, so those that are never reached are never sorted.
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { showProgress } from "../jobs/pool";
import { forEachRange } from "../jobs/work";

/** Four kept boxes, as a vector of each of their tops, lefts, bottoms, rights and areas. */
const QUAD_BYTES: usize = 80;

/** The arguments of `suppressBoxes`. */
@unmanaged
class Suppression {
  classes: u32;
  count: u32;
  most: u32;
  isCentred: bool;
  greatestOverlap: f32;
  floor: f32;
  chosen: usize;
  boxes: usize;
  scores: usize;
}

/** A key that is greater for a higher score and, among equal scores, for an earlier box. */
// @inline
function keyOf(score: f32, index: u32): u64 {
  // Adding zero makes -0 equal to 0.
  const bits = reinterpret<i32>(score + 0);
  return (u64(u32(bits ^ ((bits >> 31) | i32.MIN_VALUE))) << 32) | u64(~index);
}

/** Puts `key` into the hole at `at` of a heap of `size` keys, or below it. */
function sink(heap: usize, size: u32, at: u32, key: u64): void {
  for (let child: u32 = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
    if (child + 1 < size) child += u32(load<u64>(heap + child * 8, 8) > load<u64>(heap + child * 8));
    const greater = load<u64>(heap + child * 8);
    if (greater <= key) break;
    store<u64>(heap + at * 8, greater);
  }
  store<u64>(heap + at * 8, key);
}

/** Makes a heap of the boxes that score above the floor, and gives its size. */
function gatherCandidates(job: Suppression, heap: usize, scores: usize): u32 {
  const floor = job.floor;
  const takesAll = Number.isNaN(floor);
  const count = job.count;
  let size: u32 = 0;
  for (let first: u32 = 0; first < count; first += 4) {
    const end = min(first + 4, count);
    const isWhole = end - first === 4 && !takesAll;
    if (isWhole && !v128.any_true(f32x4.gt(v128.load(scores + first * 4), f32x4.splat(floor)))) continue;
    for (let index = first; index < end; index++) {
      const score = load<f32>(scores + index * 4);
      store<u64>(heap + size * 8, keyOf(score, index));
      size += u32(takesAll || score > floor);
    }
  }
  for (let at = size / 2; at > 0; at--) sink(heap, size, at - 1, load<u64>(heap + (at - 1) * 8));
  return size;
}

/** A box's top, left, bottom and right; or with its axes exchanged, which changes no overlap. */
// @inline
function edgesOf(box: v128, isCentred: bool): v128 {
  const first = v128.shuffle<u64>(box, box, 0, 0);
  const second = v128.shuffle<u64>(box, box, 1, 1);
  if (isCentred) return f32x4.add(first, f32x4.mul(second, f32x4(-0.5, -0.5, 0.5, 0.5)));
  return v128.shuffle<u64>(f32x4.pmin(first, second), f32x4.pmax(first, second), 0, 2);
}

/** Whether a box's intersection over union with any of those from `kept` up to `end` is above `limit`. */
function isCovered(edges: v128, area: f32, limit: f32, kept: usize, end: usize): bool {
  const top = v128.shuffle<f32>(edges, edges, 0, 0, 0, 0);
  const left = v128.shuffle<f32>(edges, edges, 1, 1, 1, 1);
  const bottom = v128.shuffle<f32>(edges, edges, 2, 2, 2, 2);
  const right = v128.shuffle<f32>(edges, edges, 3, 3, 3, 3);
  const areas = f32x4.splat(area);
  const limits = f32x4.splat(limit);
  const zero = f32x4.splat(0);
  for (; kept < end; kept += QUAD_BYTES) {
    const height = f32x4.sub(f32x4.pmin(bottom, v128.load(kept, 32)), f32x4.pmax(top, v128.load(kept)));
    const width = f32x4.sub(f32x4.pmin(right, v128.load(kept, 48)), f32x4.pmax(left, v128.load(kept, 16)));
    const shared = f32x4.mul(f32x4.pmax(height, zero), f32x4.pmax(width, zero));
    const union = f32x4.sub(f32x4.add(areas, v128.load(kept, 64)), shared);
    if (v128.any_true(f32x4.gt(f32x4.div(shared, union), limits))) return true;
  }
  return false;
}

function suppressRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Suppression>(context);
  const heap = scratch(u64(job.count) * 8);
  const quads = scratch(u64(job.most / 4 + 1) * QUAD_BYTES);
  for (let list = first; list < end; list++) {
    const boxes = job.boxes + (list / job.classes) * job.count * 16;
    const chosen = job.chosen + list * (job.most + 1) * 4;
    let size = gatherCandidates(job, heap, job.scores + list * job.count * 4);
    let kept: u32 = 0;
    let quadsEnd = quads;
    while (size > 0 && kept < job.most) {
      const index = ~u32(load<u64>(heap));
      size--;
      sink(heap, size, 0, load<u64>(heap + size * 8));
      const edges = edgesOf(v128.load(boxes + index * 16), job.isCentred);
      const sides = f32x4.sub(v128.shuffle<u64>(edges, edges, 1, 1), edges);
      const area = f32x4.extract_lane(sides, 0) * f32x4.extract_lane(sides, 1);
      showProgress();
      if (isCovered(edges, area, job.greatestOverlap, quads, quadsEnd)) continue;
      if (kept % 4 === 0) {
        // The spare lanes hold boxes without area, which cover nothing.
        memory.fill(quadsEnd, 0, QUAD_BYTES);
        quadsEnd += QUAD_BYTES;
      }
      const lane = quadsEnd - QUAD_BYTES + (kept % 4) * 4;
      v128.store32_lane(lane, edges, 0);
      v128.store32_lane(lane, edges, 1, 16);
      v128.store32_lane(lane, edges, 2, 32);
      v128.store32_lane(lane, edges, 3, 48);
      store<f32>(lane, area, 64);
      store<u32>(chosen + ++kept * 4, index);
    }
    store<u32>(chosen, kept);
  }
}

/**
 * `boxes` is float32 `[images, count, 4]`: two opposite corners, or a centre and a size. `scores` is float32
 * `[images, classes, count]`, and only those above `floor` take part, or all if that is NaN. For each image and class,
 * `chosen` has `most + 1` int32: how many boxes were kept, and then their indices, best first.
 */
export function suppressBoxes(
  images: u32,
  classes: u32,
  count: u32,
  most: u32,
  isCentred: i32,
  greatestOverlap: f32,
  floor: f32,
  chosen: usize,
  boxes: usize,
  scores: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Suppression>();
  job.classes = classes;
  job.count = count;
  job.most = most;
  job.isCentred = isCentred !== 0;
  job.greatestOverlap = greatestOverlap;
  job.floor = floor;
  job.chosen = chosen;
  job.boxes = boxes;
  job.scores = scores;
  forEachRange(suppressRange, changetype<usize>(job), images * classes, u64(count) * 64);
  releaseScratch(mark);
}
