// The sum of a token's embeddings.
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../jobs/work";
import { loadUpTo, storeUpTo } from "../simd/access";

@unmanaged
class Embedding {
  tokens: u32;
  rowBytes: usize;
  y: usize;
  positions: usize;
  words: usize;
  wordCount: i32;
  wordIds: usize;
  segments: usize;
  segmentCount: i32;
  segmentIds: usize;
}

// @inline
function rowOf(table: usize, count: i32, ids: usize, token: u32, rowBytes: usize): usize {
  const id = load<i32>(ids + token * 4);
  return table + usize(id < 0 ? id + count : id) * rowBytes;
}

function sumRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Embedding>(context);
  const bytes = job.rowBytes;
  for (let token = first; token < end; token++) {
    const y = job.y + token * bytes;
    const position = job.positions + (token % job.tokens) * bytes;
    const word = rowOf(job.words, job.wordCount, job.wordIds, token, bytes);
    const segment = rowOf(job.segments, job.segmentCount, job.segmentIds, token, bytes);
    for (let at: usize = 0; at < bytes; at += 16) {
      const left = bytes - at;
      const pair = f32x4.add(loadUpTo<f32>(word + at, left), loadUpTo<f32>(position + at, left));
      storeUpTo<f32>(y + at, left, f32x4.add(pair, loadUpTo<f32>(segment + at, left)));
    }
  }
}

/**
 * Each row of `y`, which is `[batch, tokens, width]` and has elements, is its word's row plus its position's plus its
 * segment's. The ids are int32 and in range, and negative ones count from the end of their table.
 */
export function sumEmbeddings(
  batch: u32,
  tokens: u32,
  width: u32,
  y: usize,
  positions: usize,
  words: usize,
  wordCount: i32,
  wordIds: usize,
  segments: usize,
  segmentCount: i32,
  segmentIds: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Embedding>();
  job.tokens = tokens;
  job.rowBytes = width * 4;
  job.y = y;
  job.positions = positions;
  job.words = words;
  job.wordCount = wordCount;
  job.wordIds = wordIds;
  job.segments = segments;
  job.segmentCount = segmentCount;
  job.segmentIds = segmentIds;
  // The work is that of the normalization which follows, so that the two cut the rows alike.
  forEachRange(sumRange, changetype<usize>(job), batch * tokens, u64(width) * 20);
  releaseScratch(mark);
}
