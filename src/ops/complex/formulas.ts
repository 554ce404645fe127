// Functions of complex numbers, in real arithmetic. Branch cuts, signed zeros and infinities are those of NumPy.
import * as formulas from "../../../build/formulas.js";
import {
  both,
  type ComplexFormula,
  call,
  choose,
  choosePair,
  type Expression,
  either,
  isEqual,
  isLess,
  magnitude,
  minus,
  negated,
  over,
  type Pair,
  plus,
  times,
} from "./expression.js";

/** Past these, sums of two float64 may overflow, and products lose digits to underflow. */
const HUGE = 1e307;
const TINY = 1e-290;
/** 2¹⁰⁸ lifts any subnormal clear of `TINY`, and its root is exact. */
const LIFT = 2 ** 108;

const isInfinite = (a: Expression): Expression => call(formulas.IsInf, a);
const isFiniteReal = (a: Expression): Expression => call(formulas.IsFinite, a);
const modulus = ([x, y]: Pair): Expression => call(formulas.Hypot, x, y);
const argument = ([x, y]: Pair): Expression => call(formulas.Arctan2, y, x);
const largerPart = ([x, y]: Pair): Expression => call(formulas.Maximum, magnitude(x), magnitude(y));
const scaled = ([x, y]: Pair, factor: Expression): Pair => [times(x, factor), times(y, factor)];
const difference = ([a, b]: Pair, [c, d]: Pair): Pair => [minus(a, c), minus(b, d)];
const areEqual = ([a, b]: Pair, [c, d]: Pair): Expression => both(isEqual(a, c), isEqual(b, d));
const hasNan = ([x, y]: Pair): Expression => either(call(formulas.IsNan, x), call(formulas.IsNan, y));
const hasInfinity = ([x, y]: Pair): Expression => either(isInfinite(x), isInfinite(y));
const isFinitePair = ([x, y]: Pair): Expression => both(isFiniteReal(x), isFiniteReal(y));

function product([a, b]: Pair, [c, d]: Pair): Pair {
  return [minus(times(a, c), times(b, d)), plus(times(a, d), times(b, c))];
}

/** Chooses among three values by whether `z` is huge, tiny or neither. */
function byRange(z: Pair): (ifHuge: number, ifTiny: number) => Expression {
  const size = largerPart(z);
  const [isHuge, isTiny] = [isLess(HUGE, size), isLess(size, TINY)];
  return (ifHuge, ifTiny) => choose(isHuge, ifHuge, choose(isTiny, ifTiny, 1));
}

/** Smith's method: with |c| ≥ |d| and r = d / c, (a + bi) / (c + di) = ((a + br) + (b − ar)i) / (c + dr). */
function quotient(z: Pair, w: Pair): Pair {
  const [ofZ, ofW] = [byRange(z), byRange(w)];
  const wScale = ofW(1 / 4, LIFT);
  const [a, b] = scaled(z, ofZ(1 / 4, LIFT));
  const [c, d] = scaled(w, wScale);
  const isSteep = isLess(magnitude(c), magnitude(d));
  const [major, minor] = choosePair(isSteep, [d, c], [c, d]);
  const [x, y] = choosePair(isSteep, [b, a], [a, b]);
  const ratio = over(minor, major);
  const divisor = plus(major, times(minor, ratio));
  const cross = times(x, ratio);
  const re = over(plus(x, times(y, ratio)), divisor);
  const im = over(choose(isSteep, minus(cross, y), minus(y, cross)), divisor);
  return choosePair(areEqual(w, [0, 0]), scaled(z, Infinity), scaled([re, im], times(wScale, ofZ(4, 1 / LIFT))));
}

/** The larger part of the root is t = √((|x| + |z|) / 2), and the other is y / 2t, so that nothing cancels. */
function squareRoot(z: Pair): Pair {
  const [x, y] = z;
  const ofZ = byRange(z);
  const inRange = scaled(z, ofZ(1 / 4, LIFT));
  const half = times(plus(magnitude(inRange[0]), modulus(inRange)), 0.5);
  const major = times(call(formulas.Sqrt, half), ofZ(2, 1 / Math.sqrt(LIFT)));
  const minor = choose(isEqual(major, 0), y, over(y, plus(major, major)));
  const root = choosePair(isLess(x, 0), [magnitude(minor), call(formulas.Copysign, major, y)], [major, minor]);
  return choosePair(isInfinite(y), [Infinity, y], root);
}

/** eˣ (cos y + i sin y). Where eˣ alone would overflow, it comes in as two factors of e^(x/2). */
function exponential([x, y]: Pair): Pair {
  const isLarge = isLess(709, x);
  const first = call(formulas.Exp, choose(isLarge, times(x, 0.5), x));
  const second = choose(isLarge, first, 1);
  // An infinite x decides the size of the result even if y gives it no direction.
  const direction = choose(isInfinite(x), choose(isFiniteReal(y), y, 0), y);
  const turn: Pair = [call(formulas.Cos, direction), call(formulas.Sin, choose(isLess(x, 0), direction, y))];
  const [re, im] = scaled(scaled(turn, first), second);
  return [re, choose(isEqual(y, 0), y, im)];
}

/** a², rounded, and what the rounding lost: Dekker's product, from halves of 26 bits whose products are exact. */
function exactSquare(a: Expression): [rounded: Expression, error: Expression] {
  const spread = times(a, 2 ** 27 + 1);
  const high = minus(spread, minus(spread, a));
  const low = minus(a, high);
  const rounded = times(a, a);
  return [rounded, plus(plus(minus(times(high, high), rounded), times(plus(high, high), low)), times(low, low))];
}

/**
 * With p the larger part and q the smaller, log |z| = log p + log1p((q / p)²) / 2, which cannot overflow. Near the unit
 * circle those terms cancel, so there it is log1p(p² + q² − 1) / 2, from exact squares.
 */
function logarithm(z: Pair): Pair {
  const p = largerPart(z);
  const q = call(formulas.Minimum, magnitude(z[0]), magnitude(z[1]));
  const ratio = choose(isEqual(p, q), 1, over(q, p));
  const [[pp, ppError], [qq, qqError]] = [exactSquare(p), exactSquare(q)];
  // Either way round, the subtractions are exact where the sum is small.
  const rough = choose(isLess(pp, 0.5), plus(minus(pp, 0.5), minus(qq, 0.5)), plus(minus(pp, 1), qq));
  const isNear = both(isLess(0.5, p), isLess(p, 2));
  const excess = choose(isNear, plus(rough, plus(ppError, qqError)), times(ratio, ratio));
  const re = plus(call(formulas.Log, choose(isNear, 1, p)), times(call(formulas.Log1p, excess), 0.5));
  return [choose(hasInfinity(z), Infinity, re), argument(z)];
}

/** Whole exponents below this are done by multiplying, as in NumPy, so that i² is exactly −1. */
const MULTIPLIED_BELOW = 100;

/** zⁿ by squaring, for a whole n below `MULTIPLIED_BELOW`. */
function wholePower(z: Pair, n: Expression): Pair {
  let total: Pair = [1, 0];
  let [base, bits] = [z, magnitude(n)];
  for (let bit = 1; bit < MULTIPLIED_BELOW; bit *= 2) {
    const half = times(bits, 0.5);
    bits = call(formulas.Floor, half);
    total = choosePair(isLess(bits, half), bit === 1 ? base : product(total, base), total);
    base = product(base, base);
  }
  return choosePair(isLess(n, 0), quotient([1, 0], total), total);
}

/** e^(w log z). Anything to the power 0 is 1, and 0 to any other is 0 or NaN, by the sign of its real part. */
function power(z: Pair, w: Pair): Pair {
  const [n] = w;
  const isWhole = both(areEqual(w, [call(formulas.Floor, n), 0]), isLess(magnitude(n), MULTIPLIED_BELOW));
  const general = choosePair(isWhole, wholePower(z, n), exponential(product(w, logarithm(z))));
  const ofZero = choosePair(areEqual(w, [0, 0]), [1, 0], choosePair(isLess(0, n), [0, 0], [NaN, NaN]));
  return choosePair(areEqual(z, [0, 0]), ofZero, general);
}

/** |z − w| ≤ atol + rtol |w|, for a finite w. */
function isClose(z: Pair, w: Pair, [rtol]: Pair, [atol]: Pair): Expression {
  const isNear = call(formulas.LessEqual, modulus(difference(z, w)), plus(atol, times(rtol, modulus(w))));
  return either(both(isNear, isFinitePair(w)), areEqual(z, w));
}

export const FromParts: ComplexFormula = { gives: "complex", of: ([re], [im]) => [re, im] };
export const Conjugate: ComplexFormula = { gives: "complex", of: ([x, y]) => [x, negated(y)] };
export const Negative: ComplexFormula = { gives: "complex", of: ([x, y]) => [negated(x), negated(y)] };
export const Add: ComplexFormula = { gives: "complex", of: ([a, b], [c, d]) => [plus(a, c), plus(b, d)] };
export const Subtract: ComplexFormula = { gives: "complex", of: difference };
export const Multiply: ComplexFormula = { gives: "complex", of: product };
export const Square: ComplexFormula = { gives: "complex", of: (z) => product(z, z) };
export const Divide: ComplexFormula = { gives: "complex", isWide: true, of: quotient };
/** The -0 makes the reciprocal of x + 0i lie on the other side of the real axis, as that of its neighbours does. */
export const Reciprocal: ComplexFormula = { gives: "complex", isWide: true, of: (z) => quotient([1, -0], z) };
export const Sqrt: ComplexFormula = { gives: "complex", isWide: true, of: squareRoot };
export const Exp: ComplexFormula = { gives: "complex", isWide: true, of: exponential };
export const Log: ComplexFormula = { gives: "complex", isWide: true, of: logarithm };
export const Power: ComplexFormula = { gives: "complex", isWide: true, of: power };
export const Where: ComplexFormula = {
  gives: "complex",
  isConditional: true,
  of: (z, w, [condition]) => choosePair(condition, z, w),
};

export const Abs: ComplexFormula = { gives: "real", of: (z) => [modulus(z)] };
export const Angle: ComplexFormula = { gives: "real", of: (z) => [argument(z)] };

export const Equal: ComplexFormula = { gives: "bool", of: (z, w) => [areEqual(z, w)] };
export const NotEqual: ComplexFormula = { gives: "bool", of: (z, w) => [call(formulas.LogicalNot, areEqual(z, w))] };
export const IsNan: ComplexFormula = { gives: "bool", of: (z) => [hasNan(z)] };
export const IsInf: ComplexFormula = { gives: "bool", of: (z) => [hasInfinity(z)] };
export const IsFinite: ComplexFormula = { gives: "bool", of: (z) => [isFinitePair(z)] };
export const IsClose: ComplexFormula = { gives: "bool", of: (z, w, rtol, atol) => [isClose(z, w, rtol, atol)] };
export const IsCloseOrNan: ComplexFormula = {
  gives: "bool",
  of: (z, w, rtol, atol) => [either(isClose(z, w, rtol, atol), both(hasNan(z), hasNan(w)))],
};
