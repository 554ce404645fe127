// The eigenvalues of a block `[[a, b], [c, d]]` on the diagonal, where `d` is at `last`, and the shifts that they give.
import { TINY } from "./deflation";
import { im, magnitude, over, product, quotient, re, squareRoot, times } from "./numbers";
import { Square } from "./square";

/** After this many sweeps without a split, one is made with a shift of another kind, to break a cycle. */
const SWEEPS_BEFORE_EXCEPTION: u32 = 10;

/**
 * The larger root `z` of `z² - (a - d) z = bc`. Then `d + z` is an eigenvalue, with the eigenvector `(z, c)`. For a real
 * block it is exactly real, or above the real axis.
 */
export function fartherOffset<Element>(h: Square<Element>, last: u32): v128 {
  const b = h.complexAt(last - 1, last);
  const c = h.complexAt(last, last - 1);
  const half = times(f64x2.sub(h.complexAt(last - 1, last - 1), h.complexAt(last, last)), 0.5);
  const size = max(magnitude(half), sqrt(magnitude(b)) * sqrt(magnitude(c)));
  if (size < TINY) return half;
  // A power of two, so that a block of small integers has exact eigenvalues.
  const scale = reinterpret<f64>(reinterpret<u64>(size) & 0x7ff0000000000000);
  const scaled = over(half, scale);
  const root = squareRoot(f64x2.add(product(scaled, scaled), product(over(b, scale), over(c, scale))));
  const agrees = re(root) * re(scaled) + im(root) * im(scaled) >= 0;
  return f64x2.add(half, times(root, agrees ? scale : -scale));
}

/** The other eigenvalue, `d - bc / z`, which is the nearer to `d`. */
export function nearerEigenvalue<Element>(h: Square<Element>, last: u32, offset: v128): v128 {
  const d = h.complexAt(last, last);
  if (magnitude(offset) < TINY) return d;
  return f64x2.sub(d, product(h.complexAt(last, last - 1), quotient(h.complexAt(last - 1, last), offset)));
}

/** Wilkinson's shift for the block from `first` to `last`, or now and then an arbitrary one, from each end in turn. */
export function shiftOf<Element>(h: Square<Element>, first: u32, last: u32, sweeps: u32): v128 {
  if (sweeps % SWEEPS_BEFORE_EXCEPTION !== 0) return nearerEigenvalue(h, last, fartherOffset(h, last));
  const isFromEnd = (sweeps / SWEEPS_BEFORE_EXCEPTION) % 2 === 0;
  const corner = isFromEnd ? h.complexAt(last, last) : h.complexAt(first, first);
  const row = isFromEnd ? last : min(first + 2, last);
  const size = h.magnitudeAt(row, row - 1) + (row > first + 1 ? h.magnitudeAt(row - 1, row - 2) : 0);
  return f64x2.add(corner, f64x2(0.75 * size, 0.66 * size));
}
