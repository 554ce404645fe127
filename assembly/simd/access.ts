// Loads and stores of vectors that are cut short or spread out. Elements have 32 or 64 bits.

/** Reads no more than `bytes`, which is not zero. Lanes past them repeat the first. */
// @inline
export function loadUpTo<T>(from: usize, bytes: usize): v128 {
  if (bytes >= 16) return v128.load(from);
  let lanes = v128.load_splat<T>(from);
  if (sizeof<T>() === 4 && bytes > 4) lanes = v128.load32_lane(from, lanes, 1, 4);
  if (sizeof<T>() === 4 && bytes > 8) lanes = v128.load32_lane(from, lanes, 2, 8);
  return lanes;
}

// @inline
export function storeUpTo<T>(to: usize, bytes: usize, lanes: v128): void {
  if (bytes >= 16) {
    v128.store(to, lanes);
  } else {
    v128.store_lane<T>(to, lanes, 0);
    if (sizeof<T>() === 4 && bytes > 4) v128.store32_lane(to, lanes, 1, 4);
    if (sizeof<T>() === 4 && bytes > 8) v128.store32_lane(to, lanes, 2, 8);
  }
}

/** Every other one of seven 32-bit elements. */
// @inline
export function loadAlternate(from: usize): v128 {
  return v128.shuffle<u32>(v128.load(from), v128.load(from, 12), 0, 2, 5, 7);
}

/** Of eight 32-bit elements, those at even places. */
// @inline
export function evens(low: v128, high: v128): v128 {
  return v128.shuffle<u32>(low, high, 0, 2, 4, 6);
}

// @inline
export function odds(low: v128, high: v128): v128 {
  return v128.shuffle<u32>(low, high, 1, 3, 5, 7);
}

/** Elements that are `step` bytes apart. */
// @inline
export function loadSpaced<T>(from: usize, step: usize): v128 {
  const pair = v128.load_lane<T>(from + step, v128.load_zero<T>(from), 1);
  if (sizeof<T>() === 8) return pair;
  return v128.load32_lane(from + 3 * step, v128.load32_lane(from + 2 * step, pair, 2), 3);
}

// @inline
export function storeSpaced<T>(to: usize, step: usize, lanes: v128): void {
  v128.store_lane<T>(to, lanes, 0);
  v128.store_lane<T>(to + step, lanes, 1);
  if (sizeof<T>() === 8) return;
  v128.store32_lane(to + 2 * step, lanes, 2);
  v128.store32_lane(to + 3 * step, lanes, 3);
}
