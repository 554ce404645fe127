// The host's side of assembly/text/dictionary.ts.

import { DICTIONARY_BYTES } from "../../../assembly/abi/text.js";
import { type Kernels, text } from "../../../build/modules/text.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, inRanges } from "../../io/steps.js";
import { plainKernelsOf } from "../../runtime/runtime.js";
import { LinearBuffer } from "./buffer.js";

const LEAST_SLOT_BITS = 8;
const ENTRIES_PER_STEP = 1 << 16;

/** Ask for them at each call, since the runtime may be shut down during a pause. */
export function textKernels(): Kernels {
  return plainKernelsOf(text);
}

/** Numbers byte strings in the order of their arrival. */
export class Dictionary {
  private readonly record = new LinearBuffer();
  private slots = new LinearBuffer();
  private slotBits = 0;

  /** It takes no memory before this is first asked for, and can be searched only after a `reserve`. */
  get address(): number {
    if (this.record.address === 0) {
      const [low, high] = crypto.getRandomValues(new BigInt64Array(2));
      textKernels().createDictionary(this.record.reserve(DICTIONARY_BYTES), low, high);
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

  [Symbol.dispose](): void {
    this.record[Symbol.dispose]();
    this.slots[Symbol.dispose]();
  }
}
