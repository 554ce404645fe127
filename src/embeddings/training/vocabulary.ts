import { Mark } from "../../../assembly/abi/training.js";
import { NdError, show } from "../../errors.js";
import type { Lexicon } from "../corpus/lexicon.js";

/** As many keys as a `Map` holds. */
const MAX_VOCABULARY = 2 ** 24;

/** The words that get vectors. */
export interface Vocabulary {
  /** Each word's row, in row order. */
  readonly rows: ReadonlyMap<string, number>;
  readonly counts: Float64Array;
}

/** The words seen `minCount` times, commonest first and then by first appearance; and the row of each lexicon id. */
export function chooseVocabulary(lexicon: Lexicon, minCount: number): { vocabulary: Vocabulary; rowOfId: Int32Array } {
  if (lexicon.size === 0) throw new NdError("argument", "train: the corpus is empty: it has no words");
  const { counts } = lexicon;
  const ids: number[] = [];
  let commonest = 0;
  for (let id = 0; id < lexicon.size; id++) {
    if (counts[id] >= minCount) ids.push(id);
    if (counts[id] > counts[commonest]) commonest = id;
  }
  if (ids.length === 0) {
    const best = `the commonest, ${show(lexicon.wordOf(commonest))}, has a count of ${counts[commonest]}`;
    throw new NdError("argument", `train: no word reaches the minCount of ${minCount}: ${best}`);
  }
  if (ids.length > MAX_VOCABULARY) {
    throw new NdError(
      "limit",
      `train: a vocabulary has at most ${MAX_VOCABULARY} words, got ${ids.length}; raise minCount`,
    );
  }
  ids.sort((a, b) => counts[b] - counts[a] || a - b);

  const rowOfId = new Int32Array(lexicon.size).fill(Mark.Rare);
  const rows = new Map<string, number>();
  for (const id of ids) {
    rowOfId[id] = rows.size;
    rows.set(lexicon.wordOf(id), rows.size);
  }
  return { vocabulary: { rows, counts: Float64Array.from(ids, (id) => counts[id]) }, rowOfId };
}
