// Products of contiguous vectors. `T` has 32 or 64 bits. Any alignment; nothing outside the vectors is touched.
import { multiplyAdd } from "../simd/lanes";

/** The sum of a vector's lanes. */
// @inline
export function sumLanes<T>(lanes: v128): T {
  if (sizeof<T>() === 8) return <T>(v128.extract_lane<T>(lanes, 0) + v128.extract_lane<T>(lanes, 1));
  const pairs = v128.add<T>(lanes, v128.shuffle<u64>(lanes, lanes, 1, 1));
  return <T>(v128.extract_lane<T>(pairs, 0) + v128.extract_lane<T>(pairs, 1));
}

/** The order of the additions depends on `count` alone. */
export function dot<T>(count: u32, x: usize, y: usize): T {
  const lanes = u32(16 / sizeof<T>());
  let sum0 = i32x4.splat(0);
  let sum1 = sum0;
  let sum2 = sum0;
  let sum3 = sum0;
  for (; count >= 4 * lanes; count -= 4 * lanes, x += 64, y += 64) {
    sum0 = multiplyAdd<T>(v128.load(x), v128.load(y), sum0);
    sum1 = multiplyAdd<T>(v128.load(x, 16), v128.load(y, 16), sum1);
    sum2 = multiplyAdd<T>(v128.load(x, 32), v128.load(y, 32), sum2);
    sum3 = multiplyAdd<T>(v128.load(x, 48), v128.load(y, 48), sum3);
  }
  for (; count >= lanes; count -= lanes, x += 16, y += 16) sum0 = multiplyAdd<T>(v128.load(x), v128.load(y), sum0);
  let sum = sumLanes<T>(v128.add<T>(v128.add<T>(sum0, sum1), v128.add<T>(sum2, sum3)));
  for (; count > 0; count--, x += sizeof<T>(), y += sizeof<T>()) sum = <T>(sum + load<T>(x) * load<T>(y));
  return sum;
}

/** `y += alpha * x`. The vectors are apart or identical. */
export function axpy<T>(count: u32, alpha: T, x: usize, y: usize): void {
  const lanes = u32(16 / sizeof<T>());
  const scale = v128.splat<T>(alpha);
  for (; count >= 2 * lanes; count -= 2 * lanes, x += 32, y += 32) {
    v128.store(y, multiplyAdd<T>(scale, v128.load(x), v128.load(y)));
    v128.store(y, multiplyAdd<T>(scale, v128.load(x, 16), v128.load(y, 16)), 16);
  }
  if (count >= lanes) {
    v128.store(y, multiplyAdd<T>(scale, v128.load(x), v128.load(y)));
    count -= lanes;
    x += 16;
    y += 16;
  }
  for (; count > 0; count--, x += sizeof<T>(), y += sizeof<T>()) store<T>(y, <T>(load<T>(y) + alpha * load<T>(x)));
}
