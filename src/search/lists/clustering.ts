// Choosing the lists' centres by k-means on a sample, and finding the list of each vector.
import { lists as listKernels } from "../../../build/modules/lists.js";
import { TYPES } from "../../dtype.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, inRanges } from "../../io/steps.js";
import { packedLayout } from "../../layout/layout.js";
import { array } from "../../ndarray/create.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { bytesAt } from "../../runtime/access.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import type { AddMonitor } from "../progress.js";
import type { ExtraAnchors } from "./extra-anchors.js";
import type { Lists } from "./lists.js";
import { sortByGroup, spreadPlaces } from "./sampling.js";

/** Vectors that can be read in any order, as a packed float32 matrix. */
export interface Vectors {
  readonly count: number;
  read(places: Int32Array): NDArray;
}

/** A query compares every centre and scans a share of the lists, and this many balance the two. */
const LISTS_PER_ROOT = 4;
const SAMPLES_PER_LIST = 32;
const ITERATIONS = 5;
const ORIGIN_SAMPLES = 256;
/** Multiplications in a step, for each thread: about 5 ms. */
const PRODUCTS_PER_STEP = 1 << 27;
/** A kernel gives a thread this many vectors at a time. */
const VECTORS_PER_CHUNK = 16;

export function listCountFor(size: number): number {
  return Math.min(size, Math.ceil(LISTS_PER_ROOT * Math.sqrt(size)));
}

/** How many times `chooseCentres` will look for a vector's list. */
export function clusteringWork(listCount: number, vectorCount: number): number {
  return ITERATIONS * Math.min(vectorCount, SAMPLES_PER_LIST * listCount);
}

/** The places from `from` up to `to`. */
function placesIn(from: number, to: number): Int32Array {
  return new Int32Array(to - from).map((_, offset) => from + offset);
}

/** The mean of some of the vectors. */
export function originOf(vectors: Vectors, dim: number): Float32Array {
  using sample = vectors.read(spreadPlaces(ORIGIN_SAMPLES, vectors.count));
  const numbers = sample.toTypedArray() as Float32Array;
  const sums = new Float64Array(dim);
  for (let at = 0; at < numbers.length; at++) sums[at % dim] += numbers[at];
  return Float32Array.from(sums, (sum) => sum / sample.shape[0]);
}

function vectorsPerStep({ count, codes }: Lists): number {
  const most = Math.min(PRODUCTS_PER_STEP / count, ELEMENTS_PER_STEP) / codes.width;
  return Math.max(VECTORS_PER_CHUNK, Math.floor(most)) * engine().pool.threads;
}

function allocatePoints({ codes }: Lists, count: number): NDArray {
  return NDArray.allocate(TYPES.uint8, packedLayout([count, codes.centres.itemBytes]));
}

function nearestLists(lists: Lists, points: number, count: number): Int32Array {
  using nearest = NDArray.allocate(TYPES.int32, packedLayout([count]));
  kernelsOf(listKernels).assignPoints(lists.describe(), points, count, nearest.address);
  return nearest.toTypedArray() as Int32Array;
}

/** Writes the centres of `lists`, which has no more of them than there are vectors. */
export function* chooseCentres(lists: Lists, vectors: Vectors, monitor: AddMonitor): Reading<void> {
  const places = spreadPlaces(SAMPLES_PER_LIST * lists.count, vectors.count);
  const { centres } = lists.codes;
  using points = allocatePoints(lists, places.length);
  const pointAt = (sample: number): number => points.address + sample * centres.itemBytes;
  yield* inRanges(places.length, vectorsPerStep(lists), (from, to) => {
    monitor.checkSignal();
    using some = vectors.read(places.subarray(from, to));
    kernelsOf(listKernels).makePoints(lists.describe(), some.address, to - from, pointAt(from));
  });

  let seeds = 0;
  const seed = (list: number): void => {
    const point = bytesAt(pointAt(seeds++ % places.length), centres.itemBytes);
    bytesAt(centres.addressOf(lists.centres[list]), centres.itemBytes).set(point);
  };
  for (let list = 0; list < lists.count; list++) seed(list);

  const nearest = new Int32Array(places.length);
  for (let iteration = 1; iteration <= ITERATIONS; iteration++) {
    yield* inRanges(places.length, vectorsPerStep(lists), (from, to) => {
      nearest.set(nearestLists(lists, pointAt(from), to - from), from);
      monitor.advance(to - from);
    });
    const { order, ends } = sortByGroup(nearest, lists.count);
    using members = array(order);
    for (let list = 0, start = 0; list < lists.count; start = ends[list++]) {
      const [first, size] = [members.address + start * 4, ends[list] - start];
      // A centre that serves only itself starts again at some other point, which is likeliest to be in a crowded list.
      if (size <= 1 && iteration < ITERATIONS) seed(list);
      else if (size > 0) kernelsOf(listKernels).averagePoints(lists.describe(), list, points.address, first, size);
      yield;
    }
  }
}

/**
 * Gives the list of each vector. With `rows`, it also stores each in the row at its place, anchored to that centre or
 * to one of the `extraAnchors`.
 */
export function* assign(
  lists: Lists,
  vectors: Vectors,
  monitor: AddMonitor,
  rows?: Int32Array,
  extraAnchors?: ExtraAnchors,
): Reading<Int32Array> {
  const assigned = new Int32Array(vectors.count);
  let rowCount = 0;
  yield* inRanges(vectors.count, vectorsPerStep(lists), (from, to) => {
    using some = vectors.read(placesIn(from, to));
    using points = allocatePoints(lists, to - from);
    kernelsOf(listKernels).makePoints(lists.describe(), some.address, to - from, points.address);
    const nearest = nearestLists(lists, points.address, to - from);
    assigned.set(nearest, from);
    if (rows) {
      for (let place = from; place < to; place++) rowCount = Math.max(rowCount, rows[place] + 1);
      lists.codes.rows.reserve(rowCount);
      using targets = array(rows.subarray(from, to));
      const pointAt = (place: number): number => points.address + place * lists.codes.centres.itemBytes;
      using anchors = array(
        nearest.map((list, at) => extraAnchors?.anchorFor(pointAt(at), list) ?? lists.centres[list]),
      );
      kernelsOf(listKernels).encodeRows(lists.describe(), some.address, to - from, targets.address, anchors.address);
    }
    monitor.advance(to - from);
  });
  return assigned;
}
