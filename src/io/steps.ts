// Long work in steps, between which `finish` can give the event loop its turn.
import { bufferFor } from "./bytes.js";
import type { Reading } from "./reading.js";

/** A step of work on keys, or on elements, takes a few milliseconds. */
export const KEYS_PER_STEP: number = 1 << 12;
export const ELEMENTS_PER_STEP: number = 1 << 19;

/** Calls `body` for consecutive ranges that cover 0 to `count`. */
export function* inRanges(count: number, step: number, body: (from: number, to: number) => void): Reading<void> {
  for (let from = 0; from < count; from += step) {
    body(from, Math.min(from + step, count));
    yield;
  }
}

/** Calls `body` for each index below `count`, where one costs about as much as looking up a key. */
export function forEachIndex(count: number, body: (index: number) => void): Reading<void> {
  return inRanges(count, KEYS_PER_STEP, (from, to) => {
    for (let index = from; index < to; index++) body(index);
  });
}

/** The pieces in one buffer. */
export function* joinInSteps(pieces: readonly Uint8Array[]): Reading<Uint8Array<ArrayBuffer>> {
  const whole = bufferFor("out of memory", pieces);
  let end = 0;
  for (const piece of pieces) {
    whole.set(piece, end);
    end += piece.length;
    yield;
  }
  return whole;
}
