// Layer normalization.

import { TypeCode } from "../abi/core";
import { sumLanes } from "../blas/vector";
import { releaseScratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachRange } from "../jobs/work";
import { loadUpTo, storeUpTo } from "../simd/access";
import { splat, widenLow } from "../simd/lanes";

@unmanaged
class Rows {
  type: i32;
  columns: u32;
  epsilon: f64;
  y: usize;
  x: usize;
  scales: usize;
  biases: usize;
  means: usize;
  inverses: usize;
}

// @inline
function loadPair<T>(from: usize): v128 {
  return sizeof<T>() === 8 ? v128.load(from) : widenLow(v128.load64_zero(from));
}

/** The mean of `x - centre`, or of its square. Sums are float64, so long rows lose nothing. */
// @inline
function moment<T>(squared: bool, count: u32, x: usize, centre: f64): f64 {
  const centres = f64x2.splat(centre);
  let even = f64x2.splat(0);
  let odd = even;
  let left = count;
  for (; left >= 4; left -= 4, x += 4 * sizeof<T>()) {
    const first = loadPair<T>(x);
    const second = loadPair<T>(x + 2 * sizeof<T>());
    even = f64x2.add(even, squared ? square(f64x2.sub(first, centres)) : first);
    odd = f64x2.add(odd, squared ? square(f64x2.sub(second, centres)) : second);
  }
  let sum = sumLanes<f64>(f64x2.add(even, odd));
  for (; left > 0; left--, x += sizeof<T>()) {
    const term = f64(load<T>(x)) - centre;
    sum += squared ? term * term : term;
  }
  return sum / count;
}

// @inline
function square(x: v128): v128 {
  return f64x2.mul(x, x);
}

function normalizeRow<T>(job: Rows, row: u32): void {
  const bytes = job.columns * sizeof<T>();
  const y = job.y + row * bytes;
  const x = job.x + row * bytes;
  const mean = moment<T>(false, job.columns, x, 0);
  const inverse = 1 / sqrt(moment<T>(true, job.columns, x, mean) + job.epsilon);
  if (job.means) {
    store<T>(job.means + row * sizeof<T>(), <T>mean);
    store<T>(job.inverses + row * sizeof<T>(), <T>inverse);
  }
  const means = splat<T>(mean);
  const inverses = splat<T>(inverse);
  const scales = job.scales;
  const biases = job.biases;
  for (let at: usize = 0; at < bytes; at += 16) {
    const left = bytes - at;
    let lanes = v128.mul<T>(v128.sub<T>(loadUpTo<T>(x + at, left), means), inverses);
    if (scales) lanes = v128.mul<T>(lanes, loadUpTo<T>(scales + at, left));
    if (biases) lanes = v128.add<T>(lanes, loadUpTo<T>(biases + at, left));
    storeUpTo<T>(y + at, left, lanes);
  }
}

function normalizeRange(context: usize, first: u32, end: u32): void {
  const job = changetype<Rows>(context);
  for (let row = first; row < end; row++) {
    if (job.type === TypeCode.Float32) normalizeRow<f32>(job, row);
    else normalizeRow<f64>(job, row);
  }
}

/**
 * Gives each row of `x` a mean of 0 and a variance of 1, then applies each column's scale and bias. `means`
 * and `inverses` get each row's mean and one over its deviation. Any of these may be zero for none, the last two
 * together. There is at least one row.
 */
export function normalizeRows(
  type: i32,
  rows: u32,
  columns: u32,
  epsilon: f64,
  y: usize,
  x: usize,
  scales: usize,
  biases: usize,
  means: usize,
  inverses: usize,
): void {
  const mark = scratchMark();
  const job = scratchRecord<Rows>();
  job.type = type;
  job.columns = columns;
  job.epsilon = epsilon;
  job.y = y;
  job.x = x;
  job.scales = scales;
  job.biases = biases;
  job.means = means;
  job.inverses = inverses;
  forEachRange(normalizeRange, changetype<usize>(job), rows, u64(columns) * 20);
  releaseScratch(mark);
}
