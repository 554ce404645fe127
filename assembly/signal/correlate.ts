// The direct correlation of two vectors. Nothing is padded: a zero times an infinite tap would be NaN.
import { TypeCode } from "../abi/core";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, showProgress } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { relaxedMultiplyAdd } from "../simd/lanes";

/** Eight vectors of results are summed together, which hides the latency of an addition. */
const TILE_BYTES: i32 = 128;
/** Products are summed in runs of this many, so that rounding errors grow slowly. */
const RUN: i32 = 512;
const PRODUCTS_IN_A_CHUNK: i32 = 65536;

@unmanaged
class Correlation {
  type: i32;
  to: usize;
  count: i32;
  first: i32;
  signal: usize;
  length: i32;
  taps: usize;
  tapCount: i32;
  /** Results in a chunk: whole tiles. */
  piece: i32;
}

/** The share of taps `from` up to `end` in the result whose first tap lies at `place`, but for those off the signal. */
function partialSum<T>(job: Correlation, place: i32, from: i32, end: i32): T {
  const lanes = 16 / sizeof<T>();
  const signal = job.signal + place * sizeof<T>();
  const taps = job.taps;
  const last = min(end, job.length - place);
  let tap = max(from, -place);
  let total = <T>0;
  while (tap + lanes <= last) {
    let sums = v128.splat<T>(<T>0);
    for (const stop = min(tap + RUN, last); tap + lanes <= stop; tap += lanes) {
      sums = relaxedMultiplyAdd<T>(v128.load(signal + tap * sizeof<T>()), v128.load(taps + tap * sizeof<T>()), sums);
    }
    if (sizeof<T>() === 4) sums = v128.add<T>(sums, v128.shuffle<u64>(sums, sums, 1, 1));
    total += v128.extract_lane<T>(sums, 0) + v128.extract_lane<T>(sums, 1);
  }
  for (; tap < last; tap++) total += load<T>(signal + tap * sizeof<T>()) * load<T>(taps + tap * sizeof<T>());
  return total;
}

// @inline
function put<T>(to: usize, sums: v128, adds: bool): void {
  v128.store(to, adds ? v128.add<T>(v128.load(to), sums) : sums);
}

/** Stores, or adds to, a tile of results. Each of the `count` taps meets the signal for all of them. */
// @inline
function sumTile<T>(to: usize, signal: usize, taps: usize, count: i32, adds: bool): void {
  let sums0 = v128.splat<T>(<T>0);
  let sums1 = sums0;
  let sums2 = sums0;
  let sums3 = sums0;
  let sums4 = sums0;
  let sums5 = sums0;
  let sums6 = sums0;
  let sums7 = sums0;
  for (const end = taps + count * sizeof<T>(); taps < end; taps += sizeof<T>(), signal += sizeof<T>()) {
    const tap = v128.load_splat<T>(taps);
    sums0 = relaxedMultiplyAdd<T>(v128.load(signal), tap, sums0);
    sums1 = relaxedMultiplyAdd<T>(v128.load(signal, 16), tap, sums1);
    sums2 = relaxedMultiplyAdd<T>(v128.load(signal, 32), tap, sums2);
    sums3 = relaxedMultiplyAdd<T>(v128.load(signal, 48), tap, sums3);
    sums4 = relaxedMultiplyAdd<T>(v128.load(signal, 64), tap, sums4);
    sums5 = relaxedMultiplyAdd<T>(v128.load(signal, 80), tap, sums5);
    sums6 = relaxedMultiplyAdd<T>(v128.load(signal, 96), tap, sums6);
    sums7 = relaxedMultiplyAdd<T>(v128.load(signal, 112), tap, sums7);
  }
  put<T>(to, sums0, adds);
  put<T>(to + 16, sums1, adds);
  put<T>(to + 32, sums2, adds);
  put<T>(to + 48, sums3, adds);
  put<T>(to + 64, sums4, adds);
  put<T>(to + 80, sums5, adds);
  put<T>(to + 96, sums6, adds);
  put<T>(to + 112, sums7, adds);
}

function correlatePiece<T>(job: Correlation, chunk: i32): void {
  const tile = TILE_BYTES / sizeof<T>();
  const end = min(job.count, (chunk + 1) * job.piece);
  for (let index = chunk * job.piece; index < end; index += tile) {
    const to = job.to + index * sizeof<T>();
    const place = job.first + index;
    // The taps that meet the signal for every result of the tile. The others are added a result at a time.
    const low = max(0, -place);
    const high = index + tile > end ? low : max(low, min(job.tapCount, job.length - place - tile + 1));
    for (let tap = low; tap < high; tap += RUN) {
      const signal = job.signal + (place + tap) * sizeof<T>();
      sumTile<T>(to, signal, job.taps + tap * sizeof<T>(), min(RUN, high - tap), tap > low);
    }
    if (high - low === job.tapCount) continue;
    for (let lane = 0; lane < min(tile, end - index); lane++) {
      const at = to + lane * sizeof<T>();
      const rest = partialSum<T>(job, place + lane, 0, low) + partialSum<T>(job, place + lane, high, job.tapCount);
      store<T>(at, high > low ? load<T>(at) + rest : rest);
    }
    showProgress();
  }
}

function correlateChunk(context: usize, chunk: u32): void {
  const job = changetype<Correlation>(context);
  if (job.type === TypeCode.Float64) correlatePiece<f64>(job, chunk);
  else if (job.type === TypeCode.Float32) correlatePiece<f32>(job, chunk);
  else if (job.type === TypeCode.Int64) correlatePiece<i64>(job, chunk);
  else correlatePiece<i32>(job, chunk);
}

/**
 * `to[i] = Σ signal[first + i + j] * taps[j]`, over the `j` for which that place is in the signal. The three are packed
 * and not empty, `to` is apart from the others, and `type` is float64, float32, int64 or int32. Integers wrap.
 */
export function correlate(
  type: i32,
  to: usize,
  count: i32,
  first: i32,
  signal: usize,
  length: i32,
  taps: usize,
  tapCount: i32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Correlation>();
  job.type = type;
  job.to = to;
  job.count = count;
  job.first = first;
  job.signal = signal;
  job.length = length;
  job.taps = taps;
  job.tapCount = tapCount;
  job.piece = (PRODUCTS_IN_A_CHUNK / min(length, tapCount) + 32) & ~31;
  const chunks = piecesOf(count, job.piece);
  forEachChunk(correlateChunk, changetype<usize>(job), chunks, chunks > 2);
  releaseScratch(mark);
}
