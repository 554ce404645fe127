// Runs a packed batch, whose layout is in abi/batch.ts.
import { Aggregate, Header, Mode } from "../abi/batch";
import { TypeCode } from "../abi/core";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk, showProgress, threadCount } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { isShortDot, runAxpy, runDot, runGemm, runShortDot } from "./linear";
import { Op } from "./op";
import { runStepOp } from "./step-ops";

/** Enough chunks for a thread that falls behind to be relieved, and few enough to claim cheaply. */
const CHUNKS_PER_THREAD: u32 = 8;
/** A claim costs as much as several dots. */
const DOT_CHUNKS_PER_THREAD: u32 = 2;

@unmanaged
class Job {
  block: usize;
  kind: i32;
  type: i32;
  count: u32;
  opsPerChunk: u32;
  keys: u32;
  firstKey: u32;
  learningRate: f64;
}

function runOps<T>(job: Job, first: u32, end: u32, step: u32, key: u32): void {
  const mark = scratchMark();
  const kind = job.kind;
  for (let index = first; index < end; index += step) {
    const op = changetype<Op>(job.block + index * Header.Words * 4);
    if (kind === Aggregate.Dot && isShortDot<T>(op, job.type)) {
      // It takes no scratch and no time to speak of, so it is spared the two calls into the core below.
      runShortDot<T>(op);
      continue;
    }
    if (kind === Aggregate.Dot) runDot<T>(op, job.type);
    else if (kind === Aggregate.Axpy) runAxpy<T>(op, job.type);
    else if (kind === Aggregate.Gemm) runGemm<T>(op, job.type);
    else runStepOp<T>(op, kind, job.type, key, Number.isNaN(job.learningRate) ? op.real<T>(0) : <T>job.learningRate);
    if (scratchMark() !== mark) releaseScratch(mark);
    showProgress();
  }
}

function runOpsOfType(job: Job, first: u32, end: u32, step: u32, key: u32): void {
  if (job.type === TypeCode.Float64) runOps<f64>(job, first, end, step, key);
  else runOps<f32>(job, first, end, step, key);
}

function runRange(context: usize, chunk: u32): void {
  const job = changetype<Job>(context);
  runOpsOfType(job, chunk * job.opsPerChunk, min((chunk + 1) * job.opsPerChunk, job.count), 1, job.firstKey);
}

function runKey(context: usize, chunk: u32): void {
  const job = changetype<Job>(context);
  runOpsOfType(job, chunk, job.count, job.keys, (job.firstKey + chunk) % job.keys);
}

/**
 * Runs `count` ops, at least one, of one `Aggregate` and `TypeCode`. `spread` says whether they are worth waking
 * threads for. Where an argument has a proxy, op `i` writes as key `(firstKey + i) % keys` in averaged mode, and as
 * `firstKey` in serial mode; the collapse is the caller's. `learningRate` replaces that of each step, unless it is NaN.
 */
export function runBatch(
  block: usize,
  kind: i32,
  type: i32,
  count: u32,
  mode: i32,
  spread: bool,
  keys: u32,
  firstKey: u32,
  learningRate: f64,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Job>();
  job.block = block;
  job.kind = kind;
  job.type = type;
  job.count = count;
  job.keys = keys;
  job.firstKey = firstKey;
  job.learningRate = learningRate;
  const chunks = threadCount() * (kind === Aggregate.Dot ? DOT_CHUNKS_PER_THREAD : CHUNKS_PER_THREAD);
  job.opsPerChunk = mode === Mode.Parallel && spread ? piecesOf(count, chunks) : count;
  if (mode === Mode.Averaged) forEachChunk(runKey, changetype<usize>(job), min(keys, count), spread);
  else forEachChunk(runRange, changetype<usize>(job), piecesOf(count, job.opsPerChunk), spread);
  releaseScratch(mark);
}
