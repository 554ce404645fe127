// A vector times a matrix that is read where it lies. The matrix has contiguous rows, `pitch` bytes apart. Any
// alignment will do, and nothing outside the operands is touched.
import { dot } from "../blas/vector";
import { relaxedMultiplyAdd } from "../simd/lanes";

/** The sums of the lanes of four vectors. */
// @inline
function sumEach(a: v128, b: v128, c: v128, d: v128): v128 {
  const ab = f32x4.add(v128.shuffle<u32>(a, b, 0, 4, 1, 5), v128.shuffle<u32>(a, b, 2, 6, 3, 7));
  const cd = f32x4.add(v128.shuffle<u32>(c, d, 0, 4, 1, 5), v128.shuffle<u32>(c, d, 2, 6, 3, 7));
  return f32x4.add(v128.shuffle<u64>(ab, cd, 0, 2), v128.shuffle<u64>(ab, cd, 1, 3));
}

/** `y[row] = x · matrix[row]` */
export function dotRows(rows: u32, columns: u32, y: usize, x: usize, matrix: usize, pitch: isize): void {
  const bytes: usize = 4 * columns;
  for (; rows >= 4 && columns % 8 === 0; rows -= 4, y += 16, matrix += 4 * pitch) {
    let even0 = f32x4.splat(0);
    let even1 = even0;
    let even2 = even0;
    let even3 = even0;
    let odd0 = even0;
    let odd1 = even0;
    let odd2 = even0;
    let odd3 = even0;
    for (let at: usize = 0; at < bytes; at += 32) {
      const even = v128.load(x + at);
      const odd = v128.load(x + at, 16);
      let row = matrix + at;
      even0 = relaxedMultiplyAdd<f32>(even, v128.load(row), even0);
      odd0 = relaxedMultiplyAdd<f32>(odd, v128.load(row, 16), odd0);
      row += pitch;
      even1 = relaxedMultiplyAdd<f32>(even, v128.load(row), even1);
      odd1 = relaxedMultiplyAdd<f32>(odd, v128.load(row, 16), odd1);
      row += pitch;
      even2 = relaxedMultiplyAdd<f32>(even, v128.load(row), even2);
      odd2 = relaxedMultiplyAdd<f32>(odd, v128.load(row, 16), odd2);
      row += pitch;
      even3 = relaxedMultiplyAdd<f32>(even, v128.load(row), even3);
      odd3 = relaxedMultiplyAdd<f32>(odd, v128.load(row, 16), odd3);
    }
    v128.store(
      y,
      sumEach(f32x4.add(even0, odd0), f32x4.add(even1, odd1), f32x4.add(even2, odd2), f32x4.add(even3, odd3)),
    );
  }
  for (; rows > 0; rows--, y += 4, matrix += pitch) store<f32>(y, dot<f32>(columns, x, matrix));
}

/** `y += Σ x[row] matrix[row]` */
export function addRows(rows: u32, columns: u32, y: usize, x: usize, matrix: usize, pitch: isize): void {
  const end = x + 4 * rows;
  for (; columns >= 32; columns -= 32, y += 128, matrix += 128) {
    let sum0 = v128.load(y);
    let sum1 = v128.load(y, 16);
    let sum2 = v128.load(y, 32);
    let sum3 = v128.load(y, 48);
    let sum4 = v128.load(y, 64);
    let sum5 = v128.load(y, 80);
    let sum6 = v128.load(y, 96);
    let sum7 = v128.load(y, 112);
    for (let at = x, row = matrix; at !== end; at += 4, row += pitch) {
      const factor = v128.load32_splat(at);
      sum0 = relaxedMultiplyAdd<f32>(factor, v128.load(row), sum0);
      sum1 = relaxedMultiplyAdd<f32>(factor, v128.load(row, 16), sum1);
      sum2 = relaxedMultiplyAdd<f32>(factor, v128.load(row, 32), sum2);
      sum3 = relaxedMultiplyAdd<f32>(factor, v128.load(row, 48), sum3);
      sum4 = relaxedMultiplyAdd<f32>(factor, v128.load(row, 64), sum4);
      sum5 = relaxedMultiplyAdd<f32>(factor, v128.load(row, 80), sum5);
      sum6 = relaxedMultiplyAdd<f32>(factor, v128.load(row, 96), sum6);
      sum7 = relaxedMultiplyAdd<f32>(factor, v128.load(row, 112), sum7);
    }
    v128.store(y, sum0);
    v128.store(y, sum1, 16);
    v128.store(y, sum2, 32);
    v128.store(y, sum3, 48);
    v128.store(y, sum4, 64);
    v128.store(y, sum5, 80);
    v128.store(y, sum6, 96);
    v128.store(y, sum7, 112);
  }
  for (; columns >= 4; columns -= 4, y += 16, matrix += 16) {
    let sum = v128.load(y);
    for (let at = x, row = matrix; at !== end; at += 4, row += pitch) {
      sum = relaxedMultiplyAdd<f32>(v128.load32_splat(at), v128.load(row), sum);
    }
    v128.store(y, sum);
  }
  for (; columns > 0; columns--, y += 4, matrix += 4) {
    let sum = load<f32>(y);
    for (let at = x, row = matrix; at !== end; at += 4, row += pitch) sum += load<f32>(at) * load<f32>(row);
    store<f32>(y, sum);
  }
}

/** `y = factor x`. They are apart or the same. */
export function scaleRun(count: u32, y: usize, x: usize, factor: f32): void {
  const factors = f32x4.splat(factor);
  for (; count >= 4; count -= 4, y += 16, x += 16) v128.store(y, f32x4.mul(v128.load(x), factors));
  for (; count > 0; count--, y += 4, x += 4) store<f32>(y, load<f32>(x) * factor);
}
