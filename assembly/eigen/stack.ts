// Solves the eigenproblem of every matrix of a stack. Threads share out the matrices.
import { Plan } from "../abi/core";
import { OUTCOMES, Outcome } from "../abi/linalg";
import { matrixAt } from "../blas/matrix";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { countOf, locate, typeOf } from "../jobs/plan";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { widthOfType } from "../simd/types";
import { decompose } from "./decompose";

/** The sum of the cubes of the sides in a chunk, roughly. A small matrix costs more than its cube says. */
const CHUNK_WORK: u64 = 4096;
const MATRIX_WORK: u64 = 128;

@unmanaged
class Stack {
  /** The failure at the lowest address so far, or all ones. It comes first because atomics need it aligned. */
  failure: u64;
  size: u32;
  plan: usize;
  row: isize;
  column: isize;
  count: u32;
  perChunk: u32;
}

function decomposeChunk(context: usize, chunk: u32): void {
  const job = changetype<Stack>(context);
  const size = job.size;
  const type = typeOf(job.plan, 0);
  const width = widthOfType(type);
  const hasVectors = load<u32>(job.plan, Plan.Operands * 4) > 2;
  const first = chunk * job.perChunk;
  const end = first + min(job.perChunk, job.count - first);
  const mark = scratchMark();
  for (let index = first; index < end; index++) {
    const addresses = locate(job.plan, 0, index);
    const values = matrixAt(type, i32x4.extract_lane(addresses, 0), width, width);
    const a = matrixAt(typeOf(job.plan, 1), i32x4.extract_lane(addresses, 1), job.row, job.column);
    const vectors = matrixAt(type, hasVectors ? i32x4.extract_lane(addresses, 2) : 0, size * width, width);
    const outcome = decompose(size, values, a, vectors);
    const failure = outcome === Outcome.Done ? u64.MAX_VALUE : u64(values.address) * OUTCOMES + outcome;
    for (let seen = atomic.load<u64>(context); failure < seen; seen = atomic.load<u64>(context))
      atomic.cmpxchg<u64>(context, seen, failure);
    releaseScratch(mark);
  }
}

/**
 * `plan` is over the leading axes of the eigenvalues, the matrices and, if they are wanted, the eigenvectors. The
 * matrices are not empty, and have any type and these strides in bytes. The results are packed, complex and apart from
 * them. Returns zero, or a failure (see `OUTCOMES`), after which the results are unfinished.
 */
export function decomposeMatrices(size: u32, plan: usize, row: i32, column: i32): f64 {
  const mark = scratchMark();
  const job = scratchRecord<Stack>();
  job.failure = u64.MAX_VALUE;
  job.size = size;
  job.plan = plan;
  job.row = row;
  job.column = column;
  job.count = countOf(plan, 0);
  job.perChunk = u32(CHUNK_WORK / (u64(size) * size * size + MATRIX_WORK)) + 1;
  forEachChunk(decomposeChunk, changetype<usize>(job), piecesOf(job.count, job.perChunk), true);
  const failure = job.failure;
  releaseScratch(mark);
  return failure === u64.MAX_VALUE ? 0 : f64(failure);
}
