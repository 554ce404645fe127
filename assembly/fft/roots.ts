// Roots of unity. Angles are reduced in integers, so each root is good to its last place and quarter turns are exact.
import { multiplyAdd } from "../simd/lanes";
import { storeTwiddle } from "./complex";

/** The cosine and sine of an angle of at most π/4, by their Taylor series. */
// @inline
function cosineAndSine(angle: f64): v128 {
  const z = f64x2.splat(angle * angle);
  let series = f64x2(1.0 / 20922789888000.0, 1.0 / 355687428096000.0);
  series = multiplyAdd<f64>(series, z, f64x2(-1.0 / 87178291200.0, -1.0 / 1307674368000.0));
  series = multiplyAdd<f64>(series, z, f64x2(1.0 / 479001600.0, 1.0 / 6227020800.0));
  series = multiplyAdd<f64>(series, z, f64x2(-1.0 / 3628800.0, -1.0 / 39916800.0));
  series = multiplyAdd<f64>(series, z, f64x2(1.0 / 40320.0, 1.0 / 362880.0));
  series = multiplyAdd<f64>(series, z, f64x2(-1.0 / 720.0, -1.0 / 5040.0));
  series = multiplyAdd<f64>(series, z, f64x2(1.0 / 24.0, 1.0 / 120.0));
  series = multiplyAdd<f64>(series, z, f64x2(-1.0 / 2.0, -1.0 / 6.0));
  const leading = f64x2(1, angle);
  return multiplyAdd<f64>(f64x2.mul(leading, z), series, leading);
}

/** Stores `exp(-2πi power / order)` as a twiddle. `power` is below `order`. */
// @inline
export function storeRoot<T>(address: usize, power: u32, order: u32): void {
  const fourfold = 4 * f64(power);
  const quarters = nearest(fourfold / f64(order));
  const near = cosineAndSine(((quarters * f64(order) - fourfold) / f64(order)) * (Math.PI / 2));
  const cosine = f64x2.extract_lane(near, 0);
  const sine = f64x2.extract_lane(near, 1);
  const turns = i32(quarters);
  const sign: f64 = turns & 2 ? -1 : 1;
  if (turns & 1) storeTwiddle<T>(address, sign * sine, -sign * cosine);
  else storeTwiddle<T>(address, sign * cosine, sign * sine);
}
