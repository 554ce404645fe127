// Kernels for products that would leave most of a tile empty. As in the micro-kernel, all is of type `T`, rows are
// contiguous and a pitch in bytes apart, `c` is apart from the rest, and it is not read when `beta` is zero.
import { multiplyAdd, relaxedMultiplyAdd } from "../simd/lanes";
import { axpy, dot, sumLanes } from "./vector";

// @inline
export function storeSum<T>(c: usize, sum: T, alpha: T, beta: T): void {
  store<T>(c, <T>(beta !== 0 ? alpha * sum + beta * load<T>(c) : alpha * sum));
}

// @inline
export function storeSums<T>(c: usize, sums: v128, alpha: T, beta: T): void {
  sums = v128.mul<T>(v128.splat<T>(alpha), sums);
  v128.store(c, beta !== 0 ? multiplyAdd<T>(v128.splat<T>(beta), v128.load(c), sums) : sums);
}

/** `c = alpha a x + beta c` for 1 to 4 rows of `a`, where `x` is contiguous and `c` is a column. */
export function dotRows<T>(
  rows: u32,
  depth: u32,
  alpha: T,
  a: usize,
  aPitch: isize,
  x: usize,
  beta: T,
  c: usize,
  cPitch: isize,
): void {
  if (rows < 4) {
    for (; rows > 0; rows--, a += aPitch, c += cPitch) storeSum<T>(c, dot<T>(depth, a, x), alpha, beta);
    return;
  }
  const a1 = a + aPitch;
  const a2 = a1 + aPitch;
  const a3 = a2 + aPitch;
  const bytes = depth * sizeof<T>();
  let lanes0 = i32x4.splat(0);
  let lanes1 = lanes0;
  let lanes2 = lanes0;
  let lanes3 = lanes0;
  let at: usize = 0;
  for (; at + 16 <= bytes; at += 16) {
    const factors = v128.load(x + at);
    lanes0 = multiplyAdd<T>(factors, v128.load(a + at), lanes0);
    lanes1 = multiplyAdd<T>(factors, v128.load(a1 + at), lanes1);
    lanes2 = multiplyAdd<T>(factors, v128.load(a2 + at), lanes2);
    lanes3 = multiplyAdd<T>(factors, v128.load(a3 + at), lanes3);
  }
  let sum0 = sumLanes<T>(lanes0);
  let sum1 = sumLanes<T>(lanes1);
  let sum2 = sumLanes<T>(lanes2);
  let sum3 = sumLanes<T>(lanes3);
  for (; at < bytes; at += sizeof<T>()) {
    const factor = load<T>(x + at);
    sum0 += factor * load<T>(a + at);
    sum1 += factor * load<T>(a1 + at);
    sum2 += factor * load<T>(a2 + at);
    sum3 += factor * load<T>(a3 + at);
  }
  storeSum<T>(c, sum0, alpha, beta);
  storeSum<T>(c + cPitch, sum1, alpha, beta);
  storeSum<T>(c + 2 * cPitch, sum2, alpha, beta);
  storeSum<T>(c + 3 * cPitch, sum3, alpha, beta);
}

/** Four vectors weighted by four others, added in pairs. */
// @inline
function weightedSum<T>(x0: v128, x1: v128, x2: v128, x3: v128, b0: v128, b1: v128, b2: v128, b3: v128): v128 {
  const upper = relaxedMultiplyAdd<T>(x1, b1, v128.mul<T>(x0, b0));
  return v128.add<T>(upper, relaxedMultiplyAdd<T>(x3, b3, v128.mul<T>(x2, b2)));
}

/** One vector of `addFourRows`, `offset` bytes on from the addresses. */
// @inline
function addVector<T>(
  both: bool,
  offset: usize,
  b0: usize,
  b1: usize,
  b2: usize,
  b3: usize,
  xSums: usize,
  x0: v128,
  x1: v128,
  x2: v128,
  x3: v128,
  ySums: usize,
  y0: v128,
  y1: v128,
  y2: v128,
  y3: v128,
): void {
  const v0 = v128.load(b0 + offset);
  const v1 = v128.load(b1 + offset);
  const v2 = v128.load(b2 + offset);
  const v3 = v128.load(b3 + offset);
  v128.store(xSums + offset, v128.add<T>(weightedSum<T>(x0, x1, x2, x3, v0, v1, v2, v3), v128.load(xSums + offset)));
  if (both)
    v128.store(ySums + offset, v128.add<T>(weightedSum<T>(y0, y1, y2, y3, v0, v1, v2, v3), v128.load(ySums + offset)));
}

/** The whole vectors of `addFourRows`: a cache line at a time, since six addresses cost as much as a vector's loads. */
// @inline
function addVectors<T>(
  both: bool,
  bytes: usize,
  b: usize,
  bPitch: isize,
  x: usize,
  xSums: usize,
  y: usize,
  ySums: usize,
): void {
  const x0 = v128.load_splat<T>(x);
  const x1 = v128.load_splat<T>(x, sizeof<T>());
  const x2 = v128.load_splat<T>(x, 2 * sizeof<T>());
  const x3 = v128.load_splat<T>(x, 3 * sizeof<T>());
  const y0 = v128.load_splat<T>(y);
  const y1 = v128.load_splat<T>(y, sizeof<T>());
  const y2 = v128.load_splat<T>(y, 2 * sizeof<T>());
  const y3 = v128.load_splat<T>(y, 3 * sizeof<T>());
  const end = b + bytes;
  for (; b + 64 <= end; b += 64, xSums += 64, ySums += 64) {
    const b1 = b + bPitch;
    const b2 = b1 + bPitch;
    const b3 = b2 + bPitch;
    addVector<T>(both, 0, b, b1, b2, b3, xSums, x0, x1, x2, x3, ySums, y0, y1, y2, y3);
    addVector<T>(both, 16, b, b1, b2, b3, xSums, x0, x1, x2, x3, ySums, y0, y1, y2, y3);
    addVector<T>(both, 32, b, b1, b2, b3, xSums, x0, x1, x2, x3, ySums, y0, y1, y2, y3);
    addVector<T>(both, 48, b, b1, b2, b3, xSums, x0, x1, x2, x3, ySums, y0, y1, y2, y3);
  }
  for (; b !== end; b += 16, xSums += 16, ySums += 16) {
    addVector<T>(both, 0, b, b + bPitch, b + 2 * bPitch, b + 3 * bPitch, xSums, x0, x1, x2, x3, ySums, y0, y1, y2, y3);
  }
}

/** Adds four rows of `b`, weighted by `x`, to `xSums`; and, unless `y` is zero, weighted by `y` to `ySums`. */
function addFourRows<T>(bytes: usize, b: usize, bPitch: isize, x: usize, xSums: usize, y: usize, ySums: usize): void {
  const whole = bytes & ~15;
  if (y) addVectors<T>(true, whole, b, bPitch, x, xSums, y, ySums);
  else addVectors<T>(false, whole, b, bPitch, x, xSums, x, xSums);
  for (let at = whole; at < bytes; at += sizeof<T>()) {
    addFour<T>(x, b + at, bPitch, xSums + at);
    if (y) addFour<T>(y, b + at, bPitch, ySums + at);
  }
}

/** One element of a row's tail. It goes through `weightedSum` too, so that it is rounded as the others are. */
function addFour<T>(x: usize, b: usize, bPitch: isize, sum: usize): void {
  const terms = weightedSum<T>(
    v128.load_splat<T>(x),
    v128.load_splat<T>(x, sizeof<T>()),
    v128.load_splat<T>(x, 2 * sizeof<T>()),
    v128.load_splat<T>(x, 3 * sizeof<T>()),
    v128.load_splat<T>(b),
    v128.load_splat<T>(b + bPitch),
    v128.load_splat<T>(b + 2 * bPitch),
    v128.load_splat<T>(b + 3 * bPitch),
  );
  v128.store_lane<T>(sum, v128.add<T>(terms, v128.load_splat<T>(sum)), 0);
}

/** `sums += a b`, reading `b` once and in order. An element's bits do not depend on its row or column. */
export function addRows<T>(
  rows: u32,
  columns: u32,
  depth: u32,
  a: usize,
  aPitch: isize,
  b: usize,
  bPitch: isize,
  sums: usize,
  sumsPitch: isize,
): void {
  for (; depth >= 4; depth -= 4, a += 4 * sizeof<T>(), b += 4 * bPitch) {
    for (let row: u32 = 0; row < rows; row += 2) {
      const x = a + row * aPitch;
      const to = sums + row * sumsPitch;
      addFourRows<T>(columns * sizeof<T>(), b, bPitch, x, to, row + 1 < rows ? x + aPitch : 0, to + sumsPitch);
    }
  }
  for (; depth > 0; depth--, a += sizeof<T>(), b += bPitch) {
    for (let row: u32 = 0; row < rows; row++) axpy<T>(columns, load<T>(a + row * aPitch), b, sums + row * sumsPitch);
  }
}

/** `c = alpha sums + beta c` for contiguous rows. */
export function storeRow<T>(columns: u32, alpha: T, sums: usize, beta: T, c: usize): void {
  const lanes = u32(16 / sizeof<T>());
  for (; columns >= lanes; columns -= lanes, sums += 16, c += 16) storeSums<T>(c, v128.load(sums), alpha, beta);
  for (; columns > 0; columns--, sums += sizeof<T>(), c += sizeof<T>()) storeSum<T>(c, load<T>(sums), alpha, beta);
}
