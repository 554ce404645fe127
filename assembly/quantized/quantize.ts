// Quantization of float32 to bytes.
import { TypeCode } from "../abi/core";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { forEachRange } from "../jobs/work";
import { flipOf, ROUNDER, shiftFor, toBytes } from "./bytes";

/** Elements in an item of work. */
const PIECE: u32 = 4096;

@unmanaged
class Quantizing {
  /** Of a run. */
  count: u32;
  y: usize;
  x: usize;
  /** Of the scales and the zero points, which the runs take in turn. */
  period: u32;
  scales: usize;
  zeros: usize;
  flip: i32;
  /** For each piece, a vector whose first two lanes are its least value and its negated greatest. */
  ranges: usize;
}

/** The range always holds zero. NaN is passed over. */
function rangeOf(from: usize, bytes: usize): v128 {
  let low = f32x4.splat(0);
  let high = low;
  let at: usize = 0;
  // Four chains that do not wait for each other.
  let otherLow = low;
  let otherHigh = low;
  for (; at + 32 <= bytes; at += 32) {
    const first = v128.load(from + at);
    const second = v128.load(from + at, 16);
    low = f32x4.pmin(low, first);
    high = f32x4.pmax(high, first);
    otherLow = f32x4.pmin(otherLow, second);
    otherHigh = f32x4.pmax(otherHigh, second);
  }
  low = f32x4.pmin(low, otherLow);
  high = f32x4.pmax(high, otherHigh);
  for (; at < bytes; at += 4) {
    low = f32x4.pmin(low, v128.load32_splat(from + at));
    high = f32x4.pmax(high, v128.load32_splat(from + at));
  }
  high = f32x4.neg(high);
  const halves = f32x4.pmin(v128.shuffle<u32>(low, high, 0, 4, 1, 5), v128.shuffle<u32>(low, high, 2, 6, 3, 7));
  return f32x4.pmin(halves, v128.shuffle<u64>(halves, halves, 1, 1));
}

function measurePieces(context: usize, first: u32, end: u32): void {
  const job = changetype<Quantizing>(context);
  for (let piece = first; piece < end; piece++) {
    const start = piece * PIECE;
    v128.store(job.ranges + piece * 16, rangeOf(job.x + start * 4, min(PIECE, job.count - start) * 4));
  }
}

/** `zero` is unsigned. */
function quantizeRun(to: usize, from: usize, left: u32, scale: f32, zero: i32, flip: i32): void {
  const flips = i8x16.splat(i8(flip));
  const scales = f32x4.splat(scale);
  const least = f32x4.splat(-f32(zero));
  const rounder = f32x4.splat(ROUNDER);
  const shift = shiftFor(zero);
  for (; left >= 16; left -= 16, from += 64, to += 16) {
    const a = f32x4.div(v128.load(from), scales);
    const b = f32x4.div(v128.load(from, 16), scales);
    const c = f32x4.div(v128.load(from, 32), scales);
    const d = f32x4.div(v128.load(from, 48), scales);
    v128.store(to, v128.xor(toBytes(a, b, c, d, least, rounder, shift), flips));
  }
  for (; left > 0; left--, from += 4, to++) {
    const a = f32x4.div(v128.load32_splat(from), scales);
    v128.store8_lane(to, v128.xor(toBytes(a, a, a, a, least, rounder, shift), flips), 0);
  }
}

function quantizePieces(context: usize, first: u32, end: u32): void {
  const job = changetype<Quantizing>(context);
  const along = piecesOf(job.count, PIECE);
  for (let piece = first; piece < end; piece++) {
    const run = piece / along;
    const start = (piece % along) * PIECE;
    const at = run * job.count + start;
    const scale = load<f32>(job.scales + (run % job.period) * 4);
    const zero = i32(load<u8>(job.zeros + (run % job.period))) ^ job.flip;
    quantizeRun(job.y + at, job.x + at * 4, min(PIECE, job.count - start), scale, zero, job.flip);
  }
}

/**
 * Writes `runs` runs of `count` bytes to `y`: the nearest step of a scale to each of `x`, plus a zero point of `type`.
 * The runs take `period` float32 `scales` and `zeros` in turn. NaN becomes the least.
 */
export function quantizeBy(
  runs: u32,
  count: u32,
  period: u32,
  type: TypeCode,
  y: usize,
  x: usize,
  scales: usize,
  zeros: usize,
): void {
  if (count === 0) return;
  const mark = scratchMark();
  const job = scratchRecord<Quantizing>();
  job.count = count;
  job.y = y;
  job.x = x;
  job.period = period;
  job.scales = scales;
  job.zeros = zeros;
  job.flip = flipOf(type);
  forEachRange(quantizePieces, changetype<usize>(job), runs * piecesOf(count, PIECE), 8 * min(count, PIECE));
  releaseScratch(mark);
}

/**
 * Writes `count` bytes to `y`, and the float32 scale and the uint8 zero point that map them back to `x`. The range
 * always holds zero; if that is all, the scale is 1. NaN becomes 0.
 */
export function quantize(count: u32, y: usize, x: usize, scaleAt: usize, zeroAt: usize): void {
  const mark = scratchMark();
  const job = scratchRecord<Quantizing>();
  const pieces = count ? piecesOf(count, PIECE) : 0;
  job.count = count;
  job.x = x;
  job.ranges = scratch(pieces * 16);
  if (pieces > 0) forEachRange(measurePieces, changetype<usize>(job), pieces, 4 * PIECE);
  let range = f32x4.splat(0);
  for (let piece: u32 = 0; piece < pieces; piece++) range = f32x4.pmin(range, v128.load(job.ranges + piece * 16));
  releaseScratch(mark);
  const least = f32x4.extract_lane(range, 0);
  const span = -f32x4.extract_lane(range, 1) - least;
  const scale: f32 = span === 0 ? 1 : span / 255;
  const zero = u32(nearest(min<f32>(-least / scale, 255)));
  store<f32>(scaleAt, scale);
  store<u8>(zeroAt, zero);
  quantizeBy(1, count, 1, TypeCode.Uint8, y, x, scaleAt, zeroAt);
}
