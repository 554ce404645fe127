// Runs a task on every matrix of a stack, and reports the first that fails.
import { OUTCOMES, Outcome } from "../abi/linalg";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { countOf, locate } from "../jobs/plan";
import { forEachChunk, threadCount } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";

/** Multiply-adds in a chunk, roughly; a matrix counts for `MATRIX_WORK` more, the cost of handling it at all. */
const CHUNK_WORK: u64 = 32768;
const MATRIX_WORK: u64 = 512;
/** Threads work together on larger matrices: one each would multiply the scratch, and keep a worker silent for long. */
const SHARED_WORK: u64 = 1 << 30;

/** The lanes of `addresses` are those of each operand's matrix. Its scratch is released when it returns. */
export type MatrixTask = (context: usize, addresses: v128) => Outcome;

@unmanaged
class Stack {
  /** The failure at the lowest address so far, or all ones. It comes first because atomics need it aligned. */
  failure: u64;
  task: MatrixTask;
  context: usize;
  plan: usize;
  count: u32;
  perChunk: u32;
}

function recordFailure(job: Stack, failure: u64): void {
  const word = changetype<usize>(job);
  for (let seen = atomic.load<u64>(word); failure < seen; seen = atomic.load<u64>(word)) {
    atomic.cmpxchg<u64>(word, seen, failure);
  }
}

function runChunk(context: usize, chunk: u32): void {
  const job = changetype<Stack>(context);
  const first = chunk * job.perChunk;
  const end = first + min(job.perChunk, job.count - first);
  const mark = scratchMark();
  for (let index = first; index < end; index++) {
    const addresses = locate(job.plan, 0, index);
    const outcome = job.task(job.context, addresses);
    if (outcome !== Outcome.Done) recordFailure(job, u64(u32(i32x4.extract_lane(addresses, 0))) * OUTCOMES + outcome);
    releaseScratch(mark);
  }
}

/**
 * `plan` is over the leading axes of the operands, and `work` counts the multiply-adds for one matrix. Threads share out
 * the matrices, unless they are few or large and the task itself `usesThreads`. Returns zero, or a failure (see
 * `OUTCOMES`), after which the results are unfinished. The caller releases its scratch.
 */
export function forEachMatrix(task: MatrixTask, context: usize, plan: usize, work: u64, usesThreads: bool): f64 {
  const job = scratchRecord<Stack>();
  job.failure = u64.MAX_VALUE;
  job.task = task;
  job.context = context;
  job.plan = plan;
  job.count = countOf(plan, 0);
  job.perChunk = u32(CHUNK_WORK / (work + MATRIX_WORK)) + 1;
  const chunks = piecesOf(job.count, job.perChunk);
  const spread = !usesThreads || (chunks >= threadCount() && work < SHARED_WORK);
  forEachChunk(runChunk, changetype<usize>(job), chunks, spread);
  return job.failure === u64.MAX_VALUE ? 0 : f64(job.failure);
}
