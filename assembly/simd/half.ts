// IEEE binary16 to and from float32, four lanes at a time. Each half sits in the low bits of a 32-bit lane.

/** The difference of the two exponent biases, in float32's exponent field. */
const REBIAS: i32 = (127 - 15) << 23;

// @inline
export function halvesToFloats(halves: v128): v128 {
  const magnitude = v128.and(halves, i32x4.splat(0x7fff));
  const rebias = i32x4.splat(REBIAS);
  const special = v128.and(i32x4.gt_s(magnitude, i32x4.splat(0x7bff)), rebias);
  const normal = i32x4.add(i32x4.add(i32x4.shl(magnitude, 13), rebias), special);
  const subnormal = f32x4.mul(f32x4.convert_i32x4_s(magnitude), f32x4.splat(1.0 / 16777216));
  const unsigned = v128.bitselect(subnormal, normal, i32x4.lt_s(magnitude, i32x4.splat(0x400)));
  return v128.or(unsigned, i32x4.shl(v128.xor(halves, magnitude), 16));
}

/** Rounds to nearest, ties to even. */
// @inline
export function floatsToHalves(floats: v128): v128 {
  const magnitude = f32x4.abs(floats);
  const odd = v128.and(i32x4.shr_u(magnitude, 13), i32x4.splat(1));
  const rounded = i32x4.shr_u(i32x4.add(i32x4.add(magnitude, i32x4.splat(0xfff - REBIAS)), odd), 13);
  const normal = i32x4.min_u(rounded, i32x4.splat(0x7c00));
  // The last place of 0.5 is 2^-24, the step between subnormal halves, so the addition does the rounding.
  const half = f32x4.splat(0.5);
  const subnormal = i32x4.sub(f32x4.add(magnitude, half), half);
  const number = v128.bitselect(subnormal, normal, f32x4.lt(magnitude, f32x4.splat(1.0 / 16384)));
  const unsigned = v128.or(number, v128.and(f32x4.ne(floats, floats), i32x4.splat(0x7e00)));
  return v128.or(unsigned, i32x4.shr_u(v128.xor(floats, magnitude), 16));
}

export function halfToFloat(half: u32): f32 {
  return f32x4.extract_lane(halvesToFloats(i32x4.splat(half)), 0);
}

/** Goes through float32 rounded to odd, which keeps the second rounding from making a false tie. */
export function doubleToHalf(value: f64): u32 {
  const nearest = f32(value);
  let bits = reinterpret<u32>(nearest);
  if (abs(f64(nearest)) > abs(value)) bits = (bits - 1) | 1;
  else if (abs(f64(nearest)) < abs(value)) bits |= 1;
  return i32x4.extract_lane(floatsToHalves(i32x4.splat(bits)), 0);
}
