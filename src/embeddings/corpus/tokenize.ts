// Sentences into words.
import { checkBoolean, checkChoice } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { hasLoneSurrogate } from "../../io/bytes.js";
import { Scanner, type WordSink } from "./scan.js";
import { LINE_END } from "./text.js";
import { Utf8Buffer } from "./utf8.js";

/** Text, which is split into words, or tokens, which are taken as they are. An integer stands for its digits. */
export type Sentence = string | readonly (string | number)[];

/** How text is split into words. */
export interface TextOptions {
  /**
   * How text is split: `"words"`, the default, takes runs of letters and digits; `"whitespace"` splits at spaces alone;
   * `"segmenter"` uses `Intl.Segmenter`, for languages written without spaces. A function of your own gets each
   * line unchanged, and its tokens are taken as they are.
   */
  tokenizer?: "words" | "whitespace" | "segmenter" | ((text: string) => Iterable<string>);
  /** Text is lower-cased unless this is true. */
  keepCase?: boolean;
}

/** @internal */
export const TOKENIZER_NAMES = ["words", "whitespace", "segmenter"] as const;

/** `Intl.Segmenter` takes time in the square of its input's length, so it gets a clause at a time. */
const CLAUSE = /[^\s。、，！？]{1,1000}/gu;

const scanners: Partial<Record<"words" | "whitespace", Scanner>> = {};

/** @internal Composed accents and a plain apostrophe, so that text gives the same words however it was typed. */
export function tidy(text: string, keepCase: boolean): string {
  return (keepCase ? text : text.toLowerCase()).normalize("NFC").replaceAll("’", "'");
}

/** @internal */
export class Tokenizer {
  readonly options: Required<TextOptions>;
  private readonly buffer = new Utf8Buffer();
  private segmenter: Intl.Segmenter | undefined;

  constructor(
    private readonly caller: string,
    { tokenizer = "words", keepCase = false }: TextOptions,
  ) {
    if (typeof tokenizer !== "function") checkChoice(`${caller}: tokenizer`, tokenizer, TOKENIZER_NAMES);
    this.options = { tokenizer, keepCase: checkBoolean(`${caller}: keepCase`, keepCase) };
  }

  /** Sends the words of some text to a sink. It ends no sentence but at a line end, and then only if asked. */
  feedText(text: string, sink: WordSink, linesAreSentences: boolean): void {
    const { tokenizer, keepCase } = this.options;
    if (tokenizer === "words" || tokenizer === "whitespace") {
      scanners[tokenizer] ??= new Scanner(tokenizer);
      scanners[tokenizer].scan(this.buffer, this.buffer.load(tidy(text, keepCase)), sink, linesAreSentences);
      return;
    }
    for (const [index, line] of text.split(LINE_END).entries()) {
      if (index > 0 && linesAreSentences) sink.endSentence();
      if (line.trim() === "") continue;
      const tokens = tokenizer === "segmenter" ? this.segment(tidy(line, keepCase)) : tokenizer(line);
      if (typeof tokens === "string" || !(Symbol.iterator in Object(tokens))) {
        throw new NdError(
          "argument",
          `${this.caller}: the tokenizer must return a list of tokens, got ${show(tokens)}`,
        );
      }
      this.feedTokens(() => "the tokenizer's result", tokens, sink);
    }
  }

  /** `name` says which sentence this is, should it be refused. */
  feedSentence(name: () => string, sentence: unknown, sink: WordSink): void {
    if (typeof sentence === "string") this.feedText(sentence, sink, false);
    else if (Array.isArray(sentence)) this.feedTokens(name, sentence, sink);
    else {
      const expected = "must be a string or an array of tokens";
      throw new NdError("argument", `${this.caller}: ${name()} ${expected}, got ${show(sentence)}`);
    }
  }

  private *segment(text: string): Iterable<string> {
    this.segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
    for (const [clause] of text.matchAll(CLAUSE)) {
      for (const { segment, isWordLike } of this.segmenter.segment(clause)) if (isWordLike) yield segment;
    }
  }

  private feedTokens(name: () => string, tokens: Iterable<unknown>, sink: WordSink): void {
    for (const token of tokens) {
      if (typeof token === "string" ? hasLoneSurrogate(token) : !Number.isSafeInteger(token)) {
        const fault = `has the token ${show(token)}, which is neither well-formed text nor an integer`;
        throw new NdError("argument", `${this.caller}: ${name()} ${fault}`);
      }
      if (token !== "") sink.word(this.buffer, 0, this.buffer.load(String(token)));
    }
  }
}
