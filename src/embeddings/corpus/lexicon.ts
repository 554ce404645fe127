import { NdError } from "../../errors.js";
import { utf8Text } from "../../io/bytes.js";
import { finishNow, type Reading } from "../../io/reading.js";
import { inRanges } from "../../io/steps.js";
import type { Utf8Buffer } from "./utf8.js";

const MAX_WORDS = 2 ** 26;
const SLOTS_PER_STEP = 1 << 16;

/** A word's key is its bytes and length if they fit, and otherwise its hash with a `High` of zero. */
const enum Slot {
  Low,
  High,
  IdPlusOne,
  Words,
}

/** By a word's length: the bits of its first and second four bytes that are its own. */
const LOW_MASKS = [0, 0xff, 0xffff, 0xffffff, -1, -1, -1, -1];
const HIGH_MASKS = [0, 0, 0, 0, 0, 0xff, 0xffff, 0xffffff];

function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let index = start; index < end; index++) hash = Math.imul(hash ^ bytes[index], 0x01000193);
  return hash;
}

function grown<T extends Uint8Array | Uint32Array | Float64Array>(array: T, needed: number): T {
  if (needed <= array.length) return array;
  const larger = new (array.constructor as new (length: number) => T)(Math.max(needed, array.length * 2));
  larger.set(array);
  return larger;
}

/**
 * Numbers distinct words in order of first appearance, and counts them. A `Map` would need a string for every word
 * read, at several times the cost, and each of its keys would keep the text that it was cut from alive.
 */
export class Lexicon {
  size = 0;
  counts = new Float64Array(1024);
  /** Open addressing, at most half full but for the words that came since the last `makeRoom`. */
  private slots = new Int32Array(2048 * Slot.Words);
  private slotBits = 11;
  /** The bytes of every word, end to end, and where each word's begin. */
  private spellings = new Uint8Array(8192);
  private starts = new Uint32Array(1025);

  /** The id of the word in a range of `text`, which is not empty. A new word is added, or else has the id -1. */
  idOf(text: Utf8Buffer, start: number, end: number, addsNew = true): number {
    // A short word is its own key, so most words are found without a look at their spelling.
    const length = end - start;
    const isExact = length < 8;
    const { view } = text;
    const low = isExact ? view.getInt32(start, true) & LOW_MASKS[length] : hashOf(text.bytes, start, end);
    const high = isExact ? (view.getInt32(start + 4, true) & HIGH_MASKS[length]) | (length << 24) : 0;
    const { slots } = this;
    for (let slot = this.firstSlot(low, high); ; slot += Slot.Words) {
      if (slot === slots.length) slot = 0;
      const id = slots[slot + Slot.IdPlusOne] - 1;
      if (id < 0) return addsNew ? this.insert(slot, low, high, text.bytes, start, end) : -1;
      if (
        slots[slot + Slot.Low] === low &&
        slots[slot + Slot.High] === high &&
        (isExact || this.spells(id, text.bytes, start, end))
      )
        return id;
    }
  }

  get isCrowded(): boolean {
    return this.size * 2 > 1 << this.slotBits;
  }

  /** Doubles the slots, which for millions of words takes too long to be left to `idOf`. No word may come meanwhile. */
  *makeRoom(): Reading<void> {
    const old = this.slots;
    const slots = new Int32Array(old.length * 2);
    this.slotBits++;
    this.slots = slots;
    yield* inRanges(old.length, SLOTS_PER_STEP * Slot.Words, (start, end) => {
      for (let from = start; from < end; from += Slot.Words) {
        if (old[from + Slot.IdPlusOne] === 0) continue;
        let slot = this.firstSlot(old[from + Slot.Low], old[from + Slot.High]);
        while (slots[slot + Slot.IdPlusOne] !== 0) slot = (slot + Slot.Words) % slots.length;
        for (let word = 0; word < Slot.Words; word++) slots[slot + word] = old[from + word];
      }
    });
  }

  /** Counts the ids in a list, passing over negative entries. */
  count(ids: Int32Array): void {
    const counts = grown(this.counts, this.size);
    for (let index = 0; index < ids.length; index++) if (ids[index] >= 0) counts[ids[index]]++;
    this.counts = counts;
  }

  wordOf(id: number): string {
    return utf8Text(this.spellings.subarray(this.starts[id], this.starts[id + 1]));
  }

  private firstSlot(low: number, high: number): number {
    return (Math.imul(Math.imul(high, 0x85ebca6b) ^ low, 0x9e3779b1) >>> (32 - this.slotBits)) * Slot.Words;
  }

  private spells(id: number, bytes: Uint8Array, start: number, end: number): boolean {
    const shift = this.starts[id] - start;
    if (this.starts[id + 1] - shift !== end) return false;
    for (let index = start; index < end; index++) {
      if (this.spellings[index + shift] !== bytes[index]) return false;
    }
    return true;
  }

  private insert(slot: number, low: number, high: number, bytes: Uint8Array, start: number, end: number): number {
    if (this.size === MAX_WORDS) throw new NdError("limit", `a corpus has at most ${MAX_WORDS} distinct words`);
    const id = this.size++;
    const shift = this.starts[id] - start;
    this.starts = grown(this.starts, this.size + 1);
    this.spellings = grown(this.spellings, end + shift);
    for (let index = start; index < end; index++) this.spellings[index + shift] = bytes[index];
    this.starts[id + 1] = end + shift;
    this.slots[slot + Slot.Low] = low;
    this.slots[slot + Slot.High] = high;
    this.slots[slot + Slot.IdPlusOne] = id + 1;
    if (this.size * 4 > 3 << this.slotBits) finishNow(this.makeRoom());
    return id;
  }
}
