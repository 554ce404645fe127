// Stockham's FFT, for lengths whose prime factors are small. It goes between two buffers, and needs no reordering.
//
// Before a pass the tile holds `s` interleaved transforms of length `radix · groups`, and after it `radix · s` of length
// `groups`. With `ω = exp(-2πi / (radix · groups))`, for each group `p`, term `k` and `q < s`:
//   y[q + s (radix p + k)] = ω^(pk) · Σⱼ x[q + s (p + groups j)] · exp(-2πi jk / radix)
// The lines of a tile are simply the first `s`, so every pass runs along whole vectors.
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { oddButterfly, Radix2, Radix3, Radix4, Radix5, Radix8 } from "./butterflies";
import { twiddleBytes } from "./complex";
import { storeRoot } from "./roots";
import { Tile } from "./tile";

/** A butterfly's cost for each point grows with its radix. Past this prime, Bluestein's algorithm is quicker. */
const LARGEST_RADIX: u32 = 97;
/** A pass over a larger tile than this is cut into chunks, which threads share if they have no lines of their own. */
const CHUNK_BYTES: usize = 1 << 18;
const CHUNK_TWIDDLES: u32 = 4096;

/** The radix of the next pass, or zero if every factor is too large. The last pass has no twiddles, so eights come last. */
function radixOf(length: u32): u32 {
  const twos = ctz(length);
  if (twos % 3 !== 0) return twos === 1 ? 2 : 4;
  const odd = length >> twos;
  if (odd === 1) return 8;
  for (let radix: u32 = 3; radix <= LARGEST_RADIX; radix += 2) if (odd % radix === 0) return radix;
  return 0;
}

// @inline
function needsRoots(radix: u32): bool {
  return radix > 5 && radix !== 8;
}

/** A pass's table has `radix - 1` twiddles for each group but the first, and then the roots that its butterfly needs. */
// @inline
function twiddlesOfPass(radix: u32, groups: u32): u32 {
  return (radix - 1) * (groups - 1) + (needsRoots(radix) ? radix : 0);
}

export function isSmooth(length: u32): bool {
  while (length > 1) {
    const radix = radixOf(length);
    if (radix === 0) return false;
    length /= radix;
  }
  return true;
}

/** How many twiddles the passes of a smooth length have. */
export function countTwiddles(length: u32): u32 {
  let count: u32 = 0;
  while (length > 1) {
    const radix = radixOf(length);
    length /= radix;
    count += twiddlesOfPass(radix, length);
  }
  return count;
}

@unmanaged
class Pass {
  radix: u32;
  groups: u32;
  twiddles: usize;
  /** The bytes in the `s` interleaved transforms' elements at one place. */
  run: usize;
  from: usize;
  to: usize;
  /** What one chunk does: several groups, or a part of one's run. */
  chunkGroups: u32;
  chunkRun: usize;

  @inline twiddlesOf<T>(group: u32): usize {
    return this.twiddles + (group - 1) * (this.radix - 1) * twiddleBytes<T>();
  }

  @inline roots<T>(): usize {
    return this.twiddlesOf<T>(this.groups);
  }
}

function fillChunk<T>(context: usize, chunk: u32): void {
  const pass = changetype<Pass>(context);
  const radix = pass.radix;
  const order = radix * pass.groups;
  const first = max<u32>(chunk * pass.chunkGroups, 1);
  const end = min((chunk + 1) * pass.chunkGroups, pass.groups);
  for (let group = first, at = pass.twiddlesOf<T>(first); group < end; group++) {
    for (let term: u32 = 1; term < radix; term++, at += twiddleBytes<T>()) storeRoot<T>(at, group * term, order);
  }
}

/** Writes the `countTwiddles(length)` twiddles of a smooth length. */
export function fillTwiddles<T>(length: u32, twiddles: usize): void {
  const pass = scratchRecord<Pass>();
  for (; length > 1; length = pass.groups) {
    const radix = radixOf(length);
    pass.radix = radix;
    pass.groups = length / radix;
    pass.twiddles = twiddles;
    pass.chunkGroups = CHUNK_TWIDDLES / radix;
    const chunks = piecesOf(pass.groups, pass.chunkGroups);
    forEachChunk(
      (context: usize, chunk: u32) => fillChunk<T>(context, chunk),
      changetype<usize>(pass),
      chunks,
      chunks > 4,
    );
    for (let power: u32 = 0; needsRoots(radix) && power < radix; power++)
      storeRoot<T>(pass.roots<T>() + power * twiddleBytes<T>(), power, radix);
    twiddles += twiddlesOfPass(radix, pass.groups) * twiddleBytes<T>();
  }
}

/** Does `bytes` of the run, from `offset` on, in each of the groups from `group` up to `end`. */
function sweep<T, Butterfly>(pass: Pass, group: u32, end: u32, offset: usize, bytes: usize): void {
  const butterfly = changetype<Butterfly>(0);
  const run = pass.run;
  const xStep = pass.groups * run;
  const ySkip = pass.radix * run - bytes;
  const wStep = (pass.radix - 1) * twiddleBytes<T>();
  let x = pass.from + group * run + offset;
  let y = pass.to + group * pass.radix * run + offset;
  if (group === 0) {
    for (const stop = x + bytes; x < stop; x += 16, y += 16) butterfly.of<T>(x, xStep, y, run, 0, false);
    x += run - bytes;
    y += ySkip;
    group++;
  }
  let w = pass.twiddlesOf<T>(group);
  const wEnd = pass.twiddlesOf<T>(end);
  if (run === 16) {
    for (; w < wEnd; w += wStep, x += 16, y += ySkip + 16) butterfly.of<T>(x, xStep, y, 16, w, true);
    return;
  }
  for (; w < wEnd; w += wStep, x += run - bytes, y += ySkip) {
    for (const stop = x + bytes; x < stop; x += 16, y += 16) butterfly.of<T>(x, xStep, y, run, w, true);
  }
}

function sweepOdd<T>(pass: Pass, group: u32, end: u32, offset: usize, bytes: usize): void {
  const mark = scratchMark();
  const radix = pass.radix;
  const run = pass.run;
  const roots = pass.roots<T>();
  const pairs = scratch(radix * 16);
  for (; group < end; group++) {
    const w = pass.twiddlesOf<T>(group);
    let x = pass.from + group * run + offset;
    let y = pass.to + group * radix * run + offset;
    for (const stop = x + bytes; x < stop; x += 16, y += 16)
      oddButterfly<T>(radix, roots, pairs, x, pass.groups * run, y, run, w, group > 0);
  }
  releaseScratch(mark);
}

function sweepAny<T>(pass: Pass, group: u32, end: u32, offset: usize, bytes: usize): void {
  const radix = pass.radix;
  if (radix === 8) sweep<T, Radix8>(pass, group, end, offset, bytes);
  else if (radix === 4) sweep<T, Radix4>(pass, group, end, offset, bytes);
  else if (radix === 5) sweep<T, Radix5>(pass, group, end, offset, bytes);
  else if (radix === 3) sweep<T, Radix3>(pass, group, end, offset, bytes);
  else if (radix === 2) sweep<T, Radix2>(pass, group, end, offset, bytes);
  else sweepOdd<T>(pass, group, end, offset, bytes);
}

function sweepChunk<T>(context: usize, chunk: u32): void {
  const pass = changetype<Pass>(context);
  const parts = piecesOf(u32(pass.run), u32(pass.chunkRun));
  const group = (chunk / parts) * pass.chunkGroups;
  const offset = (chunk % parts) * pass.chunkRun;
  sweepAny<T>(pass, group, min(group + pass.chunkGroups, pass.groups), offset, min(pass.chunkRun, pass.run - offset));
}

function sweepInChunks<T>(pass: Pass): void {
  const share = (CHUNK_BYTES / pass.radix) & ~63;
  pass.chunkRun = min(share, pass.run);
  pass.chunkGroups = u32(share / pass.chunkRun);
  const chunks = piecesOf(pass.groups, pass.chunkGroups) * piecesOf(u32(pass.run), u32(pass.chunkRun));
  forEachChunk((context: usize, chunk: u32) => sweepChunk<T>(context, chunk), changetype<usize>(pass), chunks, true);
}

/** Replaces the first `length` rows, a smooth number, with their forward transform. */
export function runPasses<T>(tile: Tile, length: u32, twiddles: usize): void {
  const pass = scratchRecord<Pass>();
  const isLarge = length * tile.rowBytes > 2 * CHUNK_BYTES;
  for (pass.run = tile.rowBytes; length > 1; pass.run *= pass.radix) {
    pass.radix = radixOf(length);
    length /= pass.radix;
    pass.groups = length;
    pass.twiddles = twiddles;
    pass.from = tile.rows;
    pass.to = tile.spare;
    if (isLarge) sweepInChunks<T>(pass);
    else sweepAny<T>(pass, 0, length, 0, pass.run);
    twiddles += twiddlesOfPass(pass.radix, length) * twiddleBytes<T>();
    tile.flip();
  }
}
