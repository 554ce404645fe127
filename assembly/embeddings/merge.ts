// Putting a private copy of a row back into a table that other threads have changed meanwhile. With
//
//   mine = copy - start        theirs = shared - start        overlap = mine·theirs / theirs·theirs, kept within 0 and 1
//
// the shared row gains mine - overlap * theirs * (1 - 1 / threads). Unrelated changes thus add up. But where every thread
// has corrected the same error, the corrections come to less than two: a plain sum would overshoot, and diverge.
import { addToColumn, loadColumn } from "../aggregates/columns";
import { relaxedMultiplyAdd } from "../simd/lanes";

// @inline
function change(row: usize, start: usize, at: usize, isWhole: bool): v128 {
  return f32x4.sub(loadColumn<f32>(row + at, isWhole), loadColumn<f32>(start + at, isWhole));
}

// @inline
function sumOfLanes(x: v128): f32 {
  const pairs = f32x4.add(x, v128.shuffle<f32>(x, x, 2, 3, 2, 3));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

/** The three rows are `bytes` of packed float32, apart from each other. Only `shared` changes. */
export function mergeRow(shared: usize, copy: usize, start: usize, bytes: usize, threads: u32): void {
  let dot = f32x4.splat(0);
  let square = dot;
  for (let at: usize = 0; at < bytes; at += at + 16 <= bytes ? 16 : 4) {
    const isWhole = at + 16 <= bytes;
    const theirs = change(shared, start, at, isWhole);
    dot = relaxedMultiplyAdd<f32>(change(copy, start, at, isWhole), theirs, dot);
    square = relaxedMultiplyAdd<f32>(theirs, theirs, square);
  }
  const agreement = sumOfLanes(dot);
  const overlap = agreement > 0 ? min<f32>(agreement / sumOfLanes(square), 1) : 0;
  const discount = f32x4.splat(overlap * (1 - 1 / f32(threads)));
  for (let at: usize = 0; at < bytes; at += at + 16 <= bytes ? 16 : 4) {
    const isWhole = at + 16 <= bytes;
    const done = f32x4.mul(discount, change(shared, start, at, isWhole));
    addToColumn<f32>(shared + at, f32x4.sub(change(copy, start, at, isWhole), done), isWhole);
  }
}
