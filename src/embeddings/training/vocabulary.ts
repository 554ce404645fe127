// Which words and tags get vectors, and in which rows.
import { Mark } from "../../../assembly/abi/training.js";
import { NdError, show } from "../../errors.js";
import { MAX_STRINGS } from "../../io/limits.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, forEachIndex, inRanges } from "../../io/steps.js";
import type { CountedCorpus } from "../corpus/blocks.js";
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
export type CorpusCounts = Omit<CountedCorpus, "tokens" | "blocks" | "own" | "rewriteWith"> & { sharding?: Sharding };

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

export function* refuseEmpty(caller: string, lexicon: Lexicon, minCount: number): Reading<never> {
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
export function* isVocabularyOf({ words, tags }: Vocabulary, corpus: CorpusCounts, minCount: number): Reading<boolean> {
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
