// One call of `add`. All that can fail or be stopped comes first, and leaves no trace; then the vectors enter.
import { NdError } from "../errors.js";
import { MAX_STRINGS } from "../io/limits.js";
import type { Reading } from "../io/reading.js";
import { ELEMENTS_PER_STEP, forEachIndex, inRanges, KEYS_PER_STEP } from "../io/steps.js";
import type { GivenVectors } from "./given.js";
import type { KeyRows } from "./key-rows.js";
import { type Arrivals, addToLists } from "./lists/building.js";
import type { Monitor } from "./progress.js";
import { type Contents, EXACT_LIMIT, ExactStore } from "./store.js";

export class Addition {
  /** Keys that were removed after the call, and so must not be added by it. */
  readonly removed: Set<string> = new Set();

  constructor(
    private readonly keys: readonly string[],
    private readonly vectors: GivenVectors,
    private readonly monitor: Monitor,
  ) {}

  *run(contents: Contents): Reading<void> {
    const { keys, store, space } = contents;
    const vectorsPerStep = Math.min(KEYS_PER_STEP, Math.floor(ELEMENTS_PER_STEP / space.dim));
    yield* inRanges(this.keys.length, vectorsPerStep, (from, to) => {
      this.monitor.checkSignal();
      this.vectors.admit(from, to);
    });
    try {
      const arrivals = yield* this.claimRows(keys);
      const size = keys.size + arrivals.newCount;
      if (size > MAX_STRINGS) throw new NdError("limit", `add: an index has at most ${MAX_STRINGS} keys`);
      if (store instanceof ExactStore && size <= EXACT_LIMIT) {
        store.reserve(keys.list.length);
        this.monitor.advance(1);
        yield* inRanges(arrivals.rows.length, vectorsPerStep, (from, to) => {
          for (let arrival = from; arrival < to; arrival++) {
            if (arrivals.enter(arrival)) store.write(arrivals.rows[arrival], this.vectors.at(arrivals.places[arrival]));
          }
        });
      } else if (arrivals.rows.length > 0) {
        yield* addToLists(contents, arrivals, this.monitor);
      }
    } finally {
      yield* this.withdrawClaims(keys);
    }
  }

  /** Of several vectors under one key, the last counts. */
  private *claimRows(keys: KeyRows): Reading<Arrivals> {
    const arrivalOf = new Map<number, number>();
    const [places, rows] = [new Int32Array(this.keys.length), new Int32Array(this.keys.length)];
    let count = 0;
    yield* forEachIndex(this.keys.length, (place) => {
      if (this.removed.has(this.keys[place])) return;
      const row = keys.claim(this.keys[place]);
      let arrival = arrivalOf.get(row);
      if (arrival === undefined) {
        arrival = count++;
        arrivalOf.set(row, arrival);
      }
      places[arrival] = place;
      rows[arrival] = row;
    });
    let newCount = 0;
    for (let arrival = 0; arrival < count; arrival++) if (!keys.has(rows[arrival])) newCount++;
    const enter = (arrival: number): boolean => {
      const key = this.keys[places[arrival]];
      if (this.removed.has(key)) return false;
      keys.enter(key, rows[arrival]);
      return true;
    };
    return { vectors: this.vectors, places: places.subarray(0, count), rows: rows.subarray(0, count), newCount, enter };
  }

  private *withdrawClaims(keys: KeyRows): Reading<void> {
    let hasFreed = false;
    yield* forEachIndex(this.keys.length, (place) => {
      if (keys.withdraw(this.keys[place])) hasFreed = true;
    });
    if (hasFreed) keys.trim();
  }
}
