// The check of indices before a gather or a scatter trusts them.

/** A lane's sign is set if its index is out of range: one of the two terms is then negative, even if the other wraps. */
// @inline
function outOfRange<T>(indices: v128, extents: v128): v128 {
  return v128.or(v128.add<T>(indices, extents), v128.add<T>(v128.not(indices), extents));
}

// @inline
function outOfRangeInLine<T>(from: usize, extents: v128): v128 {
  const first = v128.or(outOfRange<T>(v128.load(from), extents), outOfRange<T>(v128.load(from, 16), extents));
  return v128.or(
    first,
    v128.or(outOfRange<T>(v128.load(from, 32), extents), outOfRange<T>(v128.load(from, 48), extents)),
  );
}

function areWithinAs<T>(from: usize, bytes: usize, extent: u32): bool {
  const extents = v128.splat<T>(<T>extent);
  const last = from + bytes - 64;
  let signs = outOfRangeInLine<T>(last, extents);
  for (; from < last; from += 64) signs = v128.or(signs, outOfRangeInLine<T>(from, extents));
  return v128.bitmask<T>(signs) === 0;
}

/**
 * Whether packed signed indices of `width` 4 or 8, which fill 64 bytes at least, are all from `-extent` to below `extent`.
 * `extent` is at most 2^30.
 */
export function areWithin(width: u32, count: u32, from: usize, extent: u32): i32 {
  if (width === 8) return i32(areWithinAs<i64>(from, count * 8, extent));
  return i32(areWithinAs<i32>(from, count * 4, extent));
}
