// Adding vectors to a large index, and giving it new centres when it has outgrown the old.
//
// Searches and removals go on between the steps. So new lists are made aside, and new rows are written where no list
// leads, until nothing can fail any more.

import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, forEachIndex, inRanges, KEYS_PER_STEP } from "../../io/steps.js";
import { packedLayout } from "../../layout/layout.js";
import { NDArray } from "../../ndarray/ndarray.js";
import type { GivenVectors } from "../given.js";
import { Monitor } from "../progress.js";
import { bytesIn, type Contents, EXACT_LIMIT } from "../store.js";
import { assign, chooseCentres, clusteringWork, listCountFor, originOf, type Vectors } from "./clustering.js";
import { Codes } from "./codes.js";
import { ListStore } from "./list-store.js";
import { Lists } from "./lists.js";
import { Outposts } from "./outposts.js";
import { sortByGroup } from "./picking.js";
import { measureReach, reachFor } from "./tuning.js";

/** The vectors of an add, one for each key. */
export interface Arrivals {
  readonly vectors: GivenVectors;
  /** Where each is in `vectors`. */
  readonly places: Int32Array;
  /** The row that its key has, or has claimed. */
  readonly rows: Int32Array;
  /** How many of the keys are not in the index. */
  readonly newCount: number;
  /** Puts an arrival's key in the index. False if it was removed in the meantime, and is to be left out. */
  enter(arrival: number): boolean;
}

/** New centres are chosen each time that the index has grown this many times over. */
const GROWTH = 2;
/** The reach is measured again when this share of the vectors are new. */
const CHANGED_SHARE = 0.25;
/** It is tried on the new vectors alone when this share are, since they may be of another kind. */
const RECENT_SHARE = 1 / 16;
/** Centres no longer suit the vectors when a query scans this many times the share that it did at first. */
const DECAY = 1.6;

/** The vectors of both, those of `first` first. */
function joined(first: Vectors, second: Vectors, dim: number): Vectors {
  const read = (places: Int32Array): NDArray => {
    using matrix = NDArray.allocate(TYPES.float32, packedLayout([places.length, dim]));
    for (const [part, start] of [
      [first, 0],
      [second, first.count],
    ] as const) {
      const rows = [...places.keys()].filter((row) => places[row] >= start && places[row] < start + part.count);
      if (rows.length === 0) continue;
      using some = part.read(Int32Array.from(rows, (row) => places[row] - start));
      const [from, to, bytes] = [bytesIn(some), bytesIn(matrix), dim * 4];
      for (const [place, row] of rows.entries()) to.set(from.subarray(place * bytes, (place + 1) * bytes), row * bytes);
    }
    return matrix.view(matrix.layout);
  };
  return { count: first.count + second.count, read };
}

/** Calls `body` for each place in `assigned`, a list at a time, so that a list's blocks lie together. */
function forEachInLists(
  lists: Lists,
  assigned: Int32Array,
  body: (index: number, place: number) => void,
): Reading<void> {
  const { order } = sortByGroup(assigned, lists.count);
  return inRanges(
    order.length,
    Math.min(KEYS_PER_STEP, Math.floor(ELEMENTS_PER_STEP / lists.codes.width)),
    (from, to) => {
      const index = lists.describe();
      for (let turn = from; turn < to; turn++) body(index, order[turn]);
    },
  );
}

/** Places in `codes.centres` that neither the present lists nor any of these rows need. */
function* unusedCentres(present: Lists | undefined, rows: Int32Array, count: number): Reading<Int32Array> {
  const used = new Set(present?.centres);
  if (present) yield* forEachIndex(rows.length, (place) => used.add(present.codes.anchorOf(rows[place])));
  const centres = new Int32Array(count);
  for (let centre = 0, found = 0; found < count; centre++) if (!used.has(centre)) centres[found++] = centre;
  return centres;
}

/**
 * Gives the index new lists, for its own vectors and for `coming`, of which `newCount` have new keys. `prepare` may use
 * them just before they take over, and if anything fails the index is unchanged.
 */
function* renewLists(
  contents: Contents,
  coming: Vectors,
  newCount: number,
  monitor: Monitor,
  prepare: (lists: Lists) => Reading<void>,
): Reading<ListStore> {
  const { space, keys, store: old } = contents;
  const present = old instanceof ListStore ? old.lists : undefined;
  const rows = keys.liveRows();
  const size = rows.length + newCount;
  const own: Vectors = { count: rows.length, read: (places) => old.read(places.map((place) => rows[place])) };
  const all = joined(own, coming, space.dim);
  const centres = yield* unusedCentres(present, rows, Math.min(listCountFor(size), all.count));
  monitor.expect(clusteringWork(centres.length, all.count) + all.count);

  const codes = present?.codes ?? new Codes(space, originOf(all, space.dim));
  const centreCount = codes.centres.capacity;
  let lists: Lists | undefined;
  try {
    codes.centres.reserve(centres[centres.length - 1] + 1);
    const fresh = new Lists(codes, centres);
    lists = fresh;
    yield* chooseCentres(fresh, all, monitor);
    const assigned = yield* assign(fresh, own, monitor, present ? undefined : rows);
    fresh.reserve(size, keys.list.length);
    yield* forEachInLists(fresh, assigned, (index, place) => fresh.insert(index, rows[place], assigned[place]));
    yield* prepare(fresh);
    monitor.checkSignal();
    for (const row of rows) if (!keys.has(row)) fresh.remove(row);
  } catch (error) {
    lists?.[Symbol.dispose]();
    if (present) codes.centres.trim(centreCount);
    else codes[Symbol.dispose]();
    throw error;
  }
  (present ?? old)[Symbol.dispose]();
  const store = new ListStore(keys, lists, { trainedSize: size, added: 0, measuredAt: 0 });
  contents.store = store;
  return store;
}

function* insertArrivals(contents: Contents, arrivals: Arrivals, monitor: Monitor): Reading<ListStore> {
  const { keys, store: old } = contents;
  const { rows, places, vectors, newCount } = arrivals;
  const coming: Vectors = { count: rows.length, read: (some) => vectors.read(some.map((arrival) => places[arrival])) };
  // A replacement waits in a row past all the others, while its key's row still serves.
  let spare = keys.list.length;
  const waiting = rows.map((row) => (keys.has(row) ? spare++ : row));
  let assigned: Int32Array = new Int32Array(0);
  function* encode(lists: Lists, outposts?: Outposts): Reading<void> {
    assigned = yield* assign(lists, coming, monitor, waiting, outposts);
    lists.reserve(keys.size + newCount, keys.list.length);
  }

  let store: ListStore;
  if (old instanceof ListStore && keys.size + newCount < GROWTH * old.tuning.trainedSize) {
    monitor.expect(rows.length);
    old.outposts ??= new Outposts(old.lists, yield* unusedCentres(old.lists, keys.liveRows(), old.lists.count));
    yield* encode(old.lists, old.outposts);
    store = old;
    store.tuning.added += rows.length;
  } else {
    store = yield* renewLists(contents, coming, newCount, monitor, encode);
  }
  const { lists } = store;
  yield* forEachInLists(lists, assigned, (index, arrival) => {
    if (!arrivals.enter(arrival)) return;
    const row = rows[arrival];
    lists.remove(row);
    if (waiting[arrival] !== row) lists.codes.copyRow(waiting[arrival], row);
    lists.insert(index, row, assigned[arrival]);
    store.recent.push(row);
  });
  return store;
}

/** Measures the reach if that is due, and renews lists that have decayed. */
function* tune(contents: Contents, store: ListStore, monitor: Monitor): Reading<void> {
  const { keys } = contents;
  const { tuning } = store;
  const isDue = tuning.reach === undefined || tuning.added - tuning.measuredAt >= CHANGED_SHARE * keys.size;
  if (!isDue || keys.size <= EXACT_LIMIT) return;
  // The next add finds which anchors have become free.
  store.outposts = undefined;
  const { reach, share } = yield* measureReach(store, keys, monitor);
  tuning.reach = reach;
  tuning.measuredAt = tuning.added;
  tuning.firstShare ??= share;
  if (share <= DECAY * tuning.firstShare || keys.size <= EXACT_LIMIT) return;
  const nothing: Vectors = { count: 0, read: store.read };
  yield* tune(contents, yield* renewLists(contents, nothing, 0, monitor, function* () {}), monitor);
}

/** Widens the reach if the `recent` rows need that. The mean over all the vectors would hide it. */
function* tuneForRecent({ keys, store }: Contents, recent: number[], monitor: Monitor): Reading<void> {
  const { tuning } = store as ListStore;
  if (tuning.reach === undefined || keys.size <= EXACT_LIMIT || recent.length >= keys.size) return;
  const rows = Int32Array.from(recent).filter((row) => keys.has(row));
  tuning.reach = yield* reachFor(store as ListStore, keys.size, rows, tuning.reach, monitor);
}

export function* addToLists(contents: Contents, arrivals: Arrivals, monitor: Monitor): Reading<void> {
  const old = contents.store instanceof ListStore ? contents.store : undefined;
  const tables = old ? [old.lists.codes.rows, old.lists.codes.centres] : [];
  const capacities = tables.map(({ capacity }) => capacity);
  let store: ListStore;
  try {
    store = yield* insertArrivals(contents, arrivals, monitor);
  } catch (error) {
    if (old) old.outposts = undefined;
    // Once new lists have taken over, the tables hold their centres.
    if (contents.store === old) for (const [place, table] of tables.entries()) table.trim(capacities[place]);
    throw error;
  }
  store.lists.codes.rows.trim(contents.keys.list.length);
  const recent = store.recent.length >= RECENT_SHARE * contents.keys.size ? store.recent.splice(0) : undefined;
  const silent = new Monitor({ signal: monitor.signal });
  try {
    yield* tune(contents, store, silent);
    if (recent) yield* tuneForRecent(contents, recent, silent);
  } catch (error) {
    // The vectors are in, and are found. What is left undone here, a later add will do.
    if (!(error instanceof NdError && (error.code === "aborted" || error.code === "out_of_memory"))) throw error;
  }
}
