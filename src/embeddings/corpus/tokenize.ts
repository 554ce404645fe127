// Sentences into words.
import { ByteKind } from "../../../assembly/abi/text.js";
import { checkBoolean, checkChoice } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { hasLoneSurrogate } from "../../io/bytes.js";
import { keyOf } from "../../search/keys.js";
import { compose, normalize } from "../keys.js";
import type { Phrases } from "../phrases/phrases.js";
import { kindOfAscii, Scanner, type ScannerKind, type WordSink } from "./scan.js";
import { LINE_END } from "./text.js";
import { Utf8Buffer } from "./utf8.js";

/** Text, which is split into words, or tokens, which are taken as they are. An integer stands for its digits. */
export type Sentence = string | readonly (string | number | bigint)[];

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

/** @internal Which edition of the built-in tokenizers made a model's keys. It keeps to them, so that it can be resumed. */
export const LATEST_RULES = 2;

/** @internal All that decides how a model's text is split. */
export interface TextSettings extends Required<TextOptions> {
  /** Under 1, layout hints are kept, and only one apostrophe or zero-width joiner at a time joins two letters. */
  rules: number;
  /** What is joined once the text is split. */
  phrases?: Phrases;
}

/** Text and lists of tokens are fed in parts of about this length, which take a few milliseconds each. */
const PART_LENGTH = 1 << 15;
const SEGMENTED_PART_LENGTH = 1 << 11;

const scanners: Partial<Record<ScannerKind, Scanner>> = {};

/** @internal */
export class Tokenizer {
  readonly options: TextSettings;
  private readonly buffer = new Utf8Buffer();
  private segmenter: Intl.Segmenter | undefined;

  constructor(
    private readonly caller: string,
    { tokenizer = "words", keepCase = false, rules = LATEST_RULES }: Partial<TextSettings>,
  ) {
    if (typeof tokenizer !== "function") checkChoice(`${caller}: tokenizer`, tokenizer, TOKENIZER_NAMES);
    this.options = { tokenizer, keepCase: checkBoolean(`${caller}: keepCase`, keepCase), rules };
  }

  /** Whether each run of text between spaces gives the same words wherever it stands. */
  get isBuiltIn(): boolean {
    return typeof this.options.tokenizer !== "function";
  }

  /** What an ASCII character other than a space is, in a run that is all ASCII. */
  kindOf(byte: number): ByteKind {
    const kind = this.scannerKind();
    return kind ? kindOfAscii(kind, byte) : ByteKind.Foreign;
  }

  /** A sentence or a passage in parts that give the same words, so that there can be pauses within a long one. */
  *partsOf<T>(sentence: T): Iterable<T> {
    const { tokenizer } = this.options;
    let start = 0;
    if (Array.isArray(sentence)) {
      for (; start + PART_LENGTH < sentence.length; start += PART_LENGTH)
        yield sentence.slice(start, start + PART_LENGTH) as T;
    } else if (typeof sentence === "string" && sentence.length > SEGMENTED_PART_LENGTH) {
      const length = tokenizer === "segmenter" ? SEGMENTED_PART_LENGTH : PART_LENGTH;
      const breaks = typeof tokenizer === "function" ? /\n/g : tokenizer === "whitespace" ? /[ \t\n]/g : /[ \t\n。，]/g;
      for (breaks.lastIndex = length; breaks.test(sentence); breaks.lastIndex += length) {
        yield sentence.slice(start, breaks.lastIndex) as T;
        start = breaks.lastIndex;
      }
    }
    yield start === 0 ? sentence : ((sentence as string | unknown[]).slice(start) as T);
  }

  /** Sends the words of some text to a sink. It ends no sentence but at a line end, and then only if asked. */
  feedText(text: string, sink: WordSink, linesAreSentences: boolean): void {
    const { tokenizer } = this.options;
    const kind = this.scannerKind();
    if (kind) {
      scanners[kind] ??= new Scanner(kind);
      scanners[kind].scan(this.buffer, this.buffer.load(this.tidy(text)), sink, linesAreSentences);
      return;
    }
    for (const [index, line] of text.split(LINE_END).entries()) {
      if (index > 0 && linesAreSentences) sink.endSentence();
      if (line.trim() === "") continue;
      const tokens = typeof tokenizer === "function" ? tokenizer(line) : this.segment(this.tidy(line));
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

  private scannerKind(): ScannerKind | undefined {
    const { tokenizer, rules } = this.options;
    if (tokenizer === "words") return rules === 1 ? "firstWords" : "words";
    return tokenizer === "whitespace" ? tokenizer : undefined;
  }

  private tidy(text: string): string {
    const { keepCase, rules } = this.options;
    return (rules === 1 ? compose : normalize)(keepCase ? text : text.toLowerCase());
  }

  private *segment(text: string): Iterable<string> {
    this.segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
    for (const [clause] of text.matchAll(CLAUSE)) {
      for (const { segment, isWordLike } of this.segmenter.segment(clause)) if (isWordLike) yield segment;
    }
  }

  private feedTokens(name: () => string, tokens: Iterable<unknown>, sink: WordSink): void {
    for (const token of tokens) {
      const key = keyOf(token);
      if (key === undefined || hasLoneSurrogate(key)) {
        const fault = `has the token ${show(token)}, which is neither well-formed text nor an integer`;
        throw new NdError("argument", `${this.caller}: ${name()} ${fault}`);
      }
      if (key !== "") sink.word(this.buffer, 0, this.buffer.load(key));
    }
  }
}
