// Blocks of tokens: the ids of words, with a `Mark` before each sentence and at each block's start.
import { BLOCK_TOKENS, UNSPLIT_WORDS, WriterField } from "../abi/text";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { Dictionary } from "./dictionary";
import { Fields } from "./fields";
import { SENTENCE_END } from "./scan";

const FULL_BYTES: usize = BLOCK_TOKENS * 4;
const CAPACITY_BYTES: usize = FULL_BYTES + (UNSPLIT_WORDS + 1) * 4;
const CHUNK_TOKENS: u32 = 8192;

/** Checkpoints store this sum, so it cannot change. */
// @inline
function checksumWith(sum: u32, token: i32): u32 {
  return (sum ^ token ^ (sum >> 15)) * 0x01000193;
}

/** Returns the start of the next block. */
// @inline
function endBlock(start: usize, end: usize): usize {
  store<u32>(start - 4, (end - start) / 4);
  return end + 4;
}

/** Adds a scan's entries to a writer's blocks, up to `end` or to one that is deferred, and returns where it stopped. */
export function writeEntries(writer: Fields, words: Dictionary, at: usize, end: usize): usize {
  const blocks: usize = writer.get(WriterField.Blocks);
  const isCounting = writer.get(WriterField.IsCounting) !== 0;
  let start = blocks + writer.get(WriterField.Start) * 4;
  let to = blocks + writer.get(WriterField.End) * 4;
  let sum = writer.get(WriterField.Checksum);
  let sentenceWords = writer.get(WriterField.SentenceWords);
  /** Where a word needs a mark before it. */
  let markPlace = sentenceWords ? start + CAPACITY_BYTES : to;
  const first = at;
  let sentences: u32 = 0;
  for (; at < end; at += 4) {
    const entry = load<i32>(at);
    if (entry >= 0) {
      if (to === markPlace) {
        if (to - start === CAPACITY_BYTES) to = start = endBlock(start, to);
        store<i32>(to, writer.get(WriterField.Mark));
        sum = checksumWith(sum, writer.get(WriterField.Mark));
        to += 4;
        markPlace = start + CAPACITY_BYTES;
      }
      store<i32>(to, entry);
      sum = checksumWith(sum, entry);
      to += 4;
      sentenceWords++;
      if (isCounting) words.count(entry, 1);
    } else {
      if (entry !== SENTENCE_END) break;
      writer.set(WriterField.LongestSentence, max(writer.get(WriterField.LongestSentence), sentenceWords));
      sentenceWords = 0;
      sentences++;
      if (to - start >= FULL_BYTES) to = start = endBlock(start, to);
      markPlace = to;
    }
  }
  writer.set(WriterField.Start, (start - blocks) / 4);
  writer.set(WriterField.End, (to - blocks) / 4);
  writer.set(WriterField.Checksum, sum);
  // It must never wrap to zero, which would start a sentence.
  writer.set(WriterField.SentenceWords, min<u32>(sentenceWords, i32.MAX_VALUE));
  writer.add(WriterField.WordCount, (at - first) / 4 - sentences);
  return at;
}

@unmanaged
class Mapping {
  tokens: usize;
  count: u32;
  rows: usize;
}

function mapChunk(context: usize, chunk: u32): void {
  const job = changetype<Mapping>(context);
  const rows = job.rows;
  const end = job.tokens + min((chunk + 1) * CHUNK_TOKENS, job.count) * 4;
  for (let at = job.tokens + chunk * CHUNK_TOKENS * 4; at < end; at += 4) {
    store<i32>(at, load<i32>(rows + load<i32>(at) * 4));
  }
}

/** Replaces each of `count` tokens, at least one, with the i32 at that index from `rows`. Those of marks lie before it. */
export function mapRows(tokens: usize, count: u32, rows: usize): void {
  const mark = scratchMark();
  const job = scratchRecord<Mapping>();
  job.tokens = tokens;
  job.count = count;
  job.rows = rows;
  forEachChunk(mapChunk, changetype<usize>(job), piecesOf(count, CHUNK_TOKENS), count > 4 * CHUNK_TOKENS);
  releaseScratch(mark);
}
