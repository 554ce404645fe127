// A corpus as blocks of word ids, which come out the same whatever form the corpus came in.

import { Mark } from "../../../assembly/abi/training.js";
import { NdError } from "../../errors.js";
import { MAX_STRINGS } from "../../io/limits.js";
import { pauseIfDue } from "../../io/pause.js";
import { finish } from "../../io/reading.js";
import { Keys } from "../keys.js";
import { Lexicon } from "./lexicon.js";
import type { CorpusSink, Feed } from "./sentences.js";
import type { Utf8Buffer } from "./utf8.js";

/** A block ends with the first sentence that takes it to this many tokens. */
const BLOCK_TOKENS = 1 << 17;
/** A sentence of up to this many words is never split between blocks. */
export const UNSPLIT_WORDS = 10_000;
export const BLOCK_CAPACITY: number = BLOCK_TOKENS + UNSPLIT_WORDS + 1;
/** A corpus that can be read again is kept between epochs only up to this many blocks, about 35 MB. */
const KEPT_BLOCKS = 64;

type Breathe = (words: number) => Promise<void> | undefined;

function checksumOf(block: Int32Array, before: number): number {
  let sum = before;
  for (let index = 0; index < block.length; index++) sum = Math.imul(sum ^ (sum >>> 15) ^ block[index], 0x01000193);
  return sum;
}

class BlockWriter implements CorpusSink {
  readonly finished: Int32Array[] = [];
  words = 0;
  sentences = 0;
  unspacedSentences = 0;
  invalidCharacters = 0;
  longestSentence = 0;
  private readonly tokens = new Int32Array(BLOCK_CAPACITY);
  private length = 0;
  private sentenceWords = 0;
  private mark: number = Mark.Sentence;

  constructor(
    private readonly lexicon: Lexicon,
    private readonly tags: Keys,
  ) {}

  beginDocument(tag: string): void {
    this.tags.add(tag);
    if (this.tags.size > MAX_STRINGS) throw new NdError("limit", `a corpus has at most ${MAX_STRINGS} tags`);
    this.mark = Mark.Document - (this.tags.get(tag) as number);
  }

  noteUnspaced(): void {
    this.unspacedSentences++;
  }

  noteSkipped(count: number): void {
    this.invalidCharacters += count;
  }

  word(text: Utf8Buffer, start: number, end: number): void {
    if (this.length === BLOCK_CAPACITY) this.endBlock();
    if (this.sentenceWords++ === 0 || this.length === 0) this.tokens[this.length++] = this.mark;
    this.tokens[this.length++] = this.lexicon.idOf(text, start, end);
    this.words++;
  }

  endSentence(): void {
    this.sentences++;
    this.longestSentence = Math.max(this.longestSentence, this.sentenceWords);
    this.sentenceWords = 0;
    if (this.length >= BLOCK_TOKENS) this.endBlock();
  }

  endBlock(): void {
    if (this.length > 0) this.finished.push(this.tokens.slice(0, this.length));
    this.length = 0;
  }
}

/** A corpus that has been read once and counted. */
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

  /** `breathe` is awaited between the feed's steps with the words so far, and may throw to stop. */
  static async read(feed: Feed, isRereadable: boolean, breathe: Breathe = pauseIfDue): Promise<CountedCorpus> {
    const corpus = new CountedCorpus(feed);
    const writer = new BlockWriter(corpus.lexicon, corpus.tags);
    for await (const block of corpus.write(writer, breathe)) {
      corpus.lexicon.count(block);
      corpus.checksum = checksumOf(block, corpus.checksum);
      corpus.tokens += block.length;
      corpus.kept?.push(block);
      if (isRereadable && corpus.kept && corpus.kept.length > KEPT_BLOCKS) corpus.kept = undefined;
    }
    corpus.words = writer.words;
    corpus.longestSentence = writer.longestSentence;
    corpus.invalidCharacters = writer.invalidCharacters;
    corpus.isListOfWords = writer.unspacedSentences === writer.sentences && writer.words < 1.5 * writer.sentences;
    return corpus;
  }

  /** One epoch's blocks. */
  blocks(): Iterable<Int32Array> | AsyncIterable<Int32Array> {
    return this.kept ?? this.readAgain();
  }

  private async *readAgain(): AsyncIterable<Int32Array> {
    const [words, tags] = [this.lexicon.size, this.tags.size];
    const changed = (): NdError => new NdError("io", "the corpus changed while it was being trained on");
    let checksum = 0;
    for await (const block of this.write(new BlockWriter(this.lexicon, this.tags), pauseIfDue)) {
      // A new word or tag has no row, so it cannot wait for the checksum.
      if (this.lexicon.size > words || this.tags.size > tags) throw changed();
      checksum = checksumOf(block, checksum);
      yield block;
    }
    if (checksum !== this.checksum) throw changed();
  }

  private async *write(writer: BlockWriter, breathe: Breathe): AsyncIterable<Int32Array> {
    for await (const _ of this.feed(writer)) {
      if (writer.finished.length > 0) yield* writer.finished.splice(0);
      if (this.lexicon.isCrowded) await finish(this.lexicon.makeRoom());
      const pause = breathe(writer.words);
      if (pause) await pause;
    }
    writer.endBlock();
    yield* writer.finished;
  }
}
