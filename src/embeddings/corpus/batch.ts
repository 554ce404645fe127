// Text on its way through the kernels. assembly/abi/text.ts has the layout.

import { BatchField, CONTROL_BYTES, Control, LineField, PieceField } from "../../../assembly/abi/text.js";
import { utf8Text } from "../../io/bytes.js";
import type { Reading } from "../../io/reading.js";
import { LinearBuffer } from "./buffer.js";
import { textKernels } from "./dictionary.js";
import type { WordSink } from "./scan.js";
import { isBreak, type LineEnds } from "./text.js";
import type { Tokenizer } from "./tokenize.js";
import type { Utf8Buffer } from "./utf8.js";

/** A piece takes a thread about 30 microseconds. */
const PIECE_BYTES = 1 << 14;
const SPACE = 0x20;
/** The spaces that `checkText` needs around its bytes. */
const [MARGIN_BEFORE, MARGIN_AFTER] = [3, 16];

const encoder = new TextEncoder();

/** Writes text, tokens and marks as a batch holds them. A browser's encoder refuses to write to shared memory. */
export class BatchWriter implements WordSink {
  length = 0;
  words = 0;
  private bytes = new Uint8Array(0);
  private view = new DataView(this.bytes.buffer);

  text(text: string): void {
    this.makeRoom(3 * text.length + 1);
    this.length += encoder.encodeInto(text, this.bytes.subarray(this.length)).written;
    this.bytes[this.length++] = SPACE;
  }

  word(text: Utf8Buffer, start: number, end: number): void {
    this.control(Control.Token, end - start);
    this.makeRoom(end - start);
    const [from, to] = [text.bytes, this.bytes];
    let { length } = this;
    for (let index = start; index < end; index++) to[length++] = from[index];
    this.length = length;
    this.words++;
  }

  endSentence(): void {
    this.makeRoom(1);
    this.bytes[this.length++] = Control.SentenceEnd;
  }

  control(control: Control, operand: number): void {
    this.makeRoom(CONTROL_BYTES);
    this.bytes[this.length] = control;
    this.view.setInt32(this.length + 1, operand, true);
    this.length += CONTROL_BYTES;
  }

  /** What has been written, which lasts until the next write. */
  take(): Uint8Array {
    const written = this.bytes.subarray(0, this.length);
    this.length = 0;
    this.words = 0;
    return written;
  }

  private makeRoom(bytes: number): void {
    if (this.length + bytes <= this.bytes.length) return;
    const larger = new Uint8Array(Math.max(this.length + bytes, 2 * this.bytes.length));
    larger.set(this.bytes);
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }
}

/** The most that gathering a batch adds. */
export interface Needs {
  /** Words and ends of sentences. */
  tokens: number;
  words: number;
  wordBytes: number;
  runs: number;
  runBytes: number;
}

/** It is filled, scanned, has its new runs split, is gathered, and is cleared to be filled again. */
export class TextBatch {
  /** Call `endPieceIfLong` after writing to it. */
  readonly pending: BatchWriter = new BatchWriter();
  private readonly text = new LinearBuffer();
  private readonly record = new LinearBuffer();
  /** The entries, and then the new runs. */
  private readonly results = new LinearBuffer();
  private readonly splitRuns = new LinearBuffer();
  /** Where each piece starts, and where the last ends. */
  private cuts = [0];
  private textBytes = 0;

  get bytes(): number {
    return this.textBytes + this.pending.length;
  }

  get address(): number {
    return this.record.address;
  }

  /** Ends a piece here if it is long enough. */
  endPieceIfLong(): void {
    if (this.bytes - (this.cuts.at(-1) as number) >= PIECE_BYTES) this.cuts.push(this.bytes);
  }

  /** Adds bytes that end with a break, and counts their line ends; or adds nothing, unless `checkText` passes them. */
  addIfValid(bytes: Uint8Array, refusesReplacement: boolean): LineEnds | undefined {
    this.flush();
    // V8 copies to shared memory a byte at a time, unless both sides are aligned alike.
    const start = this.textBytes + MARGIN_BEFORE + ((bytes.byteOffset - this.textBytes - MARGIN_BEFORE) & 7);
    const end = start + bytes.length;
    const address = this.text.reserve(end + MARGIN_AFTER, this.textBytes);
    const text = this.text.bytes(0, end + MARGIN_AFTER);
    text.fill(SPACE, this.textBytes, start).fill(SPACE, end).set(bytes, start);
    const lines = this.record.reserve(LineField.Words * 4);
    if (!textKernels().checkText(address + start, bytes.length, refusesReplacement, lines)) return undefined;
    for (let cut = PIECE_BYTES; cut < bytes.length; cut += PIECE_BYTES) {
      while (!isBreak(bytes[cut - 1])) cut++;
      this.cuts.push(start + cut);
    }
    this.textBytes = end;
    this.endPieceIfLong();
    const counts = this.record.words(0, LineField.Words);
    return { lineFeeds: counts[LineField.LineFeeds], returns: counts[LineField.Returns] };
  }

  /** Makes it ready for the kernel, and returns its address. */
  seal(): number {
    this.flush();
    const { cuts, textBytes } = this;
    if (cuts.at(-1) !== textBytes) cuts.push(textBytes);
    const entries = this.results.reserve(5 * textBytes);
    const pieces = cuts.length - 1;
    const length = BatchField.Words + pieces * PieceField.Words;
    this.record.reserve(4 * length);
    const record = this.record.words(0, length).fill(0);
    record[BatchField.Text] = this.text.address;
    record[BatchField.Entries] = entries;
    record[BatchField.NewRuns] = entries + 4 * textBytes;
    record[BatchField.Pieces] = pieces;
    for (let piece = 0, at = BatchField.Words as number; piece < pieces; piece++, at += PieceField.Words) {
      record[at + PieceField.Start] = cuts[piece];
      record[at + PieceField.End] = cuts[piece + 1];
    }
    return this.address;
  }

  /** After the scan, finds the words of the runs that it did not know. */
  *splitNewRuns(tokenizer: Tokenizer): Reading<Needs> {
    const { pending } = this;
    const pieces = this.record.words(BatchField.Words, (this.cuts.length - 1) * PieceField.Words).slice();
    const needs: Needs = { tokens: 0, words: 0, wordBytes: 0, runs: 0, runBytes: 0 };
    for (let at = 0; at < pieces.length; at += PieceField.Words) {
      needs.tokens += pieces[at + PieceField.Entries];
      needs.words += pieces[at + PieceField.NewWords];
      needs.wordBytes += pieces[at + PieceField.NewWordBytes];
      needs.runs += pieces[at + PieceField.NewRuns];
      const length = pieces[at + PieceField.NewRunBytes];
      if (length === 0) continue;
      needs.runBytes += length;
      const runs = utf8Text(this.results.bytes(4 * this.textBytes + pieces[at + PieceField.Start], length).slice());
      for (const part of tokenizer.partsOf(runs)) {
        tokenizer.feedText(part, pending, true);
        yield;
      }
    }
    needs.tokens += pending.words;
    needs.words += pending.words;
    needs.wordBytes += pending.length;
    needs.runBytes += 4 * pending.words;
    const splitRuns = this.splitRuns.load(pending.take());
    this.record.words(0, BatchField.Words)[BatchField.SplitRuns] = splitRuns;
    return needs;
  }

  clear(): void {
    this.cuts = [0];
    this.textBytes = 0;
  }

  [Symbol.dispose](): void {
    for (const buffer of [this.text, this.record, this.results, this.splitRuns]) buffer[Symbol.dispose]();
  }

  private flush(): void {
    const bytes = this.pending.take();
    this.text.reserve(this.textBytes + bytes.length, this.textBytes);
    this.text.bytes(this.textBytes, bytes.length).set(bytes);
    this.textBytes += bytes.length;
  }
}
