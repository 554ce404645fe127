// Rotary position embedding.
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../jobs/work";
import { evens, loadUpTo, odds, storeUpTo } from "../simd/access";
import { Heads, headsAt } from "./heads";

@unmanaged
class Rotation {
  heads: u32;
  tokens: u32;
  size: u32;
  pairs: u32;
  isInterleaved: bool;
  y: Heads;
  x: Heads;
  cosines: Heads;
  sines: Heads;
}

function rotateRow(job: Rotation, y: usize, x: usize, cosines: usize, sines: usize): void {
  const half: usize = 4 * job.pairs;
  const isInterleaved = job.isInterleaved;
  for (let at: usize = 0; at < half; at += 16) {
    const left = half - at;
    const cos = loadUpTo<f32>(cosines + at, left);
    const sin = loadUpTo<f32>(sines + at, left);
    if (isInterleaved) {
      const low = loadUpTo<f32>(x + 2 * at, 2 * left);
      const high = left > 8 ? loadUpTo<f32>(x + 2 * at + 16, 2 * left - 16) : low;
      const re = f32x4.sub(f32x4.mul(evens(low, high), cos), f32x4.mul(odds(low, high), sin));
      const im = f32x4.add(f32x4.mul(evens(low, high), sin), f32x4.mul(odds(low, high), cos));
      storeUpTo<f32>(y + 2 * at, 2 * left, v128.shuffle<u32>(re, im, 0, 4, 1, 5));
      if (left > 8) storeUpTo<f32>(y + 2 * at + 16, 2 * left - 16, v128.shuffle<u32>(re, im, 2, 6, 3, 7));
    } else {
      const re = loadUpTo<f32>(x + at, left);
      const im = loadUpTo<f32>(x + half + at, left);
      storeUpTo<f32>(y + at, left, f32x4.sub(f32x4.mul(re, cos), f32x4.mul(im, sin)));
      storeUpTo<f32>(y + half + at, left, f32x4.add(f32x4.mul(re, sin), f32x4.mul(im, cos)));
    }
  }
  if (job.size > 2 * job.pairs) memory.copy(y + 2 * half, x + 2 * half, 4 * job.size - 2 * half);
}

function rotateTokens(context: usize, first: u32, end: u32): void {
  const job = changetype<Rotation>(context);
  for (let index = first; index < end; index++) {
    const batch = index / job.tokens;
    const token = index % job.tokens;
    const cosines = job.cosines.row(batch, 0, token);
    const sines = job.sines.row(batch, 0, token);
    for (let head: u32 = 0; head < job.heads; head++) {
      rotateRow(job, job.y.row(batch, head, token), job.x.row(batch, head, token), cosines, sines);
    }
  }
}

/**
 * Turns the first `pairs` pairs of each row of `x`, and copies the rest. A pair is two neighbours if `isInterleaved`,
 * and otherwise two elements that are `pairs` apart. `y` and `x` are `[batch, heads, tokens, size]`, and `cosines` and
 * `sines` are `[batch, tokens, pairs]`. Each has contiguous rows, and steps in bytes. Only `pairs` may be zero.
 */
export function rotatePairs(
  batch: u32,
  heads: u32,
  tokens: u32,
  size: u32,
  pairs: u32,
  isInterleaved: bool,
  y: usize,
  yBatch: isize,
  yHead: isize,
  yPitch: isize,
  x: usize,
  xBatch: isize,
  xHead: isize,
  xPitch: isize,
  cosines: usize,
  cosineBatch: isize,
  cosinePitch: isize,
  sines: usize,
  sineBatch: isize,
  sinePitch: isize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Rotation>();
  job.heads = heads;
  job.tokens = tokens;
  job.size = size;
  job.pairs = pairs;
  job.isInterleaved = isInterleaved;
  job.y = headsAt(y, yBatch, yHead, yPitch);
  job.x = headsAt(x, xBatch, xHead, xPitch);
  job.cosines = headsAt(cosines, cosineBatch, 0, cosinePitch);
  job.sines = headsAt(sines, sineBatch, 0, sinePitch);
  forEachRange(rotateTokens, changetype<usize>(job), batch * tokens, u64(heads) * size * 8);
  releaseScratch(mark);
}
