// Packed arrays of variates that take rejection or several draws. Each chunk has a stream of its own.
import { TypeCode } from "../abi/core";
import { Distribution } from "../abi/random";
import { copyRun } from "../copy/run";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { widthOfType } from "../simd/types";
import { continuous } from "./continuous";
import { fillBinomial, fillGeometric, fillPoisson } from "./discrete";
import { Stream } from "./stream";

/** In elements. It decides which stream an element has, so a change would change every seed's draws. */
const CHUNK_LENGTH: usize = 2048;
const SPREAD_FROM: usize = 8192;

/** Writes `count` rows of `f64` to `to`, the first of which is row `first` of the result. */
type RowSampler = (context: usize, stream: Stream, to: usize, first: usize, count: usize) => void;

@unmanaged
class Sampling {
  key: u64;
  sample: RowSampler;
  type: i32;
  to: usize;
  rows: usize;
  columns: usize;
  distribution: i32;
  /** The `f64` parameters, as each entry point describes them. */
  parameters: usize;
  /** How many pairs of parameters, or how many factors, there are. */
  sets: usize;

  get chunkRows(): usize {
    return max<usize>(CHUNK_LENGTH / this.columns, 1);
  }
}

function sampleChunk(context: usize, chunk: u32): void {
  const job = changetype<Sampling>(context);
  const first = chunk * job.chunkRows;
  const count = min(job.chunkRows, job.rows - first);
  const length = count * job.columns;
  const values = scratch(length * 8);
  job.sample(context, Stream.open(job.key, chunk), values, first, count);
  const width = widthOfType(job.type);
  copyRun(length, job.type, job.to + first * job.columns * width, width, TypeCode.Float64, values, 8);
}

function run(
  sample: RowSampler,
  key: u64,
  type: i32,
  to: usize,
  rows: usize,
  columns: usize,
  parameters: usize,
  sets: usize,
  distribution: i32 = 0,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Sampling>();
  job.key = key;
  job.sample = sample;
  job.type = type;
  job.to = to;
  job.rows = rows;
  job.columns = columns;
  job.distribution = distribution;
  job.parameters = parameters;
  job.sets = sets;
  const chunks = (rows - 1) / job.chunkRows + 1;
  forEachChunk(sampleChunk, changetype<usize>(job), chunks, rows * columns >= SPREAD_FROM);
  releaseScratch(mark);
}

function sampleScalars(context: usize, stream: Stream, to: usize, first: usize, count: usize): void {
  const job = changetype<Sampling>(context);
  const distribution = job.distribution;
  const runBytes: usize = job.sets === 1 ? count * 8 : 8;
  let set = first % job.sets;
  for (const end = to + count * 8; to < end; to += runBytes) {
    const a = load<f64>(job.parameters + set * 16);
    const b = load<f64>(job.parameters + set * 16, 8);
    const runEnd = to + runBytes;
    if (++set === job.sets) set = 0;
    if (distribution === Distribution.Poisson) fillPoisson(stream, to, runEnd, a);
    else if (distribution === Distribution.Binomial) fillBinomial(stream, to, runEnd, a, b);
    else if (distribution === Distribution.Geometric) fillGeometric(stream, to, runEnd, a);
    else for (let at = to; at < runEnd; at += 8) store<f64>(at, continuous(stream, distribution, a, b));
  }
}

/** One or more variates. The elements take the `sets` pairs of parameters in turn, and then begin again. */
export function randomSample(
  key: u64,
  distribution: i32,
  type: i32,
  count: usize,
  to: usize,
  pairs: usize,
  sets: usize,
): void {
  run(sampleScalars, key, type, to, count, 1, pairs, sets, distribution);
}

function sampleMultinomial(context: usize, stream: Stream, to: usize, _first: usize, count: usize): void {
  const job = changetype<Sampling>(context);
  for (let row: usize = 0; row < count; row++) {
    let left = load<f64>(job.parameters);
    for (let column: usize = 0; column < job.columns; column++, to += 8) {
      if (left > 0) fillBinomial(stream, to, to + 8, left, load<f64>(job.parameters + column * 8, 8));
      else store<f64>(to, 0);
      left -= load<f64>(to);
    }
  }
}

/**
 * One or more rows of int64 counts. The parameters are the number of trials and then, for each column, its probability in a
 * trial that went to no earlier one.
 */
export function randomMultinomial(key: u64, rows: usize, columns: usize, to: usize, parameters: usize): void {
  run(sampleMultinomial, key, TypeCode.Int64, to, rows, columns, parameters, 1);
}

function sampleCorrelated(context: usize, stream: Stream, to: usize, _first: usize, count: usize): void {
  const job = changetype<Sampling>(context);
  const rowBytes = job.columns * 8;
  for (const end = to + count * rowBytes; to < end; to += rowBytes) {
    memory.copy(to, job.parameters, rowBytes);
    for (let factor: usize = 1; factor <= job.sets; factor++) {
      const from = job.parameters + factor * rowBytes;
      const weight = stream.normal();
      const weights = f64x2.splat(weight);
      let at: usize = 0;
      for (; at + 16 <= rowBytes; at += 16) {
        v128.store(to + at, f64x2.add(v128.load(to + at), f64x2.mul(weights, v128.load(from + at))));
      }
      if (at < rowBytes) store<f64>(to + at, load<f64>(to + at) + weight * load<f64>(from + at));
    }
  }
}

/**
 * One or more rows, each a mean plus a normal multiple of each of `rank` factors. The parameters are the mean and then
 * the factors, as packed rows. The matrix product is not used, because it may round differently from host to host.
 */
export function randomCorrelated(
  key: u64,
  type: i32,
  rows: usize,
  columns: usize,
  to: usize,
  parameters: usize,
  rank: usize,
): void {
  run(sampleCorrelated, key, type, to, rows, columns, parameters, rank);
}
