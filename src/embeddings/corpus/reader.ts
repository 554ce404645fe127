// One pass over a corpus: the host fills batches of text, and the kernels turn them into blocks of word ids.

import { BLOCK_TOKENS, ByteKind, Control, WriterField } from "../../../assembly/abi/text.js";
import { Mark } from "../../../assembly/abi/training.js";
import { NdError } from "../../errors.js";
import { MAX_STRINGS } from "../../io/limits.js";
import type { Reading } from "../../io/reading.js";
import { engine } from "../../runtime/runtime.js";
import type { Keys } from "../keys.js";
import { type Needs, TextBatch } from "./batch.js";
import { LinearBuffer } from "./buffer.js";
import { Dictionary, textKernels } from "./dictionary.js";
import type { Lexicon } from "./lexicon.js";
import type { CorpusSink, Feed } from "./sentences.js";
import { isBreak, type LineEnds } from "./text.js";
import type { Utf8Buffer } from "./utf8.js";

/** Every word of the first batches is new, and new words are added by one thread. So batches start small. */
const FIRST_BATCH_BYTES = 1 << 16;
const BATCH_BYTES_PER_THREAD = 3 << 17;
const MOST_BATCH_BYTES = 1 << 22;
/** Beyond this the known runs are forgotten. The common ones are back within a batch or two. */
const MOST_RUN_BYTES = 1 << 25;
/** Of `maxMemory`, for the text of a batch, which takes up to 20 times as much in all, and for the known runs. */
const [BATCH_SHARE, RUNS_SHARE] = [1 / 128, 1 / 16];
/** A feed yields at least this often, so that progress and signals are seen while a batch fills slowly. */
const TURN_MS = 1;

function alphabetOf({ tokenizer, linesAreSentences }: Feed): Uint8Array {
  const alphabet = new Uint8Array(256).fill(ByteKind.Foreign);
  for (let byte = 0; byte < 0x80; byte++) alphabet[byte] = isBreak(byte) ? ByteKind.Space : tokenizer.kindOf(byte);
  if (linesAreSentences) alphabet[0x0a] = alphabet[0x0d] = ByteKind.SentenceEnd;
  alphabet[Control.SentenceEnd] = ByteKind.SentenceEnd;
  alphabet[Control.Token] = ByteKind.Token;
  alphabet[Control.Document] = ByteKind.Document;
  return alphabet;
}

export class BlockReader implements CorpusSink {
  /** In the blocks so far, the unfinished one included. */
  words = 0;
  /** Only those ended by `endSentence`: each item of a list, and not each line of a file. */
  sentences = 0;
  unspacedSentences = 0;
  invalidCharacters = 0;
  private readonly state = new Int32Array(WriterField.Words);
  private readonly writer = new LinearBuffer();
  private readonly blocks = new LinearBuffer();
  private readonly aligned = new LinearBuffer();
  private readonly alphabet = new LinearBuffer();
  /** Holds the block that was last given out. A new array for each would cost more than gathering it does. */
  private copy = new Int32Array(0);
  private runs = new Dictionary();
  private filling = new TextBatch();
  private scanned = new TextBatch();
  private needs: Needs = { tokens: 0, words: 0, wordBytes: 0, runs: 0, runBytes: 0 };
  private batchBytes = FIRST_BATCH_BYTES;
  private nextTurn = 0;

  /** New words and tags are added to `lexicon` and `tags`. */
  constructor(
    private readonly feed: Feed,
    private readonly lexicon: Lexicon,
    private readonly tags: Keys,
    isCounting: boolean,
  ) {
    this.state[WriterField.Start] = this.state[WriterField.End] = 1;
    this.state[WriterField.Mark] = Mark.Sentence;
    this.state[WriterField.IsCounting] = Number(isCounting);
  }

  get checksum(): number {
    return this.state[WriterField.Checksum];
  }

  get longestSentence(): number {
    return this.state[WriterField.LongestSentence];
  }

  /** Whether it is time to `advance`. */
  get isFull(): boolean {
    return this.filling.bytes >= this.batchBytes;
  }

  wantsTurn(): boolean {
    const now = performance.now();
    if (!this.isFull && now < this.nextTurn) return false;
    this.nextTurn = now + TURN_MS;
    return true;
  }

  beginDocument(tag: string): void {
    this.tags.add(tag);
    if (this.tags.size > MAX_STRINGS) throw new NdError("limit", `a corpus has at most ${MAX_STRINGS} tags`);
    this.filling.pending.control(Control.Document, Mark.Document - (this.tags.get(tag) as number));
  }

  noteUnspaced(): void {
    this.unspacedSentences++;
  }

  noteSkipped(count: number): void {
    this.invalidCharacters += count;
  }

  addPart(name: () => string, part: unknown): void {
    const { tokenizer, linesAreSentences } = this.feed;
    if (typeof part !== "string") tokenizer.feedSentence(name, part, this);
    else if (tokenizer.isBuiltIn) this.filling.pending.text(part);
    else tokenizer.feedText(part, this, linesAreSentences);
    this.filling.endPieceIfLong();
  }

  addIfValid(bytes: Uint8Array, refusesReplacement: boolean): LineEnds | undefined {
    return this.filling.addIfValid(bytes, refusesReplacement);
  }

  word(text: Utf8Buffer, start: number, end: number): void {
    this.filling.pending.word(text, start, end);
  }

  endSentence(): void {
    this.sentences++;
    this.filling.pending.endSentence();
  }

  /** Scans the batch that has been filled, and gathers the one before it. Call `takeBlocks` next. */
  *advance(): Reading<void> {
    const { filling, scanned, lexicon, state, feed } = this;
    yield* this.makeRoom();
    if (this.alphabet.address === 0) this.alphabet.load(alphabetOf(feed));
    if (scanned.address === 0) scanned.seal();
    state[WriterField.Blocks] = this.blocks.address;
    state[WriterField.WordCount] = 0;
    textKernels().readBatches(
      this.alphabet.address,
      !feed.tokenizer.options.keepCase,
      lexicon.address,
      this.runs.address,
      this.writer.load(state),
      scanned.address,
      filling.seal(),
    );
    state.set(this.writer.words(0, WriterField.Words));
    this.words += state[WriterField.WordCount];
    lexicon.checkSize();
    this.needs = yield* filling.splitNewRuns(feed.tokenizer);
    scanned.clear();
    [this.filling, this.scanned] = [scanned, filling];
    const { pool, machine } = engine();
    const most = Math.min(pool.threads * BATCH_BYTES_PER_THREAD, MOST_BATCH_BYTES, machine.maxMemory * BATCH_SHARE);
    this.batchBytes = Math.min(2 * this.batchBytes, most);
  }

  /** The finished blocks, each of which lasts until the next is asked for. */
  *takeBlocks(): Iterable<Int32Array> {
    const { [WriterField.Start]: start, [WriterField.End]: end } = this.state;
    if (start === 1) return;
    for (let at = 1; at < start; ) {
      const [length] = this.blocks.words(at - 1, 1);
      yield this.copyOut(at, length);
      at += length + 1;
    }
    const { address } = this.blocks;
    engine().kernels.moveBytes(address + 4, address + 4 * start, 4 * (end - start));
    this.state[WriterField.Start] = 1;
    this.state[WriterField.End] = 1 + end - start;
  }

  /** The unfinished block, if it has any tokens. Two steps of `advance` gather all that has been sent. */
  *takeRest(): Iterable<Int32Array> {
    const length = this.state[WriterField.End] - 1;
    if (length > 0) yield this.copyOut(1, length);
  }

  [Symbol.dispose](): void {
    const { writer, blocks, aligned, alphabet, runs, filling, scanned } = this;
    for (const part of [writer, blocks, aligned, alphabet, runs, filling, scanned]) part[Symbol.dispose]();
  }

  private *makeRoom(): Reading<void> {
    const { tokens, words, wordBytes, runs, runBytes } = this.needs;
    if (this.runs.bytes > Math.min(MOST_RUN_BYTES, engine().machine.maxMemory * RUNS_SHARE)) {
      this.runs[Symbol.dispose]();
      this.runs = new Dictionary();
    }
    yield* this.runs.reserve(runs, runBytes);
    yield* this.lexicon.reserve(words, wordBytes);
    // A sentence's mark takes the place of the end before it. A block adds its length, and may add a mark.
    const held = this.state[WriterField.End];
    const length = held + tokens + 1 + 2 * Math.ceil((held + tokens + 1) / BLOCK_TOKENS);
    this.blocks.reserve(4 * length, this.blocks.address === 0 ? 0 : 4 * held);
  }

  /** A copy, since growth may detach a view of linear memory. */
  private copyOut(start: number, length: number): Int32Array {
    if (length > this.copy.length) this.copy = new Int32Array(length);
    // V8 copies from shared memory a byte at a time, unless both sides are aligned alike.
    engine().kernels.moveBytes(this.aligned.reserve(4 * length), this.blocks.address + 4 * start, 4 * length);
    this.copy.set(this.aligned.words(0, length));
    return this.copy.subarray(0, length);
  }
}
