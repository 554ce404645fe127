// One call of `add`. All that can fail or be stopped comes first, and leaves no trace; then the vectors enter.
import { NdError } from "../errors.js";
import { MAX_STRINGS } from "../io/limits.js";
import type { Reading } from "../io/reading.js";
import { ELEMENTS_PER_STEP, forEachIndex, inRanges, KEYS_PER_STEP } from "../io/steps.js";
import type { InputVectors } from "./input-vectors.js";
import type { KeyRows } from "./key-rows.js";
import { addToLists, type Insertions } from "./lists/inserting.js";
import type { AddMonitor } from "./progress.js";
import { EXACT_LIMIT, ExactStore, type IndexState } from "./store.js";

export class Addition {
  /** Keys that were removed after the call, and so must not be added by it. */
  readonly removed: Set<string> = new Set();

  constructor(
    private readonly keys: readonly string[],
    private readonly vectors: InputVectors,
    private readonly monitor: AddMonitor,
  ) {}

  *run(state: IndexState): Reading<void> {
    const { keys, store, space } = state;
    const vectorsPerStep = Math.min(KEYS_PER_STEP, Math.floor(ELEMENTS_PER_STEP / space.dim));
    yield* inRanges(this.keys.length, vectorsPerStep, (from, to) => {
      this.monitor.checkSignal();
      this.vectors.prepare(from, to);
    });
    try {
      const insertions = yield* this.claimRows(keys);
      const size = keys.size + insertions.newCount;
      if (size > MAX_STRINGS) throw new NdError("limit", `add: an index has at most ${MAX_STRINGS} keys`);
      if (store instanceof ExactStore && size <= EXACT_LIMIT) {
        store.reserve(keys.list.length);
        this.monitor.advance(1);
        yield* inRanges(insertions.rows.length, vectorsPerStep, (from, to) => {
          for (let insertion = from; insertion < to; insertion++) {
            if (insertions.enter(insertion))
              store.write(insertions.rows[insertion], this.vectors.at(insertions.places[insertion]));
          }
        });
      } else if (insertions.rows.length > 0) {
        yield* addToLists(state, insertions, this.monitor);
      }
    } finally {
      yield* this.withdrawClaims(keys);
    }
  }

  /** Of several vectors under one key, the last counts. */
  private *claimRows(keys: KeyRows): Reading<Insertions> {
    const insertionOf = new Map<number, number>();
    const [places, rows] = [new Int32Array(this.keys.length), new Int32Array(this.keys.length)];
    let count = 0;
    yield* forEachIndex(this.keys.length, (place) => {
      if (this.removed.has(this.keys[place])) return;
      const row = keys.claim(this.keys[place]);
      let insertion = insertionOf.get(row);
      if (insertion === undefined) {
        insertion = count++;
        insertionOf.set(row, insertion);
      }
      places[insertion] = place;
      rows[insertion] = row;
    });
    let newCount = 0;
    for (let insertion = 0; insertion < count; insertion++) if (!keys.has(rows[insertion])) newCount++;
    const enter = (insertion: number): boolean => {
      const key = this.keys[places[insertion]];
      if (this.removed.has(key)) return false;
      keys.enter(key, rows[insertion]);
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
