// Products so small that any preparation would cost more than the arithmetic.
import { Product } from "./product";
import { multiplyAdd } from "./vector";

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
  const alpha = v128.splat<T>(<T>job.alpha);
  const beta = v128.splat<T>(<T>job.beta);
  const keeps = job.beta !== 0;
  const lanes = u32(16 / sizeof<T>());
  const vectors = bColumn === sizeof<T>() && cColumn === sizeof<T>() ? n / lanes : 0;

  for (; count > 0; count--, addresses = i32x4.add(addresses, step)) {
    let cLine: usize = i32x4.extract_lane(addresses, 0);
    let a: usize = i32x4.extract_lane(addresses, 1);
    for (let rows = m; rows > 0; rows--, a += aRow, cLine += cRow) {
      let b: usize = i32x4.extract_lane(addresses, 2);
      let c = cLine;
      for (let left = vectors; left > 0; left--, b += 16, c += 16) {
        let sums = i32x4.splat(0);
        for (let terms = k, x = a, y = b; terms > 0; terms--, x += aColumn, y += bRow) {
          sums = multiplyAdd<T>(sums, v128.load_splat<T>(x), v128.load(y));
        }
        sums = v128.mul<T>(alpha, sums);
        v128.store(c, keeps ? multiplyAdd<T>(sums, beta, v128.load(c)) : sums);
      }
      for (let left = n - vectors * lanes; left > 0; left--, b += bColumn, c += cColumn) {
        let sum: T = 0;
        for (let terms = k, x = a, y = b; terms > 0; terms--, x += aColumn, y += bRow) sum += load<T>(x) * load<T>(y);
        sum *= v128.extract_lane<T>(alpha, 0);
        store<T>(c, keeps ? sum + v128.extract_lane<T>(beta, 0) * load<T>(c) : sum);
      }
    }
  }
}
