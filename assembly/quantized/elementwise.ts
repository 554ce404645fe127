// From quantized bytes to quantized bytes, one element at a time.
import { TypeCode } from "../abi/core";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { piecesOf } from "../jobs/walk";
import { forEachRange } from "../jobs/work";
import { multiplyAdd } from "../simd/lanes";
import {
  flipOf,
  loadBytes,
  ROUNDER,
  shiftFor,
  storeBytes,
  toBytes,
  zipHigh,
  zipHighWords,
  zipLow,
  zipLowWords,
} from "./bytes";

/** Elements in an item of work. */
const PIECE: u32 = 1024;

@unmanaged
class Pair {
  count: u32;
  y: usize;
  a: usize;
  b: usize;
  flip: i32;
  /** Unsigned. */
  yZero: i32;
  aZero: i32;
  bZero: i32;
  /** Steps of `y` in a step of each operand. A product has only the first. */
  aFactor: f32;
  bFactor: f32;
}

// @inline
function weighedSum(a: v128, b: v128, aFactors: v128, bFactors: v128, bases: v128): v128 {
  return multiplyAdd<f32>(
    f32x4.convert_i32x4_s(a),
    aFactors,
    multiplyAdd<f32>(f32x4.convert_i32x4_s(b), bFactors, bases),
  );
}

/** The zero points are gathered in one number that is added before the rounding, which is how ONNX Runtime breaks ties. */
function addPieces(context: usize, first: u32, end: u32): void {
  const job = changetype<Pair>(context);
  const flips = i8x16.splat(i8(job.flip));
  const aFactors = f32x4.splat(job.aFactor);
  const bFactors = f32x4.splat(job.bFactor);
  const bases = f32x4.splat(f32(job.yZero) - (job.aFactor * f32(job.aZero) + job.bFactor * f32(job.bZero)));
  const rounder = f32x4.splat(ROUNDER);
  const shift = shiftFor(0);
  const none = i32x4.splat(0);
  const y = job.y;
  const a = job.a;
  const b = job.b;
  for (let at = first * PIECE, stop = min(end * PIECE, job.count); at < stop; at += 16) {
    const aBytes = v128.xor(loadBytes(a + at, stop - at, 0), flips);
    const bBytes = v128.xor(loadBytes(b + at, stop - at, 0), flips);
    let aWords = zipLow(aBytes, none);
    let bWords = zipLow(bBytes, none);
    const p = weighedSum(zipLowWords(aWords, none), zipLowWords(bWords, none), aFactors, bFactors, bases);
    const q = weighedSum(zipHighWords(aWords, none), zipHighWords(bWords, none), aFactors, bFactors, bases);
    aWords = zipHigh(aBytes, none);
    bWords = zipHigh(bBytes, none);
    const r = weighedSum(zipLowWords(aWords, none), zipLowWords(bWords, none), aFactors, bFactors, bases);
    const s = weighedSum(zipHighWords(aWords, none), zipHighWords(bWords, none), aFactors, bFactors, bases);
    storeBytes(y + at, stop - at, v128.xor(toBytes(p, q, r, s, none, rounder, shift), flips));
  }
}

// @inline
function scaledProduct(a: v128, b: v128, factors: v128): v128 {
  return f32x4.mul(f32x4.convert_i32x4_s(i32x4.dot_i16x8_s(a, b)), factors);
}

function multiplyPieces(context: usize, first: u32, end: u32): void {
  const job = changetype<Pair>(context);
  const flips = i8x16.splat(i8(job.flip));
  const factors = f32x4.splat(job.aFactor);
  const aZeros = i16x8.splat(i16(job.aZero));
  const bZeros = i16x8.splat(i16(job.bZero));
  const least = f32x4.splat(-f32(job.yZero));
  const rounder = f32x4.splat(ROUNDER);
  const shift = shiftFor(job.yZero);
  const none = i32x4.splat(0);
  const y = job.y;
  const a = job.a;
  const b = job.b;
  for (let at = first * PIECE, stop = min(end * PIECE, job.count); at < stop; at += 16) {
    const aBytes = v128.xor(loadBytes(a + at, stop - at, 0), flips);
    const bBytes = v128.xor(loadBytes(b + at, stop - at, 0), flips);
    let aWords = i16x8.sub(zipLow(aBytes, none), aZeros);
    let bWords = i16x8.sub(zipLow(bBytes, none), bZeros);
    const p = scaledProduct(zipLowWords(aWords, none), zipLowWords(bWords, none), factors);
    const q = scaledProduct(zipHighWords(aWords, none), zipHighWords(bWords, none), factors);
    aWords = i16x8.sub(zipHigh(aBytes, none), aZeros);
    bWords = i16x8.sub(zipHigh(bBytes, none), bZeros);
    const r = scaledProduct(zipLowWords(aWords, none), zipLowWords(bWords, none), factors);
    const s = scaledProduct(zipHighWords(aWords, none), zipHighWords(bWords, none), factors);
    storeBytes(y + at, stop - at, v128.xor(toBytes(p, q, r, s, least, rounder, shift), flips));
  }
}

/** The sum or the product of `count` elements, at least one, of `a` and of `b`. All three arrays have one `type`. */
export function combineBytes(
  isProduct: i32,
  count: u32,
  type: TypeCode,
  y: usize,
  yScale: f32,
  yZero: i32,
  a: usize,
  aScale: f32,
  aZero: i32,
  b: usize,
  bScale: f32,
  bZero: i32,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Pair>();
  job.count = count;
  job.y = y;
  job.a = a;
  job.b = b;
  job.flip = flipOf(type);
  job.yZero = yZero + job.flip;
  job.aZero = aZero + job.flip;
  job.bZero = bZero + job.flip;
  job.aFactor = (isProduct ? aScale * bScale : aScale) / yScale;
  job.bFactor = bScale / yScale;
  forEachRange(isProduct ? multiplyPieces : addPieces, changetype<usize>(job), piecesOf(count, PIECE), 8 * PIECE);
  releaseScratch(mark);
}

@unmanaged
class Lookup {
  /** Of a run. */
  count: u32;
  y: usize;
  pitch: usize;
  x: usize;
  table: usize;
}

function lookUpRun(y: usize, x: usize, stop: u32, table: usize): void {
  let at: u32 = 0;
  for (; at + 8 <= stop; at += 8) {
    const from = x + at;
    const to = y + at;
    store<u8>(to, load<u8>(table + load<u8>(from)));
    store<u8>(to, load<u8>(table + load<u8>(from, 1)), 1);
    store<u8>(to, load<u8>(table + load<u8>(from, 2)), 2);
    store<u8>(to, load<u8>(table + load<u8>(from, 3)), 3);
    store<u8>(to, load<u8>(table + load<u8>(from, 4)), 4);
    store<u8>(to, load<u8>(table + load<u8>(from, 5)), 5);
    store<u8>(to, load<u8>(table + load<u8>(from, 6)), 6);
    store<u8>(to, load<u8>(table + load<u8>(from, 7)), 7);
  }
  for (; at < stop; at++) store<u8>(y + at, load<u8>(table + load<u8>(x + at)));
}

function lookUpPieces(context: usize, first: u32, end: u32): void {
  const job = changetype<Lookup>(context);
  const along = piecesOf(job.count, PIECE);
  for (let piece = first; piece < end; piece++) {
    const run = piece / along;
    const start = (piece % along) * PIECE;
    lookUpRun(
      job.y + run * job.pitch + start,
      job.x + run * job.count + start,
      min(PIECE, job.count - start),
      job.table,
    );
  }
}

/**
 * Replaces each byte of `runs` runs of `count`, at least one of each, by the entry of a `table` of 256 that its bits
 * number. The runs of `y` are `pitch` bytes apart.
 */
export function lookUpBytes(runs: u32, count: u32, y: usize, pitch: usize, x: usize, table: usize): void {
  const mark = scratchMark();
  const job = scratchRecord<Lookup>();
  job.count = count;
  job.y = y;
  job.pitch = pitch;
  job.x = x;
  job.table = table;
  forEachRange(lookUpPieces, changetype<usize>(job), runs * piecesOf(count, PIECE), 10 * min(count, PIECE));
  releaseScratch(mark);
}
