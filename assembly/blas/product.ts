// A product of matrices, and how it is to be done.
import { TypeCode } from "../abi/core";
import { scratchRecord } from "../heap/scratch";
import { widthOfType } from "../simd/types";
import { Matrix } from "./matrix";

/** Work is counted in bytes of multiply-adds. This much takes about ten microseconds. */
export const CHUNK_WORK: u64 = 800_000;

export const enum Method {
  /** Straight from the operands, with nothing to set up. */
  Direct,
  /** Tiles of the micro-kernel, on packed panels of `b`. */
  Tiles,
  /** Dot products of the rows of `a` with the few columns of `b`. */
  Dots,
  /** Weighted sums of the rows of `b`, where they lie, for the few rows of `a`. */
  Rows,
}

/** `c = alpha a b + beta c`, where `a` is `m` by `k` and `b` is `k` by `n`. */
@unmanaged
export class Product {
  m: u32;
  n: u32;
  k: u32;
  alpha: f64;
  beta: f64;
  a: Matrix;
  b: Matrix;
  c: Matrix;
  /** A plan whose operands are the first elements of each `c`, `a` and `b` in a stack of products; or zero. */
  stack: usize;
  /** Whether `a` and `b` have changed places, to make the transpose of `c` from their transposes. */
  isTransposed: bool;

  // The rest is worked out by `multiply`.

  /** The `TypeCode` in which sums are taken. */
  type: i32;
  method: Method;
  blockRows: u32;
  blockColumns: u32;
  /** Blocks of `c`, over the whole stack. */
  blocks: u32;
  blocksPerChunk: u32;
}

/** A record in this thread's scratch, which lacks only its matrices. */
// @inline
export function productOf(m: u32, n: u32, k: u32, alpha: f64, beta: f64): Product {
  const job = scratchRecord<Product>();
  job.m = m;
  job.n = n;
  job.k = k;
  job.alpha = alpha;
  job.beta = beta;
  job.stack = 0;
  job.isTransposed = false;
  return job;
}

/** Narrow integers wrap alike in 32 bits, and a count of true terms cannot wrap there. */
export function sumTypeFor(type: i32): i32 {
  if (type === TypeCode.Float16) return TypeCode.Float32;
  return widthOfType(type) < 4 ? TypeCode.Int32 : type;
}

/** Of one product in a stack. A thin or tiny one takes about as long as if it filled a few rows of a vector. */
export function workOf(job: Product, width: usize): u64 {
  return u64(max<u32>(job.m, 4)) * max<u64>(u64(job.n) * width, 16) * (u64(job.k) + 4);
}

export function transposeProduct(job: Product): void {
  const a = job.a;
  const m = job.m;
  job.a = job.b;
  job.b = a;
  job.m = job.n;
  job.n = m;
  job.a.transpose();
  job.b.transpose();
  job.c.transpose();
  job.isTransposed = !job.isTransposed;
}
