// Piecewise linear interpolation in float64, with NumPy's answers at the edges.
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";

const PIECE: u32 = 4096;

@unmanaged
class Interpolation {
  to: usize;
  places: usize;
  count: u32;
  knots: usize;
  values: usize;
  length: u32;
  left: f64;
  right: f64;
}

/** The index of the first of `length` packed knots that is NaN or below the one before, or -1. */
export function firstDescent(knots: usize, length: i32): i32 {
  let before = -Infinity;
  for (let index = 0; index < length; index++) {
    const knot = load<f64>(knots + index * 8);
    if (!(knot >= before)) return index;
    before = knot;
  }
  return -1;
}

/** The offset in bytes of the last knot that is at most `x`, which the first is. It has no branch to mispredict. */
// @inline
function search(knots: usize, length: u32, x: f64): usize {
  let offset: usize = 0;
  for (let left = length; left > 1; left -= left >> 1) {
    const distance = (left >> 1) * 8;
    offset += distance & -u32(load<f64>(knots + offset + distance) <= x);
  }
  return offset;
}

/** The line from the knot and value at these addresses to the next, at `x`. */
// @inline
function between(knot: usize, value: usize, x: f64): f64 {
  const low = load<f64>(value);
  const high = load<f64>(value, 8);
  if (x === load<f64>(knot) || low === high) return low;
  const slope = (high - low) / (load<f64>(knot, 8) - load<f64>(knot));
  const fromBelow = slope * (x - load<f64>(knot)) + low;
  // From an infinity, only the other end gives a number.
  return Number.isNaN(fromBelow) ? slope * (x - load<f64>(knot, 8)) + high : fromBelow;
}

function interpolatePiece(context: usize, chunk: u32): void {
  const job = changetype<Interpolation>(context);
  const knots = job.knots;
  const values = job.values;
  const lastOffset = (job.length - 1) * 8;
  const lowest = load<f64>(knots);
  const highest = load<f64>(knots + lastOffset);
  const end = min(job.count, (chunk + 1) * PIECE) * 8;
  let offset: usize = 0;
  for (let at = chunk * PIECE * 8; at < end; at += 8) {
    const x = load<f64>(job.places + at);
    let y = x;
    if (x >= lowest && x < highest) {
      // Places in order mostly stay between the same knots. One branch for both tests is rarely taken by others.
      const stays = u32(x >= load<f64>(knots + offset)) & u32(x < load<f64>(knots + offset, 8));
      if (!stays) offset = search(knots, job.length, x);
      y = between(knots + offset, values + offset, x);
    } else if (x < lowest) y = job.left;
    else if (x > highest) y = job.right;
    else if (x === highest) y = load<f64>(values + lastOffset);
    store<f64>(job.to + at, y);
  }
}

/**
 * Writes, for each of `count` places, the height of the line through `length` knots and their values, or `left` or
 * `right` outside the knots, which ascend. All are packed float64 and not empty, and `to` is apart from the others.
 */
export function interpolate(
  to: usize,
  places: usize,
  count: u32,
  knots: usize,
  values: usize,
  length: u32,
  left: f64,
  right: f64,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Interpolation>();
  job.to = to;
  job.places = places;
  job.count = count;
  job.knots = knots;
  job.values = values;
  job.length = length;
  job.left = left;
  job.right = right;
  forEachChunk(interpolatePiece, changetype<usize>(job), piecesOf(count, PIECE), count >= 2 * PIECE);
  releaseScratch(mark);
}
