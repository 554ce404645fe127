// The words of new text, as rows of a table.
import { checkBoolean } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { utf8Text } from "../../io/bytes.js";
import { type Keys, normalize } from "../keys.js";
import type { Phrases, Token } from "../phrases/phrases.js";
import type { WordSink } from "./scan.js";
import { type TextSettings, Tokenizer } from "./tokenize.js";

const BETWEEN_SPACES = /[\S\ufeff]+/g;
const ONLY_PUNCTUATION = /^\p{P}+$/u;
const HAS_LETTER = /[\p{L}\p{N}]/u;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
/** Of the words and signs that make up one key. "u.s.a." has six. */
const MOST_PIECES = 12;

function wordsOf(tokenizer: Tokenizer, sentence: unknown, name: string): string[] {
  const words: string[] = [];
  const word: WordSink["word"] = (text, start, end) => void words.push(utf8Text(text.bytes.subarray(start, end)));
  tokenizer.feedSentence(() => name, sentence, { word, endSentence() {} });
  return words;
}

/**
 * A table from a file or from lists of tokens may have keys that the tokenizer would never give. So a word is looked
 * for as it is written before it is lower-cased, and with the signs around it, as in "c++", before it is without them.
 */
export class KnownWords {
  private readonly tokenizer: Tokenizer;
  /** For a table that does not say how its text was split. */
  private readonly segmenter: Tokenizer | undefined;
  private readonly foldsText: boolean;
  private readonly phrases: Phrases | undefined;

  constructor(
    private readonly caller: string,
    private readonly keys: Keys,
    { tokenizer, keepCase = false, rules, phrases }: Partial<TextSettings>,
  ) {
    this.phrases = phrases;
    this.tokenizer = new Tokenizer(caller, { tokenizer, keepCase: true, rules });
    if (tokenizer === undefined) this.segmenter = new Tokenizer(caller, { tokenizer: "segmenter", keepCase: true });
    this.foldsText = !checkBoolean(`${caller}: keepCase`, keepCase) && typeof tokenizer !== "function";
  }

  /** The rows of those of a sentence's words that have one, of which there must be some, unless `unknown` takes the others. */
  rowsOf(name: string, sentence: unknown, unknown?: string[]): number[] {
    const isText = typeof sentence === "string";
    const words: string[] = [];
    if (isText && this.tokenizer.options.tokenizer === "words") {
      for (const [run] of sentence.matchAll(BETWEEN_SPACES))
        if (!this.addWord(run, words)) this.addLongestKeys(run, words);
    } else {
      for (const word of wordsOf(this.tokenizer, sentence, name)) {
        const row = isText ? this.rowOf(word) : this.keys.find(word);
        words.push(row !== undefined ? this.keys.list[row] : isText ? this.folded(word) : word);
      }
    }
    const rows: number[] = [];
    const add = ({ key, parts }: Token): void => {
      const row = this.keys.get(key);
      if (row !== undefined) rows.push(row);
      // A phrase that was too rare for a vector of its own stands for its parts.
      else if (parts) parts.forEach(add);
      else unknown?.push(key);
    };
    const tokens = words.map((key) => ({ key }));
    (this.phrases?.join(tokens) ?? tokens).forEach(add);
    if (rows.length > 0 || unknown) return rows;
    throw new NdError("argument", `${this.caller}: ${name} has no known word: ${show(sentence)}`);
  }

  /** A word as training would have spelt it. It may have no row and still be part of a phrase. */
  private folded(word: string): string {
    return this.foldsText ? word.toLowerCase() : word;
  }

  private rowOf(word: string): number | undefined {
    return this.keys.find(word) ?? (this.foldsText ? this.keys.find(word.toLowerCase()) : undefined);
  }

  private addWord(word: string, found: string[]): boolean {
    const row = this.rowOf(word);
    if (row === undefined || ONLY_PUNCTUATION.test(word)) return false;
    found.push(this.keys.list[row]);
    return true;
  }

  /** The words of a run of text with no space in it, and each of the signs around them. */
  private piecesOf(run: string): string[] {
    const text = normalize(run);
    const pieces: string[] = [];
    let end = 0;
    for (const word of wordsOf(this.tokenizer, run, "the text").map(normalize)) {
      const start = Math.max(text.indexOf(word, end), end);
      for (const sign of text.slice(end, start)) pieces.push(sign);
      pieces.push(word);
      end = start + word.length;
    }
    for (const sign of text.slice(end)) pieces.push(sign);
    return pieces;
  }

  /** Takes the longest key that starts at each place in turn. No key starts or ends within a word. */
  private addLongestKeys(run: string, found: string[]): void {
    const pieces = this.piecesOf(run);
    for (let start = 0; start < pieces.length; ) {
      let end = Math.min(start + MOST_PIECES, pieces.length);
      while (end > start && !this.addWord(pieces.slice(start, end).join(""), found)) end--;
      if (end === start && this.segmenter && UNSPACED_SCRIPT.test(pieces[start])) {
        for (const word of wordsOf(this.segmenter, pieces[start], "the text")) this.addWord(word, found);
      } else if (end === start && HAS_LETTER.test(pieces[start])) {
        found.push(this.folded(pieces[start]));
      }
      start = Math.max(end, start + 1);
    }
  }
}
