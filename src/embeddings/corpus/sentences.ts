// Every form of corpus, as one stream of sentences.
import type { Source } from "../../io/source.js";
import { type Files, type Input, passagesOf } from "./files.js";
import type { WordSink } from "./scan.js";
import type { Sentence, Tokenizer } from "./tokenize.js";

/**
 * Text with a sentence on each line, plain or gzip, from a source, a folder or several files; or the sentences
 * themselves. A string is a path or a URL.
 */
export type Corpus = Source | Files | Iterable<Sentence> | AsyncIterable<Sentence>;

/** @internal */
export interface CorpusSink extends WordSink {
  /** The next sentence is a document with this tag. */
  beginDocument(tag: string): void;
}

/** @internal Feeds a corpus to a sink, pausing now and then so that the caller can take what the sink has gathered. */
export type Feed = (sink: CorpusSink) => AsyncIterable<void>;

/** @internal */
export function sentenceFeed(input: Input, tokenizer: Tokenizer, encoding: string): Feed {
  return async function* (sink) {
    if ("files" in input) {
      for (const file of input.files) {
        for await (const passage of passagesOf(file, encoding)) yield tokenizer.feedText(passage, sink, true);
      }
      return;
    }
    let number = 0;
    for await (const sentence of input.items) {
      tokenizer.feedSentence(() => `sentence ${number}`, sentence, sink);
      sink.endSentence();
      number++;
      yield;
    }
  };
}
