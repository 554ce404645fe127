// What each fold means, a vector at a time. `fold` is a constant where these are inlined, so only one branch is left.
import { Fold } from "../abi/reduce";
import { maximum, minimum } from "../simd/lanes";

/** The fold that joins two partial results of `fold`. */
// @inline
export function joinerOf(fold: Fold): Fold {
  if (fold === Fold.Min || fold === Fold.MinAbs || fold === Fold.FindFirst) return Fold.Min;
  if (fold === Fold.Max || fold === Fold.MaxAbs) return Fold.Max;
  return fold === Fold.Product || fold === Fold.NanMin || fold === Fold.NanMax ? fold : Fold.Sum;
}

/** The value that `join` ignores. */
// @inline
export function identity<T>(joiner: Fold): v128 {
  if (joiner === Fold.Sum) return v128.splat<T>(0);
  if (joiner === Fold.Product) return v128.splat<T>(1);
  if (isFloat<T>()) return v128.splat<T>(<T>(joiner === Fold.Min ? Infinity : joiner === Fold.Max ? -Infinity : NaN));
  const lowest: i64 = isSigned<T>() ? i64(-1) << (sizeof<T>() * 8 - 1) : 0;
  return v128.splat<T>(<T>(joiner === Fold.Max ? lowest : ~lowest));
}

/** What an element adds to the result. */
// @inline
export function term<T>(fold: Fold, x: v128, center: v128): v128 {
  if (fold === Fold.CountNonzero) return v128.and(v128.ne<T>(x, v128.splat<T>(0)), v128.splat<T>(1));
  if (isFloat<T>()) {
    if (fold === Fold.NanSum) return v128.and(x, v128.eq<T>(x, x));
    if (fold === Fold.CountNumbers) return v128.and(v128.splat<T>(1), v128.eq<T>(x, x));
    if (fold === Fold.SumAbs || fold === Fold.MinAbs || fold === Fold.MaxAbs) return v128.abs<T>(x);
    const distance = v128.sub<T>(x, center);
    if (fold === Fold.SumSquares) return v128.mul<T>(distance, distance);
  }
  return x;
}

/** The lesser or greater of floats, or `a` if either is NaN. Leaving a zero's sign open makes it one instruction. */
// @inline
export function extremeOf<T>(joiner: Fold, a: v128, b: v128): v128 {
  return joiner === Fold.Min || joiner === Fold.NanMin ? v128.pmin<T>(a, b) : v128.pmax<T>(a, b);
}

// @inline
export function join<T>(joiner: Fold, a: v128, b: v128): v128 {
  if (sizeof<T>() >= 4) {
    if (joiner === Fold.Sum) return v128.add<T>(a, b);
    if (joiner === Fold.Product) return v128.mul<T>(a, b);
  }
  if (!isFloat<T>()) return joiner === Fold.Min ? minimum<T>(a, b) : maximum<T>(a, b);
  const best = extremeOf<T>(joiner, a, b);
  if (joiner === Fold.Min || joiner === Fold.Max) return v128.or(best, v128.ne<T>(b, b));
  return v128.bitselect(best, b, v128.eq<T>(a, a));
}

/** Joins a vector's lanes into its first. */
// @inline
export function reduceLanes<T>(joiner: Fold, lanes: v128): v128 {
  let all = join<T>(joiner, lanes, v128.shuffle<u32>(lanes, lanes, 2, 3, 0, 1));
  if (sizeof<T>() <= 4) all = join<T>(joiner, all, v128.shuffle<u32>(all, all, 1, 0, 3, 2));
  if (sizeof<T>() <= 2) all = join<T>(joiner, all, i32x4.shr_u(all, 16));
  if (sizeof<T>() === 1) all = join<T>(joiner, all, i32x4.shr_u(all, 8));
  return all;
}

/** A mask of a vector's last `bytes` bytes, from 0 to 16. */
// @inline
export function lastBytes(bytes: usize): v128 {
  return i8x16.lt_s(i8x16(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0), i8x16.splat(i8(bytes)));
}
