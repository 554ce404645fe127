// Complex numbers, each a vector of its two `f64` parts.

// @inline
export function re(z: v128): f64 {
  return f64x2.extract_lane(z, 0);
}

// @inline
export function im(z: v128): f64 {
  return f64x2.extract_lane(z, 1);
}

// @inline
export function conjugate(z: v128): v128 {
  return v128.xor(z, i64x2(0, i64.MIN_VALUE));
}

// @inline
export function times(z: v128, factor: f64): v128 {
  return f64x2.mul(z, f64x2.splat(factor));
}

// @inline
export function over(z: v128, divisor: f64): v128 {
  return f64x2.div(z, f64x2.splat(divisor));
}

/** What depends on `factor` alone leaves a loop in which it is fixed. */
// @inline
export function product(factor: v128, z: v128): v128 {
  const crossed = f64x2.mul(v128.shuffle<u32>(z, z, 2, 3, 0, 1), f64x2(-im(factor), im(factor)));
  return f64x2.add(times(z, re(factor)), crossed);
}

/** `|re| + |im|`, which is within √2 of the modulus and needs no square. */
// @inline
export function magnitude(z: v128): f64 {
  return abs(re(z)) + abs(im(z));
}

// @inline
export function squaredModulus(z: v128): f64 {
  return re(z) * re(z) + im(z) * im(z);
}

/** Both are scaled first, so that no square overflows or vanishes. */
export function quotient(z: v128, divisor: v128): v128 {
  const size = magnitude(divisor);
  const scaled = over(divisor, size);
  return over(product(conjugate(scaled), over(z, size)), squaredModulus(scaled));
}

/** One of the two square roots of a number whose magnitude is at most about one. */
export function squareRoot(z: v128): v128 {
  const larger = sqrt((sqrt(squaredModulus(z)) + abs(re(z))) / 2);
  if (larger === 0) return z;
  const smaller = im(z) / (2 * larger);
  return re(z) >= 0 ? f64x2(larger, smaller) : f64x2(smaller, larger);
}
