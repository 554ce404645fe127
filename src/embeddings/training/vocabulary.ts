// Which words and tags get vectors, and in which rows.

import { Mark } from "../../../assembly/abi/training.js";
import { NdError, show } from "../../errors.js";
import { MAX_STRINGS } from "../../io/limits.js";
import type { Reading } from "../../io/reading.js";
import { forEachIndex } from "../../io/steps.js";
import type { CountedCorpus } from "../corpus/blocks.js";
import type { Lexicon } from "../corpus/lexicon.js";
import { Utf8Buffer } from "../corpus/utf8.js";
import { Keys } from "../keys.js";

export interface Vocabulary {
  readonly words: Keys;
  readonly counts: Float64Array;
  readonly tags: Keys;
}

/** The row of each of a lexicon's ids, or `Mark.Rare`. */
function* rowsOfIds(lexicon: Lexicon, { list }: Keys): Reading<Int32Array> {
  const buffer = new Utf8Buffer();
  const rows = new Int32Array(lexicon.size).fill(Mark.Rare);
  yield* forEachIndex(list.length, (row) => {
    const id = lexicon.idOf(buffer, 0, buffer.load(list[row]), false);
    if (id >= 0) rows[id] = row;
  });
  return rows;
}

/** The ids that pass `isWanted`: commonest first, and then by first appearance. A counting sort, which can pause. */
function* sortByCount({ counts, size }: Lexicon, isWanted: (id: number) => boolean): Reading<Int32Array> {
  const places = new Map<number, number>();
  yield* forEachIndex(size, (id) => {
    if (isWanted(id)) places.set(counts[id], (places.get(counts[id]) ?? 0) + 1);
  });
  let total = 0;
  for (const [count, ties] of [...places].sort(([a], [b]) => b - a)) {
    places.set(count, total);
    total += ties;
  }
  const ids = new Int32Array(total);
  yield* forEachIndex(size, (id) => {
    if (!isWanted(id)) return;
    const place = places.get(counts[id]) as number;
    ids[place] = id;
    places.set(counts[id], place + 1);
  });
  return ids;
}

function* joinKeys(...parts: readonly Keys[]): Reading<Keys> {
  const joined = new Keys();
  for (const { list } of parts) yield* forEachIndex(list.length, (row) => joined.add(list[row]));
  return joined;
}

function refuseEmpty(caller: string, lexicon: Lexicon, minCount: number): never {
  const commonest = lexicon.counts.reduce((best, count, id, counts) => (count > counts[best] ? id : best), 0);
  const best = `the commonest, ${show(lexicon.wordOf(commonest))}, has a count of ${lexicon.counts[commonest]}`;
  throw new NdError("argument", `${caller}: no word reaches the minCount of ${minCount}: ${best}`);
}

/** `known` with a corpus's counts added, and then its new words: commonest first, and then by first appearance. */
export function* extendVocabulary(
  caller: string,
  earlier: Vocabulary | undefined,
  corpus: CountedCorpus,
  minCount: number,
): Reading<Vocabulary> {
  const known = earlier ?? { words: new Keys(), counts: new Float64Array(0), tags: new Keys() };
  const { lexicon } = corpus;
  const { counts: seen, size } = lexicon;
  if (size === 0) throw new NdError("argument", `${caller}: the corpus is empty: it has no words`);
  const knownRows = yield* rowsOfIds(lexicon, known.words);
  const added = yield* sortByCount(lexicon, (id) => knownRows[id] === Mark.Rare && seen[id] >= minCount);

  const total = known.words.size + added.length;
  if (total === 0) refuseEmpty(caller, lexicon, minCount);
  if (Math.max(total, known.tags.size + corpus.tags.size) > MAX_STRINGS) {
    throw new NdError("limit", `${caller}: a model has at most ${MAX_STRINGS} words and as many tags; raise minCount`);
  }
  const words = yield* joinKeys(known.words);
  const counts = new Float64Array(total);
  counts.set(known.counts);
  yield* forEachIndex(size, (id) => {
    if (knownRows[id] !== Mark.Rare) counts[knownRows[id]] += seen[id];
  });
  yield* forEachIndex(added.length, (index) => {
    counts[words.size] = seen[added[index]];
    words.add(lexicon.wordOf(added[index]));
  });
  return { words, counts, tags: earlier ? yield* joinKeys(known.tags, corpus.tags) : corpus.tags };
}

/** Whether a corpus has no tag, and no word that reaches `minCount`, that a vocabulary lacks. */
export function* isVocabularyOf(
  { words, tags }: Vocabulary,
  corpus: CountedCorpus,
  minCount: number,
): Reading<boolean> {
  const { counts, size } = corpus.lexicon;
  const rows = yield* rowsOfIds(corpus.lexicon, words);
  let isCovered = true;
  yield* forEachIndex(size, (id) => {
    isCovered &&= rows[id] !== Mark.Rare || counts[id] < minCount;
  });
  yield* forEachIndex(corpus.tags.size, (id) => {
    isCovered &&= tags.get(corpus.tags.list[id]) !== undefined;
  });
  return isCovered;
}

/** Word vectors learn from neighbours alone, so a corpus that has none would leave them as they began: noise. */
export function* checkHasNeighbours(
  caller: string,
  corpus: CountedCorpus,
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
  let hasAny = false;
  for (const block of kept) {
    let inSentence = 0;
    for (const id of block) {
      if (id < 0) inSentence = 0;
      else if (lexicon.counts[id] >= minCount || (knownRows && knownRows[id] !== Mark.Rare)) inSentence++;
      if (inSentence === 2) return;
      hasAny ||= inSentence > 0;
    }
    yield;
  }
  if (!hasAny) refuseEmpty(caller, lexicon, minCount);
  const fault = `no sentence has two words that reach the minCount of ${minCount}, so there is nothing to learn from`;
  throw new NdError("argument", `${caller}: ${fault}`);
}

/** Turns a corpus's blocks of ids into blocks of a vocabulary's rows. */
export class RowMapper {
  private constructor(
    private readonly wordRows: Int32Array,
    private readonly marks: Int32Array,
  ) {}

  static *of(corpus: CountedCorpus, { words, tags }: Vocabulary): Reading<RowMapper> {
    const marks = new Int32Array(1 + corpus.tags.size).fill(Mark.Sentence);
    yield* forEachIndex(corpus.tags.size, (id) => {
      marks[1 + id] = Mark.Document - (tags.get(corpus.tags.list[id]) as number);
    });
    return new RowMapper(yield* rowsOfIds(corpus.lexicon, words), marks);
  }

  map(block: Int32Array, rows: Int32Array): void {
    const { wordRows, marks } = this;
    for (let position = 0; position < block.length; position++) {
      const id = block[position];
      rows[position] = id >= 0 ? wordRows[id] : marks[Mark.Sentence - id];
    }
  }
}
