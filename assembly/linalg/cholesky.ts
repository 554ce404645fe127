// The Cholesky factor, halved recursively so that nearly all the work is in products.
import { axpy } from "../blas/vector";
import { divideRun, get, LEAF, splitOf, subtractProduct } from "./dense";
import { solveLower } from "./triangular";

/** The update of a triangle goes by bands of this many rows, which waste only their own corners. */
const BAND_ROWS: u32 = 64;

/**
 * Replaces the upper triangle of `a` with the `u` for which `a` is uᵀu, and spoils the rest. Returns whether `a` was
 * positive definite.
 */
export function factorCholesky(size: u32, a: usize, pitch: isize): bool {
  if (size <= LEAF) {
    for (let left = size; left > 0; left--, a += pitch + 8) {
      if (!(load<f64>(a) > 0)) return false;
      const root = sqrt(load<f64>(a));
      store<f64>(a, root);
      divideRun(left - 1, a + 8, root);
      for (let row: u32 = 1; row < left; row++) axpy<f64>(left - row, -get(a, row), a + row * 8, a + row * (pitch + 8));
    }
    return true;
  }
  const upper = splitOf(size);
  if (!factorCholesky(upper, a, pitch)) return false;
  solveLower(upper, size - upper, a, 8, pitch, false, a + upper * 8, pitch);
  for (let row = upper; row < size; row += BAND_ROWS) {
    const above = a + row * 8;
    subtractProduct(
      min(BAND_ROWS, size - row),
      size - row,
      upper,
      above,
      8,
      pitch,
      above,
      pitch,
      above + row * pitch,
      pitch,
    );
  }
  return factorCholesky(size - upper, a + upper * (pitch + 8), pitch);
}
