// A corpus as blocks of word ids, which come out the same whatever form the corpus came in.

import { BLOCK_TOKENS, UNSPLIT_WORDS } from "../../../assembly/abi/text.js";
import { NdError } from "../../errors.js";
import { pauseIfDue } from "../../io/pause.js";
import { finish, type Reading } from "../../io/reading.js";
import { Keys } from "../keys.js";
import { Lexicon } from "./lexicon.js";
import { BlockReader } from "./reader.js";
import type { Feed } from "./sentences.js";

export const BLOCK_CAPACITY: number = BLOCK_TOKENS + UNSPLIT_WORDS + 1;
/** A corpus that can be read again is kept between epochs only up to this many blocks, about 35 MB. */
const KEPT_BLOCKS = 64;

/** What follows the work on a corpus before training, and may stop it by throwing. */
export interface Watcher {
  /** Awaited between the feed's steps, with the words so far. */
  counted(words: number): Promise<void> | undefined;
  unlessStopped<T>(work: Promise<T>): Promise<T>;
  run<T>(work: Reading<T>): Promise<T>;
}

/** Changes the ids in a block, but never its marks. */
export interface Rewriter {
  /** If it is given a lexicon, it brings the counts there into line. */
  rewrite(block: Int32Array, recounted?: Lexicon): Int32Array;
}

const UNWATCHED: Watcher = { counted: pauseIfDue, unlessStopped: (work) => work, run: finish };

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
  /** What each block that is read again goes through. */
  private readonly rewriters: Rewriter[] = [];
  private readonly parts: Disposable[] = [this.lexicon];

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

  /** One epoch's blocks. Unless they are `kept`, each lasts only until the next is asked for. */
  blocks(): Iterable<Int32Array> | AsyncIterable<Int32Array> {
    return this.kept ?? this.readAgain();
  }

  /** Disposes `part` along with the corpus. */
  own<T extends Disposable>(part: T): T {
    this.parts.push(part);
    return part;
  }

  /** Changes the blocks, their `tokens` and the lexicon's counts for good. `words` and `checksum` stay those of the text. */
  async rewriteWith(rewriter: Rewriter, watcher: Watcher): Promise<void> {
    let index = 0;
    this.tokens = 0;
    for await (const block of this.blocks()) {
      const rewritten = rewriter.rewrite(block, this.lexicon);
      this.tokens += rewritten.length;
      if (this.kept) this.kept[index++] = rewritten;
      await watcher.counted(this.words);
    }
    this.rewriters.push(rewriter);
  }

  [Symbol.dispose](): void {
    for (const part of this.parts) part[Symbol.dispose]();
  }

  private async count(reader: BlockReader, isRereadable: boolean, watcher: Watcher): Promise<void> {
    for await (const block of this.blocksFrom(reader, watcher)) {
      this.tokens += block.length;
      this.kept?.push(block.slice());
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
      yield this.rewriters.reduce((ids, rewriter) => rewriter.rewrite(ids), block);
    }
    if (reader.checksum !== this.checksum) throw changed();
  }

  private async *blocksFrom(reader: BlockReader, watcher: Watcher): AsyncIterable<Int32Array> {
    for await (const _ of this.feed.send(reader)) {
      if (reader.isFull) {
        await finish(reader.advance());
        yield* reader.takeBlocks();
      }
      const pause = watcher.counted(reader.words);
      if (pause) await pause;
    }
    for (let step = 0; step < 2; step++) {
      await finish(reader.advance());
      yield* reader.takeBlocks();
    }
    yield* reader.takeRest();
  }
}
