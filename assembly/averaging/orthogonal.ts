// The orthogonal rule. With a row r and its copies c in key order, and s = 0 at first:
//
//     d = c - r        s += d - (d·s / s·s) s        and in the end        r += s
//
// So changes that agree count once, and unrelated ones add up. Arithmetic is in float64, where no square of a float32
// overflows or vanishes.

/** The two elements at `address`, or the one and a zero. */
// @inline
function loadWide<T>(address: usize, isPair: bool): v128 {
  if (sizeof<T>() === 8) return isPair ? v128.load(address) : v128.load64_zero(address);
  return f64x2.promote_low_f32x4(isPair ? v128.load64_zero(address) : v128.load32_zero(address));
}

// @inline
function storeWide<T>(address: usize, values: v128, isPair: bool): void {
  if (sizeof<T>() === 4) {
    if (isPair) v128.store64_lane(address, f32x4.demote_f64x2_zero(values), 0);
    else v128.store32_lane(address, f32x4.demote_f64x2_zero(values), 0);
  } else if (isPair) v128.store(address, values);
  else v128.store64_lane(address, values, 0);
}

// @inline
function sumOfLanes(values: v128): f64 {
  return f64x2.extract_lane(values, 0) + f64x2.extract_lane(values, 1);
}

/**
 * Adds the change from `row` to `copy` into `sum`, less its projection on `sum`. All three are `bytes` of packed `T`
 * at any alignment, and are apart. Nothing outside them is touched.
 */
export function addOrthogonal<T>(sum: usize, copy: usize, row: usize, bytes: usize): void {
  let along = f64x2.splat(0);
  let squares = f64x2.splat(0);
  for (let at: usize = 0; at < bytes; at += 2 * sizeof<T>()) {
    const isPair = at + sizeof<T>() < bytes;
    const s = loadWide<T>(sum + at, isPair);
    const d = f64x2.sub(loadWide<T>(copy + at, isPair), loadWide<T>(row + at, isPair));
    along = f64x2.add(along, f64x2.mul(d, s));
    squares = f64x2.add(squares, f64x2.mul(s, s));
  }
  const length = sumOfLanes(squares);
  const kept = f64x2.splat(length > 0 ? 1 - sumOfLanes(along) / length : 1);
  for (let at: usize = 0; at < bytes; at += 2 * sizeof<T>()) {
    const isPair = at + sizeof<T>() < bytes;
    const d = f64x2.sub(loadWide<T>(copy + at, isPair), loadWide<T>(row + at, isPair));
    storeWide<T>(sum + at, f64x2.add(f64x2.mul(loadWide<T>(sum + at, isPair), kept), d), isPair);
  }
}

/** `to += scale * from`, for a `scale` of 1 or -1. The rows are as for `addOrthogonal`. */
export function addRow<T>(to: usize, scale: T, from: usize, bytes: usize): void {
  const scales = v128.splat<T>(scale);
  let at: usize = 0;
  for (; at + 16 <= bytes; at += 16)
    v128.store(to + at, v128.add<T>(v128.load(to + at), v128.mul<T>(scales, v128.load(from + at))));
  for (; at < bytes; at += sizeof<T>()) store<T>(to + at, load<T>(to + at) + scale * load<T>(from + at));
}
