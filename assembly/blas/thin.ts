// Kernels for products that would leave most of a tile empty. As in the micro-kernel, all is of type `T`, rows are
// contiguous and a pitch in bytes apart, `c` is apart from the rest, and it is not read when `beta` is zero.
import { axpy, dot, multiplyAdd, sumLanes } from "./vector";

// @inline
function storeSum<T>(c: usize, sum: T, alpha: T, beta: T): void {
  store<T>(c, <T>(beta !== 0 ? alpha * sum + beta * load<T>(c) : alpha * sum));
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
    lanes0 = multiplyAdd<T>(lanes0, factors, v128.load(a + at));
    lanes1 = multiplyAdd<T>(lanes1, factors, v128.load(a1 + at));
    lanes2 = multiplyAdd<T>(lanes2, factors, v128.load(a2 + at));
    lanes3 = multiplyAdd<T>(lanes3, factors, v128.load(a3 + at));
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

/** `sums += x b`, where `x` and `sums` are contiguous rows. An element's bits do not depend on its column. */
export function addRows<T>(columns: u32, depth: u32, x: usize, b: usize, bPitch: isize, sums: usize): void {
  const bytes = columns * sizeof<T>();
  for (; depth >= 4; depth -= 4, x += 4 * sizeof<T>(), b += 4 * bPitch) {
    const b1 = b + bPitch;
    const b2 = b1 + bPitch;
    const b3 = b2 + bPitch;
    const x0 = v128.load_splat<T>(x);
    const x1 = v128.load_splat<T>(x, sizeof<T>());
    const x2 = v128.load_splat<T>(x, 2 * sizeof<T>());
    const x3 = v128.load_splat<T>(x, 3 * sizeof<T>());
    let at: usize = 0;
    for (; at + 16 <= bytes; at += 16) {
      const upper = multiplyAdd<T>(v128.mul<T>(x0, v128.load(b + at)), x1, v128.load(b1 + at));
      const lower = multiplyAdd<T>(v128.mul<T>(x2, v128.load(b2 + at)), x3, v128.load(b3 + at));
      v128.store(sums + at, v128.add<T>(v128.load(sums + at), v128.add<T>(upper, lower)));
    }
    for (; at < bytes; at += sizeof<T>()) {
      const upper = load<T>(x) * load<T>(b + at) + load<T>(x, sizeof<T>()) * load<T>(b1 + at);
      const lower = load<T>(x, 2 * sizeof<T>()) * load<T>(b2 + at) + load<T>(x, 3 * sizeof<T>()) * load<T>(b3 + at);
      store<T>(sums + at, load<T>(sums + at) + (upper + lower));
    }
  }
  for (; depth > 0; depth--, x += sizeof<T>(), b += bPitch) axpy<T>(columns, load<T>(x), b, sums);
}

/** `c = alpha sums + beta c` for contiguous rows. */
export function storeRow<T>(columns: u32, alpha: T, sums: usize, beta: T, c: usize): void {
  for (; columns > 0; columns--, sums += sizeof<T>(), c += sizeof<T>()) storeSum<T>(c, load<T>(sums), alpha, beta);
}
