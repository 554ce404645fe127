// When the QR algorithm may split a Hessenberg matrix, and when it gives up.
import { EPSILON } from "../linalg/dense";
import { magnitude } from "./numbers";
import { Square } from "./square";

/** Beside a normalized matrix, anything smaller counts as zero. */
export const TINY: f64 = 1e-280;
/** After this many sweeps without a split, the test that spares small eigenvalues is taken to be stuck on underflow. */
const STRICT_TEST_SWEEPS: u32 = 40;

/** For any one eigenvalue. */
// @inline
export function mostSweeps(size: u32): u32 {
  return max<u32>(size, 10) * 30;
}

/** Of the element left of the diagonal in `row`, by Ahues and Tisseur's test, which spares a graded matrix's small eigenvalues. */
function isNegligible<Element>(h: Square<Element>, row: u32): bool {
  const below = h.magnitudeAt(row, row - 1);
  const corner = h.magnitudeAt(row, row);
  let neighbours = h.magnitudeAt(row - 1, row - 1) + corner;
  if (neighbours === 0) {
    if (row > 1) neighbours += h.magnitudeAt(row - 1, row - 2);
    if (row + 1 < h.size) neighbours += h.magnitudeAt(row + 1, row);
  }
  if (below > EPSILON * neighbours) return false;
  const above = h.magnitudeAt(row - 1, row);
  const gap = magnitude(f64x2.sub(h.complexAt(row - 1, row - 1), h.complexAt(row, row)));
  const scale = max(below, above) + max(corner, gap);
  return below * (above / scale) <= max(TINY, EPSILON * corner * (gap / scale));
}

/** The first row of the unreduced block that ends at `last`. What parts it from the rows above becomes zero. */
export function startOfBlock<Element>(h: Square<Element>, last: u32, sweeps: u32): u32 {
  const floor = sweeps > STRICT_TEST_SWEEPS ? EPSILON : TINY;
  let first = last;
  while (first > 0 && h.magnitudeAt(first, first - 1) > floor && !isNegligible(h, first)) first--;
  if (first > 0) h.clearAt(first, first - 1);
  return first;
}
