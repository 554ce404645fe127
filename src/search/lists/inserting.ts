// Adding vectors to a large index.
//
// Searches and removals go on between the steps. So new rows are written where no list leads, and enter the lists only
// once nothing can fail any more.
import { NdError } from "../../errors.js";
import type { Reading } from "../../io/reading.js";
import type { InputVectors } from "../input-vectors.js";
import { AddMonitor } from "../progress.js";
import type { IndexState } from "../store.js";
import { assign, type Vectors } from "./clustering.js";
import { ExtraAnchors } from "./extra-anchors.js";
import { ListStore } from "./list-store.js";
import type { Lists } from "./lists.js";
import { forEachInLists, rebuildLists, unusedCentres } from "./rebuilding.js";
import { retune } from "./retuning.js";

/** The vectors of an add, one for each key. */
export interface Insertions {
  readonly vectors: InputVectors;
  /** Where each is in `vectors`. */
  readonly places: Int32Array;
  /** The row that its key has, or has claimed. */
  readonly rows: Int32Array;
  /** How many of the keys are not in the index. */
  readonly newCount: number;
  /** Puts the key of one of them in the index. False if it was removed in the meantime, and is to be left out. */
  enter(insertion: number): boolean;
}

/** New centres are chosen each time that the index has grown this many times over. */
const GROWTH = 2;

function* insertAll(state: IndexState, insertions: Insertions, monitor: AddMonitor): Reading<ListStore> {
  const { keys, store: old } = state;
  const { rows, places, vectors, newCount } = insertions;
  const added: Vectors = {
    count: rows.length,
    read: (some) => vectors.read(some.map((insertion) => places[insertion])),
  };
  // A replacement waits in a row past all the others, while its key's row still serves.
  let spare = keys.list.length;
  const waiting = rows.map((row) => (keys.has(row) ? spare++ : row));
  let assigned: Int32Array = new Int32Array(0);
  function* encode(lists: Lists, extraAnchors?: ExtraAnchors): Reading<void> {
    assigned = yield* assign(lists, added, monitor, waiting, extraAnchors);
    lists.reserve(keys.size + newCount, keys.list.length);
  }

  let store: ListStore;
  if (old instanceof ListStore && keys.size + newCount < GROWTH * old.tuning.trainedSize) {
    monitor.expect(rows.length);
    old.extraAnchors ??= new ExtraAnchors(old.lists, yield* unusedCentres(old.lists, keys.liveRows(), old.lists.count));
    yield* encode(old.lists, old.extraAnchors);
    store = old;
    store.tuning.added += rows.length;
  } else {
    store = yield* rebuildLists(state, added, newCount, monitor, encode);
  }
  const { lists } = store;
  yield* forEachInLists(lists, assigned, (index, insertion) => {
    if (!insertions.enter(insertion)) return;
    const row = rows[insertion];
    lists.remove(row);
    if (waiting[insertion] !== row) lists.codes.copyRow(waiting[insertion], row);
    lists.insert(index, row, assigned[insertion]);
    store.recent.push(row);
  });
  return store;
}

export function* addToLists(state: IndexState, insertions: Insertions, monitor: AddMonitor): Reading<void> {
  const old = state.store instanceof ListStore ? state.store : undefined;
  const tables = old ? [old.lists.codes.rows, old.lists.codes.centres] : [];
  const capacities = tables.map(({ capacity }) => capacity);
  let store: ListStore;
  try {
    store = yield* insertAll(state, insertions, monitor);
  } catch (error) {
    if (old) old.extraAnchors = undefined;
    // Once new lists have taken over, the tables hold their centres.
    if (state.store === old) for (const [place, table] of tables.entries()) table.trim(capacities[place]);
    throw error;
  }
  store.lists.codes.rows.trim(state.keys.list.length);
  try {
    yield* retune(state, store, new AddMonitor({ signal: monitor.signal }));
  } catch (error) {
    // The vectors are in, and are found. What is left undone here, a later add will do.
    if (!(error instanceof NdError && (error.code === "aborted" || error.code === "out_of_memory"))) throw error;
  }
}
