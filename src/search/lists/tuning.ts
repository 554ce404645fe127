// An index finds how far its queries must look by trying some of its own vectors. No one setting suits all data.
import { Metric } from "../../../assembly/abi/search.js";
import type { Reading } from "../../io/reading.js";
import { inRanges } from "../../io/steps.js";
import { engine } from "../../runtime/runtime.js";
import type { Found } from "../found.js";
import type { KeyRows } from "../key-rows.js";
import type { Monitor } from "../progress.js";
import { type Breadth, EVERYWHERE, type ListStore, MEASURED_K, TOLERANCE } from "./list-store.js";
import { spreadPlaces } from "./picking.js";

const QUERIES = 400;
/** It leaves room, above 0.95, for rounding the vectors and for the luck of the sample. */
const WANTED_RECALL = 0.975;
const BISECTIONS = 7;
/** Less is not trusted, since stored vectors can be far easier than queries, as when many are alike. */
const DISTANCE_REACHES = [0.25, 64];
/** At 1, no list that could hold a better product is left out. */
const DOT_REACHES = [1 / 64, 1];
/** Coordinates scanned in a step, for each thread: about 5 ms. */
const SIGNS_PER_STEP = 1 << 29;
/** A vector that is scanned costs at least as much as this many coordinates. */
const LEAST_WIDTH = 256;

interface Trial {
  /** For each query, its nearest rows but its own. */
  found: Found[][];
  /** The mean share of the vectors that a query scanned. */
  share: number;
}

function* attempt(
  store: ListStore,
  size: number,
  rows: Int32Array,
  breadth: Breadth,
  monitor?: Monitor,
): Reading<Trial> {
  const others: Found[][] = [];
  let total = 0;
  const each = Math.ceil(SIGNS_PER_STEP / (size * Math.max(store.lists.codes.width, LEAST_WIDTH)));
  yield* inRanges(rows.length, Math.min(each, 16) * engine().pool.threads, (from, to) => {
    monitor?.checkSignal();
    using queries = store.read(rows.subarray(from, to));
    const { found, scanned } = store.searchWithin(breadth, queries, MEASURED_K + 1);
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

/** The least reach that gives the wanted recall, and the share of the vectors that a query then scans. */
export function* measureReach(
  store: ListStore,
  keys: KeyRows,
  monitor?: Monitor,
): Reading<{ reach: number; share: number }> {
  const { codes } = store.lists;
  const live = keys.liveRows();
  // From the middle, since the centres were chosen with the run of places that starts at zero.
  const rows = spreadPlaces(QUERIES, live.length, live.length >> 1)
    .map((place) => live[place])
    .filter((row) => codes.hasDirection(row));
  const truth = yield* attempt(store, live.length, rows, EVERYWHERE, monitor);
  let [short, enough] = codes.space.metric === Metric.Dot ? DOT_REACHES : DISTANCE_REACHES;
  let { share } = truth;
  for (let turn = 0; turn < BISECTIONS; turn++) {
    const reach = Math.sqrt(short * enough);
    const trial = yield* attempt(store, live.length, rows, { reach, tolerance: TOLERANCE }, monitor);
    if (recallOf(trial, truth) < WANTED_RECALL) short = reach;
    else [enough, share] = [reach, trial.share];
  }
  return { reach: enough, share };
}
