// Forward transforms of a few points, which a pass repeats.
//
// A butterfly is a class with an inlined method, and is never instantiated: a type argument is the one way to hand
// AssemblyScript code that it will inline. `of` reads its points `xStep` bytes apart, and writes their transform `yStep`
// bytes apart. If `twiddled`, term `k` is multiplied by twiddle `k - 1` of those at `w`.
import { splat } from "../simd/lanes";
import {
  imaginaryOfTwiddle,
  realOfTwiddle,
  splatComplex,
  swapParts,
  timesMinusI,
  timesTwiddle,
  twiddleBytes,
} from "./complex";

// @inline
function put<T>(term: u32, value: v128, y: usize, yStep: usize, w: usize, twiddled: bool): void {
  v128.store(y + term * yStep, twiddled ? timesTwiddle<T>(value, w + (term - 1) * twiddleBytes<T>()) : value);
}

/** Writes `a + b` as one term, and `a - b` as another. */
// @inline
function putPair<T>(plus: u32, minus: u32, a: v128, b: v128, y: usize, yStep: usize, w: usize, twiddled: bool): void {
  put<T>(plus, v128.add<T>(a, b), y, yStep, w, twiddled && plus > 0);
  put<T>(minus, v128.sub<T>(a, b), y, yStep, w, twiddled);
}

// @inline
function scaled<T>(z: v128, factor: f64): v128 {
  return v128.mul<T>(z, splat<T>(factor));
}

/** `-i factor z`, given `z` with its parts swapped. */
// @inline
function turned<T>(swapped: v128, factor: f64): v128 {
  return v128.mul<T>(swapped, splatComplex<T>(factor, -factor));
}

@unmanaged
export class Radix2 {
  @inline of<T>(x: usize, xStep: usize, y: usize, yStep: usize, w: usize, twiddled: bool): void {
    putPair<T>(0, 1, v128.load(x), v128.load(x + xStep), y, yStep, w, twiddled);
  }
}

const SIN_THIRD: f64 = 0.8660254037844386;

@unmanaged
export class Radix3 {
  @inline of<T>(x: usize, xStep: usize, y: usize, yStep: usize, w: usize, twiddled: bool): void {
    const x0 = v128.load(x);
    const x1 = v128.load(x + xStep);
    const x2 = v128.load(x + 2 * xStep);
    const sum = v128.add<T>(x1, x2);
    const odd = turned<T>(swapParts<T>(v128.sub<T>(x1, x2)), SIN_THIRD);
    v128.store(y, v128.add<T>(x0, sum));
    putPair<T>(1, 2, v128.sub<T>(x0, scaled<T>(sum, 0.5)), odd, y, yStep, w, twiddled);
  }
}

/** Transforms four values into the terms `first`, `first + gap` and so on. */
// @inline
function putFour<T>(
  first: u32,
  gap: u32,
  x0: v128,
  x1: v128,
  x2: v128,
  x3: v128,
  y: usize,
  yStep: usize,
  w: usize,
  twiddled: bool,
): void {
  const even = v128.sub<T>(x0, x2);
  const odd = timesMinusI<T>(v128.sub<T>(x1, x3));
  putPair<T>(first, first + 2 * gap, v128.add<T>(x0, x2), v128.add<T>(x1, x3), y, yStep, w, twiddled);
  putPair<T>(first + gap, first + 3 * gap, even, odd, y, yStep, w, twiddled);
}

@unmanaged
export class Radix4 {
  @inline of<T>(x: usize, xStep: usize, y: usize, yStep: usize, w: usize, twiddled: bool): void {
    const x0 = v128.load(x);
    const x1 = v128.load(x + xStep);
    const x2 = v128.load(x + 2 * xStep);
    const x3 = v128.load(x + 3 * xStep);
    putFour<T>(0, 1, x0, x1, x2, x3, y, yStep, w, twiddled);
  }
}

const COS_FIFTH: f64 = 0.30901699437494745;
const SIN_FIFTH: f64 = 0.9510565162951535;
const COS_TWO_FIFTHS: f64 = -0.8090169943749475;
const SIN_TWO_FIFTHS: f64 = 0.5877852522924731;

@unmanaged
export class Radix5 {
  @inline of<T>(x: usize, xStep: usize, y: usize, yStep: usize, w: usize, twiddled: bool): void {
    const x1 = v128.load(x + xStep);
    const x4 = v128.load(x + 4 * xStep);
    const sum1 = v128.add<T>(x1, x4);
    const difference1 = swapParts<T>(v128.sub<T>(x1, x4));
    const x2 = v128.load(x + 2 * xStep);
    const x3 = v128.load(x + 3 * xStep);
    const sum2 = v128.add<T>(x2, x3);
    const difference2 = swapParts<T>(v128.sub<T>(x2, x3));
    const x0 = v128.load(x);
    v128.store(y, v128.add<T>(x0, v128.add<T>(sum1, sum2)));

    const even1 = v128.add<T>(x0, v128.add<T>(scaled<T>(sum1, COS_FIFTH), scaled<T>(sum2, COS_TWO_FIFTHS)));
    const odd1 = v128.add<T>(turned<T>(difference1, SIN_FIFTH), turned<T>(difference2, SIN_TWO_FIFTHS));
    putPair<T>(1, 4, even1, odd1, y, yStep, w, twiddled);
    const even2 = v128.add<T>(x0, v128.add<T>(scaled<T>(sum1, COS_TWO_FIFTHS), scaled<T>(sum2, COS_FIFTH)));
    const odd2 = v128.sub<T>(turned<T>(difference1, SIN_TWO_FIFTHS), turned<T>(difference2, SIN_FIFTH));
    putPair<T>(2, 3, even2, odd2, y, yStep, w, twiddled);
  }
}

/** The even terms are the transform of the sums of opposite points, and the odd ones of their turned differences. */
@unmanaged
export class Radix8 {
  @inline of<T>(x: usize, xStep: usize, y: usize, yStep: usize, w: usize, twiddled: bool): void {
    const far = x + 4 * xStep;
    const x0 = v128.load(x);
    const x4 = v128.load(far);
    const sum0 = v128.add<T>(x0, x4);
    const difference0 = v128.sub<T>(x0, x4);
    const x1 = v128.load(x + xStep);
    const x5 = v128.load(far + xStep);
    const sum1 = v128.add<T>(x1, x5);
    const difference1 = v128.sub<T>(x1, x5);
    const x2 = v128.load(x + 2 * xStep);
    const x6 = v128.load(far + 2 * xStep);
    const sum2 = v128.add<T>(x2, x6);
    const difference2 = v128.sub<T>(x2, x6);
    const x3 = v128.load(x + 3 * xStep);
    const x7 = v128.load(far + 3 * xStep);
    const sum3 = v128.add<T>(x3, x7);
    const difference3 = v128.sub<T>(x3, x7);
    putFour<T>(0, 2, sum0, sum1, sum2, sum3, y, yStep, w, twiddled);

    const along = scaled<T>(v128.sub<T>(difference1, difference3), Math.SQRT1_2);
    const across = turned<T>(swapParts<T>(v128.add<T>(difference1, difference3)), Math.SQRT1_2);
    const quarter = timesMinusI<T>(difference2);
    putPair<T>(1, 5, v128.add<T>(difference0, quarter), v128.add<T>(across, along), y, yStep, w, twiddled);
    putPair<T>(3, 7, v128.sub<T>(difference0, quarter), v128.sub<T>(across, along), y, yStep, w, twiddled);
  }
}

/**
 * A butterfly of any odd `radix`, whose roots of unity are the twiddles at `roots`. Opposite points share a cosine and,
 * but for its sign, a sine, so their sums and differences are taken first, into `radix - 1` vectors at `pairs`.
 */
// @inline
export function oddButterfly<T>(
  radix: u32,
  roots: usize,
  pairs: usize,
  x: usize,
  xStep: usize,
  y: usize,
  yStep: usize,
  w: usize,
  twiddled: bool,
): void {
  const pairsEnd = pairs + (radix - 1) * 16;
  const x0 = v128.load(x);
  let total = x0;
  for (let pair = pairs, low = x + xStep, high = x + (radix - 1) * xStep; pair < pairsEnd; pair += 32) {
    const sum = v128.add<T>(v128.load(low), v128.load(high));
    v128.store(pair, sum);
    v128.store(pair, swapParts<T>(v128.sub<T>(v128.load(low), v128.load(high))), 16);
    total = v128.add<T>(total, sum);
    low += xStep;
    high -= xStep;
  }
  v128.store(y, total);

  const wholeTurn = radix * twiddleBytes<T>();
  for (let term: u32 = 1; term * 2 < radix; term++) {
    let even = x0;
    let odd = splat<T>(0);
    for (let pair = pairs, angle: usize = 0; pair < pairsEnd; pair += 32) {
      angle += term * twiddleBytes<T>();
      angle = min(angle, angle - wholeTurn);
      even = v128.add<T>(even, v128.mul<T>(v128.load(pair), realOfTwiddle<T>(roots + angle)));
      odd = v128.add<T>(odd, v128.mul<T>(v128.load(pair, 16), imaginaryOfTwiddle<T>(roots + angle)));
    }
    putPair<T>(term, radix - term, even, odd, y, yStep, w, twiddled);
  }
}
