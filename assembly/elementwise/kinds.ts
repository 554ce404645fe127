// What a formula is made from.
//
// A formula is a class with an inlined method `of<T>`, and is never instantiated: a type argument is the one way to
// hand AssemblyScript code that it will inline. It may not touch memory or a global, and its only branch is
// `isRare ? outOfLine(x) : usual`, of which the usual side is always computed.

export class Unary {}
export class Binary {}
export class Ternary {}

/** Moves each lane down by one, and the lowest to the top. */
// @inline
function rotate<T>(x: v128): v128 {
  if (sizeof<T>() === 8) return v128.shuffle<u64>(x, x, 1, 0);
  if (sizeof<T>() === 4) return v128.shuffle<u32>(x, x, 1, 2, 3, 0);
  if (sizeof<T>() === 2) return v128.shuffle<u16>(x, x, 1, 2, 3, 4, 5, 6, 7, 0);
  return v128.shuffle<u8>(x, x, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0);
}

// @inline
function lane<F, T>(x: v128, y: v128): T {
  return changetype<F>(0).of<T>(v128.extract_lane<T>(x, 0), v128.extract_lane<T>(y, 0));
}

/** Applies a formula of two elements to each pair of lanes, where SIMD has no instruction. */
export function laneByLane<F, T>(x: v128, y: v128): v128 {
  let results = x;
  for (let left = 16 / sizeof<T>(); left > 0; left--) {
    results = rotate<T>(v128.replace_lane<T>(results, 0, lane<F, T>(x, y)));
    x = rotate<T>(x);
    y = rotate<T>(y);
  }
  return results;
}
