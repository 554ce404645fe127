// Complex numbers in vectors, with their parts interleaved: one of `f64`, or two of `f32`, which belong to two lines.

// @inline
export function swapParts<T>(z: v128): v128 {
  return sizeof<T>() === 8 ? v128.shuffle<u32>(z, z, 2, 3, 0, 1) : v128.shuffle<u32>(z, z, 1, 0, 3, 2);
}

/** `re + i im` in every place. */
// @inline
export function splatComplex<T>(re: f64, im: f64): v128 {
  return sizeof<T>() === 8 ? f64x2(re, im) : f32x4(f32(re), f32(im), f32(re), f32(im));
}

/** The sign bits of the imaginary parts. */
// @inline
export function imaginarySigns<T>(): v128 {
  return sizeof<T>() === 8 ? i64x2(0, i64.MIN_VALUE) : i32x4(0, i32.MIN_VALUE, 0, i32.MIN_VALUE);
}

// @inline
export function conjugate<T>(z: v128): v128 {
  return v128.xor(z, imaginarySigns<T>());
}

// @inline
export function timesMinusI<T>(z: v128): v128 {
  return conjugate<T>(swapParts<T>(z));
}

/** A twiddle is a factor stored as `-im, im, re`, so that loads alone put it in the form that a product needs. */
// @inline
export function twiddleBytes<T>(): usize {
  return 3 * sizeof<T>();
}

// @inline
export function storeTwiddle<T>(address: usize, re: f64, im: f64): void {
  store<T>(address, <T>-im);
  store<T>(address, <T>im, sizeof<T>());
  store<T>(address, <T>re, 2 * sizeof<T>());
}

/** A twiddle's real part, in every lane. */
// @inline
export function realOfTwiddle<T>(twiddle: usize): v128 {
  return v128.load_splat<T>(twiddle + 2 * sizeof<T>());
}

/** What swapped parts are multiplied by, to multiply by `i` times a twiddle's imaginary part. */
// @inline
export function imaginaryOfTwiddle<T>(twiddle: usize): v128 {
  return sizeof<T>() === 8 ? v128.load(twiddle) : v128.load64_splat(twiddle);
}

// @inline
export function timesTwiddle<T>(z: v128, twiddle: usize): v128 {
  const crossed = v128.mul<T>(swapParts<T>(z), imaginaryOfTwiddle<T>(twiddle));
  return v128.add<T>(v128.mul<T>(z, realOfTwiddle<T>(twiddle)), crossed);
}
