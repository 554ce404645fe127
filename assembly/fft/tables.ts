// All that a transform works out from its length alone. Tables hold no address, so they can be kept and copied.
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { convolveWithChirp, fillChirp, paddedLengthOf } from "./bluestein";
import { twiddleBytes } from "./complex";
import { countUntanglers, fillUntanglers } from "./real";
import { countTwiddles, fillTwiddles, isSmooth, runPasses } from "./stockham";
import { Tile } from "./tile";

/** The header, which twiddles follow: the passes' first, and the others from the indices that it gives. */
@unmanaged
export class Tables {
  /** The length of the complex transform, which for a real signal of even length is half of that. */
  points: u32;
  /** The length of the passes: more than `points` for Bluestein's algorithm, and otherwise the same. */
  padded: u32;
  chirp: u32;
  filter: u32;
  untanglers: u32;
  count: u32;

  @inline twiddle<T>(index: u32): usize {
    return changetype<usize>(this) + offsetof<Tables>() + index * twiddleBytes<T>();
  }
}

function layOut(tables: Tables, length: u32, isReal: bool): void {
  const isPaired = isReal && length % 2 === 0;
  const points = isPaired ? length / 2 : length;
  const hasChirp = !isSmooth(points);
  tables.points = points;
  tables.padded = hasChirp ? paddedLengthOf(points) : points;
  tables.chirp = countTwiddles(tables.padded);
  tables.filter = tables.chirp + (hasChirp ? points : 0);
  tables.untanglers = tables.filter + (hasChirp ? tables.padded : 0);
  tables.count = tables.untanglers + (isPaired ? countUntanglers(points) : 0);
}

/** `length` is from 1 to 2^28. `isReal` says that the input or the output is a real signal. */
export function tableBytes(length: u32, isReal: bool, isDouble: bool): f64 {
  const mark = scratchMark();
  const tables = scratchRecord<Tables>();
  layOut(tables, length, isReal);
  const bytes = f64(offsetof<Tables>()) + f64(tables.count) * f64(isDouble ? twiddleBytes<f64>() : twiddleBytes<f32>());
  releaseScratch(mark);
  return bytes;
}

function fill<T>(tables: Tables): void {
  const points = tables.points;
  const twiddles = tables.twiddle<T>(0);
  fillTwiddles<T>(tables.padded, twiddles);
  if (tables.padded > points)
    fillChirp<T>(points, tables.padded, twiddles, tables.twiddle<T>(tables.chirp), tables.twiddle<T>(tables.filter));
  if (tables.count > tables.untanglers) fillUntanglers<T>(points, tables.twiddle<T>(tables.untanglers));
}

/** Writes the `tableBytes` of the same arguments at `address`. */
export function fillTables(length: u32, isReal: bool, isDouble: bool, address: usize): void {
  const mark = scratchMark();
  const tables = changetype<Tables>(address);
  layOut(tables, length, isReal);
  if (isDouble) fill<f64>(tables);
  else fill<f32>(tables);
  releaseScratch(mark);
}

/** Replaces the first `points` of the tile's `padded` rows with their forward transform. */
export function transformTile<T>(tile: Tile, tables: Tables): void {
  const points = tables.points;
  const padded = tables.padded;
  const twiddles = tables.twiddle<T>(0);
  if (padded === points) runPasses<T>(tile, points, twiddles);
  else
    convolveWithChirp<T>(
      tile,
      points,
      padded,
      twiddles,
      tables.twiddle<T>(tables.chirp),
      tables.twiddle<T>(tables.filter),
    );
}
