// Every form of corpus, as one stream of sentences.
import { peek, type Source } from "../../io/source.js";
import type { WordSink } from "./scan.js";
import { readPassages } from "./text.js";
import type { Sentence, Tokenizer } from "./tokenize.js";

/** A source of text with a sentence on each line, plain or gzip; or the sentences themselves. A string is a path or URL. */
export type Corpus = Source | Iterable<Sentence> | AsyncIterable<Sentence>;

/** @internal Feeds a corpus to a sink, pausing now and then so that the caller can take what the sink has gathered. */
export type Feed = (sink: WordSink) => AsyncIterable<void>;

/** @internal Tells a list of items from a source of bytes, which for an async iterable takes a look at its first item. */
export async function sourceOrItems(
  input: unknown,
): Promise<{ source: Source } | { items: Iterable<unknown> | AsyncIterable<unknown> }> {
  const object = Object(input);
  const isBytes = typeof input === "string" || ArrayBuffer.isView(input) || input instanceof ReadableStream;
  // A Node stream that decodes gives pieces cut anywhere, not sentences; as a source it is refused with the reason.
  if (isBytes || object.readableEncoding) return { source: input as Source };
  if (Symbol.iterator in object) return { items: object };
  if (!(Symbol.asyncIterator in object)) return { source: input as Source };
  const { head, all } = await peek<unknown>(object, (seen) => seen.length > 0);
  return head[0] instanceof Uint8Array ? { source: all as Source } : { items: all };
}

/** @internal */
export function feedOf(corpus: Corpus, tokenizer: Tokenizer, encoding: string): Feed {
  return async function* (sink) {
    const form = await sourceOrItems(corpus);
    if ("source" in form) {
      for await (const passage of readPassages(form.source, encoding, "words"))
        yield tokenizer.feedText(passage, sink, true);
      return;
    }
    let number = 0;
    for await (const sentence of form.items) {
      tokenizer.feedSentence(() => `sentence ${number}`, sentence, sink);
      sink.endSentence();
      number++;
      yield;
    }
  };
}
