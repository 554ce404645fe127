// The phrases that a model has learnt.
import { MOST_CONNECTORS } from "../../../assembly/abi/text.js";
import { NdError } from "../../errors.js";
import { MAX_STRINGS } from "../../io/limits.js";
import type { Reading } from "../../io/reading.js";
import { forEachIndex, KEYS_PER_STEP } from "../../io/steps.js";
import { Keys } from "../keys.js";
import type { PhraseSettings } from "./settings.js";

/** A word of a text, or a phrase and what it was joined from. */
export interface Token {
  readonly key: string;
  readonly parts?: readonly Token[];
}

export class Phrases {
  /** For each pass its phrases, as the rows of their words with spaces between. */
  private readonly passes: Keys[];
  private readonly connectors: ReadonlySet<string>;

  /** `words` are those that stand in any phrase. */
  constructor(
    readonly settings: Readonly<PhraseSettings>,
    readonly words: Keys = new Keys(),
  ) {
    this.passes = Array.from({ length: settings.passes }, () => new Keys());
    this.connectors = new Set(settings.connectors);
  }

  /** The reverse of `toRecords`. For records that are not sound it throws a plain error. */
  static *fromRecords(settings: PhraseSettings, words: Keys, records: Int32Array): Reading<Phrases> {
    const phrases = new Phrases(settings, words);
    for (let at = 0, count = 1; at < records.length; count++) {
      const [pass, length] = records.subarray(at, at + 2);
      const rows = records.subarray(at + 2, at + 2 + length);
      const isWhole = length >= 2 && length <= MOST_CONNECTORS + 2 && rows.length === length;
      const isSound = isWhole && rows.every((row) => words.list[row]) && phrases.passes[pass]?.add(rows.join(" "));
      if (!isSound) throw new Error("its phrases do not fit its words and passes");
      at += 2 + length;
      if (count % KEYS_PER_STEP === 0) yield;
    }
    return phrases;
  }

  /** For each phrase: its pass from 0, the number of its words, and their rows in `words`. */
  *toRecords(): Reading<Int32Array> {
    const records: number[] = [];
    for (const pass of this.passes.keys())
      yield* this.forEachIn(pass, (rows) => records.push(pass, rows.length, ...rows));
    return Int32Array.from(records);
  }

  /** Calls `body` with the rows in `words` of each phrase of a pass. */
  forEachIn(pass: number, body: (rows: number[]) => void): Reading<void> {
    const { list } = this.passes[pass];
    return forEachIndex(list.length, (index) => body(list[index].split(" ").map(Number)));
  }

  /** The key of the phrase whose words have these rows. */
  keyOf(rows: readonly number[]): string {
    return rows.map((row) => this.words.list[row]).join(this.settings.delimiter);
  }

  /** A phrase that the pass has already is left as it is. */
  add(pass: number, words: readonly string[]): void {
    for (const word of words) this.words.add(word);
    this.passes[pass].add(words.map((word) => this.words.get(word)).join(" "));
    if (Math.max(this.words.size, this.passes[pass].size) <= MAX_STRINGS) return;
    throw new NdError("limit", `a pass finds at most ${MAX_STRINGS} phrases; raise their threshold or minCount`);
  }

  /** Joins the words of a query as `joinPhrases` in assembly/text/phrases.ts joins the ids of a corpus. */
  join(words: readonly Token[]): readonly Token[] {
    return this.passes.reduce<readonly Token[]>((tokens, pass) => this.joinOnce(tokens, pass), words);
  }

  private joinOnce(tokens: readonly Token[], pass: Keys): Token[] {
    const joined: Token[] = [];
    for (let start = 0; start < tokens.length; ) {
      let last = start + 1;
      while (last <= start + MOST_CONNECTORS && this.connectors.has(tokens[last]?.key)) last++;
      const parts = tokens.slice(start, last + 1);
      const rows = parts.map(({ key }) => this.words.find(key) ?? -1);
      const isPhrase = pass.get(rows.join(" ")) !== undefined;
      joined.push(isPhrase ? { key: this.keyOf(rows), parts } : tokens[start]);
      start += isPhrase ? parts.length : 1;
    }
    return joined;
  }
}
