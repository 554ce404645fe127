// The entry point of the factorizations, which runs one `Routine` on every matrix of a stack.
import { WalkPlan } from "../abi/core";
import { Outcome, Routine } from "../abi/linalg";
import { Matrix, matrixAt } from "../blas/matrix";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { typeOf } from "../jobs/plan";
import { cholesky, cofactors, determinant, eigh, qr, solve, svd } from "./routines";
import { forEachMatrix } from "./stack";

@unmanaged
class Factoring {
  routine: Routine;
  m: u32;
  n: u32;
  kept: u32;
  plan: usize;
  /** The operands' row strides, and then their column strides. */
  strides: usize;
}

// @inline
function operandOf(job: Factoring, operand: u32, address: usize): Matrix {
  const given = operand < load<u32>(job.plan, WalkPlan.Operands * 4);
  const strides = job.strides + operand * 4;
  return matrixAt(typeOf(job.plan, operand), given ? address : 0, load<isize>(strides), load<isize>(strides, 16));
}

function runRoutine(context: usize, addresses: v128): Outcome {
  const job = changetype<Factoring>(context);
  const result = operandOf(job, 0, i32x4.extract_lane(addresses, 0));
  const a = operandOf(job, 1, i32x4.extract_lane(addresses, 1));
  const third = operandOf(job, 2, i32x4.extract_lane(addresses, 2));
  const fourth = operandOf(job, 3, i32x4.extract_lane(addresses, 3));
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
  const job = scratchRecord<Factoring>();
  job.routine = routine;
  job.m = m;
  job.n = n;
  job.kept = kept;
  job.plan = plan;
  job.strides = scratch(32);
  v128.store(job.strides, i32x4(row0, row1, row2, row3));
  v128.store(job.strides, i32x4(column0, column1, column2, column3), 16);
  const failure = forEachMatrix(runRoutine, changetype<usize>(job), plan, u64(m) * n * max(min(m, n), kept), true);
  releaseScratch(mark);
  return failure;
}
