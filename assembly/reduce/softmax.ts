// Softmax of packed rows, each finished while it is in the cache.
import { TypeCode } from "../abi/core";
import { Fold } from "../abi/reduce";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { floatTypeOf } from "../simd/types";
import { Block, foldBlock } from "./block";
import { exponentiate, scaleLines, subtractFromLines } from "./lines";
import { startTotals, takeLogarithms } from "./totals";

const CHUNK_ELEMENTS: u32 = 2048;
const SPREAD_FROM_ELEMENTS: u32 = 32768;

@unmanaged
class Softmax {
  logarithmic: bool;
  type: i32;
  to: usize;
  from: usize;
  rows: u32;
  rowsPerChunk: u32;
  length: u32;
}

function foldRows<T>(fold: Fold, block: Block): void {
  startTotals(fold, floatTypeOf<T>(), block.totals, block.lines * sizeof<T>());
  foldBlock(fold, floatTypeOf<T>(), block);
}

function softmaxAs<T>(job: Softmax, firstRow: u32, rows: u32): void {
  const block = scratchRecord<Block>();
  block.totals = scratch(rows * sizeof<T>());
  block.lines = rows;
  block.length = job.length;
  block.along = true;
  block.pitch = job.length * sizeof<T>();
  const bytes: usize = rows * block.pitch;
  const to = job.to + firstRow * block.pitch;
  const powers = scratch(bytes);
  const shifted = job.logarithmic ? scratch(bytes) : powers;

  block.from = job.from + firstRow * block.pitch;
  foldRows<T>(Fold.Max, block);
  subtractFromLines<T>(block, block.totals, shifted);
  exponentiate<T>(block, powers, shifted);
  foldRows<T>(Fold.Sum, block);
  block.from = shifted;
  if (job.logarithmic) {
    takeLogarithms<T>(block.totals, rows * sizeof<T>());
    subtractFromLines<T>(block, block.totals, to);
    return;
  }
  for (let at = block.totals; at < block.totals + rows * sizeof<T>(); at += 16) {
    v128.store(at, v128.div<T>(v128.splat<T>(1), v128.load(at)));
  }
  scaleLines<T>(block, block.totals, to);
}

function softmaxChunk(context: usize, chunk: u32): void {
  const job = changetype<Softmax>(context);
  const rows = job.rowsPerChunk;
  if (job.type === TypeCode.Float64) softmaxAs<f64>(job, chunk * rows, min(rows, job.rows - chunk * rows));
  else softmaxAs<f32>(job, chunk * rows, min(rows, job.rows - chunk * rows));
}

/** For float32 and float64 rows of at most `SOFTMAX_ROW_BYTES`. The arrays have elements, and are apart. */
export function softmaxRows(logarithmic: bool, type: i32, to: usize, from: usize, rows: u32, length: u32): void {
  const mark = scratchMark();
  const job = scratchRecord<Softmax>();
  job.logarithmic = logarithmic;
  job.type = type;
  job.to = to;
  job.from = from;
  job.rows = rows;
  job.length = length;
  job.rowsPerChunk = max<u32>(CHUNK_ELEMENTS / length, 1);
  const chunks = piecesOf(rows, job.rowsPerChunk);
  forEachChunk(softmaxChunk, changetype<usize>(job), chunks, rows * length >= SPREAD_FROM_ELEMENTS);
  releaseScratch(mark);
}
