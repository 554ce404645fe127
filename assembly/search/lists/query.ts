// Which lists a query visits. They are taken in order of priority, for as long as they are within its `reach`:
//
//   metric    a list's priority                  it is visited while that is at least
//   distance  −|q − c|²                          the best centre's score − reach × (distance to the k-th best so far)²
//   dot       q·c + reach × |q| × its radius     the best centre's score or the k-th best so far, whichever is less
//
// So a query whose neighbours are near and in one place ends soon, and one that is far from everything goes on.
import { BlockByte, Metric } from "../../abi/search";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../../heap/scratch";
import { forEachChunk } from "../../jobs/pool";
import { keyOf, offer, rowOf, scoreOf, sortBest } from "../best";
import { scoreCentres } from "./centres";
import { writePoint } from "./points";
import { Index, Point } from "./records";
import { rotate } from "./rotation";
import { prepareScan, rankCandidates, Scan, scanList } from "./scan";

/** These are always visited. In few dimensions, a neighbour just across a border is out of any likely reach. */
const FIRST_LISTS: u32 = 8;
/** For a large `k`, so is a list for each this many neighbours. */
const NEIGHBOURS_PER_LIST: u32 = 4;
const LISTS_PER_FETCH: u32 = 4;

@unmanaged
class Search {
  index: Index;
  queries: usize;
  k: u32;
  reach: f32;
  tolerance: f32;
  allowed: usize;
  foundRows: usize;
  foundScores: usize;
  scanned: u32;
}

/** The least priority that is worth a visit. */
function leastPriority(job: Search, bestCentre: f32, worst: f32): f32 {
  if (worst === -Infinity || job.reach === Infinity) return -Infinity;
  return job.index.metric === Metric.Dot ? min(bestCentre, worst) : bestCentre + job.reach * worst;
}

/** Writes to `order`, best first, the greatest `room` of `count` keys. */
function selectBest(keys: usize, count: u32, order: usize, room: u32): void {
  memory.fill(order, 0, room * 8);
  for (let place: u32 = 0; place < count; place++) offer(order, room, load<u64>(keys + place * 8));
  sortBest(order, room);
}

/**
 * Brings into the cache the lists that `count` keys name. A block of each is read in turn, so that the misses along
 * their chains overlap. `blocks` has room for an address for each.
 */
function fetchLists(scan: Scan, keys: usize, count: u32, blocks: usize): void {
  const bytes: u32 = BlockByte.Signs + scan.index.width * 2;
  for (let place: u32 = 0; place < count; place++)
    store<usize>(blocks + place * 4, scan.index.list(rowOf(load<u64>(keys + place * 8))).head);
  for (let isDone = false; !isDone; ) {
    isDone = true;
    for (let place: u32 = 0; place < count; place++) {
      const block = load<usize>(blocks + place * 4);
      if (!block) continue;
      scan.fetch(block, bytes);
      store<usize>(blocks + place * 4, load<usize>(block, BlockByte.Next));
      isDone = false;
    }
  }
}

/** Gives the list's size. */
function visit(scan: Scan, point: Point, scores: usize, key: u64): u32 {
  const list = scan.index.list(rowOf(key));
  const base = load<f32>(scores + rowOf(key) * 4);
  scanList(scan, list, base, scan.index.metric === Metric.Dot ? f32(point.square) : abs(base));
  return list.size;
}

/** Gives the number of vectors in the lists that it scanned. */
function visitLists(job: Search, scan: Scan, point: Point): u32 {
  const index = job.index;
  const isDot = index.metric === Metric.Dot;
  const scores = scratch(index.listCount * 4);
  const keys = scratch(index.listCount * 8);
  scoreCentres(index, point, 0, index.listCount, !isDot, scores);
  const radiusWeight: f32 = isDot ? min<f32>(job.reach, 1) * f32(sqrt(point.square)) : 0;
  let bestCentre: f32 = -Infinity;
  let count: u32 = 0;
  for (let list: u32 = 0; list < index.listCount; list++) {
    if (index.list(list).size === 0) continue;
    const score = load<f32>(scores + list * 4);
    if (score > bestCentre) bestCentre = score;
    store<u64>(keys + count++ * 8, keyOf(score + radiusWeight * index.list(list).radius, list));
  }
  if (count === 0) return 0;

  let scanned: u32 = 0;
  const first = min(max(FIRST_LISTS, job.k / NEIGHBOURS_PER_LIST), count);
  const order = scratch(count * 8);
  selectBest(keys, count, order, first);
  for (let place: u32 = 0; place < first; place++) scanned += visit(scan, point, scores, load<u64>(order + place * 8));

  // The threshold only rises, so the lists that are under it now need not be put in order.
  const lastVisited = load<u64>(order + (first - 1) * 8);
  const threshold = keyOf(leastPriority(job, bestCentre, scan.worst), u32.MAX_VALUE);
  let left: u32 = 0;
  for (let place: u32 = 0; place < count; place++) {
    const key = load<u64>(keys + place * 8);
    store<u64>(keys + left * 8, key);
    left += u32(key >= threshold) & u32(key < lastVisited);
  }
  if (left > 0) selectBest(keys, left, order, left);
  const blocks = scratch(LISTS_PER_FETCH * 4);
  for (let place: u32 = 0; place < left; place++) {
    const key = load<u64>(order + place * 8);
    if (scoreOf(key) < leastPriority(job, bestCentre, scan.worst)) break;
    if (place % LISTS_PER_FETCH === 0) fetchLists(scan, order + place * 8, min(LISTS_PER_FETCH, left - place), blocks);
    scanned += visit(scan, point, scores, key);
  }
  return scanned;
}

/** What the origin adds to the product of a query with any vector. */
function productWithOrigin(index: Index, query: usize): f64 {
  let product: f64 = 0;
  for (let at: u32 = 0; at < index.dim * 4; at += 4)
    product += f64(load<f32>(query + at)) * load<f32>(index.origin + at);
  return product;
}

function searchOne(context: usize, number: u32): void {
  const job = changetype<Search>(context);
  const index = job.index;
  const given = job.queries + number * index.dim * 4;
  const scan = scratchRecord<Scan>();
  scan.index = index;
  scan.k = job.k;
  scan.allowed = job.allowed;
  scan.tolerance = job.tolerance;
  scan.query = scratch(index.width * 4);
  scan.heap = scratch(u64(job.k) * 8);
  memory.fill(scan.heap, 0, job.k * 8);
  rotate(index, given, scan.query, index.metric !== Metric.Dot);
  prepareScan(scan);
  const point = changetype<Point>(scratch(index.pointBytes));
  writePoint(point, scan.query, index.width);

  atomic.add<u32>(context + offsetof<Search>("scanned"), visitLists(job, scan, point));
  rankCandidates(scan);
  sortBest(scan.heap, job.k);

  // Between unit vectors, the cosine is 1 − distance² / 2.
  const scale: f64 = index.metric === Metric.Cosine ? 0.5 : 1;
  const shift: f64 =
    index.metric === Metric.Dot ? productWithOrigin(index, given) : f64(index.metric === Metric.Cosine);
  for (let place: u32 = 0; place < job.k; place++) {
    const key = load<u64>(scan.heap + place * 8);
    store<i32>(job.foundRows + (number * job.k + place) * 4, rowOf(key));
    store<f32>(job.foundScores + (number * job.k + place) * 4, f32(shift + scale * scoreOf(key)));
  }
}

/**
 * For each of `count` packed float32 queries, writes the best `k` rows that it finds as int32, padded with -1, and their
 * scores. Under the cosine each query has length 1. `reach` is infinite to visit every list, `tolerance` is that of a
 * `Scan`, and `allowed` is zero or a byte for each row. No count is zero. Gives the number of vectors scanned, modulo 2^32.
 */
export function searchLists(
  index: usize,
  queries: usize,
  count: u32,
  k: u32,
  reach: f32,
  tolerance: f32,
  allowed: usize,
  foundRows: usize,
  foundScores: usize,
): u32 {
  const mark = scratchMark();
  const job = scratchRecord<Search>();
  job.index = changetype<Index>(index);
  job.queries = queries;
  job.k = k;
  job.reach = reach;
  job.tolerance = tolerance;
  job.allowed = allowed;
  job.foundRows = foundRows;
  job.foundScores = foundScores;
  job.scanned = 0;
  forEachChunk(searchOne, changetype<usize>(job), count, true);
  const scanned = job.scanned;
  releaseScratch(mark);
  return scanned;
}
