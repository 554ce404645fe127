// Keys that a caller may have meant. Near spellings are looked up, so the cost does not grow with the table.
import { type Keys, normalize } from "../keys.js";

const SUGGESTIONS = 3;
const LONGEST_RESPELT = 32;
/** The letters of a table's language are taken from its first keys, which are the commonest words. */
const SAMPLED_KEYS = 256;
const MOST_LETTERS = 48;

function lettersOf({ list }: Keys): string[] {
  const sample = list.slice(0, SAMPLED_KEYS).map((key) => key.slice(0, LONGEST_RESPELT));
  return [...new Set(sample.join("").toLowerCase())].slice(0, MOST_LETTERS);
}

/** Each word that one insertion, deletion, replacement or swap of neighbours makes of `word`. */
function editsOf(word: string, letters: readonly string[]): string[] {
  const edits: string[] = [];
  for (let at = 0; at <= word.length; at++) {
    const [before, here, after] = [word.slice(0, at), word.slice(at, at + 1), word.slice(at + 1)];
    edits.push(before + after, before + after.slice(0, 1) + here + after.slice(1));
    for (const letter of letters) edits.push(before + letter + after, before + letter + here + after);
  }
  return edits;
}

/** The keys that differ from `wanted` in case, and then those an edit away. Earlier keys, the commoner, come first. */
export function nearSpellings(wanted: string, keys: Keys): string[] {
  if (wanted.length > LONGEST_RESPELT) return [];
  const written = normalize(wanted);
  const lower = written.toLowerCase();
  const rowsOf = (words: readonly string[]): number[] =>
    words
      .map((word) => keys.get(word))
      .filter((row) => row !== undefined)
      .sort((a, b) => a - b);
  const cases = [lower, lower.toUpperCase(), lower.slice(0, 1).toUpperCase() + lower.slice(1)];
  const letters = lettersOf(keys);
  const edits = [...new Set([written, lower])].flatMap((word) => rowsOf(editsOf(word, letters)));
  return [...new Set([...rowsOf(cases), ...edits])].slice(0, SUGGESTIONS).map((row) => keys.list[row]);
}
