// Products so small that any preparation would cost more than the arithmetic.
import { multiplyAdd } from "../simd/lanes";
import { Product } from "./product";
import { dotRows, storeSum, storeSums } from "./thin";

/**
 * Does `count` whole products, whose `c`, `a` and `b` start at the lanes of `addresses` and move on by `step`. All three
 * are of type `T`, with any strides.
 */
// @inline
export function multiplyDirectly<T>(job: Product, count: u32, addresses: v128, step: v128): void {
  const m = job.m;
  const n = job.n;
  const k = job.k;
  const aRow = job.a.row;
  const aColumn = job.a.column;
  const bRow = job.b.row;
  const bColumn = job.b.column;
  const cRow = job.c.row;
  const cColumn = job.c.column;
  const alpha = <T>job.alpha;
  const beta = <T>job.beta;
  const zero = i32x4.splat(0);
  const lanes = u32(16 / sizeof<T>());
  const vectors = bColumn === sizeof<T>() && cColumn === sizeof<T>() ? n / lanes : 0;
  const dots = aColumn === sizeof<T>() && bRow === sizeof<T>() && k >= 4 * lanes;

  for (; count > 0; count--, addresses = i32x4.add(addresses, step)) {
    let cLine: usize = i32x4.extract_lane(addresses, 0);
    let a: usize = i32x4.extract_lane(addresses, 1);
    // Rows go in fours, to share the loops' costs. A missing one repeats the one above, and its sums are dropped.
    for (let rows = i32(m); rows > 0; rows -= 4, a += 4 * aRow, cLine += 4 * cRow) {
      const second = rows > 1 ? aRow : 0;
      const third = rows > 2 ? 2 * aRow : second;
      const fourth = rows > 3 ? 3 * aRow : third;
      let b: usize = i32x4.extract_lane(addresses, 2);
      let c = cLine;
      for (let left = vectors; left > 0; left--, b += 16, c += 16) {
        let factors = v128.load(b);
        let sum0 = multiplyAdd<T>(v128.load_splat<T>(a), factors, zero);
        let sum1 = multiplyAdd<T>(v128.load_splat<T>(a + second), factors, zero);
        let sum2 = multiplyAdd<T>(v128.load_splat<T>(a + third), factors, zero);
        let sum3 = multiplyAdd<T>(v128.load_splat<T>(a + fourth), factors, zero);
        for (let terms = k, x = a, y = b; --terms; ) {
          x += aColumn;
          y += bRow;
          factors = v128.load(y);
          sum0 = multiplyAdd<T>(v128.load_splat<T>(x), factors, sum0);
          sum1 = multiplyAdd<T>(v128.load_splat<T>(x + second), factors, sum1);
          sum2 = multiplyAdd<T>(v128.load_splat<T>(x + third), factors, sum2);
          sum3 = multiplyAdd<T>(v128.load_splat<T>(x + fourth), factors, sum3);
        }
        storeSums<T>(c, sum0, alpha, beta);
        if (rows > 1) storeSums<T>(c + cRow, sum1, alpha, beta);
        if (rows > 2) storeSums<T>(c + 2 * cRow, sum2, alpha, beta);
        if (rows > 3) storeSums<T>(c + 3 * cRow, sum3, alpha, beta);
      }
      for (let left = n - vectors * lanes; left > 0; left--, b += bColumn, c += cColumn) {
        if (dots) {
          dotRows<T>(min(rows, 4), k, alpha, a, aRow, b, beta, c, cRow);
          continue;
        }
        let sum0: T = 0;
        let sum1: T = 0;
        let sum2: T = 0;
        let sum3: T = 0;
        for (let terms = k, x = a, y = b; terms > 0; terms--, x += aColumn, y += bRow) {
          const factor = load<T>(y);
          sum0 += load<T>(x) * factor;
          sum1 += load<T>(x + second) * factor;
          sum2 += load<T>(x + third) * factor;
          sum3 += load<T>(x + fourth) * factor;
        }
        storeSum<T>(c, sum0, alpha, beta);
        if (rows > 1) storeSum<T>(c + cRow, sum1, alpha, beta);
        if (rows > 2) storeSum<T>(c + 2 * cRow, sum2, alpha, beta);
        if (rows > 3) storeSum<T>(c + 3 * cRow, sum3, alpha, beta);
      }
    }
  }
}
