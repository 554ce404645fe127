// A stash's entries as they were at one moment. An entry never changes, so holding it takes no copy.
import { ENTRY_HEADER } from "../../assembly/abi/stash.js";
import { NdError } from "../errors.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { currentGeneration, releaseFrom } from "../runtime/runtime.js";
import { ownExpiryOf, viewEntry } from "./entry.js";
import { readKey, type StashKey } from "./keys.js";

/** @internal They come least recently used first, and take four bytes each until they are looked at. */
export class HeldEntries {
  private readonly generation = currentGeneration();
  /** The entries before this one have been let go. */
  private next = 0;

  /** Takes over one ownership of each entry. */
  constructor(private readonly entries: Uint32Array) {}

  /** Each with the time at which it expires, if it was put with a `ttlMs` of its own. Iterate these before `values`. */
  *keys(): Iterable<[key: StashKey, expiresAt: number | undefined]> {
    for (const entry of this.entries) {
      const key = this.keyOf(entry);
      yield [key, ownExpiryOf(entry, key)];
    }
  }

  /** Can be iterated once. Each array lasts until the next is asked for. */
  *values(): Iterable<NDArray> {
    while (this.next < this.entries.length) {
      const entry = this.entries[this.next];
      using view = viewEntry(entry, this.keyOf(entry));
      this.next++;
      yield view;
    }
  }

  [Symbol.dispose](): void {
    while (this.next < this.entries.length) releaseFrom(this.generation, this.entries[this.next++]);
  }

  private keyOf(entry: number): StashKey {
    if (this.generation === currentGeneration()) return readKey(entry + ENTRY_HEADER);
    throw new NdError("disposed", "the stash's entries can no longer be used: shutdown() dropped their memory");
  }
}
