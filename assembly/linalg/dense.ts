// The factorizations work in scratch, on float64 matrices whose rows are contiguous and a pitch in bytes apart.
import { TypeCode } from "../abi/core";
import { gemm } from "../blas/gemm";
import { scratch } from "../heap/scratch";

export const EPSILON: f64 = 2.220446049250313e-16;

// @inline
export function twoToThe(exponent: i32): f64 {
  return reinterpret<f64>(u64(exponent + 1023) << 52);
}

// @inline
export function get(vector: usize, index: u32): f64 {
  return load<f64>(vector + index * 8);
}

// @inline
export function set(vector: usize, index: u32, value: f64): void {
  store<f64>(vector + index * 8, value);
}

/** An uninitialized matrix, with a pitch of its columns. */
export function scratchMatrix(rows: u32, columns: u32): usize {
  return scratch(u64(rows) * columns * 8);
}

/** Ones on the diagonal and zeros elsewhere, with a pitch of its columns. */
export function scratchIdentity(rows: u32, columns: u32): usize {
  const matrix = scratchMatrix(rows, columns);
  memory.fill(matrix, 0, rows * columns * 8);
  for (let index: u32 = 0; index < min(rows, columns); index++) set(matrix, index * columns + index, 1);
  return matrix;
}

export function multiplyRun(count: u32, x: usize, factor: f64): void {
  const factors = f64x2.splat(factor);
  for (; count >= 2; count -= 2, x += 16) v128.store(x, f64x2.mul(v128.load(x), factors));
  if (count) store<f64>(x, load<f64>(x) * factor);
}

export function divideRun(count: u32, x: usize, divisor: f64): void {
  const divisors = f64x2.splat(divisor);
  for (; count >= 2; count -= 2, x += 16) v128.store(x, f64x2.div(v128.load(x), divisors));
  if (count) store<f64>(x, load<f64>(x) / divisor);
}

export function swapRuns(count: u32, x: usize, y: usize): void {
  for (; count >= 2; count -= 2, x += 16, y += 16) {
    const held = v128.load(x);
    v128.store(x, v128.load(y));
    v128.store(y, held);
  }
  if (count) {
    const held = load<f64>(x);
    store<f64>(x, load<f64>(y));
    store<f64>(y, held);
  }
}

/** Zeroes what lies left of the diagonal. */
export function keepUpperTriangle(rows: u32, columns: u32, matrix: usize): void {
  for (let row: u32 = 1; row < rows; row++) memory.fill(matrix + row * columns * 8, 0, min(row, columns) * 8);
}

/**
 * Scales by a power of two until the largest magnitude is near one, so that squares neither overflow nor vanish.
 * Returns the factor that undoes it, or zero if there is a NaN or an infinity.
 */
export function normalize(count: u32, x: usize): f64 {
  let exponent: u32 = 1;
  for (let index: u32 = 0; index < count; index++) exponent = max(exponent, (load<u32>(x + index * 8, 4) << 1) >> 21);
  if (exponent === 2047) return 0;
  const power = min(i32(exponent) - 1023, 1022);
  multiplyRun(count, x, twoToThe(-power));
  return twoToThe(power);
}

/** `c -= a b`, where `a` is `m` by `k` with any strides. */
export function subtractProduct(
  m: u32,
  n: u32,
  k: u32,
  a: usize,
  aRow: isize,
  aColumn: isize,
  b: usize,
  bPitch: isize,
  c: usize,
  cPitch: isize,
): void {
  gemm(TypeCode.Float64, m, n, k, -1, a, aRow, aColumn, b, bPitch, 8, 1, c, cPitch, 8);
}

/** Recursion stops at this size, below which a product is no quicker than its rows one by one. */
export const LEAF: u32 = 8;

/** Where to split more than `LEAF` rows or columns so that the first part fills whole tiles. */
// @inline
export function splitOf(size: u32): u32 {
  return (size / 2 + 3) & ~3;
}
