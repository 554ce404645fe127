// Evenly spaced values.
import { TypeCode } from "../abi/core";
import { copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark } from "../heap/scratch";
import { widthOfType } from "../simd/types";

const BLOCK_LENGTH: usize = 1024;

function fillBlock<T>(block: usize, first: usize, count: usize, start: T, step: T): void {
  for (let index: usize = 0; index < count; index++) store<T>(block + index * 8, start + <T>(first + index) * step);
}

function ramp<T>(type: i32, count: usize, to: usize, start: T, step: T): void {
  const mark = scratchMark();
  const block = scratch(BLOCK_LENGTH * 8);
  const width = widthOfType(type);
  for (let first: usize = 0; first < count; first += BLOCK_LENGTH) {
    const length = min(BLOCK_LENGTH, count - first);
    fillBlock<T>(block, first, length, start, step);
    copyRun(length, type, to + first * width, width, isFloat<T>() ? TypeCode.Float64 : TypeCode.Int64, block, 8);
  }
  releaseScratch(mark);
}

/** Fills a packed run with `start + index * step`, worked out in float64 and cast to `type`. */
export function floatRamp(type: i32, count: usize, to: usize, start: f64, step: f64): void {
  ramp<f64>(type, count, to, start, step);
}

/** As `floatRamp`, in wrapping 64-bit integers. */
export function integerRamp(type: i32, count: usize, to: usize, start: i64, step: i64): void {
  ramp<i64>(type, count, to, start, step);
}
