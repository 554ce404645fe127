// The words of new text, as rows of a table.
import { checkBoolean } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { utf8Text } from "../../io/bytes.js";
import type { WordSink } from "./scan.js";
import { type TextOptions, Tokenizer, tidy } from "./tokenize.js";

/**
 * A word is looked for as it is written before it is lower-cased, since a table from a file or from lists of tokens may
 * have capitals in its keys whatever `keepCase` says.
 */
export class KnownWords {
  private readonly tokenizer: Tokenizer;
  private readonly foldsText: boolean;

  constructor(
    private readonly caller: string,
    private readonly rows: ReadonlyMap<string, number>,
    { tokenizer, keepCase = false }: TextOptions,
  ) {
    this.tokenizer = new Tokenizer(caller, { tokenizer, keepCase: true });
    this.foldsText = !checkBoolean(`${caller}: keepCase`, keepCase) && typeof tokenizer !== "function";
  }

  /** The rows of those of a sentence's words that have one, of which there must be some. */
  rowsOf(name: string, sentence: unknown): number[] {
    const folds = this.foldsText && typeof sentence === "string";
    const found: number[] = [];
    const word: WordSink["word"] = (text, start, end) => {
      const written = utf8Text(text.bytes.subarray(start, end));
      const row = this.rows.get(written) ?? (folds ? this.rows.get(tidy(written, false)) : undefined);
      if (row !== undefined) found.push(row);
    };
    this.tokenizer.feedSentence(() => name, sentence, { word, endSentence() {} });
    if (found.length > 0) return found;
    throw new NdError("argument", `${this.caller}: ${name} has no known word: ${show(sentence)}`);
  }
}
