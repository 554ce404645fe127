// When an index measures itself again after an add, and when it gives up its centres for new ones.
import type { Reading } from "../../io/reading.js";
import type { AddMonitor } from "../progress.js";
import { EXACT_LIMIT, type IndexState } from "../store.js";
import type { Vectors } from "./clustering.js";
import type { ListStore } from "./list-store.js";
import { rebuildLists } from "./rebuilding.js";
import { measureReach, reachFor } from "./tuning.js";

/** The reach is measured again when this share of the vectors are new. */
const CHANGED_SHARE = 0.25;
/** It is tried on the new vectors alone when this share are, since they may be of another kind. */
const RECENT_SHARE = 1 / 16;
/** Centres no longer suit the vectors when a query scans this many times the share that it did at first. */
const DECAY = 1.6;

/** Measures the reach if that is due, and rebuilds lists that have decayed. */
function* tune(state: IndexState, store: ListStore, monitor: AddMonitor): Reading<void> {
  const { keys } = state;
  const { tuning } = store;
  const isDue = tuning.reach === undefined || tuning.added - tuning.measuredAt >= CHANGED_SHARE * keys.size;
  if (!isDue || keys.size <= EXACT_LIMIT) return;
  // The next add finds which anchors have become free.
  store.extraAnchors = undefined;
  const { reach, share } = yield* measureReach(store, keys, monitor);
  tuning.reach = reach;
  tuning.measuredAt = tuning.added;
  tuning.firstShare ??= share;
  if (share <= DECAY * tuning.firstShare || keys.size <= EXACT_LIMIT) return;
  const nothing: Vectors = { count: 0, read: store.read };
  yield* tune(state, yield* rebuildLists(state, nothing, 0, monitor, function* () {}), monitor);
}

/** Widens the reach if the `recent` rows need that. The mean over all the vectors would hide it. */
function* tuneForRecent({ keys, store }: IndexState, recent: number[], monitor: AddMonitor): Reading<void> {
  const { tuning } = store as ListStore;
  if (tuning.reach === undefined || keys.size <= EXACT_LIMIT || recent.length >= keys.size) return;
  const rows = Int32Array.from(recent).filter((row) => keys.has(row));
  tuning.reach = yield* reachFor(store as ListStore, keys.size, rows, tuning.reach, monitor);
}

export function* retune(state: IndexState, store: ListStore, monitor: AddMonitor): Reading<void> {
  const recent = store.recent.length >= RECENT_SHARE * state.keys.size ? store.recent.splice(0) : undefined;
  yield* tune(state, store, monitor);
  if (recent) yield* tuneForRecent(state, recent, monitor);
}
