// Reading a corpus.
// @module text
export { mapRows } from "./blocks";
export { checkText } from "./check";
export {
  addCounts,
  createDictionary,
  dictionaryBytes,
  dictionarySize,
  lookUpKeys,
  placeEntries,
  reserveEntries,
  setSlots,
  spellKeys,
  valueAddress,
} from "./dictionary";
export { copyCommonPairs, countPairs, joinPhrases } from "./phrases";
export { readBatches } from "./read";
