import { Mark } from "../../../assembly/abi/training.js";
import { NdError } from "../../errors.js";
import type { Reading } from "../../io/reading.js";
import type { Keys } from "../keys.js";
import { type CorpusCounts, refuseEmpty, rowsOfIds } from "./vocabulary.js";

/** Word vectors learn from neighbours alone, so a corpus that has none would leave them as they began: noise. */
export function* checkHasNeighbours(
  caller: string,
  corpus: CorpusCounts,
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
  // A corpus that is too large to keep is not worth reading again for this check.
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
