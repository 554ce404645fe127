// The second part of a step: each dot product becomes its gradient, and counts in the loss.
//
//   margin = s * dot        miss = sigmoid(-margin) = 1 / (1 + exp(margin))        g = s * miss * rate
import { moderateExpm1 } from "../simd/exponential";
import { inLowBits, relaxedMultiplyAdd, splat, widenLow } from "../simd/lanes";
import { Step } from "./step-record";

/** A tree point whose dot product is this large is left alone. */
const TREE_CUTOFF: f64 = 6;
/** From here on the sigmoid is within 1e-26 of 0 or 1, and is taken to be so. */
const SATURATED: f64 = 60;
/** The least probability that the loss counts, which is float32's resolution just below one. */
const LEAST_PROBABILITY: f32 = 1.0 / 16777216;
const FRACTION_BITS = 23;

/**
 * 1 + exp(x), for |x| up to `SATURATED`. In float32 it is 1 + 2^n * 2^r, where n + r = x / ln 2 and |r| <= 1/2. That
 * takes half the work of the usual way, and the sigmoid is still within 2e-7.
 */
// @inline
function onePlusExp<T>(x: v128): v128 {
  if (sizeof<T>() === 8) return f64x2.add(moderateExpm1<f64>(x), f64x2.splat(2));
  const doublings = f32x4.mul(x, splat<f32>(Math.LOG2E));
  const n = f32x4.nearest(doublings);
  const r = f32x4.sub(doublings, n);
  // A minimax fit of 2^r, in pairs of terms so that the chain is short.
  const square = f32x4.mul(r, r);
  const low = relaxedMultiplyAdd<f32>(r, f32x4.splat(0.693147), f32x4.splat(1));
  const middle = relaxedMultiplyAdd<f32>(r, f32x4.splat(0.055507336), f32x4.splat(0.24022242));
  const high = relaxedMultiplyAdd<f32>(r, f32x4.splat(0.0013264725), f32x4.splat(0.009671514));
  const power = relaxedMultiplyAdd<f32>(relaxedMultiplyAdd<f32>(high, square, middle), square, low);
  return f32x4.add(i32x4.add(power, i32x4.shl(inLowBits<f32>(n, 0), FRACTION_BITS)), f32x4.splat(1));
}

/** `signs` has a float32 for each dot product, of which each output has one for each of `inputs`. */
export function takeGradients<T>(step: Step, signs: usize, inputs: u32): void {
  const lanes: u32 = 16 / sizeof<T>();
  const count = step.outputCount * inputs;
  const gradients = step.gradients;
  const rate = v128.splat<T>(<T>step.rate);
  const end = i32x4.splat(count);
  const treeEnd = i32x4.splat(step.treePoints * inputs);
  let indices = sizeof<T>() === 4 ? i32x4(0, 1, 2, 3) : i32x4(0, 0, 1, 1);
  let likelihood = step.likelihood;
  let exponents = i32x4.splat(0);
  let first: u32 = 0;
  do {
    // Lanes past the end get no sign, and so no gradient and no loss.
    const isPresent = i32x4.lt_s(indices, end);
    const listed = v128.load(signs + first * 4);
    const sign = v128.and(sizeof<T>() === 4 ? listed : widenLow(listed), isPresent);
    const dot = v128.and(v128.load(gradients + first * sizeof<T>()), isPresent);
    const margin = v128.pmax<T>(v128.mul<T>(sign, dot), splat<T>(-SATURATED));
    const signedMiss = v128.div<T>(sign, onePlusExp<T>(v128.pmin<T>(margin, splat<T>(SATURATED))));
    const isSurePoint = v128.and(v128.ge<T>(v128.abs<T>(dot), splat<T>(TREE_CUTOFF)), i32x4.lt_s(indices, treeEnd));
    const isSkipped = v128.or(isSurePoint, v128.ge<T>(margin, splat<T>(SATURATED)));
    v128.store(gradients + first * sizeof<T>(), v128.andnot(v128.mul<T>(signedMiss, rate), isSkipped));
    if (sizeof<T>() === 4) {
      // loss = -log(product of (1 - miss)). Moving the product's exponent aside costs far less than a logarithm.
      const one = f32x4.splat(1);
      const hit = f32x4.pmax(f32x4.splat(LEAST_PROBABILITY), f32x4.sub(one, f32x4.abs(signedMiss)));
      const product = f32x4.mul(likelihood, hit);
      const exponent = i32x4.shr_s(i32x4.sub(product, one), FRACTION_BITS);
      exponents = i32x4.add(exponents, exponent);
      likelihood = i32x4.sub(product, i32x4.shl(exponent, FRACTION_BITS));
    }
    indices = i32x4.add(indices, i32x4.splat(lanes));
    first += lanes;
  } while (first < count);
  exponents = i32x4.add(exponents, v128.shuffle<i32>(exponents, exponents, 2, 3, 2, 3));
  step.exponent += f64(i32x4.extract_lane(exponents, 0) + i32x4.extract_lane(exponents, 1));
  step.likelihood = likelihood;
  step.predictions += f64(count);
}
