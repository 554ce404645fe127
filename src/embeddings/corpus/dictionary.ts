// The host's side of assembly/text/dictionary.ts.

import { DICTIONARY_BYTES, PAGE_ENTRIES } from "../../../assembly/abi/text.js";
import { type Kernels, text } from "../../../build/modules/text.js";
import { TYPES } from "../../dtype.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, inRanges } from "../../io/steps.js";
import { engine, plainKernelsOf } from "../../runtime/runtime.js";
import { LinearBuffer } from "./buffer.js";

const LEAST_SLOT_BITS = 8;
const ENTRIES_PER_STEP = 1 << 16;

/** Ask for them at each call, since the runtime may be shut down during a pause. */
export function textKernels(): Kernels {
  return plainKernelsOf(text);
}

/** For the hash's secret, which only a text's author must not know. `crypto` would add 10 ms to Node's start. */
function randomBits(): bigint {
  return (BigInt(Math.floor(Math.random() * 2 ** 32)) << 32n) | BigInt(Math.floor(Math.random() * 2 ** 32));
}

/** Numbers byte strings in the order of their arrival. */
export class Dictionary {
  private readonly record = new LinearBuffer();
  private slots = new LinearBuffer();
  private slotBits = 0;

  /** It takes no memory before this is first asked for, and can be searched only after a `reserve`. */
  get address(): number {
    if (this.record.address === 0) {
      textKernels().createDictionary(this.record.reserve(DICTIONARY_BYTES), randomBits(), randomBits());
    }
    return this.record.address;
  }

  get size(): number {
    return textKernels().dictionarySize(this.address);
  }

  /** About how much memory its entries take. */
  get bytes(): number {
    return textKernels().dictionaryBytes(this.address);
  }

  /** Makes room for so many more keys, of so many bytes together. Nothing may use it meanwhile. */
  *reserve(keys: number, bytes: number): Reading<void> {
    const { size } = this;
    textKernels().reserveEntries(this.address, keys, bytes);
    // Most keys that are reserved for turn out to be repeats, so they may fill the slots further than the others.
    const bits = Math.max(LEAST_SLOT_BITS, Math.ceil(Math.log2(Math.max(2 * size, (4 * (size + keys)) / 3))));
    if (bits <= this.slotBits) return;
    this.slots[Symbol.dispose]();
    this.slots = new LinearBuffer();
    this.slotBits = 0;
    textKernels().setSlots(this.address, this.slots.reserve(4 * 2 ** bits), bits);
    yield* inRanges(2 ** bits, ELEMENTS_PER_STEP, (from, to) => this.slots.words(from, to - from).fill(0));
    yield* inRanges(size, ENTRIES_PER_STEP, (from, to) => textKernels().placeEntries(this.address, from, to));
    this.slotBits = bits;
  }

  /** The number of each of the keys that lie end to end. One that is new is added, or else has the number -1. */
  *numbersOf(keys: Uint8Array, ends: Int32Array, addsNew: boolean): Reading<Int32Array> {
    yield* addsNew ? this.reserve(ends.length, keys.length) : this.reserve(0, 0);
    yield;
    using bytes = new LinearBuffer();
    using numbers = new LinearBuffer();
    textKernels().lookUpKeys(this.address, bytes.load(keys), numbers.load(ends), ends.length, addsNew);
    return numbers.words(0, ends.length).slice();
  }

  /** The keys with these numbers end to end, and where each ends. */
  keysOf(numbers: Int32Array): [keys: Uint8Array, ends: Int32Array] {
    using keys = new LinearBuffer();
    using ends = new LinearBuffer();
    const length = textKernels().spellKeys(this.address, ends.load(numbers), numbers.length, 0);
    textKernels().spellKeys(this.address, ends.address, numbers.length, keys.reserve(length));
    return [keys.bytes(0, length).slice(), ends.words(0, numbers.length).slice()];
  }

  /** A copy of the values, where they are counts. */
  *counts(): Reading<Float64Array> {
    const counts = new Float64Array(this.size);
    yield* inRanges(counts.length, PAGE_ENTRIES, (from, to) => {
      const address = textKernels().valueAddress(this.address, from) >>> 0;
      counts.set(engine().elements(TYPES.float64, address, to - from) as Float64Array, from);
    });
    return counts;
  }

  [Symbol.dispose](): void {
    this.record[Symbol.dispose]();
    this.slots[Symbol.dispose]();
  }
}
