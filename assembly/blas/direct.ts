// Products so small that any preparation would cost more than the arithmetic.
import { multiplyAdd } from "../simd/lanes";
import { Product } from "./product";
import { storeSum, storeSums } from "./thin";
import { dot } from "./vector";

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
  const lanes = u32(16 / sizeof<T>());
  const vectors = bColumn === sizeof<T>() && cColumn === sizeof<T>() ? n / lanes : 0;
  const dots = aColumn === sizeof<T>() && bRow === sizeof<T>() && k >= 4 * lanes;

  for (; count > 0; count--, addresses = i32x4.add(addresses, step)) {
    let cLine: usize = i32x4.extract_lane(addresses, 0);
    let a: usize = i32x4.extract_lane(addresses, 1);
    // Rows go in pairs, to share the loops' costs. An odd one is summed twice and stored once.
    for (let rows = i32(m); rows > 0; rows -= 2, a += 2 * aRow, cLine += 2 * cRow) {
      const below = rows > 1 ? aRow : 0;
      let b: usize = i32x4.extract_lane(addresses, 2);
      let c = cLine;
      for (let left = vectors; left > 0; left--, b += 16, c += 16) {
        let upper = i32x4.splat(0);
        let lower = upper;
        for (let terms = k, x = a, y = b; terms > 0; terms--, x += aColumn, y += bRow) {
          const factors = v128.load(y);
          upper = multiplyAdd<T>(v128.load_splat<T>(x), factors, upper);
          lower = multiplyAdd<T>(v128.load_splat<T>(x + below), factors, lower);
        }
        storeSums<T>(c, upper, alpha, beta);
        if (rows > 1) storeSums<T>(c + cRow, lower, alpha, beta);
      }
      for (let left = n - vectors * lanes; left > 0; left--, b += bColumn, c += cColumn) {
        let upper: T = 0;
        let lower: T = 0;
        if (dots) {
          upper = dot<T>(k, a, b);
          if (rows > 1) lower = dot<T>(k, a + aRow, b);
        } else {
          for (let terms = k, x = a, y = b; terms > 0; terms--, x += aColumn, y += bRow) {
            upper += load<T>(x) * load<T>(y);
            lower += load<T>(x + below) * load<T>(y);
          }
        }
        storeSum<T>(c, upper, alpha, beta);
        if (rows > 1) storeSum<T>(c + cRow, lower, alpha, beta);
      }
    }
  }
}
