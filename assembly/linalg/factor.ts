// Runs a routine on every matrix of a stack. Threads share out many matrices, or else work together on each.
import { Plan } from "../abi/core";
import { OUTCOMES, Outcome, Routine } from "../abi/linalg";
import { Matrix, matrixAt } from "../blas/matrix";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { countOf, locate, typeOf } from "../jobs/plan";
import { forEachChunk, threadCount } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { cholesky, cofactors, determinant, eigh, qr, solve, svd } from "./routines";

/** Multiply-adds in a chunk, roughly; a matrix counts for at least `MATRIX_WORK`, the cost of handling it at all. */
const CHUNK_WORK: u64 = 32768;
const MATRIX_WORK: u64 = 512;
/** Threads work together on larger matrices: one each would multiply the scratch, and keep a worker silent for long. */
const SHARED_WORK: u64 = 1 << 30;

@unmanaged
class Stack {
  /** The failure at the lowest address so far, or all ones. It comes first because atomics need it aligned. */
  failure: u64;
  routine: Routine;
  m: u32;
  n: u32;
  kept: u32;
  plan: usize;
  /** The operands' row strides, and then their column strides. */
  strides: usize;
  count: u32;
  perChunk: u32;
}

// @inline
function operandOf(job: Stack, operand: u32, address: usize): Matrix {
  const given = operand < load<u32>(job.plan, Plan.Operands * 4);
  const strides = job.strides + operand * 4;
  return matrixAt(typeOf(job.plan, operand), given ? address : 0, load<isize>(strides), load<isize>(strides, 16));
}

function runRoutine(job: Stack, result: Matrix, a: Matrix, third: Matrix, fourth: Matrix): Outcome {
  switch (job.routine) {
    case Routine.Solve:
      return solve(job.m, job.kept, result, a, third);
    case Routine.Determinant:
      return determinant(job.m, result, a, third);
    case Routine.Cofactors:
      return cofactors(job.m, result, a);
    case Routine.Cholesky:
      return cholesky(job.m, result, a);
    case Routine.Qr:
      return qr(job.m, job.n, job.kept, result, a, third);
    case Routine.Eigh:
      return eigh(job.m, result, a, third);
    default:
      return svd(job.m, job.n, job.kept, result, a, third, fourth);
  }
}

function recordFailure(job: Stack, failure: u64): void {
  const word = changetype<usize>(job);
  for (let seen = atomic.load<u64>(word); failure < seen; seen = atomic.load<u64>(word)) {
    atomic.cmpxchg<u64>(word, seen, failure);
  }
}

function factorChunk(context: usize, chunk: u32): void {
  const job = changetype<Stack>(context);
  const first = chunk * job.perChunk;
  const end = first + min(job.perChunk, job.count - first);
  const mark = scratchMark();
  for (let index = first; index < end; index++) {
    const addresses = locate(job.plan, 0, index);
    const result = operandOf(job, 0, i32x4.extract_lane(addresses, 0));
    const a = operandOf(job, 1, i32x4.extract_lane(addresses, 1));
    const third = operandOf(job, 2, i32x4.extract_lane(addresses, 2));
    const fourth = operandOf(job, 3, i32x4.extract_lane(addresses, 3));
    const outcome = runRoutine(job, result, a, third, fourth);
    if (outcome !== Outcome.Done) recordFailure(job, u64(result.address) * OUTCOMES + outcome);
    releaseScratch(mark);
  }
}

/**
 * `plan` is over the leading axes of the routine's operands, which are apart; the last arguments are the strides in
 * bytes within each operand's matrices. Inputs have any type, and results are float64 or float32. Returns zero, or a
 * failure (see `OUTCOMES`), after which the results are unfinished.
 */
export function factorMatrices(
  routine: i32,
  m: u32,
  n: u32,
  kept: u32,
  plan: usize,
  row0: i32,
  column0: i32,
  row1: i32,
  column1: i32,
  row2: i32,
  column2: i32,
  row3: i32,
  column3: i32,
): f64 {
  const mark = scratchMark();
  const job = scratchRecord<Stack>();
  job.failure = u64.MAX_VALUE;
  job.routine = routine;
  job.m = m;
  job.n = n;
  job.kept = kept;
  job.plan = plan;
  job.strides = scratch(32);
  v128.store(job.strides, i32x4(row0, row1, row2, row3));
  v128.store(job.strides, i32x4(column0, column1, column2, column3), 16);
  job.count = countOf(plan, 0);
  const work = u64(m) * n * max(min(m, n), kept) + MATRIX_WORK;
  job.perChunk = u32(CHUNK_WORK / work) + 1;
  const chunks = piecesOf(job.count, job.perChunk);
  forEachChunk(factorChunk, changetype<usize>(job), chunks, chunks >= threadCount() && work < SHARED_WORK);
  const failure = job.failure;
  releaseScratch(mark);
  return failure === u64.MAX_VALUE ? 0 : f64(failure);
}
