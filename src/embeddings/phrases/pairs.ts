// Counting and joining pairs of words in blocks of ids. The kernels are in assembly/text/phrases.ts.
import { MOST_CONNECTORS } from "../../../assembly/abi/text.js";
import type { Reading } from "../../io/reading.js";
import { inRanges, KEYS_PER_STEP } from "../../io/steps.js";
import { bytesOf } from "../../ndarray/proxy.js";
import type { Rewriter } from "../corpus/blocks.js";
import { LinearBuffer } from "../corpus/buffer.js";
import { Dictionary, textKernels } from "../corpus/dictionary.js";
import type { Lexicon } from "../corpus/lexicon.js";
import type { Phrases } from "./phrases.js";

const LONGEST_KEY_BYTES = 4 * (MOST_CONNECTORS + 2);

/** For each id up to the last connector's, 1 if it is a connector. */
export function* flagConnectors(lexicon: Lexicon, connectors: readonly string[]): Reading<Uint8Array> {
  const ids = (yield* lexicon.idsOf(connectors)).filter((id) => id >= 0);
  const flags = new Uint8Array(ids.reduce((last, id) => Math.max(last, id), -1) + 1);
  for (const id of ids) flags[id] = 1;
  return flags;
}

/** A dictionary whose keys are lists of ids, and what its kernels need beside it. */
abstract class PairTable {
  protected pairs: Dictionary = new Dictionary();
  protected readonly tokens: LinearBuffer = new LinearBuffer();
  private readonly flags = new LinearBuffer();

  constructor(private readonly connectors: Uint8Array) {}

  [Symbol.dispose](): void {
    for (const part of [this.pairs, this.tokens, this.flags]) part[Symbol.dispose]();
  }

  /** The arguments with which the kernels start. */
  protected argumentsFor(block: Int32Array): [number, number, number, number, number] {
    const { pairs, tokens, flags, connectors } = this;
    return [
      pairs.address,
      tokens.load(block),
      block.length,
      flags.address || flags.load(connectors),
      connectors.length,
    ];
  }
}

export class PairCounter extends PairTable {
  /** The most distinct pairs that it has held at once, which is all of them unless some were forgotten. */
  distinct = 0;

  /** If there are then more than `maxPairs`, it forgets the rarest until half as many are left. */
  *count(block: Int32Array, maxPairs: number): Reading<void> {
    yield* this.pairs.reserve(block.length, 8 * block.length);
    textKernels().countPairs(...this.argumentsFor(block));
    this.distinct = Math.max(this.distinct, this.pairs.size);
    if (this.pairs.size <= maxPairs) return;
    for (let least = 2; this.pairs.size > maxPairs / 2; least *= 2) yield* this.keepOnly(least);
  }

  /** Calls `body` with the ids and the count of each pair that came at least `least` times, by first appearance. */
  *forEachCommon(least: number, body: (ids: Int32Array, count: number) => void): Reading<void> {
    yield* this.keepOnly(least);
    const counts = yield* this.pairs.counts();
    yield* inRanges(counts.length, KEYS_PER_STEP, (from, to) => {
      const [keys, ends] = this.pairs.keysOf(new Int32Array(to - from).map((_, index) => from + index));
      const ids = new Int32Array(keys.buffer);
      for (let index = 0, start = 0; index < ends.length; start = ends[index++])
        body(ids.subarray(start / 4, ends[index] / 4), counts[from + index]);
    });
  }

  private *keepOnly(least: number): Reading<void> {
    using old = this.pairs;
    this.pairs = new Dictionary();
    for (let from = 0; from < old.size; from += KEYS_PER_STEP) {
      const to = Math.min(from + KEYS_PER_STEP, old.size);
      yield* this.pairs.reserve(to - from, (to - from) * LONGEST_KEY_BYTES);
      textKernels().copyCommonPairs(this.pairs.address, old.address, from, to, least);
      yield;
    }
  }
}

/** Joins the phrases of one pass. */
export class PhraseJoiner extends PairTable implements Rewriter {
  private readonly joinedIds = new LinearBuffer();

  /** Takes those of a pass's phrases whose words are all in the lexicon, and adds their keys to it. */
  *load(phrases: Phrases, pass: number, lexicon: Lexicon): Reading<void> {
    const idOfRow = yield* lexicon.idsOf(phrases.words.list);
    const [members, keys]: [number[][], string[]] = [[], []];
    yield* phrases.forEachIn(pass, (rows) => {
      if (rows.some((row) => idOfRow[row] < 0)) return;
      members.push(rows.map((row) => idOfRow[row]));
      keys.push(phrases.keyOf(rows));
    });
    this.joinedIds.load(yield* lexicon.idsOf(keys, true));
    yield* this.pairs.reserve(0, 0);
    for (let from = 0; from < members.length; from += KEYS_PER_STEP) {
      const some = members.slice(from, from + KEYS_PER_STEP);
      const ends = Int32Array.from(some, ({ length }) => 4 * length);
      for (let index = 1; index < ends.length; index++) ends[index] += ends[index - 1];
      yield* this.pairs.numbersOf(bytesOf(Int32Array.from(some.flat())), ends, true);
    }
  }

  rewrite(block: Int32Array, recounted?: Lexicon): Int32Array {
    const { address } = this.joinedIds;
    const length = textKernels().joinPhrases(...this.argumentsFor(block), address, recounted?.address ?? 0);
    return this.tokens.words(0, length).slice();
  }

  override [Symbol.dispose](): void {
    super[Symbol.dispose]();
    this.joinedIds[Symbol.dispose]();
  }
}
