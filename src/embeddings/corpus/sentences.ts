// Every form of corpus, as one stream of sentences.
import type { Source } from "../../io/source.js";
import { type Files, type Input, passagesOf } from "./files.js";
import type { WordSink } from "./scan.js";
import type { Decoding } from "./text.js";
import type { Sentence, Tokenizer } from "./tokenize.js";

/**
 * Text with a sentence on each line, plain, gzip or zip, from a source, a folder or several files; or the sentences
 * themselves. A string is a path or a URL.
 */
export type Corpus = Source | Files | Iterable<Sentence> | AsyncIterable<Sentence>;

/** @internal */
export interface CorpusSink extends WordSink {
  /** The next sentence is a document with this tag. */
  beginDocument(tag: string): void;
  /** The next sentence came in a list, as a string with no space in it. */
  noteUnspaced(): void;
  /** So many invalid characters were dropped. */
  noteSkipped(count: number): void;
}

/** @internal Feeds a corpus to a sink, pausing now and then so that the caller can take what the sink has gathered. */
export type Feed = (sink: CorpusSink) => AsyncIterable<void>;

/** @internal */
export function sentenceFeed(input: Input, tokenizer: Tokenizer, decoding: Decoding): Feed {
  return async function* (sink) {
    if ("files" in input) {
      for (const file of input.files) {
        for await (const passage of passagesOf(file, reportingTo(sink, decoding))) {
          for (const part of tokenizer.partsOf(passage)) yield tokenizer.feedText(part, sink, true);
        }
      }
      return;
    }
    let number = 0;
    for await (const sentence of input.items) {
      if (typeof sentence === "string" && !/[ \t]/.test(sentence)) sink.noteUnspaced();
      for (const part of tokenizer.partsOf(sentence))
        yield tokenizer.feedSentence(() => `sentence ${number}`, part, sink);
      sink.endSentence();
      number++;
    }
  };
}

/** @internal */
export function reportingTo(sink: CorpusSink, decoding: Decoding): Decoding {
  return { ...decoding, onSkipped: (count) => sink.noteSkipped(count) };
}
