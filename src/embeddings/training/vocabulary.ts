// Which words and tags get vectors, and in which rows.

import { Mark } from "../../../assembly/abi/training.js";
import { NdError, show } from "../../errors.js";
import { MAX_STRINGS } from "../../io/limits.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, forEachIndex, inRanges } from "../../io/steps.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import type { CountedCorpus } from "../corpus/blocks.js";
import { LinearBuffer } from "../corpus/buffer.js";
import { textKernels } from "../corpus/dictionary.js";
import type { Lexicon } from "../corpus/lexicon.js";
import { joinKeys, Keys } from "../keys.js";

const IDS_PER_STEP = 1 << 16;

export interface Vocabulary {
  readonly words: Keys;
  readonly counts: Float64Array;
  readonly tags: Keys;
}

/** How a run on a queue is cut into jobs. */
export interface Sharding {
  /** The jobs of a round, which can run at once. */
  shards: number;
  /** The merges in an epoch. A position's `block` counts them. */
  rounds: number;
}

/** What the start of a run needs to know of a corpus, wherever it was counted. */
export type Tally = Omit<CountedCorpus, "tokens" | "blocks" | "own" | "rewriteWith"> & { sharding?: Sharding };

/** A word that stands only in phrases has a count of zero. */
function isTooRare(count: number, minCount: number): boolean {
  return count < minCount || count === 0;
}

/** The row of each of a lexicon's ids, or `Mark.Rare`. */
export function* rowsOfIds(lexicon: Lexicon, { list }: Keys): Reading<Int32Array> {
  const ids = yield* lexicon.idsOf(list);
  const rows = new Int32Array(lexicon.size).fill(Mark.Rare);
  yield* inRanges(ids.length, ELEMENTS_PER_STEP, (from, to) => {
    for (let row = from; row < to; row++) if (ids[row] >= 0) rows[ids[row]] = row;
  });
  return rows;
}

/** The ids that have no row and reach `minCount`: commonest first, and then by first appearance. */
function* sortNewWords(counts: Float64Array, rows: Int32Array, minCount: number): Reading<Int32Array> {
  const idsByCount = new Map<number, number[]>();
  let total = 0;
  yield* inRanges(counts.length, IDS_PER_STEP, (from, to) => {
    for (let id = from; id < to; id++) {
      if (isTooRare(counts[id], minCount) || rows[id] !== Mark.Rare) continue;
      const ties = idsByCount.get(counts[id]);
      if (ties) ties.push(id);
      else idsByCount.set(counts[id], [id]);
      total++;
    }
  });
  const ids = new Int32Array(total);
  for (const count of Float64Array.from(idsByCount.keys()).sort()) {
    const ties = idsByCount.get(count) as number[];
    total -= ties.length;
    ids.set(ties, total);
  }
  return ids;
}

function* refuseEmpty(caller: string, lexicon: Lexicon, minCount: number): Reading<never> {
  const counts = yield* lexicon.counts();
  const commonest = counts.reduce((best, count, id) => (count > counts[best] ? id : best), 0);
  const [word] = yield* lexicon.wordsOf(Int32Array.of(commonest));
  const best = `the commonest, ${show(word)}, has a count of ${counts[commonest]}`;
  throw new NdError("argument", `${caller}: no word reaches the minCount of ${minCount}: ${best}`);
}

/** `known` with a corpus's counts added, and then its new words: commonest first, and then by first appearance. */
export function* extendVocabulary(
  caller: string,
  earlier: Vocabulary | undefined,
  corpus: Pick<CountedCorpus, "lexicon" | "tags">,
  minCount: number,
): Reading<Vocabulary> {
  const known = earlier ?? { words: new Keys(), counts: new Float64Array(0), tags: new Keys() };
  const { lexicon } = corpus;
  const seen = yield* lexicon.counts();
  const size = seen.length;
  if (size === 0) throw new NdError("argument", `${caller}: the corpus is empty: it has no words`);
  const knownRows = yield* rowsOfIds(lexicon, known.words);
  const added = yield* sortNewWords(seen, knownRows, minCount);

  const total = known.words.size + added.length;
  if (total === 0) yield* refuseEmpty(caller, lexicon, minCount);
  if (Math.max(total, known.tags.size + corpus.tags.size) > MAX_STRINGS) {
    throw new NdError("limit", `${caller}: a model has at most ${MAX_STRINGS} words and as many tags; raise minCount`);
  }
  const words = yield* joinKeys(known.words);
  const counts = new Float64Array(total);
  counts.set(known.counts);
  yield* forEachIndex(earlier ? size : 0, (id) => {
    if (knownRows[id] !== Mark.Rare) counts[knownRows[id]] += seen[id];
  });
  const spellings = yield* lexicon.wordsOf(added);
  yield* forEachIndex(added.length, (index) => {
    counts[words.size] = seen[added[index]];
    words.add(spellings[index]);
  });
  return { words, counts, tags: earlier ? yield* joinKeys(known.tags, corpus.tags) : corpus.tags };
}

/** Whether a corpus has no tag, and no word that reaches `minCount`, that a vocabulary lacks. */
export function* isVocabularyOf({ words, tags }: Vocabulary, corpus: Tally, minCount: number): Reading<boolean> {
  const counts = yield* corpus.lexicon.counts();
  const rows = yield* rowsOfIds(corpus.lexicon, words);
  let isCovered = true;
  yield* forEachIndex(counts.length, (id) => {
    isCovered &&= rows[id] !== Mark.Rare || isTooRare(counts[id], minCount);
  });
  yield* forEachIndex(corpus.tags.size, (id) => {
    isCovered &&= tags.get(corpus.tags.list[id]) !== undefined;
  });
  return isCovered;
}

/** Word vectors learn from neighbours alone, so a corpus that has none would leave them as they began: noise. */
export function* checkHasNeighbours(
  caller: string,
  corpus: Tally,
  known: Keys | undefined,
  minCount: number,
): Reading<void> {
  const { lexicon, longestSentence, isListOfWords, kept } = corpus;
  if (lexicon.size === 0) return;
  if (longestSentence < 2 || isListOfWords) {
    const fault = `${longestSentence < 2 ? "no sentence has" : "few sentences have"} two words, so there is nothing to learn from`;
    const rule =
      'a sentence is a line of a file, or an item of a list: a string such as "the cat sat", or a list of tokens';
    throw new NdError("argument", `${caller}: ${fault}; ${rule}`);
  }
  // Millions of words are not read once more for this.
  if (kept === undefined) return;
  const knownRows = known && (yield* rowsOfIds(lexicon, known));
  const counts = yield* lexicon.counts();
  let hasAny = false;
  for (const block of kept) {
    let inSentence = 0;
    for (const id of block) {
      if (id < 0) inSentence = 0;
      else if (counts[id] >= minCount || (knownRows && knownRows[id] !== Mark.Rare)) inSentence++;
      if (inSentence === 2) return;
      hasAny ||= inSentence > 0;
    }
    yield;
  }
  if (!hasAny) yield* refuseEmpty(caller, lexicon, minCount);
  const fault = `no sentence has two words that reach the minCount of ${minCount}, so there is nothing to learn from`;
  throw new NdError("argument", `${caller}: ${fault}`);
}

/** Turns a corpus's blocks of ids into blocks of a vocabulary's rows. It belongs to no scope. */
export class RowMapper {
  /** What each token becomes, from the lowest mark up. */
  private readonly table = new LinearBuffer();

  private constructor(
    private readonly marks: Int32Array,
    wordRows: Int32Array,
  ) {
    this.table.reserve(marks.byteLength + wordRows.byteLength);
    this.table.words(0, marks.length).set(marks);
    this.table.words(marks.length, wordRows.length).set(wordRows);
  }

  static *of(corpus: Pick<CountedCorpus, "lexicon" | "tags">, { words, tags }: Vocabulary): Reading<RowMapper> {
    const marks = new Int32Array(corpus.tags.size - Mark.Sentence).fill(Mark.Sentence);
    yield* forEachIndex(corpus.tags.size, (id) => {
      marks[marks.length + Mark.Document - id] = Mark.Document - (tags.get(corpus.tags.list[id]) as number);
    });
    return new RowMapper(marks, yield* rowsOfIds(corpus.lexicon, words));
  }

  /** `rows` is int32, and at least as long as the block. */
  map(block: Int32Array, rows: NDArray): void {
    (rows.elements as Int32Array).set(block);
    textKernels().mapRows(rows.address, block.length, this.table.address + this.marks.byteLength);
  }

  [Symbol.dispose](): void {
    this.table[Symbol.dispose]();
  }
}
