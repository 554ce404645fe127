// A corpus as blocks of word ids, which come out the same whatever form the corpus came in.

import { BLOCK_TOKENS, UNSPLIT_WORDS } from "../../../assembly/abi/text.js";
import { NdError } from "../../errors.js";
import { pauseIfDue } from "../../io/pause.js";
import { finish } from "../../io/reading.js";
import { Keys } from "../keys.js";
import { Lexicon } from "./lexicon.js";
import { BlockReader } from "./reader.js";
import type { Feed } from "./sentences.js";

export { UNSPLIT_WORDS };
export const BLOCK_CAPACITY: number = BLOCK_TOKENS + UNSPLIT_WORDS + 1;
/** A corpus that can be read again is kept between epochs only up to this many blocks, about 35 MB. */
const KEPT_BLOCKS = 64;

/** What follows the first reading, and may stop it by throwing. */
export interface Watcher {
  /** Awaited between the feed's steps, with the words so far. */
  counted(words: number): Promise<void> | undefined;
  unlessStopped<T>(work: Promise<T>): Promise<T>;
}

const UNWATCHED: Watcher = { counted: pauseIfDue, unlessStopped: (work) => work };

/** A corpus that has been read once and counted. It belongs to no scope. */
export class CountedCorpus {
  readonly lexicon: Lexicon = new Lexicon();
  /** The id of each document's tag, by first appearance. */
  readonly tags: Keys = new Keys();
  words = 0;
  /** Words and marks. */
  tokens = 0;
  longestSentence = 0;
  /** How many `skipInvalid` dropped. */
  invalidCharacters = 0;
  /** Whether it looks like `text.split(" ")`, in which only a hyphen or a line end now and then makes two words. */
  isListOfWords = false;
  /** Of the ids in order, which with the vocabulary tells one corpus from another. */
  checksum = 0;
  /** The blocks, unless they are many and can be read again. */
  kept: Int32Array[] | undefined = [];

  private constructor(private readonly feed: Feed) {}

  static async read(feed: Feed, isRereadable: boolean, watcher: Watcher = UNWATCHED): Promise<CountedCorpus> {
    const corpus = new CountedCorpus(feed);
    // A reading that is stopped while it waits for a silent stream never ends, so its memory is let go from here.
    using reader = new BlockReader(feed, corpus.lexicon, corpus.tags, true);
    try {
      await watcher.unlessStopped(corpus.count(reader, isRereadable, watcher));
      return corpus;
    } catch (error) {
      corpus[Symbol.dispose]();
      throw error;
    }
  }

  /** One epoch's blocks. */
  blocks(): Iterable<Int32Array> | AsyncIterable<Int32Array> {
    return this.kept ?? this.readAgain();
  }

  [Symbol.dispose](): void {
    this.lexicon[Symbol.dispose]();
  }

  private async count(reader: BlockReader, isRereadable: boolean, watcher: Watcher): Promise<void> {
    for await (const block of this.blocksFrom(reader, watcher)) {
      this.tokens += block.length;
      this.kept?.push(block);
      if (isRereadable && this.kept && this.kept.length > KEPT_BLOCKS) this.kept = undefined;
    }
    this.words = reader.words;
    this.checksum = reader.checksum;
    this.longestSentence = reader.longestSentence;
    this.invalidCharacters = reader.invalidCharacters;
    this.isListOfWords = reader.unspacedSentences === reader.sentences && reader.words < 1.5 * reader.sentences;
  }

  private async *readAgain(): AsyncIterable<Int32Array> {
    const [words, tags] = [this.lexicon.size, this.tags.size];
    const changed = (): NdError => new NdError("io", "the corpus changed while it was being trained on");
    using reader = new BlockReader(this.feed, this.lexicon, this.tags, false);
    for await (const block of this.blocksFrom(reader, UNWATCHED)) {
      // A new word or tag has no row, so it cannot wait for the checksum.
      if (this.lexicon.size > words || this.tags.size > tags) throw changed();
      yield block;
    }
    if (reader.checksum !== this.checksum) throw changed();
  }

  private async *blocksFrom(reader: BlockReader, watcher: Watcher): AsyncIterable<Int32Array> {
    for await (const _ of this.feed.send(reader)) {
      if (reader.isFull) {
        await finish(reader.advance());
        yield* reader.finished.splice(0);
      }
      const pause = watcher.counted(reader.words);
      if (pause) await pause;
    }
    await finish(reader.end());
    yield* reader.finished;
  }
}
