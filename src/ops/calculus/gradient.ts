// The slopes of sampled values, by finite differences.

import { ScaledDifference, Slope } from "../../../build/formulas.js";
import { checkFinite, checkInteger, checkNoMore, checkOptions, unwrapBigInt } from "../../checks.js";
import { isScalar, TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxes, type Integer, showShape } from "../../layout/layout.js";
import { rangeAlong } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { QuotientOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { checkVector } from "../arguments.js";
import { arrayOf, asType, composite, layAlong, sliceAlong } from "../composite.js";
import { add, divide, multiply, negative, subtract } from "../elementwise/index.js";
import { runFormula } from "../elementwise/kernel.js";
import { quotientTypeFor } from "../promote.js";
import { type Axes, workingFloat } from "../reduce/fold.js";
import { concatenate } from "../shape/join.js";
import { differences, stepsBetween } from "./diff.js";

/** Options of `gradient`. */
export interface GradientOptions {
  /** The axes to differentiate along; all by default. */
  axis?: Axes;
  /**
   * The distance between samples, 1 by default, or a vector of their coordinates. For several axes it is one number for
   * all, or a list with a number or a vector for each.
   */
  spacing?: ArrayData;
  /** The order of accuracy at the two ends: 1, the default, is exact for straight lines, and 2 for parabolas too. */
  edgeOrder?: 1 | 2;
}

/** Whether float32 holds its reciprocal exactly. */
function isModestPowerOfTwo(size: number): boolean {
  const exponent = Math.round(Math.log2(size));
  return size === 2 ** exponent && Math.abs(exponent) < 100;
}

/** (f[i + 1] − f[i − 1]) / 2h, and one-sided at the ends. It is an op so that it takes one pass, and no temporary. */
const evenSlopesOp: Op<{ readonly axis: number; readonly step: number }> = {
  name: "gradient",
  rule: ({ inputs: [{ type, layout }] }) => packed(quotientTypeFor(type), layout.shape, layout.order),
  kernel({ caller, inputs: [f], outputs: [slopes], params: { axis, step } }) {
    // Multiplying is faster than dividing, and gives the same for a power of two such as the default.
    const scales = isModestPowerOfTwo(Math.abs(step));
    const params = { op: scales ? ScaledDifference : Slope, type: workingFloat(slopes.type) };
    const write = (at: number, count: number, low: number, high: number): void => {
      const run = (high - low) * step;
      const inputs = [rangeAlong(f, axis, high, count), rangeAlong(f, axis, low, count), scales ? 1 / run : run];
      runFormula({ caller, inputs, outputs: [rangeAlong(slopes, axis, at, count)], params });
    };
    const last = f.layout.shape[axis] - 1;
    write(0, 1, 0, 1);
    if (last > 1) write(1, last - 1, 0, 2);
    write(last, 1, last - 1, last);
  },
  // df[i] = w[i − 1] − w[i + 1], where w is g over its slope's run, and is continued by its negative at each end
  gradient: ({ params: { axis, step } }, [g]) => [
    () => {
      const [first, last] = [":1", "-1:"].map((end) => divide(sliceAlong(g, axis, end), step));
      const inner = divide(sliceAlong(g, axis, "1:-1"), 2 * step);
      const w = concatenate([negative(first), first, inner, last, negative(last)], { axis });
      return subtract(sliceAlong(w, axis, ":-2"), sliceAlong(w, axis, "2:"));
    },
  ],
};

/** The slopes of the parabola through each three neighbours. `steps` lies along the axis, or is one number for all. */
function parabolaSlopes(f: NDArray, axis: number, steps: NDArray, edgeOrder: number): NDArray {
  const part = (a: NDArray, range: string): NDArray => (a.ndim === 0 ? a : sliceAlong(a, axis, range));
  const chords = divide(differences(f, axis), steps);
  const [before, after] = [part(steps, ":-1"), part(steps, "1:")];
  // Half the second derivative. A parabola's slope is that of a chord, plus this times the chord's length at its far end.
  const bends = divide(differences(chords, axis), add(before, after));
  const inner = add(part(chords, ":-1"), multiply(bends, before));
  const ends = [":1", "-1:"].map((end, place) => {
    if (edgeOrder === 1) return part(chords, end);
    return (place === 0 ? subtract : add)(part(chords, end), multiply(part(bends, end), part(steps, end)));
  });
  return concatenate([ends[0], inner, ends[1]], { axis });
}

function slopesAlong(f: NDArray, axis: number, spacing: unknown, edgeOrder: number): NDArray {
  const length = f.shape[axis];
  if (length <= edgeOrder) {
    const needs = `at least ${edgeOrder + 1} elements along axis ${axis}`;
    throw new NdError("shape", `gradient: the array must have ${needs}, got shape ${showShape(f.shape)}`);
  }
  if (isScalar(spacing)) {
    const step = checkFinite("gradient: spacing", unwrapBigInt(spacing));
    if (step === 0) throw new NdError("argument", "gradient: spacing must not be 0");
    if (edgeOrder === 1) return apply("gradient", evenSlopesOp, [f], { axis, step });
  }
  const places = arrayOf("gradient: spacing", spacing);
  if (places.ndim > 0) checkVector("gradient: the coordinates in spacing", places.layout, length);
  const steps = places.ndim > 0 ? layAlong(stepsBetween(places, 0), axis, f.ndim) : places;
  const type = quotientTypeFor(f.type);
  const working = workingFloat(type);
  return asType(parabolaSlopes(asType(f, working), axis, asType(steps, working), edgeOrder), type);
}

/** A spacing for each of `count` axes. With one axis, a list is its coordinates, unless it holds only them. */
function spacingsOf(spacing: unknown, count: number): unknown[] {
  if (Array.isArray(spacing) && spacing.length === count) return spacing;
  if (count === 1 || isScalar(spacing)) return Array(count).fill(spacing);
  throw new NdError("argument", `gradient: spacing must be a number, or a list with an item for each of ${count} axes`);
}

/**
 * The slope of sampled values at each sample, by central differences. It is one array for one axis, and a list of them
 * for several. Integers give float64. For the derivative of a function, see `grad`.
 */
export function gradient<A extends ArrayData>(
  f: A,
  options: GradientOptions & { axis: Integer },
): NDArray<QuotientOf<A>>;
export function gradient<A extends ArrayData>(
  f: A,
  options: GradientOptions & { axis: readonly [Integer, Integer, ...Integer[]] },
): NDArray<QuotientOf<A>>[];
export function gradient<A extends ArrayData>(
  f: A,
  options?: GradientOptions,
): NDArray<QuotientOf<A>> | NDArray<QuotientOf<A>>[];
export function gradient(f: ArrayData, options: GradientOptions = {}, ...extra: []): NDArray | NDArray[] {
  checkNoMore("gradient", extra);
  const {
    axis = null,
    spacing = 1,
    edgeOrder = 1,
  } = checkOptions("gradient", options, ["axis", "spacing", "edgeOrder"]);
  const order = checkInteger("gradient: edgeOrder", edgeOrder, 1, 2);
  return composite("gradient", { f }, (f) => {
    if (f.type === TYPES.bool) throw new NdError("dtype", "gradient: bool is not supported; convert with astype()");
    const axes = axis === null ? [...f.shape.keys()] : checkAxes("gradient", axis, f.ndim);
    const slopes = spacingsOf(spacing, axes.length).map((each, place) => slopesAlong(f, axes[place], each, order));
    return slopes.length === 1 ? slopes[0] : slopes;
  });
}
