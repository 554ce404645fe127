// Parlett and Reinsch's balancing: a similarity, with no rounding, after which the eigenvalues are found more accurately.
import { scratch, scratchRecord } from "../heap/scratch";
import { showProgress } from "../jobs/pool";
import { get, multiplyRun, set, swapRuns } from "../linalg/dense";
import { Square } from "./square";

/** No element is scaled beyond this, and no scale goes beyond it or below its inverse. */
const LIMIT: f64 = 1e270;

/** Element `i` of the balanced matrix's eigenvector, times `scales[i]`, is element `origins[i]` of the original's. */
@unmanaged
export class Balance {
  scales: usize;
  origins: usize;
  isScaled: bool;

  @inline originOf(index: u32): u32 {
    return load<u32>(this.origins + index * 4);
  }
}

function exchange<Element>(a: Square<Element>, balance: Balance, one: u32, other: u32): void {
  const parts = u32(sizeof<Element>() / 8);
  swapRuns(a.size * parts, a.at(one, 0), a.at(other, 0));
  for (let row: u32 = 0; row < a.size; row++) swapRuns(parts, a.at(row, one), a.at(row, other));
  const origin = balance.originOf(one);
  store<u32>(balance.origins + one * 4, balance.originOf(other));
  store<u32>(balance.origins + other * 4, origin);
}

/** The first row, or column, of the block from `first` up to `end` with only zeros off the diagonal; or else `end`. */
function findIsolated<Element>(a: Square<Element>, first: u32, end: u32, isRow: bool): u32 {
  for (let step = first; step < end; step++) {
    // Rows go to the end, so they are sought from there, and a triangular matrix keeps its order.
    const index = isRow ? end - 1 - (step - first) : step;
    let other = first;
    while (
      other < end &&
      (other === index || (isRow ? a.magnitudeAt(index, other) : a.magnitudeAt(other, index)) === 0)
    )
      other++;
    if (other === end) return index;
  }
  return end;
}

/** Scales a column by a power of two, and its row by the inverse, if that evens out their norms within the block. */
function balanceRowAndColumn<Element>(a: Square<Element>, scales: usize, first: u32, end: u32, index: u32): bool {
  let column: f64 = 0;
  let row: f64 = 0;
  let columnPeak = get(scales, index);
  let rowPeak = 1 / columnPeak;
  for (let other: u32 = 0; other < a.size; other++) {
    const isInBlock = other >= first && other < end;
    columnPeak = max(columnPeak, a.magnitudeAt(other, index));
    rowPeak = max(rowPeak, a.magnitudeAt(index, other));
    if (isInBlock) column += a.magnitudeAt(other, index);
    if (isInBlock) row += a.magnitudeAt(index, other);
  }
  if (!(column > 0 && row > 0 && column + row < Infinity)) return false;
  let factor: f64 = 1;
  while (2 * column * factor < row / factor && columnPeak * factor < LIMIT && factor < LIMIT) factor *= 2;
  while (column * factor > (2 * row) / factor && rowPeak / factor < LIMIT && factor > 1 / LIMIT) factor /= 2;
  if (column * factor + row / factor >= 0.95 * (column + row) || factor === 1) return false;

  const parts = u32(sizeof<Element>() / 8);
  for (let other: u32 = 0; other < a.size; other++) {
    if (other === index) continue;
    multiplyRun(parts, a.at(other, index), factor);
    multiplyRun(parts, a.at(index, other), 1 / factor);
  }
  set(scales, index, get(scales, index) * factor);
  return true;
}

/** Moves the eigenvalues that can be read off the diagonal to its ends, and scales the block that is left between them. */
export function balanceMatrix<Element>(a: Square<Element>): Balance {
  const balance = scratchRecord<Balance>();
  balance.scales = scratch(a.size * 8);
  balance.origins = scratch(a.size * 4);
  for (let index: u32 = 0; index < a.size; index++) {
    set(balance.scales, index, 1);
    store<u32>(balance.origins + index * 4, index);
  }

  let first: u32 = 0;
  let end = a.size;
  for (let row = findIsolated(a, first, end, true); row < end; row = findIsolated(a, first, end, true))
    exchange(a, balance, row, --end);
  for (let column = findIsolated(a, first, end, false); column < end; column = findIsolated(a, first, end, false))
    exchange(a, balance, column, first++);

  balance.isScaled = false;
  for (let hasChanged = true; hasChanged; showProgress()) {
    hasChanged = false;
    for (let index = first; index < end; index++)
      if (balanceRowAndColumn(a, balance.scales, first, end, index)) hasChanged = true;
    if (hasChanged) balance.isScaled = true;
  }
  return balance;
}
