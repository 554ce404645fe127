import { NdError } from "../../errors.js";
import { joinBytes, utf8Bytes, utf8Text } from "../../io/bytes.js";
import { MAX_DISTINCT_WORDS } from "../../io/limits.js";
import type { Reading } from "../../io/reading.js";
import { inRanges, KEYS_PER_STEP } from "../../io/steps.js";
import { bytesOf } from "../../ndarray/proxy.js";
import { LinearBuffer } from "./buffer.js";
import { Dictionary, textKernels } from "./dictionary.js";

/** A lexicon as plain data. */
export interface WordCounts {
  readonly words: readonly string[];
  readonly counts: Float64Array;
}

/** The UTF-8 of some words end to end, and where each ends. */
function encodeWords(words: readonly string[]): [bytes: Uint8Array, ends: Int32Array] {
  const joined = words.join("");
  const bytes = utf8Bytes(joined);
  // One call serves all the words if they are ASCII.
  const parts = bytes.length === joined.length ? undefined : words.map(utf8Bytes);
  const ends = new Int32Array(words.length);
  for (let index = 0, end = 0; index < words.length; index++) {
    end += (parts ?? words)[index].length;
    ends[index] = end;
  }
  return [parts ? joinBytes("reading a corpus", parts) : bytes, ends];
}

function decodeWords(bytes: Uint8Array, ends: Int32Array, words: string[]): void {
  const joined = utf8Text(bytes);
  const isAscii = joined.length === bytes.length;
  for (let index = 0, start = 0; index < ends.length; start = ends[index++]) {
    words.push(isAscii ? joined.slice(start, ends[index]) : utf8Text(bytes.subarray(start, ends[index])));
  }
}

/** Numbers distinct words in order of first appearance, and counts them. */
export class Lexicon extends Dictionary {
  /** Call after words have been added. */
  checkSize(): void {
    if (this.size <= MAX_DISTINCT_WORDS) return;
    throw new NdError("limit", `a corpus has at most ${MAX_DISTINCT_WORDS} distinct words`);
  }

  /** The id of each word. One that is new is added, or else has the id -1. */
  *idsOf(words: readonly string[], addsNew = false): Reading<Int32Array> {
    const ids = new Int32Array(words.length);
    for (let from = 0; from < words.length; from += KEYS_PER_STEP) {
      ids.set(yield* this.numbersOf(...encodeWords(words.slice(from, from + KEYS_PER_STEP)), addsNew), from);
      this.checkSize();
    }
    return ids;
  }

  *wordsOf(ids: Int32Array): Reading<string[]> {
    const words: string[] = [];
    yield* inRanges(ids.length, KEYS_PER_STEP, (from, to) =>
      decodeWords(...this.keysOf(ids.subarray(from, to)), words),
    );
    return words;
  }

  *toCounts(): Reading<WordCounts> {
    const words = yield* this.wordsOf(new Int32Array(this.size).map((_, id) => id));
    return { words, counts: yield* this.counts() };
  }

  /**
   * Adds the counts of a stretch of text, and gives the ids of its words. Merged in the order of the text, stretches
   * give the lexicon of the whole.
   */
  *merge({ words, counts }: WordCounts): Reading<Int32Array> {
    const ids = yield* this.idsOf(words, true);
    using numbers = new LinearBuffer();
    using amounts = new LinearBuffer();
    yield* inRanges(ids.length, KEYS_PER_STEP, (from, to) => {
      const added = amounts.load(bytesOf(counts.subarray(from, to)));
      textKernels().addCounts(this.address, numbers.load(ids.subarray(from, to)), added, to - from);
    });
    return ids;
  }
}
