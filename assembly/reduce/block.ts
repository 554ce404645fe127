// The inner loops of reductions: each folds a small matrix into one total for each of its lines.
//
// A tail is the vector that ends where the elements do, with the lanes before them masked. So loops read up to 63
// bytes before their input, which is always in memory, and never past its end.
import { TypeCode } from "../abi/core";
import { Fold } from "../abi/reduce";
import { extremeOf, identity, join, joinerOf, lastBytes, reduceLanes, term } from "./folds";

/** How many steps one accumulator takes in a row, which bounds the rounding error of a sum. */
const RUN: usize = 16;
const SWEEP_BYTES: usize = 128;

@unmanaged
export class Block {
  /** Packed; the block is joined to what they hold. The 16 bytes before them may be rewritten unchanged. */
  totals: usize;
  /** Packed, one for each line. */
  centers: usize;
  from: usize;
  lines: u32;
  length: u32;
  /** True if each line is packed and `pitch` is from line to line; false if the lines lie side by side. */
  along: bool;
  pitch: isize;
  /** For `Fold.FindFirst`: the position of each line's first element, and the step to the next. */
  position: u32;
  positionStep: u32;
}

// @inline
function joinFour<T>(fold: Fold, at: usize, step: isize, center: v128): v128 {
  const joiner = joinerOf(fold);
  const first = join<T>(joiner, term<T>(fold, v128.load(at), center), term<T>(fold, v128.load(at + step), center));
  const third = term<T>(fold, v128.load(at + 2 * step), center);
  return join<T>(joiner, first, join<T>(joiner, third, term<T>(fold, v128.load(at + 3 * step), center)));
}

/** Joins `count` vectors that lie `step` bytes apart to `total`. */
// @inline
function foldVectors<T>(
  fold: Fold,
  total: v128,
  from: usize,
  count: usize,
  step: isize,
  center: v128,
  neutral: v128,
): v128 {
  const joiner = joinerOf(fold);
  let at = from;
  let left = count;
  while (left >= 4) {
    let steps = min(left / 4, RUN);
    let run = neutral;
    left -= steps * 4;
    do {
      run = join<T>(joiner, run, joinFour<T>(fold, at, step, center));
      at += 4 * step;
    } while (--steps);
    total = join<T>(joiner, total, run);
  }
  for (; left; left--, at += step) total = join<T>(joiner, total, term<T>(fold, v128.load(at), center));
  return total;
}

/** One comparison notices a NaN in either vector of a pair, since the better of them is NaN if the first is. */
// @inline
function areNumbers<T>(fold: Fold, best: v128, second: v128): v128 {
  return fold === Fold.Min ? v128.le<T>(best, second) : v128.le<T>(second, best);
}

// @inline
function sweepFloats<T>(fold: Fold, from: usize, bytes: usize): v128 {
  let best = v128.load(from);
  let numbers = i32x4.splat(-1);
  let at = from;
  do {
    const second0 = v128.load(at, 16);
    const pair0 = extremeOf<T>(fold, v128.load(at), second0);
    const second1 = v128.load(at, 48);
    const pair1 = extremeOf<T>(fold, v128.load(at, 32), second1);
    const second2 = v128.load(at, 80);
    const pair2 = extremeOf<T>(fold, v128.load(at, 64), second2);
    const second3 = v128.load(at, 112);
    const pair3 = extremeOf<T>(fold, v128.load(at, 96), second3);
    best = extremeOf<T>(
      fold,
      best,
      extremeOf<T>(fold, extremeOf<T>(fold, pair0, pair1), extremeOf<T>(fold, pair2, pair3)),
    );
    const low = v128.and(areNumbers<T>(fold, pair0, second0), areNumbers<T>(fold, pair1, second1));
    const high = v128.and(areNumbers<T>(fold, pair2, second2), areNumbers<T>(fold, pair3, second3));
    numbers = v128.and(numbers, v128.and(low, high));
    at += SWEEP_BYTES;
  } while (at !== from + bytes);
  return v128.or(best, v128.not(numbers));
}

/** Each lane's least or greatest float, or NaN, in a multiple of `SWEEP_BYTES`: in two thirds of `join`'s steps. */
function extremesOfFloats<T>(fold: Fold, from: usize, bytes: usize): v128 {
  return fold === Fold.Min ? sweepFloats<T>(Fold.Min, from, bytes) : sweepFloats<T>(Fold.Max, from, bytes);
}

// @inline
function foldAlong<T>(fold: Fold, block: Block): void {
  const joiner = joinerOf(fold);
  const neutral = identity<T>(joiner);
  const bytes: usize = block.length * sizeof<T>();
  const tail = lastBytes(bytes & 15);
  const pitch = block.pitch;
  const toCenter = block.centers - block.totals;
  const end = block.totals + block.lines * sizeof<T>();
  for (let to = block.totals, from = block.from; to < end; to += sizeof<T>(), from += pitch) {
    const center = fold === Fold.SumSquares ? v128.load_splat<T>(to + toCenter) : neutral;
    let total = neutral;
    const swept = isFloat<T>() && (fold === Fold.Min || fold === Fold.Max) ? bytes & ~(SWEEP_BYTES - 1) : 0;
    if (isFloat<T>()) {
      if (swept) total = extremesOfFloats<T>(fold, from, swept);
    }
    total = foldVectors<T>(fold, total, from + swept, (bytes - swept) >> 4, 16, center, neutral);
    if (bytes & 15) {
      total = join<T>(
        joiner,
        total,
        v128.bitselect(term<T>(fold, v128.load(from + bytes - 16), center), neutral, tail),
      );
    }
    v128.store_lane<T>(to, join<T>(joiner, v128.load_splat<T>(to), reduceLanes<T>(joiner, total)), 0);
  }
}

/** Folds the few rows of a wide block a cache line at a time, and returns how many bytes of each that covers. */
// @inline
function foldCacheLines<T>(fold: Fold, block: Block, neutral: v128): isize {
  const joiner = joinerOf(fold);
  const bytes: isize = (block.lines * sizeof<T>()) & ~63;
  const pitch = block.pitch;
  const reach = block.length * pitch;
  const toCenter = block.centers - block.totals;
  const end = block.totals + bytes;
  for (let to = block.totals, from = block.from; to !== end; to += 64, from += 64) {
    const centered = fold === Fold.SumSquares;
    const center0 = centered ? v128.load(to + toCenter) : neutral;
    const center1 = centered ? v128.load(to + toCenter, 16) : neutral;
    const center2 = centered ? v128.load(to + toCenter, 32) : neutral;
    const center3 = centered ? v128.load(to + toCenter, 48) : neutral;
    let run0 = term<T>(fold, v128.load(from), center0);
    let run1 = term<T>(fold, v128.load(from, 16), center1);
    let run2 = term<T>(fold, v128.load(from, 32), center2);
    let run3 = term<T>(fold, v128.load(from, 48), center3);
    for (let at = from + pitch; at !== from + reach; at += pitch) {
      run0 = join<T>(joiner, run0, term<T>(fold, v128.load(at), center0));
      run1 = join<T>(joiner, run1, term<T>(fold, v128.load(at, 16), center1));
      run2 = join<T>(joiner, run2, term<T>(fold, v128.load(at, 32), center2));
      run3 = join<T>(joiner, run3, term<T>(fold, v128.load(at, 48), center3));
    }
    v128.store(to, join<T>(joiner, v128.load(to), run0));
    v128.store(to, join<T>(joiner, v128.load(to, 16), run1), 16);
    v128.store(to, join<T>(joiner, v128.load(to, 32), run2), 32);
    v128.store(to, join<T>(joiner, v128.load(to, 48), run3), 48);
  }
  return bytes;
}

// @inline
function foldAcross<T>(fold: Fold, block: Block): void {
  const joiner = joinerOf(fold);
  const neutral = identity<T>(joiner);
  const bytes: isize = block.lines * sizeof<T>();
  const totals = block.totals;
  const from = block.from;
  const length = block.length;
  const pitch = block.pitch;
  const wide = length <= 2 * RUN && pitch !== 0;
  for (let next = wide ? foldCacheLines<T>(fold, block, neutral) : 0; next < bytes; next += 16) {
    const at = min(next, bytes - 16);
    const center = fold === Fold.SumSquares ? v128.load(block.centers + at) : neutral;
    const before = v128.load(totals + at);
    let after = join<T>(joiner, before, foldVectors<T>(fold, neutral, from + at, length, pitch, center, neutral));
    if (at !== next) after = v128.bitselect(after, before, lastBytes(bytes - next));
    v128.store(totals + at, after);
  }
}

// @inline
function matches<T>(at: usize, center: v128): v128 {
  const x = v128.load(at);
  return isFloat<T>() ? v128.or(v128.eq<T>(x, center), v128.ne<T>(x, x)) : v128.eq<T>(x, center);
}

// @inline
function matchBits<T>(at: usize, vector: u32, center: v128): u32 {
  const mask = matches<T>(at + vector * 16, center);
  return (sizeof<T>() === 8 ? i64x2.bitmask(mask) : i32x4.bitmask(mask)) << (vector * (16 / sizeof<T>()));
}

/** How many of a line's first elements are sure not to match. The center is NaN if any element is. */
// @inline
function skipUnequal<T>(from: usize, length: u32, center: v128): u32 {
  const end = v128.any_true(v128.eq<T>(center, center)) ? from + ((length * sizeof<T>()) & ~63) : from;
  let at = from;
  for (; at !== end; at += 64) {
    const low = v128.or(v128.eq<T>(v128.load(at), center), v128.eq<T>(v128.load(at, 16), center));
    const high = v128.or(v128.eq<T>(v128.load(at, 32), center), v128.eq<T>(v128.load(at, 48), center));
    if (v128.any_true(v128.or(low, high))) break;
  }
  return u32(at - from) / sizeof<T>();
}

/** A total is a 32-bit position, at the start of a slot as wide as `T`. */
function findAlong<T>(block: Block): void {
  const span: u32 = 64 / sizeof<T>();
  const length = block.length;
  for (let line: u32 = 0, from = block.from; line < block.lines; line++, from += block.pitch) {
    const to = block.totals + line * sizeof<T>();
    if (load<u32>(to) < block.position) continue;
    const center = v128.load_splat<T>(block.centers + line * sizeof<T>());
    for (let first = skipUnequal<T>(from, length, center); first < length; first += span) {
      const end = min(first + span, length);
      const at = from + end * sizeof<T>() - 64;
      const low = matchBits<T>(at, 0, center) | matchBits<T>(at, 1, center);
      const bits = (low | matchBits<T>(at, 2, center) | matchBits<T>(at, 3, center)) >> (first + span - end);
      if (!bits) continue;
      store<u32>(to, min(load<u32>(to), block.position + (first + ctz(bits)) * block.positionStep));
      break;
    }
  }
}

function findAcross<T>(block: Block): void {
  const bytes: isize = block.lines * sizeof<T>();
  const step = i32x4.splat(block.positionStep);
  const pitch = block.pitch;
  for (let next: isize = 0; next < bytes; next += 16) {
    // Lines that the tail shares with the vector before it find the same positions again.
    const at = min(next, bytes - 16);
    const center = v128.load(block.centers + at);
    let position = i32x4.splat(block.position);
    let first = v128.load(block.totals + at);
    for (let left = block.length, from = block.from + at; left; left--, from += pitch) {
      first = i32x4.min_u(first, v128.or(position, v128.not(matches<T>(from, center))));
      position = i32x4.add(position, step);
    }
    v128.store(block.totals + at, first);
  }
}

function find<T>(block: Block): void {
  if (block.along) findAlong<T>(block);
  else findAcross<T>(block);
}

// @inline
function foldWith<T>(fold: Fold, block: Block): void {
  if (block.along) foldAlong<T>(fold, block);
  else foldAcross<T>(fold, block);
}

function foldExtreme<T>(fold: Fold, block: Block): void {
  if (fold === Fold.Min) foldWith<T>(Fold.Min, block);
  else foldWith<T>(Fold.Max, block);
}

function foldSum<T>(block: Block): void {
  foldWith<T>(Fold.Sum, block);
}

function foldArithmetic<T>(fold: Fold, block: Block): void {
  if (fold === Fold.Sum) foldSum<T>(block);
  else if (fold === Fold.Product) foldWith<T>(Fold.Product, block);
  else if (sizeof<T>() === 8) foldWith<T>(Fold.CountNonzero, block);
}

function foldFloats<T>(fold: Fold, block: Block): void {
  if (fold === Fold.NanSum) foldWith<T>(Fold.NanSum, block);
  else if (fold === Fold.NanMin) foldWith<T>(Fold.NanMin, block);
  else if (fold === Fold.NanMax) foldWith<T>(Fold.NanMax, block);
  else if (fold === Fold.CountNumbers) foldWith<T>(Fold.CountNumbers, block);
  else if (fold === Fold.SumAbs) foldWith<T>(Fold.SumAbs, block);
  else if (fold === Fold.MinAbs) foldWith<T>(Fold.MinAbs, block);
  else if (fold === Fold.MaxAbs) foldWith<T>(Fold.MaxAbs, block);
  else foldWith<T>(Fold.SumSquares, block);
}

/**
 * Every type but float16 has `Min` and `Max`, and 32- and 64-bit types have `FindFirst`. 64-bit integers have `Sum`,
 * `Product` and `CountNonzero`. float64 has every fold but `SumExp`, and float32 lacks `CountNonzero` too.
 */
export function foldBlock(fold: Fold, type: i32, block: Block): void {
  if (fold === Fold.Min || fold === Fold.Max) {
    if (type === TypeCode.Float64) foldExtreme<f64>(fold, block);
    else if (type === TypeCode.Float32) foldExtreme<f32>(fold, block);
    else if (type === TypeCode.Int64) foldExtreme<i64>(fold, block);
    else if (type === TypeCode.Int32) foldExtreme<i32>(fold, block);
    else if (type === TypeCode.Int16) foldExtreme<i16>(fold, block);
    else if (type === TypeCode.Int8) foldExtreme<i8>(fold, block);
    else if (type === TypeCode.Uint64) foldExtreme<u64>(fold, block);
    else if (type === TypeCode.Uint32) foldExtreme<u32>(fold, block);
    else if (type === TypeCode.Uint16) foldExtreme<u16>(fold, block);
    else foldExtreme<u8>(fold, block);
  } else if (fold === Fold.FindFirst) {
    if (type === TypeCode.Float64) find<f64>(block);
    else if (type === TypeCode.Float32) find<f32>(block);
    else if (type === TypeCode.Int64 || type === TypeCode.Uint64) find<i64>(block);
    else find<i32>(block);
  } else if (fold === Fold.Sum || fold === Fold.Product || fold === Fold.CountNonzero) {
    if (type === TypeCode.Float64) foldArithmetic<f64>(fold, block);
    else if (type === TypeCode.Float32) foldArithmetic<f32>(fold, block);
    else foldArithmetic<i64>(fold, block);
  } else if (type === TypeCode.Float64) {
    foldFloats<f64>(fold, block);
  } else {
    foldFloats<f32>(fold, block);
  }
}
