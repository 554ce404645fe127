// The entry points of the matrix product.
import { releaseScratch, scratchMark } from "../heap/scratch";
import { matrixAt } from "./matrix";
import { multiply } from "./multiply";
import { Product, productOf } from "./product";
import { multiplySplitK } from "./split-k";

// @inline
function run(job: Product): void {
  if (!multiplySplitK(job)) multiply(job);
}

/**
 * `c = alpha a b + beta c`, where `a` is `m` by `k` and `b` is `k` by `n`; any extent may be zero. `type` is a float's
 * `TypeCode`; float16 accumulates in float32 and is rounded once. Strides are in bytes, of any sign. `c` is apart from
 * `a` and `b`, and is not read when `beta` is zero. The bits do not depend on the thread count. A task may call it.
 */
export function gemm(
  type: i32,
  m: u32,
  n: u32,
  k: u32,
  alpha: f64,
  a: usize,
  aRow: isize,
  aColumn: isize,
  b: usize,
  bRow: isize,
  bColumn: isize,
  beta: f64,
  c: usize,
  cRow: isize,
  cColumn: isize,
): void {
  const mark = scratchMark();
  const job = productOf(m, n, k, alpha, beta);
  job.a = matrixAt(type, a, aRow, aColumn);
  job.b = matrixAt(type, b, bRow, bColumn);
  job.c = matrixAt(type, c, cRow, cColumn);
  run(job);
  releaseScratch(mark);
}

/**
 * `c = a b`, as by `gemm` but in any type, to which `a` and `b` are cast; `k` is at least 1. Integers wrap. `stack` is
 * zero for one product, or else a plan over the leading axes of `c`, `a` and `b`.
 */
export function multiplyMatrices(
  m: u32,
  n: u32,
  k: u32,
  stack: usize,
  aType: i32,
  a: usize,
  aRow: isize,
  aColumn: isize,
  bType: i32,
  b: usize,
  bRow: isize,
  bColumn: isize,
  cType: i32,
  c: usize,
  cRow: isize,
  cColumn: isize,
): void {
  const mark = scratchMark();
  const job = productOf(m, n, k, 1, 0);
  job.stack = stack;
  job.a = matrixAt(aType, a, aRow, aColumn);
  job.b = matrixAt(bType, b, bRow, bColumn);
  job.c = matrixAt(cType, c, cRow, cColumn);
  run(job);
  releaseScratch(mark);
}
