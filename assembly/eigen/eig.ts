// The entry point of the eigenproblem, which solves it for every matrix of a stack.
import { WalkPlan } from "../abi/core";
import { Outcome } from "../abi/linalg";
import { matrixAt } from "../blas/matrix";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { typeOf } from "../jobs/plan";
import { forEachMatrix } from "../linalg/stack";
import { widthOfType } from "../simd/types";
import { decompose } from "./decompose";

/** The QR algorithm takes about this many multiply-adds for each cube of the side. */
const WORK_PER_CUBE: u64 = 8;

@unmanaged
class Eigenproblem {
  size: u32;
  plan: usize;
  row: isize;
  column: isize;
}

function decomposeMatrix(context: usize, addresses: v128): Outcome {
  const job = changetype<Eigenproblem>(context);
  const type = typeOf(job.plan, 0);
  const width = widthOfType(type);
  const hasVectors = load<u32>(job.plan, WalkPlan.Operands * 4) > 2;
  const values = matrixAt(type, i32x4.extract_lane(addresses, 0), width, width);
  const a = matrixAt(typeOf(job.plan, 1), i32x4.extract_lane(addresses, 1), job.row, job.column);
  const vectors = matrixAt(type, hasVectors ? i32x4.extract_lane(addresses, 2) : 0, job.size * width, width);
  return decompose(job.size, values, a, vectors);
}

/**
 * `plan` is over the leading axes of the eigenvalues, the matrices and, if they are wanted, the eigenvectors. The
 * matrices are not empty, and have any type and these strides in bytes. The results are packed, complex and apart from
 * them. Returns zero, or a failure (see `OUTCOMES`), after which the results are unfinished.
 */
export function decomposeMatrices(size: u32, plan: usize, row: i32, column: i32): f64 {
  const mark = scratchMark();
  const job = scratchRecord<Eigenproblem>();
  job.size = size;
  job.plan = plan;
  job.row = row;
  job.column = column;
  const failure = forEachMatrix(
    decomposeMatrix,
    changetype<usize>(job),
    plan,
    WORK_PER_CUBE * size * size * size,
    false,
  );
  releaseScratch(mark);
  return failure;
}
