// An index finds how far its queries must look by trying some of its own vectors. No one setting suits all data.
import { Metric } from "../../../assembly/abi/search.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, inRanges } from "../../io/steps.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { engine } from "../../runtime/runtime.js";
import type { Found } from "../found.js";
import type { KeyRows } from "../key-rows.js";
import type { AddMonitor } from "../progress.js";
import { EXHAUSTIVE, type ListStore, MEASURED_K, type SearchSettings, TOLERANCE } from "./list-store.js";
import { spreadPlaces } from "./sampling.js";

const QUERIES = 400;
/** For a reach that has been found, and is tried on another kind of query. */
const OTHER_QUERIES = 200;
/** It leaves room, above 0.95, for rounding the vectors and for the luck of the sample. */
const WANTED_RECALL = 0.975;
/**
 * Another kind of query widens the reach only below this, so that the luck of its sample does not. Recall by dot
 * product varies more among queries, and gets no such allowance.
 */
const LEAST_RECALL = 0.96;
const BISECTIONS = 7;
/** Less is not trusted, since stored vectors can be far easier than queries, as when many are alike. */
const DISTANCE_REACHES = [0.25, 64];
/** At 1, no list that could hold a better product is left out. */
const DOT_REACHES = [1 / 64, 1];
/** Coordinates scanned in a step, for each thread: about 5 ms. */
const SIGNS_PER_STEP = 1 << 29;
/** A vector that is scanned costs at least as much as this many coordinates. */
const LEAST_WIDTH = 256;

/** A query for each of some rows, among an index's `size`. */
interface Sample {
  readonly store: ListStore;
  readonly size: number;
  readonly rows: Int32Array;
  read(from: number, to: number): NDArray;
}

interface Measurement {
  reach: number;
  share: number;
}

interface Trial {
  /** For each query, its nearest rows but its own. */
  found: Found[][];
  /** The mean share of the vectors that a query scanned. */
  share: number;
}

function* attempt({ store, size, rows, read }: Sample, settings: SearchSettings, monitor?: AddMonitor): Reading<Trial> {
  const others: Found[][] = [];
  let total = 0;
  const each = Math.ceil(SIGNS_PER_STEP / (size * Math.max(store.lists.codes.width, LEAST_WIDTH)));
  yield* inRanges(rows.length, Math.min(each, 16) * engine().pool.threads, (from, to) => {
    monitor?.checkSignal();
    using queries = read(from, to);
    const { found, scanned } = store.searchWithin(settings, queries, MEASURED_K + 1);
    for (const [query, nearest] of found.entries())
      others.push(nearest.filter(({ row }) => row !== rows[from + query]).slice(0, MEASURED_K));
    total += scanned;
  });
  return { found: others, share: total / size / Math.max(rows.length, 1) };
}

/** A row that ties with the last true neighbour is as good as it. */
function recallOf(trial: Trial, truth: Trial): number {
  let [hits, total] = [0, 0];
  for (const [query, best] of truth.found.entries()) {
    const isHit = ({ row, score }: Found): boolean =>
      score === best.at(-1)?.score || best.some((one) => one.row === row);
    hits += trial.found[query].filter(isHit).length;
    total += best.length;
  }
  return total > 0 ? hits / total : 1;
}

/** Up to `count` of the `candidates`, each as its own query. */
function sampleOf(store: ListStore, size: number, candidates: Int32Array, count: number): Sample {
  // From the middle, since the centres were chosen with the run of places that starts at zero.
  const rows = spreadPlaces(count, candidates.length, candidates.length >> 1)
    .map((place) => candidates[place])
    .filter((row) => store.lists.codes.hasDirection(row));
  return { store, size, rows, read: (from, to) => store.read(rows.subarray(from, to)) };
}

/**
 * How some vectors are summed to a query that is none of them: a − b + c. By dot product a query is often unlike every
 * vector, so there it is many differences, with signs as if by chance.
 */
function weightsFor(metric: Metric, query: number): number[] {
  if (metric !== Metric.Dot) return [1, -1, 1];
  const bits = Math.imul(query + 1, 0x9e3779b1);
  return Array.from({ length: 64 }, (_, term) => (((bits >>> (term >> 1)) ^ term) & 1 ? -1 : 1));
}

/** Stored vectors cannot stand for other queries if they have duplicates, which are always found. */
function* mixturesOf({ store, size, rows, read }: Sample): Reading<Sample> {
  const { space } = store.lists.codes;
  const { dim } = space;
  const [terms, mixed] = [new Float32Array(rows.length * dim), new Float32Array(rows.length * dim)];
  yield* inRanges(rows.length, Math.ceil(ELEMENTS_PER_STEP / dim), (from, to) => {
    using some = read(from, to);
    terms.set(some.toTypedArray() as Float32Array, from * dim);
  });
  for (let query = 0; query < rows.length; query++) {
    const sum = mixed.subarray(query * dim, (query + 1) * dim);
    for (const [term, weight] of weightsFor(space.metric, query).entries()) {
      const start = ((query + term) % rows.length) * dim;
      for (let at = 0; at < dim; at++) sum[at] += weight * terms[start + at];
    }
    space.prepare(sum);
    yield;
  }
  const readMixed = (from: number, to: number): NDArray =>
    array(mixed.subarray(from * dim, to * dim), { shape: [to - from, dim] });
  return { store, size, rows, read: readMixed };
}

function reachesOf(store: ListStore): number[] {
  return store.lists.codes.space.metric === Metric.Dot ? DOT_REACHES : DISTANCE_REACHES;
}

/** The least reach above `short` that gives the wanted recall, and the share of the vectors that a query then scans. */
function* bisect(sample: Sample, truth: Trial, short: number, monitor?: AddMonitor): Reading<Measurement> {
  let enough = { reach: reachesOf(sample.store)[1], share: truth.share };
  for (let turn = 0; turn < BISECTIONS; turn++) {
    const reach = Math.sqrt(short * enough.reach);
    const trial = yield* attempt(sample, { reach, tolerance: TOLERANCE }, monitor);
    if (recallOf(trial, truth) < WANTED_RECALL) short = reach;
    else enough = { reach, share: trial.share };
  }
  return enough;
}

function* widen(sample: Sample, reach: number, monitor?: AddMonitor): Reading<number> {
  const truth = yield* attempt(sample, EXHAUSTIVE, monitor);
  const trial = yield* attempt(sample, { reach, tolerance: TOLERANCE }, monitor);
  const least = sample.store.lists.codes.space.metric === Metric.Dot ? WANTED_RECALL : LEAST_RECALL;
  return recallOf(trial, truth) >= least ? reach : (yield* bisect(sample, truth, reach, monitor)).reach;
}

/** `reach`, or a wider one if queries like the vectors in `rows` need it. */
export function reachFor(
  store: ListStore,
  size: number,
  rows: Int32Array,
  reach: number,
  monitor: AddMonitor,
): Reading<number> {
  return widen(sampleOf(store, size, rows, OTHER_QUERIES), reach, monitor);
}

/** The reach that the index needs, and the share of the vectors that a query for one of them has to scan. */
export function* measureReach(store: ListStore, keys: KeyRows, monitor?: AddMonitor): Reading<Measurement> {
  const live = keys.liveRows();
  const own = sampleOf(store, live.length, live, QUERIES);
  const { reach, share } = yield* bisect(own, yield* attempt(own, EXHAUSTIVE, monitor), reachesOf(store)[0], monitor);
  const mixtures = yield* mixturesOf({ ...own, rows: own.rows.subarray(0, OTHER_QUERIES) });
  return { reach: yield* widen(mixtures, reach, monitor), share };
}
