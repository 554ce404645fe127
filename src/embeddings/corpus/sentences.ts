// Every form of corpus, as one stream of sentences.
import type { Source } from "../../io/source.js";
import { type File, type Files, type Input, passagesOf } from "./files.js";
import type { Decoding, LineEnds } from "./text.js";
import type { Sentence, Tokenizer } from "./tokenize.js";

/**
 * Text with a sentence on each line, plain, gzip or zip, from a source, a folder or several files; or the sentences
 * themselves. A string is a path or a URL.
 */
export type Corpus = Source | Files | Iterable<Sentence> | AsyncIterable<Sentence>;

/** @internal */
export interface CorpusSink {
  /** Text that ends between words, or a list of tokens. `name` says whose they are, should they be refused. */
  addPart(name: () => string, part: unknown): void;
  /** As `Decoding.takeBytes`. */
  addIfValid(bytes: Uint8Array, refusesReplacement: boolean): LineEnds | undefined;
  endSentence(): void;
  /** The next sentence is a document with this tag. */
  beginDocument(tag: string): void;
  /** The next sentence came in a list, as a string with no space in it. */
  noteUnspaced(): void;
  /** Whether the feed should yield now. Yielding after every short sentence would cost more than reading it does. */
  wantsTurn(): boolean;
  /** So many invalid characters were dropped. */
  noteSkipped(count: number): void;
}

/** @internal A corpus, and how its text is to be split. */
export interface Feed {
  readonly tokenizer: Tokenizer;
  readonly linesAreSentences: boolean;
  /** Pauses now and then, so that the caller can work on what the sink has been sent. */
  send(sink: CorpusSink): AsyncIterable<void>;
}

/** @internal */
export function sentenceFeed(input: Input, tokenizer: Tokenizer, decoding: Decoding): Feed {
  async function* send(sink: CorpusSink): AsyncIterable<void> {
    if ("files" in input) {
      for (const file of input.files) {
        yield* sendFile(file, tokenizer, decoding, sink);
        sink.endSentence();
      }
      return;
    }
    let number = 0;
    for await (const sentence of input.items) {
      if (typeof sentence === "string" && !/[ \t]/.test(sentence)) sink.noteUnspaced();
      for (const part of tokenizer.partsOf(sentence)) {
        sink.addPart(() => `sentence ${number}`, part);
        if (sink.wantsTurn()) yield;
      }
      sink.endSentence();
      number++;
    }
  }
  return { tokenizer, linesAreSentences: "files" in input, send };
}

/** @internal */
export async function* sendFile(
  file: File,
  tokenizer: Tokenizer,
  decoding: Decoding,
  sink: CorpusSink,
): AsyncIterable<void> {
  const takeBytes = tokenizer.isBuiltIn
    ? (bytes: Uint8Array) => sink.addIfValid(bytes, decoding.skipInvalid === true)
    : undefined;
  for await (const passage of passagesOf(file, { ...reportingTo(sink, decoding), takeBytes })) {
    for (const part of tokenizer.partsOf(passage)) yield sink.addPart(() => "the text", part);
  }
}

/** @internal */
export function reportingTo(sink: CorpusSink, decoding: Decoding): Decoding {
  return { ...decoding, onSkipped: (count) => sink.noteSkipped(count) };
}
