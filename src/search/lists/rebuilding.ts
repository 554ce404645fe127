// New centres and lists for an index. They are made aside, while searches and removals go on in the old ones.
import { TYPES } from "../../dtype.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, forEachIndex, inRanges, KEYS_PER_STEP } from "../../io/steps.js";
import { packedLayout } from "../../layout/layout.js";
import { NDArray } from "../../ndarray/ndarray.js";
import type { AddMonitor } from "../progress.js";
import { elementBytes, type IndexState } from "../store.js";
import { assign, chooseCentres, clusteringWork, listCountFor, originOf, type Vectors } from "./clustering.js";
import { Codes } from "./codes.js";
import { ListStore } from "./list-store.js";
import { Lists } from "./lists.js";
import { sortByGroup } from "./sampling.js";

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
      const [from, to, bytes] = [elementBytes(some), elementBytes(matrix), dim * 4];
      for (const [place, row] of rows.entries()) to.set(from.subarray(place * bytes, (place + 1) * bytes), row * bytes);
    }
    return matrix.view(matrix.layout);
  };
  return { count: first.count + second.count, read };
}

/** Calls `body` for each place in `assigned`, a list at a time, so that a list's blocks lie together. */
export function forEachInLists(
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
export function* unusedCentres(present: Lists | undefined, rows: Int32Array, count: number): Reading<Int32Array> {
  const used = new Set(present?.centres);
  if (present) yield* forEachIndex(rows.length, (place) => used.add(present.codes.anchorOf(rows[place])));
  const centres = new Int32Array(count);
  for (let centre = 0, found = 0; found < count; centre++) if (!used.has(centre)) centres[found++] = centre;
  return centres;
}

/**
 * Gives the index new lists, for its own vectors and for `added`, of which `newCount` have new keys. `prepare` may use
 * them just before they take over, and if anything fails the index is unchanged.
 */
export function* rebuildLists(
  state: IndexState,
  added: Vectors,
  newCount: number,
  monitor: AddMonitor,
  prepare: (lists: Lists) => Reading<void>,
): Reading<ListStore> {
  const { space, keys, store: old } = state;
  const present = old instanceof ListStore ? old.lists : undefined;
  const rows = keys.liveRows();
  const size = rows.length + newCount;
  const own: Vectors = { count: rows.length, read: (places) => old.read(places.map((place) => rows[place])) };
  const all = joined(own, added, space.dim);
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
  state.store = store;
  return store;
}
