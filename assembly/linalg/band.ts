// What the iterations on tridiagonal and bidiagonal matrices share. Such a matrix is a diagonal `d`, and the elements
// `e` just above it, of which there is one fewer.
import { EPSILON, get, set } from "./dense";

/** Two or three sweeps for each value are usual. */
export const SWEEPS_PER_VALUE: u32 = 40;

/** What may be taken for zero: it is below the rounding error of the reduction to this form. */
export function negligibleIn(size: u32, d: usize, e: usize): f64 {
  let largest: f64 = 0;
  for (let index: u32 = 0; index < size; index++) {
    largest = max(largest, abs(get(d, index)) + (index > 0 ? abs(get(e, index - 1)) : 0));
  }
  return (EPSILON / 2) * largest;
}

/** The first row of the block that ends at `last` and has nothing negligible above its diagonal. */
export function startOfBlock(last: u32, e: usize, negligible: f64): u32 {
  let first = last;
  while (first > 0 && abs(get(e, first - 1)) > negligible) first--;
  if (first > 0) set(e, first - 1, 0);
  return first;
}

/** Wilkinson's shift: the eigenvalue of [[upper, corner], [corner, lower]] that is nearer to `lower`. */
export function shiftOf(upper: f64, corner: f64, lower: f64): f64 {
  const gap = (upper - lower) / 2;
  return lower - (corner * corner) / (gap + copysign(sqrt(gap * gap + corner * corner), gap));
}
