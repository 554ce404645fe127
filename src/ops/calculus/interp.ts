// Linear interpolation between known points.

import { interpolation } from "../../../build/modules/interpolation.js";
import { checkFinite, checkNoMore, checkOptions } from "../../checks.js";
import { checkElement, TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { ArrayData } from "../../ndarray/create.js";
import { readElement } from "../../ndarray/elements.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { checkVector } from "../arguments.js";
import { asType, composite } from "../composite.js";
import {
  add,
  clip,
  divide,
  equal,
  greater,
  greaterEqual,
  less,
  logicalOr,
  minimum,
  mod,
  multiply,
  negative,
  subtract,
  where,
} from "../elementwise/index.js";
import { argsort, searchsorted } from "../order/sort.js";
import { withPacked } from "../shape/flatten.js";
import { gather, sumAt } from "../shape/gather.js";
import { concatenate } from "../shape/join.js";
import { SLICES } from "../shape/selection.js";

/** Options of `interp`. */
export interface InterpOptions {
  /** The result for an `x` below the first known point; by default the value of that point. */
  left?: number;
  /** The result for an `x` above the last known point; by default the value of that point. */
  right?: number;
  /** Makes the coordinates repeat, as angles do. The known points may then be in any order. */
  period?: number;
}

type Outside = Pick<InterpOptions, "left" | "right">;

const FLOAT = TYPES.float64;
const ELEMENTS_OF_VECTOR = { selector: SLICES, axis: 0 };

function pick(vector: NDArray, indices: NDArray): NDArray {
  return gather("interp", vector, indices, ELEMENTS_OF_VECTOR);
}

function checkAscent(knots: number, length: number): void {
  const index = kernelsOf(interpolation).firstDescent(knots, length);
  if (index < 0) return;
  const knotAt = (index: number): number => readElement(FLOAT, knots + index * FLOAT.bytes) as number;
  const fault = Number.isNaN(knotAt(index)) ? "NaN" : `${knotAt(index)} after ${knotAt(index - 1)}`;
  throw new NdError("argument", `interp: xp must ascend, got ${fault} at index ${index}; sort the points with argsort`);
}

/**
 * y = (1 − t) fp[j] + t fp[j + 1], where t = (x − xp[j]) / (xp[j + 1] − xp[j]). At a knot, the slope is the next
 * piece's.
 */
function pullBack([x, xp, fp]: readonly NDArray[], g: NDArray, { left, right }: Outside): (() => NDArray)[] {
  const low = clip(subtract(searchsorted(xp, x, { side: "right" }), 1), 0, Math.max(xp.size - 2, 0));
  const high = minimum(add(low, 1), xp.size - 1);
  const [from, to] = [pick(xp, low), pick(xp, high)];
  const [isBelow, isAbove] = [less(x, from), greater(x, to)];
  const isFlat = logicalOr(logicalOr(isBelow, isAbove), equal(from, to));
  const width = where(isFlat, 1, subtract(to, from));
  const t = where(isFlat, greaterEqual(x, to), divide(where(isFlat, 0, subtract(x, from)), width));
  const share = (cotangent: NDArray): NDArray => {
    const upper = multiply(cotangent, t);
    const at = (indices: NDArray, values: NDArray): NDArray =>
      sumAt("interp", xp.shape, indices, values, ELEMENTS_OF_VECTOR);
    return add(at(low, subtract(cotangent, upper)), at(high, upper));
  };
  const ofPlaces = (): NDArray => multiply(g, divide(where(isFlat, 0, subtract(pick(fp, high), pick(fp, low))), width));
  const unlessGiven = (value: number | undefined, isOutside: NDArray, g: NDArray): NDArray =>
    value === undefined ? g : where(isOutside, 0, g);
  return [
    ofPlaces,
    () => share(negative(ofPlaces())),
    () => share(unlessGiven(left, isBelow, unlessGiven(right, isAbove, g))),
  ];
}

/** Its inputs are float64. */
const interpOp: Op<Outside> = {
  name: "interp",
  checksElements: true,
  rule: ({ inputs: [x] }) => packed(FLOAT, x.layout.shape),
  kernel({ inputs: [x, xp, fp], outputs: [y], params }) {
    const [count, length] = [x.layout.size, xp.layout.size];
    const run = (places: number, knots: number, values: number): void => {
      const valueAt = (index: number): number => readElement(FLOAT, values + index * FLOAT.bytes) as number;
      const { left = valueAt(0), right = valueAt(length - 1) } = params;
      checkAscent(knots, length);
      if (count > 0) kernelsOf(interpolation).interpolate(y.address, places, count, knots, values, length, left, right);
    };
    withPacked(x, FLOAT, (x) => withPacked(xp, FLOAT, (xp) => withPacked(fp, FLOAT, (fp) => run(x, xp, fp))));
  },
  gradient: ({ inputs, params }, [g]) => pullBack(inputs, g, params),
};

/** The places within one period, and the points in order, with a point from the next period at each end. */
function periodic([x, xp, fp]: NDArray[], period: number): NDArray[] {
  const wrapped = mod(xp, period);
  const order = argsort(wrapped);
  const extended = (vector: NDArray, shift: number): NDArray => {
    const sorted = pick(vector, order);
    return concatenate([subtract(sorted.slice("-1:"), shift), sorted, add(sorted.slice(":1"), shift)]);
  };
  return [mod(x, period), extended(wrapped, period), extended(fp, 0)];
}

/**
 * Linear interpolation at each `x`, between known points with the coordinates `xp` and the values `fp`. `xp` must
 * ascend. The result is float64.
 */
export function interp(
  x: ArrayData,
  xp: ArrayData,
  fp: ArrayData,
  options: InterpOptions = {},
  ...extra: []
): NDArray<"float64"> {
  checkNoMore("interp", extra);
  checkOptions("interp", options, ["left", "right", "period"]);
  const [left, right] = (["left", "right"] as const).map((side) =>
    options[side] === undefined ? undefined : (checkElement(`interp: ${side}`, options[side], FLOAT) as number),
  );
  const { period } = options;
  if (period !== undefined) {
    if (checkFinite("interp: period", period) === 0) throw new NdError("argument", "interp: period must not be 0");
    if ((left ?? right) !== undefined)
      throw new NdError("argument", "interp: left and right have no meaning with a period");
  }
  return composite("interp", { x, xp, fp }, (x, xp, fp) => {
    checkVector("interp: xp", xp.layout);
    checkVector("interp: fp", fp.layout, xp.size);
    if (xp.size === 0) throw new NdError("shape", "interp: xp must not be empty");
    const floats = [x, xp, fp].map((each) => asType(each, FLOAT));
    return apply("interp", interpOp, period ? periodic(floats, Math.abs(period)) : floats, { left, right });
  });
}
